//! Draws the situation from the world model.

use taktboard::Context;
use taktboard_world::{Mission, VehicleState};

use super::outlook::Outlook;
use crate::entries::version;
use crate::field::{Pace, Tracker};
use crate::leg::Leg;
use crate::plan_library::Aim;
use crate::route::Route;
use crate::situation::{Acquaintance, Slower};
use crate::tracker::Others;
use crate::tracking::Tracking;
use crate::{Driver, Hindrance, Prediction, Setup, Situation};

/// Times that are sums of periods carry rounding errors, far below this.
const ROUNDING_S: f64 = 1e-6;

pub(super) fn assess(
    driver: &Driver,
    setup: &Setup,
    cx: &Context,
    state: &VehicleState,
    others: &Others,
    prediction: Option<&Prediction>,
) -> (Situation, Pace) {
    let (before, mission) = (cx.read(driver.situation), cx.read(driver.mission));
    let mut situation = progress(before, state, mission, version(cx, driver.mission));
    let cruise_mps = mission.and_then(|mission| mission.cruise_speed_mps);
    let limits = [
        cruise_mps,
        cx.read(driver.top_speed_mps).copied(),
        cx.read(driver.restraint).and_then(|restraint| restraint.top_speed_mps),
    ];
    let pace = Pace {
        state: *state,
        passing_s: match cx.read(driver.pass) {
            Some(Some(pass)) => Some(pass.until_s.min(state.time_s)),
            _ => cx.read(driver.pace).and_then(|before| before.passing_s),
        },
        gap_s: cx.read(driver.gap_s).copied().unwrap_or(setup.tuning.style.gap_s),
        cruise_mps: cruise_mps.unwrap_or(situation.start_speed_mps.max(setup.tuning.style.town_speed_mps)),
        top_mps: limits
            .into_iter()
            .flatten()
            .fold(setup.vehicle.max_speed_mps, |top_mps, limit| top_mps.min(limit.max(0.0))),
    };

    let versions =
        (cx.read(driver.road_index).map(|road_index| road_index.road_version), situation.mission_version);
    let route = cx
        .read(driver.route)
        .filter(|route| (Some(route.basis.road_version), route.basis.mission_version) == versions);
    if let Some(route) = route {
        follow_route(&mut situation, before, state, route);
    }
    situation.trajectory_stale = route.is_some();
    if let (Some(tracking), Some(prediction)) = (Tracking::read(driver, setup, cx), prediction) {
        let outlook = Outlook {
            tracking: Tracking { prediction, ..tracking },
            tracks: &others.tracks,
            cruise_mps: pace.cruise_mps,
            predicted: others.predicted,
        };
        let unforeseen = outlook.unforeseen();
        situation.slower = outlook.slower().map(|slower| Slower {
            unforeseen: unforeseen == Some(slower.id),
            outrun: others.predicted && outlook.outruns(&slower),
            acquaintance: acquaintance(driver, setup, cx, others, &slower, state.time_s),
            ..slower
        });
        let pass = cx.read(driver.pass).copied().flatten();
        situation.overtaken = pass.map(|pass| pass.trajectory).or(before.and_then(|before| before.overtaken));
        situation.adapting = pass.is_some() || cx.read(driver.slowing).is_some_and(Option::is_some);
        situation.blocked_s = blocked_s(&outlook, &situation, before);
        let failing = unforeseen.is_some() && situation.slower.is_none_or(|slower| !slower.unforeseen);
        let trajectory = tracking.tracker.trajectory;
        let outdated = route.is_some_and(|route| trajectory.basis != Some(route.basis))
            || situation.overtaken == Some(trajectory.serial);
        situation.trajectory_stale &= is_stale(&outlook, unforeseen.is_some(), failing || outdated);
    }
    let awaited_s = before.and_then(|before| before.awaited_s).unwrap_or(state.time_s);
    situation.awaited_s = situation.trajectory_stale.then_some(awaited_s);
    situation.hindrance = hindrance(driver, setup, cx, &pace, &situation);
    // A vehicle with nowhere to go asks for no trajectory, however old its last one grows.
    if matches!(situation.hindrance, Some(Hindrance::Paused | Hindrance::Arrived | Hindrance::NoMission)) {
        situation.awaited_s = None;
    }
    (situation, pace)
}

/// Counts off the mission's via points and destinations.
fn progress(
    before: Option<&Situation>,
    state: &VehicleState,
    mission: Option<&Mission>,
    mission_version: u64,
) -> Situation {
    let same = before.filter(|before| before.mission_version == mission_version);
    let (mut passed, mut mission_met) = same.map_or((0, false), |before| (before.passed, before.mission_met));
    if let Some(mission) = mission {
        passed += usize::from(mission.via.get(passed).is_some_and(|via| via.is_met_by(state)));
        mission_met |= passed == mission.via.len() && mission.is_met_by(state);
    }
    let start_speed_mps = before.map_or(state.speed_mps, |before| before.start_speed_mps);
    Situation {
        time_s: state.time_s,
        mission_met,
        passed,
        mission_version,
        start_speed_mps,
        ..Situation::default()
    }
}

fn follow_route(situation: &mut Situation, before: Option<&Situation>, state: &VehicleState, route: &Route) {
    let leg = route.basis.leg;
    situation.routed = Some(leg);
    let visited = route.mission.is_met_by(state) || before.is_some_and(|before| before.visited == Some(leg));
    situation.visited = Some(leg).filter(|leg| visited && matches!(leg, Leg::Visit(_)));
    let ends_s = route
        .mission
        .destinations
        .iter()
        .map(|destination| destination.time_s.map_or(f64::INFINITY, |window| window.end));
    situation.time_left_s =
        ends_s.reduce(f64::max).map(|end_s| end_s - state.time_s).filter(|left_s| left_s.is_finite());
}

