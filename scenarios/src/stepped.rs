//! The driver for a simulator outside this program, which asks it once a step.

use std::time::Duration;

use taktboard::{BuildError, Feed, Simulation, System};
use taktboard_driving::Driver;
use taktboard_world::{Object, Traffic, Vehicle, VehicleState};

use crate::shared::Shared;
use crate::{Plugins, Scenario, Settings};

/// A driver on the virtual clock. It knows a scenario's road and first problem, and only the traffic that it is shown.
pub struct SteppedDriver {
    run: Simulation,
    driver: Driver,
    readings: Shared<Option<(VehicleState, Traffic)>>,
    vehicle: Vehicle,
    period: Duration,
    step_s: f64,
    step: u32,
}

impl SteppedDriver {
    /// Of `settings`, those about the driver count. The traffic is taken to react.
    pub fn start(scenario: &Scenario, settings: &Settings) -> Result<Self, BuildError> {
        let plugins = Plugins::default();
        let (tick, setup) = Settings { reactive: true, ..settings.clone() }.driver(scenario, &plugins);
        let mut system = System::new(tick);
        system.seed(settings.seed);
        let driver = taktboard_driving::install(&mut system, &setup, plugins.parts());
        system.initial(driver.road, scenario.road.clone());
        system.initial(
            driver.mission,
            scenario.problems.first().map(|it| it.mission.clone()).unwrap_or_default(),
        );
        let readings = Shared::new(None);
        let pending = readings.clone();
        let feed = move |feed: &mut Feed| {
            if let Some((state, traffic)) = pending.lock().take() {
                feed.write(driver.state, state);
                feed.write(driver.traffic, traffic);
            }
            Ok(())
        };
        system.source("simulator", feed).every(setup.period).writes(driver.state).writes(driver.traffic);
        let (vehicle, period, step_s) = (setup.vehicle, setup.period, scenario.step_s);
        Ok(Self { run: system.start_virtual()?, driver, readings, vehicle, period, step_s, step: 0 })
    }

    /// Takes the next step's readings, whatever time `state` names. Returns the state that the command leads
    /// to, and then the rest of the trajectory, or nothing if the driver has stopped after a fault.
    pub fn step(&mut self, state: VehicleState, objects: Vec<Object>) -> Option<Vec<VehicleState>> {
        let time_s = f64::from(self.step) * self.step_s;
        let state = VehicleState { time_s, ..state };
        *self.readings.lock() = Some((state, Traffic::new(time_s, objects)));
        self.step += 1;
        self.run.run_until(self.period * self.step - Duration::from_nanos(1));
        let next = self.vehicle.step(&state, self.run.get(self.driver.command)?.input, self.step_s);
        let planned = self.run.get(self.driver.trajectory).map_or(&[][..], |trajectory| trajectory.states());
        let later = planned.iter().filter(|later| later.time_s > next.time_s + self.step_s / 2.0);
        Some([next].into_iter().chain(later.copied()).collect())
    }
}
