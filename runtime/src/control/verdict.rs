//! One verdict for each activation (rule 5).

use std::time::Duration;

use super::{Control, Stop};
use crate::board::{Frame, NotFinite};
use crate::journal::Record;
use crate::model::{Event, Incident, Request, Signal};
use crate::{Discard, Inhibition, ModuleId, Role, State, Time};

/// A blocking source that comes back empty-handed sooner than this did not wait, and rests for a tick.
const SHORTEST_WAIT: Duration = Duration::from_micros(100);

impl Control {
    /// Commits or discards an activation that has come back.
    #[inline(never)] // One copy, which the warm-up runs.
    pub fn returned(&mut self, mut frame: Box<Frame>, now: Time) {
        let module = frame.ticket.module;
        self.expire(now);
        let member = &self.members[module.index()];
        if member.has_plain_ports && member.inhibition.is_none() && frame.is_plain(now) {
            self.mark_idle(module);
            self.commit_plain(module, frame, now);
        } else {
            self.judge(&mut frame, now);
            self.members[module.index()].frame = Some(frame);
        }
        self.publish_status(module, now);
        self.propagate(now, true);
    }

    /// The short verdict, for a [plain](Frame::is_plain) frame with plain ports.
    #[inline(always)]
    pub(super) fn commit_plain(&mut self, module: ModuleId, mut frame: Box<Frame>, now: Time) {
        self.count_verdict(module, None, now);
        let (entries, triggers) = (&self.wiring.entries, &mut self.triggers);
        let wake = |entry: usize| entries[entry].wakes.iter().for_each(|&job| triggers.fire(job));
        self.board.commit_plain(&mut frame, now, wake);
        self.members[module.index()].frame = Some(frame);
    }

    #[inline(never)]
    fn judge(&mut self, frame: &mut Frame, now: Time) {
        let module = frame.ticket.module;
        let job = self.wiring.module(module).job;
        if now > frame.ticket.deadline {
            self.inhibit(module, Inhibition::Deadline, now);
        }
        let inhibition = self.inhibition(module);
        let discard = match (frame.signal, inhibition) {
            (Signal::Done, None) => (!self.board.has_room_for(frame)).then_some(Discard::QueueFull),
            (Signal::Panicked | Signal::Crashed, _) => Some(Discard::Panicked),
            (Signal::Failed, None) => Some(Discard::Failed),
            (_, cause) => Some(Discard::Inhibited(cause.unwrap_or(Inhibition::Deadline))),
        };
        let stood_still = self.members[module.index()].reprieves > 0;
        let overran = frame.overran && inhibition == Some(Inhibition::Deadline) && !stood_still;
        let blamed = overran
            || frame.signal == Signal::Hung
            || matches!(discard, Some(Discard::Failed | Discard::Panicked));
        if self.wiring.jobs[job].blocking {
            self.poll_again(job, frame, now);
        }
        self.board.settle(frame, discard, blamed, now);
        self.conclude(module, discard, now);
        self.count_refused_pushes(frame, now);
        if let Some(found) = &frame.modification.not_finite {
            self.report_not_finite(module, found, now);
        }
        match discard {
            None if frame.modification.requests.is_empty() => {}
            None => self.grant_requests(frame, now),
            Some(discard) => self.follow_up(frame, discard, overran, now),
        }
        frame.clear();
    }

    /// Decides that the module's running activation will be discarded. The first cause stands.
    #[cold]
    pub(super) fn inhibit(&mut self, module: ModuleId, cause: Inhibition, now: Time) {
        let member = &mut self.members[module.index()];
        if member.status.state != State::Running {
            return;
        }
        member.status.state = State::Inhibited;
        member.status.misses += u64::from(cause == Inhibition::Deadline);
        member.inhibition = Some(cause);
        let job = self.wiring.module(module).job;
        self.jobs[job].active = None;
        self.triggers.reconsider(job);
        self.board.outbox.record(|| Record::Inhibited { module, at: now, cause });
        if cause == Inhibition::Deadline {
            self.report(module, Event::MissedDeadline, now);
            self.triggers.fire_next_tick(job);
            self.publish_status(module, now);
        }
    }

    /// Closes the books on an activation.
    pub(super) fn conclude(&mut self, module: ModuleId, discard: Option<Discard>, now: Time) {
        self.mark_idle(module);
        self.count_verdict(module, discard, now);
    }

