//! The wake-up protocol: many threads ring, one waits, and nobody ever holds a lock.
//!
//! A ringer first publishes its news, then rings. The waiter looks for news, waits, and looks again.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use rustix::time::Timespec;

use self::futex::Futex;

const EMPTY: u32 = 0;
const RUNG: u32 = 1;
const PARKED: u32 = 2;

#[derive(Default)]
pub(super) struct Doorbell(Futex);

impl Doorbell {
    /// Makes a system call only if the waiter sleeps.
    #[inline]
    pub fn ring(&self) {
        if self.0.word.swap(RUNG, AcqRel) == PARKED {
            self.0.wake();
        }
    }

    /// Returns after a ring since the last return, at the timeout, or for no reason.
    #[inline]
    pub fn wait(&self, until: Option<Timespec>) {
        if self.0.word.compare_exchange(EMPTY, PARKED, Relaxed, Relaxed).is_ok() {
            self.0.sleep_if(PARKED, until);
        }
        // A swap, since a store could erase a ring whose news this thread has not acquired.
        self.0.word.swap(EMPTY, AcqRel);
    }

    /// For a waiter that spins. If this is true, `wait` returns at once.
    #[inline]
    pub fn is_rung(&self) -> bool {
        self.0.word.load(Relaxed) == RUNG
    }
}

#[cfg(not(all(test, loom)))]
mod futex {
    use std::num::NonZeroU32;
    use std::sync::atomic::AtomicU32;

    use rustix::thread::futex::{self, Flags};
    use rustix::time::Timespec;

    #[derive(Default)]
    pub struct Futex {
        pub word: AtomicU32,
    }

    impl Futex {
        #[inline]
        pub fn wake(&self) {
            let _ = futex::wake(&self.word, Flags::PRIVATE, 1);
        }

        /// Each error (a changed word, the timeout, a signal) means the same as a wake-up: look again.
        #[inline]
        pub fn sleep_if(&self, expected: u32, until: Option<Timespec>) {
            let _ = futex::wait_bitset(&self.word, Flags::PRIVATE, expected, until.as_ref(), NonZeroU32::MAX);
        }
    }
}

/// The kernel's futex in loom's terms. A timed sleep returns at once, which is the hardest case.
#[cfg(all(test, loom))]
mod futex {
    use loom::sync::atomic::{AtomicU32, Ordering};
    use loom::sync::{Condvar, Mutex};

    #[derive(Default)]
    pub struct Futex {
        pub word: AtomicU32,
        bucket: Mutex<()>,
        sleepers: Condvar,
    }

    impl Futex {
        pub fn wake(&self) {
            let _bucket = self.bucket.lock().unwrap();
            self.sleepers.notify_one();
        }

        pub fn sleep_if(&self, expected: u32, until: Option<rustix::time::Timespec>) {
            let bucket = self.bucket.lock().unwrap();
            if self.word.load(Ordering::Relaxed) == expected && until.is_none() {
                drop(self.sleepers.wait(bucket));
            }
        }
    }
}

/// Loom reports a lost wake-up as a deadlock.
#[cfg(all(test, loom))]
mod model {
    use loom::sync::Arc;
    use loom::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use loom::thread;

    use super::*;

    /// The news is relaxed, so the bell alone must make it visible.
    #[derive(Default)]
    struct Door {
        bell: Doorbell,
        news: [AtomicU32; 2],
    }

    impl Door {
        fn tell(&self, teller: usize, news: u32) {
            self.news[teller].store(news, Relaxed);
            self.bell.ring();
        }

        fn await_news(&self, teller: usize, news: u32) {
            while self.news[teller].load(Relaxed) != news {
                self.bell.wait(None);
            }
        }
    }

    fn two_ringers(before_waiting: fn(&Door)) {
        loom::model(move || {
            let door = Arc::new(Door::default());
            for teller in 0..2 {
                let door = door.clone();
                thread::spawn(move || door.tell(teller, 1));
            }
            before_waiting(&door);
            (0..2).for_each(|teller| door.await_news(teller, 1));
        });
    }

    #[test]
    fn no_ring_of_two_workers_is_lost() {
        two_ringers(|_| {});
    }

    #[test]
    fn a_timeout_loses_no_ring() {
        two_ringers(|door| door.bell.wait(Some(Timespec::default())));
    }

    #[test]
    fn frames_go_back_and_forth() {
        loom::model(|| {
            let doors = Arc::new((Door::default(), Door::default()));
            let worker = doors.clone();
            thread::spawn(move || {
                for frame in 1..=2 {
                    worker.1.await_news(0, frame);
                    worker.0.tell(0, frame);
                }
            });
            for frame in 1..=2 {
                doors.1.tell(0, frame);
                doors.0.await_news(0, frame);
            }
        });
    }
}
