//! The extension point for predictors, and the built-in one, which follows the lanes.

use taktboard::{Outcome, Saved};
use taktboard_world::{Point, Road, VehicleState};

use crate::road_index::{RoadIndex, Spot};
use crate::{Afterwards, Footprint, Prediction, Presence, Track, Tuning};

/// The most ways predicted for one object.
const MAX_BRANCHES: usize = 4;
/// The most lanes in one way.
const MAX_LANES: usize = 16;
/// An object that points further off a lane than this, as a sine, does not follow it.
const MAX_ASKEW: f64 = 0.5;
/// A follower heads within 60° of the driven vehicle.
const MIN_FOLLOWING_ALIGNMENT: f64 = 0.5;

/// Says where objects will be when their future is not given.
pub trait Predictor: Send + 'static {
    /// [Adds](Prediction::add) the ways that the scene's tracks may go. Step 0 is the present.
    fn predict(&mut self, scene: &Scene, prediction: &mut Prediction) -> Outcome;

    /// Stores the private state that later answers depend on, for a recording's keyframes.
    fn save(&self, saved: &mut Saved) {
        saved.put(&());
    }

    /// Takes up a state from [`save`](Self::save).
    fn restore(&mut self, _saved: &Saved) -> Outcome {
        Ok(())
    }
}

/// All that a predictor may know.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Scene<'a> {
    /// The driven vehicle.
    pub state: VehicleState,
    /// The objects to predict.
    pub tracks: &'a [Track],
    /// The road.
    pub road: &'a Road,
    /// The driver's parameters.
    pub tuning: &'a Tuning,
    pub(crate) road_index: &'a RoadIndex,
    pub(crate) noise_m: f64,
}

/// Follows each object along every branch of the lanes that it fits, with margins that grow.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LanePredictor;

impl Predictor for LanePredictor {
    fn predict(&mut self, scene: &Scene, prediction: &mut Prediction) -> Outcome {
        let sensing = &scene.tuning.sensing;
        let steps = (sensing.horizon_s / prediction.step_s()).round() as usize;
        let own_forward = Point::unit(scene.state.heading_rad);
        for track in scene.tracks {
            let body = Footprint::from(track.body_at(prediction.start_s()));
            if track.moved_s != Some(track.time_s) && track.acceleration_mps2 < sensing.moving_off_mps2 {
                let body = Footprint::from(track.body);
                let standing = Presence { doubt_m: scene.noise_m as f32, ..Presence::certain(body) };
                match track.may_move_off(&scene.state, sensing) {
                    true => prediction.add(track.id, 0, vec![standing; steps], Afterwards::GoesOn),
                    false => prediction.add(track.id, 0, vec![standing], Afterwards::Stays),
                }
                continue;
            }
            let is_trusted = sensing.trusts_followers && will_keep_behind(scene, track, &body);
            let steps =
                if is_trusted { (sensing.certain_s / prediction.step_s()).ceil() as usize } else { steps };
            let motion = Motion {
                scene,
                track,
                body,
                oncoming: body.forward.dot(own_forward) < 0.0,
                step_s: prediction.step_s(),
                travel_m: travel_m(scene, track, prediction.step_s(), steps),
            };
            let ways = if motion.is_remote() { Vec::new() } else { motion.ways() };
            if ways.is_empty() {
                prediction.add(track.id, 0, motion.free(), Afterwards::GoesOn);
            }
            for way in &ways {
                prediction.add(track.id, 0, motion.along(way, 1.0 / ways.len() as f64), Afterwards::GoesOn);
            }
        }
        Ok(())
    }
}

