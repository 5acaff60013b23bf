//! The simulator's own geometry. It shares no collision code with the driver that it judges.

use taktboard_world::{Point, Rectangle, Shape};

/// A box along the map's axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    pub fn of(points: impl IntoIterator<Item = Point>) -> Self {
        let far = f64::INFINITY;
        let empty = Self { min: Point::new(far, far), max: Point::new(-far, -far) };
        points.into_iter().fold(empty, |Self { min, max }, point| Self {
            min: Point::new(min.x.min(point.x), min.y.min(point.y)),
            max: Point::new(max.x.max(point.x), max.y.max(point.y)),
        })
    }

    pub fn grown(self, margin_m: f64) -> Self {
        let margin = Point::new(margin_m, margin_m);
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn meets(self, other: Self) -> bool {
        self.min.x <= other.max.x
            && other.min.x <= self.max.x
            && self.min.y <= other.max.y
            && other.min.y <= self.max.y
    }

    pub fn contains(self, point: Point) -> bool {
        self.meets(Self { min: point, max: point })
    }

    pub fn centre(self) -> Point {
        self.min.towards(self.max, 0.5)
    }

    pub fn size(self) -> Point {
        self.max - self.min
    }
}

/// A rectangle's own frame: x ahead of its centre, y to the left.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    origin: Point,
    forward: Point,
}

impl Frame {
    pub fn new(origin: Point, heading_rad: f64) -> Self {
        Self { origin, forward: Point::unit(heading_rad) }
    }

    pub fn of(rectangle: &Rectangle) -> Self {
        Self::new(rectangle.centre, rectangle.heading_rad)
    }

    pub fn to_local(self, point: Point) -> Point {
        Point::new(self.forward.dot(point - self.origin), self.forward.cross(point - self.origin))
    }

    pub fn to_map(self, local: Point) -> Point {
        self.origin + self.forward * local.x + self.forward.left() * local.y
    }
}

/// A closed polygon's edges.
pub(crate) fn edges(corners: &[Point]) -> impl Iterator<Item = (Point, Point)> + '_ {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// The part of the segment from `a` to `b` that lies in `rectangle`.
pub(crate) fn clip(a: Point, b: Point, rectangle: &Rectangle) -> Option<(Point, Point)> {
    let frame = Frame::of(rectangle);
    let (from, to) = (frame.to_local(a), frame.to_local(b));
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for (from, to, extent) in [(from.x, to.x, rectangle.length_m), (from.y, to.y, rectangle.width_m)] {
        let half = extent / 2.0;
        if from != to {
            let (one, other) = ((-half - from) / (to - from), (half - from) / (to - from));
            (enter, leave) = (enter.max(one.min(other)), leave.min(one.max(other)));
        } else if from.abs() > half {
            return None;
        }
    }
    (enter <= leave).then(|| (a.towards(b, enter), a.towards(b, leave)))
}

/// Whether `body` and `shape` share a point.
pub(crate) fn touches(body: &Rectangle, shape: &Shape) -> bool {
    let outline_touches = |corners: &[Point]| {
        shape.contains(body.centre) || edges(corners).any(|(a, b)| clip(a, b, body).is_some())
    };
    match shape {
        Shape::Rectangle(other) => {
            let reach_m = (body.length_m + body.width_m + other.length_m + other.width_m) / 2.0;
            body.centre.distance(other.centre) <= reach_m && outline_touches(&other.corners())
        }
        Shape::Polygon(corners) => outline_touches(corners),
        Shape::Circle { centre, radius_m } => distance_m(body, *centre) <= *radius_m,
    }
}

/// The distance from `point` to the nearest part of `body`.
pub(crate) fn distance_m(body: &Rectangle, point: Point) -> f64 {
    let local = Frame::of(body).to_local(point);
    let beyond = |offset: f64, extent: f64| (offset.abs() - extent / 2.0).max(0.0);
    Point::new(beyond(local.x, body.length_m), beyond(local.y, body.width_m)).length()
}

/// The least rectangle along `heading_rad` that holds all `shapes`.
pub(crate) fn enclose(shapes: &[Shape], heading_rad: f64) -> Rectangle {
    let corners = |shape: &Shape| match *shape {
        Shape::Rectangle(rectangle) => rectangle.corners().to_vec(),
        Shape::Polygon(ref corners) => corners.clone(),
        Shape::Circle { centre, radius_m } => {
            let side_m = 2.0 * radius_m;
            Rectangle { centre, heading_rad, length_m: side_m, width_m: side_m }.corners().to_vec()
        }
    };
    if let [Shape::Rectangle(only)] = shapes
        && only.heading_rad == heading_rad
    {
        return *only;
    }
    let frame = Frame::new(Point::default(), heading_rad);
    let bounds = Bounds::of(shapes.iter().flat_map(corners).map(|corner| frame.to_local(corner)));
    let size = bounds.size();
    Rectangle { centre: frame.to_map(bounds.centre()), heading_rad, length_m: size.x, width_m: size.y }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn rectangles() -> impl Strategy<Value = Rectangle> {
        (-5.0..5.0, -5.0..5.0, -7.0..7.0, 0.1..9.0, 0.1..4.0).prop_map(
            |(x, y, heading_rad, length_m, width_m)| Rectangle {
                centre: Point::new(x, y),
                heading_rad,
                length_m,
                width_m,
            },
        )
    }

    /// Whether one of `a`'s sides has all of `b` beyond it.
    fn separates(a: &Rectangle, b: &Rectangle) -> bool {
        edges(&a.corners()).any(|(from, to)| b.corners().iter().all(|&p| (to - from).cross(p - from) < 0.0))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn touching_agrees_with_separating_axes(a in rectangles(), b in rectangles()) {
            let apart = separates(&a, &b) || separates(&b, &a);
            prop_assert_eq!(touches(&a, &Shape::Rectangle(b)), !apart);
            prop_assert_eq!(touches(&a, &Shape::Polygon(b.corners().to_vec())), !apart);
        }

        #[test]
        fn an_enclosure_holds_every_corner(a in rectangles(), b in rectangles(), heading_rad in -4.0..4.0) {
            let around = enclose(&[Shape::Rectangle(a), Shape::Rectangle(b)], heading_rad);
            for corner in a.corners().into_iter().chain(b.corners()) {
                prop_assert!(distance_m(&around, corner) < 1e-9);
            }
        }
    }
}
