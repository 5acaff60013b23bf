//! The chain on iceoryx2: four stage threads on the ticking thread's core, with blocking waits.

mod ports;
mod semaphore_service;

use std::sync::{Arc, Barrier};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use iceoryx2::prelude::*;
use pacing::{Arrival, Pacing, Priorities, STAGES, spawn_stage};

use ports::Ports;
use semaphore_service::SemaphoreService;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    pacing: Pacing,
    /// The threads' priorities
    #[arg(long, value_enum, default_value_t = Priorities::Rising)]
    priorities: Priorities,
    /// The service variant, which decides how a listener is woken
    #[arg(long, value_enum, default_value_t = Variant::Local)]
    service: Variant,
}

#[derive(Clone, Copy, ValueEnum)]
enum Variant {
    /// `local::Service`: socket pairs
    Local,
    /// `ipc::Service`: Unix datagram sockets
    Ipc,
    /// `local::Service` with its events replaced by iceoryx2's semaphore events
    Semaphore,
}

/// Passed down the chain to end the stages, so that they remove their shared memory.
const STOP: u64 = u64::MAX;

fn run<S: Service + 'static>(options: &Options) -> Result<()> {
    // Ports are not `Send`, so each thread opens its own. They take turns, and all are open
    // before the first value is sent.
    let ports = Ports::<S>::open(STAGES, 0)?;
    let opened = Arc::new(Barrier::new(2));
    let mut stages = Vec::new();
    for stage in 0..STAGES {
        let stage_opened = Arc::clone(&opened);
        stages.push(spawn_stage(options.priorities.of_stage(stage), move || {
            let ports = Ports::<S>::open(stage, stage + 1)?;
            stage_opened.wait();
            loop {
                let value = ports.receive()?;
                ports.send(value.saturating_add(1))?;
                if value == STOP {
                    return Ok(());
                }
            }
        }));
        opened.wait();
    }
    let outcome = options.pacing.run(|value| {
        ports.send(value)?;
        Ok(Arrival::now(ports.receive()?))
    });
    ports.send(STOP)?;
    for stage in stages {
        stage.join().expect("a stage panicked");
    }
    outcome
}

fn main() -> Result<()> {
    set_log_level(LogLevel::Error);
    let options = Options::parse();
    match options.service {
        Variant::Local => run::<local::Service>(&options),
        Variant::Ipc => run::<ipc::Service>(&options),
        Variant::Semaphore => run::<SemaphoreService>(&options),
    }
}
