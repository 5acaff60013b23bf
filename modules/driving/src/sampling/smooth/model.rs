//! A Gauss-Newton model of a rollout's costs. What is all or nothing there is a barrier here.

use crate::sampling::cost::{Fit, MAX_NEARNESS, MISS_SPEED_S, Scorer};
use crate::sampling::guide::FAR;
use crate::sampling::lanes::Pair;
use crate::sampling::riccati::{
    ACCELERATION, HEADING, LAST_ACCELERATION, Quadratic, SPEED, STEERING, STEERING_RATE, X, Y,
};
use crate::sampling::rollout::{Rails, RolloutInputs};
use crate::sampling::rules::{GAP_BRINK, Rules, TOLERANCE};
use crate::sampling::search::{self, Step};
use crate::sampling::target::Target;
use crate::sampling::walk::Moment;
use crate::warm_start::Manoeuvre;

/// The cost of being one vehicle width past the edge of a barrier.
const BARRIER: f32 = 400.0;
/// A barrier begins this many vehicle widths before what it guards.
const BARRIER_WIDTHS: f32 = 0.15;
/// Before that, a change that uses up all the room which is left costs this much.
const RESTRAINT: f32 = 0.3;
/// The cost of an offset is rounded off within this share of half the vehicle's width.
const ROUNDING: f32 = 0.05;

/// The derivatives of a residual that are not zero.
type Slopes<const N: usize> = [(usize, f32); N];

fn add<const N: usize>(sum: &mut Quadratic, scale: f32, residual: f32, slopes: Slopes<N>) {
    sum.model(scale.into(), residual.into(), slopes.map(|(index, slope)| (index, slope.into())));
}

pub(super) struct Model<'a> {
    inputs: &'a RolloutInputs<'a>,
    guide: usize,
    heeds: bool,
    scorer: Scorer<'a, f32>,
    rails: Rails<'a, f32>,
    rules: Rules<f32>,
    /// The step at which the trajectory first meets its target.
    arrival: usize,
    /// The step of the target's window at which it is deepest within it, or nearest to it.
    aim: Option<usize>,
    step_s: f32,
    width_m: f32,
    to_centre_m: f32,
}

impl<'a> Model<'a> {
    pub fn new(inputs: &'a RolloutInputs<'a>, tail: Manoeuvre, steps: &[Step]) -> Self {
        let vehicle = inputs.request.vehicle;
        let mut model = Self {
            inputs,
            guide: tail.guide,
            heeds: tail.heed_mps2 > 0.0,
            scorer: Scorer::new(0.0, inputs, &[tail]),
            rails: Rails::new(0.0, inputs, &[tail]),
            rules: Rules::new(0.0, inputs, &[tail]),
            arrival: usize::MAX,
            aim: None,
            step_s: inputs.request.step_s as f32,
            width_m: vehicle.width_m as f32,
            to_centre_m: vehicle.rear_axle_to_centre_m as f32,
        };
        let (target, mut place, mut least_m) = (model.target(), 0.0, f32::MAX);
        for (index, step) in steps.iter().enumerate() {
            let (rear, before) = (Pair { x: step[0], y: step[1] }, model.rails.at(place));
            place = before.index + before.forward.dot(rear.minus(before.position)) / model.spacing_m();
            if (target.window_s[0]..target.window_s[1]).contains(&(index as f32 * model.step_s)) {
                let outside_m = model.edges(step, place).iter().map(|edge| edge.0).fold(-FAR, f32::max);
                if outside_m <= 0.0 {
                    model.arrival = model.arrival.min(index);
                }
                if outside_m < least_m && (outside_m <= 0.0 || target.due) {
                    (least_m, model.aim) = (outside_m, Some(index));
                }
            }
        }
        model
    }

