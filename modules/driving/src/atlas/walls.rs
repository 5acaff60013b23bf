//! The road's edges: a lanelet's bound is a wall wherever no road lies just outside it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard_world::{Point, Road};

use super::grid::{Bounds, Grid};
use crate::footprint::Footprint;

/// Any gap between lanelets that are not declared neighbours is solid, however thin.
const HAIRLINE_M: f64 = 1e-6;
/// A gap between declared neighbours is road up to this share of a cell.
const SEAM_CELLS: f64 = 0.15;
/// Each piece of bound is probed in this many places, and cut where the answers change.
const PROBES: u32 = 4;
/// Halvings that find such a place to under a centimetre.
const HALVINGS: u32 = 7;

/// Segments with the road on their left.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Walls {
    segments: Vec<[Point; 2]>,
    grid: Grid,
}

impl Walls {
    pub fn of(road: &Road, cell_m: f64) -> Self {
        let continued: BTreeSet<_> = road.lanelets.iter().flat_map(|lanelet| &lanelet.successors).collect();
        let known: BTreeSet<_> = road.lanelets.iter().map(|lanelet| lanelet.id).collect();
        let (mut quads, mut edges) = (Vec::new(), Vec::new());
        for lanelet in &road.lanelets {
            let probe_m = |linked: bool| if linked { SEAM_CELLS * cell_m } else { HAIRLINE_M };
            let first = quads.len();
            for (left, right) in lanelet.left.windows(2).zip(lanelet.right.windows(2)) {
                let pieces = (left[0].distance(left[1]).max(right[0].distance(right[1])) / cell_m).ceil();
                for piece in 0..pieces as u32 {
                    let at =
                        |bound: &[Point], end| bound[0].towards(bound[1], f64::from(piece + end) / pieces);
                    let quad = [at(right, 0), at(right, 1), at(left, 1), at(left, 0)];
                    edges.push(([quad[0], quad[1]], probe_m(lanelet.right_neighbour.is_some())));
                    edges.push(([quad[2], quad[3]], probe_m(lanelet.left_neighbour.is_some())));
                    quads.push(quad);
                }
            }
            if let (Some(start), Some(end)) = (quads.get(first), quads.last()) {
                if !continued.contains(&lanelet.id) {
                    edges.push(([start[3], start[0]], HAIRLINE_M));
                }
                if !lanelet.successors.iter().any(|id| known.contains(id)) {
                    edges.push(([end[1], end[2]], HAIRLINE_M));
                }
            }
        }
        let surface = Grid::new(cell_m, quads.iter().map(|quad| Bounds::of(*quad)));
        let on_road = |point: Point| {
            let mut inside = false;
            surface.near(Bounds::around(point, 0.0), |quad| inside = inside || encloses(&quads[quad], point));
            inside
        };
        let mut segments = Vec::new();
        for ([a, b], probe_m) in edges.into_iter().filter(|([a, b], _)| a != b) {
            let outward = (a - b).left() * (1.0 / a.distance(b));
            let solid = |fraction: f64| {
                let point = a.towards(b, fraction);
                !(on_road(point + outward * probe_m)
                    || probe_m > HAIRLINE_M && on_road(point + outward * HAIRLINE_M))
            };
            solid_parts(solid, |from, to| segments.push([a.towards(b, from), a.towards(b, to)]));
        }
        let grid = Grid::new(cell_m, segments.iter().map(|segment| Bounds::of(*segment)));
        Self { segments, grid }
    }

    /// Whether a wall comes within `margin_m` of `body`.
    pub fn touch(&self, body: &Footprint, margin_m: f64) -> bool {
        let (length, width) = (body.half_length_m + margin_m, body.half_width_m + margin_m);
        let (cos, sin) = (body.forward.x.abs(), body.forward.y.abs());
        let reach = Point::new(length * cos + width * sin, length * sin + width * cos);
        let mut touched = false;
        self.grid.near(Bounds { least: body.centre - reach, most: body.centre + reach }, |index| {
            let [a, b] = self.segments[index];
            let (middle, half) = (body.local(a.towards(b, 0.5)), body.turned((b - a) * 0.5));
            touched |= middle.y.abs() <= width + half.y.abs()
                && middle.x.abs() <= length + half.x.abs()
                && middle.cross(half).abs() <= length * half.y.abs() + width * half.x.abs();
        });
        touched
    }

    #[inline]
    pub fn segment(&self, wall: usize) -> [Point; 2] {
        self.segments[wall]
    }

    /// Replaces `found` with the walls that may lie within `bounds`.
    pub fn within(&self, bounds: Bounds, found: &mut Vec<usize>) {
        found.clear();
        self.grid.near(bounds, |index| found.push(index));
        found.sort_unstable();
        found.dedup();
    }

    /// How far one can go to the left and to the right of `from` before leaving the road at one of `walls`.
    pub fn room(&self, walls: &[usize], from: Point, forward: Point, reach_m: f64) -> [f64; 2] {
        let mut room = [f64::from(f32::MAX); 2];
        for [a, b] in walls.iter().map(|&index| self.segments[index]) {
            let (start, end) = (forward.dot(a - from), forward.dot(b - from));
            if (start > 0.0) != (end > 0.0) {
                let left_m = forward.cross(a.towards(b, start / (start - end)) - from);
                let (side, distance_m) = if start > 0.0 { (0, left_m) } else { (1, -left_m) };
                if (0.0..reach_m).contains(&distance_m) {
                    room[side] = room[side].min(distance_m);
                }
            }
        }
        room
    }
}

/// Reports the stretches of 0 to 1 on which `solid` holds.
fn solid_parts(solid: impl Fn(f64) -> bool, mut report: impl FnMut(f64, f64)) {
    // The very ends are left out: they lie on the edges of other pieces.
    let place = |probe: u32| 0.01 + 0.98 * f64::from(probe) / f64::from(PROBES - 1);
    let mut since = solid(place(0)).then_some(0.0);
    for probe in 1..PROBES {
        if solid(place(probe)) != since.is_some() {
            let (mut before, mut after) = (place(probe - 1), place(probe));
            for _ in 0..HALVINGS {
                let middle = (before + after) / 2.0;
                *(if solid(middle) == since.is_some() { &mut before } else { &mut after }) = middle;
            }
            match since.take() {
                Some(from) => report(from, after),
                None => since = Some(before),
            }
        }
    }
    if let Some(from) = since {
        report(from, 1.0);
    }
}

fn encloses(quad: &[Point; 4], point: Point) -> bool {
    (0..4).fold(false, |inside, corner| {
        let (a, b) = (quad[corner], quad[(corner + 1) % 4]);
        inside ^ ((a.y > point.y) != (b.y > point.y) && ((b - a).cross(point - a) > 0.0) == (b.y > a.y))
    })
}
