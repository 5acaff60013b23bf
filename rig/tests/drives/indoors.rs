//! A vehicle that finds itself in a map.

use taktboard_rig::Obstacle;
use taktboard_robot::operator::Command;
use taktboard_vehicle::Pose;
use taktboard_vehicle::localiser::OccupancyGrid;
use taktboard_vehicle::safety::Reason;

use super::*;

fn indoor() -> Trial {
    Trial::new(of_kind("indoor", &[]))
}

/// The sample on another route, in a building whose walls are where `is_wall` says.
fn elsewhere(route: &str, is_wall: impl Fn(f64, f64) -> bool) -> Trial {
    let at = |cell: usize| -4.0 + 0.05 * (cell as f64 + 0.5);
    let cells = (0..160).flat_map(|row| (0..1000).map(move |column| (at(column), at(row))));
    let origin = Pose { position: Point::new(-4.0, -4.0), heading_rad: 0.0 };
    let mut blueprint = of_kind("indoor", &[]);
    blueprint.route = Some(route::parse(route, "".as_ref()).unwrap());
    blueprint.floor_plan.as_mut().unwrap().grid =
        OccupancyGrid::new(origin, 0.05, 1000, cells.map(|(x, y)| is_wall(x, y)).collect()).unwrap();
    Trial::new(blueprint)
}

#[test]
fn being_carried_disarms_it_also_within_its_corridor_and_while_it_is_paused() {
    let paused = indoor().with(|script| script.commands = vec![(6.0, Command::Pause)]);
    for trial in [indoor(), paused] {
        let summary = trial.fault("vehicle:carry@8s+2s").run();
        assert!(summary.outcome == Outcome::Disarmed && *summary.reasons == [Reason::Lost], "{summary}");
        assert!(summary.braking_since_s < Some(8.6), "{summary:?}");
    }
}

#[test]
fn one_that_was_moved_while_its_lidar_was_silent_does_not_go_on() {
    let summary = indoor().fault("lidar:mute@12s+5s").fault("vehicle:carry@13s+3s").run();
    assert!(summary.outcome == Outcome::Disarmed && *summary.reasons == [Reason::Lost], "{summary}");
    assert!(summary.braking_since_s < Some(12.4), "{summary:?}");
}

#[test]
fn it_does_not_arm_far_from_where_it_is_said_to_start() {
    let summary = indoor().with(|script| script.start_m = 18.0).run();
    assert!(summary.outcome == Outcome::Refused && *summary.reasons == [Reason::Lost], "{summary}");
}

#[test]
fn along_a_bare_corridor_it_stops_once_it_is_too_uncertain() {
    let trial = elsewhere("x_m,y_m\n0,0\n40,0", |x, y| x < -1.0 || (1.3..1.4).contains(&y.abs()));
    let (summary, story) = trial.with(|script| script.limit_s = 50.0).narrated();
    assert!((5.0..25.0).contains(&summary.distance_m) && summary.worst_m < 0.1, "{summary}");
    assert!(story.last().unwrap().1.contains("position"), "{story:?}");
}

#[test]
fn home_does_not_lead_through_a_wall_between_two_passes() {
    let is_wall = |x: f64, y: f64| {
        !(-2.0..8.0).contains(&x) || !(-1.5..2.7).contains(&y) || x < 4.5 && (0.55..0.65).contains(&y)
    };
    let trial = elsewhere("x_m,y_m\n0,0\n6,0\n6,1.2\n0,1.2", is_wall);
    let summary =
        trial.with(|script| (script.commands, script.limit_s) = (vec![(25.0, Command::Home)], 120.0)).run();
    assert!(summary.outcome == Outcome::Home && summary.distance_m > 18.0, "{summary}");
}

#[test]
fn a_new_route_through_a_wall_is_refused() {
    let distance_m = |side_m: f64| {
        let branch = route::parse(&format!("x_m,y_m\n0,0\n4,0\n4,{side_m}"), "".as_ref()).unwrap();
        let is_wall = |x: f64, y: f64| !(-2.0..10.0).contains(&x) || !(-1.5..3.5).contains(&y);
        let trial = elsewhere("x_m,y_m\n0,0\n8,0", is_wall);
        let summary = trial.with(|script| script.commands = vec![(4.0, Command::Route(branch))]).run();
        assert_eq!(*summary.reasons, [Reason::Arrived], "{side_m}: {summary}");
        summary.distance_m
    };
    assert!(distance_m(2.0) < 6.5 && distance_m(-2.0) > 7.5);
}

#[test]
fn people_and_boxes_that_are_not_on_the_map_do_not_mislead_it() {
    let trial = indoor().with(|script| script.obstacles = Obstacle::random(0, script.course.length_m()));
    let summary = trial.run();
    assert!(summary.outcome == Outcome::Goal && summary.clearance_m > Some(0.1), "{summary}");
}
