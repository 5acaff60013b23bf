//! What a driver is built from.

use std::time::Duration;

use taktboard_world::{SpeedZone, Vehicle};

use crate::Tuning;
use crate::road_index::SharedRoadIndex;

/// All of a driver that is data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setup {
    /// The vehicle's size and limits.
    pub vehicle: Vehicle,
    /// The time between readings of the vehicle's state.
    pub period: Duration,
    /// The time between a trajectory's states.
    pub step_s: f64,
    /// How long `plan-trajectory` may think. On the virtual clock it takes exactly this long.
    pub planning_budget: Duration,
    /// Whether `plan-fallback` stands in for a lost planner. Without it the vehicle stops.
    pub fallback: bool,
    /// Whether the driver brakes, swerves or overtakes of its own accord where the planner's trajectory
    /// calls for that. Switch it off only to measure a planner.
    pub assists: bool,
    /// Whether the driver breaks a traffic rule if its destination demands that, as benchmarks reward.
    /// Otherwise only avoiding a collision outranks the rules.
    pub goal_first: bool,
    /// Whether the vehicle drives its first period with the last command of that period, as a simulator can.
    /// A trajectory that is ready by then begins at the very first state, as a benchmark's solution does.
    pub start_waits: bool,
    /// The parameters.
    pub tuning: Tuning,
    /// The zones that an [`Order`](crate::Order) can install.
    pub speed_zones: Vec<SpeedZone>,
    /// Whether to put a [`Question`](crate::Question) to a slower vehicle before adapting to it.
    pub asks: bool,
    pub(crate) road_index: SharedRoadIndex,
}

impl Setup {
    /// A driver for `vehicle` that answers a state every `period`.
    pub fn new(vehicle: Vehicle, period: Duration) -> Self {
        Self {
            vehicle,
            period,
            step_s: 0.1,
            planning_budget: Duration::from_millis(10),
            fallback: true,
            assists: true,
            goal_first: false,
            start_waits: false,
            tuning: Tuning::for_vehicle(&vehicle),
            speed_zones: Vec::new(),
            asks: false,
            road_index: SharedRoadIndex::default(),
        }
    }

    /// Lets the drivers that are built from this setup and its clones prepare their common road only once.
    #[doc(hidden)]
    pub fn share_road(&mut self) {
        self.road_index = SharedRoadIndex::keeping();
    }

    pub(crate) fn planning_deadline(&self) -> Duration {
        Duration::from_secs_f64(self.step_s).max(2 * self.planning_budget)
    }

    /// From a state to the first command that can follow a trajectory planned from it.
    pub(crate) fn lead_s(&self, budget: Duration) -> f64 {
        (budget.as_nanos() / self.period.as_nanos().max(1) + 1) as f64 * self.period.as_secs_f64()
    }

    /// A command aims at the trajectory this far ahead, which keeps noise and lag from dominating it.
    pub(crate) fn control_s(&self) -> f64 {
        self.step_s.max(self.period.as_secs_f64())
    }
}
