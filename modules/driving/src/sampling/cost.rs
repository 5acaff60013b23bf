//! What a rollout costs. Costs only ever grow along a rollout, so a loser can be dropped early.

use super::control::{Inputs, Motion};
use super::guide::FAR;
use super::lanes::{Floats, Pair};
use super::rollout::{Lookup, Rails, RolloutInputs, Score};
use crate::Request;
use crate::prediction::{BLOCK_STEPS, FOLLOWED_ALIGNMENT};
use crate::tuning::Costs;
use crate::warm_start::Manoeuvre;

/// A collision at the horizon. One right away costs twice as much. Both outweigh any miss.
const CRASH: f32 = 50_000.0;
/// A miss by more vehicle lengths than this is no worse.
const MAX_MISS_LENGTHS: f32 = 20.0;
/// Straying from a lure by more vehicle lengths than this is no worse.
const MAX_STRAY_LENGTHS: f32 = 3.0;
/// Standing where the vehicle could crawl costs this share of standing where it could cruise.
const CRAWL_WEIGHT: f32 = 0.7;
/// A miss of 1 m/s counts as one of this many metres.
pub(super) const MISS_SPEED_S: f32 = 1.0;
/// The estimate of the distance to a wall may be short by this share of the vehicle's width.
const WALL_DOUBT_WIDTHS: f32 = 0.05;
/// The most that nearness costs in a second, so that no guess outweighs a sure collision.
const MAX_RISK: f32 = CRASH / 6.0;
/// Deep inside a likely object, nearness counts as at most this multiple of touching it.
pub(super) const MAX_NEARNESS: f32 = 2.0;
/// The least gap is kept to a guess for this long. Later there is time to guess again.
const BINDING_GUESS_S: f32 = 2.0;
/// A leader is seen within this many vehicle lengths beyond the gap that is wanted.
const CLOSE_LENGTHS: f32 = 5.5;
/// For closeness, an object is ahead if its centre is within this many vehicle widths to the side.
const AHEAD_WIDTHS: f32 = 1.75;

/// In a lenient search, any contact counts as at least this deep.
pub(super) const GRAZE_WIDTHS: f32 = 0.05;

/// The costs of a lenient search, which is after any way to the destination, however uncomfortable.
pub(super) fn lenient(costs: &Costs) -> Costs {
    let ease = costs.leniency;
    Costs {
        speed: ease * costs.speed,
        speeding: ease * costs.speeding,
        acceleration: ease * costs.acceleration,
        harshness: ease * costs.harshness,
        cornering: ease * costs.cornering,
        steering: ease * costs.steering,
        offset: ease * costs.offset,
        drift: ease * costs.drift,
        closeness: ease * costs.closeness,
        brink: ease * costs.brink,
        wall: ease * costs.wall,
        nearness: ease * costs.nearness,
        tailgating: ease * costs.tailgating,
        miss: costs.lenient_miss,
        miss_length: costs.lenient_miss_length,
        ..*costs
    }
}

/// What a collision at `step` costs: much less after the destination than before.
pub(super) fn crash_cost(inputs: &RolloutInputs, step: usize, speed_mps: f32, arrival: Option<usize>) -> f32 {
    let costs = &inputs.request.tuning.costs;
    let share = |from: usize| 2.0 - (step - from) as f32 / inputs.steps as f32;
    // Of two collisions at one step, the slower is the lesser.
    let impact = speed_mps.abs() / inputs.request.vehicle.max_speed_mps as f32 / inputs.steps as f32;
    arrival
        .filter(|arrival| *arrival < step)
        .map_or(CRASH * (share(0) + 2.0 * impact), |arrival| costs.aftermath * share(arrival))
}

/// How each candidate lies on its guide.
pub(super) struct Fit<F> {
    /// The estimated distance to the nearest wall.
    pub wall_m: F,
    /// At the rear axle and at the nose: the direction of the guide, and the room to the left and the right.
    pub sides: [(Pair<F>, [F; 2]); 2],
    /// How far left of the centre line the body's centre is.
    pub offset_m: F,
}

