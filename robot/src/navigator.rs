//! Follows the vehicle's progress along its course, and turns the owner's wishes into the agent's goals.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::{Context, Module, Outcome, Saved, System, Time};
use taktboard_driving::{Driver, Hindrance, Order, Restraint};
use taktboard_world::{Destination, Interval, Mission, Point, Shape};

use crate::config::Config;
use crate::lidar::giving_way_mps;
use crate::route::{Course, Match};
use crate::safety::Mode;
use crate::{Board, Estimate};

const DEADLINE: Duration = Duration::from_millis(100);
/// The vehicle is looked for this far from where it last was.
const SEARCH_M: f64 = 2.0;
/// A vehicle this little before a loop's start begins its first lap there, and does not end it.
const RUN_UP_M: f64 = 3.0;
/// The end becomes the driver's destination this long before it is reached.
const FINAL_APPROACH_S: f64 = 10.0;
/// The position is within this many standard deviations.
const CONFIDENCE: f64 = 3.0;
/// The vehicle slows once its uncertainty takes this share of its room, and stands when it takes all.
const SLOWING_SHARE: f64 = 0.5;
/// Tracking and the width of a turning vehicle take this share of its room.
const TRACKING_SHARE: f64 = 0.1;
/// A low battery must last this long to be no sag.
const LOW_BATTERY: Duration = Duration::from_secs(3);
const STANDING_MPS: f64 = 0.1;
/// The driver is told of no smaller change in speed.
const SPEED_STEP_MPS: f64 = 0.05;

/// What the owner can ask of a running vehicle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Instruction {
    /// Stand, and stay armed.
    Pause,
    /// Go on with the route.
    Resume,
    /// Go to this one of the course's stops, and wait there.
    Visit(usize),
    /// Go on to a loop's start, and disarm there.
    Home,
    /// Drive this many laps in all.
    Laps(u32),
}

/// What suspends the route.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Errand {
    /// Going to this one of the course's stops.
    Visit(usize),
    /// Returning to the start as told.
    Home,
    /// Returning to the start on a low battery.
    Recharge,
}

/// How far the vehicle has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// Along the course, over all laps.
    pub along_m: f64,
    /// Where the last lap ends.
    pub end_m: f64,
    /// The distance from the course.
    pub off_m: f64,
    /// Whether auto has nothing more to do.
    pub finished: bool,
    /// Whether the owner has paused it.
    pub paused: bool,
    /// What suspends the route.
    pub errand: Option<Errand>,
    /// Whether it waits for a better position.
    pub unsure: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Memory {
    progress: Progress,
    located: bool,
    laps: u32,
    engaged: bool,
    /// Whether the last drive ended at its goal, so that the next is a new one.
    done: bool,
    battery_good: Time,
    /// What the driver was last told: its order, its destination's place along the course, its speed.
    told: Option<(Order, Option<f64>, f64)>,
}

struct Navigator {
    board: Board,
    driver: Driver,
    config: Config,
    course: Arc<Course>,
    memory: Memory,
}

/// Adds the module `navigator`.
pub(crate) fn install(
    system: &mut System,
    board: Board,
    config: &Config,
    course: &Arc<Course>,
    driver: Driver,
) {
    let memory = Memory { laps: config.route.laps, ..Memory::default() };
    system
        .module(
            "navigator",
            Navigator { board, driver, config: config.clone(), course: course.clone(), memory },
        )
        .on(board.estimate)
        .takes(board.instructions)
        .reads(board.verdict)
        .reads(board.sensed.motor)
        .reads(driver.situation)
        .reads(driver.traffic)
        .writes(board.progress)
        .writes(driver.mission)
        .writes(driver.orders)
        .writes(driver.restraint)
        .deadline(DEADLINE);
}

