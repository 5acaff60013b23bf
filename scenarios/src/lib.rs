//! CommonRoad scenarios and a simulator for the Taktboard driver.
//!
//! This crate serves the `takt` command. Its interface may change with any release.

#![doc(hidden)]

pub mod builtin;
mod cause;
pub mod commonroad;
mod conduct;
mod drive;
mod external;
mod geometry;
pub mod markup;
mod plot;
mod scenario;
mod shared;
mod simulator;
pub mod talk;

pub use cause::Cause;
pub use conduct::Violations;
pub use drive::{Drive, DriveError, Driven, Planning, Plugins, Settings, TimedZone};
pub use external::{LaunchError, PlannerCommand};
pub use plot::{Moment, plot};
pub use scenario::{Motion, Obstacle, Place, Problem, Scenario};
pub use simulator::{End, Sensors, Simulator, Trip};
