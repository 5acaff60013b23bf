//! Modules in processes of their own: in Python, in C, or in Rust that may crash.
//!
//! The board stays in the main process, and no memory is shared. A worker thread there sends the module its snapshot
//! through a pipe, and checks each part of the answer as it fills in the modification. So to the control unit a
//! process is one more module, and deadlines, verdicts, escalation and the journal are the same.
//!
//! ```no_run
//! use taktboard::process::{Parent, Process};
//! # fn build() -> taktboard::System { unimplemented!() }
//!
//! let mut system = build();
//! if std::env::args().any(|argument| argument == "--module") {
//!     system.serve(Parent::connect()?);
//! }
//! let planner = system.find_module("planner").unwrap();
//! system.configure(planner).process(Process::new(std::env::current_exe()?).arg("--module"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod answer;
mod channel;
mod child;
mod connection;
mod parent;
mod pipe;
mod protocol;
mod proxy;
mod request;
mod spawn;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

pub(crate) use child::{Child, Seat};
pub use parent::Parent;
pub(crate) use proxy::proxy;

/// How to start a module's process. It has its parent's environment, stdin, stdout and stderr.
#[derive(Debug, Clone, Default)]
pub struct Process {
    /// The program first.
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    directory: Option<PathBuf>,
    /// The pipes for requests and for answers, if somebody else runs the module.
    pipes: Option<[PathBuf; 2]>,
    setup: Vec<u8>,
    memory_limit: Option<u64>,
    has_spare: bool,
}

impl Process {
    /// A program, which is looked for on the `PATH` unless it has a slash.
    pub fn new(program: impl Into<OsString>) -> Process {
        Process { arguments: vec![program.into()], ..Process::default() }
    }

    /// No process is started, and none can be killed: somebody already listens at these pipes.
    #[doc(hidden)]
    pub fn attached(requests: PathBuf, answers: PathBuf) -> Process {
        Process { pipes: Some([requests, answers]), ..Process::default() }
    }

    /// Adds an argument.
    pub fn arg(mut self, argument: impl Into<OsString>) -> Process {
        self.arguments.push(argument.into());
        self
    }

    /// Sets a variable of its environment.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Process {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Its working directory, in which a relative path of the program is resolved too.
    pub fn directory(self, directory: impl Into<PathBuf>) -> Process {
        Process { directory: Some(directory.into()), ..self }
    }

    /// Bytes that it gets before anything else, such as its settings.
    pub fn setup(self, setup: impl Into<Vec<u8>>) -> Process {
        Process { setup: setup.into(), ..self }
    }

    /// On the real clock, it is ended as by a crash within 20 ms of having more resident memory than this.
    pub fn memory_limit(self, bytes: u64) -> Process {
        Process { memory_limit: Some(bytes), ..self }
    }

    /// Keeps a second process started, which takes over at once at a restart.
    pub fn spare(self) -> Process {
        Process { has_spare: true, ..self }
    }
}
