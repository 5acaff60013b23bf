//! The anytime part of the search: rounds that vary the best candidate.
//!
//! Where every way to the destination is narrow, a safe miss beats each near success, and varying it
//! leads nowhere. So a second, lenient search then lets candidates through walls and objects at a price,
//! works that price down, and hands its best to the strict one.

use super::effort::Effort;
use super::manoeuvre::Generator;
use super::rollout::MAX_WIDTH;
use super::search::Search;
use super::{falls_short, is_troubled};
use crate::warm_start::Manoeuvre;

/// Candidates in a round. All are bred before any is tried, so the vector width cannot matter.
const ROUND: usize = 32;

/// Of this many rounds, only one is strict while a safe candidate is at hand.
const LENIENT_TURNS: usize = 3;
/// How far along the lenient search's best its lure lies.
pub(super) const LURE_S: f64 = 2.0;

/// Stops after `rounds` with a good candidate, or when the effort is spent.
pub(super) fn refine(search: &mut Search, generator: &mut Generator, rounds: u32, effort: &mut Effort) {
    let inputs = search.inputs;
    let inherited = search.lenient_best.map(|lenient_best| lenient_best.manoeuvre);
    let mut affords_round = || effort.affords(inputs.steps);
    let lenient_stage = inputs.lenient();
    let (mut good_rounds, mut lenient_best) = (0, None);
    while let Some((best, score)) = search.best.filter(|_| good_rounds < rounds && affords_round()) {
        let troubled = is_troubled(inputs, &score);
        good_rounds += u32::from(!troubled);
        let mut round = bred(generator, &best, if troubled { ROUND / 2 } else { ROUND - MAX_WIDTH });
        if score.runs_red {
            round[ROUND / 4..3 * ROUND / 4].fill_with(|| generator.aside());
        }
        let turns = if score.crashed { 1 } else { LENIENT_TURNS - 1 };
        for _ in (0..turns).take_while(|_| falls_short(&score) && affords_round()) {
            let mut lenient =
                Search { inputs: &lenient_stage, scratch: search.scratch, best: lenient_best, ..*search };
            match lenient_best {
                Some((parent, _)) => lenient.consider(&bred(generator, &parent, ROUND - MAX_WIDTH / 2)),
                None => lenient.consider(&seeds(generator, &best, inherited)),
            }
            (lenient_best, search.lenient_best) = (lenient.best, lenient.lenient_best);
            round[0] = lenient_best.map_or(round[0], |(manoeuvre, _)| manoeuvre);
        }
        search.consider(&round);
    }
}

/// `varied` children of `parent`, and fresh candidates for the rest.
fn bred(generator: &mut Generator, parent: &Manoeuvre, varied: usize) -> [Manoeuvre; ROUND] {
    std::array::from_fn(|index| if index < varied { generator.varied(parent) } else { generator.fresh() })
}

/// The lenient search's first round. Guides are numbered anew in each cycle, so its last best is tried
/// on all of them.
fn seeds(generator: &mut Generator, best: &Manoeuvre, inherited: Option<Manoeuvre>) -> [Manoeuvre; ROUND] {
    let guides = generator.guides.len();
    std::array::from_fn(|index| match (index / guides, index % guides) {
        (0, guide) => Manoeuvre { guide, ..inherited.unwrap_or(*best) },
        (1, guide) => generator.all_out(guide),
        (2, guide) => generator.obvious(guide)[2],
        _ => generator.fresh(),
    })
}
