//! The anytime part of the search: rounds that vary the best candidate.
//!
//! Where every way to the destination is narrow, a safe miss beats each near success, and varying it
//! leads nowhere. So a second, lenient search then lets candidates through walls and objects at a price,
//! works that price down, and hands its best to the strict one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard_world::VehicleState;

use super::effort::Effort;
use super::manoeuvre::{Breeder, Manoeuvre};
use super::rollout::MAX_WIDTH;
use super::search::Search;
use super::{falls_short, is_troubled};

/// Candidates in a round. All are bred before any is tried, so the vector width cannot matter.
const ROUND: usize = 32;

/// Of this many rounds, only one is strict while a safe candidate is at hand.
const LENIENT_TURNS: usize = 3;
/// How far along the lenient search's best its lure lies.
pub(super) const LURE_S: f64 = 2.0;

/// The best of a lenient search.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Hope {
    pub manoeuvre: Manoeuvre,
    /// An early state of it, if it arrives. A vehicle that strays from that loses its chance, so the
    /// next strict search is drawn to it.
    pub lure: Option<VehicleState>,
}

/// Stops after `rounds` with a good candidate, or when the effort is spent.
pub(super) fn refine(search: &mut Search, breeder: &mut Breeder, rounds: u32, effort: &mut Effort) {
    let stage = search.stage;
    let inherited = search.hope.map(|hope| hope.manoeuvre);
    let mut affords_round = || effort.affords(stage.steps);
    let lenient_stage = stage.lenient();
    let (mut good_rounds, mut hope) = (0, None);
    while let Some((best, score)) = search.best.filter(|_| good_rounds < rounds && affords_round()) {
        let troubled = is_troubled(stage, &score);
        good_rounds += u32::from(!troubled);
        let mut round = bred(breeder, &best, if troubled { ROUND / 2 } else { ROUND - MAX_WIDTH });
        let turns = if score.crashed { 1 } else { LENIENT_TURNS - 1 };
        for _ in (0..turns).take_while(|_| falls_short(&score) && affords_round()) {
            let mut lenient =
                Search { stage: &lenient_stage, scratch: search.scratch, best: hope, ..*search };
            match hope {
                Some((parent, _)) => lenient.consider(&bred(breeder, &parent, ROUND - MAX_WIDTH / 2)),
                None => lenient.consider(&seeds(breeder, &best, inherited)),
            }
            (hope, search.hope) = (lenient.best, lenient.hope);
            round[0] = hope.map_or(round[0], |(manoeuvre, _)| manoeuvre);
        }
        search.consider(&round);
    }
}

/// `varied` children of `parent`, and fresh candidates for the rest.
fn bred(breeder: &mut Breeder, parent: &Manoeuvre, varied: usize) -> [Manoeuvre; ROUND] {
    std::array::from_fn(|index| if index < varied { breeder.varied(parent) } else { breeder.fresh() })
}

/// The lenient search's first round. Guides are numbered anew in each cycle, so its last best is tried
/// on all of them.
fn seeds(breeder: &mut Breeder, best: &Manoeuvre, inherited: Option<Manoeuvre>) -> [Manoeuvre; ROUND] {
    let guides = breeder.guides.len();
    std::array::from_fn(|index| match (index / guides, index % guides) {
        (0, guide) => Manoeuvre { guide, ..inherited.unwrap_or(*best) },
        (1, guide) => breeder.all_out(guide),
        (2, guide) => breeder.obvious(guide)[2],
        _ => breeder.fresh(),
    })
}
