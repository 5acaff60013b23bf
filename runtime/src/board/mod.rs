//! The board. Only the control unit, or a replay of it, holds one (rule 1).

mod cell;
mod commit;
mod expiry;
mod frame;
mod keyframe;
mod meta;
mod pool;
mod reaction;
mod snapshot;

use std::sync::Arc;

use crate::contain::panic_message;
use crate::journal::{Outbox, Record};
use crate::model::{Event, Incident, Shared, Wiring, peek};
use crate::{Entry, ModuleId, Stamp, Time, Value};
pub(crate) use cell::{Cell, Chooser, Held, Item};
use expiry::Expiring;
pub(crate) use frame::{Frame, Modification, NotFinite, Snapshot, WritePort};
pub(crate) use pool::Pool;
pub use reaction::{Access, ReactionTable, Ruling};
pub(crate) use reaction::{React, Reaction};

pub(crate) struct Board {
    wiring: Arc<Wiring>,
    pub cells: Box<[Cell]>,
    reactions: Vec<Box<dyn React>>,
    /// Entries whose readers have something new to see, each listed once, for the control unit to empty.
    pub changed: Vec<usize>,
    pub expiring: Expiring,
    /// Periodic readings that have just expired, on their way to ending what was derived from them.
    lapsed: Vec<usize>,
    /// When the whole process last came out of a long stall, which no writer answers for.
    pub resumed: Time,
    pub outbox: Outbox,
}

impl Board {
    pub fn new(
        wiring: Arc<Wiring>,
        choosers: Vec<Option<Chooser>>,
        mut reactions: Vec<Box<dyn React>>,
        outbox: Outbox,
    ) -> Board {
        for (reaction, spec) in reactions.iter_mut().zip(&wiring.reactions) {
            reaction.reserve(wiring.pool(spec.entry));
        }
        let mut board = Board {
            cells: wiring
                .entries
                .iter()
                .zip(choosers)
                .map(|(spec, chooser)| Cell::new(spec, chooser))
                .collect(),
            reactions,
            changed: Vec::with_capacity(wiring.entries.len()),
            expiring: Expiring::new(wiring.entries.len()),
            lapsed: Vec::with_capacity(wiring.entries.len()),
            resumed: Time::ZERO,
            outbox,
            wiring: wiring.clone(),
        };
        for (entry, spec) in wiring.entries.iter().enumerate() {
            if let Some(initial) = &spec.initial {
                board.put(entry, initial.clone(), Time::ZERO);
            }
        }
        board
    }

    pub fn get<T: Value>(&self, entry: Entry<T>) -> Option<&T> {
        self.cells[entry.0.index].current().map(|held| peek(&held.value))
    }

    /// Stores a value that no module wrote. The caller keeps a reference, so that the board frees nothing.
    pub fn put(&mut self, entry: usize, value: Shared, now: Time) {
        let cell = &mut self.cells[entry];
        let stamp = cell.next_stamp(None, now, now, u64::MAX);
        let last_offer = cell.offers.len().saturating_sub(1);
        self.outbox.record(|| Record::Put { entry, value: value.clone(), stamp });
        self.store(entry, last_offer, Held { value, stamp });
    }

    /// The caller has made sure that a queue has room.
    #[inline(always)] // Or the value and its stamp are copied twice, which stalls on store forwarding.
    fn store(&mut self, entry: usize, offer: usize, held: Held) {
        let cell = &mut self.cells[entry];
        if cell.is_queue() {
            cell.items.push_back(Item { held, screened: !cell.has_reactions, blame: 0 });
            return self.mark_changed(entry);
        }
        let Stamp { committed, expires, .. } = held.stamp;
        self.expiring.watch(entry, cell, expires);
        if cell.chooser.is_some() {
            let before = cell.current().map(|held| held.stamp.version);
            cell.offers[offer] = Some(held);
            return self.arbitrate(entry, before, committed);
        }
        let _displaced = cell.offers[offer].replace(held);
        if cell.chosen.is_none_or(|chosen| offer <= chosen) {
            cell.chosen = Some(offer);
            self.mark_changed(entry);
        }
    }

    fn arbitrate(&mut self, entry: usize, version_before: Option<u64>, now: Time) {
        if !self.cells[entry].arbitrate() {
            self.report(now, None, Event::ChooserPanicked { entry, message: panic_message() });
        }
        if self.cells[entry].current().map(|held| held.stamp.version) != version_before {
            self.mark_changed(entry);
        }
    }

    #[inline(always)]
    fn mark_changed(&mut self, entry: usize) {
        if self.cells[entry].kept > 0 {
            self.cells[entry].update_history();
        }
        if !self.changed.contains(&entry) {
            self.changed.push(entry);
        }
    }

    #[cold]
    fn report(&mut self, at: Time, module: Option<ModuleId>, event: Event) {
        self.outbox.report(Incident { at, module, activation: 0, event });
    }
}
