//! From a lidar's scans to the objects that the driver avoids.

mod objects;

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::{Context, Entry, Failure, Module, ModuleId, Outcome, Saved};
use taktboard_kit::{Assembly, Component, Port};
use taktboard_world::{LidarScan, Object, Point, Rectangle, Traffic};

use self::objects::Surroundings;
use crate::fence::{Fence, edges};
use crate::odometry::Trail;
use crate::route::Course;
use crate::scan::{Ghosts, returns};
use crate::spec::{Lidar, Spec};
use crate::{Estimate, Progress, Settings, bystanders};

const DEADLINE: Duration = Duration::from_millis(200);
/// Standing things matter within this stretch of the route, and this far beside its corridor.
const BEHIND_M: f64 = 2.0;
const AHEAD_M: f64 = 15.0;
const BESIDE_M: f64 = 0.3;
/// In a turn or on a shortcut, all standing things matter that are this near.
const AROUND_M: f64 = 6.0;
/// The driver keeps its distance from objects, and a route may run along a zone. So the object for a zone's edge lies
/// this far inside, and is this thick.
const ZONE_INSET_M: (f64, f64) = (0.15, 0.06);
/// Names from here on are those of such edges.
const FIRST_EDGE: u64 = 1 << 47;

#[derive(Clone, Copy)]
struct Ports {
    estimate: Entry<Estimate>,
    scan: Entry<LidarScan>,
    progress: Entry<Progress>,
    course: Option<Entry<Course>>,
    traffic: Entry<Traffic>,
}

#[derive(Clone)]
struct Detector {
    ports: Ports,
    spec: Spec,
    lidar: Lidar,
    course: Arc<Course>,
    memory: Memory,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Memory {
    trail: Trail,
    scan_version: u64,
    surroundings: Surroundings,
    ghosts: Ghosts,
}

/// Turns a lidar's scans into the objects that the driver avoids.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Obstacles(Settings);

impl Component for Obstacles {
    const NAME: &str = "obstacles";
    const PORTS: &[Port] = &[
        Port::trigger::<Estimate>("estimate", "Where the vehicle is"),
        Port::input::<LidarScan>("scan", "The lidar's turns"),
        Port::input::<Progress>("progress", "How far along the route it is"),
        Port::input::<Course>("course", "A route that replaces the first").optional(),
        Port::output::<Traffic>("traffic", "The objects around"),
    ];

    fn add(self, to: &mut Assembly) -> Result<ModuleId, Failure> {
        let (course, spec) = (self.0.required_course(to)?, self.0.spec);
        let lidar = spec.lidar.clone().ok_or_else(|| Failure::new("its settings have no `lidar`"))?;
        let ports = Ports {
            estimate: to.entry("estimate")?,
            scan: to.entry("scan")?,
            progress: to.entry("progress")?,
            course: to.optional_entry("course")?,
            traffic: to.entry("traffic")?,
        };
        let detector = Detector { ports, spec, lidar, course, memory: Memory::default() };
        let id = to.module(move || detector.clone());
        Ok(to.system().configure(id).deadline(DEADLINE).id())
    }
}

impl Module for Detector {
    fn activate(&mut self, cx: &mut Context) -> Outcome {
        let (ports, body, memory) = (self.ports, &self.spec.vehicle, &mut self.memory);
        let Some(estimate) = cx.read(ports.estimate).filter(|estimate| estimate.heading_error_rad.is_some())
        else {
            *memory = Memory::default();
            return Ok(());
        };
        let state = estimate.state;
        memory.trail.add(state.time_s, body.axle(&state));
        let (Some(scan), Some(stamp), Some(progress)) =
            (cx.read(ports.scan), cx.stamp(ports.scan), cx.read(ports.progress))
        else {
            return Ok(());
        };
        let arrival_s = stamp.origin.as_secs_f64();
        if arrival_s > state.time_s
            || std::mem::replace(&mut memory.scan_version, stamp.version) == stamp.version
        {
            return Ok(());
        }

        // Each point goes on the map from where the vehicle was when it was measured.
        let outside = returns(scan, &self.lidar, body).filter(|it| !it.on_body);
        let placed: Vec<_> =
            outside.filter_map(|it| Some((it, memory.trail.at(arrival_s - it.age_s)?))).collect();
        memory.ghosts.update(scan, placed.iter().copied());
        let real = placed.iter().filter(|(it, _)| !memory.ghosts.contains(it));
        let points = real.map(|(it, pose)| pose.outward(it.point));
        let points: Vec<_> = points.chain(memory.ghosts.thin_things()).collect();
        let time_s = arrival_s - self.lidar.delay_s - scan.turn_s / 2.0;
        let (Some(middle), Some(_)) = (memory.trail.at(time_s), memory.trail.at(time_s - scan.turn_s)) else {
            return Ok(());
        };
        let sensor = middle.outward(Point::new(self.lidar.position_m[0], self.lidar.position_m[1]));
        let (before_m, after_m) = if progress.backward { (AHEAD_M, BEHIND_M) } else { (BEHIND_M, AHEAD_M) };
        let course = ports.course.and_then(|course| cx.read(course)).unwrap_or(&self.course);
        let leg_m = course.leg(progress.along_m).0;
        let stretch_m =
            (progress.along_m - before_m).max(leg_m.start)..(progress.along_m + after_m).min(leg_m.end);
        let reach_m = self.spec.route.corridor_m / 2.0 + BESIDE_M;
        let roams = progress.shortcut || progress.turning.is_some() && !course.turns.is_empty();
        let wary_m = bystanders::reach_m(&self.spec).unwrap_or(0.0).max(reach_m);
        let matters = |point: Point, may_be_person: bool| {
            let reach_m = if may_be_person { wary_m } else { reach_m };
            roams && point.distance(sensor) < AROUND_M
                || course.nearest_within(point, stretch_m.clone()).off_m < reach_m
        };
        let mut objects = memory.surroundings.update(time_s, sensor, &points, matters);
        if !objects.is_empty() && !roams {
            objects.extend(zone_edges(&course.fence, sensor));
        }
        cx.write(ports.traffic, Traffic::new(time_s, objects));
        Ok(())
    }

    fn save(&self, saved: &mut Saved) {
        saved.put(&self.memory);
    }

    fn restore(&mut self, saved: &Saved) -> Outcome {
        saved.get().map(|memory| self.memory = memory)
    }
}

/// The exclusion zones nearby as objects, so that the driver passes an obstacle on the other side.
fn zone_edges(fence: &Fence, sensor: Point) -> impl Iterator<Item = Object> {
    let sides = fence.exclusions().flat_map(|corners| {
        let inwards = edges(corners).map(|[from, to]| from.cross(to)).sum::<f64>().signum();
        edges(corners).map(move |edge| (edge, inwards))
    });
    let near = (FIRST_EDGE..)
        .zip(sides)
        .filter(move |(_, ([from, to], _))| sensor.distance_to_segment(*from, *to) < AHEAD_M);
    near.map(|(id, ([from, to], inwards))| {
        let ((inset_m, width_m), heading_rad) = (ZONE_INSET_M, (to - from).heading_rad());
        let centre =
            from.towards(to, 0.5) + Point::unit(heading_rad).left() * (inwards * (inset_m + width_m / 2.0));
        let length_m = (from.distance(to) - 2.0 * inset_m).max(width_m);
        Object::new(id, Rectangle { centre, heading_rad, length_m, width_m }, Some(0.0))
    })
}
