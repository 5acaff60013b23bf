//! The directory of recorded runs, and its quota.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::config::Recording;

/// One run's file among the others.
pub struct Run {
    path: PathBuf,
    number: u64,
    settings: Recording,
}

impl Run {
    /// Makes room, and creates an empty `run-NUMBER.mcap`. A vehicle's clock may be wrong, so age goes by number.
    pub fn begin(settings: &Recording) -> io::Result<Self> {
        fs::create_dir_all(&settings.directory)?;
        let mut number = runs(&settings.directory)?.last().map_or(1, |last| last.0.saturating_add(1));
        let path = loop {
            let path = settings.directory.join(format!("run-{number:06}.mcap"));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && number < u64::MAX => {
                    number += 1
                }
                created => break created.map(|_| path)?,
            }
        };
        let run = Self { path, number, settings: settings.clone() };
        run.evict()?;
        Ok(run)
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The quota of all runs together.
    pub fn quota_bytes(&self) -> u64 {
        self.settings.quota_mb * 1_000_000
    }

    /// Deletes earlier runs, oldest first, until all fit the quota. A file that was renamed is left alone.
    pub fn evict(&self) -> io::Result<()> {
        let runs = runs(&self.settings.directory)?;
        let mut used: u64 = runs.iter().map(|run| run.2).sum();
        for (_, path, bytes) in runs.into_iter().filter(|run| run.0 < self.number) {
            if used > self.quota_bytes() {
                fs::remove_file(path)?;
                used -= bytes;
            }
        }
        Ok(())
    }
}

/// The latest run that was recorded, if there is one.
pub fn latest(settings: &Recording) -> Option<PathBuf> {
    runs(&settings.directory).ok()?.pop().map(|run| run.1)
}

/// Each run's number, file and size, oldest first.
fn runs(directory: &Path) -> io::Result<Vec<(u64, PathBuf, u64)>> {
    let run = |entry: fs::DirEntry| {
        let number = entry.file_name().to_str()?.strip_prefix("run-")?.strip_suffix(".mcap")?.parse().ok()?;
        Some((number, entry.path(), entry.metadata().ok().filter(fs::Metadata::is_file)?.len()))
    };
    let mut runs: Vec<_> = fs::read_dir(directory)?.flatten().filter_map(run).collect();
    runs.sort();
    Ok(runs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_runs_go_first_and_other_files_stay() {
        let directory = tempfile::tempdir().unwrap();
        let grow = |path: &Path, mb: u64| File::create(path).unwrap().set_len(mb * 1_000_000).unwrap();
        for name in ["run-000009.mcap", "run-000010.mcap", "run-000011.mcap", "run-000001-crash.mcap"] {
            grow(&directory.path().join(name), 4);
        }
        let numbers = || runs(directory.path()).unwrap().iter().map(|run| run.0).collect::<Vec<_>>();
        let run = Run::begin(&Recording { directory: directory.path().into(), quota_mb: 10 }).unwrap();
        assert_eq!(numbers(), [10, 11, 12]);
        grow(run.path(), 11);
        run.evict().unwrap();
        assert_eq!(numbers(), [12]);
        assert!(directory.path().join("run-000001-crash.mcap").exists());
    }
}
