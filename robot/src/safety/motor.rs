//! The motor's sink. It sends nothing unless it is told to, so a dead process lets the VESC's timeout run out.

use taktboard::{Outcome, SafeCause, Sink, Time};
use taktboard_drivers::codecs::VescCommand;
use taktboard_drivers::{Outbox, Outlet};
use taktboard_world::MotorCommand;

use crate::config::Motor;

/// No further command follows the safe action, so one damaged frame must not undo it.
const SAFE_REPEATS: usize = 3;

pub(super) struct MotorSink {
    pub motor: Motor,
    pub outlet: Outlet,
    pub outbox: Outbox,
}

/// The VESC coasts at speeds below its least, zero included, so those brake.
pub(super) fn orders(command: MotorCommand, motor: &Motor) -> [Option<VescCommand>; 2] {
    let brake = VescCommand::Brake { current_a: motor.brake_current_a };
    let MotorCommand::Drive { speed_mps, steering_rad, .. } = command else { return [Some(brake), None] };
    let erpm = speed_mps * motor.erpm_per_mps;
    let drive = if erpm.abs() >= motor.min_erpm.max(1.0) { VescCommand::Speed { erpm } } else { brake };
    [Some(drive), Some(VescCommand::Servo { position: motor.servo(steering_rad) })]
}

impl MotorSink {
    fn send(&mut self, command: MotorCommand) {
        self.outbox.clear();
        orders(command, &self.motor).into_iter().flatten().for_each(|order| order.encode(&mut self.outbox));
        self.outlet.send(self.outbox.bytes());
    }
}

impl Sink<MotorCommand> for MotorSink {
    fn apply(&mut self, command: &MotorCommand, _: Time) -> Outcome {
        self.send(*command);
        Ok(())
    }

    /// A VESC that does not get it brakes at its own timeout.
    fn make_safe(&mut self, _: SafeCause, _: Time) -> Outcome {
        (0..SAFE_REPEATS).for_each(|_| self.send(MotorCommand::Disarmed));
        Ok(())
    }
}
