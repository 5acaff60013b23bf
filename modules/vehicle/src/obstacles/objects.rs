//! Turns points on the map into standing and moving objects.
//!
//! The visible part of a standing thing shifts as the vehicle passes, so a shifting outline proves
//! nothing. A thing moves only if it is where the lidar could see through a moment ago.

use std::collections::{BTreeMap, VecDeque};
use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};
use taktboard_world::{Object, ObjectId, Point, Rectangle};

/// Neighbouring points further apart than this are of different things.
const GAP_M: f64 = 0.3;
/// A longer thing is a wall or a hedge.
const LARGEST_MOVER_M: f64 = 1.2;
/// A leg is thicker than this.
const THINNEST_PERSON_M: f64 = 0.08;
/// Standing things are cut along a fixed grid, so that their pieces stay put and keep their names.
const CELL_M: f64 = 0.6;
/// What stands is remembered this long while it is hidden, since its far side is never in view.
const STANDING_MEMORY_S: f64 = 0.45;
const MOVING_MEMORY_S: f64 = 0.45;
/// The views that are kept, and the sightings over which a velocity is fitted.
const HISTORY: usize = 6;
const BEARINGS: usize = 360;
/// A point this far in front of what was seen before is new.
const NEW_M: f64 = 0.12;
/// Beyond this, a dark thing may give no return, and its first return is no proof of motion.
const SURE_RANGE_M: f64 = 8.0;
const SLOWEST_MOVER_MPS: f64 = 0.25;
/// A track takes a thing this near to where it expects one.
const MATCH_M: f64 = 0.5;
/// The depth given to a thing of which only a face is seen.
const LEAST_SIZE_M: f64 = 0.06;
/// Names from here on are those of cells.
const FIRST_CELL: ObjectId = 1 << 48;

/// How far one scan could see in each direction of the map.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct View {
    sensor: Point,
    ranges_m: Vec<f32>,
}

impl View {
    fn new(sensor: Point, points: &[Point]) -> Self {
        let mut view = Self { sensor, ranges_m: vec![SURE_RANGE_M as f32; BEARINGS] };
        for point in points {
            let bearing = view.bearing(*point);
            view.ranges_m[bearing] = view.ranges_m[bearing].min(point.distance(sensor) as f32);
        }
        view
    }

    fn bearing(&self, point: Point) -> usize {
        ((point - self.sensor).heading_rad().rem_euclid(TAU) / TAU * BEARINGS as f64) as usize % BEARINGS
    }

    fn saw_through(&self, point: Point) -> bool {
        let range_m = point.distance(self.sensor);
        // Wide enough for the error of the pose, which near things feel most.
        let spread = 1 + (0.04 / range_m.max(0.1) / TAU * BEARINGS as f64) as usize;
        let around =
            (0..=2 * spread).map(|offset| (self.bearing(point) + BEARINGS + offset - spread) % BEARINGS);
        around.into_iter().all(|bearing| f64::from(self.ranges_m[bearing]) > range_m + NEW_M)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Track {
    id: ObjectId,
    /// Times and centres, oldest first.
    sightings: VecDeque<(f64, Point)>,
    size_m: f64,
    /// Whether it is in space that was free a moment ago.
    intrudes: bool,
    /// When it last was so in two scans in a row. Once can be an error of the pose, in a swerve.
    moved_s: Option<f64>,
}

impl Track {
    fn velocity(&self) -> Point {
        let ((then_s, from), (now_s, to)) = (self.sightings[0], self.last());
        (to - from) * (1.0 / (now_s - then_s).max(0.1))
    }

    fn last(&self) -> (f64, Point) {
        self.sightings[self.sightings.len() - 1]
    }

    fn expected(&self, time_s: f64) -> Point {
        self.last().1 + self.velocity() * (time_s - self.last().0)
    }

    fn is_moving(&self) -> bool {
        let lately = self.moved_s.is_some_and(|moved_s| self.last().0 - moved_s < MOVING_MEMORY_S);
        lately && self.sightings.len() > 2 && self.velocity().length() > SLOWEST_MOVER_MPS
    }
}

/// What has been seen lately.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Surroundings {
    views: VecDeque<View>,
    tracks: Vec<Track>,
    tracks_made: u64,
    standing: Vec<(f64, Point)>,
}

impl Surroundings {
    /// Takes one scan's points in the order of their bearing. Only standing points that `matter` are kept,
    /// which is also told whether their thing is of a person's size.
    pub fn update(
        &mut self,
        time_s: f64,
        sensor: Point,
        points: &[Point],
        matter: impl Fn(Point, bool) -> bool,
    ) -> Vec<Object> {
        self.tracks.retain(|track| time_s - track.last().0 < MOVING_MEMORY_S);
        let view = View::new(sensor, points);
        self.standing
            .retain(|(seen_s, point)| time_s - seen_s < STANDING_MEMORY_S && !view.saw_through(*point));
        for cluster in clusters(points) {
            let body = enclose(&cluster);
            let size_m = body.length_m.max(body.width_m);
            if size_m <= LARGEST_MOVER_M && self.track(time_s, sensor, &cluster, (body.centre, size_m)) {
                self.standing.retain(|(_, old)| cluster.iter().all(|point| point.distance(*old) > GAP_M));
            } else {
                let may_be_person = (THINNEST_PERSON_M..=LARGEST_MOVER_M).contains(&size_m);
                let kept = cluster.into_iter().filter(|point| matter(*point, may_be_person));
                self.standing.extend(kept.map(|point| (time_s, point)));
            }
        }
        self.views.push_back(view);
        if self.views.len() > HISTORY {
            self.views.pop_front();
        }
        self.moving_objects(time_s).chain(self.standing_objects()).collect()
    }

