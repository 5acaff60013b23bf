//! Where the owner's commands enter a running vehicle, and its dashboard leaves it.

mod components;
mod socket;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use taktboard_vehicle::route::{Course, Route};
use taktboard_vehicle::safety::{Mode, Presses, Pulse};
use taktboard_vehicle::spec::Spec;
use taktboard_vehicle::{Errand, Instruction};
use taktboard_world::Point;

use crate::dashboard::STANDING_MPS;
use crate::{Dashboard, FloorPlan};
pub(crate) use components::{DisplaySink, OperatorSource};
pub use socket::{Connection, Listener};

/// Instructions wait here until there is a position. More than this are refused.
const MOST_WAITING: usize = 64;
/// A dashboard this much older than the verdict is not shown.
const STALE: Duration = Duration::from_millis(600);
const MOST_LAPS: u32 = 1000;
/// A new route is driven within this time of the last dashboard.
const UPTAKE_S: f64 = 0.2;
/// The cosine of the greatest angle at which a moving vehicle joins one.
const ALONG: f64 = 0.85;

/// What an owner can say to a running vehicle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Nothing: only the answer is wanted.
    Status,
    /// The same, and the answer has the plan.
    Plan,
    /// Arms for auto, where there is no radio. It counts as a heartbeat.
    Arm,
    /// Keeps it armed a little longer.
    Heartbeat,
    /// Brakes and disarms.
    Stop,
    /// Stands, and stays armed.
    Pause,
    /// Ends a pause. Without one, or at a stop, it goes on with the route.
    Resume,
    /// Goes to the stop of this name, and waits there.
    Goto(String),
    /// Returns to the start.
    Home,
    /// Sets the number of laps.
    Laps(u32),
    /// Sets the cruising speed, in m/s.
    Speed(f64),
    /// Replaces the route. In auto, the vehicle must be in the new one's corridor.
    Route(Route),
}

/// The answer to a [`Command`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The counts with this command in them. It has taken effect once the verdict has answered as many.
    pub presses: Presses,
    /// The latest dashboard.
    pub dashboard: Dashboard,
    /// Only for [`Command::Plan`], and if there is a route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
}

/// What the vehicle is to drive, with all that it was told since its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// As it was given.
    pub route: Route,
    /// One lap, as it is driven.
    pub length_m: f64,
    /// Its cruising speed.
    pub cruise_mps: f64,
    /// Its laps.
    pub laps: u32,
}

#[derive(Default)]
struct Inbox {
    presses: Presses,
    heartbeat: bool,
    instructions: VecDeque<Instruction>,
    dashboard: Dashboard,
    /// The present one, or `None` if no navigator takes instructions.
    course: Option<Arc<Course>>,
    plan: Option<Plan>,
}

/// What commands are checked against.
struct Vehicle {
    spec: Spec,
    takes_routes: bool,
    pulse: Pulse,
}

/// A resource of the system, and a handle for any thread.
#[derive(Clone, Default)]
pub struct Operator {
    inbox: Arc<Mutex<Inbox>>,
    vehicle: Arc<OnceLock<Vehicle>>,
    floor_plan: Arc<OnceLock<FloorPlan>>,
}

impl Operator {
    /// A new route must keep off these walls.
    pub(crate) fn set_floor_plan(&self, floor_plan: &FloorPlan) {
        self.floor_plan.get_or_init(|| floor_plan.clone());
    }

    /// Whether the system has the component `operator`.
    pub fn is_connected(&self) -> bool {
        self.vehicle.get().is_some()
    }

    /// The latest dashboard, or the safety layer's own word if that has stopped coming.
    pub fn dashboard(&self) -> Dashboard {
        let dashboard = self.inbox().dashboard.clone();
        match self.vehicle.get().map(|vehicle| (vehicle.pulse.latest(), vehicle.spec.radio.is_some())) {
            Some(((time, verdict), has_radio)) if time.since(dashboard.time) >= STALE => {
                Dashboard::bare(time, verdict, has_radio)
            }
            _ => dashboard,
        }
    }

    /// Hands a command in, or says why it cannot be carried out.
    pub fn submit(&self, command: &Command) -> Result<Answer, String> {
        let instruction = self.instruction(command)?;
        let (dashboard, mut inbox) = (self.dashboard(), self.inbox());
        if instruction.is_some() && inbox.instructions.len() >= MOST_WAITING {
            return Err("too many commands are waiting for the vehicle to find its position".into());
        }
        inbox.instructions.extend(instruction);
        inbox.presses.arms += u64::from(*command == Command::Arm);
        inbox.presses.stops += u64::from(*command == Command::Stop);
        inbox.heartbeat |= matches!(command, Command::Arm | Command::Heartbeat);
        let length_m = inbox.course.as_ref().map_or(0.0, |course| course.length_m());
        match (inbox.plan.as_mut(), command) {
            (Some(plan), Command::Route(route)) => (plan.route, plan.length_m) = (route.clone(), length_m),
            (Some(plan), Command::Speed(speed_mps)) => plan.cruise_mps = *speed_mps,
            (Some(plan), Command::Laps(laps)) => plan.laps = *laps,
            _ => {}
        }
        let plan = inbox.plan.as_ref().filter(|_| *command == Command::Plan).cloned();
        Ok(Answer { presses: inbox.presses, dashboard, plan })
    }

