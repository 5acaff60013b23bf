use proptest::prelude::*;

use super::super::obstacles::{allowed_speed_mps, distance_to_contact_m};
use super::*;
use crate::Pose;

/// Straight ahead, this far from the bumper.
fn post(gap_m: f32) -> Aged<&'static LidarScan> {
    scan([(719, gap_m + 0.16), (100, 0.1)])
}

#[test]
fn the_allowed_speed_stops_at_the_margin() {
    let mut bench = Bench::new(|_| {});
    (bench.senses.scan, bench.motor().speed_mps) = (post(2.0), 1.5);
    age(&mut bench.senses.scan, 50);
    let allowed_mps = allowed_speed_mps(Request::default(), &bench.senses, &config());
    // The point is 155 ms old: the scan's age, a whole turn and the lidar's delay.
    let room_m = 2.0 - 1.5 * 0.155 - 0.2;
    assert!((allowed_mps * 0.15 + allowed_mps * allowed_mps / 6.0 - room_m).abs() < 0.002, "{allowed_mps}");
}

#[test]
fn auto_brakes_for_an_obstacle_stays_armed_and_goes_on_when_it_is_gone() {
    let mut bench = Bench::armed(AUTO);
    bench.ask(2.0, 0.0);
    (bench.senses.scan, bench.motor().speed_mps) = (post(1.4), 2.0);
    assert_eq!((bench.drives(50).0, bench.verdict().obstacle), (2.0, false));
    bench.senses.scan = post(1.35);
    assert_eq!((bench.drives(1).0, bench.verdict().obstacle), (0.0, true));
    (bench.senses.scan, bench.motor().speed_mps) = (post(0.23), 0.0);
    assert_eq!(bench.drives(50).0, 0.0, "the motor cannot go slowly enough");
    bench.ask(0.0, 0.0);
    assert_eq!((bench.drives(1).0, bench.verdict().obstacle), (0.0, false));
    bench.ask(2.0, 0.0);
    bench.senses.scan = post(0.5);
    assert!((bench.drives(50).0 - 0.965).abs() < 0.01);
    bench.switch(MANUAL);
    bench.radio().channels[1] = 1811;
    assert_eq!((bench.drives(60).0, bench.verdict().obstacle), (3.0, false), "the radio wins here too");
}

#[test]
fn in_reverse_it_brakes_for_what_is_behind_or_beside_it_and_not_for_what_is_ahead() {
    // The rear bumper is 0.39 m behind the lidar, and the sides 0.15 m from it.
    for (sector, range_m, expected_mps) in [
        (360, 0.39 + 0.33, -0.4),
        (360, 0.39 + 0.27, -0.34),
        (360, 0.39 + 0.2, 0.0),
        (180, 0.15 + 0.3, -0.4),
        (180, 0.15 + 0.22, 0.0),
        (539, 0.15 + 0.22, 0.0),
        (0, 0.2, -0.4),
    ] {
        let mut bench = Bench::armed(AUTO);
        bench.begin_turn();
        bench.ask(-1.0, 0.0);
        (bench.senses.scan, bench.motor().speed_mps) = (scan([(sector, range_m)]), 0.0);
        assert!(
            (bench.drives(30).0 - expected_mps).abs() < 0.01,
            "{sector} {range_m}: {:?}",
            bench.drives(1)
        );
        assert_eq!(bench.verdict().obstacle, expected_mps > -0.4);
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 400, ..seeded() })]
    #[test]
    fn contact_is_where_driving_the_arc_finds_it(x in -1.0..2.0, y in -1.2..1.2, curvature in prop_oneof![Just(0.0), -1.3..1.3_f64]) {
        let point = Point::new(x, y);
        let touches = |pose: Pose, grown_m: f64| {
            let local = pose.inward(point);
            (0.0..0.44 + grown_m).contains(&local.x) && local.y.abs() < 0.19 + grown_m
        };
        let driven_m = |grown_m: f64| {
            let poses = std::iter::successors(Some(Pose::default()), |pose| Some(pose.advanced(0.005, 0.005 * curvature)));
            let mut ahead = poses.take(700).take_while(|pose| pose.heading_rad.abs() < 2.5);
            ahead.position(|pose| touches(pose, grown_m)).map_or(f64::INFINITY, |steps| steps as f64 * 0.005)
        };
        prop_assume!(!touches(Pose::default(), 0.02) && (x > 0.0 || y.abs() < 0.3));
        let found_m = distance_to_contact_m(point, curvature, &config()).unwrap_or(f64::INFINITY);
        prop_assert!(found_m <= driven_m(-0.01) + 0.01 && found_m >= driven_m(0.01) - 0.01, "{found_m}");
    }
}
