//! Turns the driver's commands into set points for a motor and a servo that lag.

use schemars::JsonSchema;
use serde::Deserialize;
use taktboard::{Context, Failure, ModuleId};
use taktboard_kit::{Assembly, Component, Port};
use taktboard_world::Command;

use crate::spec::Spec;
use crate::{Estimate, Manoeuvre, Request, Settings};

/// Slower gains of speed are noise, and do not start the motor.
const LEAST_ACCELERATION_MPS2: f64 = 0.05;
/// The motor is started this far above its least speed.
const STARTING_MARGIN: f64 = 1.05;
/// A bare throttle that dithers about its least speed moves nothing, so this share of that speed counts as all of it.
const CRAWLING_SHARE: f64 = 0.7;

/// Asks the safety layer for the driver's speed and steering angle, allowing for their lags, or for the navigator's own.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Setpoint(Settings);

impl Component for Setpoint {
    const NAME: &str = "setpoint";
    const PORTS: &[Port] = &[
        Port::trigger::<Command>("command", "The driver's command"),
        Port::trigger::<Manoeuvre>("manoeuvre", "What the navigator asks for itself").optional(),
        Port::input::<Estimate>("estimate", "The wheels' true gain"),
        Port::output::<Request>("request", "What is asked of the safety layer"),
    ];

    fn add(self, to: &mut Assembly) -> Result<ModuleId, Failure> {
        self.0.course(to)?;
        let (command, manoeuvre) =
            (to.entry::<Command>("command")?, to.optional_entry::<Manoeuvre>("manoeuvre")?);
        let (estimate, request) = (to.entry::<Estimate>("estimate")?, to.entry("request")?);
        let (spec, control_s) = (self.0.spec.clone(), self.0.spec.driver_setup().step_s);
        // It runs only on a change, since repeating a command would hide the driver's silence from the safety layer.
        let pass_on = move |cx: &mut Context| {
            let wheel_scale = cx.read(estimate).map_or(1.0, |estimate| estimate.wheel_scale);
            let driven =
                || cx.read(command).map(|command| set_points(command, control_s, wheel_scale, &spec));
            let asked = manoeuvre.and_then(|manoeuvre| cx.read(manoeuvre)?.request).or_else(driven);
            asked.into_iter().for_each(|asked| cx.write(request, asked));
            Ok(())
        };
        let id = to.module(move || pass_on.clone());
        Ok(to.system().configure(id).stateless().id())
    }
}

/// A command holds the speed and angle that the driver wants after `control_s`. An actuator that lags
/// gets there only if it is asked for more.
fn set_points(command: &Command, control_s: f64, wheel_scale: f64, spec: &Spec) -> Request {
    let (acceleration_mps2, least_mps) = (command.input.acceleration_mps2, spec.motor.min_speed_mps);
    let speed_mps = command.speed_mps + acceleration_mps2 * (spec.vehicle.speed_lag_s - control_s).max(0.0);
    // The driver starts from the true speed, so a wrong gain would otherwise compound.
    let speed_mps = speed_mps / wheel_scale;
    let starts = acceleration_mps2 > LEAST_ACCELERATION_MPS2;
    let crawls = spec.motor.lacks_speed && speed_mps > CRAWLING_SHARE * least_mps;
    Request {
        spin_radps: 0.0,
        speed_mps: if (starts || crawls) && speed_mps < STARTING_MARGIN * least_mps {
            STARTING_MARGIN * least_mps
        } else {
            // Braking is no request to reverse. Unlike `max`, this lets the safety layer see a NaN.
            speed_mps.clamp(0.0, f64::INFINITY)
        },
        steering_rad: command.steering_rad
            + command.input.steering_rate_radps * (spec.vehicle.steering_lag_s - control_s).max(0.0),
    }
}
