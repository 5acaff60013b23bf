//! When a module is activated (rule 3), and which one (rule 7).

use std::time::Duration;

use super::Control;
use crate::board::Frame;
use crate::contain::{contain, panic_message};
use crate::journal::Record;
use crate::model::{Event, Ticket};
use crate::{Inhibition, ModuleId, Role, State, Time};

/// Activations in one round of a job that lies on a cycle of triggers. Then it waits for the next tick.
const CYCLE_ALLOWANCE: u32 = 8;
/// Polls of a blocking source in one tick.
const POLL_ALLOWANCE: u32 = 64;

impl Control {
    /// A module that must now be [started](Self::start) or [run](Self::run_inline). The calls between two ticks
    /// come to an end.
    #[inline(always)]
    pub fn next_due(&mut self, now: Time) -> Option<ModuleId> {
        self.expire(now);
        while let Some(job) = self.triggers.next_ready() {
            if self.jobs[job].active.is_some()
                || (self.stop.is_some() && !self.wiring.jobs[job].flush_on_stop)
            {
                continue;
            }
            let module = match self.jobs[job].unhindered {
                Some(only) if self.state(only) == State::Idle => {
                    self.triggers.clear(job);
                    Some(only)
                }
                _ => self.admit(job, now),
            };
            if module.is_some() {
                return module;
            }
        }
        None
    }

    /// The member that may run now, if any.
    #[inline(never)]
    fn admit(&mut self, job: usize, now: Time) -> Option<ModuleId> {
        let module = self.choose(job)?;
        self.triggers.clear(job);
        if !self.guard_holds(job, now) {
            self.board.outbox.record(|| Record::Guarded { module });
            return None;
        }
        let may_run = !self.must_give_way(module, job, now) && self.spend_allowance(job);
        if !may_run {
            self.triggers.fire_next_tick(job);
        }
        may_run.then_some(module)
    }

    /// Acts on the entries that changed: checks guards and, if `wake` is set, fires triggers.
    #[inline(always)]
    pub fn propagate(&mut self, now: Time, wake: bool) {
        if !self.board.changed.is_empty() {
            self.propagate_changes(now, wake);
        }
    }

    #[inline(never)]
    fn propagate_changes(&mut self, now: Time, wake: bool) {
        let mut position = 0;
        while let Some(&entry) = self.board.changed.get(position) {
            position += 1;
            let spec = &self.wiring.entries[entry];
            if wake {
                for &job in &spec.wakes {
                    self.triggers.fire(job);
                }
            }
            for guarded in 0..spec.guards.len() {
                self.recheck_guard(self.wiring.entries[entry].guards[guarded], now);
            }
        }
        self.board.changed.clear();
    }

    #[inline(never)]
    fn recheck_guard(&mut self, job: usize, now: Time) {
        if let Some(module) = self.jobs[job].active {
            if !self.guard_holds(job, now) {
                self.inhibit(module, Inhibition::Guard, now);
            }
        } else if self.has_waiting_items(job) {
            self.triggers.fire(job);
        }
    }

    fn has_waiting_items(&self, job: usize) -> bool {
        let waits = |&queue: &usize| {
            !self.board.cells[queue].items.is_empty() && self.wiring.entries[queue].wakes.contains(&job)
        };
        self.wiring.jobs[job].takes.iter().any(waits)
    }

    #[inline(always)]
    fn guard_holds(&mut self, job: usize, now: Time) -> bool {
        self.jobs[job].guards.is_empty() || self.ask_guards(job, now)
    }

    fn ask_guards(&mut self, job: usize, now: Time) -> bool {
        let (guards, cells) = (&self.jobs[job].guards, &self.board.cells);
        contain(|| guards.iter().all(|guard| (guard.holds)(cells[guard.entry].current()))).unwrap_or_else(
            || {
                self.report(self.wiring.jobs[job].members[0], Event::GuardPanicked(panic_message()), now);
                false
            },
        )
    }

    /// The best idle member whose budget fits the deadline. If no budget fits, the smallest has to do.
    #[inline]
    fn choose(&self, job: usize) -> Option<ModuleId> {
        let members = &self.wiring.jobs[job].members;
        let is_idle = |module: &ModuleId| self.state(*module) == State::Idle;
        if let [only] = members[..] {
            return Some(only).filter(is_idle);
        }
        if self.wiring.jobs[job].role != Role::Module {
            // A device has one source or sink at a time.
            return members.iter().copied().find(|&module| self.state(module) != State::Lost).filter(is_idle);
        }
        let budget = |module: &ModuleId| self.wiring.module(*module).budget.unwrap_or_default();
        let living = members.iter().copied().filter(|&module| self.state(module) != State::Lost);
        let smallest = living.clone().map(|module| budget(&module)).min()?;
        let available = self.jobs[job].deadline().unwrap_or(Duration::MAX).max(smallest);
        living.filter(|module| budget(module) <= available).find(is_idle)
    }

