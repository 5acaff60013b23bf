//! `takt ports`

use anyhow::Context;

use crate::console;
use crate::exit::Exit;

/// List serial ports by the names that stay the same when they are plugged in again
#[derive(clap::Args)]
pub(crate) struct Ports {
    /// Print one line of JSON for each port
    #[arg(long)]
    json: bool,
}

impl Ports {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let ports = taktboard_drivers::list_ports().context("cannot list the ports in /sys/class/tty")?;
        if ports.is_empty() {
            console::log("No serial ports found. Check the cable and the device's power.");
        }
        for port in ports {
            if self.json {
                console::print_json(&port)?;
                continue;
            }
            let device = (port.device != port.name).then(|| port.device.display().to_string());
            let details: Vec<_> =
                [Some(port.name.display().to_string()), device, port.usb].into_iter().flatten().collect();
            console::print(details.join("  "))?;
        }
        Ok(Exit::Success)
    }
}
