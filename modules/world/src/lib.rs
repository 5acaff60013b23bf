//! What a vehicle knows, as plain data in SI units.
