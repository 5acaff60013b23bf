//! Puts the driver's entries and modules on a system.

use std::time::Duration;

use taktboard::{Context, ModuleId, Outcome, System};

use crate::actions::plan_trajectory::PlanTrajectory;
use crate::actions::{ask, dispatch, execute, overtake, routing, slow_down};
use crate::entries::DEADLINE;
use crate::perception::Perception;
use crate::plan_library::{self, Driving};
use crate::{Driver, Parts, Ports, Setup, reactions};

/// For the modules whose work grows with the map.
const MAP_DEADLINE: Duration = Duration::from_secs(10);
/// The time for a unit of the sampling planner's effort. It spreads checkpoints on the virtual clock.
const EFFORT: Duration = Duration::from_micros(50);
/// The planner is warned this long before its budget ends, to finish its round and hand in.
const HANDING_IN: Duration = Duration::from_micros(200);
const FALLBACK_BUDGET: Duration = Duration::from_millis(2);
const PERCEPTION_RESTARTS: u32 = 3;

/// Puts a driver on `system`, which can hold one.
pub fn install(system: &mut System, setup: &Setup, parts: Parts) -> Driver {
    let ports = Ports::new(system);
    install_on(system, ports, setup, parts)
}

/// The same, on entries that exist.
#[doc(hidden)]
pub fn install_on(system: &mut System, ports: Ports, setup: &Setup, parts: Parts) -> Driver {
    let driver = Driver::new(system, ports, setup);
    let perception = add_perception(system, driver, setup, &parts);
    let performers = add_actions(system, driver, setup);
    for (_, module) in &performers[2..] {
        reads_tracking(system, *module, &driver);
    }
    reads_tracking(system, perception, &driver);
    let [_, _, (_, execute), ..] = performers;
    let plan_trajectory = add_planning(system, driver, setup, &parts, execute);
    let performers = [&performers[..], &[(plan_library::PLAN_TRAJECTORY, plan_trajectory)]].concat();
    driver.agent.staff(system, Driving, &performers);
    add_meta_level(system, driver, setup);

    Driver { planning: Some(plan_trajectory), ..driver }
}

/// A module that is one function of the board and the setup.
fn plain(
    work: fn(&Driver, &Setup, &mut Context) -> Outcome,
    driver: Driver,
    setup: &Setup,
) -> impl FnMut(&mut Context) -> Outcome + Send + use<> {
    let setup = setup.clone();
    move |cx: &mut Context| work(&driver, &setup, cx)
}

fn reads_tracking(system: &mut System, module: ModuleId, driver: &Driver) {
    let Driver { state, trajectory, pace, slowing, pass, road_index, prediction, .. } = *driver;
    system
        .configure(module)
        .reads(state)
        .reads(trajectory)
        .reads(pace)
        .reads(slowing)
        .reads(pass)
        .reads(road_index)
        .reads(prediction);
}

fn add_perception(system: &mut System, driver: Driver, setup: &Setup, parts: &Parts) -> ModuleId {
    let map_road = plain(routing::map_road, driver, setup);
    // An initial value changes nothing, so the first state has to wake it too.
    system
        .module("map-road", map_road)
        .on(driver.road)
        .on(driver.state)
        .reads(driver.road_index)
        .writes(driver.road_index)
        .deadline(MAP_DEADLINE)
        .stateless();

    let (setup, predictor) = (setup.clone(), parts.predictor.clone());
    let make = move || Perception { driver, setup: setup.clone(), predictor: predictor() };
    system
        .module("perception", make())
        .on(driver.state)
        .on(driver.road_index)
        .on(driver.route)
        .on(driver.trajectory)
        .on(driver.hearsay)
        .reads(driver.traffic)
        .reads(driver.foresight)
        .reads(driver.road)
        .reads(driver.mission)
        .reads(driver.restraint)
        .reads(driver.question)
        .reads(driver.top_speed_mps)
        .reads(driver.gap_s)
        .reads(driver.agent.goals)
        .reads(driver.others)
        .reads(driver.situation)
        .writes(driver.others)
        .writes(driver.prediction)
        .writes(driver.situation)
        .writes(driver.pace)
        .deadline(DEADLINE)
        .restart(PERCEPTION_RESTARTS, make)
        .id()
}

