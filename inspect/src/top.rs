//! A running system as a screen of text.

use std::fmt::{self, Display};
use std::time::Duration;

use taktboard::monitor::{EntryLook, Look};
use taktboard::{EntryRole, Layout, Status};

use crate::fields::abridged;
use crate::terminal_text;

const MAX_NAME_CHARS: usize = 28;
const VALUE_NODES: usize = 16;
const GAUGE_CELLS: usize = 10;

/// Two looks at a system. Rates are taken between them.
pub struct Screen<'a> {
    /// The system's wiring.
    pub layout: &'a Layout,
    /// The earlier look.
    pub before: &'a Look,
    /// The later one.
    pub now: &'a Look,
    /// Lines are cut to this many characters.
    pub width: usize,
}

impl Screen<'_> {
    /// Each module's activations a second.
    pub fn rates_hz(&self) -> impl Iterator<Item = f64> {
        let elapsed_s = self.now.now.since(self.before.now).as_secs_f64().max(f64::MIN_POSITIVE);
        let both = self.now.modules.iter().zip(&self.before.modules);
        both.map(move |(now, before)| now.activations.saturating_sub(before.activations) as f64 / elapsed_s)
    }

    fn lines(&self) -> Vec<String> {
        let Self { layout, now: look, .. } = self;
        let names = layout
            .modules
            .iter()
            .map(|module| &module.name)
            .chain(layout.entries.iter().map(|entry| &entry.name));
        let width =
            names.map(|name| name.chars().count()).max().unwrap_or(0).clamp("module".len(), MAX_NAME_CHARS);
        let mut lines = vec![
            format!(
                "{:.1}  {} ticks of {:?}, {} skipped",
                look.now, look.ticks, layout.tick, look.skipped_ticks
            ),
            String::new(),
            format!(
                "{:width$}  state          rate     last  longest deadline  used       misses  faults",
                "module"
            ),
        ];
        for ((module, status), rate_hz) in layout.modules.iter().zip(&look.modules).zip(self.rates_hz()) {
            let [last, longest] =
                [status.last_duration_ns, status.longest_duration_ns].map(Duration::from_nanos);
            lines.push(format!(
                "{:width$}  {:10} {rate_hz:6.1}/s {:>8} {:>8} {:>8}  {:GAUGE_CELLS$} {:6}  {}",
                terminal_text(&module.name, width),
                status.state,
                short(last),
                short(longest),
                status.deadline.map(short).unwrap_or_default(),
                status.deadline.map(|deadline| gauge(last, deadline)).unwrap_or_default(),
                status.misses,
                faults(status),
            ));
        }
        lines.extend([String::new(), format!("{:width$}   version      age  value", "entry")]);
        for (entry, EntryLook { stamp, value, items, .. }) in layout.entries.iter().zip(&look.entries) {
            let value = match value {
                _ if entry.role == EntryRole::Status => continue,
                _ if entry.capacity > 0 => format!("{items} of {} queued", entry.capacity),
                Some(value) => abridged(value, VALUE_NODES).to_string().replace('"', ""),
                None if stamp.is_none() => "empty".to_owned(),
                None if is_nullable(&entry.schema) => "null".to_owned(),
                None => "too large to show".to_owned(),
            };
            let version = stamp.map(|stamp| stamp.version.to_string()).unwrap_or_default();
            let age = stamp.map(|stamp| short(look.now.since(stamp.committed))).unwrap_or_default();
            lines.push(format!(
                "{:width$}  {version:>8} {age:>8}  {value}",
                terminal_text(&entry.name, width)
            ));
        }
        lines
    }
}

impl Display for Screen<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.lines().into_iter().map(|line| terminal_text(line.trim_end(), self.width));
        out.write_str(&Vec::from_iter(lines).join("\n"))
    }
}

fn is_nullable(schema: &serde_json::Value) -> bool {
    schema["title"].as_str().is_some_and(|title| title.starts_with("Nullable"))
}

fn short(duration: Duration) -> String {
    format!("{duration:.1?}")
}

fn gauge(used: Duration, deadline: Duration) -> String {
    let filled = ((used.div_duration_f64(deadline) * GAUGE_CELLS as f64).round() as usize).min(GAUGE_CELLS);
    "█".repeat(filled) + &"·".repeat(GAUGE_CELLS - filled)
}

fn faults(status: &Status) -> String {
    let counts = [
        (status.failures, "failed"),
        (status.panics, "panicked"),
        (status.hangs, "hung"),
        (status.restarts, "restarted"),
    ];
    let told = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    Vec::from_iter(told).join(", ")
}
