//! Setting up a recording, which one or several systems share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::Serialize;

use super::disk::{self, Health, Storage};
use super::format::{self, Run};
use super::scribe::FileScribe;
use super::topics::View;
use super::writer::Writer;
use crate::journal::Clock;
use crate::time::nanos;
use crate::{BuildError, System, Time, Value};

/// Where a run is recorded, and with what. Its clones share one file.
///
/// The file is created when the first of its systems starts, and closed when the last has ended.
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Shared>>);

pub(super) struct Shared {
    path: PathBuf,
    overwrite: bool,
    pub limit: u64,
    setup: Result<serde_json::Value, String>,
    pub views: Vec<View>,
    /// Takes the place of the file, so that tests can make it fail.
    pub storage: Option<Box<dyn Storage>>,
    pub systems: usize,
    /// How many systems there were when the file was created.
    announced: Option<usize>,
    pub finished: usize,
    pub writer: Option<Writer>,
    pub health: Arc<Health>,
}

impl Recorder {
    /// Records to this file. If it exists, the system does not start.
    pub fn new(path: impl Into<PathBuf>) -> Recorder {
        Recorder(Arc::new(Mutex::new(Shared {
            path: path.into(),
            overwrite: false,
            limit: u64::MAX,
            setup: Ok(serde_json::Value::Null),
            views: Vec::new(),
            storage: None,
            systems: 0,
            announced: None,
            finished: 0,
            writer: None,
            health: Arc::default(),
        })))
    }

    /// Whether a file that exists is replaced.
    pub fn overwrite(self, overwrite: bool) -> Recorder {
        self.lock().overwrite = overwrite;
        self
    }

    /// Closes the file once it has grown beyond this many bytes, and reports that as an error. The run goes on.
    /// The last chunk and the index come on top.
    pub fn limit(self, bytes: u64) -> Recorder {
        self.lock().limit = bytes;
        self
    }

    /// Stores, as JSON, whatever the program needs to build the same systems again for a replay.
    pub fn setup(self, setup: &impl Serialize) -> Recorder {
        self.lock().setup = serde_json::to_value(setup).map_err(|error| error.to_string());
        self
    }

    /// Adds a topic that shows each value of an entry in a form that outside viewers know.
    ///
    /// `convert` runs on the recorder's thread, and a `null` from it is left out. Systems that lack the
    /// entry lack the topic.
    pub fn view<T: Value>(
        self,
        entry: &str,
        topic: &str,
        schema_name: &str,
        schema: serde_json::Value,
        convert: impl Fn(&T, Time) -> serde_json::Value + Send + Sync + 'static,
    ) -> Recorder {
        self.lock().views.push(View::new(entry, topic, schema_name, &schema, convert));
        self
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared {
    fn open(&mut self, system: usize, clock: Clock) -> io::Result<()> {
        match self.announced {
            Some(systems) if system < systems => return Ok(()),
            Some(_) => return Err(io::Error::other("a system joined it after another had started")),
            None if self.systems > format::MAX_SYSTEMS => {
                return Err(io::Error::other(format!("it can hold {} systems", format::MAX_SYSTEMS)));
            }
            None => {}
        }
        let setup =
            self.setup.clone().map_err(|error| io::Error::other(format!("its setup is no JSON: {error}")))?;
        if setup.to_string().len() > format::MAX_VALUE_BYTES {
            return Err(io::Error::other("its setup is larger than 64 MiB"));
        }
        let build = format::this_build().to_owned();
        let storage = match self.storage.take() {
            Some(storage) => storage,
            None => Box::new(disk::create(&self.path, self.overwrite)?),
        };
        self.health.retries_writes.store(clock == Clock::Real, Ordering::Relaxed);
        let date = SystemTime::UNIX_EPOCH.elapsed().ok().filter(|_| clock == Clock::Real);
        let run = Run {
            format_version: format::VERSION,
            build,
            systems: self.systems,
            started_unix_ns: date.map(nanos),
            setup,
        };
        self.writer.insert(Writer::new(storage, self.health.clone())?).write_json(
            format::RUN_TOPIC,
            Time::ZERO,
            &run,
        );
        self.announced = Some(self.systems);
        Ok(())
    }
}

impl<P: AsRef<Path>> From<P> for Recorder {
    fn from(path: P) -> Recorder {
        Recorder::new(path.as_ref())
    }
}

impl System {
    /// Records the run to a path, or with a [`Recorder`]. Needs the feature `record`.
    ///
    /// Systems that share a clock can share a recorder. Give it to all of them before starting any.
    pub fn record(&mut self, recorder: impl Into<Recorder>) {
        let recorder: Recorder = recorder.into();
        let system = {
            let mut shared = recorder.lock();
            shared.systems += 1;
            shared.systems - 1
        };
        self.attach_recorder(Box::new(move |wiring, outbox, incidents, clock| {
            let path = recorder.lock().path.clone();
            let opened = recorder.lock().open(system, clock);
            match opened.and_then(|()| FileScribe::new(recorder, system, wiring, outbox, incidents)) {
                Ok(scribe) => Ok(Box::new(scribe)),
                Err(cause) => Err(BuildError::Recording { path, cause }),
            }
        }));
    }
}
