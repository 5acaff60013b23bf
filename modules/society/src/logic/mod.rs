//! Horn clauses in Prolog's syntax, solved within a budget.
//!
//! The machine keeps its terms, goals and choices in vectors and never recurses on a term that rules
//! have built, so a runaway rule can only exhaust its budget. It can be left at any step and resumed.

mod arithmetic;
mod builtins;
mod export;
mod facts;
mod heap;
mod host;
mod machine;
mod policy;
mod rules;
mod sorting;
mod store;
mod text;

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::facts::Facts;
pub(crate) use self::facts::Given;
pub(crate) use self::host::{Answer, Host, Reply};
pub(crate) use self::machine::{Machine, Progress};
pub(crate) use self::policy::Holds;
pub use self::policy::Policy;
pub use self::rules::{Rules, RulesError};
pub(crate) use self::store::{Index, fits, no_kinds};
use crate::Term;

/// The most solutions of a goal whose solutions are all needed.
const MAX_INSTANCES: usize = 10_000;

/// What one query may use, over all of its solutions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    /// A step is one goal called, one clause tried, or eight parts of a term visited.
    pub steps: u64,
    /// For terms, pending goals, choices and collected solutions.
    pub memory_bytes: usize,
}

impl Budget {
    /// So many steps and bytes.
    pub fn new(steps: u64, memory_bytes: usize) -> Self {
        Self { steps, memory_bytes }
    }
}

/// A million steps and 32 MiB.
impl Default for Budget {
    fn default() -> Self {
        Self::new(1_000_000, 32 << 20)
    }
}

/// Why a query stopped short.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// It used up its steps, in the predicate named.
    #[error("the query used up its budget of {0} steps, in {1}")]
    Steps(u64, String),
    /// It used up its memory, in the predicate named.
    #[error("the query used up its budget of {0} bytes of memory, in {1}")]
    Memory(usize, String),
    /// It called a predicate that nothing defines.
    #[error("unknown predicate {0}: define it, or declare it with `:- dynamic {0}.`")]
    Unknown(String),
    /// A goal made no sense, as in a division by zero.
    #[error("{0}")]
    Invalid(String),
    /// A checkpoint told it to stop.
    #[error("the query was interrupted")]
    Interrupted,
}

/// One way to satisfy a goal. It is displayed as `D = 7, R = rover_1`, or as `true`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Solution {
    /// The goal's bound variables in their order, except those that begin with `_`.
    pub bindings: Vec<(String, Term)>,
    /// The rules that it rests on, as `name/arity, line N`.
    pub rules: Vec<String>,
    /// The agents whose answers it rests on.
    pub solvers: Vec<String>,
}

impl Solution {
    /// The value of a variable.
    pub fn get(&self, variable: &str) -> Option<&Term> {
        self.bindings.iter().find(|(name, _)| name == variable).map(|(_, value)| value)
    }

    /// From a list or a goal whose parts are variables, and an instance of it.
    pub(crate) fn of(variables: &Term, values: &Term) -> Self {
        let bound = variables
            .children()
            .zip(values.children())
            .filter(|(variable, value)| matches!(variable, Term::Variable(_)) && variable != value);
        Self {
            bindings: bound.map(|(variable, value)| (variable.to_string(), value.clone())).collect(),
            ..Self::default()
        }
    }
}

impl Display for Solution {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown: Vec<_> =
            self.bindings.iter().map(|(name, value)| format!("{name} = {}", value.to_operand())).collect();
        out.write_str(&if shown.is_empty() { "true".into() } else { shown.join(", ") })
    }
}

/// The solutions of one goal, found one at a time. It ends after an error.
///
/// ```
/// # use taktboard_society::Rules;
/// let rules: Rules = "road(a, b, 3). road(b, c, 4).".parse()?;
/// let mut query = rules.query(&"road(a, B, X), road(B, c, Y), D is X + Y".parse()?);
/// assert_eq!(query.next().unwrap()?.to_string(), "B = b, X = 3, Y = 4, D = 7");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Query<'a> {
    rules: &'a Rules,
    template: Term,
    machine: Machine,
    given: Given,
    checkpoint: Box<dyn FnMut() -> bool + 'a>,
}

impl Rules {
    /// Starts a query with the default budget.
    pub fn query(&self, goal: &Term) -> Query<'_> {
        let template = goal.shown_variables();
        let machine = Machine::new(self, goal, &template, Budget::default());
        Query { rules: self, template, machine, given: Given::default(), checkpoint: Box::new(|| true) }
    }

    /// All that holds of a predicate. Nothing does if the rules do not define it.
    pub(crate) fn all(
        &self,
        (name, arity): (&str, usize),
        budget: Budget,
        given: &mut Given,
        go_on: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<Term>, QueryError> {
        let goal = Term::compound(name, (0..arity).map(|at| Term::Variable(format!("A{at}").into())));
        if self.defines(name, arity) {
            self.instances(&goal, &goal, budget, given, go_on)
        } else {
            Ok(Vec::new())
        }
    }

    /// The instances of `template` that `goal` gives.
    pub(crate) fn instances(
        &self,
        goal: &Term,
        template: &Term,
        budget: Budget,
        given: &mut Given,
        go_on: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<Term>, QueryError> {
        let mut machine = Machine::new(self, goal, template, budget);
        let answers = std::iter::from_fn(|| next_answer(&mut machine, self, given, go_on));
        let instances: Vec<_> =
            answers.take(MAX_INSTANCES + 1).map(|answer| Ok(answer?.instance)).collect::<Result<_, _>>()?;
        if instances.len() > MAX_INSTANCES {
            return Err(QueryError::Invalid(format!(
                "there are more solutions than the limit of {MAX_INSTANCES}"
            )));
        }
        Ok(instances)
    }
}

fn next_answer(
    machine: &mut Machine,
    rules: &Rules,
    given: &mut Given,
    go_on: &mut dyn FnMut() -> bool,
) -> Option<Result<Answer, QueryError>> {
    loop {
        match machine.run(rules, given) {
            Ok(Progress::Solved(answer)) => return Some(Ok(answer)),
            Ok(Progress::Paused) if go_on() => {}
            Ok(Progress::Paused) => {
                machine.finish();
                return Some(Err(QueryError::Interrupted));
            }
            Ok(Progress::Waiting | Progress::Exhausted) => return None,
            Err(error) => return Some(Err(error)),
        }
    }
}

impl<'a> Query<'a> {
    /// Changes the budget.
    pub fn budget(mut self, budget: Budget) -> Self {
        self.machine.budget = budget;
        self
    }

    /// Adds the facts `name(Row...)`. The rules must not define that predicate.
    pub fn facts(mut self, name: &str, rows: impl IntoIterator<Item = Vec<Term>>) -> Self {
        self.given.add(name, rows);
        self
    }

    /// Asks `go_on` about every 1,000 steps, as in `|| cx.checkpoint().is_ok()`.
    pub fn checkpoint(self, go_on: impl FnMut() -> bool + 'a) -> Self {
        Self { checkpoint: Box::new(go_on), ..self }
    }
}

impl Iterator for Query<'_> {
    type Item = Result<Solution, QueryError>;

    fn next(&mut self) -> Option<Self::Item> {
        let answer = next_answer(&mut self.machine, self.rules, &mut self.given, &mut self.checkpoint)?;
        Some(answer.map(|answer| answer.into_solution(&self.template)))
    }
}
