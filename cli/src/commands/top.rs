//! `takt top`

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use anyhow::ensure;
use serde_json::{Value, json};
use taktboard_inspect::top::Screen;
use terminal_size::{Height, Width, terminal_size};

use crate::console;
use crate::exit::Exit;
use crate::inspection::Attach;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
/// Where no terminal says otherwise.
const WIDTH: usize = 160;
const CURSOR_HOME: &str = "\x1b[H";
const CLEAR_LINE: &str = "\x1b[K";
const CLEAR_BELOW: &str = "\x1b[J";

/// Show a running system's modules and entries, until it ends or Ctrl-C
#[derive(clap::Args)]
pub(crate) struct Top {
    #[command(flatten)]
    attach: Attach,
    /// The time between screens, over which rates are taken
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, default_value = "500ms")]
    interval: Duration,
    /// Print one whole screen and exit
    #[arg(long)]
    once: bool,
    /// Print each screen as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Top {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        ensure!(self.interval >= SHORTEST_INTERVAL, "--interval must be {SHORTEST_INTERVAL:?} or more");
        let mut client = self.attach.connect()?;
        let mut before = client.look()?;
        loop {
            thread::sleep(self.interval);
            let now = match client.look() {
                Err(gone) if !self.once => {
                    console::log(gone);
                    return Ok(Exit::Success);
                }
                look => look?,
            };
            let size = terminal_size().filter(|_| io::stdout().is_terminal());
            let width = size.map_or(WIDTH, |(Width(width), _)| usize::from(width) - 1);
            let screen = Screen { layout: client.layout(), before: &before, now: &now, width };
            match size {
                _ if self.json => console::print_json(&as_json(&screen))?,
                Some((_, Height(height))) if !self.once => console::print(in_place(&screen, height.into()))?,
                _ => console::print(format_args!("{screen}\n"))?,
            }
            if self.once {
                return Ok(Exit::Success);
            }
            before = now;
        }
    }
}

/// Draws over the last screen. It changes no mode, so Ctrl-C leaves nothing to restore.
fn in_place(screen: &Screen, height: usize) -> String {
    let text = screen.to_string();
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    if lines.len() >= height {
        let hidden = lines.split_off(height.saturating_sub(2)).len();
        lines.push(format!("{hidden} more lines: --once prints all"));
    }
    format!("{CURSOR_HOME}{}{CLEAR_BELOW}", lines.join(&format!("{CLEAR_LINE}\n")))
}

fn as_json(screen: &Screen) -> Value {
    let Screen { layout, now, .. } = screen;
    let modules = layout.modules.iter().zip(&now.modules).zip(screen.rates_hz());
    let modules = modules
        .map(|((module, status), rate)| json!({"name": module.name, "rate_hz": rate, "status": status}));
    let entries = layout.entries.iter().zip(&now.entries).map(|(entry, look)| {
        let stamp = look.stamp.map(|stamp| {
            json!({
                "version": stamp.version,
                "writer": stamp.writer.and_then(|writer| Some(&layout.modules.get(writer.index())?.name)),
                "committed_ns": stamp.committed,
                "origin_ns": stamp.origin,
                "expires_ns": (stamp.expires != taktboard::Time::NEVER).then_some(stamp.expires),
            })
        });
        json!({"name": entry.name, "stamp": stamp, "items": look.items, "value": look.value})
    });
    json!({
        "time_ns": now.now,
        "ticks": now.ticks,
        "skipped_ticks": now.skipped_ticks,
        "modules": Value::from_iter(modules),
        "entries": Value::from_iter(entries),
    })
}
