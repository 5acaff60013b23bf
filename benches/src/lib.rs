//! Latency measurements of the Taktboard control loop: what `takt latency` runs.

#![doc(hidden)]

mod chain;
mod measurement;

pub use chain::{Chain, Placement};
pub use measurement::{Measurement, Samples};
