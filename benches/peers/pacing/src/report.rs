//! The result of one run, in the shape that `takt latency --json` prints.

use serde::{Deserialize, Serialize};

/// Nearest-rank percentiles of a run's samples, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Percentiles {
    pub p50: f64,
    pub p99: f64,
    pub p999: f64,
    pub max: f64,
}

impl Percentiles {
    /// Returns `None` if there are no samples.
    pub fn of(mut samples_ns: Vec<u64>) -> Option<Self> {
        samples_ns.sort_unstable();
        let max = *samples_ns.last()? as f64;
        let at = |per_mille: usize| samples_ns[(samples_ns.len() * per_mille).div_ceil(1000) - 1] as f64;
        Some(Self { p50: at(500), p99: at(990), p999: at(999), max })
    }
}

/// One run of one chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// From the time a tick was due until it started.
    pub lateness_ns: Percentiles,
    /// From a tick's start until the ticking thread has the chain's result.
    pub chain_ns: Percentiles,
    /// From a tick's start until the ticking thread can sleep again.
    pub tick_ns: Percentiles,
    pub skipped_ticks: u64,
    pub ticks: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_take_the_nearest_rank_of_unsorted_samples() {
        let expected = Percentiles { p50: 1000.0, p99: 1980.0, p999: 1998.0, max: 2000.0 };
        assert_eq!(Percentiles::of((1..=2000).rev().collect()), Some(expected));
    }

    #[test]
    fn a_short_run_rounds_ranks_up() {
        let expected = Percentiles { p50: 5.0, p99: 9.0, p999: 9.0, max: 9.0 };
        assert_eq!(Percentiles::of(vec![9, 1, 5]), Some(expected));
        assert_eq!(Percentiles::of(vec![]), None);
    }
}
