//! Drives a vector of candidates through the vehicle model, and drops each once it cannot win.

use taktboard_world::Point;

use super::control::{Controls, Law, Motion};
use super::cost::{self, Marks, Scorer};
use super::guide::{Guide, Sample};
use super::lanes::{Floats, Pair};
use super::lights::Light;
use super::rules::Rules;
use super::target::Target;
use crate::Request;
use crate::prediction::BLOCK_STEPS;
use crate::tuning::Costs;
use crate::warm_start::Manoeuvre;

/// The widest vector that a trace has room for.
pub(super) const MAX_WIDTH: usize = 8;

/// One step of each candidate: the rear axle's x and y, the heading's x and y, speed, steering angle,
/// and the estimated distance to a wall.
pub(super) type TraceStep = [[f32; MAX_WIDTH]; 7];

/// What all rollouts of one cycle share.
#[derive(Clone, Copy)]
pub(super) struct RolloutInputs<'a> {
    pub request: &'a Request<'a>,
    /// The rear axle at the start.
    pub origin: Point,
    pub steps: usize,
    pub samples: &'a [Sample],
    pub guides: &'a [Guide],
    pub targets: &'a [Target],
    /// The courses that the vehicle could come near, as positions in the prediction.
    pub courses: &'a [u32],
    pub lights: &'a [Light<'a>],
    pub costs: Costs,
    /// Whether rollouts go on through walls and objects, and pay for the depth.
    pub lenient: bool,
    /// A step, and where the rear axle should be then.
    pub lure: Option<(usize, Point)>,
}

impl RolloutInputs<'_> {
    pub fn lenient(&self) -> Self {
        Self { costs: cost::lenient(&self.costs), lenient: true, lure: None, ..*self }
    }
}

/// How a candidate did.
#[derive(Clone, Copy, Debug)]
pub(super) struct Score {
    pub cost: f32,
    /// The step of its collision, or its last.
    pub steps: usize,
    pub crashed: bool,
    /// The step at which it met its target.
    pub arrival: Option<usize>,
    pub missed: bool,
    /// Whether it breaks a rule that outranks the destination.
    pub lawless: bool,
    /// Whether that rule is a red light. Only the exact check tells.
    pub runs_red: bool,
}

/// Laws that drive a batch's first steps in place of its manoeuvres.
#[derive(Clone, Copy, Default)]
pub(super) struct Feedback<'a> {
    pub laws: &'a [Law],
    /// Each candidate's share of their changes.
    pub strides: &'a [f32],
}

/// Each candidate's place on its guide, and the sample there.
#[derive(Clone, Copy)]
pub(super) struct Lookup<F> {
    pub index: F,
    pub position: Pair<F>,
    pub forward: Pair<F>,
    pub room_m: [F; 2],
    pub easy_speed_squared: F,
    pub limit_mps: F,
}

/// Each candidate's stretch of the shared samples.
#[derive(Clone, Copy)]
pub(super) struct Rails<'a, F> {
    samples: &'a [Sample],
    first: F,
    last: F,
}

impl<'a, F: Floats> Rails<'a, F> {
    #[inline(always)]
    pub fn new(zero: F, inputs: &RolloutInputs<'a>, batch: &[Manoeuvre]) -> Self {
        Self {
            samples: inputs.samples,
            first: zero.each(|i| inputs.guides[batch[i].guide].first as f32),
            last: zero.each(|i| (inputs.guides[batch[i].guide].count - 1) as f32),
        }
    }

    /// The sample nearest to `place`, within each candidate's guide.
    #[inline(always)]
    pub fn at(&self, place: F) -> Lookup<F> {
        /// Adding this rounds a float to a whole number, and leaves that in its low bits.
        const WHOLE: f32 = (1 << 23) as f32;
        let rounded = place.at_least(0.0).least(self.last) + WHOLE;
        let keys = rounded + self.first;
        let mut rows = [&self.samples[0]; MAX_WIDTH];
        for (row, key) in rows.iter_mut().zip(keys.values()) {
            *row = &self.samples[((key.to_bits() & 0xFFFF) as usize).min(self.samples.len() - 1)];
        }
        Lookup {
            index: rounded - WHOLE,
            position: Pair { x: place.each(|i| rows[i].position[0]), y: place.each(|i| rows[i].position[1]) },
            forward: Pair { x: place.each(|i| rows[i].forward[0]), y: place.each(|i| rows[i].forward[1]) },
            room_m: [place.each(|i| rows[i].room_m[0]), place.each(|i| rows[i].room_m[1])],
            easy_speed_squared: place.each(|i| rows[i].easy_speed_squared),
            limit_mps: place.each(|i| rows[i].limit_mps),
        }
    }
}

