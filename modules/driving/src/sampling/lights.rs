//! The red lights by their exact lines. A rollout knows only those of its guide, and may stray from that.

use taktboard_world::{Point, Signal};

use super::guide::Guide;
use super::rollout::RolloutInputs;
use super::search::{self, Step};
use super::stops::is_red;
use crate::Request;

/// The most in one cycle. The nearest on each guide come first.
const MAX_LIGHTS: usize = 32;
/// The most lanes to each side of a guide that are looked at.
const SIDE_LANES: usize = 3;

pub(super) type Lights<'a> = heapless::Vec<Light<'a>, MAX_LIGHTS>;

/// A lane's end, from its right bound to its left.
pub(super) struct Light<'a> {
    lane: usize,
    ends: [Point; 2],
    signal: &'a Signal,
}

/// Those on the guides and beside them, if they bind.
pub(super) fn gather<'a>(request: &Request<'a>, guides: &[Guide]) -> Lights<'a> {
    let (lanes, mut lights) = (&request.road_index.lanes, Lights::new());
    if request.goal_first || request.tuning.costs.running_red == 0.0 {
        return lights;
    }
    let beside = |lane: usize, side: usize| {
        std::iter::successors(Some(lane), move |&lane| lanes[lane].neighbours[side]).take(1 + SIDE_LANES)
    };
    let deepest = guides.iter().map(|guide| guide.chain.lanes.len()).max().unwrap_or(0);
    let on_guides = (0..deepest).flat_map(|at| guides.iter().filter_map(move |it| it.chain.lanes.get(at)));
    for lane in on_guides.flat_map(|&lane| beside(lane, 0).chain(beside(lane, 1))) {
        if let (Some(signal), Some(lanelet)) = (&lanes[lane].signal, request.road.lanelets.get(lane))
            && let (Some(&right), Some(&left)) = (lanelet.right.last(), lanelet.left.last())
            && lights.iter().all(|known| known.lane != lane)
        {
            lights.push(Light { lane, ends: [right, left], signal }).ok();
        }
    }
    lights
}

/// Whether the vehicle's nose passes a line at red.
pub(super) fn are_run(inputs: &RolloutInputs, steps: impl Iterator<Item = Step>) -> bool {
    let nose = |step: Step| {
        let body = search::body(inputs, &step);
        body.centre + body.forward * body.half_length_m
    };
    let mut noses = steps.map(nose).enumerate();
    let Some((_, mut before)) = noses.next().filter(|_| !inputs.lights.is_empty()) else { return false };
    noses.any(|(step, after)| {
        let before = std::mem::replace(&mut before, after);
        inputs.lights.iter().any(|&Light { ends: [right, left], signal, .. }| {
            let line = left - right;
            let along = [before, after].map(|nose| line.dot(nose - right));
            line.cross(before - right) >= 0.0
                && line.cross(after - right) < 0.0
                && along[0].max(along[1]) >= 0.0
                && along[0].min(along[1]) <= line.dot(line)
                && is_red(inputs.request, signal, step)
        })
    })
}
