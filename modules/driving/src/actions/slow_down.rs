//! The action Slow down: caps the speed so as to keep a gap to the vehicle ahead.

use taktboard::{Context, Outcome};

use crate::field::{Field, Slowing};
use crate::situation::Slower;
use crate::tracking::Tracking;
use crate::{Driver, Setup};

/// A cap that is not renewed lapses after this many periods.
const LIFETIME_PERIODS: f64 = 2.5;

pub(crate) fn slow_down(driver: &Driver, setup: &Setup, cx: &mut Context) -> Outcome {
    let slower = cx.read(driver.situation).and_then(|situation| situation.slower);
    let before = cx.read(driver.slowing).copied().flatten();
    let known = Tracking::read(driver, setup, cx).zip(slower).zip(cx.read(driver.pace));
    let slowing = known.and_then(|((tracking, slower), pace)| decide(&tracking, &slower, pace.gap_s));
    if slowing != before {
        cx.write(driver.slowing, slowing);
    }
    Ok(())
}

fn decide(tracking: &Tracking, slower: &Slower, gap_s: f64) -> Option<Slowing> {
    let Tracking { tracker, state, field, .. } = tracking;
    let (style, adaptation) = (&tracker.setup.tuning.style, &tracker.setup.tuning.adaptation);
    // A trajectory that is timed to its destination has weighed the gap already.
    let timed =
        tracker.trajectory.punctual || tracker.trajectory.falls_short && !tracker.trajectory.unsafe_to_drive;
    // With the goal first, a cap also ends as soon as there is such a trajectory again.
    let is_weighed = timed && !slower.unforeseen && (field.cap_mps.is_none() || tracker.setup.goal_first);
    if !tracker.setup.assists || field.pass.is_some() || is_weighed {
        return None;
    }
    let surplus_m = slower.gap_m - style.standstill_gap_m - gap_s * slower.speed_mps;
    let closing_mps =
        (surplus_m / adaptation.closing_s).min((2.0 * style.gentle_mps2 * surplus_m.abs()).sqrt());
    // A gap that is merely short is opened gently.
    let eased_mps =
        state.speed_mps.min(slower.speed_mps) - style.gentle_mps2 * tracker.setup.control_s() / 4.0;
    let cap_mps = (slower.speed_mps + closing_mps).max(eased_mps).max(0.0);

    let unhindered = tracker.input(state, &tracker.fix(state), &Field::default());
    let binds = cap_mps < state.speed_mps + unhindered.acceleration_mps2 * tracker.setup.control_s();
    let settled = Field { cap_mps: Some(cap_mps.min(slower.speed_mps)), ..Field::default() };
    let helps = || slower.unforeseen || tracking.is_safe(settled, adaptation.rehearsal_s, style.contact_m);
    let until_s = state.time_s + LIFETIME_PERIODS * tracker.setup.period.as_secs_f64();
    (binds && helps()).then_some(Slowing { behind: slower.id, cap_mps, until_s })
}
