//! What the passing of time does: ticks (rule 4), deadlines (rule 5) and hangs (rule 6).

use std::time::Duration;

use super::{Control, ModuleState, Stop};
use crate::journal::{Journal, Record};
use crate::model::{Event, Incident};
use crate::{Inhibition, Role, Time};

const KEYFRAME_INTERVAL: Duration = Duration::from_secs(2);

/// So that an activation which really hangs is found out on a host that keeps stalling.
const MAX_REPRIEVES: u8 = 16;
/// A stall this long is reported, and no writer is blamed for what expires in it.
const LONG_STALL: Duration = Duration::from_millis(100);

impl Control {
    /// When [`advance`](Self::advance) next has something to do.
    #[inline]
    pub fn next_event(&self) -> Time {
        let own = if self.stop.is_none() { self.next_tick.min(self.stop_at) } else { Time::NEVER };
        let activations = self.running.iter().map(|module| self.members[module.index()].next_event());
        activations.fold(own.min(self.board.expiring.next), Time::min)
    }

    #[inline(never)] // One copy, which the warm-up runs.
    pub fn advance(&mut self, now: Time) {
        if !self.running.is_empty() {
            self.supervise(now);
        }
        if now >= self.stop_at {
            self.end(Stop::TimeUp, now);
        }
        if now >= self.next_tick && self.stop.is_none() {
            self.tick(now);
        }
        self.expire(now);
    }

    /// The control thread could not run for this long, and the modules may have stood still with it.
    #[cold]
    pub fn stood_still(&mut self, stall: Duration, now: Time) {
        for module in &self.running {
            let member = &mut self.members[module.index()];
            if member.reprieves < MAX_REPRIEVES {
                member.reprieves += 1;
                member.hangs_at = member.hangs_at + stall.min(now.since(member.started));
            }
        }
        if stall >= LONG_STALL {
            self.board.resumed = now;
            let event = Event::StoodStill(stall);
            self.board.outbox.report(Incident { at: now, module: None, activation: 0, event });
        }
    }

    #[inline]
    pub(super) fn expire(&mut self, now: Time) {
        if now >= self.board.expiring.next {
            self.board.expire(now);
            self.propagate(now, true);
        }
    }

    #[inline]
    fn tick(&mut self, now: Time) {
        let late = now.as_nanos() - self.next_tick.as_nanos();
        let skipped = if late < self.tick_ns { 0 } else { late / self.tick_ns };
        let grid = self.next_tick.plus_nanos(skipped * self.tick_ns);
        self.skipped_ticks += skipped;
        let index = self.ticks + self.skipped_ticks;
        self.ticks += 1;
        self.round += 1;
        self.next_tick = grid.plus_nanos(self.tick_ns);
        if self
            .board
            .outbox
            .journal
            .as_ref()
            .is_some_and(|journal| now >= self.next_keyframe || Journal::wants_keyframe(journal))
        {
            self.keyframe(now, index);
        }
        self.board.outbox.record(|| Record::Tick { index, at: now });
        self.triggers.tick(grid);
        while let Some(job) = self.triggers.next_overtaken() {
            self.count_missed_period(job, now);
        }
    }

    /// A module's deadline judges it, and a source has none.
    #[cold]
    fn count_missed_period(&mut self, job: usize, now: Time) {
        let spec = &self.wiring.jobs[job];
        if let Some(source) = self.jobs[job].active.filter(|_| spec.role == Role::Source && !spec.blocking) {
            self.members[source.index()].status.misses += 1;
            self.report(source, Event::MissedPeriod, now);
        }
    }

    #[cold]
    fn keyframe(&mut self, now: Time, tick: u64) {
        if self.board.write_keyframe(now, tick) {
            self.next_keyframe = now + KEYFRAME_INTERVAL;
            for (member, spec) in self.members.iter_mut().zip(&self.wiring.modules) {
                member.follows_keyframe = self.wiring.jobs[spec.job].role == Role::Module;
                member.has_rare_ticket = true;
            }
        }
    }

    #[inline(never)]
    fn supervise(&mut self, now: Time) {
        let mut position = 0;
        while let Some(&module) = self.running.get(position) {
            let member = &self.members[module.index()];
            let hung = now >= member.hangs_at;
            if now > member.deadline {
                self.inhibit(module, Inhibition::Deadline, now);
            }
            if hung && !self.demand_kill(module, now) {
                self.abandon(module, now);
            } else {
                position += 1;
            }
        }
        self.propagate(now, true);
    }
}

impl ModuleState {
    fn next_event(&self) -> Time {
        if self.inhibition.is_some() { self.hangs_at } else { self.deadline.plus_nanos(1).min(self.hangs_at) }
    }
}
