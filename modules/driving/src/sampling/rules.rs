//! The traffic rules along a rollout: closed lines, the speed limit, and the gap to the vehicle ahead.

use super::control::Motion;
use super::cost::Surroundings;
use super::guide::FAR;
use super::lanes::Floats;
use super::rollout::{Lookup, RolloutInputs};
use super::stops::{MAX_STOPS, Stop};
use crate::warm_start::Manoeuvre;

/// The share by which a speed may exceed its limit, and by which a gap must exceed its least.
pub(super) const TOLERANCE: f32 = 0.02;
/// A gap has a cost from this share above its least, which keeps it from riding the edge.
pub(super) const GAP_BRINK: f32 = 0.15;
/// All breaches together cost at most this, which is less than any collision.
const MAX_FINES: f32 = 40_000.0;
/// Each second of a breach adds this share of its cost.
const FINE_PER_S: f32 = 0.05;
/// A breach after the destination costs this share, which is less than a collision there.
const AFTERMATH_SHARE: f32 = 0.03;
/// A breach that was there at the start is mended with at least this share of gentle braking.
const MENDING_SHARE: f32 = 0.5;
/// And that braking sets in within this long.
const MENDING_S: f32 = 0.25;

/// Whether each candidate is too fast for the limit, and for its gap.
pub(super) type Breaches<F> = [<F as Floats>::Mask; 2];

/// A batch's lines as vectors, and each candidate's record.
pub(super) struct Rules<F: Floats> {
    /// Each line's place, and when it closes and opens.
    stops: [[F; 3]; MAX_STOPS],
    stop_count: usize,
    lawful: bool,
    /// The breaches that have lasted since the start, and have been mended all along.
    inherited: Breaches<F>,
    fined: Breaches<F>,
    pub fines: F,
    step_s: f32,
    spacing_m: f32,
    /// The samples before a line that are better left free.
    stretch: f32,
    least_gap_s: f32,
    mending_mps2: f32,
    emergency_mps2: f32,
    red_light: f32,
    breach: f32,
    brink: f32,
    max_fines: f32,
}

impl<F: Floats> Rules<F> {
    #[inline(always)]
    pub fn new(zero: F, inputs: &RolloutInputs, batch: &[Manoeuvre]) -> Self {
        let (request, never) = (inputs.request, zero.under(0.0));
        let (style, spacing_m) = (&request.tuning.style, request.road_index.spacing_m as f32);
        let stops_of = |lane: usize| &inputs.guides[batch[lane].guide].stops;
        let stop_count = (0..F::WIDTH).map(|lane| stops_of(lane).len()).max().unwrap_or(0);
        let mut stops = [[zero; 3]; MAX_STOPS];
        for (index, vectors) in stops[..stop_count].iter_mut().enumerate() {
            let stop = |lane: usize| stops_of(lane).get(index).unwrap_or(&Stop::OPEN);
            *vectors = [
                zero.each(|lane| stop(lane).place),
                zero.each(|lane| stop(lane).closed_s[0]),
                zero.each(|lane| stop(lane).closed_s[1]),
            ];
        }
        Self {
            stops,
            stop_count,
            lawful: !request.goal_first,
            inherited: [!never; 2],
            fined: [never; 2],
            fines: zero,
            step_s: request.step_s as f32,
            spacing_m,
            stretch: style.standstill_gap_m as f32 / (2.0 * spacing_m),
            least_gap_s: style.least_gap_s() as f32,
            mending_mps2: MENDING_SHARE * style.gentle_mps2 as f32,
            emergency_mps2: style.emergency_mps2 as f32,
            red_light: inputs.costs.red_light,
            breach: inputs.costs.breach,
            brink: inputs.costs.brink,
            max_fines: MAX_FINES - inputs.costs.running_red,
        }
    }

    #[inline(always)]
    pub fn breaches(&self, motion: &Motion<F>, here: &Lookup<F>, around: &Surroundings<F>) -> Breaches<F> {
        let speed = motion.speed_mps;
        if !self.lawful {
            return [speed.below(speed); 2];
        }
        [
            (here.limit_mps * (1.0 + TOLERANCE)).below(speed),
            around.headway_m.below(speed * (self.least_gap_s * (1.0 + TOLERANCE))),
        ]
    }

    /// The greatest acceleration that counts as mending `breaches`.
    #[inline(always)]
    pub fn mending_mps2(&self, motion: &Motion<F>, breaches: Breaches<F>) -> F {
        let most = motion.acceleration_mps2.at_most(0.0) - self.mending_mps2 * self.step_s / MENDING_S;
        let most = most.at_least(-self.mending_mps2).most(motion.speed_mps * (-1.0 / self.step_s));
        F::select(breaches[0] | breaches[1], most, most.all(FAR))
    }

