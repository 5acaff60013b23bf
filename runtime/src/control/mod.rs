//! The control unit's decisions: what to activate, commit and inhibit. It knows no threads and no clock.
//!
//! A clock calls [`Control::advance`] when [`Control::next_event`] is due, starts each module that
//! [`Control::next_due`] names, runs its frame, and hands that to [`Control::returned`]. Nothing here allocates.

mod activation;
mod commands;
mod escalation;
mod inline;
mod report;
mod tick;
mod timing;
mod triggers;
mod verdict;
mod warming;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::commands::{BoardView, CommandReceiver, CommandSender};
use self::triggers::Triggers;
use crate::board::{Board, Frame, Held, Pool};
use crate::model::{Cadences, Event, Incident, Message, Wiring, nanos};
use crate::{Fault, Inhibition, Injection, ModuleId, SafeCause, State, Status, Time};

const DEFAULT_PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Control {
    pub wiring: Arc<Wiring>,
    pub board: Board,
    triggers: Triggers,
    jobs: Box<[Job]>,
    cadences: Cadences,
    members: Box<[ModuleState]>,
    /// Modules whose activation has neither returned nor been abandoned.
    running: Vec<ModuleId>,
    tick_ns: u64,
    pub next_tick: Time,
    pub ticks: u64,
    pub skipped_ticks: u64,
    /// Counts the ticks and the arrivals between them. A cycle of triggers gets an allowance for each.
    round: u64,
    next_keyframe: Time,
    abandoned: u32,
    stop_at: Time,
    pub stop: Option<(Time, Stop)>,
}

pub(crate) struct Guard {
    pub entry: usize,
    pub holds: Condition,
}

type Condition = Box<dyn Fn(Option<&Held>) -> bool + Send>;

/// Why the run is ending.
#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "the control thread cannot box")]
pub(crate) enum Stop {
    ByCaller,
    TimeUp,
    AskedBy(ModuleId, Message),
    FaultOf(ModuleId),
    TooManyAbandoned,
}

struct Job {
    /// The member whose activation can still be committed.
    active: Option<ModuleId>,
    period: Option<Duration>,
    deadline_ns: Option<u64>,
    /// The derived lifetime of its values, if any has one.
    lifetime_ns: Option<u64>,
    guards: Vec<Guard>,
    /// Its only member, if nothing but being busy can keep that from running.
    unhindered: Option<ModuleId>,
    /// A round or tick, and the activations in it.
    spent: (u64, u32),
}

impl Job {
    fn deadline(&self) -> Option<Duration> {
        self.deadline_ns.map(|ns| if ns == u64::MAX { Duration::MAX } else { Duration::from_nanos(ns) })
    }
}

/// What each activation needs of the wiring is copied here, which saves it those cache lines.
struct ModuleState {
    job: usize,
    warning_margin_ns: Option<u64>,
    has_followers: bool,
    status: Status,
    /// Away while the module runs.
    frame: Option<Box<Frame>>,
    started: Time,
    deadline: Time,
    /// How long it may go on after its deadline before it counts as hung.
    patience_ns: u64,
    hangs_at: Time,
    /// How often this activation got more time because the whole process had stood still.
    reprieves: u8,
    /// How often its process was found hung in this activation.
    kills: u8,
    /// Whether the clock has yet to act on that.
    is_overdue: bool,
    inhibition: Option<Inhibition>,
    overruns_in_a_row: u32,
    failures_in_a_row: u32,
    /// Whether a push of its last activation found a queue full.
    was_refused: bool,
    /// Whether it uses only entries, and its writes do no more than replace a value and fire triggers.
    has_plain_ports: bool,
    /// Whether also no guard or status entry depends on its being at work.
    is_unobserved: bool,
    /// Set with each of the next four, which saves most activations a look at them.
    has_rare_ticket: bool,
    needs_fresh_instance: bool,
    follows_keyframe: bool,
    /// The earliest last.
    injections: Vec<(Time, Fault)>,
    /// The latest that came through the monitor.
    live_injection: Option<(Time, Fault)>,
    status_slots: Option<(usize, Pool)>,
}

impl Control {
    pub fn new(
        wiring: Arc<Wiring>,
        board: Board,
        guards: Vec<Vec<Guard>>,
        injections: &[Injection],
        stop_at: Time,
    ) -> Control {
        let jobs = wiring.jobs.iter().zip(guards).map(|(spec, guards)| Job {
            active: None,
            period: spec.period,
            deadline_ns: wiring.first_deadline(spec).map(nanos),
            lifetime_ns: None,
            unhindered: Some(spec.members[0]).filter(|_| {
                spec.members.len() == 1
                    && guards.is_empty()
                    && spec.critical
                    && !(spec.blocking || spec.cyclic)
            }),
            guards,
            spent: (0, 0),
        });
        let jobs: Box<[Job]> = jobs.collect();
        let members =
            wiring.module_ids().map(|module| ModuleState::new(&wiring, &board, &jobs, module, injections));
        let mut control = Control {
            members: members.collect(),
            board,
            triggers: Triggers::new(&wiring),
            jobs,
            cadences: Cadences::new(&wiring),
            running: Vec::with_capacity(wiring.modules.len()),
            tick_ns: nanos(wiring.tick),
            next_tick: Time::ZERO,
            ticks: 0,
            skipped_ticks: 0,
            round: 0,
            next_keyframe: Time::ZERO,
            abandoned: 0,
            stop_at,
            stop: None,
            wiring,
        };
        control.derive_lifetimes();
        control.propagate(Time::ZERO, true);
        for module in control.wiring.module_ids() {
            control.publish_status(module, Time::ZERO);
        }
        control.propagate(Time::ZERO, false);
        control
    }

