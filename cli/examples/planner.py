"""A small planner for `takt drive follow --planner-cmd 'python3 cli/examples/planner.py'`.

It keeps its lane by pure pursuit, and its distance to whatever is ahead. `docs/planners.md` describes
the messages.
"""

import json
import math
import sys
from typing import Any

HORIZON_S = 4.0
HEADWAY_S = 1.5
STANDING_GAP_M = 3.0
ACCELERATION_MPS2 = (-6.0, 2.0)
LOOK_AHEAD_S = 0.8
MAX_LANELETS = 8

Message = dict[str, Any]
Point = tuple[float, float]
State = list[float]


def centre_line(lanelet: Message) -> list[Point]:
    bounds = zip(lanelet["left"], lanelet["right"], strict=True)
    return [((a["x"] + b["x"]) / 2, (a["y"] + b["y"]) / 2) for a, b in bounds]


def seen_from(state: State, point: Point) -> Point:
    """How far ahead and to the left a point lies."""
    dx, dy, heading = point[0] - state[0], point[1] - state[1], state[2]
    return dx * math.cos(heading) + dy * math.sin(heading), dy * math.cos(heading) - dx * math.sin(heading)


def lane_ahead(road: Message, state: State) -> list[Point]:
    """The nearest lanelet that runs our way, and its first successors."""

    def distance(lanelet: Message) -> float:
        points = [seen_from(state, point) for point in centre_line(lanelet)]
        passing = [a for a, b in zip(points, points[1:], strict=False) if a[0] <= 0 < b[0]]
        return min((abs(left) + 0.1 * abs(ahead) for ahead, left in passing), default=math.inf)

    by_id = {lanelet["id"]: lanelet for lanelet in road["lanelets"]}
    chain = [min(by_id.values(), key=distance)]
    while len(chain) < MAX_LANELETS and chain[-1]["successors"] and chain[-1]["successors"][0] in by_id:
        chain.append(by_id[chain[-1]["successors"][0]])
    line = [point for lanelet in chain for point in centre_line(lanelet)]
    return line[min(range(len(line)), key=lambda index: math.dist(line[index], state[:2])) :]


def gap_m(vehicle: Message, request: Message, state: State, step: int) -> float:
    """From our bumper to the nearest obstacle in our way."""
    gap = math.inf
    for obstacle in request["obstacles"]:
        index, boxes = step - obstacle["first_step"], obstacle["boxes"]
        if 0 <= index and (index < len(boxes) or obstacle["stays"]):
            x, y, _, length, width = boxes[min(index, len(boxes) - 1)]
            ahead, left = seen_from(state, (x, y))
            if ahead > 0 and abs(left) < (width + vehicle["width_m"]) / 2:
                gap = min(gap, ahead - (length + vehicle["length_m"]) / 2)
    return gap


def plan(greeting: Message, request: Message) -> list[State]:
    vehicle, dt = greeting["vehicle"], greeting["step_s"]
    wheelbase, turn = vehicle["wheelbase_m"], vehicle["max_steering_rate_radps"] * dt
    states: list[State] = [request["start"]]
    lane = lane_ahead(greeting["road"], states[0])
    for step in range(round(HORIZON_S / dt)):
        x, y, heading, speed, steering = state = states[-1]
        while len(lane) > 1 and seen_from(state, lane[0])[0] < max(speed * LOOK_AHEAD_S, 2 * wheelbase):
            lane.pop(0)
        ahead, left = seen_from(state, lane[0])
        wanted = math.atan2(2 * wheelbase * left, ahead**2 + left**2)
        steering += min(max(wanted - steering, -turn), turn)

        safe_speed = max(gap_m(vehicle, request, state, step) - STANDING_GAP_M, 0) / HEADWAY_S
        change = 2 * (min(request["cruise_speed_mps"], safe_speed) - speed)
        speed = max(speed + min(max(change, ACCELERATION_MPS2[0]), ACCELERATION_MPS2[1]) * dt, 0)
        heading += speed * math.tan(steering) / wheelbase * dt
        x, y = x + speed * math.cos(heading) * dt, y + speed * math.sin(heading) * dt
        states.append([x, y, heading, speed, steering])
    return states


def main() -> None:
    greeting = json.loads(sys.stdin.readline())
    print("{}", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"id": request["id"], "states": plan(greeting, request)}), flush=True)


if __name__ == "__main__":
    main()
