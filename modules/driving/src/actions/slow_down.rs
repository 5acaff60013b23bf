//! The action Slow down: caps the speed so as to keep a gap to the vehicle ahead.

use taktboard::{Context, Outcome};

use super::Cockpit;
use crate::Setup;
use crate::field::{Field, Slowing};
use crate::perception::Slower;
use crate::wiring::Driver;

/// A cap that is not renewed lapses after this many periods.
const LIFETIME_PERIODS: f64 = 2.5;

pub(crate) fn slow_down(driver: &Driver, setup: &Setup, cx: &mut Context) -> Outcome {
    let slower = cx.read(driver.situation).and_then(|situation| situation.slower);
    let before = cx.read(driver.slowing).copied().flatten();
    let known = Cockpit::read(driver, setup, cx).zip(slower).zip(cx.read(driver.pace));
    let slowing = known.and_then(|((cockpit, slower), pace)| decide(&cockpit, &slower, pace.gap_s));
    if slowing != before {
        cx.write(driver.slowing, slowing);
    }
    Ok(())
}

fn decide(cockpit: &Cockpit, slower: &Slower, gap_s: f64) -> Option<Slowing> {
    let Cockpit { pilot, state, field, .. } = cockpit;
    let (style, adaptation) = (&pilot.setup.tuning.style, &pilot.setup.tuning.adaptation);
    // A trajectory that is timed to its destination has weighed the gap already.
    let timed =
        pilot.trajectory.punctual || pilot.trajectory.falls_short && !pilot.trajectory.unsafe_to_drive;
    if field.pass.is_some() || timed && !slower.unforeseen && field.cap_mps.is_none() {
        return None;
    }
    let surplus_m = slower.gap_m - style.standstill_gap_m - gap_s * slower.speed_mps;
    let closing_mps =
        (surplus_m / adaptation.closing_s).min((2.0 * style.gentle_mps2 * surplus_m.abs()).sqrt());
    // A gap that is merely short is opened gently.
    let eased_mps = state.speed_mps.min(slower.speed_mps) - style.gentle_mps2 * pilot.setup.control_s() / 4.0;
    let cap_mps = (slower.speed_mps + closing_mps).max(eased_mps).max(0.0);

    let unhindered = pilot.input(state, &pilot.fix(state), &Field::default());
    let binds = cap_mps < state.speed_mps + unhindered.acceleration_mps2 * pilot.setup.control_s();
    let settled = Field { cap_mps: Some(cap_mps.min(slower.speed_mps)), ..Field::default() };
    let helps = || slower.unforeseen || cockpit.is_safe(settled, adaptation.rehearsal_s, style.contact_m);
    let until_s = state.time_s + LIFETIME_PERIODS * pilot.setup.period.as_secs_f64();
    (binds && helps()).then_some(Slowing { behind: slower.id, cap_mps, until_s })
}
