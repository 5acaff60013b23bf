//! One file for each command.

mod decode;
mod drive;
mod ports;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Drive(drive::Drive),
    Ports(ports::Ports),
    Decode(decode::Decode),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Drive(command) => command.run(),
            Self::Ports(command) => command.run(),
            Self::Decode(command) => command.run(),
        }
    }
}
