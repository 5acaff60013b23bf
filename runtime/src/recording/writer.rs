//! An MCAP file that is being written.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use mcap::{McapResult, WriteOptions};
use serde::Serialize;

use super::disk::{Health, Pipe, Storage};
use crate::Time;

/// MCAP's index stays in memory until the file is closed. Beyond this many chunks, about nine hours, the
/// file does without one.
const MAX_INDEXED_CHUNKS: usize = 50_000;
const CHUNK_BYTES: usize = 4 << 20;

type Mcap = mcap::Writer<NoSeek<Pipe>>;

/// Errors go to its [`Health`], since a run goes on whatever becomes of its recording.
pub(super) struct Writer {
    /// Gone after a failure to renew it.
    mcap: Option<Mcap>,
    health: Arc<Health>,
    /// The size of the file's mark and header.
    head_bytes: usize,
    /// Each with its id first.
    channels: BTreeSet<(u16, Channel)>,
    chunk_bytes: usize,
    chunks: usize,
    pub max_indexed_chunks: usize,
    /// The run's time at the last flush.
    pub flushed_at: Time,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Channel {
    topic: String,
    encoding: String,
    schema: Option<(String, Vec<u8>)>,
    system: Option<usize>,
}

impl Channel {
    fn add_to(&self, mcap: &mut Mcap) -> McapResult<u16> {
        let schema =
            self.schema.as_ref().map_or(Ok(0), |(name, text)| mcap.add_schema(name, "jsonschema", text))?;
        let metadata =
            BTreeMap::from_iter(self.system.map(|system| ("system".to_owned(), system.to_string())));
        mcap.add_channel(schema, &self.topic, &self.encoding, &metadata)
    }
}

fn options() -> WriteOptions {
    WriteOptions::new()
        .library(concat!("taktboard ", env!("CARGO_PKG_VERSION")))
        .compression(Some(mcap::Compression::Zstd))
        .compression_level(1)
        .compression_threads(0)
        .chunk_size(None)
        .disable_seeking(true)
}

impl Writer {
    pub fn new(storage: Box<dyn Storage>, health: Arc<Health>) -> io::Result<Writer> {
        let mcap =
            options().create(NoSeek::new(Pipe::to(storage, health.clone())?)).map_err(io::Error::other)?;
        Ok(Writer {
            mcap: Some(mcap),
            head_bytes: health.bytes.load(Ordering::Relaxed) as usize,
            health,
            channels: BTreeSet::new(),
            chunk_bytes: 0,
            chunks: 0,
            max_indexed_chunks: MAX_INDEXED_CHUNKS,
            flushed_at: Time::ZERO,
        })
    }

    /// `schema` is a name and a JSON Schema.
    pub fn channel(
        &mut self,
        topic: &str,
        encoding: &str,
        schema: Option<(&str, &[u8])>,
        system: Option<usize>,
    ) -> u16 {
        let schema = schema.map(|(name, text)| (name.to_owned(), text.to_owned()));
        let channel = Channel { topic: topic.to_owned(), encoding: encoding.to_owned(), schema, system };
        let id = self.attempt(|mcap| channel.add_to(mcap));
        self.channels.insert((id, channel));
        id
    }

    pub fn write(&mut self, channel_id: u16, at: Time, data: &[u8]) {
        let time = at.as_nanos();
        let header = MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time };
        self.attempt(|mcap| mcap.write_to_known_channel(&header, data));
        self.chunk_bytes += data.len();
        if self.chunk_bytes >= CHUNK_BYTES {
            self.flush(self.flushed_at);
        }
    }

    pub fn write_json(&mut self, topic: &str, at: Time, message: &impl Serialize) {
        let channel = self.channel(topic, "json", None, None);
        self.write(channel, at, &serde_json::to_vec(message).expect("our messages have text for keys"));
    }

    /// Ends the chunk and sends it to the disk.
    pub fn flush(&mut self, now: Time) {
        self.flushed_at = self.flushed_at.max(now);
        self.attempt(Mcap::flush);
        (self.chunk_bytes, self.chunks) = (0, self.chunks + 1);
        if self.chunks.is_multiple_of(self.max_indexed_chunks) {
            self.forget_index();
        }
    }

    /// Adds the index, and waits until all is on the disk.
    pub fn close(mut self) {
        self.attempt(|mcap| mcap.finish().map(drop));
    }

    /// Only a new MCAP writer forgets. It goes on in the same file, with the same channels.
    fn forget_index(&mut self) {
        let Some(mut pipe) = self.mcap.take().map(|old| old.into_inner().into_inner()) else { return };
        pipe.bytes_to_skip = self.head_bytes;
        let unindexed = options().emit_summary_records(false).emit_summary_offsets(false);
        let unindexed = unindexed.calculate_data_section_crc(false).calculate_summary_section_crc(false);
        let renewed = unindexed.create(NoSeek::new(pipe)).and_then(|mut mcap| {
            self.channels.iter().try_for_each(|(_, channel)| channel.add_to(&mut mcap).map(drop))?;
            Ok(Some(mcap))
        });
        self.mcap = self.check(renewed);
    }

    fn attempt<T: Default>(&mut self, step: impl FnOnce(&mut Mcap) -> McapResult<T>) -> T {
        let result = self.mcap.as_mut().map_or_else(|| Ok(T::default()), step);
        self.check(result)
    }

    fn check<T: Default>(&self, result: McapResult<T>) -> T {
        result.unwrap_or_else(|error| {
            self.health.fail(format!("cannot encode the recording: {error}"));
            T::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_outgrows_its_index_is_still_one_valid_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut writer = Writer::new(Box::new(file.reopen().unwrap()), Arc::default()).unwrap();
        writer.max_indexed_chunks = 3;
        let channels = ["b", "a"].map(|topic| writer.channel(topic, "json", Some((topic, b"{}")), Some(0)));
        for number in 0..10_u8 {
            writer.write(channels[usize::from(number % 2)], Time::ZERO, &[number]);
            writer.flush(Time::ZERO);
        }
        writer.close();
        let bytes = std::fs::read(file.path()).unwrap();
        let messages = mcap::MessageStream::new(&bytes).unwrap().map(Result::unwrap);
        let expected = (0..10).map(|number| (["b", "a"][usize::from(number % 2)].to_owned(), number));
        assert!(messages.map(|message| (message.channel.topic.clone(), message.data[0])).eq(expected));
        assert!(mcap::Summary::read(&bytes).unwrap().is_none());
    }
}
