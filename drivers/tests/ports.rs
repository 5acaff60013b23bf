//! The shared port handling, over pseudo-terminals that the tests make.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use serialport::{SerialPort, TTYPort};
use taktboard::{Feed, System};
use taktboard_drivers::codecs::{Nmea, Sbus, Vesc};
use taktboard_drivers::{Codec, Device, Problem, Serial};

const SBUS_FRAME: &[u8; 25] = b"\x0F\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";

/// A device under test, on a clock that the test moves.
struct Bench<C: Codec> {
    device: Device<C>,
    now: Duration,
    link: PathBuf,
    _folder: tempfile::TempDir,
}

impl<C: Codec + Default> Bench<C> {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("device");
        Self {
            device: Device::new(C::default(), Serial::new(&link)),
            now: Duration::ZERO,
            link,
            _folder: folder,
        }
    }

    /// Gives the far end, and the near one, which keeps the terminal alive.
    fn plug_in(&self) -> (TTYPort, TTYPort) {
        let (mut far, near) = TTYPort::pair().unwrap();
        far.set_timeout(Duration::from_secs(5)).unwrap();
        let _ = std::fs::remove_file(&self.link);
        std::os::unix::fs::symlink(near.name().unwrap(), &self.link).unwrap();
        (far, near)
    }

    fn poll_until(&mut self, step_ms: u64, done: impl Fn(&taktboard_drivers::Health) -> bool) {
        for _ in 0..2000 {
            self.device.poll(self.now, |_| {});
            if done(self.device.health()) {
                return;
            }
            self.device.wait();
            self.now += Duration::from_millis(step_ms);
        }
        panic!("still {:?}", self.device.health());
    }

    fn problem(&mut self) -> Problem {
        self.poll_until(100, |health| health.problem.is_some());
        self.device.health().problem.clone().unwrap()
    }
}

#[test]
fn a_device_is_found_lost_and_found_again() {
    let mut bench = Bench::<Sbus>::new();
    assert!(bench.problem().to_string().contains("takt ports"));
    for round in 1..=2 {
        let (mut far, near) = bench.plug_in();
        bench.poll_until(50, |health| health.connected);
        far.write_all(SBUS_FRAME).unwrap();
        bench.poll_until(0, |health| health.readings == round && health.problem.is_none());
        assert_eq!(bench.device.health().reconnections, round - 1);
        // The terminal's number may go to a stranger once it is closed.
        std::fs::remove_file(&bench.link).unwrap();
        drop((far, near));
        assert!(matches!(bench.problem(), Problem::Lost { .. }));
    }
}

#[test]
fn a_second_user_is_told_that_the_port_is_busy() {
    let (mut first, mut second) = (Bench::<Sbus>::new(), Bench::<Sbus>::new());
    let _ends = first.plug_in();
    std::os::unix::fs::symlink(&first.link, &second.link).unwrap();
    first.poll_until(0, |health| health.connected);
    assert!(matches!(second.problem(), Problem::Busy { .. }));
}

#[test]
fn silence_noise_and_no_fix_are_told_apart() {
    let problem_after = |bytes: &[u8]| {
        let mut bench = Bench::<Nmea>::new();
        let (mut far, _near) = bench.plug_in();
        bench.poll_until(0, |health| health.connected);
        if !bytes.is_empty() {
            far.write_all(&[bytes, b"$bad*00"].concat()).unwrap();
            bench.poll_until(0, |health| health.bad_frames == 1);
        }
        bench.problem().to_string()
    };
    assert!(problem_after(b"").contains("is silent"));
    assert!(problem_after(b"\xF8\x00\x78\x80").contains("baud rate is probably wrong"));
    assert!(problem_after(b"$GPGGA,,,,,,0,00,99.99,,,,,,*48\r\n").contains("view of the sky"));
}

#[test]
fn commands_before_the_handshake_are_dropped_not_kept() {
    let mut bench = Bench::<Vesc>::new();
    bench.device.outlet().send(b"while absent");
    let (mut far, _near) = bench.plug_in();
    bench.poll_until(0, |health| health.connected);
    bench.device.outlet().send(b"before the firmware is known");
    bench.device.poll(Duration::from_millis(200), |_| {});
    let mut heard = [0; 12];
    far.read_exact(&mut heard).unwrap();
    assert_eq!(heard[..], [2, 1, 0, 0, 0, 3].repeat(2));
}

#[test]
fn a_stalled_device_never_blocks_its_writer() {
    let mut bench = Bench::<Sbus>::new();
    let _ends = bench.plug_in();
    bench.poll_until(0, |health| health.connected);
    for _ in 0..100 {
        bench.device.outlet().send(&[0; 30_000]);
    }
    bench.poll_until(0, |health| health.dropped_writes > 0);
}

/// Commands a 7 once, after 1 s. The safe command is a 0.
fn commanded(device: Device<Sbus>) -> System {
    let mut system = System::new(Duration::from_millis(10));
    let command = system.entry::<u8>("command");
    let encode = |value: Option<&u8>, bytes: &mut Vec<u8>| bytes.push(*value.unwrap_or(&0));
    device.outlet().attach(&mut system, "motor", command, Duration::from_secs(1), encode);
    device.attach(&mut system, "radio", |_, _| Some(true));
    let mut pending = true;
    let once = move |feed: &mut Feed| {
        if feed.now().as_secs_f64() >= 1.0 && std::mem::take(&mut pending) {
            feed.write(command, 7);
        }
        Ok(())
    };
    system.source("once", once).every(Duration::from_millis(10)).writes(command);
    system
}

#[test]
fn a_safe_command_that_finds_no_device_is_reported_and_sent_when_it_returns() {
    let mut bench = Bench::<Sbus>::new();
    let device = std::mem::replace(&mut bench.device, Device::new(Sbus::default(), Serial::new("")));
    let (mut far, near) = bench.plug_in();
    let running = commanded(device).start().unwrap();
    let mut bytes = [9; 2];
    far.read_exact(&mut bytes).unwrap();
    assert_eq!(bytes, [0, 7]);
    std::fs::remove_file(&bench.link).unwrap();
    drop((far, near));
    std::thread::sleep(Duration::from_secs(2));

    let (mut far, _near) = bench.plug_in();
    far.read_exact(&mut bytes[1..]).unwrap();
    assert_eq!(bytes[1], 0);
    let report = running.stop();
    let text = report.to_string();
    assert!(text.contains("did not take its safe command") && text.contains("does not exist"), "{text}");
    assert!(report.unsafe_sinks.is_empty());
}

#[test]
fn the_virtual_clock_does_not_open_a_real_port() {
    let bench = Bench::<Sbus>::new();
    let (far, _near) = bench.plug_in();
    let report = commanded(bench.device).simulate(Duration::from_secs(3)).unwrap();
    assert!(report.ending.to_string().contains("virtual clock"), "{report}");
    assert_eq!(far.bytes_to_read().unwrap(), 0);
}
