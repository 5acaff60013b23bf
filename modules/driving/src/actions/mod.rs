//! The action modules, and the view of the board that they share.

mod adrift;
pub(crate) mod dispatch;
pub(crate) mod execute;
pub(crate) mod overtake;
pub(crate) mod plan_trajectory;
pub(crate) mod routing;
pub(crate) mod slow_down;

use taktboard::{Context, Outcome};
use taktboard_world::VehicleState;

use crate::field::{Field, Pilot};
use crate::mind::Action;
use crate::wiring::Driver;
use crate::{Atlas, Prediction, Question, Setup};

/// What the modules that steer along a trajectory read.
#[derive(Clone, Copy)]
pub(crate) struct Cockpit<'a> {
    pub pilot: Pilot<'a>,
    pub state: VehicleState,
    pub field: Field,
    pub atlas: &'a Atlas,
    pub prediction: &'a Prediction,
}

impl<'a> Cockpit<'a> {
    /// `None` until there is a trajectory, and while the vehicle is far from it.
    pub fn read<'b: 'a>(driver: &Driver, setup: &'a Setup, cx: &Context<'b>) -> Option<Self> {
        let (state, trajectory) = (*cx.read(driver.state)?, cx.read(driver.trajectory)?);
        let pilot = Pilot::new(setup, trajectory, cx.read(driver.pace)?);
        let field =
            Field::adapted(trajectory, *cx.read(driver.slowing)?, *cx.read(driver.pass)?, state.time_s);
        let near =
            pilot.fix(&state).nominal.position.distance(state.position) <= setup.tuning.reflex.astray_m;
        near.then_some(Self {
            pilot,
            state,
            field,
            atlas: cx.read(driver.atlas)?,
            prediction: cx.read(driver.prediction)?,
        })
    }

    /// The collision test of an adaptation: whether `field` stays on the path and clear of walls, and
    /// `margin_m` from all objects, for `duration_s`.
    pub fn is_safe(&self, field: Field, duration_s: f64, margin_m: f64) -> bool {
        let Setup { vehicle, tuning, .. } = self.pilot.setup;
        let steps = self.pilot.steps(duration_s);
        let clear = self.pilot.rehearse(self.state, field).take(steps).take_while(|(state, body)| {
            self.prediction.nearest_ever(body, state.time_s, margin_m).is_none()
                && !self.atlas.walls.touch(body, tuning.style.contact_m / 2.0)
                && vehicle.lateral_acceleration_mps2(state).abs() < tuning.style.emergency_mps2
        });
        clear.count() == steps
    }
}

pub(crate) fn duties<'a>(driver: &Driver, cx: &Context<'a>) -> impl Iterator<Item = Action> + use<'a> {
    cx.read(driver.agent.duties).into_iter().flat_map(|duties| duties.iter().map(|(action, _)| *action))
}

/// The action Agent interaction. Whoever answers the question knows the protocol.
pub(crate) fn ask(driver: &Driver, _: &Setup, cx: &mut Context) -> Outcome {
    if let Some((slower, time_s)) = cx.read(driver.situation).and_then(|now| Some((now.slower?, now.time_s)))
    {
        cx.write(driver.question, Question { object: slower.id, time_s });
    }
    Ok(())
}
