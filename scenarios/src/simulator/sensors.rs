//! What a vehicle sees of the others.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};
use taktboard_world::{Object, Point, Traffic};

use crate::geometry::distance_m;

/// A position error of one metre comes with this heading error: that of a metre at the end of a
/// 10 m track.
const HEADING_NOISE_RAD_PER_M: f64 = 0.1;
/// A position error of one metre comes with this speed error: that of a metre in a second.
const SPEED_NOISE_MPS_PER_M: f64 = 1.0;

/// The limits of a vehicle's view. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sensors {
    /// Objects with no part this near to the vehicle's centre are not seen.
    pub range_m: Option<f64>,
    /// The standard deviation of an object's x and y. Heading and speed get noise in proportion.
    pub noise_m: f64,
    /// The age of what is seen, rounded up to whole steps.
    pub delay_s: f64,
}

impl Sensors {
    pub(super) fn delay_steps(&self, step_s: f64) -> usize {
        (self.delay_s / step_s - super::STEP_ROUNDING).ceil() as usize
    }

    /// `truth` as seen from `position`.
    pub(super) fn observe(&self, mut truth: Traffic, position: Point, chance: &mut fastrand::Rng) -> Traffic {
        if let Some(range_m) = self.range_m {
            truth.objects.retain(|object| distance_m(&object.body, position) <= range_m);
        }
        if self.noise_m > 0.0 {
            truth.objects.iter_mut().for_each(|object| blur(object, self.noise_m, chance));
        }
        truth
    }
}

fn blur(object: &mut Object, noise_m: f64, chance: &mut fastrand::Rng) {
    // Box and Muller's method gives two normal numbers at once.
    let mut normal_pair =
        || Point::unit(TAU * chance.f64()) * (noise_m * (-2.0 * libm::log(1.0 - chance.f64())).sqrt());
    let (shift, motion) = (normal_pair(), normal_pair());
    object.body.centre = object.body.centre + shift;
    object.body.heading_rad += motion.x * HEADING_NOISE_RAD_PER_M;
    object.speed_mps = object.speed_mps.map(|speed_mps| speed_mps + motion.y * SPEED_NOISE_MPS_PER_M);
}
