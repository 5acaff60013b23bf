//! Transaction out (rule 2), and what a discard gives back (rule 5).

use super::{Board, Frame, Held, WritePort};
use crate::journal::{Record, Return};
use crate::model::{Answers, Event, Request, Shared, Signal, Taken};
use crate::{Discard, ModuleId, Role, Time};

/// An item is dropped at this much blame: after three discards in which it was the last one taken, and
/// so the likeliest cause, or after twelve in which it was taken at all.
const BLAME_LIMIT: u8 = 12;
const BLAME_OF_LAST_ITEM: u8 = 4;

/// Who writes, on the strength of which reading, and when.
#[derive(Clone, Copy)]
pub(super) struct Authorship {
    pub module: ModuleId,
    pub origin: Time,
    pub now: Time,
    /// How long the value lasts in an entry whose lifetime is derived.
    pub lifetime_ns: u64,
}

impl Board {
    /// Whether every queue still has room for what the frame pushes.
    #[inline]
    pub fn has_room_for(&self, frame: &Frame) -> bool {
        let mut queues = frame.modification.writes.iter().filter(|port| port.is_queue);
        queues.all(|port| port.staged.len() <= self.cells[port.entry].room())
    }

    /// Carries out a verdict: all of the modification if there is no `discard`, and otherwise none of it.
    /// The frame's requests are left for the control unit.
    #[inline]
    pub fn settle(&mut self, frame: &mut Frame, discard: Option<Discard>, blamed: bool, now: Time) {
        let lifetime_ns = self.derived_lifetime_ns(frame);
        let author = Authorship { module: frame.ticket.module, origin: frame.origin(), now, lifetime_ns };
        if let Some(state) = frame.saved.take() {
            self.outbox.record(|| Record::State { module: author.module, state });
        }
        for &taken in frame.modification.takes.iter().filter(|taken| taken.count > 0) {
            self.outbox.record(|| Record::Took(taken));
            if discard.is_none() || self.wiring.job_of(author.module).role == Role::Sink {
                self.remove(taken);
            } else if blamed {
                self.blame(taken, author.module, now);
            }
        }
        if discard.is_none() {
            if !frame.modification.requests.is_empty() {
                self.note_requests(frame);
            }
            for port in &mut frame.modification.writes {
                port.staged.reverse();
                while let Some(value) = port.staged.pop() {
                    self.submit(port, value, author);
                }
            }
        }
        let (module, origin, signal, seen) = (author.module, author.origin, frame.signal, frame.seen);
        self.outbox
            .record(|| Record::Returned(Return { module, at: now, signal, discard, blamed, seen, origin }));
    }

    /// Whether a write does no more than replace the entry's value.
    pub fn is_plain(&self, entry: usize) -> bool {
        let cell = &self.cells[entry];
        let is_watched = cell.has_reactions || cell.kept > 0 || !self.wiring.entries[entry].guards.is_empty();
        cell.offers.len() == 1 && cell.chooser.is_none() && !is_watched
    }

    /// The short way to commit and clear a frame that [is plain](Frame::is_plain), and uses only entries that are.
    /// Each that it changes goes to `changed`, and not on the board's list.
    #[inline(always)]
    pub fn commit_plain(&mut self, frame: &mut Frame, now: Time, mut changed: impl FnMut(usize)) {
        let (module, origin, lifetime_ns) =
            (frame.ticket.module, frame.origin_of_entries(), self.derived_lifetime_ns(frame));
        let origin = origin.unwrap_or(frame.ticket.started);
        for port in &mut frame.modification.writes {
            let (entry, Some(value)) = (port.entry, port.staged.pop()) else { continue };
            let cell = &mut self.cells[entry];
            let stamp = cell.next_stamp(Some(module), origin, now, lifetime_ns);
            self.outbox.record(|| Record::Wrote { entry, value: value.clone(), stamp, direct: true });
            if stamp.expires > now {
                self.expiring.watch(entry, cell, stamp.expires);
                let _displaced = cell.offers[0].replace(Held { value, stamp });
                cell.chosen = Some(0);
                changed(entry);
            }
        }
        let (signal, discard, blamed) = (Signal::Done, None, false);
        self.outbox.record(|| {
            Record::Returned(Return { module, at: now, signal, discard, blamed, seen: frame.seen, origin })
        });
        frame.seen = Answers::default();
        for port in &mut frame.snapshot.entries {
            port.held = None;
        }
        frame.modification.origin = None;
    }

