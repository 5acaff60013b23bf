//! Decides what a message means, without changing anything.

use super::table::{Key, Record, Table};
use super::{Mismatch, Status};
use crate::protocol::{Protocol, Utterance};
use crate::steady::fingerprint;
use crate::{Bindings, Expression, Library, Message, Performative, Term};

/// The `:X-` parameter that numbers one agent's messages in a conversation, from 1.
pub(super) const TURN: &str = "turn";
/// The value of `:reply-with` and `:in-reply-to` in the cancel protocol.
pub(super) const CANCEL: &str = "cancel";
/// How many candidates an ambiguity names.
const MAX_CANDIDATES: usize = 8;

/// A message as it concerns one other agent.
pub(super) struct Hearing<'a> {
    pub message: &'a Message,
    pub peer: &'a str,
    pub said: Utterance,
    pub id: Option<String>,
    /// Only for a received message.
    pub turn: Option<u32>,
}

pub(super) struct Step {
    pub to: usize,
    pub bound: Bindings,
}

pub(super) enum Verdict {
    Advance(Key, Step),
    Start {
        protocol: usize,
        step: Step,
    },
    Cancel(Key),
    CancelAnswer {
        key: Key,
        granted: bool,
    },
    Fail(Key),
    /// It may fit once an earlier message of its sender has arrived.
    Early,
    Unmatched(Mismatch),
    Ambiguous(Vec<String>),
}

impl<'a> Hearing<'a> {
    pub fn new(message: &'a Message, own_name: &str, peer: &'a str, sent: bool) -> Self {
        let [sender, receiver] = if sent { [own_name, peer] } else { [peer, own_name] }.map(Term::atom);
        let said =
            Utterance { performative: message.performative, sender, receiver, content: message.term(), sent };
        let turn = message.parameter(TURN).and_then(|turn| turn.parse().ok()).filter(|_| !sent);
        Self { message, peer, said, id: message.conversation_id.as_ref().map(Expression::to_string), turn }
    }

    /// Identifies a received message that has no turn.
    pub fn fingerprint(&self) -> Option<u64> {
        (self.turn.is_none() && !self.said.sent).then(|| fingerprint(self.message.to_bytes()))
    }

    pub fn judge(&self, table: &Table, library: &Library) -> Verdict {
        let Some(id) = &self.id else { return self.among(table.with_peer(self.peer), library) };
        let key = (id.clone(), self.peer.to_owned());
        if let Some(record) = table.get(&key) {
            return self.within(key, record, library);
        }
        let repeated = |known: &std::collections::VecDeque<u64>| {
            self.fingerprint().is_some_and(|own| known.contains(&own))
        };
        let remembered = table.remembered(&key);
        if remembered.is_some_and(|known| self.turn.is_some() || repeated(known)) {
            return Verdict::Unmatched(Mismatch::Late);
        }
        // A sent message that can open a conversation is the next of a group.
        let welcomes = |(_, record): &(&Key, &Record)| {
            let ways = &library.at(record.protocol).states()[record.state].transitions;
            let known = &record.view.bindings;
            ways.iter().any(|way| {
                way.speech.admits_newcomer(&self.said, known)
                    && way.speech.matches(&self.said, known).is_some()
            })
        };
        let verdict = match self.turn {
            Some(2..) if table.with_id(id).next().is_none() => Verdict::Early,
            _ if self.said.sent => match self.among(std::iter::empty(), library) {
                Verdict::Unmatched(_) => self.among(table.with_id(id).filter(welcomes), library),
                opening => opening,
            },
            _ => self.among(table.with_id(id).filter(welcomes), library),
        };
        match verdict {
            Verdict::Unmatched(_) if remembered.is_some() => Verdict::Unmatched(Mismatch::Late),
            Verdict::Unmatched(_) if !self.said.sent && table.with_id(id).next().is_some() => {
                Verdict::Unmatched(Mismatch::Stranger)
            }
            verdict => verdict,
        }
    }

