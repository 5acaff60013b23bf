//! Areas of the map.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Point;

/// A rectangle in the map frame.
#[derive(Clone, Copy, Default, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rectangle {
    /// Its centre.
    pub centre: Point,
    /// The direction of its length.
    pub heading_rad: f64,
    /// Its extent along the heading.
    pub length_m: f64,
    /// Its extent across the heading.
    pub width_m: f64,
}

impl Rectangle {
    /// The corners, anticlockwise from the front left.
    pub fn corners(&self) -> [Point; 4] {
        let forward = Point::unit(self.heading_rad);
        let (along, across) = (forward * (self.length_m / 2.0), forward.left() * (self.width_m / 2.0));
        let (front, rear) = (self.centre + along, self.centre - along);
        [front + across, rear + across, rear - across, front - across]
    }
}

/// An area in the map frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Shape {
    /// A rectangle.
    Rectangle(Rectangle),
    /// A disc.
    Circle {
        /// Its centre.
        centre: Point,
        /// Its radius.
        radius_m: f64,
    },
    /// A polygon's corners in either order. It need not be convex.
    Polygon(Vec<Point>),
}

impl Shape {
    /// Whether `point` lies inside.
    pub fn contains(&self, point: Point) -> bool {
        match self {
            Self::Rectangle(rectangle) => {
                let (forward, to) = (Point::unit(rectangle.heading_rad), point - rectangle.centre);
                forward.dot(to).abs() <= rectangle.length_m / 2.0
                    && forward.cross(to).abs() <= rectangle.width_m / 2.0
            }
            Self::Circle { centre, radius_m } => centre.distance(point) <= *radius_m,
            Self::Polygon(corners) => {
                let edges = corners.iter().zip(corners.iter().cycle().skip(1));
                let crossed = edges.filter(|&(&a, &b)| {
                    (a.y > point.y) != (b.y > point.y) && ((b - a).cross(point - a) > 0.0) == (b.y > a.y)
                });
                crossed.count() % 2 == 1
            }
        }
    }
}
