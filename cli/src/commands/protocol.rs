//! `takt protocol`

use std::path::PathBuf;

use taktboard_society::Library;

use crate::console;
use crate::exit::Exit;

/// Check a conversation protocol, and draw it
#[derive(clap::Args)]
pub(crate) struct Protocol {
    /// A file in ACRE's XML format, or the name of a built-in protocol such as `fipa-request`
    file: PathBuf,
    /// Draw it as SVG rather than as text
    #[arg(long)]
    svg: bool,
}

impl Protocol {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let (standard, mut own) = (Library::standard(), Library::default());
        let protocol = match self.file.to_str().and_then(|name| standard.get(name)) {
            Some(built_in) if !self.file.exists() => built_in,
            _ => own.load(&self.file)?,
        };
        let findings = protocol.check();
        for finding in &findings {
            let level = if finding.is_error() { "error" } else { "warning" };
            console::log(format_args!("{level}: {}: {finding}", self.file.display()));
        }
        console::print(if self.svg { protocol.to_svg() } else { protocol.to_string() })?;
        Ok(if findings.iter().any(|finding| finding.is_error()) { Exit::BadInput } else { Exit::Success })
    }
}