/// The traffic around each candidate.
pub(super) struct Surroundings<F> {
    /// The cost rate of nearness to it.
    pub risk: F,
    /// How deep a certain object is struck.
    pub overlap_m: F,
    /// To whatever is straight ahead, or `FAR`, and the speed of that.
    pub gap_m: F,
    pub leader_mps: F,
    /// To the vehicle that the rule on gaps is about, or `FAR`.
    pub headway_m: F,
}

/// Each candidate's record so far.
pub(super) struct Marks<F: Floats> {
    pub running: F::Mask,
    cost: F,
    steps: F,
    crashed: F::Mask,
    /// The step of arrival, or `FAR`.
    arrival: F,
    /// The least distance from the target within its window.
    miss_m: F,
    missed: F::Mask,
    /// The greatest distance from a wall so far, up to zero. A vehicle that starts over a line may stay there.
    wall_floor_m: F,
    /// The part of the cost that is for breaches.
    pub fines: F,
}

impl<F: Floats> Marks<F> {
    #[inline(always)]
    pub fn arrived(&self) -> F::Mask {
        self.arrival.under(FAR)
    }

    #[inline(always)]
    pub fn score(&self, lane: usize) -> Score {
        let (one, arrival) = (self.cost.all(1.0), self.arrival.values()[lane]);
        Score {
            cost: self.cost.values()[lane],
            steps: self.steps.values()[lane] as usize,
            crashed: one.only(self.crashed).values()[lane] > 0.0,
            arrival: (arrival < FAR).then_some(arrival as usize),
            missed: one.only(self.missed).values()[lane] > 0.0,
            lawless: self.fines.values()[lane] > 0.0,
            runs_red: false,
        }
    }
}

/// A batch's targets as vectors, and the constants of the costs.
pub(super) struct Scorer<'a, F: Floats> {
    inputs: &'a RolloutInputs<'a>,
    costs: Costs,
    zero: F,
    window_s: [F; 2],
    boxed: F::Mask,
    due: F::Mask,
    /// Whether the target is due, and the last trajectory has not given it up.
    has_timetable: F::Mask,
    centre: Pair<F>,
    forward: Pair<F>,
    half_size_m: [F; 2],
    sample: F,
    half_samples: F,
    offset_m: F,
    speeds_mps: [F; 2],
    heading: Pair<F>,
    alignment: [F; 2],
    toll: F,
    cruise_mps: F,
    road_end: F,
    step_s: f32,
    spacing_m: f32,
    to_centre_m: f32,
    half_length_m: f32,
    half_width_m: f32,
}

impl<'a, F: Floats> Scorer<'a, F> {
    #[inline(always)]
    pub fn new(zero: F, inputs: &'a RolloutInputs<'a>, batch: &[Manoeuvre]) -> Self {
        macro_rules! load {
            ($list:ident $($path:tt)*) => { zero.each(|i| inputs.$list[batch[i].guide]$($path)*.into()) };
        }
        let vehicle = inputs.request.vehicle;
        let given_up = inputs.request.previous.is_some_and(|previous| previous.falls_short);
        Self {
            inputs,
            costs: inputs.costs,
            zero,
            window_s: [load!(targets.window_s[0]), load!(targets.window_s[1])],
            boxed: load!(targets.boxed).over(0.0),
            due: load!(targets.due).over(0.0),
            has_timetable: load!(targets.due).over(if given_up { 1.0 } else { 0.0 }),
            centre: Pair { x: load!(targets.centre[0]), y: load!(targets.centre[1]) },
            forward: Pair { x: load!(targets.forward[0]), y: load!(targets.forward[1]) },
            half_size_m: [load!(targets.half_size_m[0]), load!(targets.half_size_m[1])],
            sample: load!(targets.sample),
            half_samples: load!(targets.half_samples),
            offset_m: load!(targets.offset_m),
            speeds_mps: [load!(targets.speeds_mps[0]), load!(targets.speeds_mps[1])],
            heading: Pair { x: load!(targets.heading[0]), y: load!(targets.heading[1]) },
            alignment: [load!(targets.alignment[0]), load!(targets.alignment[1])],
            toll: load!(targets.toll),
            cruise_mps: load!(targets.cruise_mps).least(load!(targets.timely_mps)),
            road_end: load!(guides.end),
            step_s: inputs.request.step_s as f32,
            spacing_m: inputs.request.road_index.spacing_m as f32,
            to_centre_m: vehicle.rear_axle_to_centre_m as f32,
            half_length_m: vehicle.length_m as f32 / 2.0,
            half_width_m: vehicle.width_m as f32 / 2.0,
        }
    }

