//! Keeps the best candidate so far, and checks each challenger against the real walls and destination.

use pulp::{Arch, Simd, WithSimd};
use taktboard_world::{Point, VehicleState};

use super::MAX_STEPS;
use super::cost::{GRAZE_WIDTHS, crash_cost};
use super::guide::{Guide, Sample};
use super::lanes::{Floats, Wide};
use super::lights;
use super::refine::LURE_S;
use super::rollout::{Feedback, MAX_WIDTH, RolloutInputs, Score, TraceStep, roll};
use super::walk::is_lawless;
use crate::footprint::Footprint;
use crate::warm_start::{LenientBest, Manoeuvre};

/// A lenient search tells this many depths of a wall apart.
const GRAZE_LAYERS: u32 = 5;

/// One step of the best candidate, laid out as in a [`TraceStep`].
pub(super) type Step = [f32; 7];

/// Memory that rollouts write to.
pub(super) struct Scratch {
    pub nearby: Vec<u32>,
    pub trace: Vec<TraceStep>,
    pub best_steps: Vec<Step>,
    /// A repair that the next cycle goes on with.
    pub draft: Vec<VehicleState>,
}

impl Scratch {
    pub fn new(courses: usize) -> Self {
        Self {
            nearby: Vec::with_capacity(courses),
            trace: vec![Default::default(); MAX_STEPS + 1],
            best_steps: Vec::with_capacity(MAX_STEPS + 1),
            draft: Vec::with_capacity(MAX_STEPS + 1),
        }
    }
}

pub(super) struct Search<'a> {
    pub inputs: &'a RolloutInputs<'a>,
    pub scratch: &'a mut Scratch,
    pub arch: Arch,
    pub best: Option<(Manoeuvre, Score)>,
    /// The best of the lenient search, if there was one.
    pub lenient_best: Option<LenientBest>,
    /// Whether the best's steps come from a repair, and not from its manoeuvre.
    pub repaired: bool,
}

impl<'a> Search<'a> {
    pub fn new(inputs: &'a RolloutInputs<'a>, scratch: &'a mut Scratch, arch: Arch) -> Self {
        Self { inputs, scratch, arch, best: None, lenient_best: None, repaired: false }
    }

    /// Tries a multiple of [`MAX_WIDTH`] candidates. The winner is the first of least cost, at any width.
    pub fn consider(&mut self, candidates: &[Manoeuvre]) {
        self.consider_under(candidates, Feedback::default());
    }

