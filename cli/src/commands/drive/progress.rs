//! The file from which an interrupted batch resumes: a heading, then a JSON line for each finished scenario.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::job::Finished;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Heading {
    format: u32,
    settings: Value,
}

#[derive(Serialize, Deserialize)]
struct Line<F> {
    fingerprint: String,
    finished: F,
}

pub(super) struct Progress {
    path: PathBuf,
    file: File,
    earlier: BTreeMap<String, Finished>,
}

impl Progress {
    /// Opens the file beside `csv`. It can be resumed only with the `settings` that it was begun with.
    pub fn open(csv: &Path, settings: Value, resume: bool) -> anyhow::Result<Self> {
        let path = csv.with_added_extension("progress");
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let mut progress = Self { path, file, earlier: BTreeMap::new() };
        progress.take_up(settings, resume).with_context(|| progress.path.display().to_string())?;
        Ok(progress)
    }

    fn take_up(&mut self, settings: Value, resume: bool) -> anyhow::Result<()> {
        // A cluster's file system may have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = self.file.try_lock() {
            bail!("another batch is using it: give each batch a --csv file of its own");
        }
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes)?;
        // An interruption can leave the last line unfinished.
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let (Some(first), true) = (lines.next(), lines.clone().next().is_some()) else {
            self.cut_at(0)?;
            return self.append(&Heading { format: FORMAT, settings });
        };
        ensure!(resume, "an interrupted batch left this: add --resume to go on, or delete it to start again");
        let heading: Heading = serde_json::from_slice(first).context("line 1 is damaged")?;
        ensure!(heading.format == FORMAT, "it has format {}, and this takt reads {FORMAT}", heading.format);
        let mut before = heading.settings.as_object().into_iter().flatten();
        if let Some((name, was)) = before.find(|(name, was)| settings[name] != **was) {
            bail!("the batch was begun with `{name}` as {was}, and now it is {}", settings[name]);
        }
        let mut intact = first.len();
        for text in lines {
            let Ok(line) = serde_json::from_slice::<Line<Finished>>(text) else { break };
            self.earlier.insert(line.fingerprint, line.finished);
            intact += text.len();
        }
        self.cut_at(intact as u64)
    }

    /// What an earlier run found for this input.
    pub fn take(&mut self, fingerprint: &str) -> Option<Finished> {
        self.earlier.remove(fingerprint)
    }

    pub fn add(&mut self, fingerprint: String, finished: &Finished) -> anyhow::Result<()> {
        let line = Line { fingerprint, finished };
        self.append(&line).with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn remove(self) -> anyhow::Result<()> {
        fs::remove_file(&self.path).with_context(|| format!("cannot remove {}", self.path.display()))
    }

    fn cut_at(&mut self, length: u64) -> anyhow::Result<()> {
        self.file.set_len(length)?;
        self.file.seek(SeekFrom::Start(length))?;
        Ok(())
    }

    fn append(&mut self, line: &impl Serialize) -> anyhow::Result<()> {
        Ok(self.file.write_all((serde_json::to_string(line)? + "\n").as_bytes())?)
    }
}
