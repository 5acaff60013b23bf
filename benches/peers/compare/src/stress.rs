//! Keeps `stress-ng` running for as long as its guard lives.

use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// Computation on every core, page faults with memory traffic, and context switches.
pub const ARGUMENTS: [&str; 8] = ["--cpu", "0", "--vm", "1", "--vm-bytes", "256M", "--switch", "1"];

pub struct Stress(Child);

impl Stress {
    pub fn start() -> Result<Self> {
        let mut command = Command::new("stress-ng");
        command.args(ARGUMENTS).arg("--quiet").current_dir(std::env::temp_dir()).stdout(Stdio::null());
        Ok(Self(command.spawn().context("cannot start `stress-ng`")?))
    }

    pub fn check_running(&mut self) -> Result<()> {
        match self.0.try_wait()? {
            Some(status) => bail!("`stress-ng` ended early with {status}, so the machine was not under load"),
            None => Ok(()),
        }
    }
}

impl Drop for Stress {
    fn drop(&mut self) {
        // On SIGINT it stops its workers too. Once it is reaped, its id is no longer ours to signal.
        if self.check_running().is_ok() && kill(Pid::from_raw(self.0.id() as i32), Signal::SIGINT).is_ok() {
            let _ = self.0.wait();
        }
    }
}
