//! The traffic rules against the goal, and the competition's setting.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use taktboard_scenarios::builtin::builtin;
use taktboard_scenarios::{
    Cause, CostFunction, Drive, Driven, End, Motion, Obstacle, ObstacleState, Plugins, Scenario, Settings,
    Simulator, SteppedDriver, Violations, commonroad,
};
use taktboard_world::{Interval, Lanelet, Neighbour, Phase, Point, Rectangle, RightOfWay, Shape, Signal};

/// The vehicle starts at x = 10 with 10 m/s, under a limit of 13.9 m/s. Its lanelet ends at x = 60, where
/// the goal begins.
fn street(goal_by_s: f64) -> Scenario {
    let mut scenario = commonroad::parse(include_bytes!("../data/street-2020a.xml")).unwrap().scenario;
    scenario.obstacles.clear();
    scenario.problems[0].mission.destinations[0].time_s = Some(Interval::new(0.0, goal_by_s));
    scenario.problems[0].last_step = scenario.step_at(goal_by_s);
    scenario
}

fn red_for(red_s: f64, mut scenario: Scenario) -> Scenario {
    let phases = vec![Phase::new(true, red_s), Phase::new(false, 60.0)];
    scenario.road.lanelets[0].signal = Some(Signal::new(phases, 0.0));
    scenario
}

fn car(start: Point, heading_rad: f64, speed_mps: f64) -> Obstacle {
    let place = |step: u32| {
        let centre = start + Point::unit(heading_rad) * (speed_mps * 0.1 * f64::from(step));
        ObstacleState::of(Rectangle { centre, heading_rad, length_m: 4.0, width_m: 1.8 }, speed_mps)
    };
    Obstacle {
        id: 50,
        kind: None,
        motion: Motion::Moving { first_step: 0, places: (0..160).map(place).collect() },
    }
}

fn drive(scenario: &Scenario, settings: Settings) -> Driven {
    Drive::new(Arc::new(scenario.clone()), &settings, &Plugins::default()).run().unwrap().remove(0)
}

/// The goal can be met only by the breach that `count` counts.
#[track_caller]
fn assert_only_goal_first_breaks(scenario: &Scenario, count: fn(Violations) -> usize) {
    for sensed in [false, true] {
        let lawful = drive(scenario, Settings { sensed, ..Settings::default() });
        assert_eq!((lawful.cause, lawful.violations), (Some(Cause::KeptRules), Violations::default()));
    }
    let hasty = drive(scenario, Settings { goal_first: true, ..Settings::default() });
    assert_eq!((hasty.cause, count(hasty.violations)), (None, 1));
}

#[test]
fn a_red_light_outranks_the_goal() {
    assert_only_goal_first_breaks(&red_for(30.0, street(12.0)), |violations| violations.red_light);
}

#[test]
fn the_speed_limit_outranks_the_goal() {
    assert_only_goal_first_breaks(&street(3.4), |violations| violations.speeding);
}

#[test]
fn the_gap_outranks_the_goal() {
    let mut scenario = street(5.0);
    scenario.road.lanelets.truncate(2);
    scenario.road.lanelets[0].left_neighbour = None;
    scenario.obstacles.push(car(Point::new(28.0, 0.0), 0.0, 8.0));
    assert_only_goal_first_breaks(&scenario, |violations| violations.tailgating);
}

#[test]
fn it_brakes_hard_for_a_red_light_and_goes_on_at_green() {
    let mut scenario = red_for(5.0, street(12.0));
    scenario.problems[0].start.position.x = 47.0;
    let driven = drive(&scenario, Settings::default());
    assert_eq!((driven.cause, driven.violations.red_light), (None, 0));
    assert!(driven.trip.harsh_steps() > 0);
}

#[test]
fn only_a_follower_that_will_not_brake_drives_it_over_a_red_light() {
    let mut scenario = red_for(10.0, street(15.0));
    scenario.road.lanelets.truncate(2);
    scenario.road.lanelets[0].left_neighbour = None;
    scenario.obstacles.push(car(Point::new(-10.0, 0.0), 0.0, 10.0));
    let chased = drive(&scenario, Settings::default());
    assert_eq!((chased.cause, chased.violations.red_light), (None, 1));
    let spared = drive(&scenario, Settings { reactive: true, ..Settings::default() });
    assert_eq!((spared.cause, spared.violations.red_light), (None, 0));
}

#[test]
fn it_waits_at_a_red_light_beside_such_a_follower_where_there_is_room() {
    let mut scenario = red_for(10.0, street(25.0));
    let mut oncoming = Lanelet::around(7, &[Point::new(60.0, 3.5), Point::new(0.0, 3.5)], 3.5);
    oncoming.left_neighbour = Some(Neighbour::new(scenario.road.lanelets[0].id, false));
    scenario.road.lanelets.truncate(2);
    scenario.road.lanelets[0].left_neighbour = Some(Neighbour::new(7, false));
    scenario.road.lanelets.push(oncoming);
    scenario.obstacles.push(car(Point::new(-10.0, 0.0), 0.0, 10.0));
    for seed in 0..3 {
        let driven = drive(&scenario, Settings { seed, ..Settings::default() });
        assert_eq!(driven.violations.red_light, 0, "seed {seed}");
        assert!(matches!(driven.trip.end, Some(End::Goal | End::Timeout)), "{:?}", driven.trip.end);
    }
}