    #[inline(always)]
    pub fn start(&self) -> Marks<F> {
        let (zero, never) = (self.zero, self.zero.under(0.0));
        Marks {
            running: !never,
            // A lenient search has no use for a guide that cannot arrive.
            cost: if self.inputs.lenient { self.toll * 1e3 } else { self.toll },
            steps: zero,
            crashed: never,
            arrival: zero.all(FAR),
            miss_m: zero.all(FAR),
            missed: !self.toll.under(self.inputs.request.tuning.costs.miss),
            wall_floor_m: zero.all(-FAR),
            fines: zero,
        }
    }

    /// Estimates the distance to the nearest wall from the room at the rear axle and at the nose.
    #[inline(always)]
    pub fn fit(&self, motion: &Motion<F>, rails: &Rails<F>, here: &Lookup<F>, place: F) -> Fit<F> {
        let nose_m = self.to_centre_m + self.half_length_m;
        let nose_place = place + here.forward.dot(motion.forward) * (nose_m / self.spacing_m);
        let (nose, there) = (motion.rear.moved(motion.forward, self.zero.all(nose_m)), rails.at(nose_place));
        let (rear_left_m, rear) = self.room_m(here, motion.rear, motion);
        let (nose_left_m, front) = self.room_m(&there, nose, motion);
        let beside_m = rear[0].least(rear[1]).least(front[0].least(front[1]));
        // The centre lies on the chord between the two, from which a bend's line bulges away.
        let share = self.to_centre_m / nose_m;
        let bulge_m = here.forward.cross(there.forward) * (share * (1.0 - share) * nose_m / 2.0);
        Fit {
            wall_m: beside_m.least((self.road_end - nose_place) * self.spacing_m),
            sides: [(here.forward, rear), (there.forward, front)],
            offset_m: rear_left_m * (1.0 - share) + nose_left_m * share + bulge_m,
        }
    }

    #[inline(always)]
    pub fn is_off_road(&self, marks: &mut Marks<F>, wall_m: F) -> F::Mask {
        marks.wall_floor_m = marks.wall_floor_m.most(wall_m.at_most(0.0));
        wall_m.below(marks.wall_floor_m - 2.0 * WALL_DOUBT_WIDTHS * self.half_width_m)
    }

    /// How far left of a sample `point` is, and the room that leaves the body on each side.
    #[inline(always)]
    fn room_m(&self, sample: &Lookup<F>, point: Pair<F>, motion: &Motion<F>) -> (F, [F; 2]) {
        let left_m = sample.forward.cross(point.minus(sample.position));
        let reach_m = sample.forward.dot(motion.forward).abs() * self.half_width_m;
        (left_m, [sample.room_m[0] - left_m - reach_m, sample.room_m[1] + left_m - reach_m])
    }

