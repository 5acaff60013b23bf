//! Looks for what on this computer hurts latency or access. It changes nothing, and opens no port.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

/// The control thread's priority.
const RTPRIO_NEEDED: u64 = 80;
const CAP_IPC_LOCK: u32 = 14;
const CAP_SYS_NICE: u32 = 23;
const LIMITS_REMEDY: &str =
    "in /etc/security/limits.d/takt.conf and log in again, or run it from takt.service";
const RULES_REMEDY: &str = "copy 70-takt.rules to /etc/udev/rules.d/ and plug the device in again";

/// One thing that was looked at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnosis {
    /// What was found.
    pub finding: String,
    /// What to do, if it is not well.
    pub remedy: Option<String>,
    /// Whether the vehicle cannot run until that is done.
    pub fatal: bool,
}

fn diagnosis(well: bool, finding: String, remedy: impl Into<String>) -> Diagnosis {
    Diagnosis { finding, remedy: (!well).then(|| remedy.into()), fatal: false }
}

/// A computer, whose `/proc`, `/sys` and `/run` lie under `root`.
pub struct Computer {
    /// `/`, except in tests.
    pub root: PathBuf,
}

impl Computer {
    /// Examines the computer, and each of these ports.
    pub fn examine(&self, ports: &[PathBuf]) -> Vec<Diagnosis> {
        let computer = [
            Some(self.priority()),
            Some(self.locking()),
            Some(self.kernel()),
            self.throttling(),
            self.governor(),
        ];
        computer.into_iter().flatten().chain(ports.iter().flat_map(|port| self.port(port))).collect()
    }

    fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default().trim().to_owned()
    }

    /// The first word after `label` at the start of a line.
    fn field(&self, path: &str, label: &str) -> String {
        let text = self.read(path);
        text.lines()
            .find_map(|line| line.strip_prefix(label)?.split_whitespace().next())
            .unwrap_or("unknown")
            .into()
    }

    fn entries(&self, directory: &str) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.root.join(directory)).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    fn is_capable(&self, capability: u32) -> bool {
        u64::from_str_radix(&self.field("proc/self/status", "CapEff:"), 16)
            .is_ok_and(|set| set >> capability & 1 == 1)
    }

    fn priority(&self) -> Diagnosis {
        let limit = self.field("proc/self/limits", "Max realtime priority");
        let well = self.is_capable(CAP_SYS_NICE)
            || limit == "unlimited"
            || limit.parse().is_ok_and(|it: u64| it >= RTPRIO_NEEDED);
        let finding = if well {
            "real-time priority is allowed".into()
        } else {
            format!("real-time priority is limited to {limit}")
        };
        diagnosis(well, finding, format!("put `@dialout - rtprio {RTPRIO_NEEDED}` {LIMITS_REMEDY}"))
    }

    fn locking(&self) -> Diagnosis {
        let limit = self.field("proc/self/limits", "Max locked memory");
        let well = self.is_capable(CAP_IPC_LOCK) || limit == "unlimited";
        let finding = if well {
            "memory can be locked".into()
        } else {
            format!("locked memory is limited to {limit} bytes")
        };
        diagnosis(well, finding, format!("put `@dialout - memlock unlimited` {LIMITS_REMEDY}"))
    }

    fn kernel(&self) -> Diagnosis {
        let version = self.read("proc/version");
        let model =
            version.split_whitespace().find(|word| word.starts_with("PREEMPT")).unwrap_or("not preemptible");
        let full = model == "PREEMPT_DYNAMIC" && self.read("proc/cmdline").contains("preempt=full");
        let remedy = match model {
            "PREEMPT_DYNAMIC" => "boot with `preempt=full`, or install a PREEMPT_RT kernel",
            _ => "install a PREEMPT_RT kernel, such as Debian's linux-image-rt",
        };
        diagnosis(full || matches!(model, "PREEMPT_RT" | "PREEMPT"), format!("the kernel is {model}"), remedy)
    }

    fn throttling(&self) -> Option<Diagnosis> {
        let microseconds =
            |name: &str| self.read(format!("proc/sys/kernel/sched_rt_{name}_us")).parse::<u64>();
        let (runtime, period) = (microseconds("runtime").ok()?, microseconds("period").ok()?);
        let pause_ms = period.checked_sub(runtime).filter(|pause| *pause > 0)? / 1000;
        let finding = format!("the kernel pauses real-time threads for {pause_ms} ms when they fill a core");
        Some(diagnosis(false, finding, "put `kernel.sched_rt_runtime_us = -1` in /etc/sysctl.d/70-takt.conf"))
    }

    fn governor(&self) -> Option<Diagnosis> {
        let policies = self
            .entries("sys/devices/system/cpu/cpufreq")
            .map(|policy| self.read(policy.join("scaling_governor")));
        let worst = policies
            .filter(|governor| !governor.is_empty())
            .max_by_key(|governor| governor != "performance")?;
        let remedy =
            "run `echo performance | sudo tee /sys/devices/system/cpu/cpufreq/policy*/scaling_governor`";
        Some(diagnosis(worst == "performance", format!("the CPU governor is {worst}"), remedy))
    }

    fn port(&self, port: &Path) -> Vec<Diagnosis> {
        let fatal = |finding: String, remedy: &str| {
            vec![Diagnosis { finding, remedy: Some(remedy.into()), fatal: true }]
        };
        let shown = port.display();
        let (Ok(device), Ok(metadata)) = (fs::canonicalize(port), fs::metadata(port)) else {
            return fatal(
                format!("{shown} does not exist"),
                "plug the device in, and take its name from `takt ports`",
            );
        };
        if rustix::fs::access(&device, Access::READ_OK | Access::WRITE_OK).is_err() {
            return fatal(
                format!("{shown} is not open to you"),
                "run `sudo usermod -aG dialout $USER` and log in again",
            );
        }
        let name = device.file_name().unwrap_or_default().to_string_lossy();
        let on_usb = name.starts_with("ttyUSB") || name.starts_with("ttyACM");
        let latency_ms =
            self.read(format!("sys/class/tty/{name}/device/latency_timer")).parse().unwrap_or(0_u32);
        let number = (rustix::fs::major(metadata.rdev()), rustix::fs::minor(metadata.rdev()));
        let tags = self.read(format!("run/udev/data/c{}:{}", number.0, number.1));
        let ignored = tags.contains("ID_MM_DEVICE_IGNORE=1") || tags.contains("ID_MM_PORT_IGNORE=1");
        let probed = on_usb
            && !ignored
            && self.entries("proc").any(|process| self.read(process.join("comm")) == "ModemManager");
        let console = self.read("sys/class/tty/console/active").split_whitespace().any(|it| it == name);
        let ailments = [
            (latency_ms > 1, format!("holds bytes back for {latency_ms} ms"), RULES_REMEDY),
            (probed, "is probed by ModemManager".into(), RULES_REMEDY),
            (console, "is the kernel's console".into(), "take its `console=` off the kernel's command line"),
            (
                on_usb && device == port,
                "may get another number".into(),
                "use its stable name from `takt ports`",
            ),
        ];
        let found: Vec<_> = ailments
            .into_iter()
            .filter(|it| it.0)
            .map(|it| diagnosis(false, format!("{shown} {}", it.1), it.2))
            .collect();
        if found.is_empty() { vec![diagnosis(true, format!("{shown} is open to you"), "")] } else { found }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remedies(files: &[(&str, &str)]) -> Vec<(String, bool)> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        std::os::unix::fs::symlink("ttyUSB0", root.path().join("vesc")).unwrap();
        let found = Computer { root: root.path().into() }.examine(&[root.path().join("vesc")]);
        let ill = found.into_iter().filter(|it| it.remedy.is_some());
        ill.map(|it| (it.finding.replace(root.path().to_str().unwrap(), ""), it.fatal)).collect()
    }

    #[test]
    fn a_desktop_gets_every_remedy_and_a_prepared_computer_none() {
        let desktop = remedies(&[
            ("proc/self/limits", "Max locked memory  8388608  8388608 bytes\nMax realtime priority  0  0\n"),
            ("proc/version", "Linux version 6.8.0 #1 SMP PREEMPT_DYNAMIC Fri"),
            ("proc/77/comm", "ModemManager\n"),
            ("sys/devices/system/cpu/cpufreq/policy0/scaling_governor", "powersave\n"),
            ("sys/devices/system/cpu/cpufreq/policy1/scaling_governor", "performance\n"),
            ("proc/sys/kernel/sched_rt_runtime_us", "950000\n"),
            ("proc/sys/kernel/sched_rt_period_us", "1000000\n"),
            ("sys/class/tty/ttyUSB0/device/latency_timer", "16\n"),
            ("ttyUSB0", ""),
        ]);
        let expected = [
            "real-time priority is limited to 0",
            "locked memory is limited to 8388608 bytes",
            "the kernel is PREEMPT_DYNAMIC",
            "the kernel pauses real-time threads for 50 ms when they fill a core",
            "the CPU governor is powersave",
            "/vesc holds bytes back for 16 ms",
            "/vesc is probed by ModemManager",
        ];
        assert_eq!(desktop, expected.map(|finding| (finding.to_owned(), false)));

        let prepared = [
            (
                "proc/self/limits",
                "Max locked memory  unlimited  unlimited bytes\nMax realtime priority  95  95\n",
            ),
            ("proc/version", "Linux version 6.12.0 #1 SMP PREEMPT_RT Fri"),
            ("proc/77/comm", "ModemManager\n"),
            ("run/udev/data/c0:0", "E:ID_MM_DEVICE_IGNORE=1\n"),
            ("ttyUSB0", ""),
            ("proc/sys/kernel/sched_rt_runtime_us", "-1\n"),
            ("proc/sys/kernel/sched_rt_period_us", "1000000\n"),
        ];
        assert_eq!(remedies(&prepared), []);
        assert_eq!(remedies(&prepared[..4]), [("/vesc does not exist".to_owned(), true)]);
    }
}