fn acquaintance(
    driver: &Driver,
    setup: &Setup,
    cx: &Context,
    others: &Others,
    slower: &Slower,
    time_s: f64,
) -> Acquaintance {
    let answered = others.heard.is_some_and(|(hearsay, _)| hearsay.object == slower.id);
    match cx.read(driver.question).filter(|question| question.object == slower.id) {
        _ if !setup.asks || answered => Acquaintance::Settled,
        None => Acquaintance::Stranger,
        Some(question) if time_s - question.time_s < setup.tuning.adaptation.answer_s - ROUNDING_S => {
            Acquaintance::Asked
        }
        Some(_) => Acquaintance::Settled,
    }
}

/// The way is blocked by a standing obstacle, or when the own side of the road offers no trajectory.
fn blocked_s(outlook: &Outlook, situation: &Situation, before: Option<&Situation>) -> Option<f64> {
    let Tracking { tracker, field, state, .. } = outlook.tracking;
    let (trajectory, adaptation) = (tracker.trajectory, &tracker.setup.tuning.adaptation);
    // While there is time for a pass, a slower vehicle calls for an adaptation and not for a new plan.
    let wait_s = if outlook.predicted { adaptation.patience_s } else { adaptation.max_pass_s };
    let can_wait = situation.slower.is_some()
        && !trajectory.unsafe_to_drive
        && situation.time_left_s.is_none_or(|left_s| left_s > wait_s);
    // To be late is no reason to pass a queue.
    let queues = trajectory.queues && !trajectory.unsafe_to_drive;
    let falls_short = trajectory.falls_short && !queues && situation.overtaken != Some(trajectory.serial);
    // Beside the lane there may be room to wait at a light.
    let blocked = trajectory.crosses_over
        || trajectory.runs_red
        || falls_short && !can_wait
        || outlook.lane_is_blocked();
    let recent = |blocked_s: &f64| state.time_s - blocked_s < adaptation.clear_s;
    match field.pass {
        Some(_) => None,
        None => blocked.then_some(state.time_s).or(before.and_then(|before| before.blocked_s).filter(recent)),
    }
}

/// A trajectory is refreshed sooner when the scene changes faster, and at once when it fails or runs out.
fn is_stale(outlook: &Outlook, surprised: bool, failing: bool) -> bool {
    let Tracking { tracker, field, state, .. } = outlook.tracking;
    let (trajectory, refresh) = (tracker.trajectory, &tracker.setup.tuning.refresh);
    let (fix, age_s) = (tracker.fix(&state), state.time_s - trajectory.planned_s + ROUNDING_S);
    let running_out = match field.is_adapted() {
        true => trajectory.length_m() - fix.distance_m < state.speed_mps * refresh.reserve_s,
        false => trajectory.end_s() - state.time_s < refresh.reserve_s,
    };
    let astray = fix.left_m.abs() > tracker.setup.tuning.reflex.max_edge_m;
    let busy = surprised || trajectory.falls_short || outlook.predicted && outlook.is_busy();
    let period_s = if busy { refresh.busy_period_s } else { refresh.calm_period_s };
    let needed = failing || running_out || astray || trajectory.unsafe_to_drive;
    field.pass.is_none()
        && (needed && age_s >= refresh.busy_period_s || refresh.periodic && age_s >= period_s)
}

fn hindrance(
    driver: &Driver,
    setup: &Setup,
    cx: &Context,
    pace: &Pace,
    situation: &Situation,
) -> Option<Hindrance> {
    let state = &pace.state;
    let goals = cx.read(driver.agent.goals).map_or(&[][..], |goals| goals.live());
    let visiting = goals.iter().any(|goal| matches!(goal.wish.aim, Aim::Visit(_)));
    let restraint = cx.read(driver.restraint).copied().unwrap_or_default();
    let (trajectory, standing_mps) = (cx.read(driver.trajectory), setup.tuning.sensing.standing_mps);

    let unanswered = |since_s: f64| state.time_s - since_s > setup.tuning.refresh.lost_after_s - ROUNDING_S;
    let forsaken =
        trajectory.is_none_or(|trajectory| Tracker::new(setup, trajectory, pace).is_forsaken(state.time_s));
    let lost = forsaken && situation.awaited_s.is_some_and(unanswered);
    let soon_mps =
        trajectory.map(|trajectory| trajectory.state(trajectory.place_at_time(state.time_s + 1.0)).speed_mps);
    // A trajectory from before a rest says nothing of the way to a new goal.
    let stands = !forsaken
        && state.speed_mps < standing_mps
        && soon_mps.is_some_and(|speed_mps| speed_mps < standing_mps);
    let reasons = [
        (cx.read(driver.road_index).is_none(), Hindrance::NoRoad),
        (goals.iter().any(|goal| goal.wish.aim == Aim::Pause), Hindrance::Paused),
        (if visiting { situation.visited.is_some() } else { situation.mission_met }, Hindrance::Arrived),
        (situation.mission_version == 0 && !visiting, Hindrance::NoMission),
        (lost, Hindrance::PlanningLost),
        (
            stands
                && (restraint.stop_line.is_some()
                    || restraint.top_speed_mps.is_some_and(|top| top < standing_mps)),
            Hindrance::Restrained,
        ),
        (stands, Hindrance::Blocked),
    ];
    reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}
