//! The control thread. It never allocates, frees, locks or does I/O (rule 10).

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::crew::Crew;
use super::stopwatch::Stopwatch;
use super::timer::Timer;
use super::{Epoch, Hall};
use crate::Time;
use crate::board::Frame;
use crate::clock::FLUSH_TIME;
use crate::control::{Control, Stop};
use crate::desk::Hatch;
use crate::module::{InhibitionFlag, Instance, Probe};

pub(super) struct Conductor {
    pub hall: Arc<Hall>,
    pub control: Control,
    pub crew: Crew,
    pub timer: Timer,
    /// For each module. Only inline ones have theirs here.
    pub instances: Vec<Option<Instance>>,
    pub hatch: Hatch,
    pub stopwatch: Stopwatch,
}

impl Conductor {
    pub fn run(&mut self, epoch: Epoch) {
        while !epoch.has_begun() && !self.hall.stop_is_asked.load(Ordering::Relaxed) {
            self.hall.control_bell.wait(epoch.timespec(Time::ZERO));
        }
        let mut now = epoch.now();
        loop {
            now = self.step(epoch, now);
            if self.control.stop.is_some() {
                break;
            }
            now = self.wait(epoch, now);
        }
        self.stopwatch.end(now);
        self.wind_down(epoch, now);
    }

    /// Does all that is due, and returns the time.
    #[inline]
    fn step(&mut self, epoch: Epoch, mut now: Time) -> Time {
        while let Some(frame) = self.crew.next_return() {
            // Read after the frame is here, so that no verdict is dated before its activation's end.
            now = epoch.now();
            self.control.returned(frame, now);
        }
        self.crew.welcome_successors(&mut self.control, now);
        if self.hall.stop_is_asked.load(Ordering::Relaxed) {
            self.control.end(Stop::ByCaller, now);
        }
        if now >= self.control.next_event() {
            let due = self.control.next_tick;
            self.control.advance(now);
            if self.control.next_tick != due {
                self.stopwatch.begin(due, now);
            }
        }
        while let Some(frame) = self.control.next_activation(now) {
            now = self.dispatch(frame, epoch, now);
        }
        self.crew.supervise(&mut self.control, now);
        now
    }

    #[inline]
    fn dispatch(&mut self, mut frame: Box<Frame>, epoch: Epoch, now: Time) -> Time {
        let Some(instance) = &mut self.instances[frame.ticket.module.index()] else {
            self.crew.hand_over(frame);
            return now;
        };
        if frame.ticket.fault.is_some() {
            std::thread::sleep(frame.ticket.delay());
        }
        instance.activate(&self.control.wiring, &mut frame, Probe::Live(epoch, &InhibitionFlag::default()));
        let now = epoch.now();
        frame.overran = now > frame.ticket.deadline;
        self.control.returned(frame, now);
        now
    }

    #[inline]
    fn wait(&mut self, epoch: Epoch, now: Time) -> Time {
        if self.hatch.serve(&mut self.control, now) {
            return epoch.now();
        }
        let tick = self.control.next_tick;
        let mut until = self.control.next_event().min(self.crew.next_audit());
        if !self.crew.needs_control_core(&self.control) {
            self.stopwatch.end(now);
            if now >= self.timer.spin_begins(tick) {
                return self.timer.spin(epoch, &self.hall.control_bell, tick, until);
            }
            until = until.min(self.timer.spin_begins(tick));
        }
        self.hall.control_bell.wait(epoch.timespec(until));
        epoch.now()
    }

    /// Effectors are made safe first. Sinks that flush get a little longer.
    fn wind_down(&mut self, epoch: Epoch, mut now: Time) {
        let cause = self.control.safe_cause();
        self.crew.dismiss_sinks(false, cause);
        let last_moment = self.control.stopped_at() + FLUSH_TIME;
        while self.crew.is_flushing() && now < last_moment {
            let until = self.control.next_event().min(self.crew.next_audit()).min(last_moment);
            self.hall.control_bell.wait(epoch.timespec(until));
            now = self.step(epoch, epoch.now());
        }
        self.crew.dismiss_sinks(true, cause);
        self.crew.demote_stragglers();
    }
}
