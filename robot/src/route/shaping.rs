//! Makes a line drivable: round corners, even steps, and no bend tighter than the vehicle can turn.

use taktboard_world::{Point, wrap_angle};

/// Nearer points are one: their direction would be noise.
pub(super) const LEAST_STEP_M: f64 = 0.05;
const MOST_PASSES: usize = 400;
/// No legs shorter than this many of the tightest radii can be driven round a corner that turns back.
const KNOT_RADII: f64 = 1.6;

/// A point, and the speed from there on.
pub(super) type Vertex = (Point, Option<f64>);

pub(super) fn distinct(line: impl IntoIterator<Item = Vertex>) -> Vec<Vertex> {
    let mut line: Vec<_> = line.into_iter().collect();
    line.dedup_by(|next, kept| next.0.distance(kept.0) < LEAST_STEP_M);
    line
}

pub(super) struct Corner {
    tip: Point,
    heading_rad: f64,
    turn_rad: f64,
    shorter_leg_m: f64,
}

impl Corner {
    pub fn new(before: Point, tip: Point, after: Point) -> Self {
        let heading_rad = (tip - before).heading_rad();
        let turn_rad = wrap_angle((after - tip).heading_rad() - heading_rad);
        Self { tip, heading_rad, turn_rad, shorter_leg_m: tip.distance(before).min(tip.distance(after)) }
    }

    pub fn widest_radius_m(&self) -> f64 {
        self.shorter_leg_m / 2.0 / libm::tan(self.turn_rad.abs() / 2.0)
    }

    /// The radius of the arc that passes `cut_m` inside the tip.
    fn radius_cutting(&self, cut_m: f64) -> f64 {
        cut_m / (1.0 / libm::cos(self.turn_rad / 2.0) - 1.0)
    }

    fn arc(&self, radius_m: f64, step_m: f64) -> impl Iterator<Item = Point> {
        let (forward, side_m) = (Point::unit(self.heading_rad), radius_m.copysign(self.turn_rad));
        let start = self.tip - forward * (radius_m * libm::tan(self.turn_rad.abs() / 2.0));
        let steps = (4.0 * radius_m * self.turn_rad.abs() / step_m).ceil().max(1.0);
        (0..=steps as usize).map(move |step| {
            let facing = Point::unit(self.heading_rad + self.turn_rad * step as f64 / steps);
            start + (forward.left() - facing.left()) * side_m
        })
    }
}

/// What a vehicle needs of a line.
pub(super) struct Needs {
    pub step_m: f64,
    /// The tightest bend that leaves some steering for corrections.
    pub radius_m: f64,
    /// How far the line may be moved.
    pub leeway_m: f64,
}

/// Leaves out the scribble that a logger draws while it stands: short legs that turn back.
pub(super) fn untangle(line: Vec<Vertex>, needs: &Needs) -> Vec<Vertex> {
    let (reach_m, mut kept, mut knot) = (KNOT_RADII * needs.radius_m, Vec::<Vertex>::new(), None::<Point>);
    for &(next, speed) in &line {
        // Beyond the knot's reach it is a true dead end, and stays to be named.
        while let [.., (before, _), (tip, _)] = kept[..]
            && (tip - before).dot(next - tip) <= 0.0
            && tip.distance(before).max(tip.distance(next)) < reach_m
            && knot.get_or_insert(tip).distance(tip) < reach_m
        {
            kept.pop();
        }
        knot = knot.filter(|knot| knot.distance(next) < 2.0 * reach_m);
        kept.push((next, speed));
    }
    let kept = distinct(kept);
    if kept.len() < 2 { line } else { kept }
}

/// Replaces each corner by an arc. A closed line is given without its first point at the end,
/// and returned with it.
pub(super) fn round(line: &[Vertex], closed: bool, needs: &Needs) -> Vec<Vertex> {
    let count = line.len();
    let (mut rounded, mut ending) = (Vec::new(), Vec::new());
    for (index, &(tip, speed)) in line.iter().enumerate() {
        if !closed && (index == 0 || index == count - 1) {
            rounded.push((tip, speed));
            continue;
        }
        let corner = Corner::new(line[(index + count - 1) % count].0, tip, line[(index + 1) % count].0);
        let comfortable_m =
            corner.radius_cutting(needs.leeway_m / 3.0).clamp(needs.radius_m, 4.0 * needs.radius_m);
        let radius_m = comfortable_m.min(corner.widest_radius_m()).min(corner.radius_cutting(needs.leeway_m));
        rounded.extend(corner.arc(radius_m, needs.step_m).map(|point| (point, speed)));
        if index == 0 {
            // A loop starts and ends in the middle of its first corner.
            ending = rounded.drain(..rounded.len() / 2).collect();
            ending.push(rounded[0]);
        }
    }
    rounded.extend(ending);
    rounded
}

/// Points at equal steps of about `step_m`. Both ends stay.
pub(super) fn resample(line: &[Vertex], step_m: f64) -> Vec<Vertex> {
    let length_m: f64 = line.windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum();
    let steps = (length_m / step_m).round().max(2.0);
    let (mut even, mut start_m) = (Vec::new(), 0.0);
    for pair in line.windows(2) {
        let leg_m = pair[0].0.distance(pair[1].0);
        while (even.len() as f64) < steps && even.len() as f64 * length_m / steps < start_m + leg_m {
            let into_m = even.len() as f64 * length_m / steps - start_m;
            even.push((pair[0].0.towards(pair[1].0, into_m / leg_m), pair[0].1));
        }
        start_m += leg_m;
    }
    even.extend(line.last());
    even
}

/// The points before and after this one. A closed line's last point is its first again.
pub(super) fn neighbours(index: usize, count: usize, closed: bool) -> Option<(usize, usize)> {
    match index == 0 || index == count - 1 {
        true => closed.then_some((count - 2, 1)),
        false => Some((index - 1, index + 1)),
    }
}

/// Positive to the left.
pub(super) fn curvature(before: Point, here: Point, after: Point) -> f64 {
    2.0 * Corner::new(before, here, after).turn_rad / (here.distance(before) + here.distance(after)).max(1e-9)
}

/// Pulls in the bends that are too tight, as far as the leeway allows.
pub(super) fn ease(line: &mut [Vertex], closed: bool, needs: &Needs) {
    let given: Vec<_> = line.iter().map(|vertex| vertex.0).collect();
    let count = line.len();
    let mut suspects: Vec<_> = (0..count).collect();
    for _ in 0..MOST_PASSES {
        let mut next = Vec::new();
        for index in suspects {
            let Some((before, after)) = neighbours(index, count, closed) else { continue };
            let (from, here, to) = (line[before].0, line[index].0, line[after].0);
            let moved = here.towards(from.towards(to, 0.5), 0.5);
            if curvature(from, here, to).abs() * needs.radius_m > 1.01
                && moved.distance(given[index]) <= needs.leeway_m
            {
                line[index].0 = moved;
                if before > after {
                    (line[0].0, line[count - 1].0) = (moved, moved);
                }
                next.extend([before, index, after]);
            }
        }
        next.sort_unstable();
        next.dedup();
        suspects = next;
    }
}

/// Takes out jitter over a few points, and keeps the size of bends (Taubin's smoothing).
pub(crate) fn smooth(points: &mut [Point], closed: bool, passes: usize) {
    for weight in [0.5, -0.52].into_iter().cycle().take(2 * passes) {
        let given = points.to_vec();
        for (index, point) in points.iter_mut().enumerate() {
            if let Some((before, after)) = neighbours(index, given.len(), closed) {
                *point = point.towards(given[before].towards(given[after], 0.5), weight);
            }
        }
    }
}