    /// Lists the courses that a running candidate could come near during `block`.
    #[inline(always)]
    pub fn find_nearby(&self, motion: &Motion<F>, running: F::Mask, block: usize, nearby: &mut Vec<u32>) {
        let Request { prediction, tuning, vehicle, .. } = self.inputs.request;
        let block_s = BLOCK_STEPS as f32 * self.step_s;
        let gain_mps = vehicle.max_acceleration_mps2 as f32 * block_s;
        let style = &tuning.style;
        let body_m = self.to_centre_m
            + (1.0 + CLOSE_LENGTHS) * vehicle.length_m as f32
            + (style.standstill_gap_m + style.object_margin_m) as f32;
        let speed = motion.speed_mps.abs();
        let reach_m = (speed + gain_mps / 2.0) * block_s + (speed + gain_mps) * style.gap_s as f32 + body_m;
        nearby.clear();
        for &index in self.inputs.courses {
            if let Some(&(centre, radius_m)) = prediction.courses()[index as usize].disc(block) {
                let to = self.splat(centre - self.inputs.origin).minus(motion.rear);
                if F::any(running & to.dot(to).below((reach_m + 1.5 * radius_m as f32).squared())) {
                    nearby.push(index);
                }
            }
        }
    }

    #[inline(always)]
    fn splat(&self, point: taktboard_world::Point) -> Pair<F> {
        Pair { x: self.zero.all(point.x as f32), y: self.zero.all(point.y as f32) }
    }

    /// The traffic at a rollout's `step`, by the separating-axis test.
    #[inline(always)]
    pub fn traffic(
        &self,
        motion: &Motion<F>,
        running: F::Mask,
        step: usize,
        nearby: &[u32],
    ) -> Surroundings<F> {
        let Request { prediction, tuning, start, .. } = self.inputs.request;
        let style = &tuning.style;
        let centre = motion.rear.moved(motion.forward, self.zero.all(self.to_centre_m));
        let wanted_gap_m = motion.speed_mps.abs() * style.gap_s as f32 + style.standstill_gap_m as f32;
        // What is further may be in `nearby` only for another candidate's sake, so it must not count.
        let sight_m = wanted_gap_m + 2.0 * CLOSE_LENGTHS * self.half_length_m;
        let (mut nearness, mut overlap_m, mut leader_mps) = (self.zero, self.zero, self.zero);
        let (mut gap_m, mut headway_m) = (self.zero.all(FAR), self.zero.all(FAR));
        let (is_soon, step) =
            (step as f32 * self.step_s <= BINDING_GUESS_S, prediction.step_at(start.time_s) + step);
        for &index in nearby {
            let course = &prediction.courses()[index as usize];
            let Some(presence) = course.at(step) else { continue };
            let body = &presence.body;
            let (length_m, width_m) = (body.half_length_m as f32, body.half_width_m as f32);
            let margin_m = style.object_margin_m as f32 + presence.doubt_m;
            let (to, forward) =
                (self.splat(body.centre - self.inputs.origin).minus(centre), self.splat(body.forward));
            let (alignment, sin) = (motion.forward.dot(forward), motion.forward.cross(forward).abs());
            let cos = alignment.abs();
            let across_m =
                motion.forward.cross(to).abs() - sin * length_m - cos * width_m - self.half_width_m;
            if !F::any(running & across_m.under(margin_m)) {
                continue;
            }
            let ahead_m = motion.forward.dot(to);
            let along_m = ahead_m.abs() - cos * length_m - sin * width_m - self.half_length_m;
            let its_along_m =
                forward.dot(to).abs() - cos * self.half_length_m - sin * self.half_width_m - length_m;
            let its_across_m =
                forward.cross(to).abs() - sin * self.half_length_m - cos * self.half_width_m - width_m;
            let apart_m = along_m.most(across_m).most(its_along_m.most(its_across_m));
            let depth = (apart_m * (-1.0 / margin_m) + 1.0).at_least(0.0).at_most(MAX_NEARNESS);
            nearness = nearness + depth.squared() * presence.weight;
            let leads =
                ahead_m.over(0.0) & across_m.under(0.0) & alignment.over(0.5) & along_m.below(sight_m);
            if F::any(leads) {
                let moved =
                    course.at(step + 1).map_or(0.0, |next| body.forward.dot(next.body.centre - body.centre));
                leader_mps = F::select(
                    leads & along_m.below(gap_m),
                    alignment * (moved.max(0.0) as f32 / self.step_s),
                    leader_mps,
                );
                gap_m = F::select(leads, gap_m.least(along_m), gap_m);
            }
            if presence.certain || is_soon {
                let in_line = motion.forward.cross(to).abs().under(width_m + 1.1 * self.half_width_m);
                let followed = ahead_m.over(0.0) & in_line & alignment.over(FOLLOWED_ALIGNMENT as f32);
                headway_m = F::select(followed, headway_m.least(along_m), headway_m);
            }
            if presence.certain {
                overlap_m = overlap_m.most(self.zero.all(style.contact_m as f32) - apart_m);
            }
        }
        let tailgating = (self.zero.all(1.0) - gap_m.at_least(0.0) / wanted_gap_m).at_least(0.0).squared();
        let risk = (nearness * self.costs.nearness).at_most(MAX_RISK) + tailgating * self.costs.tailgating;
        Surroundings { risk, overlap_m, gap_m, leader_mps, headway_m }
    }

