//! The whole board as journal records, and back.

use super::{Board, Held, Item};
use crate::journal::Record;
use crate::model::Shared;
use crate::{ReactionId, Time};

impl Board {
    /// Returns false if the recorder is not ready for one.
    pub fn write_keyframe(&mut self, at: Time, tick: u64) -> bool {
        let Some(journal) = &mut self.outbox.journal else { return false };
        if let Some(event) = journal.next_incident() {
            self.report(at, None, event);
            return false;
        }
        if !journal.open_keyframe(at, tick) {
            return false;
        }
        for (entry, cell) in self.cells.iter().enumerate() {
            journal.push(Record::Cell { entry, version: cell.version, chosen: cell.chosen });
            for (offer, held) in cell.offers.iter().enumerate() {
                if let Some(Held { value, stamp }) = held.clone() {
                    journal.push(Record::Offer { entry, offer, value, stamp });
                }
            }
            for Held { value, stamp } in cell.history.iter().cloned() {
                journal.push(Record::Past { entry, value, stamp });
            }
            for item in &cell.items {
                let Held { value, stamp } = item.held.clone();
                journal.push(Record::Item {
                    entry,
                    value,
                    stamp,
                    screened: item.screened,
                    blame: item.blame,
                });
            }
        }
        for (index, reaction) in (0..).zip(&mut self.reactions) {
            journal.push(Record::ReactionData { reaction: ReactionId(index), value: reaction.share_data() });
        }
        journal.push(Record::KeyframeEnd);
        true
    }

    /// Applies one part of a keyframe. Returns `None` if it does not fit this board.
    pub fn restore(&mut self, part: Record<Shared>) -> Option<()> {
        match part {
            Record::Cell { entry, version, chosen } => {
                let cell = self.cells.get_mut(entry)?;
                cell.version = version;
                cell.chosen = chosen.filter(|&offer| offer < cell.offers.len());
                cell.offers.fill(None);
                cell.items.clear();
                cell.history.clear();
                self.expiring.entries.retain(|&other| other != entry);
            }
            Record::Offer { entry, offer, value, stamp } => {
                *self.cells.get_mut(entry)?.offers.get_mut(offer)? = Some(Held { value, stamp });
                if stamp.expires != Time::NEVER && !self.expiring.entries.contains(&entry) {
                    self.expiring.entries.push(entry);
                }
            }
            Record::Item { entry, value, stamp, screened, blame } => {
                let cell = self.cells.get_mut(entry).filter(|cell| cell.room() > 0)?;
                cell.items.push_back(Item { held: Held { value, stamp }, screened, blame: blame.min(100) });
            }
            Record::Past { entry, value, stamp } => {
                self.cells.get_mut(entry)?.remember(Held { value, stamp })
            }
            Record::ReactionData { reaction, value } => {
                self.reactions.get_mut(reaction.index())?.restore_data(&value);
            }
            _ => return None,
        }
        Some(())
    }
}
