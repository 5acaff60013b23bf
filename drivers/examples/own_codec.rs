//! A device of your own needs only a codec. This one is an ultrasonic range finder that sends
//! `FF`, two bytes of millimetres, and the low byte of their sum.
//!
//! `cargo run -p taktboard-drivers --example own_codec -- PORT`

use std::time::Duration;

use taktboard::System;
use taktboard_drivers::{Codec, Device, DeviceSource, Health, Protocol, Serial, Step};

#[derive(Clone)]
struct RangeFinder;

impl Codec for RangeFinder {
    type Reading = f64;

    const PROTOCOL: Protocol = Protocol::new("range finder", &[9600], 4);

    fn decode(&mut self, bytes: &[u8], emit: &mut dyn FnMut(f64)) -> Step {
        match *bytes {
            [0xFF, high, low, sum, ..] if sum == high.wrapping_add(low).wrapping_add(0xFF) => {
                emit(f64::from(u16::from_be_bytes([high, low])) / 1e3);
                Step::Frame(4)
            }
            [0xFF, _, _, _, ..] => Step::Corrupt,
            [0xFF, ..] => Step::Incomplete,
            _ => Step::Garbage,
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let port = std::env::args().nth(1).ok_or("name a serial port")?;
    let mut system = System::new(Duration::from_millis(10));

    // The thread, the time stamps, reconnection and the health entry come with this.
    let device = Device::new(RangeFinder, Serial::new(port));
    let (range, health) = DeviceSource::add(&mut system, "range", device, |metres, _arrival| Some(metres));

    system.sink("print-range", range, |metres: Option<&f64>| {
        metres.iter().for_each(|it| println!("{it:.3} m"))
    });
    let mut told = None;
    system.sink("print-problem", health, move |health: Option<&Health>| {
        let problem = health.and_then(|health| health.problem.clone());
        if std::mem::replace(&mut told, problem) != told {
            told.iter().for_each(|problem| eprintln!("{problem}"));
        }
    });
    println!("{}", system.run_for(Duration::from_secs(5))?);
    Ok(())
}
