//! Whether a vehicle's whole body is on the road.

use std::collections::BTreeMap;

use taktboard_world::{Lanelet, Point, Rectangle, Road};

use crate::geometry::{Bounds, clip, edges};

/// An edge is a wall where there is no road this far to one side of it.
const PROBE_M: f64 = 1e-6;
/// A successor that begins further away than this is not joined on.
const WIDEST_JOINT_M: f64 = 1.0;

/// The road's surface: its lanelets, and the seams between declared neighbours and successors.
pub(crate) struct Surface {
    /// One patch for each lanelet, in the road's order, and then the seams.
    patches: Vec<Patch>,
    lanelets: usize,
}

struct Patch {
    bounds: Bounds,
    outline: Vec<Point>,
}

impl Patch {
    /// The area between two lines that run the same way.
    fn between<'a>(one: &'a [Point], other: impl DoubleEndedIterator<Item = &'a Point>) -> Self {
        let outline: Vec<Point> = one.iter().chain(other.rev()).copied().collect();
        Self { bounds: Bounds::of(outline.iter().copied()), outline }
    }

    /// The gap between a lanelet's end and its successor's start, if there is a small one.
    fn joint(lanelet: &Lanelet, next: &Lanelet) -> Option<Self> {
        let end = [*lanelet.left.last()?, *lanelet.right.last()?];
        let start = [*next.left.first()?, *next.right.first()?];
        let gap_m = start[0].distance(end[0]).max(start[1].distance(end[1]));
        (gap_m > 0.0 && gap_m < WIDEST_JOINT_M).then(|| Self::between(&end, start.iter()))
    }

    /// By winding number, since a lanelet that overlaps itself is road twice, not a hole.
    fn contains(&self, point: Point) -> bool {
        let winding = |(a, b): (Point, Point)| match (a.y <= point.y, b.y <= point.y) {
            (true, false) => i32::from((b - a).cross(point - a) > 0.0),
            (false, true) => -i32::from((b - a).cross(point - a) < 0.0),
            _ => 0,
        };
        self.bounds.contains(point) && edges(&self.outline).map(winding).sum::<i32>() != 0
    }
}

impl Surface {
    pub fn new(road: &Road) -> Self {
        let by_id: BTreeMap<_, _> = road.lanelets.iter().map(|lanelet| (lanelet.id, lanelet)).collect();
        let outline = |lanelet: &Lanelet| Patch::between(&lanelet.left, lanelet.right.iter());
        let mut patches: Vec<Patch> = road.lanelets.iter().map(outline).collect();
        for lanelet in &road.lanelets {
            for (neighbour, on_left) in [(lanelet.left_neighbour, true), (lanelet.right_neighbour, false)] {
                let Some((link, other)) = neighbour.and_then(|link| Some((link, by_id.get(&link.id)?)))
                else {
                    continue;
                };
                let ours = if on_left { &lanelet.left } else { &lanelet.right };
                let theirs = if on_left == link.same_direction { &other.right } else { &other.left };
                patches.push(match link.same_direction {
                    true => Patch::between(ours, theirs.iter()),
                    false => Patch::between(ours, theirs.iter().rev()),
                });
            }
            let successors = lanelet.successors.iter().filter_map(|id| by_id.get(id));
            patches.extend(successors.filter_map(|next| Patch::joint(lanelet, next)));
        }
        Self { patches, lanelets: road.lanelets.len() }
    }

    pub fn contains(&self, point: Point) -> bool {
        self.patches.iter().any(|patch| patch.contains(point))
    }

    /// The indices of the lanelets under `point`.
    pub fn lanelets_at(&self, point: Point) -> impl Iterator<Item = usize> + '_ {
        (0..self.lanelets).filter(move |&index| self.patches[index].contains(point))
    }

    /// Whether the road ends anywhere under `body`.
    pub fn has_wall_under(&self, body: &Rectangle) -> bool {
        let around = Bounds::of(body.corners()).grown(PROBE_M);
        let near: Vec<&Patch> = self.patches.iter().filter(|patch| patch.bounds.meets(around)).collect();
        let under: Vec<(Point, Point)> = (near.iter().flat_map(|patch| edges(&patch.outline)))
            .filter(|&(a, b)| around.meets(Bounds::of([a, b])))
            .filter_map(|(a, b)| clip(a, b, body))
            .filter(|(a, b)| a.distance(*b) > PROBE_M)
            .collect();
        let is_road = |point: Point| near.iter().any(|patch| patch.contains(point));
        // What lies beside an edge changes only where another edge meets it.
        under.iter().any(|&(a, b)| {
            let mut cuts: Vec<f64> = under.iter().filter_map(|&other| meeting((a, b), other)).collect();
            cuts.extend([0.0, 1.0]);
            cuts.sort_by(f64::total_cmp);
            let length_m = a.distance(b);
            let aside = (b - a).left() * (PROBE_M / length_m);
            cuts.windows(2).filter(|piece| (piece[1] - piece[0]) * length_m > PROBE_M).any(|piece| {
                let middle = a.towards(b, piece[0].midpoint(piece[1]));
                !is_road(middle + aside) || !is_road(middle - aside)
            })
        })
    }
}

/// How far along the first segment the second meets it, from 0 to 1.
fn meeting((a, b): (Point, Point), (c, d): (Point, Point)) -> Option<f64> {
    let skew = (b - a).cross(d - c);
    let (along, along_other) = ((c - a).cross(d - c) / skew, (c - a).cross(b - a) / skew);
    let slack = PROBE_M / c.distance(d);
    ((0.0..=1.0).contains(&along) && (-slack..=1.0 + slack).contains(&along_other)).then_some(along)
}
