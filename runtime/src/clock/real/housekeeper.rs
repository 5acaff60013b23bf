//! The thread that spawns, drops and prints for the control thread, and that sees the run out.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use super::conductor::Conductor;
use super::crew::{Abandoned, Successor};
use super::link::{Link, Post};
use super::os::{Class, Thread};
use super::secretary::Secretary;
use super::signals::Watch;
use super::{Epoch, Hall, worker};
use crate::board::Frame;
use crate::journal::Closing;
use crate::log::Log;
use crate::module::{Factory, Instance};
use crate::system::Role;
use crate::{ModuleId, Percentiles, Report, SafeCause, Time};

const ROUND: Duration = Duration::from_millis(20);
/// How long a stop may wait for the control thread before the sinks are told without it.
const EFFECTOR_PATIENCE: Duration = ROUND.saturating_mul(5);
/// How long the housekeeper waits for the control thread, for the safe actions, and for other modules.
const CONTROL_PATIENCE: Duration = Duration::from_secs(1);
const SINK_PATIENCE: Duration = Duration::from_millis(500);
const MODULE_PATIENCE: Duration = Duration::from_millis(100);

pub(super) struct Housekeeper {
    pub hall: Arc<Hall>,
    pub log: Log,
    /// For each module.
    pub factories: Vec<Option<Factory>>,
    pub threads: Threads,
    pub abandoned: rtrb::Consumer<Abandoned>,
    pub successors: rtrb::Producer<Successor>,
    /// An abandoned thread may yet hand back its frame, which needs somewhere to go.
    pub graveyard: Vec<Link>,
    pub stop_at: Time,
    pub signals: Option<Watch>,
    pub secretary: Option<Secretary>,
    pub monitor: Option<Box<dyn Send>>,
}

/// Each module's latest thread. Dropping them dismisses them, so that a start that fails leaves none behind.
#[derive(Default)]
pub(super) struct Threads(Vec<Member>);

struct Member {
    module: ModuleId,
    post: Arc<Post>,
    thread: Thread,
}

impl Threads {
    pub fn enrol(&mut self, module: ModuleId, link: &Link) {
        self.0.retain(|member| member.module != module);
        self.0.push(Member { module, post: link.post.clone(), thread: link.thread });
    }
}

impl Member {
    fn living_thread(&self) -> Option<Thread> {
        self.post.is_living().then_some(self.thread)
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.iter().for_each(|member| member.post.dismiss(SafeCause::Fault));
    }
}

impl Housekeeper {
    pub fn run(mut self, epoch: Epoch, finished: &Receiver<Conductor>) -> Report {
        let conductor = self.serve(epoch, finished);
        let unsafe_sinks =
            self.dismiss_all(conductor.as_ref().map_or(SafeCause::Fault, |c| c.control.safe_cause()));
        self.monitor = None;
        let mut report = match &conductor {
            Some(Conductor { control, stopwatch, .. }) => Report {
                lateness_ns: Percentiles::of(&stopwatch.lateness),
                tick_duration_ns: Percentiles::of(&stopwatch.duration),
                ..Report::new(control, &mut self.log)
            },
            None => Report::without_control(epoch.now(), &mut self.log),
        };
        let closing =
            Closing::new(&report, conductor.as_ref().map(|conductor| &conductor.control.board.outbox));
        report.recording = self.secretary.take().map(|secretary| secretary.finish(closing));
        self.signals = None;
        // The board's values and the inline modules have destructors of the user's, which may hang.
        let (dropped, done) = std::sync::mpsc::channel::<()>();
        let _ = thread::Builder::new().spawn(move || drop((conductor, self, dropped)));
        let _ = done.recv_timeout(MODULE_PATIENCE);
        Report { unsafe_sinks, ..report }
    }

    /// Returns the control thread's state, unless that thread is lost.
    fn serve(&mut self, epoch: Epoch, finished: &Receiver<Conductor>) -> Option<Conductor> {
        // Counted in rounds, so that a stall of the whole process does not use up the patience.
        let (mut rounds_frozen, mut rounds_overdue) = (0, 0);
        while ROUND * rounds_frozen.max(rounds_overdue) < CONTROL_PATIENCE {
            match finished.try_recv() {
                Ok(conductor) => return Some(conductor),
                Err(TryRecvError::Disconnected) => return None,
                Err(TryRecvError::Empty) => {}
            }
            while let Ok(abandoned) = self.abandoned.pop() {
                self.bury(abandoned);
            }
            self.log.collect();
            if self.signals.as_ref().is_some_and(Watch::has_seen_signal) {
                self.hall.ask_to_stop();
            }
            let now = epoch.now();
            let is_frozen =
                now.since(Time::from_nanos(self.hall.next_tick_ns.load(Ordering::Relaxed))) > ROUND;
            if is_frozen != (rounds_frozen > 0) {
                self.move_sinks(is_frozen);
            }
            rounds_frozen = if is_frozen { rounds_frozen + 1 } else { 0 };
            rounds_overdue +=
                u32::from(now >= self.stop_at || self.hall.stop_is_asked.load(Ordering::Relaxed));
            if ROUND * rounds_overdue == EFFECTOR_PATIENCE {
                self.dismiss_effectors();
            }
            match epoch.has_begun() {
                true => self.hall.housekeeper_bell.wait(epoch.timespec(now + ROUND)),
                // Until then the run's clock stands still, and a signal must be seen all the same.
                false => thread::sleep(ROUND),
            }
        }
        self.hall.ask_to_stop();
        None
    }

