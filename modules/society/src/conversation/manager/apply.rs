//! Carries out the verdict on a message, and raises its events.

use std::collections::VecDeque;
use std::time::Duration;

use super::Manager;
use crate::conversation::matching::{Hearing, Step, Verdict};
use crate::conversation::table::{Key, Record};
use crate::{Bindings, Conversation, Event, EventKind, Message, Mismatch, Performative, Status, Term};

/// A request to cancel that gets no answer for this long counts as granted.
const CANCEL_PATIENCE: Duration = Duration::from_secs(2);
/// How many messages without a turn a conversation knows again.
const FINGERPRINTS: usize = 8;

/// A message, and whether this agent sent it.
type Cause<'a> = Option<(&'a Message, bool)>;

/// The message moved no conversation.
pub(super) struct Unmoved;

impl Manager {
    /// Raises at least one event.
    pub(super) fn apply(&mut self, hearing: &Hearing, verdict: Verdict) -> Result<(), Unmoved> {
        let (sent, now) = (hearing.said.sent, self.now);
        let cause = Some((hearing.message, sent));
        match verdict {
            Verdict::Unmatched(mismatch) => return self.unmoved(EventKind::Unmatched(mismatch), cause),
            Verdict::Early => return self.unmoved(EventKind::Unmatched(Mismatch::NoTransition), cause),
            Verdict::Ambiguous(candidates) => return self.unmoved(EventKind::Ambiguous(candidates), cause),
            Verdict::Start { .. } if !self.has_room(hearing) => {
                return self.unmoved(EventKind::Unmatched(Mismatch::TooMany), cause);
            }
            Verdict::Start { protocol, step } => {
                let key = self.begin(hearing, protocol);
                self.advance(key, hearing, step);
            }
            Verdict::Advance(key, step) => self.advance(key, hearing, step),
            Verdict::Cancel(key) => {
                let view = self.table.edit(&key, now, |record| {
                    record.cancelling = Some((sent, record.view.deadline.replace(now + CANCEL_PATIENCE)));
                    record.view.status = Status::Cancelling;
                });
                self.raise(EventKind::Cancelling, view, cause);
            }
            Verdict::CancelAnswer { key, granted: true } => {
                self.close(&key, Status::Cancelled, EventKind::Cancelled, cause)
            }
            Verdict::CancelAnswer { key, granted: false } => {
                let view = self.table.edit(&key, now, |record| {
                    record.view.deadline = record.cancelling.take().and_then(|(_, deadline)| deadline);
                    record.view.status = Status::Active;
                });
                self.raise(EventKind::CancelRefused, view, cause);
            }
            Verdict::Fail(key) => self.fail(&key, hearing),
        }
        Ok(())
    }

    pub(super) fn close(&mut self, key: &Key, status: Status, kind: EventKind, cause: Cause) {
        let view = self.table.edit(key, self.now, |record| record.view.status = status);
        self.raise(kind, view, cause);
    }

    pub(super) fn raise(&mut self, kind: EventKind, conversation: Option<Conversation>, cause: Cause) {
        if let Some(conversation) = &conversation
            && let Some(group) = self.groups.get_mut(&conversation.id).filter(|_| conversation.initiated)
        {
            group.note(conversation);
        }
        let (message, own) = (cause.map(|(message, _)| message.clone()), cause.is_some_and(|(_, sent)| sent));
        self.events.push(Event { time: self.now, kind, conversation, message, own });
    }

    fn unmoved(&mut self, kind: EventKind, cause: Cause) -> Result<(), Unmoved> {
        self.raise(kind, None, cause);
        Err(Unmoved)
    }

    fn has_room(&self, hearing: &Hearing) -> bool {
        let [own, by_others, by_peer] = self.table.begun(hearing.peer);
        match hearing.said.sent {
            true => own < self.settings.max_open,
            false => by_others < self.settings.max_open && by_peer < self.settings.max_open_per_peer,
        }
    }

