//! The frame: one module's snapshot and modification, which travel to its thread and back.

use std::any::Any;
use std::collections::VecDeque;

use super::{Held, Pool};
use crate::model::{Answers, Message, Request, Shared, Signal, Taken, Ticket, Wiring, share};
use crate::prefetch::prefetch;
use crate::{EntryRole, ModuleId, Role, Saved, Time};

pub(crate) struct ReadPort {
    pub entry: usize,
    /// Whether the value's origin passes on to what the module writes.
    pub is_input: bool,
    /// Whether its expiry ends the derived lifetime of what the module writes.
    pub binds: bool,
    pub held: Option<Held>,
}

pub(crate) struct TakePort {
    pub entry: usize,
    /// They stay between activations, so that a long queue is not copied for each item.
    pub items: VecDeque<Held>,
}

pub(crate) struct HistoryPort {
    pub entry: usize,
    pub length: usize,
    /// The oldest first. They stay between activations, so that only the new ones are added.
    pub values: VecDeque<Held>,
}

pub(crate) struct Snapshot {
    pub histories: Box<[HistoryPort]>,
    pub entries: Box<[ReadPort]>,
    pub queues: Box<[TakePort]>,
}

pub(crate) struct WritePort {
    pub entry: usize,
    /// This writer's place among the entry's offers.
    pub offer: usize,
    pub is_queue: bool,
    /// How many items the queue had room for in the snapshot.
    pub room: usize,
    pub staged: Vec<Shared>,
    /// How many pushes found no room.
    pub refused: usize,
    pool: Pool,
}

impl WritePort {
    pub fn warm(&self) {
        prefetch(self);
        prefetch(&self.staged[..]);
        self.pool.warm();
    }

    #[inline(always)]
    pub fn append<T: 'static>(&mut self, fill: impl FnOnce(&mut Option<T>)) {
        let value = self.pool.fill(fill);
        self.staged.push(value);
    }

    /// A write or a push whose value has yet to be decoded. A push that finds no room is counted.
    pub fn stage<E>(&mut self, fill: impl FnOnce(&mut dyn Any) -> Result<(), E>) -> Result<bool, E> {
        if !self.is_queue {
            self.staged.clear();
        } else if self.staged.len() >= self.room {
            self.refused += 1;
            return Ok(false);
        }
        let mut outcome = Ok(());
        let value = self.pool.fill_untyped(|slot| outcome = fill(slot));
        outcome.map(|()| self.staged.push(value)).map(|()| true)
    }

    #[inline(always)]
    pub fn replace<T: 'static>(&mut self, fill: impl FnOnce(&mut Option<T>)) {
        self.staged.clear();
        self.append(fill);
    }
}

/// A value that a sink did not apply.
pub(crate) struct NotFinite {
    pub writer: Option<ModuleId>,
    /// The number and its place.
    pub message: Message,
}

pub(crate) struct Modification {
    pub writes: Box<[WritePort]>,
    /// In the order of the snapshot's queues.
    pub takes: Box<[Taken]>,
    pub requests: Vec<Request>,
    /// Set by sources. A module's writes inherit the origin of its inputs.
    pub origin: Option<Time>,
    pub stop_reason: Message,
    pub not_finite: Option<NotFinite>,
}

impl Modification {
    /// The last request of a kind for a target counts, so that a module cannot load the control thread.
    pub fn ask(&mut self, request: Request) {
        self.requests.retain(|&earlier| match (earlier, request) {
            (Request::SetPeriod(a, _), Request::SetPeriod(b, _))
            | (Request::SetDeadline(a, _), Request::SetDeadline(b, _)) => a != b,
            _ => earlier != request,
        });
        self.requests.push(request);
    }
}

pub(crate) struct Frame {
    pub ticket: Ticket,
    /// The start of the module's previous activation.
    pub previous: Option<Time>,
    /// Whether its period is among the triggers.
    pub is_periodic: bool,
    /// Whether it has only entries to read and write, and no queues or histories.
    pub has_only_entries: bool,
    pub snapshot: Snapshot,
    pub modification: Modification,
    pub signal: Signal,
    pub seen: Answers,
    /// Whether a missed deadline was the module's own doing. The clock that ran it judges.
    pub overran: bool,
    pub saved: Option<Shared>,
    saved_pool: Pool,
    /// The text of a failure or a panic.
    pub message: Message,
}

