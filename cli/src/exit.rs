//! How a command ends.

use std::process::ExitCode;

use crate::console::{self, StdoutClosed};

/// The end of a command that could do its work. An `Err` in its place is bad input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Success = 0,
    /// The run missed its aim.
    Missed = 1,
    /// Some input was bad, and the command has already said which.
    BadInput = 2,
}

/// Prints the error, if any, and gives stderr a moment to drain.
pub(crate) fn conclude(result: anyhow::Result<Exit>) -> ExitCode {
    let exit = match result {
        Ok(exit) => exit,
        // The reader has all it wants, as in `takt ... | head`.
        Err(error) if error.is::<StdoutClosed>() => Exit::Success,
        Err(error) => {
            console::log(format_args!("error: {error:#}"));
            Exit::BadInput
        }
    };
    console::drain_log();
    ExitCode::from(exit as u8)
}
