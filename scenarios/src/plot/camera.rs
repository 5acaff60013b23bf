//! Which part of the map a plot shows.

use taktboard_world::Point;

use crate::Trip;
use crate::geometry::{Bounds, Frame};

/// Room around the driven paths, along and across them.
const MARGIN_M: Point = Point::new(30.0, 10.0);
/// A longer trip is followed, since cars would get too small to see.
const WIDEST_M: f64 = 120.0;
const NARROWEST_M: f64 = 80.0;
/// The picture's height against its width.
const ASPECTS: (f64, f64) = (0.2, 0.6);
/// A shorter trip shows no direction, so the start's heading is taken.
const SHORTEST_CHORD_M: f64 = 10.0;
/// The part of the width by which the view leads the vehicle.
const LEAD: f64 = 0.15;

/// A view in which the first vehicle drives from left to right.
pub(super) struct Camera {
    frame: Frame,
    /// All that it ever shows, in the plot's coordinates.
    pub reach: Bounds,
    /// What it shows at once.
    pub size_m: Point,
}

impl Camera {
    pub fn new(trips: &[Trip]) -> Self {
        let (start, end) = (&trips[0].states[0], trips[0].last());
        let chord = end.position - start.position;
        let heading_rad =
            if chord.length() < SHORTEST_CHORD_M { start.heading_rad } else { chord.heading_rad() };
        let frame = Frame::new(start.position, heading_rad);
        let states = trips.iter().flat_map(|trip| &trip.states);
        let paths = Bounds::of(states.map(|state| project(frame, state.position)));
        let wanted = paths.size() + MARGIN_M * 2.0;
        let width_m = match trips {
            [_] => wanted.x.clamp(NARROWEST_M, WIDEST_M),
            _ => wanted.x.max(wanted.y / ASPECTS.1).max(NARROWEST_M),
        };
        let size_m = Point::new(width_m, wanted.y.clamp(width_m * ASPECTS.0, width_m * ASPECTS.1));
        let half = Point::new(wanted.x.max(size_m.x), wanted.y.max(size_m.y)) * 0.5;
        Self { frame, reach: Bounds { min: paths.centre() - half, max: paths.centre() + half }, size_m }
    }

    /// A map point in the plot's coordinates, which are small numbers with y downwards.
    pub fn project(&self, point: Point) -> Point {
        project(self.frame, point)
    }

    /// The view's top left corner while the first vehicle is at `position`.
    pub fn corner(&self, position: Point) -> Point {
        let wanted = self.project(position) - self.size_m * 0.5 + Point::new(self.size_m.x * LEAD, 0.0);
        let (least, most) = (self.reach.min, self.reach.max - self.size_m);
        Point::new(wanted.x.min(most.x).max(least.x), wanted.y.min(most.y).max(least.y))
    }
}

fn project(frame: Frame, point: Point) -> Point {
    let local = frame.to_local(point);
    Point::new(local.x, -local.y)
}
