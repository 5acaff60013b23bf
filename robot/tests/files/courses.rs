use std::f64::consts::TAU;

use proptest::prelude::*;
use taktboard_robot::lesson::polish;
use taktboard_robot::route::Course;

use super::*;

#[test]
fn sparse_corners_become_drivable() {
    let square = route([(0.0, 0.0), (10.0, 0.0), (10.0, 10.0), (0.0, 10.0), (0.0, 0.0)]);
    let course = Course::new(&square, &sample());
    assert!(course.closed && course.flaws(&sample()).is_empty());
    assert!(square.points().iter().all(|corner| course.nearest(*corner, None).off_m < 0.45));
    assert!(course.nearest(Point::new(5.0, 0.0), None).off_m < 1e-3);
    assert!((square.tightest_bend().unwrap().0 - 5.0).abs() < 1e-3);
}

#[test]
fn places_that_cannot_be_driven_are_named() {
    let flaws =
        |points: &[(f64, f64)]| Course::new(&route(points.iter().copied()), &sample()).flaws(&sample());
    for hairpin in
        [&[(0.0, 0.0), (20.0, 0.0), (20.0, 0.5), (9.0, 0.5)][..], &[(0.0, 0.0), (20.0, 0.0), (9.0, 0.0)]]
    {
        let found = flaws(hairpin);
        assert!(found.len() == 1 && found[0].contains("and the vehicle needs 0.87 m"), "{found:?}");
        assert!(
            (17.0..21.0).contains(&found[0].split(' ').nth(1).unwrap().parse::<f64>().unwrap()),
            "{found:?}"
        );
    }
    assert!(flaws(&[(0.0, 0.0), (120.0, 0.0)])[0].starts_with("at 100."));
}

#[test]
fn a_lesson_closes_its_loop_keeps_its_speeds_and_forgets_a_shunt() {
    let mut noise = fastrand::Rng::with_seed(1);
    // A spiral: the second lap runs 0.3 m outside the first. Part-way the owner backs up by a metre.
    let steps = (0..60).chain(55..175);
    let mut driven = route(steps.map(|step| {
        let (angle, radius_m) = (f64::from(step) * 0.04, 5.0 + 0.3 * f64::from(step) * 0.04 / TAU);
        let point = Point::unit(angle) * (radius_m + 0.03 * noise.f64());
        (point.x, point.y)
    }));
    driven
        .waypoints
        .iter_mut()
        .enumerate()
        .for_each(|(index, it)| it.speed_mps = Some(if index < 90 { 1.0 } else { 2.5 }));
    let open = polish(Route { waypoints: driven.waypoints[..120].into(), ..Route::default() }, &sample());
    assert!(!open.is_loop() && (open.length_m() - 23.3).abs() < 0.3, "{}", open.length_m());

    let taught = polish(driven, &sample());
    assert!(taught.is_loop() && (taught.length_m() - TAU * 5.15).abs() < 0.4, "{}", taught.length_m());
    assert!(taught.tightest_bend().unwrap().0 > 1.5, "{:?}", taught.tightest_bend());
    assert_eq!((taught.waypoints[30].speed_mps, taught.waypoints[110].speed_mps), (Some(1.0), Some(2.5)));
}

proptest! {
    #![proptest_config(seeded(40))]
    #[test]
    fn a_phones_jittery_track_becomes_drivable(jitter in prop::collection::vec((-0.2..0.2, -0.3..0.3), 40)) {
        let track = route(jitter.iter().enumerate().map(|(index, (x, y))| (index as f64 * 0.7 + x, *y)));
        prop_assert_eq!(Course::new(&track, &sample()).flaws(&sample()), [""; 0]);
    }
}
