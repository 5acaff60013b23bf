//! Shapes and positions in a scenario file.

use taktboard_world::{Point, Rectangle, Road, Shape};

use super::element::{Element, Parsed};
use super::{Defect, MAX_CORNERS};
use crate::geometry::{Frame, edges};

/// Reads shapes. A few lines of a file can repeat a shape many times, so it also bounds their total size.
pub(super) struct Shapes<'a> {
    road: &'a Road,
    corners: usize,
}

impl<'a> Shapes<'a> {
    /// The road's lanelets must be sorted by id.
    pub fn new(road: &'a Road) -> Self {
        Self { road, corners: 0 }
    }

    /// The one or more shapes inside `parent`.
    pub fn read(&mut self, parent: Element) -> Parsed<Vec<Shape>> {
        let mut shapes = Vec::new();
        for element in parent.children() {
            let Some(shape) = self.shape(element)? else { continue };
            self.count(element, std::slice::from_ref(&shape))?;
            shapes.push(shape);
        }
        if shapes.is_empty() { Err(parent.lacks("<rectangle>, <circle> or <polygon>")) } else { Ok(shapes) }
    }

    /// Counts a copy of `shapes` against the limit.
    pub fn count(&mut self, place: Element, shapes: &[Shape]) -> Parsed<()> {
        let corners = |shape: &Shape| if let Shape::Polygon(corners) = shape { corners.len() } else { 4 };
        self.corners += shapes.iter().map(corners).sum::<usize>();
        if self.corners > MAX_CORNERS {
            return Err(place.flaw(Defect::TooMany { what: "corners over all steps", limit: MAX_CORNERS }));
        }
        Ok(())
    }

    fn shape(&self, element: Element) -> Parsed<Option<Shape>> {
        let centre = || element.maybe("center", Element::point).map(Option::unwrap_or_default);
        Ok(Some(match element.name() {
            "rectangle" => Shape::Rectangle(Rectangle {
                centre: centre()?,
                heading_rad: element.maybe("orientation", Element::number)?.unwrap_or(0.0),
                length_m: element.child("length")?.positive()?,
                width_m: element.child("width")?.positive()?,
            }),
            "circle" => Shape::Circle { centre: centre()?, radius_m: element.child("radius")?.positive()? },
            "polygon" => match element.points()? {
                corners if corners.len() < 3 => return Err(element.lacks("third <point>")),
                corners => Shape::Polygon(corners),
            },
            "lanelet" => {
                let (id, lanelets) = (element.id("ref")?, &self.road.lanelets);
                let index = lanelets.binary_search_by_key(&id, |lanelet| lanelet.id);
                lanelets[index.map_err(|_| element.flaw(Defect::UnknownLanelet(id)))?].outline()
            }
            _ => return Ok(None),
        }))
    }
}

/// Puts an obstacle's shape on the map as CommonRoad does: it turns about its own centre, so an
/// offset from the obstacle's position does not turn with it.
pub(super) fn placed(shape: &Shape, position: Point, heading_rad: f64) -> Shape {
    match *shape {
        Shape::Rectangle(own) => Shape::Rectangle(Rectangle {
            centre: own.centre + position,
            heading_rad: own.heading_rad + heading_rad,
            ..own
        }),
        Shape::Circle { centre, radius_m } => Shape::Circle { centre: centre + position, radius_m },
        Shape::Polygon(ref corners) => {
            let pivot = centroid(corners);
            let frame = Frame::new(pivot + position, heading_rad);
            Shape::Polygon(corners.iter().map(|&corner| frame.to_map(corner - pivot)).collect())
        }
    }
}

fn centroid(corners: &[Point]) -> Point {
    let origin = corners[0];
    let (moment, area) = edges(corners).fold((Point::default(), 0.0), |(moment, area), (a, b)| {
        let (a, b) = (a - origin, b - origin);
        (moment + (a + b) * a.cross(b), area + a.cross(b))
    });
    if area.abs() < f64::EPSILON { origin } else { origin + moment * (1.0 / (3.0 * area)) }
}
