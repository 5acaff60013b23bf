//! Values whose time is up, and those that end with them (rule 8).

use super::{Board, Cell, Frame};
use crate::journal::Record;
use crate::model::{Event, Expiry};
use crate::{Role, Stamp, Time};

/// The entries that hold a value which will expire.
pub(crate) struct Expiring {
    pub(super) entries: Vec<usize>,
    /// No value expires before this.
    pub next: Time,
}

impl Expiring {
    pub(super) fn new(entries: usize) -> Expiring {
        Expiring { entries: Vec::with_capacity(entries), next: Time::NEVER }
    }

    /// Call it before the cell takes the value.
    #[inline(always)]
    pub(super) fn watch(&mut self, entry: usize, cell: &Cell, expires: Time) {
        if expires != Time::NEVER {
            if cell.next_expiry() == Time::NEVER {
                self.entries.push(entry);
            }
            self.next = self.next.min(expires);
        }
    }
}

impl Board {
    /// Removes the values whose time is up.
    #[inline(never)]
    pub fn expire(&mut self, now: Time) {
        let mut any = false;
        for position in 0..self.expiring.entries.len() {
            let entry = self.expiring.entries[position];
            if self.cells[entry].next_expiry() <= now {
                any = true;
                self.report_silence(entry, now);
                self.withdraw(entry, now, |stamp| stamp.expires <= now);
            }
        }
        while let Some(reading) = self.lapsed.pop() {
            self.end_what_was_derived_from(reading, now);
        }
        self.expiring.entries.retain(|&entry| self.cells[entry].next_expiry() != Time::NEVER);
        let expiries = self.expiring.entries.iter().map(|&entry| self.cells[entry].next_expiry());
        self.expiring.next = expiries.min().unwrap_or(Time::NEVER);
        if any {
            self.outbox.record(|| Record::Expired { at: now });
        }
    }

    /// How long an activation's values last where that is derived. Zero if a reading behind them is gone.
    #[inline(always)]
    pub(super) fn derived_lifetime_ns(&self, frame: &Frame) -> u64 {
        let Some(lifetime_ns) = frame.ticket.lifetime_ns else { return u64::MAX };
        let mut readings = frame.snapshot.entries.iter().filter(|port| port.binds && port.held.is_some());
        let has_lapsed = readings.any(|port| self.cells[port.entry].current().is_none());
        if has_lapsed { 0 } else { lifetime_ns }
    }

    /// What counts is that the entry has fallen empty, not that the very value in the writer's snapshot is
    /// old: a slow module may read a fast sensor, and two modules may read each other.
    fn end_what_was_derived_from(&mut self, reading: usize, now: Time) {
        let wiring = self.wiring.clone();
        for &job in &wiring.entries[reading].readers {
            if wiring.jobs[job].writes.contains(&reading) || wiring.jobs[job].role == Role::Sink {
                continue;
            }
            let is_derived = |stamp: &Stamp| {
                stamp.expires != Time::NEVER
                    && stamp.writer.is_some_and(|writer| wiring.module(writer).job == job)
            };
            for entry in wiring.outputs(job).filter(|&entry| wiring.entries[entry].expiry == Expiry::Derived)
            {
                self.withdraw(entry, now, is_derived);
            }
        }
    }

    fn withdraw(&mut self, entry: usize, now: Time, ends: impl Fn(&Stamp) -> bool) {
        let cell = &mut self.cells[entry];
        let before = cell.current().map(|held| held.stamp.version);
        if cell.offers.iter_mut().filter_map(|offer| offer.take_if(|held| ends(&held.stamp))).count() == 0 {
            return;
        }
        self.arbitrate(entry, before, now);
        let has_lapsed = before.is_some() && self.cells[entry].current().is_none();
        if has_lapsed && self.wiring.entries[entry].expiry.binds() && !self.lapsed.contains(&entry) {
            self.lapsed.push(entry);
        }
    }

    /// Nobody declared this lifetime, so its end may come as a surprise.
    fn report_silence(&mut self, entry: usize, now: Time) {
        let Some(stamp) = self.cells[entry].current().map(|held| held.stamp) else { return };
        let is_news = self.wiring.entries[entry].lifetime.is_none() && stamp.committed >= self.resumed;
        if is_news && stamp.expires <= now && stamp.writer.is_some() {
            let lifetime = stamp.expires.since(stamp.committed);
            self.report(now, stamp.writer, Event::Expired { entry, lifetime });
        }
    }
}
