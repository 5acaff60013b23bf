"""rclpy on Fast DDS, Cyclone DDS, and the bags of PyPI's rosbags."""

import json
import math
import subprocess
import sys
import time
from pathlib import Path

import numpy
import pytest
import rclpy
from conftest import START, TAKT, eventually
from cyclonedds.core import Policy, Qos
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct, make_idl_struct, types
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, Twist
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as NavPath
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import Imu, LaserScan, NavSatFix
from std_msgs.msg import Float64

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STEER = """
import sys, time, rclpy
from geometry_msgs.msg import Twist
rclpy.init()
publisher, twist = rclpy.create_node("steer").create_publisher(Twist, "cmd_vel", 10), Twist()
twist.linear.x = 1.0
while True:
    publisher.publish(twist)
    time.sleep(0.05)
"""


@pytest.fixture
def node():
    rclpy.init()
    yield rclpy.create_node("test")
    rclpy.shutdown()


def listen(node, topics, holds):
    """Returns the newest message of each topic, once all have come and they fit `holds`."""
    newest = {}
    for name, (kind, qos) in topics.items():
        node.create_subscription(kind, name, lambda message, name=name: newest.update({name: message}), qos)

    def look():
        for _ in range(50):
            rclpy.spin_once(node, timeout_sec=0)
        return len(newest) == len(topics) and holds(newest)

    eventually(look)
    return newest


def struct(name, **fields) -> IdlStruct:
    package, own = name.split("/")
    return make_idl_struct(own, f"{package}::msg::dds_::{own}_", fields)


def from_cyclone(name, kind, *policies):
    participant = DomainParticipant()
    reader = DataReader(participant, Topic(participant, f"rt/{name}", kind), Qos(*policies))
    return eventually(lambda: [it for it in reader.take(10) if isinstance(it, kind)])[-1]


def doubles(names):
    return {name: types.float64 for name in names.split()}


HEADER = {"sec": types.int32, "nanosec": types.uint32, "frame": str}
TRANSFORM = struct("geometry_msgs/TransformStamped", **HEADER, child=str, **doubles("x y z i j k w"))
TF = struct("tf2_msgs/TFMessage", transforms=types.sequence[TRANSFORM])
FIX = struct(
    "sensor_msgs/NavSatFix",
    **HEADER,
    status=types.int8,
    service=types.uint16,
    **doubles("latitude longitude altitude"),
    covariance=types.array[types.float64, 9],
    covariance_type=types.uint8,
)


def sockets():
    lines = subprocess.run(["ss", "-Htuanp"], capture_output=True, text=True, check=True).stdout.splitlines()
    return [line.split()[4] for line in lines if '"takt' in line]


def test_both_dds_see_the_car_and_nothing_but_loopback_is_open(garage, node):
    garage.car("[ros2]\n")
    rig = garage.drive("--wall", "6")
    topics = {
        "odom": (Odometry, 10),
        "scan": (LaserScan, qos_profile_sensor_data),
        "fix": (NavSatFix, 10),
        "imu": (Imu, qos_profile_sensor_data),
        "path": (NavPath, LATCHED),
        "diagnostics": (DiagnosticArray, 10),
    }
    seen = listen(node, topics, lambda seen: seen["odom"].pose.pose.position.y > 3)
    odom, scan, fix, imu = (seen[name] for name in ["odom", "scan", "fix", "imu"])
    pose = odom.pose.pose
    assert (odom.header.frame_id, odom.child_frame_id) == ("odom", "base_link")
    assert all(abs(it.header.stamp.sec - time.time()) < 5 for it in [odom, scan, fix, imu])
    assert abs(pose.position.x) < 0.3 and odom.twist.twist.linear.x > 0.1
    assert 2 * math.atan2(pose.orientation.z, pose.orientation.w) == pytest.approx(math.pi / 2, abs=0.2)
    assert (fix.latitude - START[0]) * 111_200 == pytest.approx(pose.position.y, abs=1)
    assert fix.status.status == 2 and imu.linear_acceleration.z == pytest.approx(9.8, abs=1.5)
    assert min(scan.ranges[:3]) + pose.position.y == pytest.approx(6, abs=1)
    assert seen["path"].poses[-1].pose.position.y == pytest.approx(33.36, abs=0.1)
    assert seen["diagnostics"].status[0].message.startswith("Auto")
    assert not node.get_subscriptions_info_by_topic("/cmd_vel")

    assert from_cyclone("fix", FIX).longitude == pytest.approx(START[1], abs=1e-5)
    (moving,) = from_cyclone("tf", TF).transforms
    assert (moving.frame, moving.child) == ("odom", "base_link") and 3 < moving.y < 7
    fixed = from_cyclone("tf_static", TF, Policy.Durability.TransientLocal, Policy.Reliability.Reliable(0))
    assert {it.child for it in fixed.transforms} == {"odom", "laser", "gps", "imu_link"}
    assert sockets() and all(address.startswith("127.0.0.1:") for address in sockets())

    garage.end(rig)
    garage.takt("replay", "run.mcap")
    garage.takt("export", "run.mcap", "--format", "ros2", "-o", "bag")
    with AnyReader([garage.path / "bag"]) as bag:
        last = {topic.topic: bag.deserialize(data, topic.msgtype) for topic, _, data in bag.messages()}
    assert set(last) == {f"/{name}" for name in [*topics, "tf", "tf_static"]}
    assert last["/odom"].pose.pose.position.y > 3 and len(last["/scan"].ranges) == len(scan.ranges)
    assert "not empty" in garage.takt("export", "run.mcap", "--format", "ros2", "-o", "bag", status=2)


