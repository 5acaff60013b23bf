//! A child process as two channels of lines, so that waiting for it can always be cut short.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// A longer line is cut here, and so is no answer.
const MAX_LINE_BYTES: u64 = 16 << 20;
/// Lines that may wait in either direction.
const BACKLOG: usize = 4;
/// Once its input has ended, the child has this long to save its work and exit.
const GRACE: Duration = Duration::from_millis(500);

/// Ends the child when it is dropped.
pub(crate) struct Process {
    child: Child,
    input: SyncSender<Option<String>>,
}

pub(super) struct Lines {
    /// `None` closes the child's input.
    pub input: SyncSender<Option<String>>,
    pub output: Receiver<Vec<u8>>,
}

pub(super) fn spawn(program: &str, arguments: &[String]) -> io::Result<(Process, Lines)> {
    let mut child =
        Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let (input, to_write) = mpsc::sync_channel::<Option<String>>(BACKLOG);
    let (read, output) = mpsc::sync_channel(BACKLOG);
    thread::spawn(move || {
        to_write.iter().map_while(|line| line).try_for_each(|line| stdin.write_all(line.as_bytes()))
    });
    thread::spawn(move || {
        let mut stdout = BufReader::new(stdout);
        loop {
            let mut line = Vec::new();
            let length = stdout.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            if length.unwrap_or(0) == 0 || read.send(line).is_err() {
                break;
            }
        }
    });
    Ok((Process { child, input: input.clone() }, Lines { input, output }))
}

impl Drop for Process {
    fn drop(&mut self) {
        // Each of these fails only if the child is gone already, or is about to be killed.
        let _ = self.input.try_send(None);
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(2));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
