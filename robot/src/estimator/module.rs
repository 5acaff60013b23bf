//! The estimator on the board.

use taktboard::{Context, Entry, Module, Outcome, Saved, System, Time, Value};
use taktboard_world::{MotorCommand, VehicleState};

use super::{Estimator, Memory, Readings};
use crate::route::Course;
use crate::{Blueprint, Board};

struct EstimatorModule {
    estimator: Estimator,
    board: Board,
    /// The driver's input, which gets only states that have a heading.
    state: Option<Entry<VehicleState>>,
}

/// Adds the module `estimator`. Without a course, or if that is to be shifted here, the first fix is the map's origin.
pub(crate) fn install(
    system: &mut System,
    board: Board,
    blueprint: &Blueprint,
    driven: Option<(&Course, Entry<VehicleState>)>,
) {
    let (config, course) = (&blueprint.config, driven.map(|it| it.0));
    let antenna = config.gnss.antenna() - config.vehicle.centre();
    let origin = course.filter(|_| !blueprint.from_here).map(|course| course.origin);
    let estimator = Estimator {
        config: config.clone(),
        placed_at: course.filter(|_| blueprint.from_here).map(|course| course.pose(0.0).outward(antenna)),
        memory: Memory { origin, ..Memory::default() },
    };
    let module = system
        .module("estimator", EstimatorModule { estimator, board, state: driven.map(|it| it.1) })
        .every(config.period())
        .reads(board.sensed.fix)
        .reads(board.sensed.motor)
        .reads(board.sensed.imu)
        .reads(board.motor_command)
        .writes(board.estimate);
    if let Some((_, state)) = driven {
        module.writes(state);
    }
}

fn arrived<T: Value + Copy>(cx: &Context, entry: Entry<T>) -> Option<(T, Time)> {
    Some((*cx.read(entry)?, cx.stamp(entry)?.origin))
}

impl Module for EstimatorModule {
    fn activate(&mut self, cx: &mut Context) -> Outcome {
        let sensed = self.board.sensed;
        let readings = Readings {
            now: cx.now(),
            fix: arrived(cx, sensed.fix),
            wheel_mps: arrived(cx, sensed.motor).map(|(motor, arrival)| (motor.speed_mps, arrival)),
            inertia: arrived(cx, sensed.imu),
            steering_rad: match cx.read(self.board.motor_command) {
                Some(MotorCommand::Drive { steering_rad, .. }) => Some(*steering_rad),
                _ => None,
            },
        };
        let Some(estimate) = self.estimator.step(&readings) else { return Ok(()) };
        cx.write(self.board.estimate, estimate);
        if let Some(state) = self.state.filter(|_| estimate.heading_error_rad.is_some()) {
            cx.write(state, estimate.state);
        }
        Ok(())
    }

    fn save(&self, saved: &mut Saved) {
        saved.put(&self.estimator.memory);
    }

    fn restore(&mut self, saved: &Saved) -> Outcome {
        saved.get().map(|memory| self.estimator.memory = memory)
    }
}
