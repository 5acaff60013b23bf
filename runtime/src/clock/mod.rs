//! The clocks that run the control unit.

mod pace;
mod real;
mod simulation;

use std::time::Duration;

pub(crate) use real::Epoch;
pub use real::{Running, Stopper};
pub use simulation::Simulation;

/// How long after the end of a run a sink that flushes may go on.
const FLUSH_TIME: Duration = Duration::from_millis(250);
