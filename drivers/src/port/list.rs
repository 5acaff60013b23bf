//! The machine's serial ports, by names that survive replugging. None is opened.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serialport::SerialPortType;

/// A serial port of this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ListedPort {
    /// The best name for a configuration: by the device's identity, else by its socket, else `device`.
    pub name: PathBuf,
    /// The kernel's name, which may change at each replugging.
    pub device: PathBuf,
    /// The name of its USB socket, which tells identical adapters apart.
    pub by_path: Option<PathBuf>,
    /// Its USB ids, maker and product.
    pub usb: Option<String>,
}

/// Lists the ports, sorted by name.
pub fn list_ports() -> std::io::Result<Vec<ListedPort>> {
    // `serialport` panics where sysfs is not mounted, as in some containers.
    fs::metadata("/sys/class/tty")?;
    let found = serialport::available_ports()?.into_iter().map(|port| {
        let usb = match port.port_type {
            SerialPortType::UsbPort(usb) => {
                let ids = format!("{:04x}:{:04x}", usb.vid, usb.pid);
                Some(
                    [Some(ids), usb.manufacturer, usb.product]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join(" "),
                )
            }
            _ => None,
        };
        (PathBuf::from(port.port_name), usb)
    });
    Ok(with_stable_names(found.collect(), Path::new("/dev/serial")))
}

fn with_stable_names(found: Vec<(PathBuf, Option<String>)>, links: &Path) -> Vec<ListedPort> {
    let mut ports: Vec<_> = found
        .iter()
        .map(|(device, usb)| {
            let by_path = link_to(device, &links.join("by-path"));
            let by_id = |device: &Path| link_to(device, &links.join("by-id"));
            // Twins without serial numbers share one identity, which goes to whichever came last.
            let has_twin =
                found.iter().any(|(other, same)| other != device && same == usb && by_id(other).is_none());
            let name = by_id(device).filter(|_| !has_twin).or(by_path.clone()).unwrap_or(device.clone());
            ListedPort { name, device: device.clone(), by_path, usb: usb.clone() }
        })
        .collect();
    ports.sort_by(|a, b| a.name.cmp(&b.name));
    ports
}

fn link_to(device: &Path, folder: &Path) -> Option<PathBuf> {
    let links = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    links.filter(|link| link.canonicalize().is_ok_and(|target| target == device)).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_named_by_identity_unless_it_has_a_twin() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let links = [
            ("ttyACM0", "by-id/vesc"),
            ("ttyACM0", "by-path/socket0"),
            ("ttyUSB0", "by-path/socket1"),
            ("ttyUSB1", "by-path/socket2"),
            ("ttyUSB1", "by-id/ch340"),
        ];
        for (device, link) in links {
            fs::write(root.join(device), "").unwrap();
            fs::create_dir_all(root.join(link).parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(root.join(device), root.join(link)).unwrap();
        }
        let found = [
            ("ttyACM0", Some("VESC")),
            ("ttyUSB0", Some("CH340")),
            ("ttyUSB1", Some("CH340")),
            ("ttyAMA0", None),
        ];
        let found = found.map(|(device, usb)| (root.join(device), usb.map(String::from)));
        let names: Vec<_> =
            with_stable_names(found.into(), &root).into_iter().map(|port| port.name).collect();
        assert_eq!(
            names,
            ["by-id/vesc", "by-path/socket1", "by-path/socket2", "ttyAMA0"].map(|name| root.join(name))
        );
    }
}
