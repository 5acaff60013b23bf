//! One file for each command.

mod drive;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Drive(drive::Drive),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Drive(command) => command.run(),
        }
    }
}
