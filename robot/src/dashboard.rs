//! The vehicle's state in a few figures, and in words why it is not moving.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::{Context, System, Time};
use taktboard_drivers::Health;
use taktboard_driving::{Driver, Hindrance};
use taktboard_world::FixQuality;

use crate::devices::Role;
use crate::estimator::FAR_M;
use crate::navigator::Errand;
use crate::safety::{Mode, Reason, Verdict};
use crate::{Board, Estimate, Progress};

const PERIOD: Duration = Duration::from_millis(100);
const DEADLINE: Duration = Duration::from_millis(500);

/// What the owner wants to know.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dashboard {
    /// When it held.
    pub time: Time,
    /// What the vehicle does, or why it does not move.
    pub headline: String,
    /// The safety layer's account.
    pub verdict: Verdict,
    /// Where it is.
    pub estimate: Option<Estimate>,
    /// How far it has got.
    pub progress: Option<Progress>,
    /// The battery's voltage.
    pub battery_v: Option<f64>,
    /// Each device that the file names.
    pub devices: Vec<(Role, Health)>,
}

impl Dashboard {
    /// Its figures in words, each under a name.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let position = self.estimate.map(|Estimate { place, position_error_m, quality, .. }| {
            let quality = match quality {
                FixQuality::RtkFixed => "RTK fixed",
                FixQuality::RtkFloat => "RTK float",
                FixQuality::Differential => "differential",
                _ => "plain",
            };
            format!(
                "{quality}, ±{position_error_m:.2} m at {:.7}, {:.7}",
                place.latitude_deg, place.longitude_deg
            )
        });
        let against =
            Some(&self.verdict.against_auto).filter(|it| !it.is_empty() && **it != self.verdict.cause);
        let astray = self.estimate.filter(|_| self.verdict.against_auto.contains(&Reason::OffRoute));
        let route = match astray.map(|estimate| estimate.state.position.length()) {
            Some(distance_m) if distance_m >= FAR_M => {
                Some(format!("it starts over {} km from here", FAR_M / 1e3))
            }
            Some(distance_m) => Some(format!("it starts {distance_m:.1} m from here")),
            None => self.progress.map(|it| format!("{:.1} of {:.1} m", it.along_m.max(0.0), it.end_m)),
        };
        let facts = [
            ("against auto", against.map(|reasons| reasons.to_string())),
            ("position", position),
            ("speed", self.estimate.map(|estimate| format!("{:.1} m/s", estimate.state.speed_mps))),
            ("route", route),
            ("battery", self.battery_v.map(|volts| format!("{volts:.1} V"))),
        ];
        let devices = self.devices.iter().map(|(role, health)| match &health.problem {
            Some(problem) => (role.name(), problem.to_string()),
            None => (
                role.name(),
                format!("{:.0} readings a second, {} bad frames", health.rate_hz, health.bad_frames),
            ),
        });
        facts.into_iter().filter_map(|(name, fact)| Some((name, fact?))).chain(devices).collect()
    }
}

/// Adds the module `dashboard`.
pub(crate) fn install(
    system: &mut System,
    board: Board,
    driver: Option<Driver>,
    stops: Vec<String>,
    has_radio: bool,
) {
    let describe = move |cx: &mut Context| {
        let Some(verdict) = cx.read(board.verdict).cloned() else { return Ok(()) };
        let healths = Role::ALL.into_iter().zip(board.sensed.health);
        let mut dashboard = Dashboard {
            time: cx.now(),
            headline: String::new(),
            verdict,
            estimate: cx.read(board.estimate).copied(),
            progress: cx.read(board.progress).copied(),
            battery_v: cx.read(board.sensed.motor).map(|motor| motor.battery_v),
            devices: healths.filter_map(|(role, health)| Some((role, cx.read(health?)?.clone()))).collect(),
        };
        let hindrance = driver.and_then(|driver| cx.read(driver.situation)?.hindrance);
        dashboard.headline = match dashboard.verdict.mode {
            Mode::Disarmed => disarmed(&dashboard.verdict, has_radio),
            Mode::Manual => "Manual".into(),
            Mode::Auto => format!("Auto: {}", auto(&dashboard, hindrance, &stops)),
        };
        cx.write(board.dashboard, dashboard);
        Ok(())
    };
    let module = system.module("dashboard", describe).every(PERIOD).deadline(DEADLINE).stateless().optional();
    let module =
        module.reads(board.verdict).reads(board.estimate).reads(board.progress).reads(board.sensed.motor);
    let module =
        board.sensed.health.into_iter().flatten().fold(module, |module, health| module.reads(health));
    driver.into_iter().fold(module, |module, driver| module.reads(driver.situation)).writes(board.dashboard);
}

fn disarmed(verdict: &Verdict, has_radio: bool) -> String {
    // These two are no news to someone who has yet to arm, or who is teaching.
    let against =
        verdict.against_auto.iter().filter(|it| ![Reason::NoHeartbeat, Reason::NoRoute].contains(it));
    let against = against.map(Reason::to_string).collect::<Vec<_>>().join("; ");
    let how = if has_radio { "move the switch from stop to manual or auto" } else { "run `takt arm`" };
    match (verdict.cause.is_empty(), verdict.refused) {
        (true, _) if against.is_empty() => format!("Ready: {how}"),
        (true, _) => format!("Not ready for auto: {against}"),
        (false, true) => format!("Refused to arm: {}", verdict.cause),
        (false, false) => format!("Disarmed: {}", verdict.cause),
    }
}

fn auto(dashboard: &Dashboard, hindrance: Option<Hindrance>, stops: &[String]) -> String {
    let (progress, estimate) = (dashboard.progress.unwrap_or_default(), dashboard.estimate);
    let stands = estimate.is_none_or(|estimate| estimate.state.speed_mps < 0.1);
    match (progress.errand, hindrance) {
        _ if progress.paused => "paused".into(),
        _ if !progress.unsure
            && let Some(turning) = progress.turning =>
        {
            if turning.hemmed_in { "there is no room to turn" } else { "turning to face its way" }.into()
        }
        _ if stands && dashboard.verdict.obstacle => "an obstacle is within the stopping distance".into(),
        _ if progress.unsure => "waiting for a better position".into(),
        _ if estimate.is_some_and(|estimate| estimate.heading_error_rad.is_none()) => {
            "creeping to find the heading".into()
        }
        (Some(Errand::Visit(stop)), Some(Hindrance::Arrived)) => format!("waiting at {}", stops[stop]),
        (_, Some(hindrance)) if stands && hindrance != Hindrance::Paused => hindrance.to_string(),
        (Some(Errand::Visit(stop)), _) => format!("going to {}", stops[stop]),
        (Some(Errand::Home), _) => "returning to the start".into(),
        (Some(Errand::Recharge), _) => "returning to the start, since the battery is low".into(),
        (None, _) if progress.between_laps => "returning to the start for the next lap".into(),
        (None, _) => "following the route".into(),
    }
}
