//! `takt drive`

use std::path::PathBuf;

use crate::console;
use crate::exit::Exit;

/// Drive CommonRoad scenarios in the simulator
#[derive(clap::Args)]
pub(crate) struct Drive {
    /// Scenario files or folders
    #[arg(required = true)]
    scenarios: Vec<PathBuf>,
}

impl Drive {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        console::print_json(&self.scenarios)?;
        console::log("the simulator is not connected yet");
        Ok(Exit::Missed)
    }
}
