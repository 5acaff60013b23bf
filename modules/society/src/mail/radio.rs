//! A simulated radio with seeded faults.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use taktboard::Time;

use super::{MAX_MAIL_BYTES, Transport};
use crate::Message;
use crate::steady::fingerprint;

/// The most messages in the air from one station to another. More are lost.
const MAX_IN_FLIGHT: usize = 2048;

/// A sender's name, and a message in its string form.
type Transmission = (String, Arc<[u8]>);

/// How good a [`Radio`] is. The default loses and repeats nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RadioSettings {
    /// Decides each message's fate.
    pub seed: u64,
    /// Stations further apart do not hear each other.
    pub range_m: f64,
    /// The least time that a message takes.
    pub delay: Duration,
    /// Up to this much is added at random, so that messages overtake each other.
    pub jitter: Duration,
    /// The chance that a receiver misses a message.
    pub loss: f64,
    /// The chance that it hears it twice.
    pub duplication: f64,
}

impl Default for RadioSettings {
    fn default() -> Self {
        let (delay, jitter) = (Duration::from_millis(10), Duration::from_millis(10));
        Self { seed: 0, range_m: 300.0, delay, jitter, loss: 0.0, duplication: 0.0 }
    }
}

/// The air between simulated agents, whose systems share one clock. Its clones are the same air.
#[derive(Clone, Debug)]
pub struct Radio(Arc<Mutex<Air>>);

#[derive(Debug)]
struct Air {
    settings: RadioSettings,
    stations: BTreeMap<String, Station>,
    transmissions: u64,
}

#[derive(Debug)]
struct Station {
    /// Each sender has its own, so that one agent's talk does not change another's luck.
    chance: fastrand::Rng,
    position_m: Option<[f64; 2]>,
    outages: Vec<Range<Time>>,
    arriving: BTreeMap<(Time, u64), Transmission>,
    in_flight: BTreeMap<String, usize>,
}

impl Station {
    fn is_off(&self, now: Time) -> bool {
        self.outages.iter().any(|outage| outage.contains(&now))
    }
}

impl Air {
    fn station(&mut self, name: &str) -> &mut Station {
        self.stations.entry(name.into()).or_insert_with(|| Station {
            chance: fastrand::Rng::with_seed(self.settings.seed ^ fingerprint(name)),
            position_m: None,
            outages: Vec::new(),
            arriving: BTreeMap::new(),
            in_flight: BTreeMap::new(),
        })
    }

    fn transmit(&mut self, from: &str, to: &str, bytes: &Arc<[u8]>, now: Time) {
        let RadioSettings { range_m, delay, jitter, loss, duplication, .. } = self.settings;
        let sender = self.station(from);
        let heard = sender.chance.f64() >= loss && !sender.is_off(now);
        let copies = usize::from(heard) * (1 + usize::from(sender.chance.f64() < duplication));
        let delays = [(); 2].map(|()| delay + jitter.mul_f64(sender.chance.f64()));
        let origin = sender.position_m;
        let in_range = |station: &&mut Station| {
            origin
                .zip(station.position_m)
                .is_none_or(|(a, b)| libm::hypot(a[0] - b[0], a[1] - b[1]) <= range_m)
        };
        let Some(receiver) = self.stations.get_mut(to).filter(in_range) else { return };
        for arrival in delays.map(|delay| now + delay).into_iter().take(copies) {
            if !receiver.is_off(arrival) && receiver.in_flight.get(from) < Some(&MAX_IN_FLIGHT) {
                self.transmissions += 1;
                *receiver.in_flight.entry(from.into()).or_default() += 1;
                receiver.arriving.insert((arrival, self.transmissions), (from.into(), bytes.clone()));
            }
        }
    }
}

impl Radio {
    /// Empty air.
    pub fn new(settings: RadioSettings) -> Self {
        Self(Arc::new(Mutex::new(Air { settings, stations: BTreeMap::new(), transmissions: 0 })))
    }

    /// The transport of the agent `name`.
    pub fn join(&self, name: &str) -> RadioLink {
        self.air().station(name);
        RadioLink { radio: self.clone(), name: name.into() }
    }

    /// Moves a station. One that was never placed is in range of all.
    pub fn place(&self, name: &str, position_m: [f64; 2]) {
        self.air().station(name).position_m = Some(position_m);
    }

    /// Lets a station neither send nor hear for a time.
    pub fn silence(&self, name: &str, during: Range<Time>) {
        self.air().station(name).outages.push(during);
    }

    fn air(&self) -> MutexGuard<'_, Air> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One station of a [`Radio`]. All that it sends bears its name.
#[derive(Clone, Debug)]
pub struct RadioLink {
    radio: Radio,
    name: String,
}

impl Transport for RadioLink {
    fn send(&self, message: &Message, now: Time) {
        let bytes: Arc<[u8]> = message.to_bytes().into();
        let mut air = self.radio.air();
        for receiver in message.receiver.iter().filter(|_| bytes.len() <= MAX_MAIL_BYTES) {
            air.transmit(&self.name, &receiver.name, &bytes, now);
        }
    }

    fn receive(&self, now: Time, _: Duration) -> Option<Message> {
        let mut air = self.radio.air();
        let station = air.stations.get_mut(&self.name)?;
        loop {
            let (sender, bytes) = station.arriving.first_entry().filter(|next| next.key().0 <= now)?.remove();
            *station.in_flight.get_mut(&sender)? -= 1;
            if let Ok(message) = Message::parse(bytes) {
                return Some(message.sent_by(&sender));
            }
        }
    }
}