    /// The same, with a stride for each candidate if there are laws.
    pub fn consider_under(&mut self, candidates: &[Manoeuvre], feedback: Feedback) {
        struct Round<'r, 'a>(&'r mut Search<'a>, &'r [Manoeuvre], Feedback<'r>);
        impl WithSimd for Round<'_, '_> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                if const { 1 < S::F32_LANES && S::F32_LANES <= MAX_WIDTH } {
                    self.0.consider_with(Wide::zero(simd), self.1, self.2);
                } else {
                    self.0.consider_with(0.0, self.1, self.2);
                }
            }
        }
        self.arch.dispatch(Round(self, candidates, feedback));
    }

    #[inline(always)]
    fn consider_with<F: Floats>(&mut self, zero: F, candidates: &[Manoeuvre], feedback: Feedback) {
        for (index, batch) in candidates.chunks_exact(F::WIDTH).enumerate() {
            let strides = feedback.strides.get(index * F::WIDTH..).unwrap_or_default();
            let driven = (batch, Feedback { strides, ..feedback });
            let bound = self.bound();
            let marks =
                roll(zero, self.inputs, driven, bound, &mut self.scratch.nearby, &mut self.scratch.trace);
            let mut challengers = heapless::Vec::<(usize, Score), MAX_WIDTH>::new();
            for lane in 0..F::WIDTH {
                let score = marks.score(lane);
                if score.cost < bound {
                    challengers.push((lane, score)).ok();
                }
            }
            self.crown(batch, &mut challengers);
        }
    }

    /// The states of `manoeuvre` if nothing stopped it.
    pub fn unhindered(&mut self, manoeuvre: Manoeuvre) -> impl Iterator<Item = VehicleState> {
        let (inputs, Scratch { nearby, trace, .. }) = (self.inputs, &mut *self.scratch);
        let steps =
            roll(0.0, &inputs.lenient(), (&[manoeuvre], Feedback::default()), f32::MAX, nearby, trace)
                .score(0)
                .steps;
        trace[..=steps].iter().enumerate().map(move |(index, step)| state(inputs, index, &column(step, 0)))
    }

    /// The guide on which repaired `steps` end, unless they leave the side of the road that they are allowed,
    /// or break a rule for anything less than a collision.
    pub fn permits(
        &mut self,
        steps: impl Iterator<Item = Step> + Clone,
        arrival: Option<usize>,
    ) -> Option<usize> {
        let (inputs, request, [x, y, ..]) = (self.inputs, self.inputs.request, steps.clone().last()?);
        let apart = |guide: &Guide| {
            let squared =
                |&Sample { position: [sx, sy], .. }: &Sample| (sx - x) * (sx - x) + (sy - y) * (sy - y);
            inputs.samples[guide.first..][..guide.count].iter().map(squared).fold(f32::MAX, f32::min)
        };
        let (guide, _) = inputs.guides.iter().map(apart).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let (_, over_m) = super::follow(inputs, &inputs.guides[guide], steps.clone());
        let on_its_side = request.whole_road || f64::from(over_m) <= request.tuning.style.wall_margin_m;
        let excused =
            request.goal_first || self.best.is_some_and(|(_, best)| best.crashed && best.arrival.is_none());
        let steps = steps.take(arrival.map_or(usize::MAX, |arrival| arrival + 2));
        let mut lawful = || {
            !lights::are_run(inputs, steps.clone())
                && !is_lawless(inputs, guide, steps.clone(), &mut self.scratch.nearby)
        };
        (on_its_side && (excused || lawful())).then_some(guide)
    }

    /// Makes a repaired trajectory the best, if it is permitted.
    pub fn adopt(&mut self, steps: impl Iterator<Item = Step> + Clone, arrival: Option<usize>) {
        let Some(guide) = self.permits(steps.clone(), arrival) else { return };
        let like =
            self.lenient_best.map(|lenient_best| lenient_best.manoeuvre).or(self.best.map(|(best, _)| best));
        self.scratch.best_steps.clear();
        self.scratch.best_steps.extend(steps);
        let steps = self.scratch.best_steps.len() - 1;
        let score = Score {
            cost: 0.0,
            steps,
            crashed: false,
            arrival,
            missed: false,
            lawless: false,
            runs_red: false,
        };
        (self.best, self.repaired) = (Some((Manoeuvre { guide, ..like.unwrap_or_default() }, score)), true);
    }

    fn bound(&self) -> f32 {
        self.best.map_or(f32::MAX, |(_, score)| score.cost)
    }

    /// Checking can only raise a cost, so the cheapest go first and the rest seldom need it.
    fn crown(&mut self, batch: &[Manoeuvre], challengers: &mut [(usize, Score)]) {
        challengers.sort_unstable_by(|a, b| a.1.cost.total_cmp(&b.1.cost).then(a.0.cmp(&b.0)));
        let mut winner = None;
        for &(lane, estimate) in challengers.iter() {
            let beats =
                |cost: f32| cost < self.bound() || cost == self.bound() && winner.is_some_and(|w| lane < w);
            if let Some(score) =
                beats(estimate.cost).then(|| self.checked(lane, estimate)).filter(|s| beats(s.cost))
            {
                (self.best, winner) = (Some((batch[lane], score)), Some(lane));
            }
        }
        let (Some(lane), Some((manoeuvre, score))) = (winner, self.best) else { return };
        if self.inputs.lenient {
            let step = ((LURE_S / self.inputs.request.step_s) as usize).min(score.steps);
            let lure =
                score.arrival.map(|_| state(self.inputs, step, &column(&self.scratch.trace[step], lane)));
            self.lenient_best = Some(LenientBest { manoeuvre, lure });
        } else {
            let Scratch { trace, best_steps, .. } = &mut *self.scratch;
            best_steps.clear();
            best_steps.extend(trace[..=score.steps].iter().map(|step| column(step, lane)));
        }
    }

    /// The score by the exact geometry, which rollouts only estimate.
    fn checked(&self, lane: usize, mut score: Score) -> Score {
        let request = self.inputs.request;
        let step = |index: usize| column(&self.scratch.trace[index], lane);
        if let Some(arrival) = score.arrival
            && !request.mission.is_met_by(&state(self.inputs, arrival, &step(arrival)))
        {
            score = Score { cost: score.cost + self.inputs.costs.miss, missed: true, ..score };
        }
        let touches = |index: usize, margin_m: f64| {
            request.road_index.walls.touch(&body(self.inputs, &step(index)), margin_m)
        };
        // A vehicle that starts on a wall may leave it, and one that starts near a wall may stay near.
        let margin_m =
            if touches(0, request.tuning.style.contact_m) { 0.0 } else { request.tuning.style.contact_m };
        if self.inputs.lenient {
            let layer_m = f64::from(GRAZE_WIDTHS) * request.vehicle.width_m / 2.0;
            let depth = |index: usize| {
                (0..GRAZE_LAYERS)
                    .take_while(|&layer| touches(index, margin_m - f64::from(layer) * layer_m))
                    .count()
            };
            let grazes =
                (1..=score.arrival.unwrap_or(score.steps)).map(|index| depth(index) as f32 * step(index)[4]);
            let lengths = grazes.sum::<f32>() * (request.step_s / request.vehicle.length_m) as f32;
            return Score { cost: score.cost + GRAZE_WIDTHS * self.inputs.costs.trespass * lengths, ..score };
        }
        let end = score.steps + usize::from(!score.crashed);
        let mut clear = (0..end).skip_while(|&index| margin_m == 0.0 && touches(index, 0.0));
        if let Some(index) = clear.find(|&index| touches(index, margin_m)) {
            let arrival = score.arrival.filter(|arrival| *arrival < index);
            let charged = if score.crashed {
                crash_cost(self.inputs, score.steps, step(score.steps)[4], score.arrival)
            } else {
                0.0
            };
            let cost =
                score.cost + (crash_cost(self.inputs, index, step(index)[4], arrival) - charged).max(0.0);
            score = Score { cost, steps: index, crashed: true, arrival, ..score };
        }
        if lights::are_run(self.inputs, (0..=score.arrival.unwrap_or(score.steps)).map(step)) {
            let cost = score.cost + self.inputs.costs.running_red;
            score = Score { cost, lawless: true, runs_red: true, ..score };
        }
        score
    }
}

