//! How fast to pass a thing that stands, since it may be someone who is about to set off.

use crate::spec::Spec;

const WALKING_MPS: f64 = 1.5;
/// From their first step until the vehicle slows: it takes four scans to tell that they move.
const NOTICING_S: f64 = 0.6;
/// A vehicle that can stop from its cruising speed within this time need not slow.
const QUICK_STOP_S: f64 = 0.75;
/// However near they stand, a speed that is lost within this time is slow enough.
const SHORTEST_STOP_S: f64 = 0.5;

/// How far from the route someone can stand and still reach the cruising vehicle before it has stopped.
pub(crate) fn reach_m(spec: &Spec) -> Option<f64> {
    let stopping_s = spec.route.cruise_mps / spec.limits.braking_mps2;
    (stopping_s > QUICK_STOP_S)
        .then_some(spec.vehicle.width_m / 2.0 + WALKING_MPS * (NOTICING_S + stopping_s))
}

/// The speed from which the vehicle stands before someone so far from the route has walked up to it.
pub(crate) fn passing_mps(off_m: f64, spec: &Spec) -> f64 {
    let stopping_s = (off_m - spec.vehicle.width_m / 2.0) / WALKING_MPS - NOTICING_S;
    (spec.limits.braking_mps2 * stopping_s.max(SHORTEST_STOP_S)).max(spec.motor.min_speed_mps)
}
