//! The lidar's veto. It works on the raw scan, and needs no position, tracker or planner.

use taktboard_world::{LidarScan, Point};

use super::{Request, Senses};
use crate::config::{Body, Config, Lidar};
use crate::lidar::returns;

/// From the decision to brake until the brake bites.
const REACTION_S: f64 = 0.15;
/// The swept path is wider than the body by this much on each side.
const SIDE_MARGIN_M: f64 = 0.04;
/// A wider circle counts as this one.
const LEAST_CURVATURE: f64 = 1e-4;

/// Whether it has too few returns, or sees mostly the vehicle's own outline where it looks ahead.
pub(super) fn is_blind(scan: &LidarScan, lidar: &Lidar, config: &Config) -> bool {
    /// Of the 180 sectors that look ahead, a mast or a cable fills fewer than this.
    const MOST_COVERED_SECTORS: usize = 45;
    let all = || returns(scan, lidar, &config.vehicle);
    let covered = all().filter(|it| it.on_body && it.direction.x > it.direction.y.abs()).count();
    all().count() < lidar.min_returns || covered > MOST_COVERED_SECTORS
}

/// The speed from which the vehicle can stop short of all that lies in its way, in the direction of `output`.
/// Zero if it is faster already.
pub(super) fn allowed_speed_mps(output: Request, senses: &Senses, config: &Config) -> f64 {
    let (Some(lidar), Some((scan, age)), Some((motor, _))) = (&config.lidar, senses.scan, senses.motor)
    else {
        return f64::INFINITY;
    };
    let curvature = config.vehicle.curvature(output.steering_rad);
    let speed_mps = motor.speed_mps.abs();
    let free_m = returns(scan, lidar, &config.vehicle)
        .filter(|it| !it.on_body)
        .filter_map(|it| {
            let gap_m = match output.speed_mps < 0.0 {
                true => gap_in_reverse_m(it.point, &config.vehicle),
                false => distance_to_contact_m(it.point, curvature, config),
            };
            Some(gap_m? - speed_mps * (age.as_secs_f64() + it.age_s))
        })
        .fold(f64::INFINITY, f64::min);
    let (braking_mps2, room_m) =
        (config.limits.braking_mps2, (free_m - config.safety.obstacle_margin_m).max(0.0));
    // Solves v * reaction + v² / (2 * braking) = room.
    let lag_mps = braking_mps2 * REACTION_S;
    let allowed_mps = (lag_mps * lag_mps + 2.0 * braking_mps2 * room_m).sqrt() - lag_mps;
    if speed_mps.max(config.motor.min_speed_mps()) <= allowed_mps { allowed_mps } else { 0.0 }
}

/// In reverse the nose swings out, so all counts that is not ahead of it, at its distance from the body.
fn gap_in_reverse_m(point: Point, body: &Body) -> Option<f64> {
    let (behind_m, beside_m) = (-point.x - body.rear_overhang_m, point.y.abs() - body.width_m / 2.0);
    (point.x < body.front_m()).then(|| libm::hypot(behind_m.max(0.0), beside_m.max(0.0)))
}

/// How far the rear axle goes on this arc until the body touches `point`, if it does within half a circle.
pub(super) fn distance_to_contact_m(point: Point, curvature: f64, config: &Config) -> Option<f64> {
    let (front_m, side_m) = (config.vehicle.front_m(), config.vehicle.width_m / 2.0 + SIDE_MARGIN_M);
    let radius_m = 1.0 / curvature.abs().max(LEAST_CURVATURE);
    // Seen from the circle's centre, and mirrored so that the turn is to the left.
    let spoke = Point::new(radius_m - point.y * curvature.signum(), point.x);
    let (reach_m, inner_m) = (spoke.length(), radius_m - side_m);
    let swept = (inner_m..=libm::hypot(radius_m + side_m, front_m)).contains(&reach_m);
    // The front meets it, or else the inner side.
    let contact_rad = libm::asin(front_m / reach_m).min(libm::acos(inner_m / reach_m));
    let ahead_m = (spoke.heading_rad() - contact_rad) * radius_m;
    (swept && ahead_m >= 0.0).then_some(ahead_m)
}
