//! The far end of a journal: takes records off its ring and gives their slots back.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Encoded;
use super::format::MAX_VALUE_BYTES;
use crate::contain::{contain, panic_message};
use crate::journal::{Holder, Journal, Outbox, Progress, Record};
use crate::module::Saved;
use crate::system::Wiring;
use crate::value::{Shared, peek};

pub(super) struct Tap {
    wiring: Arc<Wiring>,
    records: rtrb::Consumer<Record<Shared>>,
    progress: Arc<Progress>,
    /// Why a value could not be encoded. It is recorded as no bytes at all.
    pub failure: Option<String>,
}

impl Tap {
    /// With `awaits_keyframe`, the journal records nothing before its first keyframe.
    pub fn attach(wiring: &Arc<Wiring>, outbox: &mut Outbox, awaits_keyframe: bool) -> Tap {
        let (journal, records, progress) = Journal::new(wiring, awaits_keyframe);
        outbox.journal = Some(journal);
        Tap { wiring: wiring.clone(), records, progress, failure: None }
    }

    pub fn waiting(&self) -> usize {
        self.records.slots()
    }

    /// The next record. `look` sees it first, while its value is still the user's type.
    pub fn next(&mut self, look: impl FnOnce(&Record<Shared>)) -> Option<Record<Encoded>> {
        let record = self.records.pop().ok()?;
        look(&record);
        let lender = record.borrows_from();
        let record = record.map(|holder, value| self.encode(holder, &value));
        if let Some(entry) = lender {
            self.progress.slots_returned[entry].fetch_add(1, Ordering::Release);
        }
        if matches!(record, Record::Keyframe { .. }) {
            self.progress.keyframes_seen.fetch_add(1, Ordering::Release);
        }
        Some(record)
    }

    fn encode(&mut self, holder: Holder, value: &Shared) -> Encoded {
        let wiring = &self.wiring;
        let (name, kind) = match holder {
            Holder::Entry(entry) => (&wiring.entries[entry].name, wiring.entries[entry].kind),
            Holder::Reaction(id) => (&wiring.reactions[id.index()].name, wiring.reactions[id.index()].data),
            Holder::Module => {
                let state = &peek::<Saved>(value).0;
                return Encoded(if state.len() <= MAX_VALUE_BYTES { state.clone() } else { Vec::new() });
            }
        };
        let mut bytes = Vec::new();
        let cause = match contain(|| (kind.to_cbor)(value, &mut bytes)) {
            Some(Ok(())) if bytes.len() <= MAX_VALUE_BYTES => return Encoded(bytes),
            Some(Ok(())) => "it is larger than 64 MiB".to_owned(),
            Some(Err(cause)) => cause,
            None => panic_message().to_string(),
        };
        self.failure.get_or_insert_with(|| format!("a value of `{name}` was not recorded: {cause}"));
        Encoded(Vec::new())
    }
}
