//! The vehicle model, shapes and missions against independent calculations.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use taktboard_world::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_step_matches_fine_euler_steps_and_keeps_the_limits(
        speed_mps in 0.0..50.0, lateral in -10.0..10.0, acceleration_mps2 in -20.0..20.0,
        steering_rate_radps in -1.0..1.0, step_s in 0.04..0.25,
    ) {
        let car = Vehicle::ks2();
        let steering_rad = libm::atan2(lateral * car.wheelbase_m, speed_mps * speed_mps).clamp(-1.0, 1.0);
        let start = VehicleState { speed_mps, steering_rad, ..VehicleState::default() };
        let input = car.limit(&start, Input { acceleration_mps2, steering_rate_radps }, step_s);
        let end = car.step(&start, input, step_s);

        let (mut rear, mut heading, h) = (Point::new(-car.rear_axle_to_centre_m, 0.0), 0.0, step_s / 5e3);
        for index in 0..5000 {
            let t = (f64::from(index) + 0.5) * h;
            let speed = speed_mps + input.acceleration_mps2 * t;
            rear = rear + Point::unit(heading) * (speed * h);
            heading += h * speed * libm::tan(steering_rad + input.steering_rate_radps * t) / car.wheelbase_m;
        }
        prop_assert!(end.position.distance(rear + Point::unit(heading) * car.rear_axle_to_centre_m) < 1e-3);
        prop_assert!(libm::hypot(input.acceleration_mps2, car.lateral_acceleration_mps2(&start)) < 11.5001);
        prop_assert!(input.acceleration_mps2 * end.speed_mps < 11.5 * 7.319 + 1e-9);
        prop_assert!(input.steering_rate_radps.abs() <= 0.4 && end.steering_rad.abs() < 1.0661);
    }

    #[test]
    fn a_rectangle_contains_what_its_polygon_does(x in -4.0..4.0, y in -4.0..4.0, heading_rad in -7.0..7.0) {
        let rectangle = Rectangle { centre: Point::new(1.0, 0.5), heading_rad, length_m: 5.0, width_m: 2.0 };
        let (polygon, point) = (Shape::Polygon(rectangle.corners().to_vec()), Point::new(x, y));
        prop_assert_eq!(Shape::Rectangle(rectangle).contains(point), polygon.contains(point));
    }
}

#[test]
fn an_input_that_is_not_a_number_counts_as_zero() {
    let input = Input { acceleration_mps2: f64::NAN, steering_rate_radps: f64::NAN };
    assert_eq!(Vehicle::ks2().limit(&VehicleState::default(), input, 0.1), Input::default());
}

#[test]
fn an_arc_may_cross_pi() {
    for arc in [Interval::new(3.0, 3.4), Interval::new(3.0, wrap_angle(3.4))] {
        assert!(arc.contains_angle(-3.1) && arc.contains_angle(3.1) && !arc.contains_angle(2.9));
    }
}

#[test]
fn a_signal_repeats_its_cycle() {
    let phases = vec![Phase::new(true, 2.0), Phase::new(false, 3.0)];
    let signal = Signal::new(phases, 1.0);
    assert_eq!([0.5, 1.5, 3.5, 6.5].map(|time_s| signal.is_red(time_s)), [false, true, false, true]);
}
