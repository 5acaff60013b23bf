//! The control thread. It never allocates, frees or does I/O, and waits for one step of a worker at most (rule 10).

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::RunState;
use super::dispatcher::Dispatcher;
use super::stopwatch::Stopwatch;
use super::timer::Timer;
use super::warm_up::WarmUp;
use crate::Time;
use crate::board::Frame;
use crate::clock::FLUSH_TIME;
use crate::control::{CommandReceiver, Stop};
use crate::epoch::Epoch;
use crate::model::Wiring;
use crate::module::{InhibitionFlag, Instance, Probe};
use crate::os::{Class, Thread};

/// The recent threads can be woken within so much time.
const WAKING_TIME: Duration = Duration::from_micros(60);
/// A round of the warm-up is not begun with less time than this before the tick.
const COLD_ROUND_TIME: Duration = Duration::from_micros(15);
const WARM_ROUND_TIME: Duration = Duration::from_micros(4);
/// A tick's decisions are made this long before it, so that its first module begins right on the grid.
const LEAD: Duration = Duration::from_nanos(700);

/// A stall shows only in a late wake-up, so while a module is at work no sleep is longer than this.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);

pub(super) struct ControlThread {
    pub shared: Arc<RunState>,
    pub timer: Timer,
    /// For each module. Only inline ones have theirs here.
    pub instances: Vec<Option<Instance>>,
    pub commands: CommandReceiver,
    pub stopwatch: Stopwatch,
    pub warm_up: WarmUp,
    /// The longest that the next round of the warm-up can take.
    pub round_time: Duration,
    /// Whether the next step is dated at a tick that is still [`LEAD`] away.
    pub is_early: bool,
}

impl ControlThread {
    pub fn run(&mut self, mut unit: Dispatcher, thread: Thread, epoch: Epoch) -> Dispatcher {
        let shared = self.shared.clone();
        while !epoch.has_begun() && !shared.stop_is_asked.load(Ordering::Relaxed) {
            shared.control_notifier.wait(epoch.timespec(Time::ZERO));
        }
        unit.expected = epoch.now();
        *shared.dispatcher.lock(thread.number()) = Some(unit);
        // Workers get at the control unit only while this thread sleeps.
        let mut unit = loop {
            let mut locked = shared.dispatcher.lock(thread.number());
            let unit = locked.as_mut().expect("only this thread takes it out");
            let Some(until) = self.work(unit, epoch) else { break locked.take().expect("it is there") };
            (unit.wakes_at, unit.expected) = (until, unit.expected.max(until));
            drop(locked);
            shared.control_notifier.wait(epoch.timespec(until));
        };
        self.stopwatch.end(epoch.now());
        self.wind_down(&mut unit, epoch);
        unit
    }

    /// Goes on until it is time to sleep, and returns until when. `None` once the run is ending.
    #[inline]
    fn work(&mut self, unit: &mut Dispatcher, epoch: Epoch) -> Option<Time> {
        let mut now = epoch.now();
        loop {
            now = self.step(unit, epoch, now);
            if unit.control.stop.is_some() {
                return None;
            }
            if self.commands.serve(&mut unit.control, now) {
                now = epoch.now();
                continue;
            }
            let tick = unit.control.next_tick;
            let mut until = unit.control.next_event().min(unit.workers.next_check());
            if unit.workers.is_at_work() {
                until = until.min(now + LONGEST_SLEEP);
            }
            if unit.workers.needs_control_core(&unit.control) {
                return Some(until);
            }
            self.stopwatch.end(now);
            self.timer.adapt(now, || Thread::current().cpu_time() + self.shared.busy());
            if now < self.timer.spin_begins(tick) {
                return Some(until.min(self.timer.spin_begins(tick)));
            }
            match self.await_tick(unit, epoch, now, until) {
                Some(later) => now = later,
                None => return Some(until),
            }
        }
    }