/// Rolls out `F::WIDTH` candidates into `trace`. One whose cost reaches `bound` is dropped, with that cost.
#[inline(always)]
pub(super) fn roll<F: Floats>(
    zero: F,
    inputs: &RolloutInputs,
    (batch, feedback): (&[Manoeuvre], Feedback),
    bound: f32,
    nearby: &mut Vec<u32>,
    trace: &mut [TraceStep],
) -> Marks<F> {
    let request = inputs.request;
    let rails = Rails::new(zero, inputs, batch);
    let strides = zero.each(|i| feedback.strides.get(i).copied().unwrap_or(0.0));
    let mut rules = Rules::new(zero, inputs, batch);
    let controls = Controls::new(zero, inputs, batch);
    let scorer = Scorer::new(zero, inputs, batch);
    let mut motion = Motion::start(zero, request);
    let mut marks = scorer.start();
    let (step_s, per_m) = (request.step_s as f32, 1.0 / request.road_index.spacing_m as f32);
    let first_step = request.prediction.step_at(request.start.time_s);
    let mut place = zero;
    for (step, record) in trace[..=inputs.steps].iter_mut().enumerate() {
        let time_s = step as f32 * step_s;
        let here = rails.at(place);
        let from_sample = motion.rear.minus(here.position);
        place = here.index + here.forward.dot(from_sample) * per_m;

        if step == 0 || (first_step + step).is_multiple_of(BLOCK_STEPS) {
            scorer.find_nearby(&motion, marks.running, (first_step + step) / BLOCK_STEPS, nearby);
        }
        let fit = scorer.fit(&motion, &rails, &here, place);
        let (wall_m, off_road) = (fit.wall_m, scorer.is_off_road(&mut marks, fit.wall_m));
        let around = scorer.traffic(&motion, marks.running, step, nearby);
        let (mut risk, overlap_m) = (around.risk, around.overlap_m);
        let Motion { rear, forward, speed_mps, steering_rad, .. } = motion;
        for (row, value) in
            record.iter_mut().zip([rear.x, rear.y, forward.x, forward.y, speed_mps, steering_rad, wall_m])
        {
            row[..F::WIDTH].copy_from_slice(value.values());
        }
        // Nothing that a candidate does can change its first state.
        if inputs.lenient {
            risk = risk + scorer.trespass(&marks, &motion, wall_m, overlap_m, controls.skids(&motion));
        } else if step > 0 {
            scorer.crash(
                &mut marks,
                step,
                speed_mps,
                off_road | overlap_m.over(0.0) | controls.skids(&motion),
            );
        }
        scorer.aim(&mut marks, step, &motion, &here, place);

        let (at, breaches) = ((&here, place, time_s), rules.breaches(&motion, &here, &around));
        let wanted = match feedback.laws.get(step) {
            Some(law) => controls.follow(&motion, law, strides),
            None => controls.decide(&motion, &rails, at, controls.heed(&motion, at, &around, &rules)),
        };
        let input = controls.limit(&motion, wanted, rules.mending_mps2(&motion, breaches));
        let closeness = scorer.closeness(&motion, (&rails, place, fit.offset_m), step, nearby);
        let discomfort =
            scorer.discomfort(&motion, &input, (&here, time_s), (&fit, closeness), marks.arrived());
        let next = controls.advance(&motion, &input);
        let next_place = place + here.forward.dot(next.rear.minus(motion.rear)) * per_m;
        let (places, ahead) = ([place, next_place], (breaches, around.headway_m));
        let spent = (discomfort + risk) * step_s
            + rules.charge((&motion, &next), places, time_s, ahead, marks.arrived())
            + scorer.straying(&motion, step);
        marks.fines = F::select(marks.running, rules.fines, marks.fines);
        scorer.charge(&mut marks, step, spent, bound);
        if !F::any(marks.running) {
            break;
        }
        (motion, place) = (next, next_place);
    }
    scorer.finish(&mut marks, place);
    marks
}
