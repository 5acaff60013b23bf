//! Protocols: state machines whose transitions are messages, in ACRE's XML format.

mod check;
mod draw;
mod library;
mod merge;
mod pattern;
mod xml;

use std::fmt::{self, Display};

pub use self::check::Finding;
pub use self::library::{Library, ProtocolError};
pub use self::pattern::Bindings;
use self::pattern::Pattern;
use crate::{Performative, Term};

/// The longest protocol file, in bytes.
const MAX_PROTOCOL_BYTES: usize = 1 << 20;
/// The most states of a protocol, with those that it imports.
const MAX_STATES: usize = 1024;
/// The most transitions of a protocol, once imports and wildcards are expanded.
const MAX_TRANSITIONS: usize = 4096;

/// A protocol, with its imports merged and its wildcards expanded. A [`Library`] makes it.
///
/// It is displayed as a list of its states, each with the transitions that leave it.
#[derive(Debug)]
pub struct Protocol {
    identifier: String,
    name: String,
    description: String,
    states: Vec<State>,
}

#[derive(Debug)]
pub(crate) struct State {
    pub name: String,
    /// Whether no transition leads here.
    pub is_start: bool,
    pub transitions: Vec<Transition>,
}

impl State {
    pub fn is_end(&self) -> bool {
        self.transitions.is_empty()
    }
}

#[derive(Debug)]
pub(crate) struct Transition {
    pub to: usize,
    pub speech: Speech,
    by_wildcard: bool,
}

/// The messages that take a transition.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Speech {
    performative: Performative,
    sender: Pattern,
    receiver: Pattern,
    content: Pattern,
}

/// The parts of a message that a transition looks at.
pub(crate) struct Utterance {
    pub performative: Performative,
    pub sender: Term,
    pub receiver: Term,
    pub content: Term,
    /// Whether the agent that keeps the conversation is the sender.
    pub sent: bool,
}

impl Speech {
    /// What the message binds, if it matches.
    pub fn matches(&self, said: &Utterance, known: &Bindings) -> Option<Bindings> {
        let mut new = Bindings::new();
        let parts =
            [(&self.sender, &said.sender), (&self.receiver, &said.receiver), (&self.content, &said.content)];
        (self.performative == said.performative
            && parts.into_iter().all(|(pattern, term)| pattern.matches(term, known, &mut new)))
        .then_some(new)
    }

    /// Whether the other party may be a new one: the protocol rebinds the role, or an earlier message
    /// has named who plays it.
    pub fn admits_newcomer(&self, said: &Utterance, known: &Bindings) -> bool {
        let role = if said.sent { &self.receiver } else { &self.sender };
        role.rebinds() || role.variable_name().is_some_and(|name| known.contains_key(name))
    }
}

impl Display for Speech {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} to {}: {} {}", self.sender, self.receiver, self.performative, self.content)
    }
}

impl Protocol {
    /// `namespace_name_version`.
    pub fn identifier(&self) -> &str {
        &self.identifier
    }

    /// Its bare name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether `:protocol` with this value means it: by its identifier, or its bare name in any case.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.identifier == name || self.name.eq_ignore_ascii_case(name)
    }

    pub(crate) fn states(&self) -> &[State] {
        &self.states
    }
}