    /// No priority holds inline code back. So if it is not critical, it runs again only in the first half of a tick.
    #[inline]
    fn must_give_way(&self, module: ModuleId, job: usize, now: Time) -> bool {
        let member = &self.members[module.index()];
        !self.wiring.jobs[job].critical
            && self.wiring.module(module).inline
            && member.status.activations > 0
            && member.started + self.wiring.tick >= self.next_tick
            && now + self.wiring.tick / 2 > self.next_tick
    }

    #[inline]
    fn spend_allowance(&mut self, job: usize) -> bool {
        let spec = &self.wiring.jobs[job];
        let (span, allowance) = match (spec.blocking, spec.cyclic) {
            (true, _) => (self.ticks, POLL_ALLOWANCE),
            (false, true) => (self.round, CYCLE_ALLOWANCE),
            (false, false) => return true,
        };
        let spent = &mut self.jobs[job].spent;
        *spent = (span, if spent.0 == span { spent.1.saturating_add(1) } else { 1 });
        spent.1 <= allowance
    }

    /// Takes the snapshot. From now on the activation is supervised, until its frame has [returned](Self::returned).
    #[inline(never)] // One copy, which the warm-up runs.
    pub fn start(&mut self, module: ModuleId, now: Time) -> Box<Frame> {
        let mut frame = self.issue_ticket(module, now);
        self.mark_running(&frame.ticket);
        self.publish_status(module, now);
        self.propagate(now, false);
        if self.board.snapshot(&mut frame) {
            self.triggers.fire_next_tick(self.members[module.index()].job);
        }
        self.propagate(now, true);
        frame
    }

    #[inline(always)]
    pub(super) fn issue_ticket(&mut self, module: ModuleId, now: Time) -> Box<Frame> {
        let member = &mut self.members[module.index()];
        let (index, job) = (member.job, &self.jobs[member.job]);
        let mut frame = member.frame.take().expect("an idle module has its frame");
        let ticket = &mut frame.ticket;
        frame.previous = (member.status.activations > 0).then_some(member.started);
        member.status.activations += 1;
        member.started = now;
        (ticket.number, ticket.started) = (member.status.activations, now);
        ticket.deadline = now.plus_nanos(job.deadline_ns.unwrap_or(u64::MAX));
        (ticket.last_discard, ticket.lifetime_ns) = (member.status.last_discard, job.lifetime_ns);
        if let Some(margin_ns) = member.warning_margin_ns {
            ticket.warning = Time::from_nanos(ticket.deadline.as_nanos().saturating_sub(margin_ns));
        }
        if member.has_rare_ticket {
            self.complete_ticket(ticket, frame.previous);
        }
        frame.is_periodic = self.triggers.take_period(index);
        frame
    }

    #[inline(always)]
    pub(super) fn mark_running(&mut self, ticket: &Ticket) {
        let member = &mut self.members[ticket.module.index()];
        let job = &mut self.jobs[member.job];
        let due = if job.deadline_ns.is_some() { ticket.deadline } else { ticket.started };
        (member.status.state, member.deadline) = (State::Running, ticket.deadline);
        member.hangs_at = due.plus_nanos(member.patience_ns);
        (member.reprieves, member.kills, member.is_overdue) = (0, 0, false);
        job.active = Some(ticket.module);
        self.running.push(ticket.module);
    }

    /// Adds what is rare.
    #[cold]
    fn complete_ticket(&mut self, ticket: &mut Ticket, previous: Option<Time>) {
        let member = &mut self.members[ticket.module.index()];
        let follows_keyframe = std::mem::take(&mut member.follows_keyframe);
        ticket.fresh = std::mem::take(&mut member.needs_fresh_instance);
        ticket.save = follows_keyframe && !self.wiring.module(ticket.module).stateless;
        ticket.previous = previous.filter(|_| follows_keyframe);
        ticket.fault = (member.injections.pop_if(|(at, _)| *at <= ticket.started))
            .or_else(|| member.live_injection.take_if(|(at, _)| *at <= ticket.started))
            .map(|(_, fault)| fault);
        // What this ticket says, the next must take back.
        member.has_rare_ticket = follows_keyframe
            || ticket.fresh
            || ticket.fault.is_some()
            || !member.injections.is_empty()
            || member.live_injection.is_some();
        if let Some(fault) = ticket.fault {
            self.report(ticket.module, Event::Injected(fault), ticket.started);
        }
    }
}
