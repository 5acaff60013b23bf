//! Runs a contender under `timeout` and takes its CPU use from the kernel's accounts.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use pacing::PERIOD_NS;

/// Allowed for starting and stopping, on top of twice the time that the ticks should take.
const GRACE: Duration = Duration::from_secs(10);

pub struct Finished {
    pub stdout: String,
    /// User and system time of all threads over the process's life, in percent of one core.
    pub cpu_percent: f64,
}

/// Fails with the remedy if `tool` cannot be started.
pub fn require(tool: &str, debian_package: &str) -> Result<()> {
    Command::new(tool).arg("--help").output().with_context(|| {
        format!("cannot start `{tool}`; install it with `apt-get update && apt-get install {debian_package}`")
    })?;
    Ok(())
}

/// Runs a program that should take `ticks` periods. `arguments` are split at spaces.
pub fn run(program: &Path, arguments: &str, ticks: u64) -> Result<Finished> {
    let limit_s = (GRACE + 2 * Duration::from_nanos(ticks * PERIOD_NS)).as_secs();
    let cpu_before_us = children_cpu_us()?;
    let start = Instant::now();
    let output = Command::new("timeout")
        .args(["--foreground", "--verbose", "--signal=KILL", &limit_s.to_string()])
        .arg(program)
        .args(arguments.split_whitespace())
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start `timeout`")?;
    let wall_us = start.elapsed().as_micros();
    ensure!(output.status.success(), "`{} {arguments}` ended with {}", program.display(), output.status);
    Ok(Finished {
        stdout: String::from_utf8(output.stdout)?,
        cpu_percent: 100.0 * (children_cpu_us()? - cpu_before_us) as f64 / wall_us as f64,
    })
}

/// Counts only children that have been waited for, so a running `stress-ng` stays out of it.
fn children_cpu_us() -> Result<i64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_tool_names_its_package() {
        let error = require("/nonexistent/cyclictest", "rt-tests").unwrap_err();
        assert!(error.to_string().contains("apt-get install rt-tests"));
    }

    #[test]
    fn a_failed_run_is_an_error_that_names_the_command() {
        let error = run(Path::new("false"), "--ticks 1", 1).err().unwrap();
        assert_eq!(error.to_string(), "`false --ticks 1` ended with exit status: 1");
    }
}
