//! The virtual clock: one thread, stepped by its caller.

use super::opening::open_in_turn;
use super::pace::Pace;
use crate::board::Frame;
use crate::build::Parts;
use crate::control::{Control, Stop};
use crate::journal::{Clock, Closing, JournalWriter, Log, open_writer};
use crate::model::{Bounded, Event, Message, Signal, Wiring};
use crate::module::{BackupAction, Instance, Probe, run_backup_action};
use crate::{BuildError, Entry, ModuleId, Report, Role, SafeCause, State, Status, Time, Value};

/// A system on the virtual clock. Its runs are the same on every machine.
///
/// An activation works on the snapshot from its start and ends after its declared budget, however long
/// its code really takes. Only injected hangs are contained here: a real one blocks the caller.
pub struct Simulation {
    control: Control,
    instances: Vec<Instance>,
    backup_actions: Vec<(ModuleId, BackupAction)>,
    /// The lost sinks that their backup action has made safe.
    backed_up: Vec<ModuleId>,
    /// In the order of their start.
    activations: Vec<Activation>,
    log: Log,
    now: Time,
    journal_writer: Option<Box<dyn JournalWriter>>,
    /// There once the run has ended.
    report: Option<Report>,
}

struct Activation {
    frame: Box<Frame>,
    pace: Pace,
    /// Known once the code has run.
    end: Option<Time>,
}

impl Activation {
    fn due(&self) -> Time {
        self.end.unwrap_or_else(|| self.pace.earliest_end())
    }
}

impl Simulation {
    pub(crate) fn new(parts: Parts) -> Result<Simulation, BuildError> {
        let Parts {
            wiring, mut board, mut instances, backup_actions, guards, incidents, mut settings, ..
        } = parts;
        open_in_turn(&wiring, &mut instances)?;
        let mut log = Log::new(wiring.clone(), incidents, settings.log_incidents.unwrap_or(false));
        Ok(Simulation {
            journal_writer: open_writer(
                settings.recorder.take(),
                &wiring,
                &mut board.outbox,
                &mut log,
                Clock::Virtual,
            )?,
            log,
            control: Control::new(wiring, board, guards, &settings.injections, settings.stop_at),
            instances,
            backup_actions,
            backed_up: Vec::new(),
            activations: Vec::new(),
            now: Time::ZERO,
            report: None,
        })
    }

    /// The time up to which it has run.
    pub fn now(&self) -> Time {
        self.now
    }

    /// What an entry holds now.
    pub fn get<T: Value>(&self, entry: Entry<T>) -> Option<&T> {
        self.control.board.get(entry)
    }

    /// What the entry of this name holds now, as CBOR. `None` if there is no such entry.
    #[doc(hidden)]
    pub fn get_cbor(&self, name: &str) -> Option<Option<Vec<u8>>> {
        let entries = &self.control.wiring.entries;
        let entry = entries.iter().position(|spec| spec.name == name && !spec.is_queue())?;
        let mut encoded = Bounded { bytes: Vec::new(), limit: usize::MAX, overflowed: false };
        let held = self.control.board.cells[entry].current();
        Some(
            held.and_then(|held| (entries[entry].kind.to_cbor)(&held.value, &mut encoded).ok())
                .map(|()| encoded.bytes),
        )
    }

    /// Sets a parameter to a value given as JSON, as an operator would now. The error says why it cannot.
    pub fn set_parameter(&mut self, name: &str, json: &str) -> Result<(), String> {
        let (entry, value) = self.control.wiring.parse_parameter(name, json)?;
        self.control.board.put(entry, value, self.now);
        self.control.propagate(self.now, true);
        self.step();
        Ok(())
    }

    /// A module's state, timing and faults.
    pub fn status(&self, module: ModuleId) -> Status {
        self.control.status(module)
    }

    /// Runs up to and including the instant `time`. Returns false once the run has ended.
    pub fn run_until(&mut self, time: impl Into<Time>) -> bool {
        let time = time.into();
        while self.control.stop.is_none() {
            let next =
                self.activations.iter().map(Activation::due).fold(self.control.next_event(), Time::min);
            if next > time || next == Time::NEVER {
                self.now = self.now.max(time);
                return true;
            }
            self.now = self.now.max(next);
            self.step();
        }
        self.shut_down();
        false
    }

    /// Ends the run, if it has not ended itself, and makes the sinks safe.
    pub fn finish(mut self) -> Report {
        self.shut_down().clone()
    }

    /// One instant. An activation that ends at it is in time for the tick that begins at it.
    fn step(&mut self) {
        self.end_due();
        if self.now >= self.control.next_event() {
            self.control.advance(self.now);
            self.kill_overdue();
        }
        loop {
            self.start_ready();
            if !self.end_due() {
                break;
            }
        }
    }

    fn start_ready(&mut self) {
        self.follow_decisions();
        while let Some(module) = self.control.next_due(self.now) {
            if self.control.wiring.module(module).inline {
                self.now = self.control.run_inline(module, self.now, |wiring, frame| {
                    let pace = Pace::new(wiring.module(module), &frame.ticket);
                    self.now.max(run(frame, &pace, &mut self.instances, wiring))
                });
            } else {
                let frame = self.control.start(module, self.now);
                let pace = Pace::new(self.control.wiring.module(module), &frame.ticket);
                self.activations.push(Activation { frame, pace, end: None });
            }
            self.follow_decisions();
        }
    }

