//! An earlier batch's outcomes, read from its CSV, and what has changed since.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::verdict::{Outcome, Verdict};

const MAX_BYTES: u64 = 256 << 20;
const COLUMNS: [&str; 3] = ["scenario", "problem", "outcome"];

/// Several files can hold scenarios of one id. Those are matched in their order.
#[derive(Debug, PartialEq)]
pub(super) struct Baseline(BTreeMap<(String, Option<u64>), VecDeque<Outcome>>);

#[derive(Default)]
pub(super) struct Changes<'a> {
    /// Each with its earlier outcome.
    pub changed: Vec<(&'a Verdict, Outcome)>,
    pub unchanged: usize,
    pub only_now: usize,
    pub only_before: usize,
}

impl Baseline {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(Into::into).and_then(|_| Self::parse(&bytes)).with_context(|| path.display().to_string())
    }

    fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        ensure!(bytes.len() as u64 <= MAX_BYTES, "larger than the limit of {} MiB", MAX_BYTES >> 20);
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        // A spreadsheet may have saved it with another separator, or with a title above the heading.
        for separator in *b",;\t" {
            let mut format = ReaderBuilder::new();
            format.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
            let mut rows = format.from_reader(text.as_bytes()).into_records().flatten();
            if let Some(columns) = rows.find_map(|row| heading(&row)) {
                return Self::from_rows(rows, columns);
            }
        }
        bail!("no row names the columns {}: expected a file from `takt drive --csv`", COLUMNS.join(", "))
    }

    fn from_rows(rows: impl Iterator<Item = StringRecord>, columns: [usize; 3]) -> anyhow::Result<Self> {
        let mut outcomes = BTreeMap::<_, VecDeque<_>>::new();
        // Shards that were joined repeat the heading.
        for row in rows.filter(|row| !row.as_slice().is_empty() && heading(row).is_none()) {
            let line = row.position().map_or(0, csv::Position::line);
            let [scenario, problem, outcome] = columns.map(|column| row.get(column).unwrap_or_default());
            let known = Outcome::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(outcome));
            let outcome =
                known.with_context(|| format!("line {line}: {outcome:?} is no outcome, such as goal"))?;
            let id =
                Some(problem).filter(|text| !text.is_empty()).map(|text| text.trim_end_matches(".0").parse());
            let id =
                id.transpose().ok().with_context(|| format!("line {line}: {problem:?} is no problem id"))?;
            outcomes.entry(key(scenario, id)).or_default().push_back(outcome);
        }
        Ok(Self(outcomes))
    }

    pub fn compare<'a>(mut self, verdicts: impl Iterator<Item = &'a Verdict>) -> Changes<'a> {
        let mut changes = Changes::default();
        for verdict in verdicts {
            match self.0.get_mut(&key(&verdict.scenario, verdict.problem)).and_then(VecDeque::pop_front) {
                None => changes.only_now += 1,
                Some(before) if before == verdict.outcome => changes.unchanged += 1,
                Some(before) => changes.changed.push((verdict, before)),
            }
        }
        changes.changed.sort_by_key(|&(_, before)| before != Outcome::Goal);
        Changes { only_before: self.0.values().map(VecDeque::len).sum(), ..changes }
    }
}

/// The apostrophe that keeps a name from being a formula is no part of it.
fn key(scenario: &str, problem: Option<u64>) -> (String, Option<u64>) {
    (scenario.trim_start_matches('\'').to_owned(), problem)
}

fn heading(row: &StringRecord) -> Option<[usize; 3]> {
    let named =
        |name| row.iter().position(|cell| cell.trim_start_matches('\u{feff}').eq_ignore_ascii_case(name));
    let [scenario, problem, outcome] = COLUMNS.map(named);
    Some([scenario?, problem?, outcome?])
}

impl Changes<'_> {
    pub fn headline(&self) -> String {
        let Self { changed, unchanged, only_now, only_before } = self;
        let broken = changed.iter().filter(|(_, before)| *before == Outcome::Goal).count();
        let fixed = changed.iter().filter(|(now, _)| now.outcome == Outcome::Goal).count();
        let other = changed.len() - broken - fixed;
        format!(
            "{broken} broken, {fixed} fixed, {other} fail differently, {unchanged} unchanged, \
             {only_now} only in this batch, {only_before} only in the earlier one"
        )
    }
}

impl Display for Changes<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "changes      {}", self.headline())?;
        self.changed.iter().try_for_each(|(now, before)| {
            write!(
                out,
                "\n  {}: was {}, is {}",
                now.scenario.escape_debug(),
                before.name(),
                now.outcome.name()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn a_batch_equals_its_own_sheet(rows in prop::collection::vec(("[=@',;\"é-]?[a-c]{1,2}", 0..3_u64, 0..5_usize), 1..20)) {
            let verdict = |(scenario, problem, outcome)| {
                Verdict { scenario, problem: Some(problem), outcome: Outcome::ALL[outcome], ..Verdict::default() }
            };
            let verdicts: Vec<Verdict> = rows.into_iter().map(verdict).collect();
            let file = tempfile::NamedTempFile::new().unwrap();
            super::super::sheet::write(file.path(), verdicts.iter()).unwrap();
            prop_assert_eq!(Baseline::read(file.path()).unwrap().compare(verdicts.iter()).unchanged, verdicts.len());
        }
    }

    #[test]
    fn a_spreadsheets_version_reads_the_same() {
        let clean = Baseline::parse(b"scenario,problem,outcome\na,1,goal\nb,,error\n").unwrap();
        let saved = "\u{feff}Run 3;;\r\nOutcome;Scenario;Problem\r\nGoal; a;1\r\n;;\r\noutcome;scenario;problem\r\nerror;b;\r\n";
        assert_eq!(Baseline::parse(saved.as_bytes()).unwrap(), clean);
    }

    #[test]
    fn a_bad_row_is_named() {
        let error = Baseline::parse(b"scenario,problem,outcome\na,1,goal\nb,2,won\n").unwrap_err();
        assert_eq!(error.to_string(), "line 3: \"won\" is no outcome, such as goal");
    }
}
