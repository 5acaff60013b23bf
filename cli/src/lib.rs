//! The `takt` command, as a library.
//!
//! Every command prints its results on stdout, and its progress and logs on stderr. It exits with
//! 0 on success, 1 when a run missed its aim, and 2 on bad input.

mod commands;
mod console;
mod exit;

use std::process::ExitCode;

use clap::Parser;

/// A real-time parallel blackboard for robot control.
#[derive(Parser)]
#[command(name = "takt", version)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    exit::conclude(Arguments::parse().command.run())
}
