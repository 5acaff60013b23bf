//! How the control thread waits: it sleeps until shortly before the tick, and spins the rest.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, timerfd_create, timerfd_settime,
};

use super::Epoch;
use super::doorbell::Doorbell;
use crate::Time;

/// Longer than nearly every wake-up takes. A fifth of the tick bounds it too.
const LONGEST_SPIN: Duration = Duration::from_micros(150);

pub(super) struct Timer {
    tick: Duration,
    spin: Duration,
    /// Nobody reads it. A wait whose timeout is its core's earliest reprograms the hardware timer twice,
    /// which costs more than a whole chain. This timer is armed before the tick, and is earlier.
    decoy: OwnedFd,
    decoy_is_armed_after: Time,
}

impl Timer {
    pub fn new(tick: Duration) -> io::Result<Timer> {
        let decoy = timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?;
        Ok(Timer { tick, spin: LONGEST_SPIN.min(tick / 5), decoy, decoy_is_armed_after: Time::NEVER })
    }

    pub fn spin_begins(&self, tick: Time) -> Time {
        tick - self.spin
    }

    /// Arms the decoy. Returns false if that was already done for this tick.
    pub fn prepare(&mut self, epoch: Epoch, tick: Time) -> bool {
        let is_new = std::mem::replace(&mut self.decoy_is_armed_after, tick) != tick;
        if let Some(it_value) = epoch.timespec(self.spin_begins(tick + self.tick)).filter(|_| is_new) {
            let once = Itimerspec { it_value, it_interval: Default::default() };
            let _ = timerfd_settime(&self.decoy, TimerfdTimerFlags::ABSTIME, &once);
        }
        is_new
    }

    /// Spins until the bell rings or `until`, which is at most the next tick. Returns the time.
    #[inline]
    pub fn spin(epoch: Epoch, bell: &Doorbell, until: Time) -> Time {
        loop {
            let now = epoch.now();
            if now >= until {
                return now;
            }
            if bell.is_rung() {
                bell.wait(None);
                return now;
            }
        }
    }
}
