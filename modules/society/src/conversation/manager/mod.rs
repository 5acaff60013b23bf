//! The conversation manager, as a state machine without a board, a clock or a transport.

mod apply;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use taktboard::Time;

use super::act::Deed;
use super::group::Group;
use super::matching::{CANCEL, Hearing, TURN, Verdict};
use super::table::{Key, Record, Table};
use super::{Act, ConversationSettings, Event, EventKind, Mismatch, Opening, Status};
use crate::{AgentId, DateTime, Message, Performative, Term};

/// How long, and how many, messages wait for one that they have overtaken.
const EARLY_PATIENCE: Duration = Duration::from_secs(1);
const MAX_EARLY: usize = 64;

/// Matches each message that one agent sends or receives against its protocols.
///
/// [`Conversations`](super::Conversations) runs one on a board.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manager {
    name: String,
    settings: ConversationSettings,
    table: Table,
    groups: BTreeMap<String, Group>,
    early: VecDeque<(Time, Message)>,
    ids_made: u64,
    now: Time,
    events: Vec<Event>,
    messages: Vec<Message>,
}

impl Manager {
    /// The manager of the agent `name`.
    pub fn new(name: impl Into<String>, settings: ConversationSettings) -> Self {
        Self {
            name: name.into(),
            settings,
            table: Table::default(),
            groups: BTreeMap::new(),
            early: VecDeque::new(),
            ids_made: 0,
            now: Time::ZERO,
            events: Vec::new(),
            messages: Vec::new(),
        }
    }

    /// How many conversations are open.
    pub fn open(&self) -> usize {
        self.table.len()
    }

