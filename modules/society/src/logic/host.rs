//! What lies outside the rules: a board's facts, or a fleet.

use serde::{Deserialize, Serialize};

use crate::{Solution, Term};

/// Answers the goals that the rules do not define.
pub(crate) trait Host {
    /// `ahead` says that the machine only looks ahead, and will not wait for this answer now.
    fn call(&mut self, goal: &Term, ahead: bool) -> Reply;

    /// Whether any answer is still awaited.
    fn is_busy(&self) -> bool {
        false
    }
}

pub(crate) enum Reply {
    /// Their instances are unified with the goal.
    Answers(Vec<Answer>),
    /// Ask again later.
    Pending,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    /// The query's template, with its variables filled in.
    pub instance: Term,
    /// `job(Agent, Action, Ticket)`.
    pub job: Option<Term>,
    pub rules: Vec<String>,
    pub solvers: Vec<String>,
}

impl Answer {
    /// A fact, and the agent that vouches for it.
    pub fn fact(instance: Term, solver: Option<&str>) -> Self {
        Self {
            instance,
            job: None,
            rules: Vec::new(),
            solvers: solver.into_iter().map(String::from).collect(),
        }
    }

    pub fn into_solution(self, template: &Term) -> Solution {
        Solution { rules: self.rules, solvers: self.solvers, ..Solution::of(template, &self.instance) }
    }
}