/// Whether an object follows the driven vehicle, with the room to get down to its speed by firm braking.
fn will_keep_behind(
    Scene { state, tuning, road_index, .. }: &Scene,
    track: &Track,
    body: &Footprint,
) -> bool {
    let (forward, to) = (Point::unit(state.heading_rad), state.position - body.centre);
    // On a common arc, the chord between the two runs in their mean direction.
    let mean = (forward + body.forward) * 0.5;
    let gap_m = mean.dot(to) - body.half_length_m - road_index.vehicle_length_m() / 2.0;
    let closing_mps = (track.speed_mps - state.speed_mps).max(0.0);
    body.forward.dot(forward) > MIN_FOLLOWING_ALIGNMENT
        && mean.cross(to).abs() < 1.5 * body.half_width_m
        && 2.0 * tuning.style.firm_mps2 * gap_m > closing_mps * closing_mps
}

/// The distance covered by each step, with an acceleration that fades and never reverses the object.
fn travel_m(scene: &Scene, track: &Track, step_s: f64, steps: usize) -> Vec<f64> {
    let fade = libm::exp(-step_s / scene.tuning.sensing.acceleration_fade_s);
    let (mut distance_m, mut speed_mps, mut acceleration_mps2) =
        (0.0, track.speed_mps, track.acceleration_mps2);
    let step = |_| {
        let next_mps = speed_mps + acceleration_mps2 * step_s;
        let next_mps = if track.speed_mps < -scene.tuning.sensing.standing_mps {
            next_mps.min(0.0)
        } else {
            next_mps.max(0.0)
        };
        let here_m = distance_m;
        distance_m += (speed_mps + next_mps) / 2.0 * step_s;
        (speed_mps, acceleration_mps2) = (next_mps, acceleration_mps2 * fade);
        here_m
    };
    (0..=steps).map(step).collect()
}

#[derive(Clone)]
struct Way {
    start: Spot,
    lanes: heapless::Vec<usize, MAX_LANES>,
    stations: usize,
}

struct Motion<'a> {
    scene: &'a Scene<'a>,
    track: &'a Track,
    body: Footprint,
    oncoming: bool,
    step_s: f64,
    travel_m: Vec<f64>,
}

