//! The action Execute trajectory: one command for each state, whatever the other modules do.
//!
//! It allocates nothing and keeps no state.

use taktboard::{Context, Outcome};

use super::{Cockpit, adrift, duties};
use crate::Setup;
use crate::field::Field;
use crate::mind::Action;
use crate::wiring::{Driver, version};

pub(crate) fn execute(driver: &Driver, setup: &Setup, cx: &mut Context) -> Outcome {
    let Some(state) = cx.read(driver.state) else { return Ok(()) };
    let input = match Cockpit::read(driver, setup, cx) {
        Some(cockpit) => {
            let on_duty = duties(driver, cx).any(|action| action == Action::ExecuteTrajectory);
            let field = repel(&cockpit, intend(&cockpit, on_duty));
            cockpit.pilot.input(state, &cockpit.pilot.fix(state), &field)
        }
        None => {
            let waited_s = version(cx, driver.state) as f64 * setup.period.as_secs_f64();
            let patience_s = setup.tuning.refresh.grace_s + setup.lead_s(setup.planning_budget);
            adrift::input(setup, cx.read(driver.atlas), state, waited_s > patience_s)
        }
    };
    cx.write(driver.command, setup.vehicle.command(state, input, setup.control_s()));
    Ok(())
}

/// The adapted trajectory, or a controlled stop on it once there is no duty or no planning.
fn intend(cockpit: &Cockpit, on_duty: bool) -> Field {
    let Cockpit { pilot, state, field, .. } = *cockpit;
    let (trajectory, tuning) = (pilot.trajectory, &pilot.setup.tuning);
    let run_out = state.time_s + pilot.setup.control_s() / 2.0 >= trajectory.end_s();
    let lost = pilot.is_forsaken(state.time_s) || run_out && !field.is_adapted();
    // Nobody is safe who stops half way through a pass.
    if field.pass.is_some() || on_duty && !lost {
        return field;
    }
    let stays_safe = |braking_mps2: &f64| {
        let duration_s =
            state.speed_mps / braking_mps2 + if on_duty { tuning.reflex.standing_s } else { 0.0 };
        cockpit.is_safe(field.braking(*braking_mps2), duration_s, tuning.style.contact_m)
    };
    match [tuning.style.gentle_mps2, tuning.style.firm_mps2].into_iter().find(stays_safe) {
        Some(braking_mps2) => field.braking(braking_mps2),
        // To stand here would be to stand in somebody's way, so the stop waits for a better place.
        None if on_duty && !run_out && !trajectory.unsafe_to_drive => field,
        None if cockpit.is_safe(field.braking(tuning.style.firm_mps2), tuning.reflex.horizon_s, 0.0) => {
            field.braking(tuning.style.firm_mps2)
        }
        None => field.braking(tuning.style.emergency_mps2),
    }
}

/// The worst approach of an object that comes nearer than the trajectory allowed for.
#[derive(Clone, Copy)]
struct Threat {
    separation_m: f64,
    /// Where the object was at first, seen from the vehicle.
    ahead: bool,
    on_left: bool,
}

/// The potential field: edges away from an unforeseen object, and brakes if that does not clear it.
fn repel(cockpit: &Cockpit, field: Field) -> Field {
    let tuning = &cockpit.pilot.setup.tuning;
    let (style, reflex) = (&tuning.style, &tuning.reflex);
    let Some(first) = threat(cockpit, field) else { return field };
    let separation_m =
        |field: Field| threat(cockpit, field).map_or(reflex.repulsion_m, |threat| threat.separation_m);

    let push_m = (2.0 * (reflex.repulsion_m - first.separation_m)).min(reflex.max_edge_m);
    let edged = Field { edge_m: if first.on_left { -push_m } else { push_m }, ..field };
    let mut course = cockpit.pilot.rehearse(cockpit.state, edged).take(horizon_steps(cockpit));
    let has_room = course.all(|(_, body)| !cockpit.atlas.walls.touch(&body, style.contact_m));
    let edged_m = separation_m(edged);
    if has_room && edged_m > first.separation_m.max(style.contact_m) {
        return edged;
    }
    if first.separation_m > style.contact_m || !first.ahead {
        return field;
    }
    let firm = field.braking(style.firm_mps2);
    if separation_m(firm) > style.contact_m { firm } else { field.braking(style.emergency_mps2) }
}

fn horizon_steps(cockpit: &Cockpit) -> usize {
    let tuning = &cockpit.pilot.setup.tuning;
    cockpit.pilot.steps(tuning.reflex.horizon_s.max(cockpit.state.speed_mps / tuning.style.emergency_mps2))
}

fn threat(cockpit: &Cockpit, field: Field) -> Option<Threat> {
    let Cockpit { pilot, prediction, .. } = cockpit;
    let mut worst: Option<Threat> = None;
    for (state, body) in pilot.rehearse(cockpit.state, field).take(horizon_steps(cockpit)) {
        let within_m = pilot.trajectory.foreseen_m(pilot.setup, state.time_s);
        if let Some(near) = prediction.nearest(&body, state.time_s, within_m) {
            let to = body.local(near.body.centre);
            let first = Threat {
                separation_m: near.separation_m,
                ahead: to.x > body.half_length_m,
                on_left: to.y > 0.0,
            };
            let worst = worst.get_or_insert(first);
            worst.separation_m = worst.separation_m.min(near.separation_m);
        }
    }
    worst
}