def test_cmd_vel_drives_until_the_veto_and_a_dead_node_stops_the_car(garage):
    garage.car("[ros2]\ncmd_vel = true\n")
    rig = garage.drive("--wall", "8")

    def status(holds):
        return eventually(lambda: (it := garage.status()).get("mode") == "auto" and holds(it) and it)

    steer = garage.start(sys.executable, "-c", STEER)
    status(lambda it: (it["position"]["lat"] - START[0]) * 111_200 > 3.5)
    steer.kill()
    status(lambda it: abs(it["speed_mps"]) < 0.05)
    garage.start(sys.executable, "-c", STEER)
    status(lambda it: it["speed_mps"] > 0.5)
    stood = status(lambda it: abs(it["speed_mps"]) < 0.05 and "blocked" in it["headline"])
    assert 6.5 < (stood["position"]["lat"] - START[0]) * 111_200 < 8
    assert json.loads(garage.end(rig))["clearance_m"] > 0.05

    times = [row["time_s"] for row in garage.rows("cmd_vel")]
    last_s = max(zip(times, times[1:], strict=False), key=lambda pair: pair[1] - pair[0])[0]
    speeds = [(row["time_s"], row["value"]["drive"]["speed_mps"]) for row in garage.rows("motor-command")
              if "drive" in row["value"]]  # fmt: skip
    braked_s = next(time_s for time_s, speed in speeds if time_s > last_s and speed < 0.9)
    print(f"it braked {braked_s - last_s:.3f} s after the last cmd_vel")
    assert 0.2 <= braked_s - last_s < 0.6
    garage.takt("replay", "run.mcap")


SYSTEM = """
version = 1
tick = "10ms"

[entries]
wish = "data"
target = "f64"
smooth = "f64"

[sources.in]
component = "{source}"
ports = {{ output = ["wish", "target"] }}
settings.topics.wish = {{ type = "{wish}" }}
settings.topics.target = {{ topic = "/cmd_vel", type = "geometry_msgs/msg/Twist", field = "linear.x" }}
{settings}

[modules.filter]
component = "rate-limit"
ports = {{ input = "target", output = "smooth" }}
settings = {{ rate = 100.0 }}
"""
PUBLISHER = """
[modules.out]
component = "ros2-publisher"
ports = { input = ["smooth", "wish", "target"] }
settings.namespace = "tank"
settings.topics.wish = { type = "geometry_msgs/msg/Twist", qos = { durability = "transient_local" } }
settings.topics.target = { type = "geometry_msgs/msg/PointStamped", field = "point.y", frame = "lid" }
"""


def test_any_entry_goes_both_ways_and_the_run_replays_without_the_peer(garage, node):
    text = SYSTEM.format(source="ros2-subscriber", wish="geometry_msgs/Twist", settings="") + PUBLISHER
    (garage.path / "system.toml").write_text(text)
    run, twist = garage.start(TAKT, "run", "system.toml", "--record", "run.mcap"), Twist()
    twist.linear.x, twist.angular.z = 0.75, math.inf
    publishers = [node.create_publisher(Twist, name, 10) for name in ["wish", "cmd_vel"]]
    node.create_timer(0.05, lambda: [publisher.publish(twist) for publisher in publishers])
    topics = {"tank/smooth": (Float64, 10), "tank/wish": (Twist, LATCHED), "tank/target": (PointStamped, 10)}
    seen = listen(node, topics, lambda seen: seen["tank/smooth"].data == 0.75)
    assert seen["tank/wish"] == twist
    assert (seen["tank/target"].point.y, seen["tank/target"].header.frame_id) == (0.75, "lid")
    garage.end(run)
    assert "identical" in garage.takt("replay", "run.mcap").lower()

    (garage.path / "system.toml").write_text(text.replace("linear.x", "linear.w"))
    assert "no `field` `w`" in garage.takt("check", "system.toml", status=2)


