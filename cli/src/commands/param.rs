//! `takt param`

use anyhow::{Context, bail, ensure};
use serde_json::json;
use taktboard::{EntryLayout, EntryRole};
use taktboard_inspect::terminal_text;

use crate::console;
use crate::exit::Exit;
use crate::inspection::Attach;

/// List or set a running system's parameters
#[derive(clap::Args)]
pub(crate) struct Param {
    /// The parameter to show, or NAME=VALUE to set it [default: show all]
    name: Option<String>,
    /// Its new value, as JSON
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    #[command(flatten)]
    attach: Attach,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Param {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let (name, value) =
            match (self.name.as_deref().and_then(|name| name.split_once('=')), self.value.as_deref()) {
                (Some(_), Some(_)) => bail!("set one parameter at a time, as NAME=VALUE or NAME VALUE"),
                (Some((name, value)), None) => (Some(name.trim()), Some(value)),
                (None, value) => (self.name.as_deref(), value),
            };
        let mut client = self.attach.connect()?;
        if let Some((name, value)) = name.zip(value) {
            client.set(name, value).context("nothing was set")?;
        }
        let look = client.look()?;
        let is_wanted = |entry: &EntryLayout| {
            entry.role == EntryRole::Parameter && name.is_none_or(|name| name == entry.name)
        };
        let all = client.layout().entries.iter().zip(look.entries);
        let wanted: Vec<_> = all.filter(|(entry, _)| is_wanted(entry)).collect();
        if wanted.is_empty() {
            ensure!(name.is_none(), "there is no such parameter: `takt param` lists them");
            console::log("the system has no parameters");
        }
        let width = wanted.iter().map(|(entry, _)| entry.name.chars().count()).max().unwrap_or(0);
        for (EntryLayout { name, range, .. }, look) in wanted {
            if self.json {
                console::print_json(&json!({"name": name, "value": look.value, "range": range}))?;
            } else {
                let (value, range) =
                    (look.value.unwrap_or_default().to_string(), range.as_deref().unwrap_or_default());
                console::print(terminal_text(&format!("{name:width$} = {value:10} {range}"), usize::MAX))?;
            }
        }
        Ok(Exit::Success)
    }
}