impl Module for Navigator {
    fn activate(&mut self, cx: &mut Context) -> Outcome {
        let Some(estimate) = cx.read(self.board.estimate) else { return Ok(()) };
        if cx.last_discard().is_some() {
            self.memory.told = None;
        }
        let auto = cx.read(self.board.verdict).is_some_and(|verdict| verdict.mode == Mode::Auto);
        self.locate(estimate, auto);
        if auto && !self.memory.engaged {
            self.engage();
        }
        self.memory.engaged = auto;
        while let Some(instruction) = cx.take(self.board.instructions) {
            self.obey(*instruction);
        }
        self.watch_battery(cx);

        let arrived =
            cx.read(self.driver.situation).is_some_and(|it| it.hindrance == Some(Hindrance::Arrived));
        self.count_laps();
        let finished = auto && arrived && estimate.state.speed_mps < STANDING_MPS && self.is_at_goal();
        self.memory.progress.finished = finished;
        self.memory.done |= finished;
        self.tell_driver(estimate, cx)?;
        cx.write(self.board.progress, self.memory.progress);
        Ok(())
    }

    fn save(&self, saved: &mut Saved) {
        saved.put(&self.memory);
    }

    fn restore(&mut self, saved: &Saved) -> Outcome {
        saved.get().map(|memory| self.memory = memory)
    }
}

impl Navigator {
    /// In auto the vehicle stays on its own pass of a course that crosses itself. Otherwise it may be anywhere.
    fn locate(&mut self, estimate: &Estimate, auto: bool) {
        let (course, memory, position) = (&self.course, &mut self.memory, estimate.state.position);
        let forward = estimate.heading_error_rad.map(|_| Point::unit(estimate.state.heading_rad));
        let before_m = memory.progress.along_m;
        let mut found = course.nearest_within(position, before_m - SEARCH_M..before_m + SEARCH_M);
        if forward
            .is_some_and(|forward| forward.dot(Point::unit(course.pose(found.along_m).heading_rad)) <= 0.0)
        {
            found.off_m = f64::MAX;
        }
        let lost = found.off_m > self.config.route.corridor_m / 2.0;
        if !memory.located || lost && !(auto && memory.engaged && memory.located) {
            let Match { along_m, off_m } = course.nearest(position, forward);
            let lap_m = (before_m + RUN_UP_M).div_euclid(course.length_m()) * course.length_m();
            found = Match {
                along_m: if course.closed { lap_m + self.within_lap(along_m) } else { along_m },
                off_m,
            };
        }
        // Until the heading is known, the pass may be the wrong one of two.
        self.memory.located = forward.is_some();
        (self.memory.progress.along_m, self.memory.progress.off_m) = (found.along_m, found.off_m);
    }

    fn within_lap(&self, along_m: f64) -> f64 {
        let run_up_m = RUN_UP_M.min(self.course.length_m() / 4.0);
        (along_m + run_up_m).rem_euclid(self.course.length_m()) - run_up_m
    }

    fn engage(&mut self) {
        let over = std::mem::take(&mut self.memory.done)
            || self.memory.progress.along_m >= self.memory.progress.end_m;
        if over && self.course.closed {
            self.memory.progress.along_m = self.within_lap(self.memory.progress.along_m);
        }
        if over || self.memory.progress.errand == Some(Errand::Recharge) {
            self.memory.progress.errand = None;
        }
    }

    fn obey(&mut self, instruction: Instruction) {
        let progress = &mut self.memory.progress;
        let errand = match instruction {
            Instruction::Pause => return progress.paused = true,
            Instruction::Laps(laps) => return self.memory.laps = laps,
            Instruction::Resume => None,
            Instruction::Visit(stop) => (stop < self.course.stops.len()).then_some(Errand::Visit(stop)),
            Instruction::Home => self.course.closed.then_some(Errand::Home),
        };
        progress.paused = false;
        if progress.errand != Some(Errand::Recharge) {
            progress.errand = errand;
        }
    }

    /// On an open course the end is the only place that can still be reached, so the drive goes on.
    fn watch_battery(&mut self, cx: &Context) {
        let low = cx
            .read(self.board.sensed.motor)
            .is_some_and(|motor| motor.battery_v < self.config.battery.warning_v);
        if !(low && self.memory.engaged) {
            self.memory.battery_good = cx.now();
        }
        if self.course.closed && cx.now().since(self.memory.battery_good) >= LOW_BATTERY {
            self.memory.progress.errand = Some(Errand::Recharge);
        }
    }

