//! The two pipes between a module's process and its parent.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use super::pipe::{Reader, Writer};
use super::protocol::Record;
use super::spawn::lend;
use super::values::Codec;
use crate::model::Shared;

/// What Linux allows any user. A larger array takes several turns.
const PIPE_BYTES: usize = 1 << 20;
const LARGEST_PAYLOAD: u64 = 16 << 20;

pub(super) struct Channel {
    pub input: Reader,
    output: Writer,
    /// What has yet to be sent.
    pub pending: Vec<u8>,
    /// Arrays that belong at these places in `pending`. The pipe only refers to their memory, so they must not
    /// change until they are read.
    pub lent: Vec<(usize, Codec, Shared)>,
}

impl Channel {
    pub fn new(input: File, output: File) -> Channel {
        Channel { input: Reader::new(input), output: Writer(output), pending: Vec::new(), lent: Vec::new() }
    }

    /// A refusal only makes large arrays slower.
    pub fn widen(&self) {
        for pipe in [&self.input.pipe, &self.output.0] {
            let _ = rustix::pipe::fcntl_setpipe_size(pipe, PIPE_BYTES);
        }
    }

    #[inline]
    pub fn put(&mut self, record: Record) {
        self.pending.extend_from_slice(&record.to_bytes());
    }

    pub fn put_with(&mut self, record: Record, form: u8, payload: &[u8]) {
        self.put(Record { form, word: payload.len() as u64, ..record });
        self.pending.extend_from_slice(payload);
    }

    #[inline]
    pub fn flush(&mut self) -> io::Result<()> {
        let sent = if self.lent.is_empty() { Ok(0) } else { self.flush_lent() };
        let outcome = sent.and_then(|sent| self.output.write_all(&self.pending[sent..]));
        self.pending.clear();
        outcome
    }

    /// Returns how much of `pending` has gone.
    #[inline(never)]
    fn flush_lent(&mut self) -> io::Result<usize> {
        self.lent.drain(..).try_fold(0, |sent, (place, codec, value)| {
            self.output.write_all(&self.pending[sent..place])?;
            lend(&mut self.output.0, codec.numbers(&value)).map(|()| place)
        })
    }

    #[inline]
    pub fn send(&mut self, record: Record) -> io::Result<()> {
        self.put(record);
        self.flush()
    }

    #[inline(always)]
    pub fn next(&mut self) -> io::Result<Record> {
        if let Some(&bytes) = self.input.fill_buf()?.first_chunk() {
            self.input.consume(Record::BYTES);
            return Ok(Record::from_bytes(bytes));
        }
        let mut bytes = [0; Record::BYTES];
        self.input.read_exact(&mut bytes).map(|()| Record::from_bytes(bytes))
    }

    pub fn payload(&mut self, record: &Record) -> io::Result<Vec<u8>> {
        if record.payload_bytes() > LARGEST_PAYLOAD {
            return Err(violation(format_args!(
                "a value that is no array may have {} MiB",
                LARGEST_PAYLOAD >> 20
            )));
        }
        let mut payload = vec![0; record.payload_bytes() as usize];
        self.input.read_exact(&mut payload).map(|()| payload)
    }

    pub fn text(&mut self, record: &Record) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.payload(record)?).into_owned())
    }

    pub fn skip(&mut self, bytes: u64) -> io::Result<()> {
        io::copy(&mut self.input.by_ref().take(bytes), &mut io::sink()).map(drop)
    }

    /// Whether something comes within this time, or the other side has gone.
    pub fn has_input_within(&self, patience: Duration) -> bool {
        let (mut pipe, timeout) = ([PollFd::new(&self.input.pipe, PollFlags::IN)], patience.try_into().ok());
        self.input.has_unread() || rustix::io::retry_on_intr(|| poll(&mut pipe, timeout.as_ref())) != Ok(0)
    }
}

/// The other side does not keep to the protocol, so nothing more that it says can be understood.
pub(super) fn violation(what: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what.to_string())
}
