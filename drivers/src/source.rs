//! A device as a source of a system.

use std::time::Duration;

use taktboard::{Entry, Feed, Outcome, Source, System, Time, Value};

use crate::{Codec, Device, Health};

const HEALTH_PERIOD: Duration = Duration::from_millis(250);
/// A poll that finds no reading returns after this long, so that the system can stop.
const LONGEST_POLL: Duration = Duration::from_millis(50);

/// Puts a device's readings and its health on the board, from a thread of its own.
pub struct DeviceSource<C: Codec, T, F> {
    device: Device<C>,
    translate: F,
    reading: Entry<T>,
    health: Entry<Health>,
    health_due: Time,
}

impl<C, T, F> DeviceSource<C, T, F>
where
    C: Codec,
    T: Value,
    F: FnMut(C::Reading, Time) -> Option<T> + Send + 'static,
{
    /// Adds the source `NAME-port`, and returns its entries `NAME` and `NAME.health`.
    ///
    /// `translate` gets each reading with its time of arrival. Its newest value is written, and that time
    /// is the value's [origin](taktboard::Stamp::origin).
    pub fn add(
        system: &mut System,
        name: &str,
        device: Device<C>,
        translate: F,
    ) -> (Entry<T>, Entry<Health>) {
        let (reading, health) = (system.entry(name), system.entry(format!("{name}.health")));
        let source = Self { device, translate, reading, health, health_due: Time::ZERO };
        // Those who read it notice its silence, and decide what that means.
        system.source(format!("{name}-port"), source).blocking().writes(reading).writes(health).optional();
        (reading, health)
    }
}

impl<C, T, F> Source for DeviceSource<C, T, F>
where
    C: Codec,
    T: Value,
    F: FnMut(C::Reading, Time) -> Option<T> + Send + 'static,
{
    fn poll(&mut self, feed: &mut Feed<'_, '_>) -> Outcome {
        let (mut newest, until) = (None, feed.now() + LONGEST_POLL);
        let now = loop {
            if feed.may_block() {
                self.device.wait();
            }
            let now = feed.now();
            self.device.poll(now.since(Time::ZERO), |reading| {
                newest = (self.translate)(reading, now).or(newest.take())
            });
            if newest.is_some() || !feed.may_block() || now >= until {
                break now;
            }
        };
        feed.measured_at(now);
        if let Some(value) = newest {
            feed.write(self.reading, value);
        }
        if now >= self.health_due {
            self.health_due = now + HEALTH_PERIOD;
            feed.write(self.health, self.device.health().clone());
        }
        Ok(())
    }
}
