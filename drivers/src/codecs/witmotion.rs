//! WitMotion's standard protocol: `55`, a type, four little-endian `i16` and a byte of their sum.

use std::time::Duration;

use super::{array_at, fixed_frame};
use crate::{Codec, Outbox, Protocol, Step, Unusable};

const FRAME_BYTES: usize = 11;
const STANDARD_GRAVITY_MPS2: f64 = 9.806_65;
const UNLOCK: [u8; 5] = [0xFF, 0xAA, 0x69, 0x88, 0xB5];
const RATE_100_HZ: [u8; 5] = [0xFF, 0xAA, 0x03, 0x09, 0x00];
/// The sensor needs 20 ms after the unlock.
const UNLOCK_PAUSE: Duration = Duration::from_millis(50);
/// A slower line cannot carry 100 Hz.
const BAUD_FOR_100_HZ: u32 = 115_200;

/// A WitMotion inertial sensor. On a line that is fast enough, the handshake sets it to 100 Hz
/// until the next power cycle.
#[derive(Clone, Debug, Default)]
pub struct WitMotion {
    unlocked_at: Option<Duration>,
    configured: bool,
}

/// One frame of a WitMotion sensor, about or along its x, y and z axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum WitMotionReading {
    /// In m/s².
    Acceleration([f64; 3]),
    /// In rad/s.
    TurnRate([f64; 3]),
    /// Roll, pitch and yaw in radians.
    Attitude([f64; 3]),
    /// The scalar part first.
    Quaternion([f64; 4]),
}

impl Codec for WitMotion {
    type Reading = WitMotionReading;

    const PROTOCOL: Protocol = Protocol::new("WitMotion", &[115_200, 9600], FRAME_BYTES).advice(
        "Turn on the sensor's angular velocity output. Bluetooth and Modbus models are not supported.",
    );

    fn decode(&mut self, bytes: &[u8], emit: &mut dyn FnMut(WitMotionReading)) -> Step {
        let frame = match fixed_frame::<FRAME_BYTES>(bytes, &[0x55]) {
            Ok(frame) => frame,
            Err(step) => return step,
        };
        // The sum is weak, so the type must be a real one too.
        if !matches!(frame[1], 0x50..=0x5A | 0x5F) {
            return Step::Garbage;
        }
        if frame[..10].iter().fold(0_u8, |sum, byte| sum.wrapping_add(*byte)) != frame[10] {
            return Step::Corrupt;
        }
        let share = |index: usize| f64::from(i16::from_le_bytes(array_at(frame, 2 + 2 * index))) / 32768.0;
        let axes = |full_scale: f64| std::array::from_fn(|axis| share(axis) * full_scale);
        match frame[1] {
            0x51 => emit(WitMotionReading::Acceleration(axes(16.0 * STANDARD_GRAVITY_MPS2))),
            0x52 => emit(WitMotionReading::TurnRate(axes(2000_f64.to_radians()))),
            0x53 => emit(WitMotionReading::Attitude(axes(std::f64::consts::PI))),
            0x59 => emit(WitMotionReading::Quaternion(std::array::from_fn(share))),
            _ => {}
        }
        Step::Frame(FRAME_BYTES)
    }

    fn talk(&mut self, since_open: Duration, out: &mut Outbox) -> Result<(), Unusable> {
        match self.unlocked_at {
            _ if self.configured || out.baud() < BAUD_FOR_100_HZ => {}
            None => {
                out.send(&UNLOCK);
                self.unlocked_at = Some(since_open);
            }
            Some(unlocked_at) if since_open >= unlocked_at + UNLOCK_PAUSE => {
                out.send(&RATE_100_HZ);
                self.configured = true;
            }
            Some(_) => {}
        }
        Ok(())
    }
}
