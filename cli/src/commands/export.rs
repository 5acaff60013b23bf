//! `takt export`

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use taktboard::recording::Recording;
use taktboard_inspect::export::{self, Columns, ExportError, Selection};

use crate::console::StdoutClosed;
use crate::exit::Exit;
use crate::inspection::Excerpt;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A row for each commit, and a column for each field
    Csv,
    /// A JSON object for each commit
    #[value(alias = "json")]
    Jsonl,
    /// The activations, for ui.perfetto.dev
    Perfetto,
}

/// Export a recording's entries as CSV or JSON lines, or its activations as a Perfetto trace
#[derive(clap::Args)]
pub(crate) struct Export {
    #[command(flatten)]
    excerpt: Excerpt,
    /// An entry to export; repeatable [default: all]
    #[arg(long = "entry", short, value_name = "NAME")]
    entries: Vec<String>,
    /// What to write [default: csv for an output ending in .csv, else jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Where to write it [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let Self { excerpt, entries, format, output } = self;
        let is_csv = output
            .as_ref()
            .and_then(|path| path.extension())
            .is_some_and(|end| end.eq_ignore_ascii_case("csv"));
        let format = format.unwrap_or(if is_csv { Format::Csv } else { Format::Jsonl });
        ensure!(
            format != Format::Perfetto || entries.is_empty(),
            "a Perfetto trace holds no entries: drop --entry"
        );
        let (span, mut recording) = (excerpt.span()?, Recording::open(&excerpt.file)?);
        let selection = Selection::new(&recording, &entries, span)?;
        let out = || excerpt.output(output.as_deref());
        let exported = match format {
            Format::Csv => {
                let columns = Columns::find(&mut Recording::open(&excerpt.file)?, &selection)?;
                export::csv(&mut recording, &selection, &columns, out()?)
            }
            Format::Jsonl => export::json_lines(&mut recording, &selection, out()?),
            Format::Perfetto => export::perfetto(&mut recording, span, out()?),
        };
        match exported {
            Err(ExportError::Write(error)) if error.kind() == ErrorKind::BrokenPipe => Err(StdoutClosed)?,
            Err(ExportError::Write(error)) => {
                Err(error)
                    .context(format!("cannot write {}", output.unwrap_or("stdout".into()).display()))?;
            }
            other => other?,
        }
        excerpt.warn_of_damage(&recording);
        Ok(Exit::Success)
    }
}