    /// Follows a cluster, and says whether it moves.
    fn track(&mut self, time_s: f64, sensor: Point, cluster: &[Point], (seen, size_m): (Point, f64)) -> bool {
        // Only the near side is seen, so the middle lies behind it.
        let centre = seen + Point::unit((seen - sensor).heading_rad()) * (size_m / 4.0);
        let miss_m = |track: &Track| track.expected(time_s).distance(centre);
        let free = self
            .tracks
            .iter()
            .enumerate()
            .filter(|(_, track)| track.last().0 < time_s && miss_m(track) < MATCH_M);
        let index =
            free.min_by(|a, b| miss_m(a.1).total_cmp(&miss_m(b.1))).map(|it| it.0).unwrap_or_else(|| {
                self.tracks_made += 1;
                self.tracks.push(Track {
                    id: self.tracks_made,
                    sightings: VecDeque::new(),
                    size_m,
                    intrudes: false,
                    moved_s: None,
                });
                self.tracks.len() - 1
            });
        let track = &mut self.tracks[index];
        track.sightings.push_back((time_s, centre));
        if track.sightings.len() > HISTORY {
            track.sightings.pop_front();
        }
        track.size_m = size_m.max(0.9 * track.size_m);
        let intruders =
            cluster.iter().filter(|point| self.views.iter().any(|view| view.saw_through(**point)));
        let intrudes = 2 * intruders.count() > cluster.len();
        if std::mem::replace(&mut track.intrudes, intrudes) && intrudes {
            track.moved_s = Some(time_s);
        }
        track.is_moving()
    }

    fn moving_objects(&self, time_s: f64) -> impl Iterator<Item = Object> {
        self.tracks.iter().filter(|track| track.is_moving()).map(move |track| {
            let (velocity, size_m) = (track.velocity(), track.size_m);
            let centre = track.expected(time_s);
            let body =
                Rectangle { centre, heading_rad: velocity.heading_rad(), length_m: size_m, width_m: size_m };
            Object::new(track.id, body, Some(velocity.length()))
        })
    }

    fn standing_objects(&self) -> impl Iterator<Item = Object> {
        let mut cells = BTreeMap::<ObjectId, Vec<Point>>::new();
        for (_, point) in &self.standing {
            let index = |metres: f64| (metres / CELL_M).floor() as i64 as u64 & 0xFF_FFFF;
            cells.entry(FIRST_CELL | index(point.x) << 24 | index(point.y)).or_default().push(*point);
        }
        cells.into_iter().map(|(id, points)| Object::new(id, enclose(&points), Some(0.0)))
    }
}

/// The runs of neighbouring points. The last run may go on in the first.
fn clusters(points: &[Point]) -> Vec<Vec<Point>> {
    let mut clusters: Vec<_> =
        points.chunk_by(|a, b| a.distance(*b) <= GAP_M).map(<[Point]>::to_vec).collect();
    if clusters.len() > 1 && points[0].distance(points[points.len() - 1]) <= GAP_M {
        let last = clusters.pop().unwrap_or_default();
        clusters[0].extend(last);
    }
    clusters
}

/// The smallest rectangle around the points, among a few headings.
fn enclose(points: &[Point]) -> Rectangle {
    const HEADINGS: u8 = 12;
    let fitted = |heading_rad: f64| {
        let span = |axis: Point| {
            let along = points.iter().map(|point| axis.dot(*point));
            let (least, most) =
                along.fold((f64::MAX, f64::MIN), |(least, most), at| (least.min(at), most.max(at)));
            (axis * ((least + most) / 2.0), (most - least).max(LEAST_SIZE_M))
        };
        let forward = Point::unit(heading_rad);
        let ((along, length_m), (across, width_m)) = (span(forward), span(forward.left()));
        Rectangle { centre: along + across, heading_rad, length_m, width_m }
    };
    let candidates = (0..HEADINGS).map(|step| fitted(f64::from(step) * TAU / 4.0 / f64::from(HEADINGS)));
    candidates
        .min_by(|a, b| (a.length_m + a.width_m).total_cmp(&(b.length_m + b.width_m)))
        .unwrap_or_default()
}
