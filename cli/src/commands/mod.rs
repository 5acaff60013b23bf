//! One file for each command.

mod decode;
mod drive;
mod latency;
mod ports;
mod recover;
mod replay;

use crate::App;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only one")]
pub(crate) enum Command {
    Drive(drive::Drive),
    Latency(latency::Latency),
    Replay(replay::ReplayCommand),
    Recover(recover::Recover),
    Ports(ports::Ports),
    Decode(decode::Decode),
}

impl Command {
    pub(crate) fn run(self, app: &App) -> anyhow::Result<Exit> {
        match self {
            Self::Drive(command) => command.run(app),
            Self::Latency(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Recover(command) => command.run(),
            Self::Ports(command) => command.run(),
            Self::Decode(command) => command.run(),
        }
    }
}
