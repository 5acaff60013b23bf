//! The Markdown tables.

use pacing::Percentiles;

use crate::measure::Row;
use crate::rounds::{Rounds, median, over_rounds};

pub fn ratios(rows: &[Row]) -> String {
    let lines = rows.iter().map(|row| {
        let verdict = match row.aim {
            Some(aim) if row.value <= aim => "aim met",
            _ if row.value <= row.bar => "bar met",
            _ => "**bar missed**",
        };
        let [value, low, high] = [row.value, row.range.0, row.range.1].map(three_digits);
        let aim = row.aim.map(|aim| aim.to_string()).unwrap_or_default();
        format!("{} | {value} | {low} to {high} | {} | {aim} | {verdict}", row.label, row.bar)
    });
    table("Measure | Result | Single rounds | Bar | Aim | Verdict", lines)
}

pub fn chains(rounds: &Rounds) -> String {
    let lines = rounds.contenders().filter_map(|contender| {
        let chains = rounds.series(contender, |run| run.chain)?;
        let chain_ns: Vec<_> = chains.iter().map(|chain| chain.chain_ns).collect();
        let tick_us = three_digits(median(chains.iter().map(|chain| chain.tick_ns.p50)) / 1000.0);
        let skipped_ticks: u64 = chains.iter().map(|chain| chain.skipped_ticks).sum();
        Some(format!("{} | {} | {tick_us} | {skipped_ticks}", contender.label(), microseconds(&chain_ns)))
    });
    table("Chain, µs | p50 | p99 | p99.9 | max | Whole tick, p50 | Skipped ticks", lines)
}

pub fn lateness(rounds: &Rounds) -> String {
    let lines = rounds.contenders().filter_map(|contender| {
        let lateness_ns = rounds.series(contender, |run| Some(run.lateness_ns))?;
        let cpu_percent = median(rounds.series(contender, |run| Some(run.cpu_percent))?);
        Some(format!("{} | {} | {cpu_percent:.1}", contender.label(), microseconds(&lateness_ns)))
    });
    table("Tick lateness, µs | p50 | p99 | p99.9 | max | CPU, % of a core", lines)
}

/// Nothing at all if there are no lines.
fn table(header: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("| {line} |\n")).collect();
    if body.is_empty() {
        return body;
    }
    format!("\n| {header} |\n|---|{}\n{body}", "---:|".repeat(header.matches('|').count()))
}

fn microseconds(rounds_ns: &[Percentiles]) -> String {
    let Percentiles { p50, p99, p999, max } = over_rounds(rounds_ns);
    [p50, p99, p999, max].map(|ns| three_digits(ns / 1000.0)).join(" | ")
}

/// At least three significant digits, down to the ten-thousandth.
fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contender::Contender;
    use crate::rounds::Run;
    use crate::rounds::tests::run;

    #[test]
    fn numbers_keep_three_digits() {
        let texts = [8123.4, 34.56, 1.0, 0.7512, 0.0021, 0.0].map(three_digits);
        assert_eq!(texts, ["8123", "34.6", "1.00", "0.751", "0.0021", "0.0000"]);
    }

    #[test]
    fn the_verdict_follows_the_bar_and_the_aim() {
        for (value, verdict) in [(0.8, "aim met"), (1.1, "bar met"), (1.101, "missed"), (f64::NAN, "missed")]
        {
            let row = Row { label: "x", value, range: (value, value), bar: 1.1, aim: Some(0.8) };
            assert!(ratios(&[row]).contains(verdict), "{value}");
        }
        assert_eq!(ratios(&[]), "");
    }

    #[test]
    fn cyclictest_has_a_lateness_but_no_chain() {
        let mut rounds = Rounds::default();
        rounds.add(Contender::Copper, run(1000.0));
        rounds.add(Contender::Copper, run(3000.0));
        rounds.add(Contender::Cyclictest, Run { chain: None, ..run(1.0) });
        let lines: Vec<_> = chains(&rounds).lines().skip(2).map(String::from).collect();
        assert_eq!(
            lines,
            ["|---|---:|---:|---:|---:|---:|---:|", "| Copper | 2.00 | 4.00 | 8.00 | 24.0 | 2.50 | 2 |"]
        );
        assert!(lateness(&rounds).contains("| cyclictest | 0.0500 | 0.100 | 0.200 | 0.400 | 15.0 |"));
    }
}