impl Frame {
    pub fn new(wiring: &Wiring, module: ModuleId) -> Box<Frame> {
        let job_index = wiring.module(module).job;
        let job = &wiring.jobs[job_index];
        let read_port = |&entry: &usize| {
            // What a sink reads back from its device does not follow from its command.
            let is_input = wiring.entries[entry].role == EntryRole::Domain
                && !job.writes.contains(&entry)
                && job.role != Role::Sink;
            ReadPort { entry, is_input, binds: is_input && wiring.entries[entry].expiry.binds(), held: None }
        };
        let take_port = |&entry: &usize| TakePort {
            entry,
            items: VecDeque::with_capacity(wiring.entries[entry].capacity),
        };
        let history_port = |&(entry, length): &(usize, usize)| HistoryPort {
            entry,
            length,
            values: VecDeque::with_capacity(length),
        };
        let write_port = |&entry: &usize| {
            let spec = &wiring.entries[entry];
            WritePort {
                entry,
                offer: spec.offer_of(job_index),
                is_queue: spec.is_queue(),
                room: 0,
                refused: 0,
                staged: Vec::with_capacity(spec.capacity.max(1)),
                pool: wiring.pool(entry),
            }
        };
        // One for each of the two keyframes that the recorder may still hold, and one to fill.
        let saved_slots = if wiring.recorded { 3 } else { 0 };
        Box::new(Frame {
            ticket: Ticket::new(module, 0, Time::ZERO),
            previous: None,
            is_periodic: false,
            has_only_entries: job.takes.is_empty()
                && job.histories.is_empty()
                && !job.writes.iter().any(|&entry| wiring.entries[entry].is_queue()),
            snapshot: Snapshot {
                histories: job.histories.iter().map(history_port).collect(),
                entries: job.reads.iter().map(read_port).collect(),
                queues: job.takes.iter().map(take_port).collect(),
            },
            modification: Modification {
                writes: job.writes.iter().map(write_port).collect(),
                takes: job.takes.iter().map(|&entry| Taken { entry, count: 0, last_version: 0 }).collect(),
                requests: Vec::with_capacity(16 + 4 * job.controls.len() + 2 * wiring.reactions.len()),
                origin: None,
                stop_reason: Message::default(),
                not_finite: None,
            },
            signal: Signal::Done,
            seen: Answers::default(),
            overran: false,
            saved: None,
            saved_pool: Pool::new(|| share(Saved::default()), saved_slots, false),
            message: Message::default(),
        })
    }

    #[cold]
    pub fn save_state(&mut self, save: impl FnOnce(&mut Saved)) {
        self.saved = Some(self.saved_pool.fill(|slot: &mut Option<Saved>| {
            let saved = slot.get_or_insert_default();
            saved.0.clear();
            save(saved);
        }));
    }

    /// The time of the newest reading behind this activation's writes.
    pub fn origin(&self) -> Time {
        self.origin_of_entries().max(self.origin_of_items()).unwrap_or(self.ticket.started)
    }

    #[inline(always)]
    pub(super) fn origin_of_entries(&self) -> Option<Time> {
        let mut newest = self.modification.origin;
        for port in &self.snapshot.entries {
            match &port.held {
                Some(held) if port.is_input && held.stamp.writer.is_some() => {
                    newest = newest.max(Some(held.stamp.origin))
                }
                _ => {}
            }
        }
        newest
    }

    fn origin_of_items(&self) -> Option<Time> {
        let ports = self.snapshot.queues.iter().zip(&self.modification.takes);
        let taken = ports.flat_map(|(port, taken)| port.items.iter().take(taken.count));
        taken.filter(|held| held.stamp.writer.is_some()).map(|held| held.stamp.origin).max()
    }

    /// Whether it is done in time and has asked for nothing, as most activations are.
    #[inline(always)]
    pub fn is_plain(&self, now: Time) -> bool {
        let modification = &self.modification;
        self.signal == Signal::Done
            && now <= self.ticket.deadline
            && modification.requests.is_empty()
            && modification.not_finite.is_none()
            && self.saved.is_none()
    }

    pub fn has_taken(&self) -> bool {
        self.modification.takes.iter().any(|taken| taken.count > 0)
    }

    /// Lets go of every slot but those of waiting items, ready for the next activation.
    #[inline]
    pub fn clear(&mut self) {
        self.snapshot.entries.iter_mut().for_each(|port| port.held = None);
        for port in &mut self.modification.writes {
            port.staged.clear();
            port.refused = 0;
        }
        self.modification.takes.iter_mut().for_each(|taken| taken.count = 0);
        self.modification.requests.clear();
        self.modification.origin = None;
        self.modification.not_finite = None;
        self.seen = Answers::default();
        self.overran = false;
        self.saved = None;
    }
}
