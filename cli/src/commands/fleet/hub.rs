//! `takt hub`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use taktboard::System;
use taktboard_society::{
    Endpoint, Facilitator, FacilitatorSettings, Mailbox, Network, Note, Rules, Transport, check_name,
};

use crate::console;
use crate::exit::Exit;
use crate::record::Record;

const TICK: Duration = Duration::from_millis(10);
const MAILBOX: usize = 4096;

/// Start a facilitator, which routes a fleet's requests to the agents that can meet them
#[derive(clap::Args)]
pub(crate) struct Hub {
    /// Where agents connect. Any address but loopback needs --keys
    #[arg(long, value_name = "ENDPOINT", default_value = "127.0.0.1:7447")]
    listen: Endpoint,
    /// A file of facts, rules, `is_a` relations and triggers
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// The folder that `takt keys` made
    #[arg(long, value_name = "DIR")]
    keys: Option<PathBuf>,
    /// Its name
    #[arg(long, default_value = "hub", value_parser = check_name)]
    name: String,
    /// The facilitator that gets the goals without a solution here
    #[arg(long, value_name = "NAME@ENDPOINT", value_parser = parent)]
    parent: Option<(String, Endpoint)>,
    /// A facilitator that has this one as its parent. Give it once for each
    #[arg(long = "child", value_name = "NAME", value_parser = check_name)]
    children: Vec<String>,
    /// Do not log each request
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    record: Record,
}

fn parent(text: &str) -> anyhow::Result<(String, Endpoint)> {
    let (name, endpoint) =
        text.split_once('@').context("expected a name and an endpoint, as in top@127.0.0.1:7447")?;
    Ok((check_name(name)?, endpoint.parse()?))
}

/// All that a hub's system is built from. It holds no key.
#[derive(Serialize, Deserialize)]
struct Setup {
    name: String,
    nonce: u64,
    settings: FacilitatorSettings,
}

impl Setup {
    fn system(&self, network: Network, quiet: bool) -> anyhow::Result<System> {
        let mut system = System::new(TICK);
        let mut mailbox = Mailbox::new(&mut system, &self.name, MAILBOX);
        let facilitator = Facilitator::new(&self.name, self.nonce, self.settings.clone())?;
        let notes = facilitator.staff(&mut system, &mut mailbox);
        let log = move |note: Option<&Note>| note.into_iter().filter(|_| !quiet).for_each(console::log);
        system.sink("log", notes, log).flush_on_stop().optional();
        mailbox.connect(&mut system, network);
        Ok(system)
    }
}

pub(crate) fn rebuild(setup: &serde_json::Value) -> anyhow::Result<Vec<System>> {
    let setup = Setup::deserialize(setup)?;
    Ok(vec![setup.system(Network::new(&setup.name, None)?, true)?])
}

impl Hub {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let mut settings = FacilitatorSettings::default();
        settings.rules = self.rules.as_deref().map(Rules::load).transpose()?.unwrap_or_default();
        (settings.parent, settings.children) = (self.parent.clone().map(|(name, _)| name), self.children);
        anyhow::ensure!(
            !settings.parent.iter().chain(&settings.children).any(|other| *other == self.name),
            "two facilitators are called {}: give each its own --name",
            self.name
        );
        let network = Network::new(&self.name, self.keys)?;
        let setup = Setup { name: self.name, nonce: network.session(), settings };
        let file = self.rules.unwrap_or_default();
        let mut system =
            setup.system(network.clone(), self.quiet).with_context(|| file.display().to_string())?;
        self.record.recorder("hub", &setup)?.into_iter().for_each(|recorder| system.record(recorder));

        system.stop_on_signals();
        network.listen(&self.listen)?;
        self.parent.iter().try_for_each(|(name, endpoint)| network.connect(name, endpoint))?;
        let running = system.start()?;
        console::log(format_args!("{} listens on {}", setup.name, self.listen));
        let report = running.wait();
        if report.ending.is_fault() {
            console::log(&report);
            return Ok(Exit::Missed);
        }
        Ok(Exit::Success)
    }
}
