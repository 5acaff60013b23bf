//! The protocols that come with Taktboard.

mod crsf;
mod ld06;
mod nmea;
mod rplidar;
mod rtcm;
mod sbus;
mod ubx;
mod vesc;
mod witmotion;

pub use self::crsf::{Crsf, CrsfReading};
pub use self::ld06::{Ld06, Ld06Packet};
pub use self::nmea::Nmea;
pub use self::rplidar::{Rplidar, RplidarSample};
pub use self::rtcm::{Rtcm, RtcmFrame};
pub use self::sbus::{Sbus, SbusFrame};
pub use self::ubx::Ubx;
pub use self::vesc::{Vesc, VescCommand, VescTelemetry};
pub use self::witmotion::{WitMotion, WitMotionReading};

use crate::Step;

const MS_PER_DAY: i64 = 86_400_000;

/// The first `N` bytes, if they begin with `header`; otherwise the verdict on them.
fn fixed_frame<'a, const N: usize>(bytes: &'a [u8], header: &[u8]) -> Result<&'a [u8; N], Step> {
    if bytes.iter().zip(header).any(|(found, wanted)| found != wanted) {
        return Err(Step::Garbage);
    }
    bytes.first_chunk().ok_or(Step::Incomplete)
}

fn array_at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[offset + index])
}

/// Rounds to the millisecond. `nanoseconds` may be negative, and may carry across midnight.
fn utc_ms(seconds_of_day: u32, nanoseconds: i64) -> u32 {
    let milliseconds = i64::from(seconds_of_day) * 1000 + (nanoseconds + 500_000).div_euclid(1_000_000);
    milliseconds.rem_euclid(MS_PER_DAY) as u32
}
