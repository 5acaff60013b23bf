//! The order of a full cycle's work: smooth the last trajectory, search, repair, and smooth the best.

use super::effort::Effort;
use super::manoeuvre::Generator;
use super::repair::Repair;
use super::rollout::Score;
use super::search::{self, Search};
use super::smooth::Smoother;
use super::{falls_short, is_troubled, refine, rescue};
use crate::warm_start::Manoeuvre;

/// `continues` tells whether the first guide is that of the last trajectory.
pub(super) fn run(
    search: &mut Search,
    generator: &mut Generator,
    (repair_state, smoother): (&mut Repair, &mut Smoother),
    continues: bool,
    effort: &mut Effort,
) {
    let limits = &search.inputs.request.tuning.search;
    if continues {
        smooth_previous(search, generator, smoother, effort);
    }
    if smoother.best.is_some_and(|(_, score)| !is_troubled(search.inputs, &score) && !score.crashed) {
        refine::refine(search, generator, limits.calm_rounds, effort.grant(limits.cheap_effort));
    } else {
        search_afresh(search, generator, repair_state, effort);
    }
    smooth_best(search, generator, smoother, effort);
}

/// The whole search, for when the last trajectory will not do.
fn search_afresh(
    search: &mut Search,
    generator: &mut Generator,
    repair_state: &mut Repair,
    effort: &mut Effort,
) {
    let request = search.inputs.request;
    let limits = &request.tuning.search;
    // What has needed a repair will most likely need one again.
    let repaired = request.previous.and_then(|previous| previous.memory).is_some_and(|last| last.repaired);
    let first = if repaired { limits.cheap_effort } else { limits.first_effort }.min(limits.max_effort);
    let with_repairs = (limits.first_effort + limits.repair_effort).min(limits.max_effort).max(first);
    refine::refine(search, generator, limits.rounds, effort.grant(first));
    rescue::rescue(search, repair_state, effort.grant(with_repairs - first));
    if search.best.is_some_and(|(_, score)| is_troubled(search.inputs, &score)) {
        refine::refine(search, generator, limits.rounds, effort.grant(limits.max_effort - with_repairs));
    }
}

/// Smooths what is left of the trajectory that is being driven. The first guide continues its own.
fn smooth_previous(search: &Search, generator: &Generator, smoother: &mut Smoother, effort: &mut Effort) {
    let (inputs, request) = (search.inputs, search.inputs.request);
    let Some(previous) = request.previous.filter(|previous| previous.basis == Some(request.route.basis))
    else {
        return;
    };
    let times = (0..).map(|step| request.start.time_s + f64::from(step) * request.step_s);
    let times = times.take_while(|time_s| *time_s < previous.end_s() + request.step_s / 100.0);
    let draft = times.map(|time_s| search::step(inputs, &previous.state(previous.place_at_time(time_s))));
    let last_mps = previous.states()[previous.states().len() - 1].speed_mps;
    let tail = generator.steady(0, last_mps as f32, request.tuning.style.gentle_mps2);
    smoother.smooth((inputs, search.arch), (draft, tail), request.tuning.search.resmoothings, effort);
}

/// Smooths the search's best if that promises to beat the last trajectory, and makes the smoother's best the
/// search's unless it is much worse.
fn smooth_best(search: &mut Search, generator: &Generator, smoother: &mut Smoother, effort: &mut Effort) {
    let (inputs, Some((best, rough))) = (search.inputs, search.best) else { return };
    let tuning = inputs.request.tuning;
    let promising = smoother.best.is_none_or(|(_, last)| rough.cost < last.cost);
    if promising && !(rough.crashed && rough.arrival.is_none()) {
        let heeds = !(inputs.request.goal_first || rough.lawless);
        let tail = Manoeuvre { heed_mps2: if heeds { generator.heed_mps2() } else { 0.0 }, ..best };
        let draft = search.scratch.best_steps.iter().copied();
        smoother.smooth((inputs, search.arch), (draft, tail), tuning.search.smoothings, effort);
    }
    // A manoeuvre's cost lacks its jerk, and a repair has none at all.
    let will_do = |(_, smooth): &(_, Score)| match search.repaired {
        true => !is_troubled(inputs, smooth) && !smooth.crashed,
        false => {
            let loses_goal = falls_short(smooth) && !falls_short(&rough);
            smooth.cost + if loses_goal { tuning.costs.miss } else { -tuning.costs.roughness } < rough.cost
        }
    };
    if let Some((tail, score)) = smoother.best.filter(will_do) {
        (search.best, search.repaired) = (Some((Manoeuvre { guide: tail.guide, ..best }, score)), false);
        std::mem::swap(&mut search.scratch.best_steps, &mut smoother.best_steps);
    }
}
