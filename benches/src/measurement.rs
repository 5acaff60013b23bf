//! The result of a run, for programs and for people.

use std::fmt;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;
use taktboard::{Ending, FaultReport, ModuleReport, Percentiles, RecordingReport, Report};

const LONGEST_NS: u64 = 3_600_000_000_000;
const BAR_WIDTH: u64 = 40;

pub(crate) fn histogram() -> Histogram<u64> {
    Histogram::new_with_max(LONGEST_NS, 3).expect("the bounds are valid")
}

/// The chain's times, once its system has ended.
pub struct Samples(pub(crate) Receiver<Histogram<u64>>);

/// What `takt latency` prints.
#[derive(Serialize)]
pub struct Measurement {
    lateness_ns: Percentiles,
    chain_ns: Percentiles,
    tick_ns: Percentiles,
    ticks: u64,
    skipped_ticks: u64,
    ending: Ending,
    modules: Vec<ModuleReport>,
    faults: Vec<FaultReport>,
    unstruck: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<RecordingReport>,
    #[serde(skip)]
    chain: Histogram<u64>,
    #[serde(skip)]
    summary: String,
}

impl Measurement {
    /// Idle modules are left out.
    pub fn new(mut report: Report, samples: &Samples) -> Measurement {
        let chain = samples.0.recv_timeout(Duration::from_secs(2)).unwrap_or_else(|_| histogram());
        report.modules.retain(|module| module.name.starts_with('m'));
        Measurement {
            summary: report.to_string(),
            lateness_ns: report.lateness_ns,
            chain_ns: percentiles(&chain),
            tick_ns: report.tick_duration_ns,
            ticks: report.ticks,
            skipped_ticks: report.skipped_ticks,
            ending: report.ending,
            modules: report.modules,
            faults: report.faults,
            unstruck: report.unstruck.iter().map(ToString::to_string).collect(),
            recording: report.recording,
            chain,
        }
    }

    /// Whether the chain was timed, the run lasted to its end, and a recording was written.
    pub fn is_complete(&self) -> bool {
        let recorded = self.recording.as_ref().is_none_or(|recording| recording.error.is_none());
        !self.chain.is_empty() && !self.ending.is_fault() && recorded
    }

    /// One row for each doubling, from the fastest chain to the slowest.
    fn write_histogram(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.chain.min().max(1).ilog2()..=self.chain.max().max(1).ilog2();
        for (low, high) in rows.map(|power| (1 << power, 2 << power)) {
            let count = self.chain.count_between(low, high - 1);
            let bar = "#".repeat((count * BAR_WIDTH).div_ceil(self.chain.len().max(1)) as usize);
            writeln!(f, "{:>9.2} to {:<9.2} {count:>7} {bar}", micros(low), micros(high))?;
        }
        Ok(())
    }
}

fn percentiles(histogram: &Histogram<u64>) -> Percentiles {
    let mut percentiles = Percentiles::default();
    [percentiles.p50, percentiles.p99, percentiles.p999, percentiles.max] =
        [0.5, 0.99, 0.999, 1.0].map(|quantile| histogram.value_at_quantile(quantile));
    percentiles
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:14}{:>10}{:>10}{:>10}{:>10}", "µs", "p50", "p99", "p99.9", "max")?;
        for (name, row) in
            [("tick lateness", self.lateness_ns), ("chain", self.chain_ns), ("whole tick", self.tick_ns)]
        {
            let [p50, p99, p999, max] = [row.p50, row.p99, row.p999, row.max].map(micros);
            writeln!(f, "{name:14}{p50:10.2}{p99:10.2}{p999:10.2}{max:10.2}")?;
        }
        if !self.chain.is_empty() {
            writeln!(f, "\nchain, in µs")?;
            self.write_histogram(f)?;
        }
        write!(f, "\n{}", self.summary)
    }
}
