//! The messages of an MCAP file, in order, up to its end or its first damage.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use mcap::McapError;
use mcap::records::{Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};

use super::format::MAX_RECORD_BYTES;

/// Why a file cannot be read as a recording at all.
#[derive(thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct ReadError {
    path: PathBuf,
    cause: String,
}

crate::errors::debug_as_display!(ReadError);

impl ReadError {
    pub(super) fn new(path: &Path, cause: impl fmt::Display) -> ReadError {
        ReadError { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Where a recording stops being readable, as after a crash or a power loss.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// The bytes up to the end of the last message that was read.
    pub intact_bytes: u64,
    /// The size of the file.
    pub total_bytes: u64,
    /// What was found after them, worded for people.
    pub cause: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Damage { intact_bytes, total_bytes, cause } = self;
        write!(f, "the file is damaged after byte {intact_bytes} of {total_bytes}: {cause}")
    }
}

pub(super) struct Channel {
    pub topic: String,
    pub encoding: String,
    pub schema: u16,
    pub system: Option<usize>,
}

pub(super) struct Message {
    pub channel: u16,
    pub at_ns: u64,
    pub data: Vec<u8>,
}

pub(super) struct Messages {
    pub path: PathBuf,
    file: BufReader<File>,
    parser: LinearReader,
    total_bytes: u64,
    read_bytes: u64,
    intact_bytes: u64,
    pub channels: BTreeMap<u16, Channel>,
    /// Each one's name and text.
    pub schemas: BTreeMap<u16, (String, Vec<u8>)>,
    pub damage: Option<Damage>,
    in_summary: bool,
    is_over: bool,
}

impl Messages {
    pub fn open(path: &Path) -> Result<Messages, ReadError> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (total_bytes, file) = opened.map_err(|error| ReadError::new(path, error))?;
        let options = LinearReaderOptions::default()
            .with_prevalidate_chunk_crcs(true)
            .with_record_length_limit(MAX_RECORD_BYTES);
        Ok(Messages {
            path: path.to_owned(),
            file: BufReader::new(file),
            parser: LinearReader::new_with_options(options),
            total_bytes,
            read_bytes: 0,
            intact_bytes: 0,
            channels: BTreeMap::new(),
            schemas: BTreeMap::new(),
            damage: None,
            in_summary: false,
            is_over: false,
        })
    }

    /// `None` at the end and at damage. Only a failure of the disk itself is an error.
    pub fn next(&mut self) -> Result<Option<Message>, ReadError> {
        while !self.is_over {
            let found = match self.parser.next_event() {
                None => break,
                Some(Ok(LinearReadEvent::ReadRequest(wanted))) => {
                    self.feed(wanted).map_err(|error| ReadError::new(&self.path, error))?;
                    continue;
                }
                Some(Ok(LinearReadEvent::Record { opcode, .. }))
                    if opcode == op::DATA_END || (self.in_summary && opcode != 0) =>
                {
                    // The summary repeats definitions, without a checksum.
                    self.in_summary = true;
                    continue;
                }
                Some(Ok(LinearReadEvent::Record { opcode: 0, .. })) => Err("zeros follow".to_owned()),
                Some(Ok(LinearReadEvent::Record {
                    opcode: opcode @ (op::SCHEMA | op::CHANNEL | op::MESSAGE),
                    data,
                })) => mcap::parse_record(opcode, data).map(Record::into_owned).map_err(describe),
                Some(Ok(LinearReadEvent::Record { .. })) => continue,
                Some(Err(error)) => Err(describe(error)),
            };
            match found.map(|record| self.digest(record)) {
                Ok(None) => {}
                Ok(Some(message)) => return Ok(Some(message)),
                Err(cause) => self.stop(cause),
            }
        }
        self.is_over = true;
        Ok(None)
    }

    /// Declares the rest of the file damaged.
    pub fn stop(&mut self, cause: String) {
        self.is_over = true;
        self.damage.get_or_insert(Damage {
            intact_bytes: self.intact_bytes,
            total_bytes: self.total_bytes,
            cause,
        });
    }

    /// In small steps, so that a length which lies reserves no more memory than the file has bytes.
    fn feed(&mut self, wanted: usize) -> io::Result<()> {
        let read = self.file.read(self.parser.insert(wanted.min(1 << 20)))?;
        self.parser.notify_read(read);
        self.read_bytes += read as u64;
        Ok(())
    }

    fn digest(&mut self, record: Record<'static>) -> Option<Message> {
        match record {
            Record::Schema { header, data } => {
                self.schemas.entry(header.id).or_insert((header.name, data.into_owned()));
            }
            Record::Channel(channel) => {
                self.channels.entry(channel.id).or_insert(Channel {
                    system: channel.metadata.get("system").and_then(|system| system.parse().ok()),
                    topic: channel.topic,
                    encoding: channel.message_encoding,
                    schema: channel.schema_id,
                });
            }
            Record::Message { header, data } if self.channels.contains_key(&header.channel_id) => {
                self.intact_bytes = self.read_bytes;
                return Some(Message {
                    channel: header.channel_id,
                    at_ns: header.log_time,
                    data: data.into_owned(),
                });
            }
            _ => {}
        }
        None
    }
}

fn describe(error: McapError) -> String {
    match error {
        McapError::UnexpectedEof => "it ends too early".into(),
        McapError::BadMagic => "the mark of an MCAP file is missing".into(),
        McapError::RecordTooLarge { .. } | McapError::ChunkTooLarge(_) => {
            "a record claims more than 256 MiB".into()
        }
        other => format!("a chunk is corrupt ({other})"),
    }
}