impl Motion<'_> {
    fn total_m(&self) -> f64 {
        self.travel_m[self.travel_m.len() - 1]
    }

    /// Too far away for its turns to matter.
    fn is_remote(&self) -> bool {
        let Scene { state, tuning, .. } = self.scene;
        let own_m = (state.speed_mps + tuning.style.town_speed_mps) * tuning.sensing.horizon_s;
        self.body.centre.distance(state.position) > 2.0 * (own_m + self.total_m().abs())
    }

    fn ways(&self) -> Vec<Way> {
        let road_index = self.scene.road_index;
        let wanted = (self.total_m() / road_index.spacing_m) as usize + 2;
        let fits = |spot: &Spot| road_index.station(*spot).forward.cross(self.body.forward).abs() < MAX_ASKEW;
        let found =
            road_index.locate(self.body.centre, self.body.forward, road_index.vehicle_length_m(), None);
        let best_m = found.first().map_or(0.0, |best| best.misfit_m);
        let likely = found
            .iter()
            .filter(|found| found.inside && found.misfit_m <= best_m + self.scene.tuning.sensing.misfit_m);
        let mut ways: Vec<Way> = Vec::new();
        for start in likely.map(|found| found.spot).filter(fits).filter(|_| self.total_m() > 0.0) {
            let linked = |way: &Way| {
                road_index.lanes[start.lane].successors.contains(&way.start.lane)
                    || road_index.lanes[way.start.lane].successors.contains(&start.lane)
            };
            if ways.len() < MAX_BRANCHES && !ways.iter().any(linked) {
                let stations = road_index.lanes[start.lane].stations.len() - start.station;
                ways.push(Way { start, lanes: [start.lane].into_iter().collect(), stations });
            }
        }
        // The shortest way is extended first, so that the nearest forks get the branches.
        let open = |way: &Way| way.stations < wanted && !way.lanes.is_full();
        while let Some(index) =
            (0..ways.len()).filter(|&index| open(&ways[index])).min_by_key(|&index| ways[index].stations)
        {
            let stem = ways[index].clone();
            let mut forks = road_index.lanes[stem.lanes[stem.lanes.len() - 1]].successors.clone();
            forks.sort_by(|a, b| road_index.turn(*a).total_cmp(&road_index.turn(*b)));
            ways[index].stations = wanted;
            for (rank, fork) in forks.into_iter().enumerate() {
                let mut branch =
                    Way { stations: stem.stations + road_index.lanes[fork].stations.len(), ..stem.clone() };
                branch.lanes.push(fork).ok();
                if rank == 0 {
                    ways[index] = branch;
                } else if ways.len() < MAX_BRANCHES {
                    ways.push(branch);
                }
            }
        }
        ways
    }

    fn along(&self, way: &Way, share: f64) -> Vec<Presence> {
        let (road_index, sensing) = (self.scene.road_index, &self.scene.tuning.sensing);
        let first = road_index.station(way.start);
        let from_line = self.body.centre - first.position;
        let (ahead_m, left_m) = (first.forward.dot(from_line), first.forward.cross(from_line));
        let askew = first.forward.cross(self.body.forward);
        let fade = libm::exp(-self.step_s / sensing.drift_fade_s);
        let (mut lane, mut passed, mut left_m, mut askew, mut before_m) = (0, 0, left_m, askew, 0.0);
        let presence = |(step, &travel_m): (usize, &f64)| {
            left_m += askew * (travel_m - std::mem::replace(&mut before_m, travel_m));
            let place = way.start.station as f64 + (ahead_m + travel_m) / road_index.spacing_m;
            let count = |lane: usize| road_index.lanes[way.lanes[lane]].stations.len();
            while lane + 1 < way.lanes.len() && place + 0.5 >= (passed + count(lane)) as f64 {
                (passed, lane) = (passed + count(lane), lane + 1);
            }
            let index = ((place + 0.5) as usize).saturating_sub(passed).min(count(lane) - 1);
            let station = &road_index.lanes[way.lanes[lane]].stations[index];
            let beyond_m = (place - (passed + index) as f64) * road_index.spacing_m;
            let centre = station.position + station.forward * beyond_m + station.forward.left() * left_m;
            let forward = station.forward * (1.0 - askew * askew).sqrt() + station.forward.left() * askew;
            askew *= fade;
            self.presence(step, centre, forward, share)
        };
        self.travel_m.iter().enumerate().map(presence).collect()
    }

    /// Off the lanes, it keeps turning for a moment and then goes straight.
    fn free(&self) -> Vec<Presence> {
        let fade = libm::exp(-self.step_s / self.scene.tuning.sensing.drift_fade_s);
        let (mut centre, mut before_m) = (self.body.centre, 0.0);
        let (mut heading_rad, mut yaw_rate_radps) = (self.track.body.heading_rad, self.track.yaw_rate_radps);
        let presence = |(step, &travel_m): (usize, &f64)| {
            let forward = Point::unit(heading_rad);
            centre = centre + forward * (travel_m - std::mem::replace(&mut before_m, travel_m));
            (heading_rad, yaw_rate_radps) =
                (heading_rad + yaw_rate_radps * self.step_s, yaw_rate_radps * fade);
            self.presence(step, centre, forward, 1.0)
        };
        self.travel_m.iter().enumerate().map(presence).collect()
    }

    fn presence(&self, step: usize, centre: Point, forward: Point, share: f64) -> Presence {
        let (sensing, time_s) = (&self.scene.tuning.sensing, step as f64 * self.step_s);
        let body = Footprint { centre, forward, ..self.body };
        let doubt_m = self.scene.noise_m + sensing.margin_growth_mps * time_s;
        let fade_s = if self.oncoming { sensing.oncoming_fade_s } else { sensing.caution_fade_s };
        let fading = 1.0 / (1.0 + time_s * time_s / (fade_s * fade_s));
        let weight = sensing.caution * fading * fading * share.sqrt();
        let grown =
            Footprint { half_length_m: body.half_length_m + sensing.length_growth_mps * time_s, ..body };
        match time_s <= sensing.certain_s {
            true => Presence { certain: true, ..Presence::likely(body, doubt_m, weight) },
            false => Presence::likely(grown, doubt_m, weight),
        }
    }
}