    fn instruction(&self, command: &Command) -> Result<Option<Instruction>, String> {
        let vehicle = self.vehicle.get().ok_or("this system is no vehicle")?;
        let present = self.inbox().course.clone();
        let course = || present.as_deref().ok_or("it has no route, or its navigator takes no instructions");
        let way_back = |what: &str| {
            course()?.no_way_back.as_ref().map_or(Ok(()), |lack| Err(format!("{what} needs {lack}")))
        };
        Ok(Some(match command {
            Command::Arm if vehicle.spec.radio.is_some() => {
                return Err("this vehicle has a radio, and only its switch arms it".into());
            }
            Command::Status | Command::Plan | Command::Arm | Command::Heartbeat | Command::Stop => {
                return Ok(None);
            }
            Command::Pause => course().map(|_| Instruction::Pause)?,
            Command::Resume => course().map(|_| Instruction::Resume)?,
            Command::Home => way_back("returning to the start").map(|()| Instruction::Home)?,
            Command::Laps(laps @ 1..=MOST_LAPS) => {
                way_back("driving laps").map(|()| Instruction::Laps(*laps))?
            }
            Command::Laps(_) => return Err(format!("the laps must be from 1 to {MOST_LAPS}")),
            Command::Speed(speed_mps) => {
                let (least_mps, most_mps) =
                    (vehicle.spec.motor.min_speed_mps.max(0.1), vehicle.spec.limits.speed_mps);
                if !(least_mps..=most_mps).contains(speed_mps) {
                    return Err(format!(
                        "the speed must be from {least_mps:.2} to {most_mps} m/s (`limits.speed_mps`)"
                    ));
                }
                course().map(|_| Instruction::Speed(*speed_mps))?
            }
            Command::Route(route) => {
                let next = Arc::new(self.successor(vehicle, course()?, route)?);
                self.inbox().course = Some(next);
                return Ok(None);
            }
            Command::Goto(name) => {
                let stops = &course()?.stops;
                let Some(index) = stops.iter().position(|stop| stop.0.to_lowercase() == name.to_lowercase())
                else {
                    let names: Vec<_> = stops.iter().map(|stop| &stop.0).collect();
                    return Err(format!("the route has no stop {name:?}. Its stops are {names:?}"));
                };
                if self.inbox().dashboard.progress.is_some_and(|progress| progress.along_m > stops[index].1) {
                    way_back("going back to a stop")?;
                }
                Instruction::Visit(index)
            }
        }))
    }

    /// Nothing is known of the ground between the vehicle and a route that it is not on.
    fn successor(&self, vehicle: &Vehicle, present: &Course, route: &Route) -> Result<Course, String> {
        let (spec, is_errand) = (&vehicle.spec, |it: &Instruction| matches!(it, Instruction::Visit(_)));
        if !vehicle.takes_routes {
            return Err("a vehicle with a [fleet] or a navigator of its own keeps its route".into());
        }
        let refusal = |flaw: &String| format!("the route cannot be driven: {flaw}");
        let next = present.successor(route, spec).map_err(|flaw| refusal(&flaw))?;
        if let Some(flaw) = self.floor_plan.get().and_then(|plan| plan.flaws(&next, spec).into_iter().next())
        {
            return Err(refusal(&flaw));
        }
        let Dashboard { verdict, estimate, progress, .. } = self.dashboard();
        let visits = progress.is_some_and(|it| matches!(it.errand, Some(Errand::Visit(_))));
        if visits || self.inbox().instructions.iter().any(is_errand) {
            return Err("it is sent to a stop of its present route: end that with `takt resume` first".into());
        }
        let Some(state) = estimate.map(|it| it.state).filter(|_| verdict.mode == Mode::Auto) else {
            return Ok(next);
        };
        // It goes on until the new route has reached the navigator.
        let (forward, stands) = (Point::unit(state.heading_rad), state.speed_mps.abs() < STANDING_MPS);
        let found = next.nearest(state.position + forward * (UPTAKE_S * state.speed_mps), None);
        if found.off_m > spec.room_m() || !next.fence.contains(state.position) {
            return Err(format!(
                "the vehicle is {:.1} m from that route, or outside its fence: begin the route where it is, or disarm",
                found.off_m
            ));
        }
        let along = next.nearest(state.position, Some(forward));
        let is_along = along.off_m <= spec.room_m()
            && forward.dot(Point::unit(next.pose(along.along_m).heading_rad)) > ALONG;
        match spec.against_turning() {
            _ if is_along => Ok(next),
            Some(lack) => {
                Err(format!("the vehicle does not face along that route, and turning needs {lack}"))
            }
            None if stands => Ok(next),
            None => Err("the vehicle does not face along that route: `takt pause` it first".into()),
        }
    }

    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
