//! Puts a facilitator on a board.

use serde::{Deserialize, Serialize};
use taktboard::{Context, Module, Outcome, Queue, System};

use super::{Facilitator, Note, mobility};
use crate::fleet::wire::PROTOCOL;
use crate::mail::DEADLINE;
use crate::steady::{Backlog, Intake, saves_state};
use crate::{Mailbox, Message};

const QUEUE_LENGTH: usize = 256;

impl Facilitator {
    /// Adds the module `facilitator`, which claims the fleet's messages in `mailbox`, and the reaction
    /// that forwards them to agents that have moved. Returns the queue `fleet-notes`, which you must take.
    pub fn staff(self, system: &mut System, mailbox: &mut Mailbox) -> Queue<Note> {
        let (inbox, outbox, tick) = (mailbox.inbox(system, Some(PROTOCOL)), mailbox.outbox(), system.tick());
        let (forwarded, notes) =
            (system.queue("forwarded", QUEUE_LENGTH), system.queue("fleet-notes", QUEUE_LENGTH));
        let state = State {
            facilitator: self,
            taken: Default::default(),
            messages: Backlog::default(),
            notes: Backlog::default(),
        };
        let module = system.module("facilitator", Facilitating { inbox, forwarded, outbox, notes, state });
        let module =
            module.on(inbox).on(forwarded).every(tick).writes(outbox).writes(notes).deadline(DEADLINE).id();
        mobility::install(system, module, outbox, forwarded, QUEUE_LENGTH);
        notes
    }
}

#[derive(Serialize, Deserialize)]
struct State {
    facilitator: Facilitator,
    taken: [Intake<Message>; 2],
    messages: Backlog<Message>,
    notes: Backlog<Note>,
}

struct Facilitating {
    inbox: Queue<Message>,
    forwarded: Queue<Message>,
    outbox: Queue<Message>,
    notes: Queue<Note>,
    state: State,
}

impl Module for Facilitating {
    fn activate(&mut self, cx: &mut Context) -> Outcome {
        let State { facilitator, taken, messages, notes } = &mut self.state;
        facilitator.advance_to(cx.now());
        taken[0].take(cx, self.inbox).into_iter().for_each(|message| facilitator.receive(message));
        taken[1].take(cx, self.forwarded).into_iter().for_each(|message| facilitator.relay(message));
        messages.push(cx, self.outbox, facilitator.take_messages());
        notes.push(cx, self.notes, facilitator.take_notes());
        Ok(())
    }

    saves_state!();
}