    /// From 1 to 0 as the nearest object ahead along the guide is further, whichever way it heads. The cost
    /// of closeness is the eighth power of this, which is near to an exponential decay.
    #[inline(always)]
    pub fn closeness(
        &self,
        motion: &Motion<F>,
        (rails, place, offset_m): (&Rails<F>, F, F),
        step: usize,
        nearby: &[u32],
    ) -> F {
        if self.costs.closeness == 0.0 {
            return self.zero;
        }
        let Request { prediction, start, tuning, .. } = self.inputs.request;
        let centre = motion.rear.moved(motion.forward, self.zero.all(self.to_centre_m));
        let sight_m = motion.speed_mps.abs() * tuning.style.gap_s as f32
            + 2.0 * (1.0 + CLOSE_LENGTHS) * self.half_length_m;
        let (step, mut least_m) = (prediction.step_at(start.time_s) + step, self.zero.all(FAR));
        for &index in nearby {
            let Some(presence) = prediction.courses()[index as usize].at(step) else { continue };
            let position = self.splat(presence.body.centre - self.inputs.origin);
            let to = position.minus(centre);
            let distance_m = to.dot(to).sqrt();
            let nearer = motion.forward.dot(to).over(0.0) & distance_m.below(least_m.least(sight_m));
            if F::any(nearer) {
                let there = rails.at(place + (distance_m + self.to_centre_m) * (1.0 / self.spacing_m));
                let from = position.minus(there.position);
                let in_line = (there.forward.cross(from) - offset_m)
                    .abs()
                    .under(2.0 * AHEAD_WIDTHS * self.half_width_m)
                    & there.forward.dot(from).abs().under(2.0 * self.half_length_m);
                least_m = F::select(nearer & in_line, distance_m, least_m);
            }
        }
        (least_m * (-1.0 / self.costs.close_m) + 1.0).at_least(0.0)
    }

    /// The cost rate that stands in for a collision in a lenient search. Walls count by distance, or it
    /// would pay to rush through them.
    #[inline(always)]
    pub fn trespass(
        &self,
        marks: &Marks<F>,
        motion: &Motion<F>,
        wall_m: F,
        overlap_m: F,
        skids: F::Mask,
    ) -> F {
        let contact_m = self.inputs.request.tuning.style.contact_m as f32;
        let depth = |depth_m: F| (depth_m * (0.5 / self.half_width_m) + GRAZE_WIDTHS).only(depth_m.over(0.0));
        let in_wall =
            depth(marks.wall_floor_m + contact_m - wall_m) + self.zero.all(GRAZE_WIDTHS).only(skids);
        let walls = in_wall * motion.speed_mps * (0.5 * self.costs.trespass / self.half_length_m);
        (walls + depth(overlap_m) * self.costs.intrusion).only(!marks.arrived())
    }