#[test]
fn the_first_step_is_planned_too() {
    // The nose is 5.5 m before the line. Stopping takes 4.6 m, and a step without braking another metre.
    let mut scenario = red_for(5.0, street(12.0));
    scenario.problems[0].start.position.x = 52.25;
    let driven = drive(&scenario, Settings::default());
    assert!(driven.trip.states[1].speed_mps < 9.5);
    assert_eq!((driven.cause, driven.violations.red_light), (None, 0));
}

#[test]
fn a_vehicle_that_is_early_slows_down_and_does_not_wait_at_its_goal() {
    let mut scenario = street(16.0);
    let area = Rectangle { centre: Point::new(70.0, 0.0), heading_rad: 0.0, length_m: 10.0, width_m: 3.0 };
    let destination = &mut scenario.problems[0].mission.destinations[0];
    (destination.area, destination.time_s) = (vec![Shape::Rectangle(area)], Some(Interval::new(15.0, 16.0)));
    let driven = drive(&scenario, Settings { sensed: true, ..Settings::default() });
    let entry = driven.trip.states.iter().find(|state| state.position.x > 65.0).unwrap();
    assert_eq!(driven.cause, None);
    assert!(entry.time_s > 12.0 && driven.trip.last().speed_mps > 1.0, "{entry:?}");
}

#[test]
fn it_leaves_braking_to_a_follower_that_reacts() {
    let mut scenario = red_for(10.0, street(15.0));
    scenario.problems[0].start.position.x = 54.0;
    scenario.problems[0].start.speed_mps = 0.0;
    scenario.obstacles.push(car(Point::new(10.0, 0.0), 0.0, 13.0));
    let driven = drive(&scenario, Settings { reactive: true, ..Settings::default() });
    assert_eq!((driven.cause, driven.violations), (None, Violations::default()));
    assert!(driven.trip.states.iter().all(|state| state.position.y.abs() < 0.3));
}

#[test]
fn it_gives_way_by_the_signs_and_else_to_the_right() {
    use RightOfWay::{GiveWay, Priority, Unsigned};
    // A road crosses at x = 64. Its car gets there 1.5 s after an unhindered vehicle has left.
    let waits = |ours, theirs, from_y: f64| {
        let mut scenario = street(15.0);
        let at = |share: f64| Point::new(64.0, from_y * share);
        let mut approach = Lanelet::around(7, &[at(1.0), at(0.06)], 3.5);
        (approach.successors, approach.right_of_way) = (vec![8], Some(theirs));
        scenario.road.lanelets.extend([approach, Lanelet::around(8, &[at(0.06), at(-1.0)], 3.5)]);
        scenario.road.lanelets[0].right_of_way = Some(ours);
        scenario.obstacles.push(car(at(1.0), -FRAC_PI_2.copysign(from_y), 10.0));
        let driven = drive(&scenario, Settings::default());
        assert_eq!(driven.cause, None);
        driven.trip.last().time_s > 7.0
    };
    let (right, left) = (-75.0, 75.0);
    assert!(waits(GiveWay, Priority, left) && waits(Unsigned, Unsigned, right));
    assert!(!waits(Priority, GiveWay, right) && !waits(Unsigned, Unsigned, left));
}

#[test]
fn reactive_traffic_stops_for_a_standing_vehicle_and_otherwise_does_as_recorded() {
    let mut scenario = street(10.0);
    scenario.problems[0].start.speed_mps = 0.0;
    let passing = Obstacle { id: 51, ..car(Point::new(-30.0, 3.5), 0.0, 10.0) };
    scenario.obstacles = vec![car(Point::new(-30.0, 0.0), 0.0, 10.0), passing];
    let [mut recorded, mut reactive] =
        [Simulator::new(Arc::new(scenario.clone())), Simulator::reactive(scenario.clone())];
    recorded.advance_to(1e3);
    reactive.advance_to(1e3);
    assert_eq!(
        [recorded.trips()[0].end, reactive.trips()[0].end],
        [Some(End::Collision(50)), Some(End::Timeout)]
    );
    assert!(reactive.ride(0).least_gap_m.is_some_and(|gap_m| gap_m > 1.0));
    assert_eq!(reactive.scenario().obstacles[1].at(90), scenario.obstacles[1].at(90));
}

#[test]
fn weighing_by_tr1_lowers_that_cost_where_no_pass_overrules_the_planner() {
    for scenario in ["follow", "blocked"].map(|name| builtin(name).unwrap()) {
        let total = |cost| {
            let driven = drive(&scenario, Settings { cost, ..Settings::default() });
            assert_eq!((driven.cause, driven.violations), (None, Violations::default()));
            CostFunction::Tr1.of(&scenario, &scenario.problems[0], &driven.trip).unwrap().total
        };
        assert!(total(CostFunction::Tr1) < total(CostFunction::Jb1), "{}", scenario.id);
    }
}

#[test]
fn a_stepped_driver_waits_for_green_and_reaches_the_goal() {
    let scenario = red_for(8.0, street(15.0));
    let mut driver = SteppedDriver::start(&scenario, &Settings::default()).unwrap();
    let next = |state: &_| Some(driver.step(*state, Vec::new())?[0]);
    let states = std::iter::successors(Some(scenario.problems[0].start), next);
    let arrival = states.take(150).find(|state| state.position.x > 60.0).unwrap();
    assert!(arrival.time_s > 8.0, "{arrival:?}");
}
