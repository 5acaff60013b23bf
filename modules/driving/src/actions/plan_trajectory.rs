//! The action Plan trajectory: asks a planner, checks its answer, and brakes in the lane if that is safer.

use std::time::Duration;

use taktboard::{Context, Failure, Module, ModuleId, Outcome, Saved};
use taktboard_world::{Command, Input, VehicleState};

use super::duties;
use crate::plan_library::Action;
use crate::trajectory::Author;
use crate::{Driver, Footprint, Planner, Request, SamplingPlanner, Setup, Trajectory};

/// An answer's times may be off by this share of a step.
const TIME_TOLERANCE_STEPS: f64 = 0.01;
/// The most states taken from an answer.
const MAX_STATES: usize = 10_000;

pub(crate) struct PlanTrajectory {
    driver: Driver,
    setup: Setup,
    budget: Duration,
    execute: ModuleId,
    /// `None` in the fallback module.
    planner: Option<Box<dyn Planner>>,
    cheap: SamplingPlanner,
    spare: Trajectory,
}

impl PlanTrajectory {
    pub fn new(
        driver: Driver,
        setup: &Setup,
        budget: Duration,
        execute: ModuleId,
        planner: Option<Box<dyn Planner>>,
    ) -> Self {
        Self {
            driver,
            setup: setup.clone(),
            budget,
            execute,
            planner,
            cheap: SamplingPlanner::cheap(),
            spare: Trajectory::default(),
        }
    }
}

impl Module for PlanTrajectory {
    fn activate(&mut self, cx: &mut Context) -> Outcome {
        let Self { driver, setup, budget, execute, planner, cheap, spare } = self;
        if let Some(pace) = cx.read(driver.pace) {
            setup.tuning.style.gap_s = pace.gap_s;
        }
        // The last quarter of the first period is left for the command that follows.
        let at_once = setup.start_waits
            && planner.is_some()
            && Duration::from_nanos(cx.now().as_nanos()) + *budget < setup.period * 3 / 4;
        let lead_s = if at_once { 0.0 } else { setup.lead_s(*budget) };
        let Some(request) = request(driver, setup, lead_s, cx) else { return Ok(()) };
        let planned_s = request.start.time_s - lead_s;
        let answered = |previous: &Trajectory| {
            previous.planned_s == planned_s
                && previous.whole_road == request.whole_road
                && previous.basis == Some(request.route.basis)
                && !(at_once && previous.may_improve())
        };
        if request.previous.is_some_and(answered) {
            return Ok(());
        }

        spare.clear();
        let answer = planner.as_mut().map(|planner| {
            planner.plan(&request, &mut || cx.warned(), spare).and_then(|()| validate(&request, spare))
        });
        match answer {
            Some(Ok(())) => {}
            Some(Err(failure)) if !setup.fallback => return Err(failure),
            Some(Err(_)) | None => {
                spare.clear();
                cheap.plan(&request, &mut || false, spare)?;
                spare.author = Author::Fallback;
            }
        }
        let collision = examine(&request, spare).filter(|_| setup.assists);
        let mut may_improve = false;
        cx.write_in_place(driver.trajectory, Trajectory::default, |trajectory| {
            trajectory.clear();
            if let Some(previous) =
                request.previous.filter(|previous| setup.assists && still_beats(&request, previous, spare))
            {
                trajectory.resume(previous, request.start.time_s);
                // The built-in planner counts on this, so it is no help from outside.
                trajectory.overrules = spare.memory.is_none();
                examine(&request, trajectory);
            } else if !collision
                .is_some_and(|collision| brakes_instead(&request, collision, cheap, trajectory))
            {
                std::mem::swap(trajectory, spare);
            }
            trajectory.serial = request.previous.map_or(1, |previous| previous.serial + 1);
            (trajectory.planned_s, trajectory.whole_road) = (planned_s, request.whole_road);
            trajectory.basis = Some(request.route.basis);
            may_improve = trajectory.may_improve();
        });
        if at_once {
            cx.request(*execute);
            // A hard start gets all the cycles that fit into its period.
            if may_improve {
                cx.request(cx.id());
            }
        }
        Ok(())
    }

