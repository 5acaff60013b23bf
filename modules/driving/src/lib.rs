//! The Taktboard agent as a driver: perception, routes, trajectories and their tracking.
//!
//! [`install`] puts the driver on a system. It knows the world only through the entries of the
//! [`Driver`], so it cannot tell a simulator from a vehicle. A [`Planner`] or a [`Predictor`] of your
//! own takes the place of the built-in one through [`Parts`].

mod actions;
mod atlas;
mod field;
mod footprint;
mod messages;
mod mind;
mod narrator;
mod perception;
mod planner;
mod prediction;
mod reactions;
mod route;
mod sampling;
mod setup;
mod trajectory;
pub mod tuning;
mod wiring;

pub use footprint::Footprint;
pub use messages::{Decision, Hearsay, Order, Question, Restraint};
pub use perception::{Hindrance, LanePredictor, Predictor, Scene, Situation, Track};
pub use planner::{Planner, Request};
pub use prediction::{Afterwards, Prediction, Presence};
pub use sampling::SamplingPlanner;
pub use setup::{Parts, Setup};
pub use trajectory::Trajectory;
pub use tuning::Tuning;
pub use wiring::{Driver, install};

use atlas::Atlas;
use route::Route;
