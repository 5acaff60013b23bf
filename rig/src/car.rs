//! The vehicle's true motion: a single-track model whose motor and servo lag.

use taktboard_robot::Pose;
use taktboard_robot::config::Config;
use taktboard_world::{Point, Rectangle};

const COASTING_MPS2: f64 = 0.3;
/// The hardware can do this much more than the file's limits ask of it.
const HEADROOM: f64 = 1.3;
const SERVO_RATE_RADPS: f64 = 6.0;
/// The tyres' slip widens a bend: the share for each m/s² sideways.
const UNDERSTEER: f64 = 0.01;

/// What the motor controller does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Torque {
    Coast,
    Brake { current_a: f64 },
    Speed { erpm: f64 },
}

pub(crate) struct Car {
    /// The rear axle.
    pub pose: Pose,
    pub speed_mps: f64,
    pub yaw_rate_radps: f64,
    pub acceleration_mps2: f64,
    pub driven_m: f64,
    pub torque: Torque,
    pub servo: f64,
    steering_rad: f64,
}

impl Car {
    pub fn new(centre: Pose, truth: &Config) -> Self {
        Self {
            pose: Pose { position: centre.outward(truth.vehicle.centre() * -1.0), ..centre },
            speed_mps: 0.0,
            yaw_rate_radps: 0.0,
            acceleration_mps2: 0.0,
            driven_m: 0.0,
            torque: Torque::Coast,
            servo: truth.motor.servo_centre,
            steering_rad: 0.0,
        }
    }

    pub fn body(&self, truth: &Config) -> Rectangle {
        let (vehicle, heading_rad) = (&truth.vehicle, self.pose.heading_rad);
        Rectangle {
            centre: self.pose.outward(vehicle.centre()),
            heading_rad,
            length_m: vehicle.length_m,
            width_m: vehicle.width_m,
        }
    }

    /// The velocity of a point on the vehicle.
    pub fn velocity(&self, local: Point) -> Point {
        Point::unit(self.pose.heading_rad) * self.speed_mps
            + (self.pose.outward(local) - self.pose.position).left() * self.yaw_rate_radps
    }

    pub fn step(&mut self, step_s: f64, truth: &Config, jammed: bool) {
        let (speed_mps, most_braking_mps2) = (self.speed_mps, HEADROOM * truth.limits.braking_mps2);
        let slowing = |mps2: f64| (-speed_mps / step_s).clamp(-mps2, mps2);
        self.acceleration_mps2 = match self.torque {
            Torque::Speed { erpm } if erpm.abs() >= truth.motor.min_erpm => {
                let most_mps2 = most_braking_mps2.max(HEADROOM * truth.limits.acceleration_mps2);
                ((erpm / truth.motor.erpm_per_mps - speed_mps) / truth.vehicle.speed_lag_s)
                    .clamp(-most_mps2, most_mps2)
            }
            Torque::Brake { current_a } => slowing(
                COASTING_MPS2.max(most_braking_mps2 * (current_a / truth.motor.brake_current_a).min(1.0)),
            ),
            _ => slowing(COASTING_MPS2),
        };
        self.speed_mps += self.acceleration_mps2 * step_s;

        let wanted_rad = if jammed { 0.0 } else { truth.motor.steering_rad(self.servo).clamp(-1.3, 1.3) };
        let turn_rad = (wanted_rad - self.steering_rad)
            * (1.0 - libm::exp(-step_s / truth.vehicle.steering_lag_s.max(1e-4)));
        self.steering_rad += turn_rad.clamp(-SERVO_RATE_RADPS * step_s, SERVO_RATE_RADPS * step_s);
        let ideal_radps = self.speed_mps * truth.vehicle.curvature(self.steering_rad);
        self.yaw_rate_radps = ideal_radps / (1.0 + UNDERSTEER * (ideal_radps * self.speed_mps).abs());
        self.pose = self.pose.advanced(self.speed_mps * step_s, self.yaw_rate_radps * step_s);
        self.driven_m += self.speed_mps * step_s;
    }
}
