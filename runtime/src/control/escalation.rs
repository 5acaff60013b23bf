//! What a module's faults lead to (rule 6): a fresh instance, then a fallback, then a safe stop.

use std::time::Duration;

use super::{Control, Stop};
use crate::board::Frame;
use crate::model::{Event, MAX_ABANDONED, MAX_FAULTS_IN_A_ROW};
use crate::{Discard, Inhibition, ModuleId, State, Time};

/// A sink's fresh process may hang in its safe action too. Beyond this many it is the waiting thread that hangs.
const MAX_KILLS: u8 = 3;
/// For a killed process to end, and for its thread to see that.
const KILL_TIME: Duration = Duration::from_millis(500);

impl Control {
    /// Returns false if the module has no process whose end would bring its activation back.
    pub(super) fn demand_kill(&mut self, module: ModuleId, now: Time) -> bool {
        let member = &mut self.members[module.index()];
        member.is_overdue = self.wiring.module(module).process && member.kills < MAX_KILLS;
        (member.kills, member.hangs_at) = (member.kills + 1, now + KILL_TIME);
        member.is_overdue
    }

    /// True once, when the clock is to kill the module's process or else to [excuse](Self::excuse) it.
    #[inline]
    pub fn take_overdue(&mut self, module: ModuleId) -> bool {
        std::mem::take(&mut self.members[module.index()].is_overdue)
    }

    /// The time went into starting a process, which has a limit of its own.
    pub fn excuse(&mut self, module: ModuleId, now: Time) {
        let member = &mut self.members[module.index()];
        let time_given = if member.deadline == Time::NEVER {
            Duration::ZERO
        } else {
            member.deadline.since(member.started)
        };
        (member.kills, member.hangs_at) = (0, (now + time_given).plus_nanos(member.patience_ns));
    }

    /// Gives a module that is [`State::Restarting`] a new frame. Without a new thread as well, it is given up.
    pub fn revived(&mut self, module: ModuleId, frame: Box<Frame>, has_thread: bool, now: Time) {
        let member = &mut self.members[module.index()];
        member.frame = Some(frame);
        member.status.state = State::Idle;
        if !has_thread {
            self.give_up(module, now);
        }
        self.triggers.fire(self.wiring.module(module).job);
        self.publish_status(module, now);
        self.propagate(now, true);
    }

    /// Whether any module has ever hung.
    pub fn has_abandoned(&self) -> bool {
        self.abandoned > 0
    }

    pub(super) fn count_overrun(&mut self, module: ModuleId, now: Time) {
        let member = &mut self.members[module.index()];
        member.status.overruns += 1;
        member.overruns_in_a_row += 1;
        if member.overruns_in_a_row >= MAX_FAULTS_IN_A_ROW {
            self.report(module, Event::KeptOverrunning, now);
            self.escalate(module, now);
        }
    }

    /// An error may pass, so a module that nothing can replace goes on trying.
    pub(super) fn count_failure(&mut self, module: ModuleId, now: Time) {
        let member = &mut self.members[module.index()];
        member.status.failures += 1;
        member.failures_in_a_row = member.failures_in_a_row.saturating_add(1);
        if member.failures_in_a_row >= MAX_FAULTS_IN_A_ROW
            && (self.has_restart_left(module) || self.next_fallback(module).is_some())
        {
            self.report(module, Event::KeptFailing, now);
            self.escalate(module, now);
            self.triggers.fire_next_tick(self.wiring.module(module).job);
        }
    }

    /// The clock sees the module's state become restarting or lost, and never returns this frame.
    #[cold]
    pub(super) fn abandon(&mut self, module: ModuleId, now: Time) {
        let cause = self.inhibition(module).unwrap_or(Inhibition::Deadline);
        self.board.abandon(module, now);
        self.conclude(module, Some(Discard::Inhibited(cause)), now);
        self.members[module.index()].status.hangs += 1;
        self.report(module, Event::Hung, now);
        self.abandoned += 1;
        if self.abandoned > MAX_ABANDONED {
            self.members[module.index()].status.state = State::Lost;
            self.safe_stop(module, Stop::TooManyAbandoned, now);
        } else if self.escalate(module, now) {
            self.members[module.index()].status.state = State::Restarting;
        }
        if let Some(&entry) = self.wiring.job_of(module).holds.first()
            && self.state(module) == State::Lost
            && !self.wiring.module(module).has_backup_action
        {
            self.report(module, Event::NotMadeSafe { entry }, now);
        }
        self.triggers.fire_next_tick(self.wiring.module(module).job);
        self.publish_status(module, now);
    }

    /// Returns whether the module gets a fresh instance.
    #[cold]
    pub(super) fn escalate(&mut self, module: ModuleId, now: Time) -> bool {
        let restarts = self.has_restart_left(module);
        let member = &mut self.members[module.index()];
        (member.overruns_in_a_row, member.failures_in_a_row) = (0, 0);
        if restarts {
            member.status.restarts += 1;
            (member.needs_fresh_instance, member.has_rare_ticket) = (true, true);
            self.report(module, Event::Restarted, now);
        } else {
            self.give_up(module, now);
        }
        restarts
    }

    fn has_restart_left(&self, module: ModuleId) -> bool {
        self.members[module.index()].status.restarts < u64::from(self.wiring.module(module).restarts)
    }

    fn next_fallback(&self, module: ModuleId) -> Option<ModuleId> {
        let mut members = self.wiring.job_of(module).members.iter().copied();
        members.find(|&other| other > module && self.state(other) != State::Lost)
    }

    fn give_up(&mut self, module: ModuleId, now: Time) {
        self.members[module.index()].status.state = State::Lost;
        let job = self.wiring.job_of(module);
        match job.members.iter().find(|&&other| self.state(other) != State::Lost) {
            Some(&other) if other > module => self.report(module, Event::ReplacedBy(other), now),
            None if !job.optional => self.safe_stop(module, Stop::FaultOf(module), now),
            _ => self.report(module, Event::Lost, now),
        }
    }

    fn safe_stop(&mut self, module: ModuleId, why: Stop, now: Time) {
        self.report(module, Event::SafeStop, now);
        self.end(why, now);
    }
}
