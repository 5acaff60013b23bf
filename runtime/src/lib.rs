//! A real-time parallel blackboard runtime for robot control.
//!
//! A [`System`] holds a board of typed entries and the modules that work on it. Its control unit ticks
//! on a fixed grid, hands each [`Module`] a snapshot on the module's own thread, and commits the answer
//! if it comes in time. A late, hung or panicking module neither stalls the loop nor corrupts the board.
//!
//! ```
#![doc = include_str!("../examples/thermostat.rs")]
//! ```
//!
//! The same system runs on real threads ([`System::start`]) or on a virtual clock
//! ([`System::start_virtual`]), and a [`Bench`] tests one module alone.

// The control unit's hooks for the two features are always there.
#![cfg_attr(not(all(feature = "record", feature = "monitor")), allow(dead_code, unused_imports))]

#[cfg(panic = "abort")]
compile_error!(
    "taktboard contains a module's panic by unwinding: remove `panic = \"abort\"` from the profile"
);
#[cfg(not(target_os = "linux"))]
compile_error!("taktboard's real clock needs Linux");

mod bench;
mod board;
mod clock;
mod contain;
mod control;
mod desk;
mod errors;
mod handle;
mod incident;
mod injection;
mod journal;
mod layout;
mod log;
mod module;
#[cfg(feature = "monitor")]
pub mod monitor;
mod prefetch;
#[cfg(test)]
mod random_systems;
#[cfg(feature = "record")]
pub mod recording;
mod report;
mod status;
mod system;
mod time;
mod value;

pub use bench::Bench;
pub use board::{Access, Operation, ReactionTable, Ruling, Stamp};
pub use clock::{Running, Simulation, Stopper};
pub use handle::{Entry, ModuleId, Place, Queue, ReactionId};
pub use injection::{Fault, Injection, InjectionError};
pub use layout::{EntryLayout, Layout, ModuleLayout, ReactionLayout};
pub use module::{Context, Failure, Feed, Full, Module, Outcome, SafeCause, Saved, Sink, Source};
pub use report::{Ending, FaultReport, ModuleReport, Percentiles, RecordingReport, Report};
pub use status::{Discard, Inhibition, State, Status};
pub use system::{
    BuildError, EntryRole, FallbackBuilder, Mistake, ModuleBuilder, ReactionBuilder, Role, System,
};
pub use time::Time;
pub use value::Value;