    /// The message names this conversation, and comes from or goes to its peer.
    fn within(&self, key: Key, record: &Record, library: &Library) -> Verdict {
        if let Some(verdict) = self.about_cancelling(&key, record) {
            return verdict;
        }
        if self.turn.is_some_and(|turn| turn <= record.last_turn_heard) {
            return Verdict::Unmatched(Mismatch::Duplicate);
        }
        let protocol = library.at(record.protocol);
        let mut steps = self.steps(protocol, record.state, &record.view.bindings);
        match steps.len() {
            1 => Verdict::Advance(key, steps.remove(0)),
            2.. => {
                Verdict::Ambiguous(steps.iter().map(|step| protocol.states()[step.to].name.clone()).collect())
            }
            _ if self.turn.is_some_and(|turn| turn - 1 > record.last_turn_heard) => Verdict::Early,
            _ if self.fingerprint().is_some_and(|own| record.fingerprints.contains(&own)) => {
                Verdict::Unmatched(Mismatch::Duplicate)
            }
            _ if record.view.status == Status::Cancelling => Verdict::Unmatched(Mismatch::NoTransition),
            _ => Verdict::Fail(key),
        }
    }

    fn about_cancelling(&self, key: &Key, record: &Record) -> Option<Verdict> {
        let is_cancel =
            |value: &Option<Expression>| matches!(value, Some(Expression::Text(text)) if text == CANCEL);
        let asked_by_other_side = record.cancelling.map(|(own, _)| own != self.said.sent);
        let verdict = match (self.said.performative, asked_by_other_side) {
            (Performative::Cancel, _) if !is_cancel(&self.message.reply_with) => return None,
            (Performative::Cancel, None) => Verdict::Cancel(key.clone()),
            // Both sides want it.
            (Performative::Cancel, Some(true)) => Verdict::CancelAnswer { key: key.clone(), granted: true },
            (Performative::Cancel, Some(false)) => Verdict::Unmatched(Mismatch::Duplicate),
            _ if !is_cancel(&self.message.in_reply_to) => return None,
            (act @ (Performative::Inform | Performative::Failure), Some(true)) => {
                Verdict::CancelAnswer { key: key.clone(), granted: act == Performative::Inform }
            }
            _ => Verdict::Unmatched(Mismatch::Duplicate),
        };
        Some(verdict)
    }

    /// The one of these conversations that the message advances, or the one protocol that it starts.
    fn among<'t>(&self, open: impl Iterator<Item = (&'t Key, &'t Record)>, library: &Library) -> Verdict {
        let mut candidates = Vec::new();
        for (key, record) in open.filter(|(_, record)| self.allows(library.at(record.protocol))) {
            let steps = self.steps(library.at(record.protocol), record.state, &record.view.bindings);
            let advances = steps.into_iter().map(|step| Verdict::Advance(key.clone(), step));
            let moves = self
                .about_cancelling(key, record)
                .map_or_else(|| advances.collect(), |verdict| vec![verdict]);
            let moves = moves.into_iter().filter(|verdict| !matches!(verdict, Verdict::Unmatched(_)));
            candidates.extend(moves.map(|verdict| (key.0.as_str(), verdict)));
            if candidates.len() >= MAX_CANDIDATES {
                break;
            }
        }
        // Of the versions that share a bare name, the last one added is meant.
        let named = self.message.protocol.as_deref().map(|name| library.get(name).map(Protocol::identifier));
        for (at, protocol) in library.iter().enumerate() {
            let states = protocol.states().iter().enumerate();
            let meant = named.is_none_or(|named| named == Some(protocol.identifier()));
            for (state, _) in states.filter(|(_, state)| meant && state.is_start) {
                let starts = self.steps(protocol, state, &Bindings::new()).into_iter();
                candidates.extend(
                    starts.map(|step| (protocol.identifier(), Verdict::Start { protocol: at, step })),
                );
            }
        }
        match candidates.len() {
            0 => Verdict::Unmatched(Mismatch::NoTransition),
            1 => candidates.remove(0).1,
            _ => Verdict::Ambiguous(
                candidates.iter().take(MAX_CANDIDATES).map(|(name, _)| (*name).into()).collect(),
            ),
        }
    }

    fn allows(&self, protocol: &Protocol) -> bool {
        self.message.protocol.as_ref().is_none_or(|name| protocol.is_called(name))
    }

    /// The different ways in which the message leaves `state`.
    fn steps(&self, protocol: &Protocol, state: usize, known: &Bindings) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        for way in protocol.states()[state].transitions.iter().filter(|_| self.allows(protocol)) {
            if let Some(bound) = way.speech.matches(&self.said, known)
                && !steps.iter().any(|step| step.to == way.to && step.bound == bound)
            {
                steps.push(Step { to: way.to, bound });
            }
        }
        steps
    }
}
