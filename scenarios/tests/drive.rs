//! The simulator and the driver together on the board.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use taktboard_scenarios::builtin::builtin;
use taktboard_scenarios::{
    Cause, Drive, Driven, End, Motion, Plugins, Problem, Scenario, Settings, commonroad,
};
use taktboard_world::Command;

fn street() -> Scenario {
    commonroad::parse(include_bytes!("data/street-2020a.xml")).unwrap().scenario
}

fn drive(scenario: Scenario, settings: &Settings) -> Vec<Driven> {
    Drive::new(Arc::new(scenario), settings, &Plugins::default()).run().unwrap()
}

/// The commands that answer the states before `until_s`.
fn commands(scenario: Scenario, sensed: bool, until_s: f64) -> Vec<Command> {
    let mut drive =
        Drive::new(Arc::new(scenario), &Settings { sensed, ..Settings::default() }, &Plugins::default());
    let (mut system, driver) = drive.systems.remove(0);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    system.sink("log", driver.command, move |command: Option<&Command>| {
        log.lock().unwrap().extend(command.copied())
    });
    system.simulate(Duration::from_secs_f64(until_s)).unwrap();
    std::mem::take(&mut seen.lock().unwrap())
}

#[test]
fn a_sensing_driver_cannot_know_the_future() {
    let plain = builtin("follow").unwrap();
    let mut sudden = plain.clone();
    let Motion::Moving { places, .. } = &mut sudden.obstacles[0].motion else { panic!("it moves") };
    let stopped = places[29].clone();
    places[30..].fill(stopped);

    let before = commands(plain.clone(), true, 3.0);
    assert!(before.len() >= 30);
    assert_eq!(before, commands(sudden.clone(), true, 3.0));
    assert_ne!(commands(plain.clone(), true, 4.5), commands(sudden.clone(), true, 4.5));
    assert_ne!(commands(plain, false, 3.0), commands(sudden, false, 3.0), "a given future does change them");
}

#[test]
fn several_vehicles_share_a_road_even_if_one_starts_late() {
    let mut scenario = street();
    let mut second = Problem { id: 101, ..scenario.problems[0].clone() };
    second.start.time_s = scenario.time_s(20);
    scenario.problems.push(second);
    let driven = drive(scenario, &Settings::default());
    assert_eq!([driven[0].trip.end, driven[1].trip.end], [Some(End::Goal); 2]);
    assert_eq!(driven[1].trip.states[0].time_s, 2.0);
}

#[test]
fn a_step_need_not_be_a_whole_number_of_nanoseconds() {
    let scenario = Scenario { step_s: 1.0 / 30.0, ..street() };
    let last_step = scenario.problems[0].last_step;
    let Driven { trip, report, .. } = drive(scenario, &Settings::default()).remove(0);
    assert_eq!(trip.states.len(), last_step + 1);
    assert_eq!(report.status("simulator").unwrap().commits as usize, last_step + 1);
}

#[test]
fn after_a_safe_stop_the_vehicle_comes_to_rest() {
    let injections = vec!["execute-trajectory:panic@1s".parse().unwrap()];
    let Driven { trip, cause, report, .. } =
        drive(street(), &Settings { injections, ..Settings::default() }).remove(0);
    assert!(report.ending.is_fault());
    assert_eq!((trip.end, cause), (Some(End::Timeout), Some(Cause::SafeStop)));
    assert!(trip.last().speed_mps.abs() < 1e-9);
}
