//! A simulated vehicle that speaks its devices' real bytes.
//!
//! It shares no codec with the drivers that it tests: every frame and checksum is written again here.
//! This crate serves the `takt` command. Its interface may change with any release.
#![doc(hidden)]

mod car;
mod devices;
mod fault;
mod in_process;
mod line;
mod noise;
mod obstacles;
mod owner;
mod score;
mod script;
mod terminals;
mod world;

pub use fault::Fault;
pub use in_process::InProcess;
pub use obstacles::Obstacle;
pub use owner::Task;
pub use score::{Outcome, Summary};
pub use script::Script;
pub use terminals::Terminals;
