//! CommonRoad scenarios and a simulator for the Taktboard driver.
//!
//! This crate serves the `takt` command. Its interface may change with any release.

pub mod builtin;
mod cause;
pub mod commonroad;
mod conduct;
mod geometry;
pub mod markup;
mod scenario;
mod simulator;

pub use cause::Cause;
pub use conduct::Violations;
pub use scenario::{Motion, Obstacle, Place, Problem, Scenario};
pub use simulator::{End, Sensors, Simulator, Trip};
