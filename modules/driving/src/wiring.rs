//! Puts the driver's entries and modules on a system.

use std::time::Duration;

use taktboard::{Context, Entry, ModuleId, Outcome, Queue, System, Value};
use taktboard_agent::Agent;
use taktboard_world::{Command, Foresight, Mission, Point, Road, Traffic, VehicleState};

use crate::actions::plan_trajectory::PlanTrajectory;
use crate::actions::{ask, dispatch, execute, overtake, routing, slow_down};
use crate::field::{Pace, Pass, Slowing};
use crate::mind::{self, Driving};
use crate::perception::{Others, Perception};
use crate::{
    Atlas, Decision, Hearsay, Order, Parts, Prediction, Question, Restraint, Route, Setup, Situation,
    Trajectory, narrator, reactions,
};

/// For the modules that take microseconds, but whose late result is better than none.
pub(crate) const DEADLINE: Duration = Duration::from_millis(250);
/// For the modules whose work grows with the map.
const MAP_DEADLINE: Duration = Duration::from_secs(10);
/// A command outlives this many periods.
const COMMAND_PERIODS: u32 = 3;
/// The time for a unit of the sampling planner's effort. It spreads checkpoints on the virtual clock.
const EFFORT: Duration = Duration::from_micros(50);
/// The planner is warned this long before its budget ends, to finish its round and hand in.
const HANDING_IN: Duration = Duration::from_micros(200);
const FALLBACK_BUDGET: Duration = Duration::from_millis(2);
const PERCEPTION_RESTARTS: u32 = 3;
const MAX_GAP_S: f64 = 5.0;
const ORDERS: usize = 16;

/// The driver's places on the board. Times are seconds on the system's clock.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Driver {
    /// Input, once a period. Each write is answered with a command.
    pub state: Entry<VehicleState>,
    /// Input, once or whenever it changes.
    pub road: Entry<Road>,
    /// Input, once or whenever it changes.
    pub mission: Entry<Mission>,
    /// Optional input: the objects around.
    pub traffic: Entry<Traffic>,
    /// Optional input: their future. Objects that it lacks are predicted.
    pub foresight: Entry<Foresight>,
    /// Optional input.
    pub restraint: Entry<Restraint>,
    /// Optional input: the answer to a question.
    pub hearsay: Entry<Hearsay>,
    /// Optional input.
    pub orders: Queue<Order>,
    /// Output. It may be rewritten within a period, and it expires after three.
    pub command: Entry<Command>,
    /// Output: the nominal trajectory.
    pub trajectory: Entry<Trajectory>,
    /// Output.
    pub situation: Entry<Situation>,
    /// Output, if [`Setup::asks`] is set.
    pub question: Entry<Question>,
    /// The module `plan-trajectory`.
    pub plan_trajectory: ModuleId,
    wires: Wires,
}

