#![no_main]

use std::io::sink;

use taktboard::recording::Recording;
use taktboard_inspect::export::{self, Columns, Selection};
use taktboard_inspect::graph::{Notation, graph};
use taktboard_inspect::{Span, report::Report};

// The seed has no chunks, so no checksum or compression stands between a change and the readers.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(mut recording) = Recording::open(&file) else { return };
    let span = Span::ALL;
    match bytes.len() % 4 {
        0 => drop(Report::read(&mut recording, String::new(), span).map(|report| report.to_string())),
        1 => drop(export::perfetto(&mut recording, span, sink())),
        2 => drop(Selection::new(&recording, &[], span).map(|all| Columns::find(&mut recording, &all))),
        _ => drop(graph(recording.layouts(), Notation::Dot).to_string()),
    }
});