    /// The speed from which braking at `rate_mps2` stops short of each line that would be closed, and the
    /// braking that it takes to do so from `speed`, as far as that is possible.
    #[inline(always)]
    pub fn approach_mps(&self, speed: F, place: F, time_s: f32, rate_mps2: F, lag_s: f32) -> (F, F) {
        let (mut most, mut braking_mps2) = (speed.all(FAR), speed.all(0.0));
        for [line, closes_s, opens_s] in &self.stops[..self.stop_count] {
            let to_line_m = (*line - place) * self.spacing_m;
            // It may cross as late as its present speed allows, or as early as speeding up does.
            let latest_s = to_line_m / speed.most(rate_mps2) + (time_s + 4.0 * self.step_s);
            let earliest_s = to_line_m / (speed + rate_mps2 * 2.0).at_least(1e-3) + time_s;
            let closed = to_line_m.over(0.0) & closes_s.below(latest_s) & earliest_s.below(*opens_s);
            let room_m = to_line_m - (self.stretch + 1.5) * self.spacing_m - speed * lag_s;
            most = F::select(closed, most.least((room_m.at_least(0.0) * rate_mps2 * 2.0).sqrt()), most);
            let needed_mps2 = speed.squared() / (to_line_m * 2.0 - 3.0 * self.spacing_m).at_least(1e-3);
            let possible = closed & needed_mps2.under(self.emergency_mps2);
            braking_mps2 = braking_mps2.most(needed_mps2.only(possible));
        }
        (most, braking_mps2)
    }

    /// Where the soft stretch before `stop` begins, if it is closed in the step from `time_s`.
    pub fn keep_behind(&self, stop: &Stop, time_s: f32) -> Option<f32> {
        let closed = stop.closed_s[0] < time_s + 3.0 * self.step_s && stop.closed_s[1] > time_s - self.step_s;
        closed.then_some(stop.place - 1.0 - self.stretch)
    }

    /// How far into the brink of the least gap each candidate is, as a share of it, and the brink's width.
    #[inline(always)]
    pub fn gap_depth(&self, speed: F, headway_m: F) -> (F, F) {
        let width_m = speed * (self.least_gap_s * GAP_BRINK) + self.spacing_m / 2.0;
        (((speed * self.least_gap_s - headway_m) / width_m + 1.0).at_least(0.0), width_m)
    }

    /// The cost of the step from `motion` to `next`, which covers `places`.
    #[inline(always)]
    pub fn charge(
        &mut self,
        (motion, next): (&Motion<F>, &Motion<F>),
        places: [F; 2],
        time_s: f32,
        (breaches, headway_m): (Breaches<F>, F),
        arrived: F::Mask,
    ) -> F {
        let zero = headway_m.all(0.0);
        let (mut cost, mut fine) = (zero, zero);
        for [line, closes_s, opens_s] in &self.stops[..self.stop_count] {
            // Stretches are charged by distance, so that creeping over does not pay.
            let about = closes_s.under(time_s + 3.0 * self.step_s) & opens_s.over(time_s - self.step_s);
            cost = cost + (covered(places, *line - 1.0, self.stretch) * self.red_light).only(about);
            let closed =
                closes_s.under(time_s + 1.5 * self.step_s) & opens_s.over(time_s + 0.5 * self.step_s);
            fine = fine + (covered(places, *line + 1.0, 2.0) * 2.0).only(closed);
        }
        if !self.lawful {
            return cost;
        }
        let mends =
            next.acceleration_mps2.below(self.mending_mps2(motion, breaches) + 0.1 * self.mending_mps2);
        for (rule, breach) in breaches.into_iter().enumerate() {
            let new = breach & !(self.inherited[rule] & mends);
            fine = fine + (zero.all(1.0).only(!self.fined[rule]) + FINE_PER_S * self.step_s).only(new);
            self.fined[rule] = self.fined[rule] | new;
            self.inherited[rule] = self.inherited[rule] & breach;
        }
        let fine = fine * F::select(arrived, zero.all(AFTERMATH_SHARE * self.breach), zero.all(self.breach));
        let fine = fine.least(zero.all(self.max_fines) - self.fines);
        self.fines = self.fines + fine;
        let (depth, _) = self.gap_depth(motion.speed_mps, headway_m);
        cost + fine + depth.at_most(1.0).squared() * (self.brink * self.step_s)
    }
}

/// The share of the `length` before `end` that lies between `places`.
#[inline(always)]
fn covered<F: Floats>(places: [F; 2], end: F, length: f32) -> F {
    let from = ((places[0] - end) * (1.0 / length)).at_least(-1.0).at_most(0.0);
    let to = ((places[1] - end) * (1.0 / length)).at_least(-1.0).at_most(0.0);
    (to - from).at_least(0.0)
}
