//! Gives way to whatever moves, and slows for what may. The planner alone would also pass in front of a person, if its
//! prediction said that there was time.

use taktboard_world::{Point, Traffic};

use crate::bystanders;
use crate::route::Course;
use crate::spec::Spec;

/// Someone who may be in the corridor within this time has the right of way.
const HORIZON_S: f64 = 3.0;
const STEP_S: f64 = 0.25;
/// The vehicle stops this far before their path.
const STANDOFF_M: f64 = 0.8;
/// The share of the braking limit that giving way uses.
const BRAKING_SHARE: f64 = 0.4;

/// The speed from which the vehicle can stop before the nearest place where something will cross its corridor,
/// and slow down for each thing that stands beside its way.
pub(super) fn giving_way_mps(traffic: &Traffic, course: &Course, along_m: f64, spec: &Spec) -> f64 {
    let (braking_mps2, cruise_mps) = (BRAKING_SHARE * spec.limits.braking_mps2, spec.route.cruise_mps);
    let (front_m, sight_m) =
        (along_m + spec.vehicle.length_m / 2.0, cruise_mps * cruise_mps / braking_mps2 + 4.0 * STANDOFF_M);
    let movers = traffic
        .objects
        .iter()
        .filter_map(|object| Some((object.body, object.speed_mps.filter(|it| *it > 0.0)?)));
    let gaps_m = movers.flat_map(|(body, speed_mps)| {
        (0..=(HORIZON_S / STEP_S) as u32).filter_map(move |step| {
            let place = body.centre + Point::unit(body.heading_rad) * (speed_mps * STEP_S * f64::from(step));
            let found = course.nearest_within(place, along_m - STANDOFF_M..front_m + sight_m);
            let in_the_way =
                found.off_m < (spec.route.corridor_m + body.width_m) / 2.0 && found.along_m > along_m;
            in_the_way.then_some(found.along_m - body.width_m / 2.0 - front_m)
        })
    });
    let is_wary = bystanders::reach_m(spec).is_some();
    let standing = traffic.objects.iter().filter(|object| is_wary && object.speed_mps == Some(0.0));
    let passes = standing.filter_map(|object| {
        let found = course.nearest_within(object.body.centre, along_m - STANDOFF_M..front_m + sight_m);
        (found.along_m > along_m)
            .then(|| (found.along_m - front_m, bystanders::passing_mps(found.off_m, spec)))
    });
    let places = gaps_m.map(|gap_m| (gap_m, 0.0)).chain(passes);
    places
        .map(|(gap_m, there_mps)| {
            (there_mps * there_mps + 2.0 * braking_mps2 * (gap_m - STANDOFF_M).max(0.0)).sqrt()
        })
        .fold(f64::INFINITY, f64::min)
}
