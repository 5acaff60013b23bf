//! Listens to every device. The system has no motor sink, so nothing can move.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use taktboard::{BuildError, Context, System};
use taktboard_drivers::Health;

use super::{Ports, Role, Sensed};
use crate::config::Config;
use crate::safety::{Sticks, timeout_brakes};

/// Longer than a device's patience, so that a silent one has been diagnosed.
const LISTENING: Duration = Duration::from_millis(3800);
/// An upright IMU at rest feels about 9.8 m/s² along its upward axis.
const LEAST_GRAVITY_MPS2: f64 = 7.0;

/// What one device said.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The device.
    pub role: Role,
    /// Whether it is fit to drive.
    pub fit: bool,
    /// Its readings, or what is wrong and what to do.
    pub text: String,
}

/// Listens for a few seconds.
pub fn probe(config: &Config, ports: &Ports) -> Result<Vec<Finding>, BuildError> {
    let mut system = System::new(config.period());
    let (sensed, _) = super::install(&mut system, config, ports);
    let findings = Arc::new(Mutex::new(Vec::new()));
    let (shared, config) = (findings.clone(), config.clone());
    let examine = move |cx: &mut Context| {
        let healths = Role::ALL
            .into_iter()
            .zip(sensed.health)
            .filter_map(|(role, health)| Some((role, cx.read(health?))));
        let found = healths.map(|(role, health)| finding(role, health, &config, sensed, cx)).collect();
        *shared.lock().unwrap_or_else(PoisonError::into_inner) = found;
        Ok(())
    };
    let module = system.module("probe", examine).every(Duration::from_millis(100));
    let module =
        module.reads(sensed.motor).reads(sensed.fix).reads(sensed.imu).reads(sensed.scan).reads(sensed.radio);
    sensed.health.into_iter().flatten().fold(module, |module, health| module.reads(health));
    system.run_for(LISTENING)?;
    Ok(std::mem::take(&mut findings.lock().unwrap_or_else(PoisonError::into_inner)))
}

fn finding(role: Role, health: Option<&Health>, config: &Config, sensed: Sensed, cx: &Context) -> Finding {
    let unfit = |text: String| Finding { role, fit: false, text };
    match (health.filter(|health| health.readings > 0), readings(role, config, sensed, cx)) {
        _ if let Some(problem) = health.and_then(|health| health.problem.as_ref()) => {
            unfit(problem.to_string())
        }
        (Some(health), Some((text, flaw))) => {
            let text =
                format!("{:.0} readings a second, {} bad frames{text}", health.rate_hz, health.bad_frames);
            flaw.map_or(Finding { role, fit: true, text: text.clone() }, |flaw| {
                unfit(format!("{text}. {flaw}"))
            })
        }
        _ => unfit("it gave no reading".into()),
    }
}

/// The readings in words, and what is wrong with them.
fn readings(
    role: Role,
    config: &Config,
    sensed: Sensed,
    cx: &Context,
) -> Option<(String, Option<&'static str>)> {
    Some(match role {
        Role::Motor => {
            let motor = cx.read(sensed.motor)?;
            let timeout = config.motor.timeout(motor.timeout);
            let setting = timeout
                .map_or("unknown".into(), |it| format!("{} ms with {} A", it.after_ms, it.brake_current_a));
            let flaws = [
                (
                    !timeout.is_some_and(timeout_brakes),
                    "Set its timeout to at most 300 ms with a brake current (VESC Tool: App Settings, General).",
                ),
                (motor.fault != 0 || motor.killed, "It reports a fault, or its kill switch is pressed."),
                (motor.battery_v < config.battery.warning_v, "The battery is low."),
            ];
            (
                format!(", {:.1} V, timeout {setting}", motor.battery_v),
                flaws.into_iter().find(|it| it.0).map(|it| it.1),
            )
        }
        Role::Gnss => {
            let fix = cx.read(sensed.fix)?;
            (format!(", {:?} at {:.7}, {:.7}", fix.quality, fix.latitude_deg, fix.longitude_deg), None)
        }
        Role::Imu => {
            let (inertia, (axis, sign)) = (cx.read(sensed.imu)?, config.imu.as_ref()?.up.component());
            let axes = inertia.reading.acceleration_mps2;
            let askew = axes != [0.0; 3] && sign * axes[axis] < LEAST_GRAVITY_MPS2;
            let flaw = askew
                .then_some("`imu.up` must be the axis that shows +9.8, or minus the one that shows -9.8.");
            (format!(", turning at {:.3} rad/s, acceleration {axes:.1?}", inertia.yaw_rate_radps), flaw)
        }
        Role::Lidar => {
            let (scan, lidar) = (cx.read(sensed.scan)?, config.lidar.as_ref()?);
            let all: Vec<_> = crate::lidar::returns(scan, lidar, &config.vehicle).collect();
            let nearest = all
                .iter()
                .filter(|it| !it.on_body)
                .map(|it| it.point)
                .min_by(|a, b| a.length().total_cmp(&b.length()));
            let nearest = nearest
                .map_or(String::new(), |it| format!(", the nearest at x {:.2} m, y {:.2} m", it.x, it.y));
            let flaw = (all.len() < lidar.min_returns).then_some("That is fewer than `lidar.min_returns`.");
            (format!(", {} returns in a turn{nearest}", all.len()), flaw)
        }
        Role::Radio => match Sticks::read(cx.read(sensed.radio)?, config.radio.as_ref()?) {
            Some(Sticks { switch, throttle, steering }) => (
                format!(
                    ", switch at {switch:?}, throttle {throttle:.2} forward, steering {steering:.2} left"
                ),
                None,
            ),
            None => (String::new(), Some("It is in failsafe, or a channel in use is out of range.")),
        },
        Role::Corrections => (String::new(), None),
    })
}
