//! A real serial port, which never makes its writer wait.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nix::fcntl::{FcntlArg, FlockArg, OFlag, fcntl, flock};
use nix::poll::{PollFd, PollFlags, poll};
use serialport::{ClearBuffer, Parity, SerialPort, StopBits, TTYPort};

use super::{Line, Port, Wire};
use crate::Problem;

/// More unsent bytes than this are stale: 11 ms at 115200 baud, and more than any handshake.
const LARGEST_BACKLOG_BYTES: u32 = 128;

/// A serial port, by its path.
#[derive(Clone, Debug)]
pub struct Serial {
    path: PathBuf,
    largest_backlog_bytes: u32,
}

impl Serial {
    /// Names the port. Nothing is opened yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), largest_backlog_bytes: LARGEST_BACKLOG_BYTES }
    }

    /// Lets this many bytes wait unsent before they count as stale, for a device that takes bursts.
    pub fn backlog(self, bytes: u32) -> Self {
        Self { largest_backlog_bytes: bytes, ..self }
    }

    fn open_tty(&self, line: Line) -> serialport::Result<TTYPort> {
        let (parity, stop_bits) = match line.even_parity_two_stop_bits {
            true => (Parity::Even, StopBits::Two),
            false => (Parity::None, StopBits::One),
        };
        // The terminal's own exclusive mode can outlive a crash. A lock ends with its process.
        let tty = serialport::new(self.name(), line.baud)
            .parity(parity)
            .stop_bits(stop_bits)
            .exclusive(false)
            .open_native()?;
        flock(tty.as_raw_fd(), FlockArg::LockExclusiveNonblock)
            .map_err(|_| serialport::Error::new(serialport::ErrorKind::NoDevice, "locked"))?;
        // Otherwise a write that exceeds the free buffer blocks, whatever the timeout.
        fcntl(tty.as_raw_fd(), FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        tty.clear(ClearBuffer::All)?;
        Ok(tty)
    }
}

impl Port for Serial {
    fn is_real(&self) -> bool {
        true
    }

    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn open(&mut self, line: Line) -> Result<Arc<dyn Wire>, Problem> {
        let port = self.name();
        match self.open_tty(line) {
            Ok(tty) => Ok(Arc::new(SerialWire {
                descriptor: tty.as_raw_fd(),
                tty: Mutex::new(tty),
                largest_backlog_bytes: self.largest_backlog_bytes,
            })),
            Err(error) => Err(match error.kind {
                serialport::ErrorKind::Io(ErrorKind::NotFound) => Problem::Missing { port },
                serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => Problem::Denied { port },
                serialport::ErrorKind::NoDevice => Problem::Busy { port },
                _ => Problem::Unopenable { port, baud: line.baud, cause: error.description },
            }),
        }
    }
}

/// The lock is held only across calls that do not block.
struct SerialWire {
    tty: Mutex<TTYPort>,
    descriptor: RawFd,
    largest_backlog_bytes: u32,
}

impl SerialWire {
    fn tty(&self) -> MutexGuard<'_, TTYPort> {
        self.tty.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wire for SerialWire {
    fn wait(&self, limit: Duration) {
        let limit_ms = limit.as_millis().try_into().unwrap_or(i32::MAX);
        // The read that follows reports any error.
        let _ = poll(&mut [PollFd::new(self.descriptor, PollFlags::POLLIN)], limit_ms);
    }

    fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.tty().read(buffer) {
            Ok(0) => Err(ErrorKind::BrokenPipe.into()),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::Interrupted
                ) =>
            {
                Ok(0)
            }
            result => result,
        }
    }

    fn write(&self, bytes: &[u8]) -> bool {
        let mut tty = self.tty();
        if tty.bytes_to_write().is_ok_and(|backlog| backlog > self.largest_backlog_bytes) {
            let _ = tty.clear(ClearBuffer::Output);
        }
        let sent = tty.write(bytes).is_ok_and(|count| count == bytes.len());
        if !sent {
            let _ = tty.clear(ClearBuffer::Output);
        }
        sent
    }

    fn discard_output(&self) {
        let _ = self.tty().clear(ClearBuffer::Output);
    }

    fn set_dtr(&self, level: bool) {
        // Pseudo-terminals and bare UARTs have no such line.
        let _ = self.tty().write_data_terminal_ready(level);
    }
}