    /// Ends the candidates that collide at `step`.
    #[inline(always)]
    pub fn crash(&self, marks: &mut Marks<F>, step: usize, speed_mps: F, collides: F::Mask) {
        let crashing = marks.running & collides;
        if F::any(crashing) {
            let arrivals = marks.arrival;
            let arrival = |lane: usize| {
                Some(arrivals.values()[lane]).filter(|step| *step < FAR).map(|step| step as usize)
            };
            marks.cost = marks.cost
                + self
                    .zero
                    .each(|lane| crash_cost(self.inputs, step, speed_mps.values()[lane], arrival(lane)))
                    .only(crashing);
            marks.steps = F::select(crashing, self.zero.all(step as f32), marks.steps);
            marks.crashed = marks.crashed | crashing;
            marks.running = marks.running & !crashing;
        }
    }

    /// Notes arrivals, and charges a miss once the window has closed.
    #[inline(always)]
    pub fn aim(&self, marks: &mut Marks<F>, step: usize, motion: &Motion<F>, here: &Lookup<F>, place: F) {
        let time_s = step as f32 * self.step_s;
        let seeking = marks.running & !marks.arrived() & !marks.missed & self.window_s[0].under(time_s);
        if !F::any(seeking) {
            return;
        }
        let centre = motion.rear.moved(motion.forward, self.zero.all(self.to_centre_m));
        let (from_box, from_line) = (centre.minus(self.centre), centre.minus(here.position));
        let past_m =
            (place - self.sample) * self.spacing_m + here.forward.dot(motion.forward) * self.to_centre_m;
        let along_m = F::select(self.boxed, self.forward.dot(from_box), past_m);
        let across_m = F::select(
            self.boxed,
            self.forward.cross(from_box),
            here.forward.cross(from_line) - self.offset_m,
        );
        let speeding = (self.speeds_mps[0] - motion.speed_mps).most(motion.speed_mps - self.speeds_mps[1]);
        let miss_m = (along_m.abs() - self.half_size_m[0]).at_least(0.0)
            + (across_m.abs() - self.half_size_m[1]).at_least(0.0)
            + speeding.at_least(0.0) * MISS_SPEED_S
            + (self.alignment[0] - self.heading.dot(motion.forward)).at_least(0.0) * self.alignment[1];
        marks.miss_m = F::select(seeking, marks.miss_m.least(miss_m), marks.miss_m);
        let arrives = seeking & !miss_m.over(0.0);
        marks.arrival = F::select(arrives, self.zero.all(step as f32), marks.arrival);
        self.miss(marks, seeking & !arrives & self.window_s[1].under(time_s + self.step_s));
    }

    #[inline(always)]
    fn miss(&self, marks: &mut Marks<F>, misses: F::Mask) {
        let lengths = (marks.miss_m * (0.5 / self.half_length_m)).at_most(MAX_MISS_LENGTHS);
        marks.cost = marks.cost + (lengths * self.costs.miss_length + self.costs.miss).only(misses);
        marks.missed = marks.missed | misses;
    }

    /// The speed to keep, the cost rate of a unit's difference from it squared, and that for being slower.
    #[inline(always)]
    pub fn pace(&self, here: &Lookup<F>, time_s: f32) -> (F, F, F) {
        let per_cruise = self.per_cruise();
        let wanted_mps = self.cruise_mps.least(here.limit_mps).least(here.easy_speed_squared.sqrt());
        // Speed counts more now than later, or the vehicle would spread a short way over its whole horizon.
        let impatience = 1.5 / (1.0 + time_s / self.costs.impatience_s);
        let cost = F::select(
            self.has_timetable & self.half_samples.under(FAR),
            self.zero.all(self.costs.speed),
            self.zero.all(self.costs.speed * impatience),
        );
        let cost = F::select(self.has_timetable, cost * self.costs.timetabled, cost);
        // Where only a crawl is possible, standing still must not be as good.
        let dawdling = cost * CRAWL_WEIGHT / wanted_mps.at_least(0.1 / per_cruise).squared();
        let usual = cost * (per_cruise * per_cruise);
        (wanted_mps, usual, dawdling.most(usual))
    }

