//! Results go to stdout and logs to stderr. `println!` panics on a closed pipe and `eprintln!`
//! waits for ever on a full one, so commands use these functions in their place.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use serde::Serialize;

/// Log text beyond this backlog is dropped and counted.
const MAX_BACKLOG_BYTES: usize = 4 << 20;
/// At exit, a stderr that takes nothing for this long is given up.
const DRAIN_PATIENCE: Duration = Duration::from_millis(250);

static BACKLOG_BYTES: AtomicUsize = AtomicUsize::new(0);
static DROPPED_MESSAGES: AtomicUsize = AtomicUsize::new(0);
static LOGGER: LazyLock<Sender<Message>> = LazyLock::new(|| {
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || messages.into_iter().for_each(deliver));
    sender
});

enum Message {
    Text(String),
    Drained(Sender<()>),
}

/// Whoever read stdout has left. Passed up with `?`, it ends the command quietly.
#[derive(Debug)]
pub(crate) struct StdoutClosed;

impl Display for StdoutClosed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("stdout is closed")
    }
}

impl std::error::Error for StdoutClosed {}

/// Prints a line on stdout.
pub(crate) fn print(line: impl Display) -> anyhow::Result<()> {
    print_bytes(line.to_string().as_bytes())
}

/// Prints a line that need not be UTF-8.
pub(crate) fn print_bytes(line: &[u8]) -> anyhow::Result<()> {
    match io::stdout().write_all(&[line, b"\n"].concat()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(StdoutClosed.into()),
        result => result.context("cannot write to stdout"),
    }
}

/// Prints a value on stdout as one line of JSON.
pub(crate) fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string(value)?)
}

/// Prints a line on stderr. Never waits.
pub(crate) fn log(line: impl Display) {
    log_text(format!("{line}\n"));
}

/// Like [`log`], without the line's end.
pub(crate) fn log_text(text: String) {
    if BACKLOG_BYTES.load(Ordering::Relaxed) > MAX_BACKLOG_BYTES {
        DROPPED_MESSAGES.fetch_add(1, Ordering::Relaxed);
        return;
    }
    BACKLOG_BYTES.fetch_add(text.len(), Ordering::Relaxed);
    let _ = LOGGER.send(Message::Text(text));
}

/// Waits until stderr has taken all that was logged, or has stopped taking anything.
pub(crate) fn drain_log() {
    let mut backlog = BACKLOG_BYTES.load(Ordering::Relaxed);
    if backlog == 0 {
        return;
    }
    let (sender, drained) = mpsc::channel();
    let _ = LOGGER.send(Message::Drained(sender));
    while drained.recv_timeout(DRAIN_PATIENCE).is_err() {
        let before = std::mem::replace(&mut backlog, BACKLOG_BYTES.load(Ordering::Relaxed));
        if backlog >= before {
            return;
        }
    }
}

fn deliver(message: Message) {
    // A failing stderr leaves nowhere to report the failure.
    match message {
        Message::Text(text) => {
            let _ = io::stderr().write_all(text.as_bytes());
            let dropped = DROPPED_MESSAGES.swap(0, Ordering::Relaxed);
            if dropped > 0 {
                let _ = writeln!(io::stderr(), "stderr was blocked: {dropped} messages dropped");
            }
            BACKLOG_BYTES.fetch_sub(text.len(), Ordering::Relaxed);
        }
        Message::Drained(sender) => {
            let _ = sender.send(());
        }
    }
}
