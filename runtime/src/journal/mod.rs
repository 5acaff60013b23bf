//! What the control thread hands over for recording: every decision, and every value that it commits.

mod record;
mod scribe;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use self::record::{Holder, Record, Return};
pub(crate) use self::scribe::{Clock, Closing, OpenScribe, Scribe, open_scribe};
use crate::Time;
use crate::incident::Incident;
use crate::system::Wiring;
use crate::value::Shared;

/// What the recorder has finished with.
pub(crate) struct Progress {
    pub slots_returned: Vec<AtomicU64>,
    pub keyframes_seen: AtomicU64,
}

/// The control thread's end of the recording.
///
/// It lends the recorder no more slots than were reserved for it. When they or the ring run out, it
/// records nothing until the next keyframe: a gap.
pub(crate) struct Journal {
    ring: rtrb::Producer<Record<Shared>>,
    progress: Arc<Progress>,
    /// For each entry, slots lent so far and the most that may be out at once.
    loans: Vec<(u64, u64)>,
    keyframes: u64,
    in_gap: bool,
    gap_is_reported: bool,
}

impl Journal {
    pub fn new(
        wiring: &Wiring,
        awaits_keyframe: bool,
    ) -> (Journal, rtrb::Consumer<Record<Shared>>, Arc<Progress>) {
        let keyframe: usize =
            wiring.entries.iter().map(|entry| 2 + entry.writers.len() + entry.capacity).sum();
        let (mut ring, mut records) = rtrb::RingBuffer::new(32_768 + 4 * keyframe);
        // Once round, so that the control thread meets no untouched page. A replay can afford to.
        while awaits_keyframe && ring.push(Record::KeyframeEnd).is_ok() {}
        while records.pop().is_ok() {}
        let progress = Arc::new(Progress {
            slots_returned: wiring.entries.iter().map(|_| AtomicU64::new(0)).collect(),
            keyframes_seen: AtomicU64::new(0),
        });
        let loans = wiring.entries.iter().map(|entry| (0, entry.recorder_slots() as u64)).collect();
        (
            Journal {
                ring,
                progress: progress.clone(),
                loans,
                keyframes: 0,
                in_gap: awaits_keyframe,
                gap_is_reported: false,
            },
            records,
            progress,
        )
    }

    #[inline(never)] // Keeps the paths of a run without a recording short.
    pub fn push(&mut self, record: Record<Shared>) {
        if self.in_gap || self.ring.is_full() {
            self.in_gap = true;
            return;
        }
        if let Some(entry) = record.borrows_from() {
            let (lent, limit) = &mut self.loans[entry];
            if *lent - self.progress.slots_returned[entry].load(Ordering::Acquire) >= *limit {
                self.in_gap = true;
                return;
            }
            *lent += 1;
        }
        self.in_gap = self.ring.push(record).is_err();
    }

    pub fn in_gap(&self) -> bool {
        self.in_gap
    }

    pub fn has_lost_records(&self) -> bool {
        self.in_gap && self.keyframes > 0
    }

    /// True once for each gap.
    pub fn has_new_gap(&mut self) -> bool {
        self.has_lost_records() && !std::mem::replace(&mut self.gap_is_reported, true)
    }

    /// Opens a keyframe, if the recorder is through with the last one and has caught up after a gap.
    pub fn open_keyframe(&mut self, at: Time, tick: u64) -> bool {
        let wanted_room = if self.in_gap { self.ring.buffer().capacity() } else { 1 };
        if self.progress.keyframes_seen.load(Ordering::Acquire) < self.keyframes
            || self.ring.slots() < wanted_room
        {
            return false;
        }
        let after_gap = self.has_lost_records();
        (self.in_gap, self.gap_is_reported) = (false, false);
        self.keyframes += 1;
        self.push(Record::Keyframe { at, tick, after_gap });
        true
    }
}

/// Everything that leaves the control thread.
pub(crate) struct Outbox {
    pub journal: Option<Journal>,
    incidents: rtrb::Producer<Incident>,
    /// Incidents handed over.
    pub reported: u64,
    /// Incidents that found the ring full.
    pub unreported: u64,
}

impl Outbox {
    pub fn new(wiring: &Wiring) -> (Outbox, rtrb::Consumer<Incident>) {
        let (incidents, consumer) = rtrb::RingBuffer::new(256 + 4 * wiring.modules.len());
        (Outbox { journal: None, incidents, reported: 0, unreported: 0 }, consumer)
    }

    #[inline(always)]
    pub fn record(&mut self, record: impl FnOnce() -> Record<Shared>) {
        if let Some(journal) = &mut self.journal {
            journal.push(record());
        }
    }

    #[cold]
    pub fn report(&mut self, incident: Incident) {
        match self.incidents.push(incident) {
            Ok(()) => self.reported += 1,
            Err(_) => self.unreported += 1,
        }
    }
}