fn column(step: &TraceStep, lane: usize) -> Step {
    std::array::from_fn(|row| step[row][lane])
}

pub(super) fn body(inputs: &RolloutInputs, &[x, y, cos, sin, ..]: &Step) -> Footprint {
    let (vehicle, forward) = (inputs.request.vehicle, Point::new(cos.into(), sin.into()));
    Footprint {
        centre: inputs.origin + Point::new(x.into(), y.into()) + forward * vehicle.rear_axle_to_centre_m,
        forward,
        half_length_m: vehicle.length_m / 2.0,
        half_width_m: vehicle.width_m / 2.0,
    }
}

pub(super) fn state(inputs: &RolloutInputs, index: usize, step: &Step) -> VehicleState {
    let body = body(inputs, step);
    VehicleState {
        time_s: inputs.request.start.time_s + index as f64 * inputs.request.step_s,
        position: body.centre,
        heading_rad: body.forward.heading_rad(),
        speed_mps: step[4].into(),
        steering_rad: step[5].into(),
    }
}

/// The reverse of [`state`].
pub(super) fn step(inputs: &RolloutInputs, state: &VehicleState) -> Step {
    let forward = Point::unit(state.heading_rad);
    let rear = state.position - forward * inputs.request.vehicle.rear_axle_to_centre_m - inputs.origin;
    [rear.x, rear.y, forward.x, forward.y, state.speed_mps, state.steering_rad, 0.0].map(|x| x as f32)
}
