//! An agent that pursues goals, as four modules on a blackboard.
//!
//! The Evaluator keeps the [`Goals`], the Planner expands each into a [`Plan`], the Scheduler merges
//! the plans into one [`Agenda`], and the Executor activates the action modules whose [`Duties`] are
//! due. Each of these entries has one writer, and the modules keep no state besides.
//!
//! A [`Domain`] supplies the words and the plan library. Your perception writes its situation, and
//! your modules perform its actions.
#![doc = concat!("\n```\n", include_str!("../examples/kettle.rs"), "```")]

mod agenda;
mod domain;
mod evaluator;
mod executor;
mod goal;
mod plan;
mod planner;
mod scheduler;
mod wiring;

pub use agenda::{Agenda, Duties, Item, ItemId, Report};
pub use domain::{Domain, Term};
pub use goal::{End, Goal, GoalId, Goals, Request, Setback, Wish};
pub use plan::{Method, Plan, Plans, Step, Trigger};
pub use wiring::Agent;
