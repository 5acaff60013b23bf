//! Lets an Evaluator take its triggers from rules.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::{Context, Failure, ModuleId, Queue, System, Time, Value};

use super::{Budget, Facts, Rules};
use crate::Term;
use crate::mail::DEADLINE;

/// The solutions of a condition that hold: since when, and whether they have fired.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Holds(BTreeMap<String, (Time, bool)>);

impl Holds {
    /// Takes the present solutions, each with how long it must hold, and returns those that fire now.
    /// A solution fires again only after it has been missing from a `complete` set.
    pub fn update(&mut self, present: Vec<(Term, Duration)>, complete: bool, now: Time) -> Vec<Term> {
        let before = if complete { std::mem::take(&mut self.0) } else { BTreeMap::new() };
        let fires = |(solution, hold): &(Term, Duration)| {
            let key = solution.to_string();
            let known = before.get(&key).copied().unwrap_or((now, false));
            let (since, fired) = self.0.entry(key).or_insert(known);
            now.since(*since) >= *hold && !std::mem::replace(fired, true)
        };
        present.into_iter().filter(fires).map(|(solution, _)| solution).collect()
    }
}

/// A module that solves `trigger(Wish)` and `trigger(Wish, Seconds)`, and passes on each wish once it
/// has held for that long.
pub struct Policy {
    rules: Rules,
    facts: Facts,
    budget: Budget,
    period: Duration,
}

impl Policy {
    /// Asks the rules ten times a second, within 100,000 steps and 4 MiB.
    pub fn new(rules: Rules, facts: Facts) -> Self {
        Self { rules, facts, budget: Budget::new(100_000, 4 << 20), period: Duration::from_millis(100) }
    }

    /// Changes the budget.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Changes the period.
    pub fn every(self, period: Duration) -> Self {
        Self { period, ..self }
    }

    /// Adds the optional module `policy`. Only what `meaning` makes of a wish reaches `requests`, such as
    /// an Evaluator's, so compiled code decides what rules can ask for. Any other wish is reported on the
    /// entry `policy-ignored`.
    pub fn staff<T: Value>(
        self,
        system: &mut System,
        requests: Queue<T>,
        meaning: impl Fn(&Term) -> Option<T> + Send + 'static,
    ) -> ModuleId {
        let Self { rules, facts, budget, period } = self;
        let (holds, ignored, own_facts) =
            (system.entry::<Holds>("policy-triggers"), system.entry("policy-ignored"), facts.clone());
        let activate = move |cx: &mut Context| {
            let (mut given, mut present) = (own_facts.read(cx), Vec::new());
            for arity in (1..=2).filter(|&arity| rules.defines("trigger", arity)) {
                let goal = Term::compound(
                    "trigger",
                    ["Wish", "Seconds"][..arity].iter().map(|name| Term::Variable((*name).into())),
                );
                for found in
                    rules.instances(&goal, &goal, budget, &mut given, &mut || cx.checkpoint().is_ok())?
                {
                    let hold = found.arguments().get(1).map_or(Some(Duration::ZERO), Term::seconds);
                    let hold =
                        hold.ok_or_else(|| Failure::new(format_args!("{found} has no number of seconds")))?;
                    present.push((found.arguments()[0].clone(), hold));
                }
            }
            let mut holding = cx.read(holds).cloned().unwrap_or_default();
            for wish in holding.update(present, true, cx.now()) {
                match meaning(&wish) {
                    Some(request) => cx.push(requests, request)?,
                    None => cx.write(ignored, wish),
                }
            }
            if cx.read(holds) != Some(&holding) {
                cx.write(holds, holding);
            }
            Ok(())
        };
        let module =
            system.module("policy", activate).every(period).reads(holds).writes(holds).writes(ignored);
        let module = module.writes(requests).deadline(DEADLINE).stateless().optional().id();
        facts.declare(system, module);
        module
    }
}