impl Driver {
    /// Adds the module `narrator`, which tells the driver's decisions. You must take them.
    pub fn narrate(&self, system: &mut System) -> Queue<Decision> {
        narrator::narrate(system, self.wires)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wires {
    pub state: Entry<VehicleState>,
    pub road: Entry<Road>,
    pub mission: Entry<Mission>,
    pub traffic: Entry<Traffic>,
    pub foresight: Entry<Foresight>,
    pub restraint: Entry<Restraint>,
    pub hearsay: Entry<Hearsay>,
    pub orders: Queue<Order>,
    pub command: Entry<Command>,
    pub trajectory: Entry<Trajectory>,
    pub situation: Entry<Situation>,
    pub question: Entry<Question>,
    pub atlas: Entry<Atlas>,
    pub route: Entry<Route>,
    pub others: Entry<Others>,
    pub prediction: Entry<Prediction>,
    pub pace: Entry<Pace>,
    pub slowing: Entry<Option<Slowing>>,
    pub pass: Entry<Option<Pass>>,
    /// The place that the last order asked to visit.
    pub visit: Entry<Option<Point>>,
    pub agent: Agent<Driving>,
    pub top_speed_mps: Entry<f64>,
    pub gap_s: Entry<f64>,
}

impl Wires {
    fn new(system: &mut System, setup: &Setup) -> Self {
        fn optional<T: Value>(system: &mut System, name: &str) -> Entry<T> {
            let entry = system.entry(name);
            system.may_stay_empty(entry);
            entry
        }
        fn preset<T: Value>(system: &mut System, name: &str, value: T) -> Entry<T> {
            let entry = system.entry(name);
            system.initial(entry, value);
            entry
        }
        let (situation, command, orders) =
            (system.entry("situation"), system.entry("command"), system.queue("orders", ORDERS));
        system.lifetime(command, COMMAND_PERIODS * setup.period);
        system.seal(command);
        system.may_stay_empty(orders);
        let (top_mps, gap_s) = (setup.vehicle.max_speed_mps, setup.tuning.style.gap_s);
        Self {
            state: system.entry("state"),
            road: system.entry("road"),
            mission: system.entry("mission"),
            traffic: optional(system, "traffic"),
            foresight: optional(system, "foresight"),
            restraint: optional(system, "restraint"),
            hearsay: optional(system, "hearsay"),
            orders,
            command,
            trajectory: system.entry("trajectory"),
            situation,
            question: system.entry("question"),
            atlas: system.entry("atlas"),
            route: system.entry("route"),
            others: preset(system, "others", Others::default()),
            prediction: preset(system, "prediction", Prediction::new(0.0, setup.step_s)),
            pace: system.entry("pace"),
            slowing: preset(system, "slowing", None),
            pass: preset(system, "pass", None),
            visit: preset(system, "visit", None),
            agent: Agent::new(system, situation),
            top_speed_mps: system.parameter("top_speed_mps", top_mps, 0.0..=top_mps),
            gap_s: system.parameter("gap_s", gap_s, 0.0..=gap_s.max(MAX_GAP_S)),
        }
    }
}

/// The entry's version, or zero while it is empty.
pub(crate) fn version<T: Value>(cx: &Context, entry: Entry<T>) -> u64 {
    cx.stamp(entry).map_or(0, |stamp| stamp.version)
}

/// Puts a driver on `system`, which can hold one.
pub fn install(system: &mut System, setup: &Setup, parts: Parts) -> Driver {
    let wires = Wires::new(system, setup);
    let perception = add_perception(system, wires, setup, &parts);
    let performers = add_actions(system, wires, setup);
    for (_, module) in &performers[2..] {
        reads_cockpit(system, *module, &wires);
    }
    reads_cockpit(system, perception, &wires);
    let plan_trajectory = add_planning(system, wires, setup, &parts);
    let performers = [&performers[..], &[(mind::PLAN_TRAJECTORY, plan_trajectory)]].concat();
    wires.agent.staff(system, Driving, &performers);
    add_meta_level(system, wires, setup);

    let Wires { state, road, mission, traffic, foresight, restraint, hearsay, orders, .. } = wires;
    let Wires { command, trajectory, situation, question, .. } = wires;
    Driver {
        state,
        road,
        mission,
        traffic,
        foresight,
        restraint,
        hearsay,
        orders,
        command,
        trajectory,
        situation,
        question,
        plan_trajectory,
        wires,
    }
}

/// A module that is one function of the board and the setup.
fn plain(
    work: fn(&Wires, &Setup, &mut Context) -> Outcome,
    wires: Wires,
    setup: &Setup,
) -> impl FnMut(&mut Context) -> Outcome + Send + use<> {
    let setup = setup.clone();
    move |cx: &mut Context| work(&wires, &setup, cx)
}

fn reads_cockpit(system: &mut System, module: ModuleId, wires: &Wires) {
    let Wires { state, trajectory, pace, slowing, pass, atlas, prediction, .. } = *wires;
    system
        .configure(module)
        .reads(state)
        .reads(trajectory)
        .reads(pace)
        .reads(slowing)
        .reads(pass)
        .reads(atlas)
        .reads(prediction);
}

fn add_perception(system: &mut System, wires: Wires, setup: &Setup, parts: &Parts) -> ModuleId {
    let map_road = plain(routing::map_road, wires, setup);
    // An initial value changes nothing, so the first state has to wake it too.
    system
        .module("map-road", map_road)
        .on(wires.road)
        .on(wires.state)
        .reads(wires.atlas)
        .writes(wires.atlas)
        .deadline(MAP_DEADLINE)
        .stateless();

    let (setup, predictor) = (setup.clone(), parts.predictor.clone());
    let make = move || Perception { wires, setup: setup.clone(), predictor: predictor() };
    system
        .module("perception", make())
        .on(wires.state)
        .on(wires.atlas)
        .on(wires.route)
        .on(wires.trajectory)
        .on(wires.hearsay)
        .reads(wires.traffic)
        .reads(wires.foresight)
        .reads(wires.road)
        .reads(wires.mission)
        .reads(wires.restraint)
        .reads(wires.question)
        .reads(wires.top_speed_mps)
        .reads(wires.gap_s)
        .reads(wires.agent.goals)
        .reads(wires.others)
        .reads(wires.situation)
        .writes(wires.others)
        .writes(wires.prediction)
        .writes(wires.situation)
        .writes(wires.pace)
        .deadline(DEADLINE)
        .restart(PERCEPTION_RESTARTS, make)
        .id()
}

/// The last three steer along the trajectory.
fn add_actions(system: &mut System, wires: Wires, setup: &Setup) -> [(&'static str, ModuleId); 5] {
    let Wires { situation, agent, .. } = wires;
    let plan_route = system
        .module(mind::PLAN_ROUTE, plain(routing::plan_route, wires, setup))
        .reads(agent.duties)
        .reads(wires.atlas)
        .reads(wires.mission)
        .reads(wires.route)
        .writes(wires.route)
        .deadline(MAP_DEADLINE)
        .stateless()
        .id();
    let execute = system
        .module(mind::EXECUTE_TRAJECTORY, plain(execute::execute, wires, setup))
        .on(wires.state)
        .on(wires.prediction)
        .on(wires.slowing)
        .on(wires.pass)
        .reads(agent.duties)
        .writes(wires.command)
        .deadline(setup.period)
        .stateless()
        .id();
    let mut adaptation = |name, work| {
        system
            .module(name, plain(work, wires, setup))
            .reads(situation)
            .deadline(DEADLINE)
            .stateless()
            .optional()
            .id()
    };
    let ask = adaptation(mind::AGENT_INTERACTION, ask);
    let (slow_down, overtake) =
        (adaptation(mind::SLOW_DOWN, slow_down::slow_down), adaptation(mind::OVERTAKE, overtake::overtake));
    system.configure(ask).writes(wires.question);
    system.configure(slow_down).writes(wires.slowing);
    system.configure(overtake).writes(wires.pass);
    [
        (mind::PLAN_ROUTE, plan_route),
        (mind::AGENT_INTERACTION, ask),
        (mind::EXECUTE_TRAJECTORY, execute),
        (mind::SLOW_DOWN, slow_down),
        (mind::OVERTAKE, overtake),
    ]
}

fn add_planning(system: &mut System, wires: Wires, setup: &Setup, parts: &Parts) -> ModuleId {
    let (budget, deadline) = (setup.planning_budget, setup.planning_deadline());
    let planner = system
        .module(mind::PLAN_TRAJECTORY, PlanTrajectory::new(wires, setup, budget, Some((parts.planner)())))
        .reads(wires.agent.duties)
        .reads(wires.state)
        .reads(wires.command)
        .reads(wires.road)
        .reads(wires.atlas)
        .reads(wires.route)
        .reads(wires.prediction)
        .reads(wires.pace)
        .reads(wires.restraint)
        .reads(wires.trajectory)
        .writes(wires.trajectory)
        .budget(budget)
        .deadline(deadline)
        .checkpoints((budget.as_nanos() / EFFORT.as_nanos()).max(1) as _)
        .warn_before(deadline - budget.saturating_sub(HANDING_IN))
        .hang_after(3 * deadline)
        .optional()
        .id();
    if setup.fallback {
        let budget = FALLBACK_BUDGET.min(budget);
        system
            .fallback(planner, "plan-fallback", PlanTrajectory::new(wires, setup, budget, None))
            .budget(budget)
            .optional();
    }
    planner
}

fn add_meta_level(system: &mut System, wires: Wires, setup: &Setup) {
    let filter = reactions::filter_readings(system, &wires, setup.vehicle);
    let zones = reactions::speed_zones(system, &wires, setup);
    let (table, own) = (system.reactions(), zones.clone());
    let dispatcher = system
        .module("dispatcher", move |cx: &mut Context| dispatch::dispatch(&wires, &own, cx))
        .on(wires.orders)
        .reads(wires.visit)
        .writes(wires.visit)
        .writes(wires.agent.requests)
        .writes(table)
        .deadline(DEADLINE)
        .stateless()
        .id();
    reactions::guard_table(system, dispatcher, filter, zones);
}
