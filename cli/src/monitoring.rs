//! The socket of a run on the real clock.

use std::path::PathBuf;

use taktboard::{System, monitor};

use crate::console;

/// Lets `takt top`, `takt param` and `--view` attach. The run goes on without them if there is no place for it.
pub(crate) fn offer_socket(system: &mut System, name: &str) -> Option<PathBuf> {
    let tell = |cause: &std::io::Error| {
        console::log(format_args!("`takt top` and --view cannot attach to this run: {cause}"))
    };
    let socket = monitor::default_socket(name).inspect_err(tell).ok()?;
    system.monitor(&socket);
    Some(socket)
}