    #[inline(always)]
    fn mark_idle(&mut self, module: ModuleId) {
        let member = &mut self.members[module.index()];
        (member.status.state, member.inhibition) = (State::Idle, None);
        if self.running.pop_if(|last| *last == module).is_none() {
            self.running.retain(|&other| other != module);
        }
        self.jobs[member.job].active.take_if(|active| *active == module);
        self.triggers.reconsider(member.job);
    }

    /// It also signals the module's followers.
    #[inline(always)]
    fn count_verdict(&mut self, module: ModuleId, discard: Option<Discard>, now: Time) {
        let member = &mut self.members[module.index()];
        let status = &mut member.status;
        status.last_discard = discard;
        status.last_duration_ns = now.as_nanos().saturating_sub(member.started.as_nanos());
        status.longest_duration_ns = status.longest_duration_ns.max(status.last_duration_ns);
        if discard.is_none() {
            status.commits += 1;
            (member.overruns_in_a_row, member.failures_in_a_row) = (0, 0);
        } else {
            status.discards += 1;
        }
        if member.has_followers {
            self.wiring.jobs[member.job].followers.iter().for_each(|&follower| self.triggers.fire(follower));
        }
    }

    fn poll_again(&mut self, job: usize, frame: &Frame, now: Time) {
        let wrote = frame.modification.writes.iter().any(|port| !port.staged.is_empty());
        self.round += u64::from(wrote);
        if wrote || now.since(frame.ticket.started) >= SHORTEST_WAIT {
            self.triggers.fire(job);
        }
    }

    #[inline(never)]
    fn grant_requests(&mut self, frame: &Frame, now: Time) {
        for &request in &frame.modification.requests {
            match request {
                Request::Activate(other) => self.triggers.fire(self.wiring.module(other).job),
                Request::Inhibit(other) => {
                    let job = self.wiring.module(other).job;
                    self.triggers.clear(job);
                    if let Some(active) = self.jobs[job].active {
                        self.inhibit(active, Inhibition::Request, now);
                    }
                }
                Request::SetPeriod(other, period) => {
                    self.set_period(self.wiring.module(other).job, period, now)
                }
                Request::SetDeadline(other, deadline) => {
                    self.set_deadline(self.wiring.module(other).job, deadline)
                }
                Request::Stop => {
                    self.end(Stop::AskedBy(frame.ticket.module, frame.modification.stop_reason.clone()), now);
                }
                Request::Install(_) | Request::Remove(_) => {}
            }
        }
    }

    /// A module may fill a queue on purpose and keep the rest, but a source's input does not wait.
    #[inline]
    fn count_refused_pushes(&mut self, frame: &Frame, now: Time) {
        let module = frame.ticket.module;
        let mut refused = frame.modification.writes.iter().filter(|port| port.refused > 0);
        let member = &mut self.members[module.index()];
        member.status.refused_pushes += refused.clone().map(|port| port.refused as u64).sum::<u64>();
        let queue = refused.next().map(|port| port.entry);
        if !std::mem::replace(&mut member.was_refused, queue.is_some())
            && let Some(queue) = queue
            && self.wiring.job_of(module).role == Role::Source
        {
            self.report(module, Event::QueueFull { queue }, now);
        }
    }

    #[cold]
    fn report_not_finite(&mut self, sink: ModuleId, found: &NotFinite, at: Time) {
        let event = Event::NotFinite { sink, message: found.message.clone() };
        self.board.outbox.report(Incident { at, module: found.writer, activation: 0, event });
    }

    /// After a discard: work that is still to do is tried again at the next tick, and faults escalate.
    #[cold]
    fn follow_up(&mut self, frame: &Frame, discard: Discard, overran: bool, now: Time) {
        let module = frame.ticket.module;
        let job = self.wiring.module(module).job;
        let gave_items_back = frame.has_taken() && self.wiring.jobs[job].role != Role::Sink;
        if gave_items_back
            || frame.signal == Signal::Hung
            || matches!(discard, Discard::Panicked | Discard::QueueFull)
        {
            self.triggers.fire_next_tick(job);
        }
        match discard {
            Discard::Failed => {
                self.report(module, Event::Failed(frame.message.clone()), now);
                self.count_failure(module, now);
            }
            Discard::Panicked => {
                self.members[module.index()].status.panics += 1;
                let event = if frame.signal == Signal::Crashed { Event::Crashed } else { Event::Panicked };
                self.report(module, event(frame.message.clone()), now);
                self.escalate(module, now);
            }
            _ if frame.signal == Signal::Hung => {
                self.members[module.index()].status.hangs += 1;
                self.report(module, Event::Killed, now);
                self.escalate(module, now);
            }
            _ if overran => self.count_overrun(module, now),
            _ => {}
        }
    }
}
