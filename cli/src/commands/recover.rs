//! `takt recover`

use std::path::PathBuf;

use crate::console;
use crate::exit::Exit;
use crate::record::refuse_to_overwrite;

/// Keep all that is intact in a recording that a crash or a power loss has damaged
#[derive(clap::Args)]
pub(crate) struct Recover {
    /// The damaged recording, which is never altered
    file: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Overwrite OUT if it exists
    #[arg(long)]
    force: bool,
}

impl Recover {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        refuse_to_overwrite(&self.output, self.force)?;
        let recovered = taktboard::recording::recover(&self.file, &self.output, self.force)?;
        console::print(format_args!("{recovered}\nwrote {}", self.output.display()))?;
        Ok(Exit::Success)
    }
}