    /// Does all that is due, and returns the time.
    #[inline]
    fn step(&mut self, unit: &mut Dispatcher, epoch: Epoch, mut now: Time) -> Time {
        unit.notice_stall(now);
        unit.workers.repeat_announcements();
        if let Some(mut frame) = unit.inline.take() {
            let instance = self.instances[frame.ticket.module.index()].as_mut().expect("it is inline");
            now = activate(instance, &unit.control.wiring, &mut frame, epoch);
            unit.control.returned(frame, now);
        }
        while let Some(frame) = unit.workers.next_return() {
            // Read after the frame is here, so that no verdict is dated before its activation's end.
            now = if self.is_early { Timer::reach(epoch, now) } else { epoch.now() };
            unit.notice_stall(now);
            unit.control.returned(frame, now);
        }
        unit.workers.take_new_threads(&mut unit.control, now);
        if self.shared.stop_is_asked.load(Ordering::Relaxed) {
            unit.control.end(Stop::ByCaller, now);
        }
        let due = unit.control.next_tick;
        if now >= unit.control.next_event() {
            unit.control.advance(now);
        }
        let is_tick = unit.control.next_tick != due;
        if is_tick {
            unit.recent.clear();
        }
        let (began, now) =
            run_ready(unit, &mut self.instances, epoch, now, std::mem::take(&mut self.is_early));
        unit.workers.supervise(&mut unit.control, now);
        unit.workers.announce();
        if is_tick {
            self.stopwatch.begin(due, began);
            self.shared.next_tick_ns.store(unit.control.next_tick.as_nanos(), Ordering::Relaxed);
        }
        now
    }

    /// One piece of the spin before a tick. Returns the time, or `None` if this thread is to sleep while others
    /// wake. A core that has slept is cold, and a cold chain takes longer.
    #[inline]
    fn await_tick(&mut self, unit: &Dispatcher, epoch: Epoch, now: Time, until: Time) -> Option<Time> {
        if self.timer.prepare(epoch, unit.control.next_tick) {
            self.round_time = COLD_ROUND_TIME;
            let has_woken = until.since(epoch.now()) > WAKING_TIME
                && self.shared.placement.control.class > Class::Prompt
                && unit.workers.wake_early(&unit.recent, &unit.control, until - WAKING_TIME / 2);
            if has_woken {
                return None;
            }
        } else if until.since(now) > self.round_time {
            self.warm(unit, epoch);
            self.round_time = WARM_ROUND_TIME;
        } else {
            let lead = if until == unit.control.next_tick { LEAD } else { Duration::ZERO };
            let now = Timer::spin(epoch, &self.shared.control_notifier, until - lead);
            self.is_early = (until - lead..until).contains(&now);
            return Some(if self.is_early { until } else { now });
        }
        Some(epoch.now())
    }

    /// Keeps code, data and branch history warm.
    #[inline(never)]
    fn warm(&mut self, unit: &Dispatcher, epoch: Epoch) {
        self.warm_up.tick(epoch);
        unit.recent.iter().for_each(|&module| unit.control.warm(module));
    }

    /// Effectors are made safe first. Sinks that flush get a little longer.
    fn wind_down(&mut self, unit: &mut Dispatcher, epoch: Epoch) {
        let cause = unit.control.safe_cause();
        unit.workers.dismiss_sinks(false, cause);
        let (mut now, last_moment) = (epoch.now(), unit.control.stopped_at() + FLUSH_TIME);
        while unit.workers.is_flushing() && now < last_moment && self.shared.interruption.get().is_none() {
            let until = unit.control.next_event().min(unit.workers.next_check()).min(last_moment);
            unit.expected = unit.expected.max(until);
            self.shared.control_notifier.wait(epoch.timespec(until));
            now = self.step(unit, epoch, epoch.now());
        }
        unit.workers.dismiss_sinks(true, cause);
        unit.workers.demote_stragglers();
    }
}

/// Starts all that is due, and runs what is inline. Returns when it began with that, and the time.
#[inline(never)] // One copy, which the warm-up runs.
pub(super) fn run_ready(
    unit: &mut Dispatcher,
    instances: &mut [Option<Instance>],
    epoch: Epoch,
    mut now: Time,
    is_early: bool,
) -> (Time, Time) {
    let mut began = (!is_early).then_some(now);
    let mut begin = |now: Time| now.max(*began.get_or_insert_with(|| Timer::reach(epoch, now)));
    while let Some(module) = unit.next_due(now) {
        now = match &mut instances[module.index()] {
            Some(instance) => {
                unit.workers.announce();
                unit.control.run_inline(module, now, |wiring, frame| {
                    begin(now);
                    activate(instance, wiring, frame, epoch)
                })
            }
            None => {
                let (frame, now) = (unit.control.start(module, now), begin(now));
                unit.workers.submit(frame, now);
                now
            }
        };
    }
    now = begin(now);
    (began.unwrap_or(now), now)
}

/// Runs an activation on this thread, and returns the time.
#[inline(always)]
fn activate(instance: &mut Instance, wiring: &Wiring, frame: &mut Frame, epoch: Epoch) -> Time {
    if frame.ticket.fault.is_some() {
        std::thread::sleep(frame.ticket.delay());
    }
    instance.activate(wiring, frame, Probe::Live(epoch, &InhibitionFlag::default()));
    let now = epoch.now();
    frame.overran = now > frame.ticket.deadline;
    now
}
