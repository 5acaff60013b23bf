//! A recording's entries as CSV or JSON lines, and its activations as a Perfetto trace.

mod commits;
mod trace;

use std::io;

use taktboard::recording::ReadError;

pub use self::commits::{Columns, Selection, csv, json_lines};
pub use self::trace::perfetto;

/// Why an export failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ExportError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Write(#[from] io::Error),
    #[error("the recording has no entry {name:?}, only {}", known.join(", "))]
    UnknownEntry { name: String, known: Vec<String> },
    #[error("these entries need more than {limit} columns: choose fewer with --entry, or export JSON lines")]
    TooWide { limit: usize },
}

fn write_json(out: &mut impl io::Write, value: &impl serde::Serialize) -> io::Result<()> {
    Ok(serde_json::to_writer(out, value)?)
}
