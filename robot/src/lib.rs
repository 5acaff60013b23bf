//! Taktboard on a vehicle: `robot.toml`, routes, position estimation and the safety layer, around the
//! same driver that runs in the simulator.
//!
//! This crate serves the `takt` command. Its interface may change with any release.
#![doc(hidden)]

pub mod calibration;
pub mod config;
mod dashboard;
pub mod desk;
pub mod devices;
pub mod doctor;
mod estimator;
mod files;
mod fleet;
mod geo;
mod helm;
pub mod lesson;
mod lidar;
mod navigator;
pub mod route;
pub mod runs;
pub mod safety;
mod system;

pub use dashboard::Dashboard;
use desk::Desk;
pub use estimator::Estimate;
pub use files::{FileError, replace_file};
pub use fleet::Uplink;
pub use geo::{Place, Pose};
pub use lidar::returns_on_map;
pub use navigator::{Errand, Instruction, Progress, Turning};
pub use system::{Blueprint, Board, Robot};
