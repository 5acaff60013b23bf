//! One file for each command.

mod decode;
mod drive;
mod ports;

use crate::App;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only one")]
pub(crate) enum Command {
    Drive(drive::Drive),
    Ports(ports::Ports),
    Decode(decode::Decode),
}

impl Command {
    pub(crate) fn run(self, app: &App) -> anyhow::Result<Exit> {
        match self {
            Self::Drive(command) => command.run(app),
            Self::Ports(command) => command.run(),
            Self::Decode(command) => command.run(),
        }
    }
}
