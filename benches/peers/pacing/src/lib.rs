//! What all peers share: the 1 kHz tick loop, its clock, thread set-up and the report.

mod realtime;
mod report;
mod ticker;

pub use realtime::{Priorities, TICKER_PRIORITY, check_permissions, first_and_last_core, spawn_stage};
pub use report::{Percentiles, Report};
pub use ticker::{Arrival, PERIOD_NS, PHASE_NS, Pacing, STAGES, WARM_UP_TICKS, now_ns};
