//! What the vehicle is asked to do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Interval, Shape, VehicleState};

/// The mission is met when one state meets any one of its destinations.
#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Mission {
    /// The alternatives. With none, the vehicle drives on along its road.
    pub destinations: Vec<Destination>,
    /// To be met in this order before a destination counts, as on the laps of a circuit.
    #[serde(default)]
    pub via: Vec<Destination>,
    /// The speed to keep where nothing hinders, and never to exceed. Without it, the driver keeps its
    /// speed at the start or a town's, within the speed limit.
    pub cruise_speed_mps: Option<f64>,
}

impl Mission {
    /// A mission to reach any of `destinations`.
    pub fn new(destinations: Vec<Destination>) -> Self {
        Self { destinations, via: Vec::new(), cruise_speed_mps: None }
    }

    /// Whether `state` meets one of the destinations.
    pub fn is_met_by(&self, state: &VehicleState) -> bool {
        self.destinations.iter().any(|destination| destination.is_met_by(state))
    }
}

/// Conditions that one state must meet together. An absent condition always holds.
#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Destination {
    /// When to be there.
    pub time_s: Option<Interval>,
    /// The vehicle's centre must lie in one of these shapes. With none, anywhere will do.
    pub area: Vec<Shape>,
    /// The heading, as an arc.
    pub heading_rad: Option<Interval>,
    /// The speed.
    pub speed_mps: Option<Interval>,
}

impl Destination {
    /// Times that are sums of steps carry rounding errors, far below this.
    #[doc(hidden)]
    pub const TIME_TOLERANCE_S: f64 = 1e-6;

    /// To be in `area`, at any time, heading and speed.
    pub fn new(area: Vec<Shape>) -> Self {
        Self { area, ..Self::default() }
    }

    /// The same, within a time window.
    pub fn during(self, time_s: Interval) -> Self {
        Self { time_s: Some(time_s), ..self }
    }

    /// Whether `state` meets every condition.
    pub fn is_met_by(&self, state: &VehicleState) -> bool {
        let in_time = |window: Interval| {
            Interval::new(window.start - Self::TIME_TOLERANCE_S, window.end + Self::TIME_TOLERANCE_S)
                .contains(state.time_s)
        };
        self.time_s.is_none_or(in_time)
            && self.speed_mps.is_none_or(|speeds| speeds.contains(state.speed_mps))
            && self.heading_rad.is_none_or(|arc| arc.contains_angle(state.heading_rad))
            && (self.area.is_empty() || self.area.iter().any(|shape| shape.contains(state.position)))
    }
}
