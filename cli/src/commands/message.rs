//! `takt message`

use std::path::{Path, PathBuf};

use anyhow::bail;
use taktboard_society::{Messages, read_bytes};

use crate::console;
use crate::exit::Exit;

const MAX_FILE_BYTES: usize = 256 << 20;

/// Print a file's FIPA ACL messages as JSON lines
#[derive(clap::Args)]
pub(crate) struct Message {
    /// Messages in the string form, or `-` for stdin
    file: PathBuf,
    /// Print them in the string form again, as they would be sent
    #[arg(long)]
    acl: bool,
}

impl Message {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let path = if self.file == Path::new("-") { Path::new("/dev/stdin") } else { &self.file };
        let (bytes, name) = (read_bytes(path, MAX_FILE_BYTES)?, path.display());
        let (mut messages, mut count) = (Messages::new(&bytes), 0);
        while let Some(message) = messages.next() {
            count += 1;
            let message = message.map_err(|error| anyhow::anyhow!("{name}: message {count}, {error}"))?;
            for parameter in messages.repeated() {
                let parameter = parameter.escape_debug();
                console::log(format_args!(
                    "warning: {name}: message {count} repeats `:{parameter}`; the last counts"
                ));
            }
            if self.acl { console::print_bytes(&message.to_bytes())? } else { console::print_json(&message)? }
        }
        if count == 0 {
            bail!("{name}: there is no message in it");
        }
        Ok(Exit::Success)
    }
}
