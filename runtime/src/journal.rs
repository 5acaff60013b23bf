//! What the control thread hands over for recording: every decision, and every value that it commits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::board::{Request, Signal, Taken, Ticket};
use crate::incident::Incident;
use crate::module::Answers;
use crate::system::Wiring;
use crate::value::Shared;
use crate::{Discard, Inhibition, ModuleId, ReactionId, Stamp, Time};

/// One step of a run. `V` is a slot on its way to the recorder, and CBOR in a file.
///
/// The serialised form is part of the recording format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Record<V> {
    Tick {
        index: u64,
        at: Time,
    },
    Started(Ticket),
    /// A value in the snapshot of the activation that just started.
    Read {
        entry: usize,
        version: u64,
    },
    Inhibited {
        module: ModuleId,
        at: Time,
        cause: Inhibition,
    },
    /// This and the next four are parts of the activation whose `Returned` follows.
    State {
        module: ModuleId,
        state: V,
    },
    Took(Taken),
    Asked(Request),
    /// A write on its way into the meta-level.
    Proposed {
        entry: usize,
        value: V,
    },
    /// A commit. It is `direct` unless a `Proposed` precedes it.
    Wrote {
        entry: usize,
        value: V,
        stamp: Stamp,
        direct: bool,
    },
    Returned(Return),
    Abandoned {
        module: ModuleId,
        at: Time,
    },
    Expired {
        at: Time,
    },
    /// A value from the control unit itself: a status or a parameter.
    Put {
        entry: usize,
        value: V,
        stamp: Stamp,
    },
    /// The board follows, up to `KeyframeEnd`.
    Keyframe {
        at: Time,
        tick: u64,
        after_gap: bool,
    },
    Cell {
        entry: usize,
        version: u64,
        chosen: Option<usize>,
    },
    Offer {
        entry: usize,
        offer: usize,
        value: V,
        stamp: Stamp,
    },
    Item {
        entry: usize,
        value: V,
        stamp: Stamp,
        screened: bool,
        blame: u8,
    },
    ReactionData {
        reaction: ReactionId,
        value: V,
    },
    KeyframeEnd,
}

/// How an activation came back.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Return {
    pub module: ModuleId,
    pub at: Time,
    pub signal: Signal,
    pub discard: Option<Discard>,
    /// Whether the discard counts against the items that it took.
    pub blamed: bool,
    pub seen: Answers,
    pub origin: Time,
}

impl<V> Record<V> {
    /// The entry whose slot this record holds on to.
    pub fn borrows_from(&self) -> Option<usize> {
        match self {
            Record::Proposed { entry, .. }
            | Record::Wrote { entry, .. }
            | Record::Put { entry, .. }
            | Record::Offer { entry, .. }
            | Record::Item { entry, .. } => Some(*entry),
            _ => None,
        }
    }
}

/// What the recorder has finished with.
pub(crate) struct Progress {
    pub slots_returned: Vec<AtomicU64>,
    pub keyframes_done: AtomicU64,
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
}

impl Journal {
    pub fn new(wiring: &Wiring) -> (Journal, rtrb::Consumer<Record<Shared>>, Arc<Progress>) {
        let keyframe: usize =
            wiring.entries.iter().map(|entry| 2 + entry.writers.len() + entry.capacity).sum();
        let (ring, records) = rtrb::RingBuffer::new(32_768 + 4 * keyframe);
        let progress = Arc::new(Progress {
            slots_returned: wiring.entries.iter().map(|_| AtomicU64::new(0)).collect(),
            keyframes_done: AtomicU64::new(0),
        });
        let loans = wiring.entries.iter().map(|entry| (0, entry.recorder_slots() as u64)).collect();
        (Journal { ring, progress: progress.clone(), loans, keyframes: 0, in_gap: false }, records, progress)
    }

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

    /// Opens a keyframe, if the recorder is through with the last one and has caught up after a gap.
    pub fn open_keyframe(&mut self, at: Time, tick: u64) -> bool {
        let wanted_room = if self.in_gap { self.ring.buffer().capacity() } else { 1 };
        if self.progress.keyframes_done.load(Ordering::Acquire) < self.keyframes
            || self.ring.slots() < wanted_room
        {
            return false;
        }
        self.keyframes += 1;
        let after_gap = std::mem::take(&mut self.in_gap);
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

    #[inline]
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
