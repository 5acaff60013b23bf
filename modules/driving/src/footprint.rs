//! Rectangles in the form that collision tests want, and the covering of any shape with them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard_world::{Point, Rectangle, Shape};

/// A polygon is covered by this many rectangles.
const SLICES: usize = 4;

/// A rectangle with its direction as a unit vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Footprint {
    /// Its centre.
    pub centre: Point,
    /// The unit vector along its length.
    pub forward: Point,
    /// Half its length.
    pub half_length_m: f64,
    /// Half its width.
    pub half_width_m: f64,
}

impl From<Rectangle> for Footprint {
    fn from(rectangle: Rectangle) -> Self {
        Self {
            centre: rectangle.centre,
            forward: Point::unit(rectangle.heading_rad),
            half_length_m: rectangle.length_m / 2.0,
            half_width_m: rectangle.width_m / 2.0,
        }
    }
}

impl Footprint {
    /// A displacement as (ahead, left).
    #[inline]
    pub(crate) fn turned(&self, displacement: Point) -> Point {
        Point::new(self.forward.dot(displacement), self.forward.cross(displacement))
    }

    /// A position as (ahead of, left of) the centre.
    #[inline]
    pub(crate) fn local(&self, position: Point) -> Point {
        self.turned(position - self.centre)
    }

    /// No part lies further than this from the centre.
    #[inline]
    pub(crate) fn radius_m(&self) -> f64 {
        Point::new(self.half_length_m, self.half_width_m).length()
    }

    /// The gaps to `other` along and across this one's own length. Negative means overlap on that axis.
    #[inline]
    pub(crate) fn gaps_m(&self, other: &Self) -> Point {
        let (to, turn) = (self.local(other.centre), self.turned(other.forward));
        let (cos, sin) = (turn.x.abs(), turn.y.abs());
        Point::new(
            to.x.abs() - self.half_length_m - other.half_length_m * cos - other.half_width_m * sin,
            to.y.abs() - self.half_width_m - other.half_length_m * sin - other.half_width_m * cos,
        )
    }

    /// The widest gap along any side of the two. They overlap when it is negative.
    #[inline]
    pub fn separation_m(&self, other: &Self) -> f64 {
        let (ours, theirs) = (self.gaps_m(other), other.gaps_m(self));
        ours.x.max(ours.y).max(theirs.x).max(theirs.y)
    }

    /// The direction in which moving widens that gap. Then for the nearest corner and the next: how much
    /// further away it is, and how much turning left by a radian widens its gap.
    pub(crate) fn escape(&self, other: &Self) -> (Point, [(f64, f64); 2]) {
        let (ours, theirs) = (self.gaps_m(other), other.gaps_m(self));
        let own_side = ours.x.max(ours.y) > theirs.x.max(theirs.y);
        let (gaps, forward) = if own_side { (ours, self.forward) } else { (theirs, other.forward) };
        let axis = if gaps.x > gaps.y { forward } else { forward.left() };
        let away = axis * axis.dot(self.centre - other.centre).signum();
        let corners = if own_side { other.corners(away) } else { self.corners(away * -1.0) };
        (
            away,
            corners.map(|corner| (away.dot(corner - corners[0]).abs(), (corner - self.centre).cross(away))),
        )
    }

    /// The two corners that lie furthest in `direction`, the furthest first.
    fn corners(&self, direction: Point) -> [Point; 2] {
        let towards = self.turned(direction);
        let along = self.forward * self.half_length_m.copysign(towards.x);
        let across = self.forward.left() * self.half_width_m.copysign(towards.y);
        let next = if along.dot(direction) < across.dot(direction) { across - along } else { along - across };
        [self.centre + along + across, self.centre + next]
    }

    /// How far it reaches from its centre in x and in y, with `margin_m` all round.
    #[inline]
    pub(crate) fn reach(&self, margin_m: f64) -> Point {
        let (length, width) = (self.half_length_m + margin_m, self.half_width_m + margin_m);
        let (cos, sin) = (self.forward.x.abs(), self.forward.y.abs());
        Point::new(length * cos + width * sin, length * sin + width * cos)
    }
}

/// Rectangles that together cover `shape`.
pub(crate) fn cover(shape: &Shape) -> Vec<Footprint> {
    match *shape {
        Shape::Rectangle(rectangle) => vec![rectangle.into()],
        Shape::Circle { centre, radius_m } => {
            let forward = Point::new(1.0, 0.0);
            vec![Footprint { centre, forward, half_length_m: radius_m, half_width_m: radius_m }]
        }
        Shape::Polygon(ref corners) => cover_polygon(corners),
    }
}

/// Cuts the polygon across its long side, and boxes each slice.
fn cover_polygon(corners: &[Point]) -> Vec<Footprint> {
    /// Bounds the work on a polygon with very many corners.
    const MAX_DIRECTIONS: usize = 32;
    let edges = || corners.iter().copied().zip(corners.iter().copied().cycle().skip(1));
    let span = |axis: Point| range(corners.iter().map(|corner| axis.dot(*corner)));
    let width = |forward: &Point| span(forward.left()).1 - span(forward.left()).0;
    let directions = edges().step_by(corners.len() / MAX_DIRECTIONS + 1).map(|(a, b)| (b - a).heading_rad());
    let Some(forward) = directions.map(Point::unit).min_by(|a, b| width(a).total_cmp(&width(b))) else {
        return Vec::new();
    };
    let (start, end) = span(forward);
    let half_length_m = (end - start) / (2 * SLICES) as f64;
    let slice = |index: usize| {
        let middle = start + half_length_m * (2 * index + 1) as f64;
        let (from, to) = (middle - half_length_m, middle + half_length_m);
        let (right, left) = range(edges().flat_map(|(a, b)| {
            let (at_a, at_b) = (forward.dot(a), forward.dot(b));
            let cut =
                |at: f64| ((at_a < at) != (at_b < at)).then(|| a.towards(b, (at - at_a) / (at_b - at_a)));
            let points = [(from..=to).contains(&at_a).then_some(a), cut(from), cut(to)];
            points.into_iter().flatten().map(|point| forward.cross(point))
        }));
        let centre = forward * middle + forward.left() * ((left + right) / 2.0);
        (left >= right).then_some(Footprint {
            centre,
            forward,
            half_length_m,
            half_width_m: (left - right) / 2.0,
        })
    };
    (0..SLICES).filter_map(slice).collect()
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), value| (least.min(value), most.max(value)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_cover_holds_every_point_of_a_polygon(
            corners in prop::collection::vec((-5.0..5.0, -5.0..5.0), 3..9), x in -3.0..3.0, y in -3.0..3.0,
        ) {
            let polygon = Shape::Polygon(corners.into_iter().map(|(x, y)| Point::new(x, y)).collect());
            let dot = Footprint { centre: Point::new(x, y), forward: Point::new(1.0, 0.0), ..Default::default() };
            let covered = cover(&polygon).iter().any(|part| part.separation_m(&dot) <= 1e-9);
            prop_assert!(covered || !polygon.contains(dot.centre));
        }
    }
}
