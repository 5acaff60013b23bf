//! Snapshot in (rule 2).

use std::collections::VecDeque;

use super::frame::{HistoryPort, ReadPort};
use super::{Board, Frame, Held, Item};
use crate::journal::Record;
use crate::{ModuleId, Time};

impl Board {
    /// Fills the frame's empty snapshot with references to what the board holds now.
    ///
    /// Returns whether the meta-level withheld queue items, which the taker must come back for.
    #[inline(always)]
    pub fn snapshot(&mut self, frame: &mut Frame) -> bool {
        self.snapshot_entries(frame);
        !frame.has_only_entries && self.snapshot_lists(frame)
    }

    #[inline(always)]
    pub fn snapshot_entries(&mut self, frame: &mut Frame) {
        let (module, now) = (frame.ticket.module, frame.ticket.started);
        self.outbox.record(|| Record::Started(frame.ticket));
        for port in &mut frame.snapshot.entries {
            let cell = &self.cells[port.entry];
            if cell.has_reactions {
                self.read_through_reactions(port, module, now);
            } else if let Some(held) = cell.current() {
                self.outbox.record(|| Record::Read { entry: port.entry, version: held.stamp.version });
                port.held = Some(held.clone());
            }
        }
    }

    #[inline(never)]
    fn snapshot_lists(&mut self, frame: &mut Frame) -> bool {
        for port in &mut frame.snapshot.histories {
            port.catch_up(&self.cells[port.entry].history);
        }
        let withheld = !frame.snapshot.queues.is_empty() && self.offer_items(frame);
        for port in frame.modification.writes.iter_mut().filter(|port| port.is_queue) {
            port.room = self.cells[port.entry].room();
        }
        withheld
    }

    #[inline(never)] // Keeps the plain read short.
    fn read_through_reactions(&mut self, port: &mut ReadPort, module: ModuleId, now: Time) {
        let (entry, held) =
            self.screen_read(port.entry, self.cells[port.entry].current().cloned(), module, now);
        if let Some(held) = &held {
            self.outbox.record(|| Record::Read { entry, version: held.stamp.version });
        }
        port.held = held;
    }

    #[inline(never)]
    fn offer_items(&mut self, frame: &mut Frame) -> bool {
        let (module, now) = (frame.ticket.module, frame.ticket.started);
        let mut withheld = false;
        for port in &mut frame.snapshot.queues {
            if self.cells[port.entry].has_reactions {
                withheld |= self.screen_items(port.entry, module, now);
                port.items.clear();
            }
            let queue = &self.cells[port.entry].items;
            keep_common_start(&mut port.items, queue);
            let offered = queue.range(port.items.len()..).filter(|item| item.screened);
            port.items.extend(offered.map(|item| item.held.clone()));
        }
        withheld
    }
}

impl HistoryPort {
    #[inline(never)]
    fn catch_up(&mut self, history: &VecDeque<Held>) {
        let wanted = history.range(history.len().saturating_sub(self.length)..);
        let oldest = wanted.clone().next().map_or(u64::MAX, |held| held.stamp.version);
        while self.values.pop_front_if(|held| held.stamp.version < oldest).is_some() {}
        self.values.extend(wanted.skip(self.values.len()).cloned());
    }
}

/// Cuts the last snapshot's items down to those with which the queue now begins.
fn keep_common_start(offered: &mut VecDeque<Held>, queue: &VecDeque<Item>) {
    let version_at = |position: usize| queue.get(position).map(|item| item.held.stamp.version);
    let first = version_at(0).unwrap_or(u64::MAX);
    while offered.pop_front_if(|held| held.stamp.version < first).is_some() {}
    // Versions rise, and items join only at the back. So if the last is in its place, all are.
    if offered.back().is_some_and(|last| version_at(offered.len() - 1) != Some(last.stamp.version)) {
        offered.clear();
    }
}
