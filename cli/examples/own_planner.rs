//! `takt` with a planner and a predictor of your own:
//!
//! ```sh
//! cargo run --example own_planner -- drive follow --foresight sensed
//! ```

use std::process::ExitCode;

use taktboard::Outcome;
use taktboard_driving::{Afterwards, Planner, Prediction, Predictor, Presence, Request, Scene, Trajectory};
use taktboard_world::{Input, Point, VehicleState};

const HORIZON_STEPS: usize = 40;
const HEADWAY_S: f64 = 1.5;
const LOOK_AHEAD_M: f64 = 12.0;

/// Steers for the nearest lane's centre, and keeps its distance to whatever is ahead.
struct LaneKeeper;

impl Planner for LaneKeeper {
    fn plan(
        &mut self,
        request: &Request,
        _hurry: &mut dyn FnMut() -> bool,
        into: &mut Trajectory,
    ) -> Outcome {
        let mut state = request.start;
        for _ in 0..=HORIZON_STEPS {
            into.push(state);
            let input = Input {
                acceleration_mps2: (2.0 * (safe_speed_mps(request, &state) - state.speed_mps))
                    .clamp(-6.0, 2.0),
                steering_rate_radps: (steering_rad(request, &state) - state.steering_rad) / request.step_s,
            };
            state = request.vehicle.step(&state, input, request.step_s);
        }
        Ok(())
    }
}

fn steering_rad(request: &Request, state: &VehicleState) -> f64 {
    let forward = Point::unit(state.heading_rad);
    let ahead = state.position + forward * LOOK_AHEAD_M;
    let centres = request.road.lanelets.iter().flat_map(|lanelet| lanelet.centre());
    let target = centres.min_by(|one, other| one.distance(ahead).total_cmp(&other.distance(ahead)));
    let to = target.unwrap_or(ahead) - state.position;
    Point::new(to.dot(to), 2.0 * request.vehicle.wheelbase_m * forward.cross(to)).heading_rad()
}

fn safe_speed_mps(request: &Request, state: &VehicleState) -> f64 {
    let (forward, vehicle) = (Point::unit(state.heading_rad), request.vehicle);
    let gaps_m = request.prediction.at(state.time_s).filter_map(|(_, other)| {
        let to = other.body.centre - state.position;
        let in_the_way = forward.dot(to) > 0.0 && forward.cross(to).abs() < vehicle.width_m;
        in_the_way.then(|| forward.dot(to) - other.body.half_length_m - vehicle.length_m)
    });
    gaps_m.map(|gap_m| gap_m.max(0.0) / HEADWAY_S).fold(request.cruise_speed_mps, f64::min)
}

/// Everything goes straight on at its present speed.
struct ConstantVelocity;

impl Predictor for ConstantVelocity {
    fn predict(&mut self, scene: &Scene, prediction: &mut Prediction) -> Outcome {
        for track in scene.tracks {
            let at = |step| track.body_at(prediction.start_s() + step as f64 * prediction.step_s());
            let steps = (0..=HORIZON_STEPS).map(|step| Presence::certain(at(step).into()));
            prediction.add(track.id, 0, steps.collect(), Afterwards::GoesOn);
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    takt::App::new().planner(|| LaneKeeper).predictor(|| ConstantVelocity).main()
}
