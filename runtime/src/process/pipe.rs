//! A pipe's ends, which make their system calls in place. After a switch between processes the way through libc is
//! cold, and `BufReader` would clear its buffer for each read.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};

use rustix::buffer::spare_capacity;
use rustix::io::retry_on_intr;

/// More than this of a payload is read straight to where it stays.
const BUFFER_BYTES: usize = 4096;

pub(super) struct Reader {
    pub pipe: File,
    buffer: Vec<u8>,
    consumed: usize,
}

impl Reader {
    pub fn new(pipe: File) -> Reader {
        Reader { pipe, buffer: Vec::with_capacity(BUFFER_BYTES), consumed: 0 }
    }

    pub fn has_unread(&self) -> bool {
        self.consumed < self.buffer.len()
    }
}

impl BufRead for Reader {
    #[inline(always)]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !self.has_unread() {
            self.buffer.clear();
            self.consumed = 0;
            retry_on_intr(|| rustix::io::read(&self.pipe, spare_capacity(&mut self.buffer)))?;
        }
        Ok(&self.buffer[self.consumed..])
    }

    #[inline(always)]
    fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if !self.has_unread() && into.len() >= BUFFER_BYTES {
            return self.pipe.read(into);
        }
        self.fill_buf()?.read(into).inspect(|&bytes| self.consume(bytes))
    }
}

pub(super) struct Writer(pub File);

impl Write for Writer {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::io::write(&self.0, bytes)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
