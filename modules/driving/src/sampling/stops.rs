//! The lines on a guide that must not be passed for a time: lights, junctions and a restraint's stop line.

use taktboard_world::Signal;

use super::MAX_STEPS;
use super::guide::FAR;
use crate::Request;
use crate::prediction::{Afterwards, BLOCK_STEPS, Course};
use crate::road_index::Conflict;

/// The most on one guide. The nearest are kept.
pub(super) const MAX_STOPS: usize = 8;
/// The most red phases of one light, and the most spells of giving way at one junction.
const MAX_SPELLS: usize = 3;
/// Traffic passes through a conflict if it heads within about 35° of the way there.
const MIN_ALIGNMENT: f64 = 0.8;
/// A vehicle that would need this multiple of firm braking to give way has already committed itself.
const COMMITTED: f64 = 1.5;

pub(super) type Stops = heapless::Vec<Stop, MAX_STOPS>;

/// A line, and a time for which it is closed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stop {
    /// Where the rear axle is on the guide when the nose is on the line.
    pub place: f32,
    pub closed_s: [f32; 2],
}

impl Stop {
    /// One that never closes.
    pub const OPEN: Self = Self { place: FAR, closed_s: [FAR; 2] };

    /// A line at `sample`, unless the nose has passed that.
    pub fn at(request: &Request, sample: usize) -> Option<Self> {
        let nose_m = request.vehicle.rear_axle_to_centre_m + request.vehicle.length_m / 2.0;
        let place = (sample as f64 - nose_m / request.road_index.spacing_m) as f32;
        (place > -1.0).then_some(Self { place, closed_s: [0.0, FAR] })
    }

    /// Adds this line for each of a light's red phases within the horizon.
    pub fn at_red(self, request: &Request, signal: &Signal, steps: usize, stops: &mut Stops) {
        self.close(request, (0..=steps).map(|step| is_red(request, signal, step)), stops);
    }

    /// Adds this line for each spell in which entering would hinder the traffic through `conflicts`.
    pub fn giving_way(self, request: &Request, conflicts: &[Conflict], steps: usize, stops: &mut Stops) {
        let Request { start, tuning, prediction, road_index, .. } = request;
        let stopping_m = start.speed_mps * start.speed_mps / (2.0 * COMMITTED * tuning.style.firm_mps2);
        if conflicts.is_empty() || stopping_m > f64::from(self.place) * road_index.spacing_m {
            return;
        }
        let (first, lead) =
            (prediction.step_at(start.time_s), (tuning.style.give_way_s / request.step_s) as usize);
        let mut closed = [false; MAX_STEPS + 1];
        for course in prediction.courses().iter().filter(|course| course.afterwards != Afterwards::Stays) {
            for conflict in conflicts {
                if let Some((enters, leaves)) = passage(request, course, conflict, first, steps + lead) {
                    closed[enters.saturating_sub(lead)..=leaves.min(steps)].fill(true);
                }
            }
        }
        self.close(request, closed[..=steps].iter().copied(), stops);
    }

    fn close(self, request: &Request, closed: impl Iterator<Item = bool>, stops: &mut Stops) {
        let mut closed = closed.enumerate();
        let mut next = |wanted: bool| {
            closed.find(|(_, is)| *is == wanted).map(|(step, _)| (step as f64 * request.step_s) as f32)
        };
        let spells = std::iter::from_fn(|| Some([next(true)?, next(false).unwrap_or(FAR)]));
        for closed_s in spells.take(MAX_SPELLS) {
            stops.push(Self { closed_s, ..self }).ok();
        }
    }
}

/// Two steps' times that differ by a rounding error may lie on either side of a change.
pub(super) fn is_red(request: &Request, signal: &Signal, step: usize) -> bool {
    let time_s = request.start.time_s + step as f64 * request.step_s;
    [-1e-3, 1e-3].iter().any(|error| signal.is_red(time_s + error * request.step_s))
}

/// The first and the last of the `steps` after `first` in which an object covers a conflict.
fn passage(
    request: &Request,
    course: &Course,
    conflict: &Conflict,
    first: usize,
    steps: usize,
) -> Option<(usize, usize)> {
    let comes_near = |block: &usize| {
        course.disc(*block).is_some_and(|&(centre, radius_m)| {
            (centre - conflict.position).dot(centre - conflict.position) < radius_m * radius_m
        })
    };
    let covers = |step: &usize| {
        course.at(*step).is_some_and(|presence| {
            let to = presence.body.local(conflict.position);
            to.x.abs() < presence.body.half_length_m
                && to.y.abs() < 0.7 * request.vehicle.width_m
                && presence.body.forward.dot(conflict.forward) > MIN_ALIGNMENT
        })
    };
    let blocks = (first / BLOCK_STEPS..=(first + steps) / BLOCK_STEPS).filter(comes_near);
    let near = blocks.flat_map(|block| block * BLOCK_STEPS..(block + 1) * BLOCK_STEPS);
    let mut covering = near.filter(|step| (first..=first + steps).contains(step)).filter(covers);
    let enters = covering.next()?;
    Some((enters - first, covering.next_back().unwrap_or(enters) - first))
}
