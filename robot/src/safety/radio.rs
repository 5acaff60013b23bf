//! What the radio's channels mean.

use std::ops::RangeInclusive;

use taktboard_world::RadioFrame;

use crate::config::Radio;

const CENTRE: f64 = 992.0;
const HALF_TRAVEL: f64 = 819.0;
/// Extended travel is allowed for. Receivers send zeros around a failsafe.
const PLAUSIBLE: RangeInclusive<u16> = 80..=1984;
/// Sticks do not return to the exact centre.
const NEUTRAL: RangeInclusive<u16> = 942..=1042;
const SWITCH_MIDDLE: RangeInclusive<u16> = 600..=1400;

/// The mode switch's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// Low.
    Stop,
    /// Middle.
    Manual,
    /// High.
    Auto,
}

/// What the owner's hands say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sticks {
    /// The mode switch.
    pub switch: Switch,
    /// From -1 to 1, and exactly zero in neutral.
    pub throttle: f64,
    /// From -1 to 1, left positive.
    pub steering: f64,
}

impl Sticks {
    /// `None` in failsafe, or if a channel in use is out of range.
    pub fn read(frame: &RadioFrame, radio: &Radio) -> Option<Self> {
        let channel =
            |number: usize| Some(frame.channels[number - 1]).filter(|value| PLAUSIBLE.contains(value));
        let share = |value: u16, reversed: bool| {
            let share = ((f64::from(value) - CENTRE) / HALF_TRAVEL).clamp(-1.0, 1.0);
            if reversed { -share } else { share }
        };
        let (throttle, mode) = (channel(radio.throttle_channel)?, channel(radio.mode_channel)?);
        let sticks = Self {
            switch: match mode {
                _ if mode < *SWITCH_MIDDLE.start() => Switch::Stop,
                _ if mode > *SWITCH_MIDDLE.end() => Switch::Auto,
                _ => Switch::Manual,
            },
            throttle: if NEUTRAL.contains(&throttle) { 0.0 } else { share(throttle, radio.reverse_throttle) },
            steering: -share(channel(radio.steering_channel)?, radio.reverse_steering),
        };
        (!frame.failsafe).then_some(sticks)
    }
}
