//! The flags `--record` and `--force`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::Serialize;
use taktboard::recording::Recorder;

#[derive(clap::Args)]
pub(crate) struct Record {
    /// Record the run to this MCAP file, for `takt replay` and `takt report`
    #[arg(long = "record", value_name = "FILE")]
    pub(crate) file: Option<PathBuf>,
    /// Overwrite a recording that exists
    #[arg(long)]
    pub(crate) force: bool,
}

impl Record {
    /// `settings` are what `rebuild` gets back for this command.
    pub(crate) fn recorder(
        &self,
        command: &str,
        settings: &impl Serialize,
    ) -> anyhow::Result<Option<Recorder>> {
        let Some(file) = &self.file else { return Ok(None) };
        refuse_to_overwrite(file, self.force)?;
        let setup = serde_json::json!({"takt": command, "settings": serde_json::to_value(settings)?});
        Ok(Some(Recorder::new(file).overwrite(self.force).setup(&setup)))
    }
}

pub(crate) fn refuse_to_overwrite(file: &Path, force: bool) -> anyhow::Result<()> {
    ensure!(force || !file.exists(), "{} exists: give --force to overwrite it", file.display());
    Ok(())
}