    pub fn status(&self, module: ModuleId) -> Status {
        let job = &self.jobs[self.wiring.module(module).job];
        Status { period: job.period, deadline: job.deadline(), ..self.members[module.index()].status }
    }

    pub fn state(&self, module: ModuleId) -> State {
        self.members[module.index()].status.state
    }

    /// Why the module's running activation was inhibited, if it was.
    pub fn inhibition(&self, module: ModuleId) -> Option<Inhibition> {
        self.members[module.index()].inhibition
    }

    /// The injections that are still waiting for an activation.
    pub fn unstruck(&self) -> Vec<Injection> {
        let modules = self.wiring.modules.iter().zip(&self.members);
        let waiting =
            modules.flat_map(|(spec, member)| member.injections.iter().rev().map(move |one| (spec, one)));
        waiting.map(|(spec, &(at, fault))| Injection::new(&spec.name, fault, at)).collect()
    }

    /// Ends the run: from now on only sinks that flush are activated.
    pub fn end(&mut self, why: Stop, now: Time) {
        if self.stop.is_some() {
            return;
        }
        self.stop = Some((now, why));
        for position in 0..self.running.len() {
            let module = self.running[position];
            if !self.wiring.job_of(module).flush_on_stop {
                self.inhibit(module, Inhibition::Shutdown, now);
            }
        }
    }

    pub fn stopped_at(&self) -> Time {
        self.stop.as_ref().map_or(Time::NEVER, |&(at, _)| at)
    }

    /// What the sinks are told at the end.
    pub fn safe_cause(&self) -> SafeCause {
        match self.stop {
            Some((_, Stop::FaultOf(_) | Stop::TooManyAbandoned)) => SafeCause::Fault,
            _ => SafeCause::Shutdown,
        }
    }

    #[cold]
    pub fn report(&mut self, module: ModuleId, event: Event, at: Time) {
        let activation = self.members[module.index()].status.activations;
        self.board.outbox.report(Incident { at, module: Some(module), activation, event });
    }

    #[inline(always)]
    fn publish_status(&mut self, module: ModuleId, now: Time) {
        if self.members[module.index()].status_slots.is_some() {
            self.put_status(module, now);
        }
    }

    #[inline(never)]
    fn put_status(&mut self, module: ModuleId, now: Time) {
        let status = self.status(module);
        if let Some((entry, slots)) = &mut self.members[module.index()].status_slots {
            self.board.put(*entry, slots.fill(|slot| *slot = Some(status)), now);
        }
    }
}

impl ModuleState {
    fn new(
        wiring: &Wiring,
        board: &Board,
        jobs: &[Job],
        module: ModuleId,
        injections: &[Injection],
    ) -> ModuleState {
        let spec = wiring.module(module);
        let own = injections.iter().filter(|injection| injection.module == spec.name);
        let mut injections: Vec<(Time, Fault)> =
            own.map(|injection| (injection.at, injection.fault)).collect();
        injections.sort_by_key(|&(at, _)| at);
        injections.reverse();
        let (job, frame) = (wiring.job_of(module), Frame::new(wiring, module));
        let has_plain_ports =
            frame.has_only_entries && !job.blocking && job.writes.iter().all(|&entry| board.is_plain(entry));
        let default_patience = if job.blocking { Duration::MAX } else { DEFAULT_PATIENCE };
        ModuleState {
            patience_ns: nanos(spec.hang_after.unwrap_or(default_patience)),
            job: spec.job,
            warning_margin_ns: spec.warn_before.map(nanos),
            has_followers: !job.followers.is_empty(),
            status: Status::default(),
            frame: Some(frame),
            started: Time::ZERO,
            deadline: Time::NEVER,
            hangs_at: Time::NEVER,
            reprieves: 0,
            kills: 0,
            is_overdue: false,
            inhibition: None,
            overruns_in_a_row: 0,
            failures_in_a_row: 0,
            was_refused: false,
            has_plain_ports,
            is_unobserved: has_plain_ports && jobs[spec.job].guards.is_empty() && spec.status.is_none(),
            has_rare_ticket: !injections.is_empty(),
            needs_fresh_instance: false,
            follows_keyframe: false,
            injections,
            live_injection: None,
            status_slots: spec.status.map(|entry| (entry, wiring.pool(entry))),
        }
    }
}
