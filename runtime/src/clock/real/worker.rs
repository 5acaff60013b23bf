//! The thread of a module, or of a group.

use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

use super::RunState;
use super::dispatcher::Wake;
use super::link::{Link, Task, WorkerState};
use super::placement::Scheduling;
use crate::clock::STACK_BYTES;
use crate::epoch::Epoch;
use crate::model::{Ticket, nanos};
use crate::module::{Instance, Probe};
use crate::os::{self, Class, Thread};
use crate::process::Child;
use crate::{Fault, ModuleId, Role, SafeCause, Time};

/// Within this time of waking, a group's worker goes from one module to the next without a system call.
const BURST: Duration = Duration::from_micros(50);

struct Worker {
    shared: Arc<RunState>,
    state: Arc<WorkerState>,
    thread: Thread,
    /// A group's worker has none of its own.
    instance: Option<Instance>,
    /// The processes of the modules that it runs, the highest rank first. Warmed up in that order, each is asleep again
    /// before the next runs.
    children: Vec<Arc<Child>>,
    tasks: rtrb::Consumer<Task>,
    returns: rtrb::Producer<Task>,
    /// Whether it takes the control unit's next step itself.
    hands_off: bool,
    /// Its CPU time at the last reading, and when it first worked after that.
    cpu_time: Duration,
    woke_at: Option<Time>,
    /// When its last step gave it its next task, which saves two readings of the clock.
    stepped_at: Option<Time>,
    /// The most times that this thread can have slept unless a module's code blocked.
    own_sleeps: u64,
}

/// Returns once the thread has its core and priority. Without an instance, it serves the group of `module`.
pub(super) fn spawn(
    shared: &Arc<RunState>,
    module: ModuleId,
    instance: Option<Instance>,
) -> io::Result<Box<Link>> {
    let ((to_worker, tasks), (returns, from_worker)) = (rtrb::RingBuffer::new(1), rtrb::RingBuffer::new(1));
    let (spec, state) = (shared.wiring.module(module), Arc::new(WorkerState::default()));
    let scheduling = shared.placement.scheduling(&shared.wiring, module);
    // A sink must stay free for its safe action, even if a guard hangs in a step.
    let hands_off =
        shared.placement.hands_off(&scheduling) && shared.wiring.job_of(module).role != Role::Sink;
    let own = [module];
    let modules = shared.placement.group_of(module).map_or(&own[..], |group| &shared.placement.groups[group]);
    let children = modules.iter().filter_map(|module| shared.children[module.index()].clone()).collect();
    let (started, ready) = mpsc::sync_channel(1);
    let (shared, own_state) = (shared.clone(), state.clone());
    let name = spec.group.as_ref().unwrap_or(&spec.name).replace('\0', "");
    thread::Builder::new().name(name).stack_size(STACK_BYTES).spawn(move || {
        let _ = started.send(Thread::current());
        let thread = scheduling.apply();
        let (cpu_time, state) = (thread.cpu_time(), own_state);
        Worker {
            shared,
            state,
            thread,
            instance,
            children,
            tasks,
            returns,
            hands_off,
            cpu_time,
            woke_at: None,
            stepped_at: None,
            own_sleeps: 0,
        }
        .run(&scheduling);
    })?;
    let thread = ready.recv().map_err(io::Error::other)?;
    Ok(Box::new(Link { tasks: to_worker, returns: from_worker, state, thread, scheduling }))
}

impl Worker {
    fn run(mut self, scheduling: &Scheduling) {
        let cause = loop {
            self.read_clocks(scheduling);
            match self.next_task() {
                Ok(task) => self.activate(task),
                Err(cause) => break cause,
            }
        };
        let is_safe =
            self.instance.as_mut().is_none_or(|instance| instance.make_safe(cause, self.shared.now()));
        self.state.safe_action.finish(is_safe);
        // Nobody supervises what is left, so it gets no priority.
        self.thread.set_class(Class::Batch);
        self.state.is_closing.store(true, Ordering::Relaxed);
        self.instance.iter_mut().for_each(Instance::close);
        self.state.is_closing.store(false, Ordering::Relaxed);
        drop(self.instance);
        self.state.finished.store(true, Ordering::Release);
    }

    /// Notes what the next activation is measured from. The system calls come after a hand-over, where they
    /// delay no chain.
    #[inline]
    fn read_clocks(&mut self, scheduling: &Scheduling) {
        self.stepped_at.take_if(|_| self.tasks.is_empty());
        let awake = self.woke_at.zip(self.stepped_at).map(|(then, now)| now.since(then));
        if let Some(awake) = awake.filter(|awake| *awake < BURST) {
            return self.state.set_cpu_before(self.cpu_time + awake);
        }
        let before = std::mem::replace(&mut self.cpu_time, self.thread.cpu_time());
        self.state.set_cpu_before(self.cpu_time);
        if scheduling.on_control_core {
            self.shared.busy_ns.fetch_add(nanos(self.cpu_time.saturating_sub(before)), Ordering::Relaxed);
        }
        (self.own_sleeps, self.woke_at, self.stepped_at) = (os::sleeps(), None, None);
    }

