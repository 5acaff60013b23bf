//! `takt doctor`

use std::path::PathBuf;

use taktboard_robot::config::Config;
use taktboard_robot::doctor::Computer;

use crate::console;
use crate::exit::Exit;

/// Check what on this computer hurts latency or access, and print each remedy
#[derive(clap::Args)]
pub(crate) struct Doctor {
    /// Check this vehicle's ports [default: every USB serial port]
    #[arg(value_name = "ROBOT.TOML", value_parser = super::config_file)]
    config: Option<PathBuf>,
}

impl Doctor {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let ports: Vec<_> = match &self.config {
            Some(path) => Config::load(path)?.ports().into_iter().map(|(_, port)| port.to_owned()).collect(),
            None => taktboard_drivers::list_ports()?
                .into_iter()
                .filter(|it| it.usb.is_some())
                .map(|it| it.name)
                .collect(),
        };
        let diagnoses = Computer { root: "/".into() }.examine(&ports);
        for diagnosis in &diagnoses {
            console::print(match &diagnosis.remedy {
                None => format!("ok    {}", diagnosis.finding),
                Some(remedy) => format!(
                    "{:<6}{}: {remedy}",
                    if diagnosis.fatal { "BAD" } else { "warn" },
                    diagnosis.finding
                ),
            })?;
        }
        Ok(if diagnoses.iter().any(|diagnosis| diagnosis.fatal) { Exit::Missed } else { Exit::Success })
    }
}
