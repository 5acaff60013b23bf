//! The Taktboard command.
