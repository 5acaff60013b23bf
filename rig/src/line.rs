//! A serial line's timing and faults, between a simulated device and its port.

use std::collections::VecDeque;

use crate::noise::Noise;

const DAMAGED_SHARE: f64 = 0.2;
/// A terminal's buffer, beyond which bytes are lost.
const BUFFER_BYTES: usize = 4096;
/// USB delivers in frames of a millisecond, and drivers add to that.
const JITTER_S: f64 = 0.002;

#[derive(Clone, Copy, Default)]
pub(crate) struct Condition {
    pub unplugged: bool,
    pub muted: bool,
    pub corrupted: bool,
    pub stalled: bool,
}

pub(crate) struct Line {
    pub condition: Condition,
    /// Counts the times that it was unplugged, so that an old port stays dead.
    pub generation: u64,
    /// Waiting for the host.
    pub arrived: VecDeque<u8>,
    byte_s: f64,
    noise: Noise,
    /// Frames, and when their last byte arrives.
    under_way: VecDeque<(f64, Vec<u8>)>,
    from_host: Vec<u8>,
}

impl Line {
    pub fn new(baud: u32, noise: Noise) -> Self {
        let (arrived, under_way, from_host) = Default::default();
        Self {
            condition: Condition::default(),
            generation: 0,
            arrived,
            byte_s: 10.0 / f64::from(baud),
            noise,
            under_way,
            from_host,
        }
    }

    pub fn unplug(&mut self) {
        self.generation += 1;
        (self.arrived, self.under_way, self.from_host) = Default::default();
    }

    /// Sends a frame that arrives at `due_s`, or as soon after as the baud rate allows.
    pub fn send(&mut self, due_s: f64, mut frame: Vec<u8>) {
        let backlog: usize = self.under_way.iter().map(|frame| frame.1.len()).sum();
        if self.condition.muted || backlog > BUFFER_BYTES {
            return;
        }
        self.damage(&mut frame);
        let free_s = self.under_way.back().map_or(0.0, |last| last.0) + frame.len() as f64 * self.byte_s;
        self.under_way.push_back(((due_s + self.noise.between(0.0, JITTER_S)).max(free_s), frame));
    }

    pub fn deliver(&mut self, now_s: f64) {
        while let Some((_, frame)) =
            self.under_way.pop_front_if(|frame| frame.0 <= now_s && !self.condition.stalled)
        {
            self.arrived.extend(frame.into_iter().take(BUFFER_BYTES.saturating_sub(self.arrived.len())));
        }
    }

    /// The host writes. A stalled device takes nothing.
    pub fn write(&mut self, bytes: &[u8]) -> bool {
        if !self.condition.stalled {
            self.from_host.extend_from_slice(bytes);
        }
        !self.condition.stalled
    }

    /// What the host has written since the last call.
    pub fn hear(&mut self) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut self.from_host);
        self.damage(&mut bytes);
        bytes
    }

    fn damage(&mut self, bytes: &mut [u8]) {
        for byte in bytes.iter_mut().filter(|_| self.condition.corrupted) {
            if self.noise.chance(DAMAGED_SHARE) {
                *byte ^= self.noise.between(1.0, 256.0) as u8;
            }
        }
    }
}
