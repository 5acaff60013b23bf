//! An MCAP file that is being written.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use mcap::{McapResult, WriteOptions};
use serde::Serialize;

use super::disk::{Health, Pipe, Storage};
use crate::Time;

/// Errors go to its [`Health`], since a run goes on whatever becomes of its recording.
pub(super) struct Writer {
    mcap: mcap::Writer<NoSeek<Pipe>>,
    health: Arc<Health>,
    /// The run's time at the last flush.
    pub flushed_at: Time,
}

impl Writer {
    pub fn new(storage: Box<dyn Storage>, health: Arc<Health>) -> io::Result<Writer> {
        let options = WriteOptions::new()
            .library(concat!("taktboard ", env!("CARGO_PKG_VERSION")))
            .compression(Some(mcap::Compression::Zstd))
            .compression_level(1)
            .compression_threads(0)
            .chunk_size(Some(4 << 20))
            .disable_seeking(true);
        let mcap =
            options.create(NoSeek::new(Pipe::to(storage, health.clone())?)).map_err(io::Error::other)?;
        Ok(Writer { mcap, health, flushed_at: Time::ZERO })
    }

    /// `schema` is a name and a JSON Schema.
    pub fn channel(
        &mut self,
        topic: &str,
        encoding: &str,
        schema: Option<(&str, &[u8])>,
        system: Option<usize>,
    ) -> u16 {
        let schema = schema.map_or(Ok(0), |(name, text)| self.mcap.add_schema(name, "jsonschema", text));
        let metadata = BTreeMap::from_iter(system.map(|system| ("system".to_owned(), system.to_string())));
        let channel = schema.and_then(|schema| self.mcap.add_channel(schema, topic, encoding, &metadata));
        self.check(channel)
    }

    pub fn write(&mut self, channel_id: u16, at: Time, data: &[u8]) {
        let time = at.as_nanos();
        let header = MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time };
        let written = self.mcap.write_to_known_channel(&header, data);
        self.check(written);
    }

    pub fn write_json(&mut self, topic: &str, at: Time, message: &impl Serialize) {
        let channel = self.channel(topic, "json", None, None);
        self.write(channel, at, &serde_json::to_vec(message).expect("our messages have text for keys"));
    }

    /// Ends the chunk and sends it to the disk.
    pub fn flush(&mut self, now: Time) {
        self.flushed_at = self.flushed_at.max(now);
        let flushed = self.mcap.flush();
        self.check(flushed);
    }

    /// Adds the index, and waits until all is on the disk.
    pub fn close(mut self) {
        let finished = self.mcap.finish().map(drop);
        self.check(finished);
    }

    fn check<T: Default>(&self, result: McapResult<T>) -> T {
        result.unwrap_or_else(|error| {
            self.health.fail(format!("cannot encode the recording: {error}"));
            T::default()
        })
    }
}
