//! Turns one system's journal into messages of the file.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::disk::Health;
use super::format::{self, IncidentNote, SystemHead};
use super::tap::Tap;
use super::topics::Topics;
use super::writer::Writer;
use super::{Encoded, Recorder};
use crate::incident::Incident;
use crate::journal::{Closing, Outbox, Record, Scribe};
use crate::system::Wiring;
use crate::{Layout, RecordingReport, Time};

/// With the disk's sync interval, this keeps what a crash loses under a second.
const FLUSH_INTERVAL: Duration = Duration::from_millis(650);
const BATCH_INTERVAL: Duration = Duration::from_millis(20);
const BATCH_BYTES: usize = 256 << 10;

/// The marks around a CBOR array of unstated length.
const ARRAY_START: u8 = 0x9f;
const ARRAY_END: u8 = 0xff;

pub(super) struct FileScribe {
    recorder: Recorder,
    health: Arc<Health>,
    system: usize,
    wiring: Arc<Wiring>,
    tap: Tap,
    incidents: Receiver<Incident>,
    topics: Topics,
    journal_channel: u16,
    /// The next journal message, and when the last one was written.
    batch: Vec<u8>,
    batch_since: Time,
    keyframes: u64,
    /// Whether viewers have not seen the values of the present keyframe: it is the first, or follows a gap.
    keyframe_is_news: bool,
    gaps: u64,
}

impl FileScribe {
    pub fn new(
        recorder: Recorder,
        system: usize,
        wiring: &Arc<Wiring>,
        outbox: &mut Outbox,
        incidents: Receiver<Incident>,
    ) -> io::Result<FileScribe> {
        let mut guard = recorder.lock();
        let shared = &mut *guard;
        let writer = shared.writer.as_mut().ok_or_else(|| io::Error::other("it is already closed"))?;
        writer.write_json(
            format::SYSTEM_TOPIC,
            Time::ZERO,
            &SystemHead { system, layout: Layout::of(wiring) },
        );
        let prefix = if shared.systems > 1 { format!("/{system}") } else { String::new() };
        let topics = Topics::new(writer, wiring, &shared.views, &prefix)?;
        let journal_channel = writer.channel(format::JOURNAL_TOPIC, "cbor", None, Some(system));
        writer.flush(Time::ZERO);
        let health = shared.health.clone();
        drop(guard);
        Ok(FileScribe {
            recorder,
            health,
            system,
            wiring: wiring.clone(),
            tap: Tap::attach(wiring, outbox, true),
            incidents,
            topics,
            journal_channel,
            batch: vec![ARRAY_START],
            batch_since: Time::ZERO,
            keyframes: 0,
            keyframe_is_news: false,
            gaps: 0,
        })
    }

    fn take_record(&mut self, now: Time) {
        let mut shown = (Vec::new(), now);
        let record = self.tap.next(|record| match record {
            Record::Offer { .. } | Record::Item { .. } if !self.keyframe_is_news => {}
            Record::Wrote { entry, value, stamp, .. }
            | Record::Put { entry, value, stamp }
            | Record::Offer { entry, value, stamp, .. }
            | Record::Item { entry, value, stamp, .. } => {
                shown = (self.topics.messages(*entry, value, stamp), stamp.committed);
            }
            _ => {}
        });
        if let Some(Record::Keyframe { after_gap, .. }) = record {
            self.keyframe_is_news = after_gap || self.keyframes == 0;
            self.keyframes += 1;
            self.gaps += u64::from(after_gap);
        }
        record.iter().for_each(|record| self.append(record));
        for (channel, message) in shown.0 {
            self.with_writer(|writer| writer.write(channel, shown.1, &message));
        }
    }

    fn append(&mut self, record: &Record<Encoded>) {
        ciborium::into_writer(record, &mut self.batch).expect("a record is plain data");
    }

    fn write_batch(&mut self, now: Time) {
        self.batch_since = now;
        if self.batch.len() > 1 {
            self.batch.push(ARRAY_END);
            self.with_writer(|writer| writer.write(self.journal_channel, now, &self.batch));
            self.batch.truncate(1);
        }
    }

    fn write_incident(&self, incident: &Incident) {
        let note = IncidentNote::new(self.system, incident, &self.wiring);
        self.with_writer(|writer| writer.write_json(format::INCIDENT_TOPIC, incident.at, &note));
    }

    fn close_at_limit(&self, now: Time) {
        let mut shared = self.recorder.lock();
        let limit = shared.limit;
        if let Some(writer) = shared.writer.take_if(|_| self.health.bytes.load(Ordering::Relaxed) > limit) {
            writer.close();
            self.health
                .fail(format!("the recording ends at {now}, where it reached its limit of {limit} bytes"));
        }
    }

    fn with_writer(&self, write: impl FnOnce(&mut Writer)) {
        self.recorder.lock().writer.as_mut().map(write);
    }
}

impl Scribe for FileScribe {
    fn drain(&mut self, now: Time) {
        for _ in 0..self.tap.waiting() {
            self.take_record(now);
            if self.batch.len() >= BATCH_BYTES {
                self.write_batch(now);
            }
        }
        self.incidents.try_iter().for_each(|incident| self.write_incident(&incident));
        if now.since(self.batch_since) >= BATCH_INTERVAL {
            self.write_batch(now);
            self.with_writer(|writer| {
                if now.since(writer.flushed_at) >= FLUSH_INTERVAL {
                    writer.flush(now);
                }
            });
            self.close_at_limit(now);
        }
    }

    fn retries_writes(&self) -> Arc<AtomicBool> {
        self.health.retries_writes.clone()
    }

    fn finish(mut self: Box<Self>, Closing { at, why, in_gap }: Closing) -> RecordingReport {
        self.drain(at);
        self.append(&Record::Ended { at, why, after_gap: in_gap });
        self.write_batch(at);
        let mut shared = self.recorder.lock();
        shared.finished += 1;
        if shared.finished == shared.systems {
            shared.writer.take().into_iter().for_each(Writer::close);
        } else if let Some(writer) = &mut shared.writer {
            writer.flush(at);
        }
        let error = self.health.error().or_else(|| self.tap.failure.take());
        RecordingReport { gaps: self.gaps + u64::from(in_gap), error }
    }
}