    /// A lap that has been begun is completed.
    fn count_laps(&mut self) {
        let (length_m, progress) = (self.course.length_m(), &mut self.memory.progress);
        let begun = ((progress.along_m - 2.0 * self.config.vehicle.length_m) / length_m).ceil();
        progress.end_m = length_m * if self.course.closed { begun.max(self.memory.laps.into()) } else { 1.0 };
    }

    fn is_at_goal(&self) -> bool {
        let (progress, reach_m) = (self.memory.progress, 2.0 * self.config.vehicle.length_m);
        match progress.errand {
            None => progress.end_m - progress.along_m < reach_m,
            Some(Errand::Visit(_)) => false,
            Some(_) => self.within_lap(progress.along_m).abs() < reach_m,
        }
    }

    /// The route's own speed, or less as the position's uncertainty uses up the corridor.
    fn top_speed_mps(&mut self, estimate: &Estimate) -> f64 {
        let progress = &mut self.memory.progress;
        let room_m = (1.0 - TRACKING_SHARE) * self.config.room_m();
        let used = CONFIDENCE * estimate.position_error_m / room_m;
        // Once it waits, it needs a clearly better position to go on.
        progress.unsure = used >= if progress.unsure { 0.9 } else { 1.0 };
        let route_mps = self.course.speed_mps(progress.along_m);
        let share = ((1.0 - used) / (1.0 - SLOWING_SHARE)).clamp(0.0, 1.0);
        let slowest_mps = (route_mps / 2.0).max(self.config.motor.min_speed_mps());
        if progress.unsure { 0.0 } else { slowest_mps + share * (route_mps - slowest_mps) }
    }

    fn tell_driver(&mut self, estimate: &Estimate, cx: &mut Context) -> Outcome {
        let mut top_mps = self.top_speed_mps(estimate);
        let (progress, course) = (self.memory.progress, &self.course);
        if let Some(traffic) = cx.read(self.driver.traffic) {
            top_mps = top_mps.min(giving_way_mps(traffic, course, progress.along_m, &self.config));
        }
        let order = match progress.errand {
            _ if progress.paused || !self.memory.engaged => Order::Pause,
            None => Order::Resume,
            Some(Errand::Visit(stop)) => Order::Visit(course.pose(course.stops[stop].1).position),
            Some(Errand::Home | Errand::Recharge) => Order::Visit(course.pose(0.0).position),
        };
        // Until then the driver follows its road, lap after lap and past any earlier pass of the end.
        let approach_m = (FINAL_APPROACH_S * self.config.route.cruise_mps).min(course.length_m() * 0.6);
        let end_m = Some(progress.end_m).filter(|end_m| end_m - progress.along_m < approach_m);

        let told = self.memory.told;
        if told.is_none_or(|told| told.0 != order) {
            cx.push(self.driver.orders, order)?;
        }
        if told.is_none_or(|told| told.1 != end_m || told.0 != order) {
            let mut mission = Mission::new(end_m.map(|end_m| self.destination(end_m)).into_iter().collect());
            mission.cruise_speed_mps = Some(self.config.route.cruise_mps);
            cx.write(self.driver.mission, mission);
        }
        match told.filter(|told| (told.2 - top_mps).abs() < SPEED_STEP_MPS.min(top_mps) || told.2 == top_mps)
        {
            Some(told) => top_mps = told.2,
            None => {
                let mut restraint = Restraint::default();
                restraint.top_speed_mps = Some(top_mps);
                cx.write(self.driver.restraint, restraint);
            }
        }
        self.memory.told = Some((order, end_m, top_mps));
        Ok(())
    }

    fn destination(&self, along_m: f64) -> Destination {
        let (end, length_m) = (self.course.pose(along_m), self.config.vehicle.length_m);
        let (centre, heading_rad, width_m) = (end.position, end.heading_rad, self.config.route.corridor_m);
        let area = taktboard_world::Rectangle { centre, heading_rad, length_m: 1.5 * length_m, width_m };
        let mut destination = Destination::new(vec![Shape::Rectangle(area)]);
        destination.heading_rad = Some(Interval::new(heading_rad - 1.2, heading_rad + 1.2));
        destination.speed_mps = Some(Interval::new(-STANDING_MPS, 2.0 * STANDING_MPS));
        destination
    }
}