    /// Returns whether any activation came back.
    fn end_due(&mut self) -> bool {
        let (mut position, mut any) = (0, false);
        while let Some(activation) = self.activations.get_mut(position) {
            if activation.end.is_none() && activation.due() <= self.now {
                activation.end = Some(run(
                    &mut activation.frame,
                    &activation.pace,
                    &mut self.instances,
                    &self.control.wiring,
                ));
            }
            if activation.due() <= self.now {
                self.control.returned(self.activations.remove(position).frame, self.now);
                self.follow_decisions();
                any = true;
            } else {
                position += 1;
            }
        }
        any
    }

    /// Only an injected hang gets here, whose code has not run.
    fn kill_overdue(&mut self) {
        for Activation { frame, end, .. } in &mut self.activations {
            if self.control.take_overdue(frame.ticket.module) {
                self.instances[frame.ticket.module.index()].make_safe(SafeCause::Fault, self.now);
                (frame.signal, *end) = (Signal::Hung, Some(self.now));
            }
        }
    }

    fn follow_decisions(&mut self) {
        let (control, now) = (&mut self.control, self.now);
        self.activations.retain_mut(|Activation { frame, pace, .. }| {
            let module = frame.ticket.module;
            if let Some(cause) = control.inhibition(module) {
                pace.inhibit(cause, now);
            }
            let state = control.state(module);
            if matches!(state, State::Restarting | State::Lost) {
                let is_safe = run_backup(&mut self.backup_actions, control, module, now);
                self.backed_up.extend((is_safe && state == State::Lost).then_some(module));
            }
            if state == State::Restarting {
                control.revived(module, Frame::new(&control.wiring, module), true, now);
            } else if state == State::Lost {
                // Its thread would still be stuck in it, so not even a safe action can run.
                self.instances[module.index()].body = None;
            }
            matches!(state, State::Running | State::Inhibited)
        });
        self.log.collect();
        if let Some(journal_writer) = &mut self.journal_writer {
            journal_writer.drain(now);
        }
    }

    fn shut_down(&mut self) -> &Report {
        let report = self.report.take().unwrap_or_else(|| {
            let unsafe_sinks = self.wind_down();
            let mut report = Report { unsafe_sinks, ..Report::new(&self.control, &mut self.log) };
            let closing = Closing::new(&report, Some(&self.control.board.outbox));
            report.recording =
                self.journal_writer.take().map(|journal_writer| journal_writer.finish(closing));
            report
        });
        self.report.insert(report)
    }

    /// Returns the sinks that could not be made safe.
    fn wind_down(&mut self) -> Vec<String> {
        self.control.end(Stop::ByCaller, self.now);
        let mut unsafe_sinks = self.make_safe(false);
        let wiring = self.control.wiring.clone();
        loop {
            self.start_ready();
            let flushing =
                self.activations.iter().filter(|one| wiring.job_of(one.frame.ticket.module).flush_on_stop);
            match flushing.map(Activation::due).min() {
                Some(due) if due.since(self.control.stopped_at()) <= super::FLUSH_TIME => {
                    self.now = self.now.max(due)
                }
                _ => break,
            }
            self.end_due();
        }
        unsafe_sinks.extend(self.make_safe(true));
        self.instances.iter_mut().for_each(Instance::close);
        unsafe_sinks
    }

    fn make_safe(&mut self, flushing: bool) -> Vec<String> {
        let mut unsafe_sinks = Vec::new();
        let cause: SafeCause = self.control.safe_cause();
        for (module, instance) in self.control.wiring.module_ids().zip(&mut self.instances) {
            let job = self.control.wiring.job_of(module);
            if job.role == Role::Sink
                && job.flush_on_stop == flushing
                && !instance.make_safe(cause, self.now)
                && !self.backed_up.contains(&module)
                && !run_backup(&mut self.backup_actions, &mut self.control, module, self.now)
            {
                unsafe_sinks.push(self.control.wiring.module(module).name.clone());
            }
        }
        unsafe_sinks
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Returns whether the sink has a backup action, and that succeeded.
fn run_backup(
    actions: &mut [(ModuleId, BackupAction)],
    control: &mut Control,
    sink: ModuleId,
    now: Time,
) -> bool {
    let Some((_, action)) = actions.iter_mut().find(|(owner, _)| *owner == sink) else { return false };
    let outcome = run_backup_action(action);
    outcome
        .map_err(|failure| control.report(sink, Event::BackupActionFailed(Message::new(failure)), now))
        .is_ok()
}

/// Runs the module's code, and returns when the activation ends.
fn run(frame: &mut Frame, pace: &Pace, instances: &mut [Instance], wiring: &Wiring) -> Time {
    instances[frame.ticket.module.index()].activate(wiring, frame, Probe::Script(&pace.script()));
    let end = pace.end(&frame.seen);
    frame.overran = end > frame.ticket.deadline;
    end
}
