//! What a driver says to other vehicles: it asks a slower one for its speed, and negotiates crossings.
//!
//! Like the driver, this knows the world only through the board. Messages improve on what the sensors
//! allow, and nothing is unsafe without them.
//!
//! This crate serves the built-in scenarios. Its interface may change with any release.
#![doc(hidden)]

mod crossing;
mod junction;
mod speed;

use std::time::Duration;

use taktboard_world::ObjectId;

pub use crossing::{Passage, negotiate_crossing};
pub use junction::{Junction, Way};
pub use speed::exchange_speeds;

/// These modules take microseconds. It only has to outlast a stall of the host.
const DEADLINE: Duration = Duration::from_millis(250);

/// The name on the radio of the vehicle that the sensors know as `object`.
pub fn call_sign(object: ObjectId) -> String {
    format!("vehicle{object}")
}

fn object_of(call_sign: &str) -> Option<ObjectId> {
    call_sign.strip_prefix("vehicle")?.parse().ok().filter(|&object| self::call_sign(object) == call_sign)
}
