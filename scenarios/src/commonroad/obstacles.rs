//! The traffic of a scenario file: trajectories, occupancy sets and uncertain states.

use std::collections::BTreeSet;

use taktboard_world::{Interval, Rectangle, Road, Shape};

use super::element::{Element, Parsed};
use super::shapes::{Shapes, placed};
use super::{Defect, Timing};
use crate::geometry::enclose;
use crate::{Motion, Obstacle, Place};

pub(super) fn all(root: Element, road: &Road, timing: Timing) -> Parsed<Vec<Obstacle>> {
    let (mut obstacles, mut ids, mut shapes) = (Vec::new(), BTreeSet::new(), Shapes::new(road));
    for element in root.children() {
        let moves = match element.name() {
            "staticObstacle" => false,
            "dynamicObstacle" => true,
            "obstacle" => match element.child("role")? {
                role if role.text() == "static" => false,
                role if role.text() == "dynamic" => true,
                role => return Err(role.is_not("static or dynamic")),
            },
            _ => continue,
        };
        let id = element.id("id")?;
        if !ids.insert(id) {
            return Err(element.flaw(Defect::DuplicateId { kind: "obstacle", id }));
        }
        let outline = shapes.read(element.child("shape")?)?;
        let motion = if moves {
            moving(element, &outline, timing, &mut shapes)?
        } else {
            let place = place(element.child("initialState")?, &outline, &mut shapes)?;
            Motion::Fixed(Place { speed_mps: Some(0.0), ..place })
        };
        obstacles.push(Obstacle { id, motion });
    }
    Ok(obstacles)
}

fn moving(element: Element, outline: &[Shape], timing: Timing, shapes: &mut Shapes) -> Parsed<Motion> {
    let initial = element.child("initialState")?;
    let first = initial.step()?;
    let mut places = vec![place(initial, outline, shapes)?];
    if let Some(trajectory) = element.optional("trajectory")? {
        for (expected, state) in (first + 1..).zip(trajectory.all("state")) {
            let found = state.step()?;
            if found != expected {
                return Err(state.flaw(Defect::OutOfStep { found, expected }));
            }
            places.push(place(state, outline, shapes)?);
        }
    } else if let Some(set) = element.optional("occupancySet")? {
        let heading_rad = places[0].body.heading_rad;
        let occupied =
            |shapes: Vec<_>| Place { body: enclose(&shapes, heading_rad), shapes, speed_mps: None };
        places.extend(occupancies(set, first + 1, shapes)?.into_iter().map(occupied));
    }
    places.drain(..places.len().min(timing.offset.saturating_sub(first) as usize));
    Ok(Motion::Moving { first_step: first.saturating_sub(timing.offset) as usize, places })
}

/// The shapes at each step from `first` on. An occupancy may span steps, and several may share one.
fn occupancies(set: Element, first: u32, shapes: &mut Shapes) -> Parsed<Vec<Vec<Shape>>> {
    let mut steps: Vec<Vec<Shape>> = Vec::new();
    for occupancy in set.all("occupancy") {
        let area = shapes.read(occupancy.child("shape")?)?;
        let span = occupancy.child("time")?.steps()?;
        for found in first.max(*span.start())..=*span.end() {
            shapes.count(occupancy, &area)?;
            let expected = first + steps.len() as u32;
            match steps.get_mut((found - first) as usize) {
                Some(step) => step.extend_from_slice(&area),
                None if found == expected => steps.push(area.clone()),
                None => return Err(occupancy.flaw(Defect::OutOfStep { found, expected })),
            }
        }
    }
    Ok(steps)
}

fn place(state: Element, outline: &[Shape], shapes: &mut Shapes) -> Parsed<Place> {
    shapes.count(state, outline)?;
    // The driver can do without a speed, so an odd one is no reason to refuse the file.
    let speed = |name| state.all(name).next().and_then(Element::lenient_middle);
    let (mut speed_mps, sideways_mps) = (speed("velocity"), speed("velocityY"));
    let heading = match (state.maybe("orientation", Element::interval)?, speed_mps, sideways_mps) {
        (Some(heading), ..) => heading,
        // A point mass has its velocity along the map's axes.
        (None, Some(x), Some(y)) => {
            speed_mps = Some(libm::hypot(x, y));
            Interval::new(libm::atan2(y, x), libm::atan2(y, x))
        }
        (None, ..) => return Err(state.lacks("<orientation>")),
    };
    let heading_rad = heading.start.midpoint(heading.end);
    let position = state.child("position")?;
    let region = match position.maybe("point", Element::point)? {
        Some(point) if heading.start == heading.end => {
            let shapes: Vec<_> = outline.iter().map(|shape| placed(shape, point, heading_rad)).collect();
            return Ok(Place { body: enclose(&shapes, heading_rad), shapes, speed_mps });
        }
        Some(centre) => Rectangle { centre, heading_rad, length_m: 0.0, width_m: 0.0 },
        None => enclose(&shapes.read(position)?, heading_rad),
    };
    let body = swept(enclose(outline, 0.0), region, heading.arc_rad() / 2.0);
    Ok(Place { speed_mps, ..Place::of(body, 0.0) })
}

/// A rectangle around `own` wherever its centre lies in `region`, turned up to `turn_rad` either way.
fn swept(own: Rectangle, region: Rectangle, turn_rad: f64) -> Rectangle {
    // An extent is greatest once the diagonal lies along it.
    let turned = |along_m: f64, across_m: f64| {
        let (sin, cos) = libm::sincos(turn_rad.min(libm::atan2(across_m, along_m)));
        along_m * cos + across_m * sin
    };
    Rectangle {
        length_m: region.length_m + turned(own.length_m, own.width_m),
        width_m: region.width_m + turned(own.width_m, own.length_m),
        ..region
    }
}