LISTEN = """
import time, rclpy
from std_msgs.msg import Float64
rclpy.init()
node, end = rclpy.create_node("far"), time.monotonic() + 60
node.create_subscription(Float64, "level", lambda message: exit(print(message.data)), 10)
while time.monotonic() < end:
    rclpy.spin_once(node, timeout_sec=0.1)
"""
LEVEL = """
version = 1
tick = "10ms"

[entries]
level = "f64"

[sources.signal]
component = "signal"
ports = { output = "level" }
settings = { shape = "constant", amplitude = 0.5 }

[modules.out]
component = "ros2-publisher"
ports = { input = ["level"] }
"""


@pytest.fixture
def other_host(garage):
    """A second namespace behind the interface `lan`, and the words that run a command there."""
    host = garage.start("unshare", "--net", "sh", "-c", "echo && exec sleep 300")
    host.stdout.readline()
    there = ["nsenter", f"--net=/proc/{host.pid}/ns/net"]
    if subprocess.run(
        ["ip", "link", "add", "lan", "type", "veth", "peer", "name", "far", "netns", str(host.pid)]
    ).returncode:
        pytest.skip("this kernel has no veth")
    for prefix, name, address in [([], "lan", "192.0.2.1/24"), (there, "far", "192.0.2.2/24")]:
        setup = f"ip address add {address} dev {name} && ip link set {name} up && ip link set lo up"
        subprocess.run([*prefix, "sh", "-c", f"{setup} && ip route add default dev {name}"], check=True)
    yield there
    subprocess.run(["ip", "link", "delete", "lan"], check=True)


def test_another_host_hears_only_if_its_interface_is_named(garage, node, other_host):
    far = garage.start(*other_host, sys.executable, "-c", LISTEN)
    (garage.path / "system.toml").write_text(LEVEL)
    run = garage.start(TAKT, "run", "system.toml")
    listen(node, {"level": (Float64, 10)}, lambda seen: seen["level"].data == 0.5)
    time.sleep(2)
    assert far.poll() is None and all(address.startswith("127.0.0.1:") for address in sockets())
    garage.end(run)

    (garage.path / "system.toml").write_text(LEVEL + 'settings.interface = "lan"\n')
    garage.start(TAKT, "run", "system.toml")
    assert far.stdout.readline().strip() == "0.5"


def test_a_bag_with_a_message_of_ones_own_feeds_the_virtual_clock(garage):
    definition, store = "string name\nint16[] ticks\n", get_typestore(Stores.ROS2_JAZZY)
    store.register(get_types_from_msg(definition, "own/msg/Wheel"))
    (garage.path / "own/msg").mkdir(parents=True)
    (garage.path / "own/msg/Wheel.msg").write_text(definition)
    vector, names = store.types["geometry_msgs/msg/Vector3"], ["own/msg/Wheel", "geometry_msgs/msg/Twist"]
    with Writer(garage.path / "bag", version=8) as bag:
        topics = [
            bag.add_connection(topic, name, typestore=store)
            for topic, name in zip(["/wish", "/cmd_vel"], names, strict=True)
        ]
        for step in range(5):
            wheel = store.types[names[0]]("left", numpy.array([step, -step], dtype="int16"))
            twist = store.types[names[1]](vector(step / 4, 0, 0), vector(0, 0, 0))
            for topic, message in zip(topics, [wheel, twist], strict=True):
                bag.write(topic, 10**18 + step * 500_000_000, store.serialize_cdr(message, topic.msgtype))
    settings = 'settings.bag = "bag"\nsettings.messages = ["."]'
    text = SYSTEM.format(source="rosbag2", wish="own/msg/Wheel", settings=settings)
    (garage.path / "system.toml").write_text(text)
    garage.takt("run", "system.toml", "--clock", "virtual", "--for", "3s", "--record", "run.mcap")
    rows = garage.rows("wish")
    assert [row["value"] for row in rows] == [{"name": "left", "ticks": [it, -it]} for it in range(5)]
    assert [row["time_s"] for row in rows] == pytest.approx([0, 0.5, 1, 1.5, 2], abs=0.015)

    garage.takt("export", "run.mcap", "--format", "ros2", "-o", "out")
    with AnyReader([garage.path / "out"]) as bag:
        last = {topic.topic: bag.deserialize(data, topic.msgtype).data for topic, _, data in bag.messages()}
    assert last["/target"] == 1 and json.loads(last["/wish"]) == rows[-1]["value"]
    (garage.path / "system.toml").write_text(text.replace("/cmd_vel", "/cmd"))
    assert "has no /cmd" in garage.takt("run", "system.toml", "--clock", "virtual", "--for", "1s", status=2)


def test_the_built_in_messages_are_those_of_ros():
    store = get_typestore(Stores.ROS2_JAZZY)
    for part in (Path(__file__).parents[2] / "ros/src/builtin.msg").read_text().split("MSG: ")[1:]:
        name, text = part.replace("/", "/msg/", 1).split("\n", 1)
        assert not text or get_types_from_msg(text, name)[name][1] == store.fielddefs[name][1], name
