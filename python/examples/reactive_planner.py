"""commonroad-reactive-planner 2025.1 behind CommonRoad's planner interface, which it does not offer itself.

    cd python/examples
    takt drive follow --planner-cmd 'python -m taktboard.commonroad reactive_planner:Planner' \\
        --planner-timeout 60s --no-fallback
"""

import numpy as np
from commonroad.planning.planner_interface import TrajectoryPlannerInterface
from commonroad.planning.planning_problem import PlanningProblem
from commonroad.scenario.scenario import Scenario
from commonroad.scenario.trajectory import Trajectory
from commonroad_rp.reactive_planner import ReactivePlanner
from commonroad_rp.utility.config import PlanningConfiguration, ReactivePlannerConfiguration
from commonroad_rp.utility.evaluation import create_full_solution_trajectory
from commonroad_rp.utility.utils_coordinate_system import create_coordinate_system

#: Its coordinate system must begin behind the vehicle, and reach beyond its longest sample.
LEAD_IN, RUN_OUT = 10, 200


class Planner(TrajectoryPlannerInterface):  # type: ignore[misc]
    def __init__(self) -> None:
        self.frame = None

    def plan(self, sc: Scenario, pp: PlanningProblem, ref_path: np.ndarray) -> Trajectory:
        config = ReactivePlannerConfiguration(planning=PlanningConfiguration(dt=sc.dt))
        config.debug.multiproc = False
        config.update(sc, pp)
        if self.frame is None:
            before = ref_path[0] + np.outer(range(-LEAD_IN, 0), ref_path[1] - ref_path[0])
            after = ref_path[-1] + np.outer(range(1, RUN_OUT), ref_path[-1] - ref_path[-2])
            self.frame = create_coordinate_system(np.concatenate([before, ref_path, after]))
        planner = ReactivePlanner(config)
        planner.set_reference_path(coordinate_system=self.frame)
        planner.set_desired_velocity(current_speed=pp.initial_state.velocity)
        # It would choose this mode only after converting the start, and so misread a slow one.
        planner._low_vel_mode = pp.initial_state.velocity < config.planning.low_vel_mode_threshold
        plan = planner.plan()
        if plan is None:
            raise RuntimeError("no sample is feasible")
        return create_full_solution_trajectory(config, plan[0].state_list)
