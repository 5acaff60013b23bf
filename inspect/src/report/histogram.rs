//! A distribution of durations.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

const BINS_PER_OCTAVE: f64 = 4.0;

pub(super) struct Histogram {
    nanos: hdrhistogram::Histogram<u64>,
    longest: Duration,
}

impl Default for Histogram {
    fn default() -> Self {
        Self {
            nanos: hdrhistogram::Histogram::new(2).expect("two digits are allowed"),
            longest: Duration::ZERO,
        }
    }
}

impl Histogram {
    pub fn add(&mut self, duration: Duration) {
        self.longest = self.longest.max(duration);
        self.nanos.record(duration.as_nanos().min(1 << 60) as u64).expect("it grows to fit");
    }
}

impl Serialize for Histogram {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut bins = BTreeMap::<u32, u64>::new();
        for step in self.nanos.iter_recorded() {
            let bin = (step.value_iterated_to().max(1) as f64).log2() * BINS_PER_OCTAVE;
            *bins.entry(bin as u32).or_default() += step.count_at_value();
        }
        let max = self.longest.as_secs_f64();
        let [p50, p99] =
            [0.5, 0.99].map(|quantile| (self.nanos.value_at_quantile(quantile) as f64 / 1e9).min(max));
        json!({"p50": p50, "p99": p99, "max": max, "bins": Vec::from_iter(bins)}).serialize(out)
    }
}
