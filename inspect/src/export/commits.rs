//! One row or line for each commit.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use taktboard::recording::{Event, Recording};

use super::{ExportError, write_json};
use crate::fields::leaves;
use crate::{Span, spreadsheet_text, terminal_text};

/// Spreadsheets end at 16,384.
const MAX_COLUMNS: usize = 16_000;
const HEADING: [&str; 6] = ["time_s", "system", "entry", "version", "writer", "origin_s"];

/// Which commits to export.
pub struct Selection {
    entries: BTreeSet<String>,
    span: Span,
}

#[derive(Serialize)]
struct Commit<'a> {
    time_s: f64,
    system: usize,
    entry: &'a str,
    version: u64,
    writer: Option<&'a str>,
    origin_s: f64,
    value: Value,
}

impl Selection {
    /// The named entries of `recording`, or all if none is named.
    pub fn new(recording: &Recording, names: &[String], span: Span) -> Result<Self, ExportError> {
        let all = recording.layouts().iter().flat_map(|layout| &layout.entries);
        let known: BTreeSet<String> = all.map(|entry| entry.name.clone()).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(*name)) {
            let known = known.iter().map(|name| terminal_text(name, 80)).collect();
            return Err(ExportError::UnknownEntry { name: name.clone(), known });
        }
        Ok(Self { entries: if names.is_empty() { known } else { names.iter().cloned().collect() }, span })
    }

    fn each(
        &self,
        recording: &mut Recording,
        mut visit: impl FnMut(Commit) -> Result<(), ExportError>,
    ) -> Result<(), ExportError> {
        while let Some((system, event)) = recording.next_event()? {
            let Event::Wrote { entry, stamp, value, .. } = event else { continue };
            let layout = &recording.layouts()[system];
            let entry = &layout.entries[entry].name;
            if self.span.contains(stamp.committed) && self.entries.contains(entry) {
                let writer = stamp.writer.and_then(|writer| layout.modules.get(writer.index()));
                visit(Commit {
                    time_s: stamp.committed.as_secs_f64(),
                    system,
                    entry,
                    version: stamp.version,
                    writer: writer.map(|writer| writer.name.as_str()),
                    origin_s: stamp.origin.as_secs_f64(),
                    value: value.to_json(),
                })?;
            }
        }
        Ok(())
    }
}

/// Writes one JSON object a line.
pub fn json_lines(
    recording: &mut Recording,
    selection: &Selection,
    mut out: impl Write,
) -> Result<(), ExportError> {
    selection.each(recording, |commit| {
        write_json(&mut out, &commit)?;
        Ok(out.write_all(b"\n")?)
    })?;
    Ok(out.flush()?)
}

/// The place of each field in a row. Arrays and enums vary, so this takes a pass over the recording.
pub struct Columns(HashMap<String, usize>);

impl Columns {
    /// Every field that a selected commit has, in the order of their first appearance.
    pub fn find(recording: &mut Recording, selection: &Selection) -> Result<Self, ExportError> {
        let mut columns = HashMap::new();
        selection.each(recording, |commit| {
            leaves(&commit.value, &mut commit.entry.to_owned(), |_| true, &mut |path, _| {
                if columns.len() <= MAX_COLUMNS && !columns.contains_key(path) {
                    columns.insert(path.to_owned(), columns.len());
                }
            });
            if columns.len() > MAX_COLUMNS {
                Err(ExportError::TooWide { limit: MAX_COLUMNS })
            } else {
                Ok(())
            }
        })?;
        Ok(Self(columns))
    }
}

/// Writes a heading and then rows, each of which fills the columns of its own entry.
pub fn csv(
    recording: &mut Recording,
    selection: &Selection,
    Columns(columns): &Columns,
    out: impl Write,
) -> Result<(), ExportError> {
    let mut sheet = csv::Writer::from_writer(out);
    let mut cells = vec![String::new(); columns.len()];
    columns.iter().for_each(|(path, &column)| cells[column] = spreadsheet_text(path));
    write_row(&mut sheet, HEADING.map(str::to_owned), &mut cells)?;
    selection.each(recording, |Commit { time_s, system, entry, version, writer, origin_s, value }| {
        leaves(&value, &mut entry.to_owned(), |_| true, &mut |path, leaf| {
            // A file that is still being written can have gained a field since the first pass.
            if let Some(&column) = columns.get(path) {
                cells[column] = leaf.as_str().map_or_else(|| leaf.to_string(), spreadsheet_text);
            }
        });
        let (entry, writer) = (spreadsheet_text(entry), spreadsheet_text(writer.unwrap_or_default()));
        let stamp = [
            time_s.to_string(),
            system.to_string(),
            entry,
            version.to_string(),
            writer,
            origin_s.to_string(),
        ];
        Ok(write_row(&mut sheet, stamp, &mut cells)?)
    })?;
    Ok(sheet.flush()?)
}

/// Leaves `cells` empty for the next row.
fn write_row(
    sheet: &mut csv::Writer<impl Write>,
    stamp: [String; 6],
    cells: &mut [String],
) -> io::Result<()> {
    let row = stamp.into_iter().chain(cells.iter_mut().map(std::mem::take));
    sheet.write_record(row).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => unreachable!("all rows have one length, and yet {other:?}"),
    })
}