    /// A control thread that answers has done this long before.
    fn dismiss_effectors(&self) {
        let is_effector =
            |member: &&Member| self.is_sink(member) && !self.hall.wiring.job_of(member.module).flush_on_stop;
        self.threads.0.iter().filter(is_effector).for_each(|sink| sink.post.dismiss(SafeCause::Fault));
    }

    fn bury(&mut self, Abandoned { module, link, wants_successor }: Abandoned) {
        self.graveyard.push(link);
        if !wants_successor {
            return;
        }
        // The factory is the user's code, so it runs on the new thread, in its first activation.
        let instance = Instance { body: None, factory: self.factories[module.index()].clone() };
        let link = worker::spawn(&self.hall, module, instance).ok();
        if let Some(link) = &link {
            self.threads.enrol(module, link);
        }
        let successor = link.map(|link| (link, Frame::new(&self.hall.wiring, module)));
        self.successors.push((module, successor)).expect("the ring has room for every module");
        self.hall.control_bell.ring();
    }

    /// Returns the names of the sinks that were not made safe in time.
    fn dismiss_all(&self, cause: SafeCause) -> Vec<String> {
        let (sinks, others): (Vec<_>, Vec<_>) =
            self.threads.0.iter().partition(|member| self.is_sink(member));
        for (members, patience) in [(&sinks, SINK_PATIENCE), (&others, MODULE_PATIENCE)] {
            members.iter().for_each(|member| member.post.dismiss(cause));
            let last_moment = Instant::now() + patience;
            members.iter().for_each(|member| await_flag(&member.post.finished, last_moment));
            for straggler in members.iter().filter_map(|member| member.living_thread()) {
                straggler.set_class(Class::Batch);
            }
        }
        // The process cannot exit until each thread has run, and an idle one waits seconds for a busy core.
        for link in self.graveyard.iter().filter(|link| link.post.is_living()) {
            link.thread.set_class(Class::Batch);
        }
        self.hall.is_over.store(true, Ordering::Relaxed);
        let unsafe_sinks = sinks.iter().filter(|sink| !sink.post.made_safe.load(Ordering::Acquire));
        unsafe_sinks.map(|sink| self.hall.wiring.module(sink.module).name.clone()).collect()
    }

    /// Inline code that spins takes the control core from the sinks too. Elsewhere they can still see expiry.
    fn move_sinks(&self, evacuate: bool) {
        let placement = &self.hall.placement;
        let cores = if evacuate { &placement.other_cores } else { &placement.control.cores };
        let sinks = self.threads.0.iter().filter(|member| self.is_sink(member));
        sinks.filter_map(Member::living_thread).for_each(|thread| thread.pin(cores));
    }

    fn is_sink(&self, member: &Member) -> bool {
        self.hall.wiring.job_of(member.module).role == Role::Sink
    }
}

fn await_flag(flag: &AtomicBool, last_moment: Instant) {
    while !flag.load(Ordering::Acquire) && Instant::now() < last_moment {
        thread::sleep(Duration::from_millis(1));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use rustix::process::Pid;

    use super::*;
    use crate::{Context, System};

    fn scheduling_policy(thread: Pid) -> String {
        let stat = std::fs::read_to_string(format!("/proc/self/task/{thread}/stat")).unwrap();
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(38).unwrap().to_owned()
    }

    #[test]
    fn no_abandoned_thread_is_left_at_idle_priority() {
        let (note, hung) = mpsc::channel();
        let hang = move |_: &mut Context| {
            note.send(rustix::thread::gettid()).unwrap();
            loop {
                thread::park();
            }
        };
        let mut system = System::new(ROUND);
        system.log_incidents(false);
        let module = system.module("hang", hang.clone()).every(ROUND).hang_after(ROUND * 10);
        module.restart(1, move || hang.clone());
        assert!(system.run_for(Duration::from_secs(60)).unwrap().ending.is_fault());

        // Without permission the kernel lets no thread leave the idle class.
        let best_permitted = thread::spawn(|| {
            Thread::current().set_class(Class::Idle);
            Thread::current().set_class(Class::Batch);
            scheduling_policy(rustix::thread::gettid())
        });
        let policies: Vec<_> = hung.try_iter().map(scheduling_policy).collect();
        assert_eq!(policies, vec![best_permitted.join().unwrap(); 2]);
    }
}
