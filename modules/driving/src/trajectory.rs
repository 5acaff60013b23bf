//! The nominal trajectory: timed states, and the path that goes on from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard_world::{Destination, Point, VehicleState, wrap_angle};

use crate::Setup;
use crate::route::Basis;
use crate::warm_start::WarmStart;

/// Who made a trajectory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Author {
    #[default]
    Planner,
    Fallback,
    /// Nothing was safe, and this is the stop in the lane.
    Brake,
}

/// States one step apart, then an untimed run-out along the lane for adaptations to use.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Trajectory {
    /// The first `timed` are the states, and the rest is the run-out.
    points: Vec<VehicleState>,
    /// Along the path to each point.
    distances_m: Vec<f64>,
    timed: usize,
    /// From each state to the nearest object as predicted then, up to the reach of the repulsion.
    pub(crate) clearances_m: Vec<f32>,
    pub(crate) author: Author,
    /// Whether it is an earlier one that was kept in place of the planner's answer.
    #[serde(default)]
    pub(crate) overrules: bool,
    /// The route that it follows.
    pub(crate) basis: Option<Basis>,
    /// Whether it was free to use the oncoming lane.
    pub(crate) whole_road: bool,
    /// Whether it is timed to meet a destination that is due.
    pub(crate) punctual: bool,
    /// The distance to the destination's area or to a line that closes, if its planner tells.
    pub(crate) to_go_m: Option<f64>,
    /// Whether a line on its way closes, so that the traffic before it may be a queue.
    #[serde(default)]
    pub(crate) queues: bool,
    /// Whether its planner found no safe way but past a red light.
    #[serde(default)]
    pub(crate) runs_red: bool,
    /// Counts the trajectories of a run.
    pub(crate) serial: u64,
    /// The time of the vehicle state that it was planned from.
    pub(crate) planned_s: f64,
    /// Whether it failed the collision test.
    pub(crate) unsafe_to_drive: bool,
    /// Whether its planner found no way that is safe and meets the destination.
    pub(crate) falls_short: bool,
    /// Whether it uses the oncoming lane.
    pub(crate) crosses_over: bool,
    /// Where the sampling planner's next search begins.
    pub(crate) memory: Option<WarmStart>,
    /// An unfinished repair of a better trajectory, for that search to go on with.
    #[serde(default)]
    pub(crate) draft: Vec<VehicleState>,
}

/// A place on a trajectory's path: point `index`, plus a fraction of the way to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PathPosition {
    index: usize,
    fraction: f64,
}

impl Trajectory {
    /// The timed states.
    pub fn states(&self) -> &[VehicleState] {
        &self.points[..self.timed]
    }

    /// Appends a state, one step after the last.
    pub fn push(&mut self, state: VehicleState) {
        self.points.truncate(self.timed);
        self.distances_m.truncate(self.timed);
        self.push_run_out(state);
        self.timed += 1;
    }

    /// Empties it, and keeps its capacity.
    pub fn clear(&mut self) {
        let Self { mut points, mut distances_m, mut clearances_m, mut draft, .. } = std::mem::take(self);
        clearances_m.clear();
        draft.clear();
        points.clear();
        distances_m.clear();
        *self = Self { points, distances_m, clearances_m, draft, ..Self::default() };
    }

    /// Becomes what is left of `earlier` from `time_s` on. It must be empty.
    pub(crate) fn resume(&mut self, earlier: &Self, time_s: f64) {
        earlier.states_from(time_s).iter().for_each(|state| self.push(*state));
        earlier.points[earlier.timed..].iter().for_each(|point| self.push_run_out(*point));
        let driven_m = earlier.length_m() - self.length_m();
        self.to_go_m = earlier.to_go_m.map(|to_go_m| to_go_m - driven_m);
        (self.author, self.memory) = (earlier.author, earlier.memory);
        (self.falls_short, self.runs_red) = (earlier.falls_short, earlier.runs_red);
        (self.punctual, self.crosses_over, self.queues) =
            (earlier.punctual, earlier.crosses_over, earlier.queues);
    }

    /// Whether another search from the same state may find a better one.
    pub(crate) fn may_improve(&self) -> bool {
        self.author == Author::Planner && self.memory.is_some() && (self.falls_short || self.runs_red)
    }

