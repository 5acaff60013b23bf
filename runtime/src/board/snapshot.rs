//! Snapshot in (rule 2).

use super::{Board, Frame};
use crate::journal::Record;

impl Board {
    /// Fills the frame's snapshot with references to what the board holds now.
    ///
    /// Returns whether the meta-level withheld queue items, which the taker must come back for.
    #[inline]
    pub fn snapshot(&mut self, frame: &mut Frame) -> bool {
        let (module, now) = (frame.ticket.module, frame.ticket.started);
        self.outbox.record(|| Record::Started(frame.ticket));
        for port in &mut frame.snapshot.entries {
            let cell = &self.cells[port.entry];
            let (mut entry, mut held) = (port.entry, cell.current().cloned());
            if cell.has_reactions {
                (entry, held) = self.screen_read(entry, held, module, now);
            }
            if let Some(held) = &held {
                self.outbox.record(|| Record::Read { entry, version: held.stamp.version });
            }
            port.held = held;
        }
        let mut withheld = false;
        for port in &mut frame.snapshot.queues {
            if self.cells[port.entry].has_reactions {
                withheld |= self.screen_items(port.entry, module, now);
            }
            let offered = self.cells[port.entry].items.iter().filter(|item| item.screened);
            port.items.extend(offered.map(|item| item.held.clone()));
        }
        for port in frame.modification.writes.iter_mut().filter(|port| port.is_queue) {
            port.room = self.cells[port.entry].room();
        }
        withheld
    }
}
