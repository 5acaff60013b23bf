//! Copies what is intact in a damaged recording into a whole, indexed file.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use super::disk::{self, Health};
use super::messages::Messages;
use super::writer::Writer;
use super::{Damage, Event, ReadError, Recording};
use crate::Time;

/// What [`recover`] kept and lost.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovered {
    /// The time of the last tick that was kept.
    pub until: Time,
    /// Whether the run's end was lost.
    pub lacks_end: bool,
    /// What was wrong with the original, if anything.
    pub damage: Option<Damage>,
}

/// Why no usable file was written.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum RecoverError {
    /// The original cannot be read, or holds no tick.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The copy cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The copy.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
}

crate::errors::debug_as_display!(RecoverError);

/// Writes all whole chunks before the damage in `original` to `copy`. The original is never altered.
pub fn recover(
    original: impl AsRef<Path>,
    copy: impl AsRef<Path>,
    overwrite: bool,
) -> Result<Recovered, RecoverError> {
    let (original, copy) = (original.as_ref(), copy.as_ref());
    let recovered = survey(original)?;
    let unwritable = |cause: io::Error| RecoverError::Write { path: copy.to_owned(), cause };
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    if identity(original) == identity(copy) {
        return Err(unwritable(io::Error::other("it is the original")));
    }
    let health = Arc::new(Health::default());
    let file = disk::create(copy, overwrite).map_err(unwritable)?;
    let mut writer = Writer::new(Box::new(file), health.clone()).map_err(unwritable)?;
    writer.max_indexed_chunks = usize::MAX;
    copy_messages(&mut Messages::open(original)?, &mut writer)?;
    writer.close();
    health.error().map_or(Ok(recovered), |error| Err(unwritable(io::Error::other(error))))
}

fn survey(original: &Path) -> Result<Recovered, ReadError> {
    let mut recording = Recording::open(original)?;
    let (mut until, mut ends) = (None, 0);
    while let Some((_, event)) = recording.next_event()? {
        match event {
            Event::Tick { at, .. } => until = until.max(Some(at)),
            Event::Ended { .. } => ends += 1,
            _ => {}
        }
    }
    let until = until.ok_or_else(|| ReadError::new(original, "it holds no whole chunk with a tick in it"))?;
    Ok(Recovered { until, lacks_end: ends != recording.layouts().len(), damage: recording.damage().cloned() })
}

fn copy_messages(messages: &mut Messages, writer: &mut Writer) -> Result<(), ReadError> {
    let mut copies = BTreeMap::new();
    while let Some(message) = messages.next()? {
        let copy = *copies.entry(message.channel).or_insert_with(|| {
            let channel = &messages.channels[&message.channel];
            let schema =
                messages.schemas.get(&channel.schema).map(|(name, text)| (name.as_str(), text.as_slice()));
            writer.channel(&channel.topic, &channel.encoding, schema, channel.system)
        });
        writer.write(copy, Time::from_nanos(message.at_ns), &message.data);
    }
    Ok(())
}

impl fmt::Display for Recovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.damage {
            Some(damage) => writeln!(f, "{damage}")?,
            None => writeln!(f, "the file has no damage")?,
        }
        if self.lacks_end {
            write!(f, "kept the run up to {}; whatever happened after that is lost", self.until)
        } else {
            write!(f, "kept the whole run, to its last tick at {}", self.until)
        }
    }
}
