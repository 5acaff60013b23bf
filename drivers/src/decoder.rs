//! Framing that all codecs share: buffering across reads, and the search after garbage.

use crate::{Codec, Step};

/// Room beyond one frame, so that a large input is taken in few pieces.
const SPARE_BYTES: usize = 4096;

/// What a [`Decoder`] has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Valid frames, with or without a reading.
    pub frames: u64,
    /// Frames that failed their check.
    pub bad_frames: u64,
    /// Bytes outside valid frames.
    pub skipped_bytes: u64,
}

/// Runs a codec over a stream. It allocates only when it is made.
#[derive(Debug)]
pub struct Decoder<C> {
    pub(crate) codec: C,
    unread: Vec<u8>,
    counts: Counts,
}

impl<C: Codec> Decoder<C> {
    /// A decoder at the start of a stream.
    pub fn new(codec: C) -> Self {
        let unread = Vec::with_capacity(C::PROTOCOL.longest_frame + SPARE_BYTES);
        Self { codec, unread, counts: Counts::default() }
    }

    /// Takes the next bytes, and emits the readings that they complete.
    pub fn push(&mut self, bytes: &[u8], mut emit: impl FnMut(C::Reading)) {
        for piece in bytes.chunks(SPARE_BYTES) {
            self.unread.extend_from_slice(piece);
            self.drain(false, &mut emit);
        }
    }

    /// Ends the stream. Frames that lay behind a false start are still found.
    pub fn finish(&mut self, mut emit: impl FnMut(C::Reading)) {
        self.drain(true, &mut emit);
        self.codec.finish(&mut emit);
    }

    /// The totals so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Starts a new stream, and keeps the totals.
    pub(crate) fn restart(&mut self, codec: C) {
        self.codec = codec;
        self.unread.clear();
    }

    fn drain(&mut self, at_end: bool, emit: &mut dyn FnMut(C::Reading)) {
        let longest = C::PROTOCOL.longest_frame;
        let mut start = 0;
        while start < self.unread.len() {
            let window = &self.unread[start..self.unread.len().min(start + longest)];
            match self.codec.decode(window, emit) {
                Step::Frame(length) => {
                    let given = window.len();
                    assert!(
                        (1..=given).contains(&length),
                        "the codec took a frame of {length} bytes from {given}"
                    );
                    self.counts.frames += 1;
                    start += length;
                }
                Step::Incomplete if !at_end && window.len() < longest => break,
                step => {
                    self.counts.bad_frames += u64::from(step == Step::Corrupt);
                    self.counts.skipped_bytes += 1;
                    start += 1;
                }
            }
        }
        self.unread.drain(..start);
    }
}
