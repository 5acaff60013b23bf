//! What a rollout along one guide should achieve, and how long rollouts last.

use taktboard_world::{Destination, Point};

use super::MAX_STEPS;
use super::guide::{FAR, Gate, Guide};
use crate::Request;
use crate::route::UNREACHABLE_M;

/// A destination is aimed at this share of a vehicle length inside its edges, for tracking errors.
const INSET_LENGTHS: f64 = 0.02;
/// And this far inside its speeds and headings, or a quarter of their range if that is less.
const INSET_MPS: f64 = 0.1;
const INSET_RAD: f64 = 0.01;
/// A late vehicle drives this much faster than the average that it needs, because bends will slow it.
const HASTE: f64 = 1.4;
/// An early vehicle spreads the rest of its way over at least this long.
const MIN_PACING_S: f32 = 1.0;
/// The cost of each vehicle length by which a guide's way is longer than the shortest.
const DETOUR_COST: f64 = 1.0;

/// A destination as one guide meets it. Absent conditions have limits of [`FAR`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    /// Open half a step wider than it is, so that rounding cannot shut out a step.
    pub window_s: [f32; 2],
    /// Whether the area is the rectangle below. Otherwise it is a stretch of the guide.
    pub boxed: bool,
    pub centre: [f32; 2],
    pub forward: [f32; 2],
    /// Along and across the rectangle or the guide.
    pub half_size_m: [f32; 2],
    /// The middle of the area on the guide, and its half length there.
    pub sample: f32,
    pub half_samples: f32,
    pub offset_m: f32,
    pub speeds_mps: [f32; 2],
    pub heading: [f32; 2],
    /// The least cosine to `heading`, and the metres of miss for each unit less.
    pub alignment: [f32; 2],
    /// Whether there is an area on this guide to home in on.
    pub placed: bool,
    /// Whether the window closes within the horizon, so that not arriving is a miss.
    pub due: bool,
    /// What it costs to take this guide at all.
    pub toll: f32,
    pub cruise_mps: f32,
    /// Any faster, and the vehicle would have to wait in the area for the window to open.
    pub timely_mps: f32,
}

/// How long rollouts last: to the last window that closes soon enough, and a little beyond.
pub(super) fn horizon_steps(request: &Request) -> usize {
    let search = &request.tuning.search;
    let ends = request.mission.destinations.iter().filter_map(|destination| {
        let window = destination.time_s?;
        let end_s =
            if destination.area.is_empty() && is_plain(destination) { window.start } else { window.end };
        (window.end >= request.start.time_s).then_some(end_s - request.start.time_s)
    });
    let due_s = ends.filter(|end_s| *end_s <= search.max_horizon_s).reduce(f64::max);
    let horizon_s = due_s.map_or(search.cruise_horizon_s, |due_s| due_s + search.aftermath_s);
    ((horizon_s.max(search.min_horizon_s) / request.step_s).round() as usize).clamp(2, MAX_STEPS)
}

fn is_plain(destination: &Destination) -> bool {
    destination.speed_mps.is_none() && destination.heading_rad.is_none()
}

impl Target {
    pub fn on(request: &Request, guide: &Guide, origin: Point, horizon_s: f64, shortest_m: f64) -> Self {
        let (start_s, costs, length_m) =
            (request.start.time_s, &request.tuning.costs, request.vehicle.length_m);
        let mut target = Self {
            window_s: [FAR; 2],
            boxed: false,
            centre: [0.0; 2],
            forward: [1.0, 0.0],
            half_size_m: [FAR; 2],
            sample: 0.0,
            half_samples: FAR,
            offset_m: 0.0,
            speeds_mps: [-FAR, FAR],
            heading: [1.0, 0.0],
            alignment: [-2.0, 1.0],
            placed: false,
            due: false,
            toll: 0.0,
            cruise_mps: request.cruise_speed_mps as f32,
            timely_mps: FAR,
        };
        let open = |destination: &&Destination| {
            destination.time_s.is_none_or(|window| window.end + Destination::TIME_TOLERANCE_S >= start_s)
        };
        let mut destinations = request.mission.destinations.iter().filter(open);
        if let Some(anywhere) = destinations.clone().find(|destination| destination.area.is_empty()) {
            target.require(request, anywhere, horizon_s);
        } else if let Some(gate) = &guide.gate {
            let destination = &request.mission.destinations[gate.mark.destination];
            target.require(request, destination, horizon_s);
            target.place(request, gate, origin);
            target.pace(request, destination, guide.to_go_m, horizon_s);
            target.avoid_waiting(request, horizon_s);
            if !target.due {
                target.toll = (DETOUR_COST * (guide.to_go_m - shortest_m) / length_m) as f32;
            }
        } else if let Some(destination) = destinations.next().filter(|_| shortest_m < UNREACHABLE_M) {
            let due = destination.time_s.is_some_and(|window| window.end - start_s <= horizon_s);
            let detour = (DETOUR_COST * (guide.to_go_m - shortest_m) / length_m) as f32;
            target.toll = detour.min(costs.miss * 2.0) + if due { costs.miss * 3.0 } else { 0.0 };
            if guide.to_go_m < UNREACHABLE_M {
                target.pace(request, destination, guide.to_go_m, horizon_s);
            }
        }
        target
    }

