//! The lidar, the planner and the safety layer among things and people.

use taktboard_rig::Obstacle;

use super::*;

fn boxed(along_m: f64) -> Trial {
    Trial::sample().with(|script| script.obstacles.push(Obstacle::Box { along_m, left_m: 0.0 }))
}

#[test]
fn a_box_is_passed() {
    for along_m in [5.0, 8.3, 11.7, 15.0] {
        let summary = boxed(along_m).run();
        assert!(
            summary.outcome == Outcome::Goal && summary.clearance_m > Some(0.1) && !summary.left_corridor,
            "{summary}"
        );
    }
}

#[test]
fn it_waits_at_a_wall_and_goes_on_when_that_is_gone() {
    let wall = Obstacle::Wall { along_m: 12.0, until_s: 20.0 };
    let (summary, story) = Trial::sample().with(|script| script.obstacles.push(wall)).narrated();
    assert!(
        summary.outcome == Outcome::Goal && summary.clearance_m > Some(0.1) && summary.time_s > 45.0,
        "{summary}"
    );
    assert!(story.iter().any(|line| line.1 == "Auto: the way is blocked"), "{story:?}");
}

#[test]
fn boxes_and_pedestrians_are_not_touched() {
    for seed in 4..14 {
        let clutter =
            |script: &mut Script| (script.seed, script.obstacles) = (seed, Obstacle::random(seed, 66.0));
        let summary = Trial::sample().with(clutter).run();
        assert!(summary.outcome == Outcome::Goal && summary.clearance_m > Some(0.1), "{seed}: {summary}");
    }
}

#[test]
fn without_a_lidar_the_rig_sees_the_collision() {
    let mut trial = boxed(8.0);
    trial.blueprint.config.lidar = None;
    assert_eq!(trial.run().outcome, Outcome::Collision);
}

/// Nothing tells the driver of the box, so neither its planner nor its reflex holds back.
#[test]
fn the_safety_layer_alone_stops_short_of_a_box() {
    for along_m in [3.0, 8.0, 14.3, 24.0] {
        let blindfold = |robot: &mut Robot| {
            let (traffic, write) = (robot.driver.unwrap().traffic, taktboard::Operation::Write);
            robot.system.reaction("blindfold", write, traffic, (), |_, _| taktboard::Ruling::Refuse);
        };
        let summary = boxed(along_m).with(|script| script.limit_s = 25.0).watch(blindfold, |_, _| true);
        assert!(
            summary.outcome == Outcome::Timeout && (0.1..0.4).contains(&summary.clearance_m.unwrap()),
            "{summary}"
        );
    }
}
