//! Stands in for the commands that need the network, in a build without it.

use anyhow::bail;
use taktboard::System;
use taktboard_society::{Solution, Term};

use crate::exit::Exit;

pub(crate) const NO_NETWORK: &str =
    "this takt has no network: build it with `cargo build --release -p takt --features network`";

/// Needs a build with `--features network`
#[derive(clap::Args)]
pub(crate) struct Hub {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, hide = true)]
    arguments: Vec<String>,
}

pub(crate) type Keys = Hub;

impl Hub {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        bail!(NO_NETWORK)
    }
}

#[derive(clap::Args)]
pub(crate) struct Remote {
    /// Ask a fleet. Needs a build with `--features network`
    #[arg(long, value_name = "ENDPOINT")]
    pub hub: Option<String>,
}

impl Remote {
    pub(crate) fn ask(
        &self,
        _: &str,
        _: Term,
        _: Option<u32>,
        _: impl Fn(&Solution) -> anyhow::Result<()>,
    ) -> anyhow::Result<Exit> {
        bail!(NO_NETWORK)
    }
}

pub(crate) fn rebuild(_: &serde_json::Value) -> anyhow::Result<Vec<System>> {
    bail!(NO_NETWORK)
}