    fn require(&mut self, request: &Request, destination: &Destination, horizon_s: f64) {
        self.window_s = [-FAR, FAR];
        if let Some(window) = destination.time_s {
            let steps = |time_s: f64| (time_s - request.start.time_s) / request.step_s;
            let slack = Destination::TIME_TOLERANCE_S / request.step_s;
            let open =
                [(steps(window.start) - slack).ceil() - 0.5, (steps(window.end) + slack).floor() + 0.5];
            self.window_s = open.map(|steps| ((steps * request.step_s) as f32).clamp(-FAR, FAR));
            self.due = window.end - request.start.time_s <= horizon_s;
        }
        if let Some(speeds) = destination.speed_mps {
            let inset = INSET_MPS.min((speeds.end - speeds.start) / 4.0);
            let least = if speeds.start <= 0.0 { -1.0 } else { speeds.start + inset };
            self.speeds_mps = [least as f32, ((speeds.end - inset).max(0.0) as f32).min(FAR)];
        }
        if let Some(arc) = destination.heading_rad.filter(|arc| arc.arc_rad() < 6.0) {
            let half_rad = arc.arc_rad() / 2.0;
            let (middle, edge) =
                (Point::unit(arc.start + half_rad), Point::unit(half_rad - INSET_RAD.min(half_rad / 2.0)));
            self.heading = [middle.x as f32, middle.y as f32];
            self.alignment = [edge.x as f32, (request.vehicle.length_m / edge.y.max(0.1)) as f32];
        }
    }

    fn place(&mut self, request: &Request, Gate { mark, half_width_m }: &Gate, origin: Point) {
        let spacing_m = request.road_index.spacing_m as f32;
        self.placed = true;
        self.sample = (mark.first + mark.last) as f32 / 2.0;
        self.half_samples = ((mark.last - mark.first) as f32 / 2.0).max(0.5);
        self.offset_m = mark.offset_m as f32;
        self.half_size_m =
            [self.half_samples * spacing_m, half_width_m * if mark.beside { 0.2 } else { 0.8 }];
        if let Some(inner) = mark.inner {
            let inset =
                |half_m: f64| (half_m - (INSET_LENGTHS * request.vehicle.length_m).min(half_m / 4.0)) as f32;
            self.boxed = true;
            self.centre = [(inner.centre.x - origin.x) as f32, (inner.centre.y - origin.y) as f32];
            self.forward = [inner.forward.x as f32, inner.forward.y as f32];
            self.half_size_m = [inset(inner.half_length_m), inset(inner.half_width_m)];
        }
    }

    /// Aims to be in the middle of the area as the window opens. A vehicle that waits there stands in the way
    /// of others, and can make room for them only by leaving it.
    fn avoid_waiting(&mut self, request: &Request, horizon_s: f64) {
        if request.tuning.search.paces && (0.0..horizon_s as f32).contains(&self.window_s[0]) {
            let middle_m = self.sample * request.road_index.spacing_m as f32
                - request.vehicle.rear_axle_to_centre_m as f32;
            self.timely_mps =
                (middle_m.max(0.0) / self.window_s[0].max(MIN_PACING_S)).max(self.speeds_mps[0]);
        }
    }

    /// Keeps to the timetable of a window that lies beyond the horizon.
    fn pace(&mut self, request: &Request, destination: &Destination, to_go_m: f64, horizon_s: f64) {
        let Some(window) = destination.time_s.filter(|window| window.end - request.start.time_s > horizon_s)
        else {
            return;
        };
        let average_mps = |time_s: f64| to_go_m / (time_s - request.start.time_s).max(request.step_s);
        let early = window.start - request.start.time_s > horizon_s;
        let unhurried = if early { average_mps(window.start) } else { f64::INFINITY };
        self.cruise_mps = request.cruise_speed_mps.min(unhurried).max(HASTE * average_mps(window.end)) as f32;
    }
}
