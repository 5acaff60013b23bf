//! One file for each command.

mod ask;
mod completions;
mod decode;
mod drive;
mod export;
pub(crate) mod fleet;
mod graph;
mod latency;
mod manual;
mod message;
mod param;
mod ports;
mod protocol;
mod recover;
mod replay;
mod report;
pub(crate) mod robot;
mod top;

pub(crate) use self::drive::rebuild as rebuild_drive;
use crate::App;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only one")]
pub(crate) enum Command {
    Drive(drive::Drive),
    Latency(latency::Latency),
    Replay(replay::ReplayCommand),
    Recover(recover::Recover),
    Report(report::ReportCommand),
    Export(export::Export),
    Graph(graph::Graph),
    Top(top::Top),
    Param(param::Param),
    #[command(flatten)]
    Robot(robot::Command),
    Ports(ports::Ports),
    Decode(decode::Decode),
    Message(message::Message),
    Protocol(protocol::Protocol),
    Ask(ask::Ask),
    Hub(fleet::Hub),
    Keys(fleet::Keys),
    Completions(completions::Completions),
    #[command(hide = true)]
    Manual(manual::Manual),
}

impl Command {
    pub(crate) fn run(self, app: &App) -> anyhow::Result<Exit> {
        match self {
            Self::Drive(command) => command.run(app),
            Self::Latency(command) => command.run(),
            Self::Replay(command) => command.run(app),
            Self::Recover(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Graph(command) => command.run(app),
            Self::Top(command) => command.run(),
            Self::Param(command) => command.run(),
            Self::Robot(command) => command.run(app),
            Self::Ports(command) => command.run(),
            Self::Decode(command) => command.run(),
            Self::Message(command) => command.run(),
            Self::Protocol(command) => command.run(),
            Self::Ask(command) => command.run(),
            Self::Hub(command) => command.run(),
            Self::Keys(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Manual(command) => command.run(),
        }
    }
}
