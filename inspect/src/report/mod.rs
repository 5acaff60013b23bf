//! A recording as one HTML page that works offline.
//!
//! The file is read once. The memory used and the page's size are bounded, however long it is.

mod conversations;
mod detail;
mod entry;
mod histogram;
mod system;
mod thinning;

use std::fmt::{self, Display};

use serde::Serialize;
use taktboard::recording::{ReadError, Recording};
use taktboard_world::Vehicle;

use self::conversations::Conversations;
use self::system::System;
use crate::{PAGE_STYLE, Span};

const SCRIPTS: [&str; 10] = [
    include_str!("assets/common.js"),
    include_str!("assets/map.js"),
    include_str!("assets/scene.js"),
    include_str!("assets/agent.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/chain.js"),
    include_str!("assets/plots.js"),
    include_str!("assets/latency.js"),
    include_str!("assets/wiring.js"),
    include_str!("assets/main.js"),
];

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ReportError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("the recording holds no tick in the span asked for")]
    Empty,
}

/// What a page shows of a recording. `Display` writes the page.
#[derive(Serialize)]
pub struct Report {
    title: String,
    subtitle: String,
    start: f64,
    end: f64,
    /// The driven vehicle. Without it, its size is drawn in proportion to the lanes.
    pub vehicle: Option<Vehicle>,
    notes: Vec<String>,
    systems: Vec<System>,
    #[serde(skip)]
    conversations: String,
}

impl Report {
    /// Reads `recording` to its end, or to its damage.
    pub fn read(recording: &mut Recording, title: String, span: Span) -> Result<Self, ReportError> {
        let layouts = recording.layouts();
        let mut systems = Vec::from_iter((0..layouts.len()).map(|index| System::new(layouts, index, span)));
        let mut conversations = Conversations::new(layouts, span);
        while let Some((system, event)) = recording.next_event()? {
            conversations.add(system, &event);
            systems[system].add(event);
        }
        let end = systems.iter_mut().filter_map(System::finish).max().ok_or(ReportError::Empty)?;
        let clock = if recording.started_unix_ns().is_some() { "Real clock" } else { "Virtual clock" };
        let about = [Some(clock), systems[0].ending(), Some(recording.build())];
        Ok(Self {
            title,
            subtitle: Vec::from_iter(about.into_iter().flatten()).join(" · "),
            start: span.from.as_secs_f64(),
            end: end.as_secs_f64(),
            vehicle: None,
            notes: recording
                .damage()
                .iter()
                .map(|damage| format!("Read up to the damage: {damage}"))
                .collect(),
            systems,
            conversations: conversations.to_html(),
        })
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // With no `<` in it, no recorded text can end the element.
        let data = serde_json::to_string(self).map_err(|_| fmt::Error)?.replace('<', "\\u003c");
        let (style, body) = (include_str!("assets/report.css"), include_str!("assets/body.html"));
        let body = body.replace("<!-- conversations -->", &self.conversations);
        writeln!(
            out,
            r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Taktboard report</title><style>{PAGE_STYLE}{style}</style>
{body}<script id="recording" type="application/json">{data}</script>
<script>"use strict";
{}</script></html>"#,
            SCRIPTS.join("\n")
        )
    }
}