    fn save(&self, saved: &mut Saved) {
        match &self.planner {
            Some(planner) => planner.save(saved),
            None => saved.put(&()),
        }
    }

    fn restore(&mut self, saved: &Saved) -> Outcome {
        self.planner.as_mut().map_or(Ok(()), |planner| planner.restore(saved))
    }
}

fn request<'a, 'b: 'a>(
    driver: &Driver,
    setup: &'a Setup,
    lead_s: f64,
    cx: &mut Context<'b>,
) -> Option<Request<'a>> {
    let whole_road = duties(driver, cx).find_map(|action| match action {
        Action::PlanTrajectory { whole_road } => Some(whole_road),
        _ => None,
    })?;
    let (road_index, pace, state) =
        (cx.read(driver.road_index)?, cx.read(driver.pace)?, cx.read(driver.state)?);
    let route = cx.read(driver.route).filter(|route| route.basis.road_version == road_index.road_version)?;
    let command = cx.read(driver.command).filter(|_| lead_s > 0.0);
    let input = command.map_or(Input::default(), |Command { input, .. }| Input {
        acceleration_mps2: input.acceleration_mps2.max(-state.speed_mps.max(0.0) / lead_s),
        steering_rate_radps: input.steering_rate_radps * (setup.control_s() / lead_s).min(1.0),
    });
    Some(Request {
        vehicle: &setup.vehicle,
        step_s: setup.step_s,
        start: if lead_s > 0.0 { setup.vehicle.step(state, input, lead_s) } else { *state },
        acceleration_mps2: input.acceleration_mps2,
        goal_first: setup.goal_first,
        road: cx.read(driver.road)?,
        mission: &route.mission,
        prediction: cx.read(driver.prediction)?,
        cruise_speed_mps: pace.cruise_mps.min(pace.top_mps),
        top_speed_mps: pace.top_mps,
        stop_line: cx.read(driver.restraint).and_then(|restraint| restraint.stop_line),
        whole_road,
        seed: cx.random(),
        previous: cx.read(driver.trajectory),
        tuning: &setup.tuning,
        road_index,
        route,
    })
}

