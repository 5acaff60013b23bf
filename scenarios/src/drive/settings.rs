//! How a scenario is driven.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use taktboard::Injection;
use taktboard_driving::{Parts, Planner, Predictor, SamplingPlanner, Setup};
use taktboard_world::SpeedZone;

use crate::external::PlannerCommand;
use crate::talk::TalkSettings;
use crate::{CostFunction, Scenario, Sensors};

/// The longest tick. A step is divided evenly into two ticks or more.
const LONGEST_TICK_S: f64 = 0.01;
/// A round trip to an interpreter needs more time than the built-in planner.
const EXTERNAL_BUDGET: Duration = Duration::from_millis(50);

/// A speed zone that holds for a part of a drive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedZone {
    /// Its place and its limit.
    pub zone: SpeedZone,
    /// When it is installed.
    pub start: Duration,
    /// How long it stays, if not to the end.
    pub duration: Option<Duration>,
}

impl TimedZone {
    pub(super) fn holds(&self, now: Duration) -> bool {
        now.checked_sub(self.start).is_some_and(|age| self.duration.is_none_or(|duration| age < duration))
    }
}

/// All of a drive that is data, apart from its scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Whether it takes real time, on real threads.
    pub real_clock: bool,
    /// Whether the traffic's future is kept from the driver.
    pub sensed: bool,
    /// Whether the traffic brakes for the driven vehicles. Its future is then not known.
    pub reactive: bool,
    /// Whether the goal outranks the traffic rules.
    pub goal_first: bool,
    /// What trips are rated by. The driver adapts to TR1.
    pub cost: CostFunction,
    /// The limits of the driver's view.
    pub sensors: Sensors,
    /// Seeds the sensors' noise and the planner's search.
    pub seed: u64,
    /// How long a planning cycle may take, if not the default.
    pub planning_budget: Option<Duration>,
    /// Whether a vehicle whose planner fails must stop, in place of using the fallback planner. A user's
    /// planner then gets no other help either.
    pub no_fallback: bool,
    /// Whether a driver asks a slower vehicle for its speed.
    pub asks: bool,
    /// The radio and the fleet, in a scenario that has them.
    pub talk: TalkSettings,
    /// Speed zones for every vehicle.
    pub speed_zones: Vec<TimedZone>,
    /// Faults for each vehicle's system.
    pub injections: Vec<Injection>,
    /// A planner in another process.
    pub planner_command: Option<PlannerCommand>,
}

impl Settings {
    /// The control unit's tick, and the driver for `scenario`.
    pub(crate) fn driver(&self, scenario: &Scenario, plugins: &Plugins) -> (Duration, Setup) {
        let step_s = scenario.step_s;
        let ticks = (step_s / LONGEST_TICK_S - 1e-6).ceil().max(2.0);
        let tick = Duration::from_nanos((step_s * 1e9 / ticks).round() as u64);
        let mut setup = Setup::new(scenario.vehicle.model(), tick * ticks as u32);
        setup.step_s = step_s;
        setup.fallback = !self.no_fallback;
        setup.assists = !(self.no_fallback && (plugins.is_own || self.planner_command.is_some()));
        setup.goal_first = self.goal_first;
        setup.start_waits = !self.real_clock;
        // Recorded traffic brakes for nobody.
        setup.tuning.sensing.trusts_followers = self.reactive;
        if self.cost == CostFunction::Tr1 {
            setup.tuning = setup.tuning.for_tr1();
        }
        setup.asks = self.asks;
        setup.speed_zones = self.speed_zones.iter().map(|timed| timed.zone).collect();
        let external = self.planner_command.as_ref().map(|_| EXTERNAL_BUDGET);
        setup.planning_budget = self.planning_budget.or(external).unwrap_or(setup.planning_budget);
        (tick, setup)
    }
}

pub(super) type PlannerFactory = Arc<dyn Fn() -> Box<dyn Planner> + Send + Sync>;

/// All of a drive that is code. The default is the built-in planner and predictor.
#[derive(Clone)]
pub struct Plugins {
    pub(super) planner: PlannerFactory,
    pub(super) parts: Parts,
    /// Whether the planner is the user's own.
    is_own: bool,
}

impl Default for Plugins {
    fn default() -> Self {
        Self {
            planner: Arc::new(|| Box::new(SamplingPlanner::new())),
            parts: Parts::default(),
            is_own: false,
        }
    }
}

impl Plugins {
    /// Makes each vehicle's planner.
    pub fn planner<P: Planner>(self, make: impl Fn() -> P + Send + Sync + 'static) -> Self {
        let make = Arc::new(make);
        let shared = make.clone();
        Self {
            planner: Arc::new(move || Box::new(make())),
            parts: self.parts.planner(move || shared()),
            is_own: true,
        }
    }

    /// The same code, for a driver outside any scenario.
    pub fn parts(&self) -> Parts {
        self.parts.clone()
    }

    /// Makes each vehicle's predictor.
    pub fn predictor<P: Predictor>(self, make: impl Fn() -> P + Send + Sync + 'static) -> Self {
        Self { parts: self.parts.predictor(make), ..self }
    }
}
