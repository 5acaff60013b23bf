//! What others tell the driver, and the reactions that it obeys without knowing.

use std::time::Duration;

use crate::support::{Drive, Plan};
use taktboard::Context;
use taktboard_driving::{Hearsay, Hindrance, Order, Restraint};
use taktboard_scenarios::End;
use taktboard_world::{Phase, Point, Signal, SpeedZone, VehicleState};

/// One empty lane, driven at 14 m/s, with all the time in the world.
fn open_road() -> Plan {
    let mut plan = Plan::builtin("follow");
    plan.scenario.obstacles.clear();
    plan.scenario.problems[0].mission.destinations[0].time_s = None;
    plan.scenario.problems[0].last_step = 600;
    plan
}

fn place(plan: &Plan, x: f64) -> Point {
    plan.scenario.road.lanelets[0].centre().find(|point| point.x >= x).unwrap()
}

fn top_speed_mps(drive: &Drive, from_x: f64, to_x: f64) -> f64 {
    let there = drive.trip().states.iter().filter(|state| (from_x..to_x).contains(&state.position.x));
    there.map(|state| state.speed_mps).reduce(f64::max).unwrap()
}

/// Takes one step with a spoilt reading, and tells whether that reached the driver.
fn believes(drive: &mut Drive, spoil: fn(&mut VehicleState)) -> bool {
    let mut reading = *drive.trip().last();
    spoil(&mut reading);
    drive.inputs().state = Some(reading);
    drive.step();
    drive.situation().time_s == reading.time_s
}

fn with_zone() -> Plan {
    let mut plan = open_road();
    plan.setup.speed_zones.push(SpeedZone::new(place(&plan, 115.0), 30.0, 5.0));
    plan
}

#[test]
fn a_pause_suspends_the_mission_until_it_is_resumed() {
    let mut drive = open_road().start();
    drive.until(1.0);
    drive.order(Order::Pause);
    drive.until(12.0);
    assert_eq!(drive.situation().hindrance, Some(Hindrance::Paused));
    assert!(drive.trip().last().speed_mps < 1e-3);
    drive.order(Order::Resume);
    let drive = drive.finish();
    assert_eq!((drive.end(), drive.trip().harsh_steps()), (Some(End::Goal), 0));
    assert!(drive.timeline().contains("goal suspended: reach the destination"));
    assert!(drive.timeline().contains("goal killed: pause"));
}

#[test]
fn a_visit_stops_at_its_place_and_the_mission_goes_on_afterwards() {
    let (stop, mut drive) = (place(&open_road(), 100.0), open_road().start());
    drive.order(Order::Visit(stop));
    drive.until(20.0);
    assert_eq!(drive.situation().hindrance, Some(Hindrance::Arrived));
    assert!(drive.trip().last().position.distance(stop) < 4.5 && drive.trip().last().speed_mps < 1e-3);
    drive.order(Order::Resume);
    assert_eq!(drive.finish().end(), Some(End::Goal));
}

#[test]
fn a_stop_line_holds_the_car_until_it_is_lifted() {
    let (line, mut drive) = (place(&open_road(), 100.0), open_road().start());
    let mut restraint = Restraint::default();
    restraint.stop_line = Some(line);
    drive.inputs().restraint = Some(restraint);
    drive.until(20.0);
    assert_eq!(drive.situation().hindrance, Some(Hindrance::Restrained));
    assert!((2.2..6.0).contains(&(line.x - drive.trip().last().position.x)));
    drive.inputs().restraint = Some(Restraint::default());
    assert_eq!(drive.finish().end(), Some(End::Goal));
}

#[test]
fn it_waits_at_a_red_light() {
    let mut plan = open_road();
    let lanelets = &mut plan.scenario.road.lanelets;
    let mut second = lanelets[0].clone();
    (second.id, second.left, second.right) = (2, second.left.split_off(25), second.right.split_off(25));
    let first = &mut lanelets[0];
    first.left.truncate(26);
    first.right.truncate(26);
    let phases = vec![Phase::new(true, 15.0), Phase::new(false, 60.0)];
    (first.successors, first.signal) = (vec![2], Some(Signal::new(phases, 0.0)));
    lanelets.push(second);
    let drive = plan.drive();
    assert_eq!((drive.end(), drive.simulator.violations(0).red_light), (Some(End::Goal), 0));
    assert!(drive.trip().states[149].position.x < 98.0);
}

#[test]
fn a_speed_zone_counts_only_while_it_is_installed() {
    assert!(top_speed_mps(&with_zone().drive(), 90.0, 110.0) > 13.0);

    let mut drive = with_zone().start();
    drive.until(0.5);
    drive.order(Order::InstallZone(0));
    while drive.trip().last().position.x < 110.0 {
        drive.step();
    }
    drive.order(Order::RemoveZone(0));
    let drive = drive.finish();
    assert!((4.5..5.1).contains(&top_speed_mps(&drive, 87.0, 110.0)));
    assert!(top_speed_mps(&drive, 110.0, 140.0) > 9.0);
}

#[test]
fn only_the_dispatcher_may_switch_a_zone_and_nobody_the_guards() {
    let mut drive = with_zone().start_with(|system, _| {
        let (table, mut turns) = (system.reactions(), (0..3).cycle());
        // The filter, the zone and the table's guard, in turn.
        let meddle = move |cx: &mut Context| {
            cx.remove_reaction(serde_json::from_value(turns.next().into())?);
            Ok(())
        };
        system.module("meddler", meddle).every(Duration::from_millis(100)).writes(table);
    });
    drive.order(Order::InstallZone(0));
    drive.until(1.0);
    assert!(!believes(&mut drive, |state| state.speed_mps = 900.0));
    assert!(top_speed_mps(&drive.finish(), 87.0, 140.0) < 5.1);
}

#[test]
fn implausible_readings_never_reach_the_driver() {
    let spoilers: [fn(&mut VehicleState); 3] = [
        |state| state.position.y += 40.0,
        |state| state.speed_mps = 900.0,
        |state| state.heading_rad = f64::NAN,
    ];
    let mut drive = open_road().start();
    for (second, spoil) in (1..).zip(spoilers) {
        drive.until(f64::from(second));
        assert!(!believes(&mut drive, spoil));
    }
    let drive = drive.finish();
    assert_eq!((drive.end(), drive.trip().harsh_steps()), (Some(End::Goal), 0));
}

#[test]
fn a_corrected_position_is_believed_once_it_repeats() {
    let mut drive = open_road().start();
    drive.until(1.0);
    let believed = [0; 3].map(|_| believes(&mut drive, |state| state.position.x += 60.0));
    assert_eq!(believed, [false, false, true]);
}

#[test]
fn hearsay_that_the_sensors_contradict_is_not_believed() {
    for (speed_mps, believed) in [(7.2, true), (30.0, false)] {
        let mut plan = Plan::builtin("overtake").sensed();
        plan.setup.asks = true;
        let mut drive = plan.start();
        drive.until(0.3);
        assert!(drive.timeline().contains("ask vehicle 1"));
        drive.inputs().hearsay = Some(Hearsay::new(1, speed_mps, 0.3));
        let drive = drive.finish();
        assert_eq!(drive.timeline().contains("which the sensors contradict"), !believed);
        assert_eq!(drive.end(), Some(End::Goal));
    }
}