/// The last three steer along the trajectory.
fn add_actions(system: &mut System, driver: Driver, setup: &Setup) -> [(&'static str, ModuleId); 5] {
    let Driver { situation, agent, .. } = driver;
    let plan_route = system
        .module(plan_library::PLAN_ROUTE, plain(routing::plan_route, driver, setup))
        .reads(agent.duties)
        .reads(driver.road_index)
        .reads(driver.mission)
        .reads(driver.route)
        .writes(driver.route)
        .deadline(MAP_DEADLINE)
        .stateless()
        .id();
    let execute = system
        .module(plan_library::EXECUTE_TRAJECTORY, plain(execute::execute, driver, setup))
        .on(driver.state)
        .on(driver.prediction)
        .on(driver.slowing)
        .on(driver.pass)
        .reads(agent.duties)
        .reads(driver.assistance)
        .writes(driver.assistance)
        .writes(driver.command)
        .deadline(setup.period)
        .stateless()
        .id();
    let mut adaptation = |name, work| {
        system
            .module(name, plain(work, driver, setup))
            .reads(situation)
            .deadline(DEADLINE)
            .stateless()
            .optional()
            .id()
    };
    let ask = adaptation(plan_library::AGENT_INTERACTION, ask);
    let (slow_down, overtake) = (
        adaptation(plan_library::SLOW_DOWN, slow_down::slow_down),
        adaptation(plan_library::OVERTAKE, overtake::overtake),
    );
    system.configure(ask).writes(driver.question);
    system.configure(slow_down).writes(driver.slowing);
    system.configure(overtake).writes(driver.pass);
    [
        (plan_library::PLAN_ROUTE, plan_route),
        (plan_library::AGENT_INTERACTION, ask),
        (plan_library::EXECUTE_TRAJECTORY, execute),
        (plan_library::SLOW_DOWN, slow_down),
        (plan_library::OVERTAKE, overtake),
    ]
}

fn add_planning(
    system: &mut System,
    driver: Driver,
    setup: &Setup,
    parts: &Parts,
    execute: ModuleId,
) -> ModuleId {
    let (budget, deadline) = (setup.planning_budget, setup.planning_deadline());
    let planner = system
        .module(
            plan_library::PLAN_TRAJECTORY,
            PlanTrajectory::new(driver, setup, budget, execute, Some((parts.planner)())),
        )
        .reads(driver.agent.duties)
        .reads(driver.state)
        .reads(driver.command)
        .reads(driver.road)
        .reads(driver.road_index)
        .reads(driver.route)
        .reads(driver.prediction)
        .reads(driver.pace)
        .reads(driver.restraint)
        .reads(driver.trajectory)
        .writes(driver.trajectory)
        .budget(budget)
        .deadline(deadline)
        .checkpoints((budget.as_nanos() / EFFORT.as_nanos()).max(1) as _)
        .warn_before(deadline - budget.saturating_sub(HANDING_IN))
        .hang_after(3 * deadline)
        .optional()
        .id();
    if setup.start_waits {
        system.configure(planner).controls(execute).controls(planner);
    }
    if setup.fallback {
        let budget = FALLBACK_BUDGET.min(budget);
        system
            .fallback(planner, "plan-fallback", PlanTrajectory::new(driver, setup, budget, execute, None))
            .budget(budget)
            .optional();
    }
    planner
}

fn add_meta_level(system: &mut System, driver: Driver, setup: &Setup) {
    let filter = reactions::filter_readings(system, &driver, setup.vehicle);
    let zones = reactions::speed_zones(system, &driver, setup);
    let (table, own) = (system.reactions(), zones.clone());
    let dispatcher = system
        .module("dispatcher", move |cx: &mut Context| dispatch::dispatch(&driver, &own, cx))
        .on(driver.orders)
        .reads(driver.visit)
        .writes(driver.visit)
        .writes(driver.agent.requests)
        .writes(table)
        .deadline(DEADLINE)
        .stateless()
        .id();
    reactions::guard_table(system, dispatcher, filter, zones);
}