    /// The events since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// The messages to send since the last call.
    pub fn take_messages(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.messages)
    }

    /// Moves the clock, and ends the conversations whose deadlines have come.
    pub fn advance_to(&mut self, now: Time) {
        self.now = now;
        self.table.forget(now);
        while let Some(key) = self.table.next_overdue(now) {
            match self.table.get(&key).map(|record| record.view.status) {
                Some(Status::Cancelling) => self.close(&key, Status::Cancelled, EventKind::Cancelled, None),
                _ => self.close(&key, Status::TimedOut, EventKind::TimedOut, None),
            }
            self.review(&key.0);
        }
        while self.early.front().is_some_and(|(since, _)| now.since(*since) >= EARLY_PATIENCE) {
            self.give_up_early(0);
        }
    }

    /// Matches a message from another agent.
    pub fn receive(&mut self, message: &Message) {
        if !self.hear(message) {
            return self.hold_back(message);
        }
        let related = |(_, other): &(Time, Message)| {
            other.conversation_id == message.conversation_id && other.sender_name() == message.sender_name()
        };
        if self.early.iter().any(related) {
            let (mut waiting, others): (VecDeque<_>, _) =
                std::mem::take(&mut self.early).into_iter().partition(related);
            waiting
                .make_contiguous()
                .sort_by_key(|(_, early)| early.parameter(TURN).map(|turn| (turn.len(), turn.to_owned())));
            waiting.retain(|(_, early)| !self.hear(early));
            self.early = others;
            self.early.extend(waiting);
            self.early.make_contiguous().sort_by_key(|(since, _)| *since);
        }
    }

    /// Carries out an act of this agent.
    pub fn act(&mut self, act: &Act) {
        match &act.0 {
            Deed::Start(opening) => self.start(opening),
            Deed::Advance { id, peer, performative, content, within } => {
                let mut message = Message::new(*performative).saying(content);
                message.reply_by = within.map(DateTime::after);
                self.say_to_each(id, peer.as_deref(), |_| message.clone());
            }
            Deed::Cancel { id, peer } => self.say_to_each(id, peer.as_deref(), |record| match record {
                Some(Record { cancelling: Some((false, _)), .. }) => cancel_answer(Performative::Inform),
                _ => Message { reply_with: Some(CANCEL.into()), ..Message::new(Performative::Cancel) },
            }),
            Deed::RefuseCancel { id, peer } => {
                self.say_to_each(id, Some(peer), |_| cancel_answer(Performative::Failure))
            }
            Deed::Send(message) => self.send(message),
            Deed::Learn(xml) => {
                let learned = self.settings.library.add(xml).map(|protocol| protocol.identifier().into());
                let kind =
                    learned.map_or_else(|error| EventKind::NotLearned(error.to_string()), EventKind::Learned);
                self.events.push(Event {
                    time: self.now,
                    kind,
                    conversation: None,
                    message: None,
                    own: true,
                });
            }
        }
    }

    fn start(&mut self, opening: &Opening) {
        let id = opening.id.clone().unwrap_or_else(|| self.new_id(&format!("{}-", self.name)));
        if !opening.monitors.is_empty() {
            self.groups.entry(id.clone()).or_insert_with(|| Group::new(opening.monitors.clone()));
        }
        let mut message = Message::new(opening.performative).saying(&opening.content);
        message.protocol = Some(opening.protocol.clone());
        message.reply_by = opening.within.map(DateTime::after);
        opening.peers.iter().for_each(|peer| self.say(&(id.clone(), peer.clone()), message.clone(), true));
        self.review(&id);
    }

    fn say_to_each(&mut self, id: &str, peer: Option<&str>, compose: impl Fn(Option<&Record>) -> Message) {
        let keys: Vec<Key> = match peer {
            Some(peer) => vec![(id.into(), peer.into())],
            None => self.table.with_id(id).map(|(key, _)| key.clone()).collect(),
        };
        if keys.is_empty() {
            let message =
                Message { sender: self.own_id(), conversation_id: Some(id.into()), ..compose(None) };
            self.raise(EventKind::Unmatched(Mismatch::Late), None, Some((&message, true)));
        }
        keys.iter().for_each(|key| self.say(key, compose(self.table.get(key)), false));
        self.review(id);
    }

    /// Completes a message, and sends it if its protocol allows it.
    fn say(&mut self, key: &Key, message: Message, opens: bool) {
        let mut message =
            Message { sender: self.own_id(), conversation_id: Some((&key.0).into()), ..message.to(&key.1) };
        let record = self.table.get(key);
        let anonymous = record.is_some_and(|record| record.anonymous);
        if message.reply_with.is_none() && message.in_reply_to.is_none() {
            message.set_parameter(TURN, record.map_or(1, |record| record.turns_sent + 1));
            message.in_reply_to = record.and_then(|record| record.reply_with.clone());
        }
        if let Some(record) = record.filter(|_| !opens) {
            message.protocol = Some(self.settings.library.name_of(record.protocol).into());
        }
        let hearing = Hearing::new(&message, &self.name, &key.1, true);
        let verdict = match hearing.judge(&self.table, &self.settings.library) {
            _ if opens && (record.is_some() || self.table.remembered(key).is_some()) => {
                Verdict::Unmatched(Mismatch::Duplicate)
            }
            Verdict::Fail(_) => Verdict::Unmatched(Mismatch::NoTransition),
            Verdict::Start { .. } if !opens => Verdict::Unmatched(Mismatch::Late),
            verdict => verdict,
        };
        if self.apply(&hearing, verdict).is_ok() {
            message.conversation_id.take_if(|_| anonymous);
            message.user_defined.retain(|_, _| !anonymous);
            self.messages.push(message);
        }
    }

    fn send(&mut self, message: &Message) {
        let message = Message { sender: self.own_id(), ..message.clone() };
        for peer in &message.receiver {
            let hearing = Hearing::new(&message, &self.name, &peer.name, true);
            _ = self.apply(&hearing, hearing.judge(&self.table, &self.settings.library));
        }
        self.review_last();
        self.messages.push(message);
    }

    /// Returns false if the message has to wait for an earlier one.
    fn hear(&mut self, message: &Message) -> bool {
        let hearing = Hearing::new(message, &self.name, message.sender_name(), false);
        let verdict = match hearing.judge(&self.table, &self.settings.library) {
            _ if hearing.peer.is_empty() || hearing.peer == self.name => {
                Verdict::Unmatched(Mismatch::Stranger)
            }
            Verdict::Early => return false,
            verdict => verdict,
        };
        _ = self.apply(&hearing, verdict);
        let answer = self.events.last().and_then(|event| self.answer_to(event, &hearing));
        self.review_last();
        answer.inspect(|answer| self.act(answer));
        true
    }

    /// What the manager says by itself.
    fn answer_to(&self, event: &Event, hearing: &Hearing) -> Option<Act> {
        let conversation = event.conversation.as_ref()?;
        if event.kind == EventKind::Cancelling && !self.settings.asks_before_cancel {
            return Some(conversation.cancel());
        }
        let offered =
            event.heard("choose-protocol", "offered").and(hearing.said.content.arguments().first())?;
        let known = |name: &&Term| name.name().is_some_and(|name| self.settings.library.get(name).is_some());
        Some(match offered.items().unwrap_or_default().iter().find(known) {
            Some(name) => {
                conversation.reply(Performative::AcceptProposal, Term::compound("protocol", [name.clone()]))
            }
            None => conversation.reply(Performative::RejectProposal, Term::atom("unknown")),
        })
    }

    /// Where too many wait, the sender with the most loses its oldest.
    fn hold_back(&mut self, message: &Message) {
        if self.early.len() == MAX_EARLY {
            let (senders, mut counts) =
                (self.early.iter().map(|(_, early)| early.sender_name()), BTreeMap::new());
            senders.clone().for_each(|sender| *counts.entry(sender).or_insert(0) += 1);
            let loudest =
                senders.enumerate().rev().max_by_key(|(_, sender)| counts[sender]).map(|(at, _)| at);
            self.give_up_early(loudest.unwrap_or(0));
        }
        self.early.push_back((self.now, message.clone()));
    }

    fn give_up_early(&mut self, position: usize) {
        if let Some((_, message)) = self.early.remove(position) {
            self.raise(EventKind::Unmatched(Mismatch::NoTransition), None, Some((&message, false)));
        }
    }

    fn review(&mut self, id: &str) {
        let Some(group) = self.groups.get_mut(id) else { return };
        let (time, raised) = (self.now, group.review(id).into_iter());
        self.events.extend(raised.map(|kind| Event {
            time,
            kind,
            conversation: None,
            message: None,
            own: false,
        }));
        if group.is_over() {
            self.groups.remove(id);
        }
    }

    fn review_last(&mut self) {
        let last = self.events.last().and_then(|event| event.conversation.as_ref());
        if let Some(id) = last.filter(|last| self.groups.contains_key(&last.id)).map(|last| last.id.clone()) {
            self.review(&id);
        }
    }

    fn new_id(&mut self, prefix: &str) -> String {
        self.ids_made += 1;
        format!("{prefix}{}", self.ids_made)
    }

    fn own_id(&self) -> Option<AgentId> {
        Some(AgentId::new(&self.name))
    }
}

fn cancel_answer(performative: Performative) -> Message {
    Message { in_reply_to: Some(CANCEL.into()), ..Message::new(performative) }
}
