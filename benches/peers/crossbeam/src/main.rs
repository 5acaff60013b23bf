//! The chain on crossbeam channels: four stage threads on the ticking thread's core.

use anyhow::Result;
use clap::{Parser, ValueEnum};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use pacing::{Arrival, Pacing, Priorities, STAGES, spawn_stage};

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    pacing: Pacing,
    /// The threads' priorities
    #[arg(long, value_enum, default_value_t = Priorities::Rising)]
    priorities: Priorities,
    /// The kind of channel between stages
    #[arg(long, value_enum, default_value_t = Channel::Bounded)]
    channel: Channel,
}

#[derive(Clone, Copy, ValueEnum)]
enum Channel {
    Bounded,
    Unbounded,
    Rendezvous,
}

impl Channel {
    fn open(self) -> (Sender<u64>, Receiver<u64>) {
        match self {
            Self::Bounded => bounded(1),
            Self::Unbounded => unbounded(),
            Self::Rendezvous => bounded(0),
        }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (head, mut tail) = options.channel.open();
    for stage in 0..STAGES {
        let (output, next) = options.channel.open();
        let input = std::mem::replace(&mut tail, next);
        spawn_stage(options.priorities.of_stage(stage), move || {
            Ok(input.iter().try_for_each(|value| output.send(value + 1))?)
        });
    }
    options.pacing.run(|value| {
        head.send(value)?;
        Ok(Arrival::now(tail.recv()?))
    })
}