    fn target(&self) -> &'a Target {
        &self.inputs.targets[self.guide]
    }

    fn spacing_m(&self) -> f32 {
        self.inputs.request.road_index.spacing_m as f32
    }

    /// The greatest acceleration that the rollout will allow.
    pub fn most_mps2(&self, Moment { motion, here, around, .. }: &Moment) -> f32 {
        if self.heeds {
            self.rules.mending_mps2(motion, self.rules.breaches(motion, here, around))
        } else {
            FAR
        }
    }

    pub fn at(&self, moment: &Moment) -> Quadratic {
        let Moment { motion, here, places, .. } = moment;
        let (mut sum, fit) = (Quadratic::default(), self.scorer.fit(motion, &self.rails, here, places[0]));
        let step =
            [motion.rear.x, motion.rear.y, motion.forward.x, motion.forward.y, motion.speed_mps, 0.0, 0.0];
        self.ride(moment, &fit, &mut sum);
        self.walls(moment, &fit, &mut sum);
        self.objects(moment, &step, &mut sum);
        self.rules(moment, &mut sum);
        if self.aim == Some(moment.step) {
            for (outside_m, room_m, slopes) in self.edges(&step, places[0]) {
                self.barrier(&mut sum, outside_m, room_m, slopes);
            }
        }
        sum
    }

    /// Keeps `outside_m` below zero, where there is at most `room_m` to do that.
    fn barrier<const N: usize>(&self, sum: &mut Quadratic, outside_m: f32, room_m: f32, slopes: Slopes<N>) {
        let inset_m = (BARRIER_WIDTHS * self.width_m).min(room_m / 2.0);
        if outside_m > -inset_m {
            // Far outside it pulls no harder than from a width away.
            let depth_m = outside_m + inset_m;
            add(sum, BARRIER / (self.width_m * self.width_m.max(depth_m)), depth_m, slopes);
        } else {
            add(sum, RESTRAINT / (outside_m * outside_m), 0.0, slopes);
        }
    }

    /// The slopes of the distance in `direction` of the point `ahead_m` before the rear axle.
    fn towards(direction: Pair<f32>, forward: Pair<f32>, ahead_m: f32) -> Slopes<3> {
        [(X, direction.x), (Y, direction.y), (HEADING, forward.cross(direction) * ahead_m)]
    }

    fn ride(
        &self,
        Moment { motion, next, here, places, nearby, time_s, step, .. }: &Moment,
        fit: &Fit<f32>,
        sum: &mut Quadratic,
    ) {
        let (request, costs) = (self.inputs.request, &self.inputs.costs);
        let (style, speed, wheelbase_m) =
            (&request.tuning.style, motion.speed_mps, request.vehicle.wheelbase_m as f32);
        let share = self.step_s * if *step >= self.arrival { costs.afterwards } else { 1.0 };
        let per = |cost: f32, unit: f64| share * cost / (unit * unit) as f32;

        let (wanted_mps, hurrying, dawdling) = self.scorer.pace(here, *time_s);
        add(
            sum,
            share * if speed < wanted_mps { dawdling } else { hurrying },
            speed - wanted_mps,
            [(SPEED, 1.0)],
        );
        add(sum, per(costs.acceleration, style.gentle_mps2), next.acceleration_mps2, [(ACCELERATION, 1.0)]);
        let change = [(ACCELERATION, 1.0), (LAST_ACCELERATION, -1.0)];
        let jerk = per(costs.jerk, style.gentle_mps2 * request.step_s);
        add(sum, jerk, next.acceleration_mps2 - motion.acceleration_mps2, change);
        let tangent = motion.curvature * wheelbase_m;
        let turning = [
            (SPEED, 2.0 * speed * motion.curvature),
            (STEERING, speed * speed * (1.0 + tangent * tangent) / wheelbase_m),
        ];
        add(sum, per(costs.cornering, style.cornering_mps2), motion.lateral_mps2(), turning);
        let steering = per(costs.steering, request.vehicle.max_steering_rate_radps);
        add(sum, steering, (next.steering_rad - motion.steering_rad) / self.step_s, [(STEERING_RATE, 1.0)]);

        let offset = (2.0 * fit.offset_m.abs() / self.width_m).max(ROUNDING);
        let centring = per(costs.offset / (2.0 * offset) + costs.drift, request.vehicle.width_m / 2.0);
        add(
            sum,
            centring,
            fit.offset_m,
            Self::towards(here.forward.left(), motion.forward, self.to_centre_m),
        );
        let closeness = self.scorer.closeness(motion, (&self.rails, places[0], fit.offset_m), *step, nearby);
        if closeness > 0.0 {
            let cube = closeness * closeness * closeness;
            let slope = 4.0 * cube / costs.close_m;
            let slopes = [(X, slope * motion.forward.x), (Y, slope * motion.forward.y)];
            add(sum, share * costs.closeness, cube * closeness, slopes);
        }
    }

    fn walls(&self, Moment { motion, .. }: &Moment, fit: &Fit<f32>, sum: &mut Quadratic) {
        let request = self.inputs.request;
        let margin_m = request.tuning.style.wall_margin_m as f32;
        let scale = self.step_s * self.inputs.costs.wall / (margin_m * margin_m);
        let nose_m = self.to_centre_m + request.vehicle.length_m as f32 / 2.0;
        let mut is_beside = false;
        for ((forward, room_m), ahead_m) in fit.sides.into_iter().zip([0.0, nose_m]) {
            for (room_m, sign) in room_m.into_iter().zip([1.0, -1.0]).filter(|(room_m, _)| *room_m < margin_m)
            {
                // Only the nearest has a cost, but the others would as soon as it gave way.
                let is_nearest = room_m <= fit.wall_m;
                let depth_m = if is_nearest { margin_m - room_m } else { 0.0 };
                add(sum, scale, sign * depth_m, Self::towards(forward.left(), motion.forward, ahead_m));
                is_beside |= is_nearest;
            }
        }
        if fit.wall_m < margin_m && !is_beside {
            add(sum, scale, margin_m - fit.wall_m, Self::towards(motion.forward, motion.forward, 0.0));
        }
    }

    fn objects(
        &self,
        Moment { motion, around, nearby, step: index, .. }: &Moment,
        step: &Step,
        sum: &mut Quadratic,
    ) {
        let (request, costs) = (self.inputs.request, &self.inputs.costs);
        let (style, prediction) = (&request.tuning.style, request.prediction);
        if around.risk <= 0.0 {
            return;
        }
        let (body, at) = (search::body(self.inputs, step), prediction.step_at(request.start.time_s) + index);
        for presence in nearby.iter().filter_map(|&course| prediction.courses()[course as usize].at(at)) {
            let margin_m = style.object_margin_m as f32 + presence.doubt_m;
            let depth = 1.0 - body.separation_m(&presence.body) as f32 / margin_m;
            if 0.0 < depth && depth < MAX_NEARNESS {
                let (away, [(_, lever_m), _]) = body.escape(&presence.body);
                let mut slopes = Self::towards(
                    Pair { x: away.x as f32, y: away.y as f32 },
                    motion.forward,
                    self.to_centre_m,
                );
                slopes[2].1 += lever_m as f32;
                let scale = self.step_s * costs.nearness * presence.weight / (margin_m * margin_m);
                add(sum, scale, -depth * margin_m, slopes);
            }
        }
        let wanted_m = motion.speed_mps * style.gap_s as f32 + style.standstill_gap_m as f32;
        if around.gap_m < wanted_m {
            let share = around.gap_m.max(0.0) / wanted_m;
            let slopes = [(X, motion.forward.x), (Y, motion.forward.y), (SPEED, share * style.gap_s as f32)];
            add(
                sum,
                self.step_s * costs.tailgating / (wanted_m * wanted_m),
                (1.0 - share) * wanted_m,
                slopes,
            );
        }
    }

    fn rules(&self, Moment { motion, here, around, places, time_s, .. }: &Moment, sum: &mut Quadratic) {
        let (request, costs, speed) = (self.inputs.request, &self.inputs.costs, motion.speed_mps);
        for stop in self.inputs.guides[self.guide].stops.iter().filter(|stop| places[0] < stop.place) {
            // The last closed step before a line is the nearest to it.
            let binds = |_: &f32| {
                self.rules.keep_behind(stop, time_s + self.step_s).is_none()
                    || places[0] + 1.0 > stop.place - 6.0
            };
            if let Some(behind) = self.rules.keep_behind(stop, time_s - self.step_s).filter(binds) {
                let slopes = Self::towards(here.forward, motion.forward, 0.0);
                self.barrier(sum, (places[0] - behind) * self.spacing_m(), FAR, slopes);
            }
        }
        let (over_mps, tenth) = (speed - here.limit_mps, 10.0 * self.scorer.per_cruise());
        if over_mps > 0.0 {
            let is_legal = !request.goal_first && over_mps < TOLERANCE * here.limit_mps;
            let unit = if is_legal { 1.0 / (TOLERANCE * here.limit_mps) } else { tenth };
            add(sum, self.step_s * costs.speeding * unit * unit, over_mps.min(3.0 / unit), [(SPEED, 1.0)]);
        }
        let (depth, width_m) = self.rules.gap_depth(speed, around.headway_m);
        if !request.goal_first && 0.0 < depth && depth < 1.0 {
            let by_speed = request.tuning.style.least_gap_s() as f32 * (1.0 + GAP_BRINK * (1.0 - depth));
            let slopes = [(X, motion.forward.x), (Y, motion.forward.y), (SPEED, by_speed)];
            add(sum, self.step_s * costs.brink / (width_m * width_m), depth * width_m, slopes);
        }
    }

    /// For each of the target's conditions: how far outside it a step is, half its range, and the slopes.
    fn edges(&self, &[x, y, cos, sin, speed, ..]: &Step, place: f32) -> [(f32, f32, Slopes<4>); 4] {
        let (target, here, forward) = (self.target(), self.rails.at(place), Pair { x: cos, y: sin });
        let pair = |[x, y]: [f32; 2]| Pair { x, y };
        let centre = Pair { x, y }.moved(forward, self.to_centre_m);
        let (along, off_m) = if target.boxed {
            let (along, from) = (pair(target.forward), centre.minus(pair(target.centre)));
            (along, [along.dot(from), along.cross(from)])
        } else {
            let past_m =
                (place - target.sample) * self.spacing_m() + here.forward.dot(forward) * self.to_centre_m;
            (here.forward, [past_m, here.forward.cross(centre.minus(here.position)) - target.offset_m])
        };
        let side = |axis: usize, direction: Pair<f32>| {
            let [x, y, heading] = Self::towards(direction, forward, self.to_centre_m)
                .map(|(index, slope)| (index, slope * off_m[axis].signum()));
            (
                off_m[axis].abs() - target.half_size_m[axis],
                target.half_size_m[axis],
                [x, y, heading, (SPEED, 0.0)],
            )
        };
        let only = |index: usize, slope: f32| [(index, slope), (X, 0.0), (Y, 0.0), (STEERING, 0.0)];
        let ([least, most], [edge, per_cosine]) = (target.speeds_mps, target.alignment);
        let (slow, fast, heading) = (least - speed, speed - most, pair(target.heading));
        [
            side(0, along),
            side(1, along.left()),
            (
                slow.max(fast) * MISS_SPEED_S,
                (most - least) / 2.0 * MISS_SPEED_S,
                only(SPEED, MISS_SPEED_S.copysign(fast - slow)),
            ),
            match edge < -1.0 {
                true => (-FAR, FAR, only(HEADING, 0.0)),
                false => (
                    (edge - heading.dot(forward)) * per_cosine,
                    (1.0 - edge) * per_cosine,
                    only(HEADING, heading.cross(forward) * per_cosine),
                ),
            },
        ]
    }
}
