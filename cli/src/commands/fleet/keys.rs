//! `takt keys`

use std::path::PathBuf;

use taktboard_society::{check_name, make_keys};

use crate::console;
use crate::exit::Exit;

/// Make the keys with which a fleet's agents prove their names
#[derive(clap::Args)]
pub(crate) struct Keys {
    /// The folder for them. Keys that are there already are kept
    folder: PathBuf,
    /// The agents, such as rover1 rover2 operator
    #[arg(value_parser = check_name, default_value = "operator")]
    names: Vec<String>,
    /// A facilitator. Give it once for each
    #[arg(long = "hub-name", value_name = "NAME", value_parser = check_name, default_value = "hub")]
    hubs: Vec<String>,
}

impl Keys {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        for name in make_keys(&self.folder, &self.hubs, &self.names)? {
            console::print(self.folder.join(name + ".key").display())?;
        }
        console::log(
            "Give each agent ca.pem and its own two files. A hub also needs every agent's .pem, and reads them at its start. \
             Keep ca.key to yourself: it makes new keys.",
        );
        Ok(Exit::Success)
    }
}
