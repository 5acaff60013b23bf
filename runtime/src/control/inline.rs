//! An activation that runs to its end within one step of the control unit.

use super::Control;
use crate::board::Frame;
use crate::model::Wiring;
use crate::{ModuleId, Time};

impl Control {
    /// Starts the module, lets `run` run it and say when it ended, and gives the verdict. Returns that time.
    ///
    /// Nothing else happens meanwhile. So one that nobody observes is marked as running only if its verdict needs that.
    #[inline(always)]
    pub fn run_inline(
        &mut self,
        module: ModuleId,
        now: Time,
        run: impl FnOnce(&Wiring, &mut Frame) -> Time,
    ) -> Time {
        let is_unobserved = self.members[module.index()].is_unobserved;
        let mut frame = if is_unobserved {
            let mut frame = self.issue_ticket(module, now);
            self.board.snapshot_entries(&mut frame);
            frame
        } else {
            self.start(module, now)
        };
        let now = run(&self.wiring, &mut frame);
        if is_unobserved && frame.is_plain(now) && now < self.board.expiring.next {
            self.commit_plain(module, frame, now);
            return now;
        }
        if is_unobserved {
            self.mark_running(&frame.ticket);
        }
        self.returned(frame, now);
        now
    }
}