    /// A sink watches its own value's expiry meanwhile, in case the control thread is frozen.
    #[inline]
    fn next_task(&mut self) -> Result<Task, SafeCause> {
        // If the safe action fails here, the activation that the expiry triggers tries it again, and reports.
        let mut has_tried = false;
        loop {
            if let Some(cause) = self.state.dismissal() {
                return Err(cause);
            }
            if let Ok(task) = self.tasks.pop() {
                return Ok(task);
            }
            if !self.children.is_empty() {
                let until = Time::from_nanos(self.state.warm_until_ns.swap(0, Ordering::Relaxed));
                self.children.iter().take_while(|_| self.shared.now() < until).for_each(|child| child.warm());
            }
            if self.state.owes_reply.swap(false, Ordering::Relaxed) {
                self.shared.control_notifier.notify();
                continue;
            }
            let expires =
                self.instance.as_ref().filter(|_| !has_tried).map_or(Time::NEVER, Instance::expires);
            match self.shared.epoch.get().filter(|_| expires != Time::NEVER) {
                Some(epoch) if epoch.now() >= expires => {
                    has_tried = true;
                    self.instance.as_mut().map(|sink| sink.make_safe(SafeCause::Expired, epoch.now()));
                }
                epoch => {
                    let until = epoch.and_then(|epoch| epoch.timespec(expires));
                    self.own_sleeps += u64::from(self.state.notifier.wait(until));
                }
            }
        }
    }

    #[inline]
    fn activate(&mut self, mut task: Task) {
        let epoch: Epoch = *self.shared.epoch.get().expect("the epoch is set before the first tick");
        // A group's member may have waited for others, which is not its doing.
        let began = match self.stepped_at.take() {
            _ if task.instance.is_none() => task.frame.ticket.started,
            stepped_at => stepped_at.unwrap_or_else(|| epoch.now()),
        };
        self.woke_at = self.woke_at.or(task.instance.as_ref().map(|_| began));
        let child = self.shared.child(task.frame.ticket.module).inspect(|child| child.begin_activation());
        if let Some(fault) =
            task.frame.ticket.fault.filter(|fault| child.is_none() || matches!(fault, Fault::Late(_)))
        {
            self.inject(fault);
        }
        let (frame, instance) = (&mut task.frame, task.instance.as_mut().or(self.instance.as_mut()));
        let instance = instance.expect("a task brings its instance unless the worker has it");
        instance.activate(&self.shared.wiring, frame, Probe::Live(epoch, &self.state.inhibition));
        self.hand_back(task, began, epoch);
    }

    #[inline]
    fn hand_back(&mut self, task: Task, began: Time, epoch: Epoch) {
        let mut task = match self.hand_off(task, epoch) {
            Ok(Wake::Nobody) => return,
            Ok(Wake::Worker(successor)) => return successor.notifier.notify(),
            Ok(Wake::Control) => return self.shared.control_notifier.notify(),
            Err(task) => task,
        };
        let (frame, now) = (&mut task.frame, epoch.now());
        frame.overran = now > frame.ticket.deadline && self.is_to_blame(&frame.ticket, now.since(began));
        self.state.set_cpu_before(Duration::ZERO);
        assert!(self.returns.push(task).is_ok(), "a worker has one task");
        self.shared.control_notifier.notify();
    }

    /// Takes the control unit's next step, if that is free and this thread still has its priority. It never waits.
    #[inline]
    fn hand_off(&mut self, task: Task, epoch: Epoch) -> Result<Wake, Task> {
        let may_step = || !self.state.is_demoted.load(Ordering::Relaxed);
        if self.hands_off
            && may_step()
            && let Some(mut locked) = self.shared.dispatcher.try_lock(self.thread.number())
            && let Some(unit) = locked.as_mut().filter(|_| may_step())
        {
            let now = epoch.now();
            let wake = unit.hand_off(task, &self.state, now)?;
            self.state.set_cpu_before(Duration::ZERO);
            self.stepped_at = matches!(wake, Wake::Nobody).then_some(now);
            return Ok(wake);
        }
        Err(task)
    }

    /// A module that computed too long or blocked missed its deadline itself. Otherwise it was kept waiting.
    #[cold]
    fn is_to_blame(&self, ticket: &Ticket, took: Duration) -> bool {
        let most_of_deadline = ticket.deadline.since(ticket.started) * 3 / 4;
        let fair_share =
            self.shared.wiring.module(ticket.module).budget.unwrap_or(Duration::MAX).min(most_of_deadline);
        match self.shared.child(ticket.module) {
            Some(child) => child.is_to_blame(took, fair_share) || ticket.delay() > fair_share,
            None => {
                took > fair_share
                    && (self.state.cpu_used(self.thread) > fair_share || os::sleeps() > self.own_sleeps)
            }
        }
    }

    #[cold]
    fn inject(&self, fault: Fault) {
        match fault {
            Fault::Late(delay) => thread::sleep(delay),
            Fault::Hang => loop {
                thread::park();
            },
            // It outlasts its abandonment but not the run, so that a test suite gets its core back.
            Fault::Spin => {
                while !self.shared.is_over.load(Ordering::Relaxed) {
                    std::hint::black_box(());
                }
                self.inject(Fault::Hang);
            }
            Fault::Panic | Fault::Crash => {}
        }
    }
}
