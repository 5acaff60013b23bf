//! The hardware and the versions that the figures belong to.

use std::process::Command;

use anyhow::{Context, Result};

const LOCK_FILE: &str = include_str!("../../Cargo.lock");

pub fn describe() -> Result<String> {
    let lscpu = output_of("lscpu", &[])?;
    let processor = field(&lscpu, "Model name").unwrap_or("an unnamed processor");
    let host = field(&lscpu, "Hypervisor vendor").map(|name| format!(" under {name}")).unwrap_or_default();
    let cores = std::thread::available_parallelism()?;
    let kernel = output_of("uname", &["-srvm"])?;
    let compiler = output_of("rustc", &["--version"])?;
    let [crossbeam, iceoryx2, copper] = ["crossbeam-channel", "iceoryx2", "cu29"].map(locked_version);
    Ok(format!(
        "Machine: {processor}, {cores} logical cores{host}; {kernel}; {compiler}. \
         Peers: crossbeam-channel {}, iceoryx2 {}, Copper (cu29) {}.",
        crossbeam?, iceoryx2?, copper?
    ))
}

fn output_of(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).env("LC_ALL", "C").output();
    let output = output.with_context(|| format!("cannot start `{program}` to describe the machine"))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn field<'a>(lscpu: &'a str, name: &str) -> Option<&'a str> {
    lscpu.lines().find_map(|line| Some(line.trim().strip_prefix(name)?.strip_prefix(':')?.trim()))
}

fn locked_version(name: &str) -> Result<String> {
    let lock: toml::Table = LOCK_FILE.parse()?;
    let mut packages = lock["package"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"].as_str() == Some(name));
    let version = package.and_then(|package| package["version"].as_str());
    Ok(version.with_context(|| format!("Cargo.lock has no `{name}`"))?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_by_its_whole_name() {
        let lscpu = "BIOS Model name:  Other\n  Model name:   AMD EPYC\n  Model:  1";
        assert_eq!(field(lscpu, "Model name"), Some("AMD EPYC"));
        assert_eq!(field(lscpu, "Model"), Some("1"));
        assert_eq!(field(lscpu, "Hypervisor vendor"), None);
    }
}