fn validate(request: &Request, trajectory: &Trajectory) -> Outcome {
    let states = trajectory.states();
    if !(2..=MAX_STATES).contains(&states.len()) {
        return Err(Failure::new(format_args!(
            "a trajectory needs 2 to {MAX_STATES} states, not {}",
            states.len()
        )));
    }
    let (vehicle, mut before) = (request.vehicle, request.start.position);
    for (index, state) in states.iter().enumerate() {
        let VehicleState { time_s, position, heading_rad, speed_mps, steering_rad } = *state;
        let late_steps = (time_s - request.start.time_s) / request.step_s - index as f64;
        let stride_m = std::mem::replace(&mut before, position).distance(position);
        let fault = if ![late_steps, stride_m, heading_rad, speed_mps, steering_rad]
            .iter()
            .all(|value| value.is_finite())
        {
            "is not finite"
        } else if late_steps.abs() > TIME_TOLERANCE_STEPS {
            "is not at its step's time"
        } else if stride_m > vehicle.max_speed_mps * request.step_s + vehicle.length_m {
            "is out of the vehicle's reach"
        } else {
            continue;
        };
        return Err(Failure::new(format_args!("state {index} of the trajectory {fault}")));
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Collision {
    step: usize,
    from_behind: bool,
}

/// The collision test. It also notes the clearances, by which the reflex tells what was foreseen.
fn examine(request: &Request, trajectory: &mut Trajectory) -> Option<Collision> {
    let Request { vehicle, prediction, tuning, road_index, .. } = request;
    let mut collision = None;
    let mut off_road_so_far = true;
    // The built-in planner has tested the walls, and ends its trajectory at the first one.
    let tests_walls = trajectory.memory.is_none() || trajectory.unsafe_to_drive;
    let arrival = trajectory.states().iter().position(|state| request.mission.is_met_by(state));
    for step in 0..trajectory.states().len() {
        let state = trajectory.states()[step];
        let body = Footprint::from(vehicle.body(&state));
        let near = prediction.nearest(&body, state.time_s, tuning.reflex.repulsion_m);
        trajectory.clearances_m.push(near.map_or(tuning.reflex.repulsion_m, |near| near.separation_m) as f32);
        let struck = near.filter(|near| near.certain && near.separation_m < 0.0);
        let on_wall = tests_walls && road_index.walls.touch(&body, 0.0);
        off_road_so_far &= on_wall;
        if step > 0
            && arrival.is_none_or(|arrival| step <= arrival)
            && (struck.is_some() || on_wall && !off_road_so_far)
        {
            let from_behind = struck.is_some_and(|near| body.local(near.body.centre).x < 0.0);
            collision.get_or_insert(Collision { step, from_behind });
        }
    }
    if trajectory.unsafe_to_drive {
        collision.get_or_insert(Collision { step: trajectory.states().len() - 1, from_behind: false });
    }
    trajectory.unsafe_to_drive = collision.is_some();
    trajectory.falls_short |= collision.is_some();
    collision
}

/// A search can lose a narrow way that the last one found. That way stays good while the vehicle is on
/// it and nothing has come into it.
fn still_beats(request: &Request, previous: &Trajectory, new: &Trajectory) -> bool {
    let Request { vehicle, prediction, tuning, start, mission, .. } = request;
    let allowed =
        previous.basis == Some(request.route.basis) && (request.whole_road || !previous.crosses_over);
    let lost_its_way = !previous.falls_short && (new.falls_short || previous.punctual && !new.punctual);
    let spares_red = new.runs_red && !previous.runs_red && !previous.unsafe_to_drive;
    let needless_red = previous.runs_red && !new.runs_red && !new.unsafe_to_drive;
    if !(lost_its_way || spares_red) || needless_red || !allowed {
        return false;
    }
    let rest = previous.states_from(start.time_s);
    let arrival = rest.iter().position(|state| mission.is_met_by(state));
    let lasts =
        (new.unsafe_to_drive || spares_red) && previous.end_s() - start.time_s >= tuning.refresh.reserve_s;
    let on_it = previous.state(previous.place_at_time(start.time_s)).position.distance(start.position)
        <= tuning.reflex.on_time_m / 2.0;
    let is_clear = |state: &VehicleState| {
        state.speed_mps <= request.top_speed_mps.max(start.speed_mps)
            && (request.goal_first
                || !prediction.is_tailgated(&vehicle.body(state).into(), state, &tuning.style))
            && prediction
                .nearest(&vehicle.body(state).into(), state.time_s, tuning.style.contact_m / 2.0)
                .is_none()
    };
    rest.len() >= 2
        && (arrival.is_some() || lasts)
        && on_it
        && rest[..=arrival.unwrap_or(rest.len() - 1)].iter().all(is_clear)
}

/// Writes a stop in the lane, and tells whether to take that. A distant collision leaves time to find
/// a way, and braking only hastens one from behind.
fn brakes_instead(
    request: &Request,
    collision: Collision,
    cheap: &mut SamplingPlanner,
    stop: &mut Trajectory,
) -> bool {
    let stopping_s = request.start.speed_mps / request.tuning.style.firm_mps2;
    let imminent = collision.step as f64 * request.step_s <= stopping_s.max(request.tuning.reflex.horizon_s);
    if !imminent || collision.from_behind || cheap.brake(request, stop).is_err() {
        return false;
    }
    stop.author = Author::Brake;
    stop.falls_short = true;
    examine(request, stop).is_none_or(|own| !own.from_behind || own.step >= collision.step)
}
