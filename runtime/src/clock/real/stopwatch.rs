//! Times the ticks. The histograms are touched only once a tick's work is done.

use hdrhistogram::Histogram;

use crate::Time;

const LONGEST_NS: u64 = 3_600_000_000_000;

pub(super) struct Stopwatch {
    pub lateness: Histogram<u64>,
    pub duration: Histogram<u64>,
    /// When the tick in progress was due, and when it began.
    tick: Option<(Time, Time)>,
}

impl Stopwatch {
    pub fn new() -> Stopwatch {
        let histogram = Histogram::new_with_max(LONGEST_NS, 3).expect("the bounds are valid");
        Stopwatch { lateness: histogram.clone(), duration: histogram, tick: None }
    }

    #[inline]
    pub fn begin(&mut self, due: Time, now: Time) {
        self.end(now);
        self.tick = Some((due, now));
    }

    #[inline]
    pub fn end(&mut self, now: Time) {
        if let Some((due, began)) = self.tick.take() {
            self.lateness.saturating_record(began.as_nanos() - due.as_nanos());
            self.duration.saturating_record(now.as_nanos() - began.as_nanos());
        }
    }
}