    fn begin(&mut self, hearing: &Hearing, protocol: usize) -> Key {
        let mut id = hearing.id.clone().unwrap_or_else(|| self.new_id("~"));
        while self.table.get(&(id.clone(), hearing.peer.into())).is_some() {
            id = self.new_id("~");
        }
        let view = Conversation {
            id,
            peer: hearing.peer.into(),
            initiated: hearing.said.sent,
            protocol: self.settings.library.at(protocol).name().into(),
            state: String::new(),
            status: Status::Active,
            bindings: Bindings::new(),
            length: 0,
            deadline: None,
        };
        self.table.insert(Box::new(Record {
            view,
            protocol,
            state: 0,
            anonymous: hearing.id.is_none(),
            answered: hearing.said.sent,
            turns_sent: 0,
            last_turn_heard: 0,
            fingerprints: VecDeque::new(),
            reply_with: None,
            cancelling: None,
        }))
    }

    fn advance(&mut self, key: Key, hearing: &Hearing, step: Step) {
        let key = if key.1 == hearing.peer { key } else { self.hand_over(key, hearing.peer) };
        let (settings, now, sent) = (&self.settings, self.now, hearing.said.sent);
        let utc = settings.utc_at_start.map(|start| start + now.since(taktboard::Time::ZERO));
        let reply_within = hearing.message.reply_by.as_ref().and_then(|date| date.ahead(utc));
        let view = self.table.edit(&key, now, |record| {
            let state = &settings.library.at(record.protocol).states()[step.to];
            record.state = step.to;
            record.answered |= sent;
            record.turns_sent += u32::from(sent && hearing.message.parameter(super::TURN).is_some());
            record.last_turn_heard = hearing.turn.unwrap_or(record.last_turn_heard);
            record.reply_with = hearing.message.reply_with.clone().filter(|_| !sent);
            record.fingerprints.extend(hearing.fingerprint());
            record.fingerprints.drain(..record.fingerprints.len().saturating_sub(FINGERPRINTS));
            let unanswered = (!record.answered).then_some(settings.max_unanswered);
            let deadline = reply_within.into_iter().chain(unanswered).min().map(|patience| now + patience);
            *record.cancelling.as_mut().map_or(&mut record.view.deadline, |(_, after)| after) = deadline;
            record.view.state.clone_from(&state.name);
            record.view.bindings.extend(step.bound);
            record.view.length = record.view.length.saturating_add(1);
            if state.is_end() {
                record.view.status = Status::Ended;
            }
        });
        let Some(view) = view else { return };
        let silent =
            |kind| Event { time: now, kind, conversation: Some(view.clone()), message: None, own: sent };
        let ended = (view.status == Status::Ended).then(|| silent(EventKind::Ended));
        self.events.extend((view.length == 1).then(|| silent(EventKind::Started)));
        self.raise(EventKind::Advanced, Some(view), Some((hearing.message, sent)));
        self.events.extend(ended);
    }

    /// The protocol has let another agent take the peer's place.
    fn hand_over(&mut self, key: Key, peer: &str) -> Key {
        let Some(mut record) = self.table.remove(&key) else { return key };
        self.groups.get_mut(&key.0).into_iter().for_each(|group| group.hand_over(&key.1, peer));
        (record.view.peer, record.turns_sent, record.last_turn_heard) = (peer.into(), 0, 0);
        self.table.insert(record)
    }

    /// Tells the peer too, so that it does not wait in vain.
    fn fail(&mut self, key: &Key, hearing: &Hearing) {
        self.close(key, Status::Failed, EventKind::Failed, Some((hearing.message, hearing.said.sent)));
        if !hearing.said.sent && hearing.said.performative != Performative::NotUnderstood {
            let content = Term::compound("unexpected", [Term::atom(hearing.said.performative.name())]);
            let mut complaint = Message::new(Performative::NotUnderstood).to(hearing.peer).saying(&content);
            complaint.sender = self.own_id();
            complaint.protocol.clone_from(&hearing.message.protocol);
            complaint.conversation_id.clone_from(&hearing.message.conversation_id);
            self.messages.push(complaint);
        }
    }
}