    /// The states from the last one that is not after `time_s`.
    pub(crate) fn states_from(&self, time_s: f64) -> &[VehicleState] {
        let passed =
            self.states().partition_point(|state| state.time_s <= time_s + Destination::TIME_TOLERANCE_S);
        &self.states()[passed.saturating_sub(1)..]
    }

    pub(crate) fn reserve(&mut self, points: usize) {
        self.points.reserve(points);
        self.distances_m.reserve(points);
        self.clearances_m.reserve(points);
        self.draft.reserve(points);
    }

    pub(crate) fn push_run_out(&mut self, point: VehicleState) {
        let step_m = self.points.last().map_or(0.0, |last| last.position.distance(point.position));
        self.distances_m.push(self.length_m() + step_m);
        self.points.push(point);
    }

    pub(crate) fn length_m(&self) -> f64 {
        self.distances_m.last().copied().unwrap_or_default()
    }

    // What follows needs two states or more. No shorter trajectory reaches the board.

    pub(crate) fn end_s(&self) -> f64 {
        self.points[self.timed - 1].time_s
    }

    /// An object nearer than this at `time_s` is one that the trajectory has not allowed for.
    pub(crate) fn foreseen_m(&self, setup: &Setup, time_s: f64) -> f64 {
        let step = ((time_s - self.points[0].time_s) / setup.step_s + 0.5) as usize;
        let reflex = &setup.tuning.reflex;
        let planned_m = self.clearances_m.get(step).map_or(reflex.repulsion_m, |m| f64::from(*m));
        let least_m = if self.unsafe_to_drive {
            setup.tuning.style.contact_m
        } else {
            planned_m.min(0.0) - reflex.surprise_m
        };
        (planned_m - reflex.surprise_m).max(if planned_m > 0.0 { 0.0 } else { least_m })
    }

    /// Where the timetable is at `time_s`, or the nearer end of it.
    pub(crate) fn place_at_time(&self, time_s: f64) -> PathPosition {
        let steps = (time_s - self.points[0].time_s) / (self.points[1].time_s - self.points[0].time_s);
        let index = (steps as usize).min(self.timed - 2);
        PathPosition { index, fraction: (steps - index as f64).clamp(0.0, 1.0) }
    }

    pub(crate) fn place_at_distance(&self, distance_m: f64) -> PathPosition {
        let index =
            self.distances_m.partition_point(|m| *m <= distance_m).clamp(1, self.points.len() - 1) - 1;
        let (from_m, to_m) = (self.distances_m[index], self.distances_m[index + 1]);
        let fraction =
            if to_m > from_m { ((distance_m - from_m) / (to_m - from_m)).clamp(0.0, 1.0) } else { 0.0 };
        PathPosition { index, fraction }
    }

    /// The place abreast of `position`, found by walking from `near`.
    pub(crate) fn place_of(&self, position: Point, near: PathPosition) -> PathPosition {
        let ends = |index: usize| (self.points[index].position, self.points[index + 1].position);
        // A segment on which the vehicle stands has no direction, and is walked over both ways.
        let beyond = |(a, b): (Point, Point)| (position - b).dot(b - a) >= 0.0;
        let before = |(a, b): (Point, Point)| (position - a).dot(b - a) <= 0.0;
        let mut index = near.index;
        while index + 2 < self.points.len() && beyond(ends(index)) {
            index += 1;
        }
        while index > 0 && before(ends(index)) {
            index -= 1;
        }
        PathPosition { index, fraction: position.fraction_along(ends(index).0, ends(index).1) }
    }

    pub(crate) fn distance_m(&self, PathPosition { index, fraction }: PathPosition) -> f64 {
        self.distances_m[index] + (self.distances_m[index + 1] - self.distances_m[index]) * fraction
    }

    pub(crate) fn state(&self, PathPosition { index, fraction }: PathPosition) -> VehicleState {
        let (a, b) = (&self.points[index], &self.points[index + 1]);
        let between = |from: f64, to: f64| from + (to - from) * fraction;
        VehicleState {
            time_s: between(a.time_s, b.time_s),
            position: a.position.towards(b.position, fraction),
            heading_rad: a.heading_rad + wrap_angle(b.heading_rad - a.heading_rad) * fraction,
            speed_mps: between(a.speed_mps, b.speed_mps),
            steering_rad: between(a.steering_rad, b.steering_rad),
        }
    }
}