    fn submit(&mut self, port: &WritePort, value: Shared, author: Authorship) {
        if self.cells[port.entry].has_reactions {
            self.screen_write(port.entry, port.offer, value, author);
        } else {
            self.write(port.entry, port.offer, value, author, true);
        }
    }

    /// Settles an activation that never returned. Nobody knows what it took, so the front items get the blame.
    pub fn abandon(&mut self, module: ModuleId, now: Time) {
        self.outbox.record(|| Record::Abandoned { module, at: now });
        let wiring = self.wiring.clone();
        for &entry in &wiring.job_of(module).takes {
            if let Some(front) = self.cells[entry].items.iter().find(|item| item.screened) {
                self.blame(Taken { entry, count: 1, last_version: front.held.stamp.version }, module, now);
            }
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, entry: usize, offer: usize, value: Shared, by: Authorship, direct: bool) {
        let cell = &mut self.cells[entry];
        if cell.is_queue() && cell.room() == 0 {
            // Only a redirection can have taken room that the verdict counted on.
            return self.report(by.now, Some(by.module), Event::ItemsRefused { queue: entry, count: 1 });
        }
        let stamp = cell.next_stamp(Some(by.module), by.origin, by.now, by.lifetime_ns);
        self.outbox.record(|| Record::Wrote { entry, value: value.clone(), stamp, direct });
        if stamp.expires > by.now {
            self.store(entry, offer, Held { value, stamp });
        }
    }

    /// Journals the requests, and turns those for the reaction table into one write of it.
    #[inline(never)]
    fn note_requests(&mut self, frame: &mut Frame) {
        let mut edited = None;
        for &request in &frame.modification.requests {
            self.outbox.record(|| Record::Asked(request));
            if let Request::Install(reaction) | Request::Remove(reaction) = request {
                edited
                    .get_or_insert_with(|| self.table())
                    .set(reaction, request == Request::Install(reaction));
            }
        }
        let mut ports = frame.modification.writes.iter_mut();
        if edited.is_some()
            && let Some(port) = ports.find(|port| Some(port.entry) == self.wiring.table)
        {
            port.replace(|slot| *slot = edited);
        }
    }

    #[inline(never)]
    fn remove(&mut self, taken: Taken) {
        let items = &mut self.cells[taken.entry].items;
        let mut position = 0;
        // By version, since blame may have dropped some of them since the snapshot.
        while let Some(item) =
            items.get(position).filter(|item| item.held.stamp.version <= taken.last_version)
        {
            if item.screened {
                items.remove(position);
            } else {
                position += 1;
            }
        }
        // A taker that goes one item at a time is activated again for the rest.
        if items.iter().any(|item| item.screened) {
            self.mark_changed(taken.entry);
        }
    }

    #[cold]
    fn blame(&mut self, taken: Taken, module: ModuleId, now: Time) {
        let items = &mut self.cells[taken.entry].items;
        let before = items.len();
        items.retain_mut(|item| {
            let version = item.held.stamp.version;
            if item.screened && version <= taken.last_version {
                item.blame += if version == taken.last_version { BLAME_OF_LAST_ITEM } else { 1 };
            }
            item.blame < BLAME_LIMIT
        });
        let count = before - items.len();
        if count > 0 {
            self.report(now, Some(module), Event::ItemsDropped { queue: taken.entry, count });
        }
    }
}
