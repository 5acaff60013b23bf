//! The slots that one writer fills.

use std::sync::Arc;

use crate::value::Shared;

/// Slots for one writer of one entry, made when the system is built.
///
/// The pool keeps a reference to each, so whoever else lets go of one never frees it: an old value is
/// dropped when its writer reuses the slot. A slot is free when that reference is the only one.
pub(crate) struct Pool {
    slots: Vec<Shared>,
    empty_slot: fn() -> Shared,
    /// Where the next search starts. Queue items come free in order, so their search goes round. An
    /// entry's always starts at the front, which keeps few slots in use and those in the cache.
    cursor: Option<usize>,
}

impl Pool {
    pub fn new(empty_slot: fn() -> Shared, size: usize, goes_round: bool) -> Pool {
        Pool { slots: (0..size).map(|_| empty_slot()).collect(), empty_slot, cursor: goes_round.then_some(0) }
    }

    #[inline]
    pub fn fill<T: 'static>(&mut self, fill: impl FnOnce(&mut Option<T>)) -> Shared {
        let index = self.free_slot();
        let slot = &mut self.slots[index];
        let value = Arc::get_mut(slot).expect("only this pool can share a free slot");
        fill(value.downcast_mut().expect("the handle belongs to another system"));
        slot.clone()
    }

    /// The slots at which the next search starts.
    pub fn warm(&self) {
        for slot in self.slots.iter().skip(self.cursor.unwrap_or(0)).take(3) {
            std::hint::black_box(Arc::strong_count(slot));
        }
    }

    fn free_slot(&mut self) -> usize {
        let start = self.cursor.unwrap_or(0);
        let mut search = (start..self.slots.len()).chain(0..start);
        let index = search.find(|&index| Arc::strong_count(&self.slots[index]) == 1).unwrap_or_else(|| {
            debug_assert!(false, "fewer slots were reserved than there are holders");
            self.slots.push((self.empty_slot)());
            self.slots.len() - 1
        });
        self.cursor = self.cursor.map(|_| index + 1);
        index
    }
}