    #[inline(always)]
    pub fn per_cruise(&self) -> f32 {
        let Request { tuning, cruise_speed_mps, .. } = self.inputs.request;
        1.0 / cruise_speed_mps.max(0.1 * tuning.style.town_speed_mps) as f32
    }

    /// The cost rate of everything but the risk from traffic and the rules.
    #[inline(always)]
    pub fn discomfort(
        &self,
        motion: &Motion<F>,
        input: &Inputs<F>,
        (here, time_s): (&Lookup<F>, f32),
        (fit, closeness): (&Fit<F>, F),
        arrived: F::Mask,
    ) -> F {
        let Request { tuning, vehicle, step_s, .. } = self.inputs.request;
        let (style, costs, speed) = (&tuning.style, &self.costs, motion.speed_mps);
        let per = |unit: f64| 1.0 / unit as f32;
        let (wanted_mps, hurrying, dawdling) = self.pace(here, time_s);
        let (effort, offset) =
            (input.acceleration_mps2.abs(), fit.offset_m.abs() * (1.0 / self.half_width_m));
        let jerk = (input.acceleration_mps2 - motion.acceleration_mps2) * per(style.gentle_mps2 * step_s);
        let ride = (speed - wanted_mps).squared() * F::select(speed.below(wanted_mps), dawdling, hurrying)
            + (effort * per(style.gentle_mps2)).squared() * costs.acceleration
            + jerk.squared() * costs.jerk
            + (motion.lateral_mps2() * per(style.cornering_mps2)).squared() * costs.cornering
            + (input.steer_rad * per(vehicle.max_steering_rate_radps * step_s)).squared() * costs.steering
            + offset * costs.offset
            + offset.squared() * costs.drift
            + closeness.squared().squared().squared() * costs.closeness;
        F::select(arrived, ride * costs.afterwards, ride)
            + ((speed - here.limit_mps).at_least(0.0) * (10.0 * self.per_cruise())).at_most(3.0).squared()
                * costs.speeding
            + self.zero.all(costs.harshness).only(effort.over(1.01 * style.firm_mps2 as f32))
            + (fit.wall_m * -per(style.wall_margin_m) + 1.0).at_least(0.0).at_most(1.5).squared() * costs.wall
    }

    #[inline(always)]
    pub fn straying(&self, motion: &Motion<F>, step: usize) -> F {
        let Some((_, lure)) = self.inputs.lure.filter(|(at, _)| *at == step) else { return self.zero };
        let off = self.splat(lure).minus(motion.rear);
        (off.dot(off).sqrt() * (0.5 / self.half_length_m)).at_most(MAX_STRAY_LENGTHS) * self.costs.straying
    }

    /// Adds a step's cost, and ends the candidates that have lost or gone far enough past their target.
    #[inline(always)]
    pub fn charge(&self, marks: &mut Marks<F>, step: usize, spent: F, bound: f32) {
        let search = &self.inputs.request.tuning.search;
        marks.cost = marks.cost + spent.only(marks.running);
        marks.steps = F::select(marks.running, self.zero.all(step as f32), marks.steps);
        let last = (marks.arrival + search.aftermath_s as f32 / self.step_s)
            .at_least(search.min_horizon_s as f32 / self.step_s);
        marks.running = marks.running & marks.cost.under(bound) & last.over(step as f32 + 0.5);
    }

    /// Charges those that reach the horizon having driven past their target, or with its window shut.
    #[inline(always)]
    pub fn finish(&self, marks: &mut Marks<F>, place: F) {
        let beyond = (self.sample + self.half_samples).below(place);
        self.miss(marks, marks.running & !marks.arrived() & !marks.missed & (self.due | beyond));
    }
}
