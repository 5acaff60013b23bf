//! Which thread runs on which core, and who outranks whom.

use std::cmp::Reverse;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{io, thread};

use rustix::process::{Resource, getrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity, set_current_timer_slack};

use super::os::{Class, Thread};
use crate::ModuleId;
use crate::system::{JobSpec, Role, Wiring};

/// Above the kernel's interrupt threads, and below its watchdogs.
const CONTROL_PRIORITY: u8 = 80;

#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub class: Class,
    pub cores: CpuSet,
    pub on_control_core: bool,
}

impl Seat {
    pub fn take(&self) -> Thread {
        let thread = Thread::current();
        thread.pin(&self.cores);
        thread.set_class(self.class);
        let _ = set_current_timer_slack(NonZeroU64::new(1));
        thread
    }
}

pub(super) struct Placement {
    pub control: Seat,
    /// The control core too, if there is no other.
    pub other_cores: CpuSet,
    /// For threads that are demoted. Real-time modules may fill the other cores, and do not mind them here.
    pub spare_cores: CpuSet,
    /// Each one in use, the highest first.
    ranks: Vec<Rank>,
}

/// Sinks first, then short deadlines. In a chain the later module goes first, so that it need not wait
/// for the one before it to fall asleep.
type Rank = (bool, Duration, Reverse<usize>);

impl Placement {
    pub fn new(wiring: &Wiring, core: Option<usize>) -> io::Result<Placement> {
        static SYSTEMS: AtomicUsize = AtomicUsize::new(0);
        let all_cores = sched_getaffinity(None)?;
        let allowed: Vec<usize> = (0..CpuSet::MAX_CPU).rev().filter(|&core| all_cores.is_set(core)).collect();
        let core = core.unwrap_or_else(|| allowed[SYSTEMS.fetch_add(1, Ordering::Relaxed) % allowed.len()]);
        let (cores, class) = try_seat(core)?;
        let mut other_cores = all_cores;
        if allowed != [core] {
            other_cores.unset(core);
        }
        let spare_cores = if class > Class::Prompt { all_cores } else { other_cores };
        let mut ranks: Vec<Rank> = wiring.jobs.iter().map(|job| rank(wiring, job)).collect();
        ranks.sort_unstable();
        ranks.dedup();
        Ok(Placement {
            control: Seat { class, cores, on_control_core: true },
            other_cores,
            spare_cores,
            ranks,
        })
    }

    /// Waking another core costs far more than a hop, so what must end within a tick stays with the control unit.
    pub fn seat(&self, wiring: &Wiring, module: ModuleId) -> Seat {
        let job = wiring.job_of(module);
        let fast = wiring.first_deadline(job).is_none_or(|deadline| deadline <= wiring.tick);
        let cores = if fast { self.control.cores } else { self.other_cores };
        let place = self.ranks.partition_point(|&other| other < rank(wiring, job));
        let class = match self.control.class {
            Class::RealTime(top) => Class::RealTime(usize::from(top - 1).saturating_sub(place).max(1) as u8),
            class => class,
        };
        Seat { class, cores, on_control_core: cores == self.control.cores }
    }
}

fn rank(wiring: &Wiring, job: &JobSpec) -> Rank {
    (job.role != Role::Sink, wiring.first_deadline(job).unwrap_or(wiring.tick), Reverse(job.depth))
}

/// The core as a set, and the best class there, found by trying on a thread that nobody else uses. An
/// isolated core is not among those inherited, and real time needs two levels to be of use.
fn try_seat(core: usize) -> io::Result<(CpuSet, Class)> {
    let limit = getrlimit(Resource::Rtprio).current.unwrap_or(u64::MAX).min(CONTROL_PRIORITY.into()) as u8;
    let mut wanted =
        [CONTROL_PRIORITY, limit].into_iter().filter(|&priority| priority > 1).map(Class::RealTime);
    let probe = thread::Builder::new().spawn(move || {
        let mut cores = CpuSet::new();
        (core < CpuSet::MAX_CPU).then(|| cores.set(core))?;
        sched_setaffinity(None, &cores).ok()?;
        Some((cores, wanted.find(|&class| Thread::current().set_class(class)).unwrap_or(Class::Prompt)))
    })?;
    probe.join().ok().flatten().ok_or_else(|| io::Error::other(format!("core {core} is not available")))
}
