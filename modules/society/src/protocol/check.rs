//! Finds what would go wrong in a protocol's conversations.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::{Protocol, Speech, State};

/// One flaw of a protocol.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// Every state has a transition into it.
    NoStart,
    /// Nothing leads to this state, so conversations may begin there as well as in the first such.
    SecondStart(String),
    /// No conversation can get to this state.
    Unreachable(String),
    /// Every state has a transition out of it.
    NoEnd,
    /// No end can be reached from this state.
    Trap(String),
    /// Only a wildcard leaves this state, which therefore is no end.
    EndUndone(String),
    /// One message could take either of two transitions.
    Ambiguous {
        /// The state that they leave.
        state: String,
        /// The two transitions.
        transitions: [String; 2],
    },
}

impl Finding {
    /// Whether the protocol is wrong, and not just unusual.
    pub fn is_error(&self) -> bool {
        !matches!(self, Self::SecondStart(_) | Self::EndUndone(_))
    }
}

impl Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoStart => write!(out, "there is no start state: nothing may lead back to the start"),
            Self::SecondStart(state) => {
                write!(
                    out,
                    "state {state:?} is unreachable from the first start state, and counts as a second one"
                )
            }
            Self::Unreachable(state) => write!(out, "state {state:?} is unreachable"),
            Self::NoEnd => write!(out, "there is no end state: a transition leaves every state"),
            Self::Trap(state) => write!(out, "no end can be reached from state {state:?}"),
            Self::EndUndone(state) => {
                write!(
                    out,
                    "state {state:?} does not end a conversation, because `from-state=\"?\"` leaves it"
                )
            }
            Self::Ambiguous { state, transitions: [first, second] } => {
                write!(
                    out,
                    "state {state:?} is ambiguous: one message can match both `{first}` and `{second}`"
                )
            }
        }
    }
}

impl Protocol {
    /// Its flaws, if any.
    #[doc(hidden)]
    pub fn check(&self) -> Vec<Finding> {
        let all = || self.states.iter().enumerate();
        let starts = self.starts();
        let ends: Vec<usize> =
            all().filter(|(_, state)| state.is_end() && !state.is_start).map(|(at, _)| at).collect();
        let mut sources = vec![Vec::new(); self.states.len()];
        for (from, state) in all() {
            state.transitions.iter().for_each(|transition| sources[transition.to].push(from));
        }
        let reached: BTreeSet<usize> = self.in_order_of_reach().into_iter().collect();
        let can_end: BTreeSet<usize> = spread(ends.clone(), |at| sources[at].clone()).into_iter().collect();
        let roles = self.opening_roles();

        let mut findings = Vec::new();
        findings.extend(starts.is_empty().then_some(Finding::NoStart));
        findings.extend(ends.is_empty().then_some(Finding::NoEnd));
        for (at, state) in all() {
            let (name, only_wildcards) =
                (state.name.clone(), state.transitions.iter().all(|way| way.by_wildcard));
            let stray = state.is_start && only_wildcards && starts.first() != Some(&at);
            if stray || !reached.contains(&at) && !starts.is_empty() {
                findings.push(Finding::Unreachable(name));
            } else if state.is_start && starts.first() != Some(&at) {
                findings.push(Finding::SecondStart(name));
            } else if !can_end.contains(&at) && !ends.is_empty() {
                findings.push(Finding::Trap(name));
            } else if only_wildcards && !state.is_end() {
                findings.push(Finding::EndUndone(name));
            }
            findings.extend(self.ambiguity(state, if state.is_start { &[] } else { &roles }));
        }
        findings
    }

    /// The one that leads to the most states comes first: it is the one that was meant.
    fn starts(&self) -> Vec<usize> {
        let mut starts: Vec<_> = (0..self.states.len())
            .filter(|&at| self.states[at].is_start && !self.states[at].is_end())
            .collect();
        starts.sort_by_cached_key(|&at| Reverse(self.reach(vec![at]).len()));
        starts
    }

    /// The states that a conversation can get to, nearest first.
    pub(super) fn in_order_of_reach(&self) -> Vec<usize> {
        self.reach(self.starts())
    }

    fn reach(&self, from: Vec<usize>) -> Vec<usize> {
        spread(from, |at| self.states[at].transitions.iter().map(|transition| transition.to).collect())
    }

    /// The variables that every opening message binds to its sender and to its receiver.
    fn opening_roles(&self) -> Vec<&str> {
        let openings = self.starts().into_iter().flat_map(|at| &self.states[at].transitions);
        let roles: BTreeSet<_> = openings
            .map(|opening| {
                [&opening.speech.sender, &opening.speech.receiver]
                    .map(|role| role.variable_name().unwrap_or(""))
            })
            .map(|[sender, receiver]| [sender.min(receiver), sender.max(receiver)])
            .collect();
        let only =
            roles.first().filter(|[first, second]| roles.len() == 1 && !first.is_empty() && first != second);
        only.map_or(Vec::new(), |roles| roles.to_vec())
    }

    /// The first two transitions out of `state` that one message could take.
    fn ambiguity(&self, state: &State, roles: &[&str]) -> Option<Finding> {
        // Which of the two parties must be speaking, if the transition says so.
        let speaker = |speech: &Speech| {
            let party = |role: &super::Pattern| {
                roles.iter().position(|name| !role.rebinds() && role.variable_name() == Some(name))
            };
            party(&speech.sender).or(party(&speech.receiver).map(|listener| 1 - listener))
        };
        let mut pairs = (state.transitions.iter().enumerate())
            .flat_map(|(at, first)| state.transitions[at + 1..].iter().map(move |second| [first, second]));
        let pair = pairs.find(|[first, second]| {
            first.speech.performative == second.speech.performative
                && speaker(&first.speech).zip(speaker(&second.speech)).is_none_or(|(a, b)| a == b)
                && first.speech.content.overlaps(&second.speech.content)
        })?;
        let transitions = pair.map(|way| format!("{} -> {}", way.speech, self.states[way.to].name));
        Some(Finding::Ambiguous { state: state.name.clone(), transitions })
    }
}

/// A breadth-first search.
fn spread(mut found: Vec<usize>, neighbours: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let (mut seen, mut next): (BTreeSet<usize>, _) = (found.iter().copied().collect(), 0);
    while let Some(&at) = found.get(next) {
        found.extend(neighbours(at).into_iter().filter(|&neighbour| seen.insert(neighbour)));
        next += 1;
    }
    found
}
