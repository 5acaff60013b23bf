//! A device of your own needs only a codec. This one is a lift that reports its height and takes a speed.
//! Both ways a frame is `FF`, two bytes, and the low byte of the three's sum.
//!
//! `cargo run -p taktboard-drivers --example own_codec -- PORT`

use std::time::Duration;

use taktboard::{Context, System};
use taktboard_drivers::{Codec, Device, Protocol, Serial, Step};

const TICK: Duration = Duration::from_millis(10);
const WANTED_HEIGHT_M: f64 = 0.5;

fn frame([high, low]: [u8; 2]) -> [u8; 4] {
    [0xFF, high, low, high.wrapping_add(low).wrapping_add(0xFF)]
}

#[derive(Clone)]
struct Lift;

impl Codec for Lift {
    type Reading = f64;

    const PROTOCOL: Protocol = Protocol::new("lift", &[9600], 4);

    fn decode(&mut self, bytes: &[u8], emit: &mut dyn FnMut(f64)) -> Step {
        match *bytes {
            [0xFF, high, low, _, ..] if bytes.starts_with(&frame([high, low])) => {
                emit(f64::from(u16::from_be_bytes([high, low])) / 1e3);
                Step::Frame(4)
            }
            [0xFF, _, _, _, ..] => Step::Corrupt,
            [0xFF, ..] => Step::Incomplete,
            _ => Step::Garbage,
        }
    }
}

/// `None` asks for the safe command.
fn encode(speed_mps: Option<&f64>, bytes: &mut Vec<u8>) {
    bytes.extend(frame(((speed_mps.unwrap_or(&0.0) * 1e3) as i16).to_be_bytes()));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let port = std::env::args().nth(1).ok_or("name a serial port")?;
    let mut system = System::new(TICK);
    let speed = system.entry("speed");

    // The threads, the time stamps, reconnection and the health entry come with these.
    let device = Device::new(Lift, Serial::new(port));
    device.outlet().attach(&mut system, "motor", speed, 10 * TICK, encode);
    let height = device.attach(&mut system, "height", |metres, _arrival| Some(metres)).reading;
    system.lifetime(height, 10 * TICK);

    let controller = move |cx: &mut Context| {
        if let Some(height_m) = cx.read(height) {
            cx.write(speed, (WANTED_HEIGHT_M - height_m).clamp(-0.1, 0.1));
        }
        Ok(())
    };
    system.module("controller", controller).on(height).writes(speed);
    system.stop_on_signals();
    println!("{}", system.run_for(Duration::from_secs(5))?);
    Ok(())
}
