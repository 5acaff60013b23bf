//! What holds for every kind of vehicle, and for every motor controller.

use taktboard_rig::{Obstacle, Task};
use taktboard_robot::config::SAMPLES;
use taktboard_vehicle::safety::Reason;

use super::*;

const TWO_PORTS: [(&str, &str); 2] = [("right_can_id = 2", ""), ("# right_port", "right_port")];

/// The samples besides the car, and the mower on two ports.
fn others(edits: &[(&str, &str)]) -> Vec<(&'static str, Blueprint)> {
    let samples = SAMPLES[1..].iter().map(|sample| (sample.kind, of_kind(sample.kind, edits)));
    samples.chain([("skid on two ports", of_kind("skid", &[edits, &TWO_PORTS].concat()))]).collect()
}

#[test]
fn each_passes_a_box() {
    for (kind, blueprint) in others(&[]) {
        let summary = Trial::new(blueprint)
            .with(|script| script.obstacles.push(Obstacle::Box { along_m: 9.0, left_m: 0.0 }))
            .run();
        assert!(
            summary.outcome == Outcome::Goal && summary.clearance_m > Some(0.1) && !summary.left_corridor,
            "{kind}: {summary}"
        );
    }
}

#[test]
fn a_mower_brakes_hard_for_someone_who_sets_off_just_ahead() {
    let trial = Trial::new(of_kind("skid", &[])).with(|script| {
        (script.seed, script.limit_s) = (67, 22.0);
        script.obstacles = Obstacle::random(script.seed, script.course.length_m());
    });
    let summary = trial.run();
    assert!(summary.distance_m > 8.0 && summary.clearance_m > Some(0.05), "{summary}");
}

#[test]
fn a_car_that_only_coasts_slows_for_someone_who_may_set_off() {
    for seed in [40, 67] {
        let trial = Trial::new(of_kind("pwm", &[])).with(|script| {
            (script.seed, script.limit_s) = (seed, 25.0);
            script.obstacles = Obstacle::random(seed, script.course.length_m());
        });
        let summary = trial.run();
        assert!(summary.distance_m > 13.0 && summary.clearance_m > Some(0.05), "{seed}: {summary}");
    }
}

#[test]
fn a_hobby_car_that_crawls_round_a_box_is_not_stuck() {
    let trial = Trial::new(of_kind("pwm", &[])).with(|script| {
        script.seed = 79;
        script.obstacles = Obstacle::random(script.seed, script.course.length_m());
    });
    let summary = trial.run();
    assert!(summary.outcome == Outcome::Goal && summary.clearance_m > Some(0.1), "{summary}");
}

#[test]
fn the_table_of_faults_holds_for_each() {
    for (kind, blueprint) in others(&[NO_RESUMING]) {
        for (fault, reason, within_s) in [
            ("radio:off", Reason::RadioLost, 0.2),
            ("gnss:mute", Reason::PositionLost, 1.0),
            ("gnss:jump", Reason::PositionLost, 1.0),
            ("imu:mute", Reason::ImuSilent, 0.31),
            ("lidar:mute", Reason::LidarSilent, 0.3),
            ("lidar:cover", Reason::LidarBlind, 0.125),
            ("motor:mute", Reason::MotorSilent, 0.3),
            ("right-motor:mute", Reason::MotorSilent, 0.3),
            ("motor:can", Reason::MotorSilent, 0.3),
            ("motor:fault", Reason::MotorFault, 0.04),
            ("motor:kill", Reason::MotorKilled, 0.04),
            ("tools:mute", Reason::ToolsUnsafe, 0.3),
            ("battery:critical", Reason::BatteryCritical, 0.54),
            // Without a wheel speed, it takes two fixes to tell.
            (
                "motor:block",
                Reason::Stuck,
                if blueprint.config.spec().motor.lacks_speed { 3.5 } else { 3.04 },
            ),
        ] {
            let trial = Trial::new(blueprint.clone()).fault(&format!("{fault}@8s"));
            if trial.script.objection().is_some() {
                continue;
            }
            let summary = trial.run();
            // Reckoned from the throttle alone, the position may be given up first.
            let may_be_lost = fault == "motor:block" && blueprint.config.spec().motor.lacks_speed;
            let is_named = |it: &Reason| *it == reason || may_be_lost && *it == Reason::PositionLost;
            assert!(
                summary.outcome == Outcome::Disarmed && summary.reasons.iter().any(is_named),
                "{kind}, {fault}: {summary}"
            );
            let stopped_s =
                if fault == "motor:can" { summary.motor_timeout_s } else { summary.braking_since_s };
            assert!((7.9..=8.04 + within_s).contains(&stopped_s.unwrap()), "{kind}, {fault}: {stopped_s:?}");
            assert!(summary.top_speed_mps > 0.5, "{kind}, {fault}: {summary}");
        }
    }
}

#[test]
fn each_stops_by_its_own_timeout_and_does_not_arm_without_one() {
    for (kind, blueprint) in others(&[]) {
        let cut = Trial::new(blueprint.clone()).fault("motor:unplug@8s").run();
        assert!(
            cut.outcome == Outcome::Disarmed && (8.15..8.3).contains(&cut.motor_timeout_s.unwrap()),
            "{kind}: {cut:?}"
        );
        for (fault, reason) in
            [("motor:factory@0s", Reason::UnsafeMotorTimeout), ("tools:factory@0s", Reason::ToolsUnsafe)]
        {
            let trial = Trial::new(blueprint.clone()).fault(fault).with(|script| script.task = Task::Manual);
            if trial.script.objection().is_none() {
                let summary = trial.run();
                assert!(
                    summary.outcome == Outcome::Refused && *summary.reasons == [reason],
                    "{kind}: {summary}"
                );
            }
        }
    }
}

#[test]
fn a_hobby_car_coasts_to_a_stop_before_a_wall_that_only_the_veto_sees_and_never_reverses() {
    let wall = Obstacle::Wall { along_m: 8.0, until_s: f64::INFINITY };
    let trial = Trial::new(of_kind("pwm", &[]))
        .with(|script| (script.obstacles, script.limit_s) = (vec![wall], 16.0));
    let summary = trial.watch(blindfold, |_, _| true);
    assert!(
        summary.top_speed_mps > 1.3 && summary.clearance_m > Some(0.1) && summary.distance_m < 7.7,
        "{summary}"
    );
}

#[test]
fn a_throttle_or_a_slip_that_is_wrong_and_no_gyro_are_made_up_for() {
    let line = route([(0.0, 0.0), (12.0, 0.0), (12.0, 6.0), (4.0, 6.0)]);
    for (kind, truth) in [
        ("pwm", ("us_per_mps = 80.0", "us_per_mps = 100.0")),
        ("pwm", ("us_per_mps = 80.0", "us_per_mps = 64.0")),
        ("skid", ("slip = 1.4", "slip = 1.8")),
        ("skid", ("slip = 1.4", "slip = 1.1")),
    ] {
        for has_imu in [true, false] {
            let mut trial = Trial::new(Blueprint { route: line.clone(), ..of_kind(kind, &[]) });
            trial.script.truth = of_kind(kind, &[truth]).config;
            trial.blueprint.config.imu.take_if(|_| !has_imu);
            let cruise_mps = trial.script.truth.route.cruise_mps;
            let summary = trial.run();
            assert!(
                summary.outcome == Outcome::Goal && summary.worst_m < 0.3,
                "{truth:?} {has_imu}: {summary}"
            );
            assert!(
                summary.top_speed_mps < 1.2 * cruise_mps,
                "{truth:?} {has_imu}: {}",
                summary.top_speed_mps
            );
        }
    }
}
