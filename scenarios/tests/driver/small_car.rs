//! The same driver on a 1/10-scale car, along a corridor, with commands at 50 Hz.

use std::f64::consts::TAU;
use std::time::Duration;

use taktboard::{Context, Simulation, System};
use taktboard_driving::{Driver, Footprint, Hindrance, Parts, Setup, install};
use taktboard_world::{
    Destination, Input, Lanelet, Mission, Object, Point, Rectangle, Road, Shape, Traffic, Vehicle,
    VehicleState,
};

const PERIOD: Duration = Duration::from_millis(20);
const CAR: Vehicle = Vehicle::tenth_scale();

struct Field {
    run: Simulation,
    driver: Driver,
    objects: fn(f64) -> Vec<Object>,
    states: Vec<VehicleState>,
}

impl Field {
    fn new(lanelet: Lanelet, mut mission: Mission, objects: fn(f64) -> Vec<Object>) -> Self {
        let mut system = System::new(PERIOD / 2);
        let driver = install(&mut system, &Setup::new(CAR, PERIOD), Parts::default());
        mission.cruise_speed_mps = Some(1.5);
        system.initial(driver.road, Road::new(vec![lanelet]));
        system.initial(driver.mission, mission);
        let world = move |cx: &mut Context| {
            let input = cx.read(driver.command).map_or(Input::default(), |command| command.input);
            let next = cx.read(driver.state).map(|state| CAR.step(state, input, PERIOD.as_secs_f64()));
            let time_s = cx.now().as_secs_f64();
            cx.write(driver.state, VehicleState { time_s, ..next.unwrap_or_default() });
            cx.write(driver.traffic, Traffic::new(time_s, objects(time_s)));
            Ok(())
        };
        let module = system.module("world", world).every(PERIOD).reads(driver.command).reads(driver.state);
        module.writes(driver.state).writes(driver.traffic);
        Self { run: system.start_virtual().unwrap(), driver, objects, states: Vec::new() }
    }

    /// From the origin along the x axis, to a goal 15 m on.
    fn straight(width_m: f64, objects: fn(f64) -> Vec<Object>) -> Self {
        let centre: Vec<_> = (-2..20).map(|x| Point::new(x.into(), 0.0)).collect();
        Self::new(
            Lanelet::around(1, &centre, width_m),
            Mission::new(vec![near(Point::new(15.0, 0.0))]),
            objects,
        )
    }

    fn until(&mut self, time_s: f64) -> Option<Hindrance> {
        while self.run.now().as_secs_f64() < time_s {
            assert!(self.run.run_until(self.run.now() + PERIOD));
            self.states.push(*self.run.get(self.driver.state).unwrap());
        }
        self.run.get(self.driver.situation).unwrap().hindrance
    }

    fn clearance_m(&self) -> f64 {
        let gaps = self.states.iter().flat_map(|state| {
            let body = Footprint::from(CAR.body(state));
            (self.objects)(state.time_s).into_iter().map(move |object| body.separation_m(&object.body.into()))
        });
        gaps.fold(f64::MAX, f64::min)
    }

    fn widest_m(&self) -> f64 {
        self.states
            .iter()
            .flat_map(|state| CAR.body(state).corners())
            .map(|corner| corner.y.abs())
            .fold(0.0, f64::max)
    }
}

fn near(centre: Point) -> Destination {
    Destination::new(vec![Shape::Circle { centre, radius_m: 0.5 }])
}

fn block(x: f64, y: f64, heading_rad: f64) -> Object {
    Object::new(1, Rectangle { centre: Point::new(x, y), heading_rad, length_m: 0.3, width_m: 0.3 }, None)
}

#[test]
fn it_passes_a_box_where_the_corridor_allows() {
    let mut field = Field::straight(2.0, |_| vec![block(7.0, 0.0, 0.0)]);
    assert_eq!(field.until(16.0), Some(Hindrance::Arrived));
    assert!(field.clearance_m() > 0.05 && field.widest_m() < 1.0, "{}", field.clearance_m());
    assert!(field.states.iter().all(|state| state.speed_mps <= 1.5 + 1e-9));
}

#[test]
fn it_waits_where_the_corridor_is_too_narrow_and_goes_on_when_the_way_clears() {
    let mut field =
        Field::straight(0.8, |time_s| Vec::from_iter((time_s < 15.0).then(|| block(7.0, 0.0, 0.0))));
    assert_eq!(field.until(14.0), Some(Hindrance::Blocked));
    assert_eq!(field.until(25.0), Some(Hindrance::Arrived));
    assert!(field.clearance_m() > 0.05 && field.widest_m() < 0.4, "{}", field.clearance_m());
}

#[test]
fn it_gives_way_to_a_crossing_pedestrian() {
    let mut field = Field::straight(1.0, |time_s| vec![block(7.0, 0.8 * (time_s - 5.2), TAU / 4.0)]);
    assert_eq!(field.until(18.0), Some(Hindrance::Arrived));
    assert!(field.clearance_m() > 0.05, "{}", field.clearance_m());
}

#[test]
fn it_drives_laps_without_stopping_between_them() {
    const RADIUS_M: f64 = 3.0;
    let on_ring = |turns: f64| Point::new(0.0, RADIUS_M) + Point::unit(TAU * (turns - 0.25)) * RADIUS_M;
    let centre: Vec<_> = (0..=90).map(|part| on_ring(f64::from(part) / 90.0)).collect();
    let mut ring = Lanelet::around(1, &centre, 1.0);
    ring.successors = vec![1];
    let mut mission = Mission::new(vec![near(on_ring(0.0))]);
    mission.via = [0.5, 1.0, 1.5].map(|turns| near(on_ring(turns))).to_vec();
    let mut field = Field::new(ring, mission, |_| Vec::new());
    assert_eq!(field.until(30.0), Some(Hindrance::Arrived));
    assert!((field.states.last().unwrap().heading_rad / TAU - 2.0).abs() < 0.1);
    let off_m = |state: &VehicleState| (state.position.distance(Point::new(0.0, RADIUS_M)) - RADIUS_M).abs();
    assert!(field.states.iter().all(|state| off_m(state) < 0.05));
    assert!(field.states[150..1150].iter().all(|state| state.speed_mps > 1.3));
}
