//! Snapshot in (rule 2).

use super::frame::ReadPort;
use super::{Board, Frame};
use crate::journal::Record;
use crate::{ModuleId, Time};

impl Board {
    /// Fills the frame's empty snapshot with references to what the board holds now.
    ///
    /// Returns whether the meta-level withheld queue items, which the taker must come back for.
    #[inline(always)]
    pub fn snapshot(&mut self, frame: &mut Frame) -> bool {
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
            }
            let offered = self.cells[port.entry].items.iter().filter(|item| item.screened);
            port.items.extend(offered.map(|item| item.held.clone()));
        }
        withheld
    }
}
