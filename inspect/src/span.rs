//! A part of a recording.

use taktboard::Time;

/// The instants from one to another, both included.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// The first.
    pub from: Time,
    /// The last.
    pub until: Time,
}

impl Span {
    /// The whole recording.
    pub const ALL: Self = Self { from: Time::ZERO, until: Time::NEVER };

    pub(crate) fn contains(self, time: Time) -> bool {
        (self.from..=self.until).contains(&time)
    }
}
