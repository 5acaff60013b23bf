//! Reads the files that users write.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use crate::Position;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", .path.display())]
#[non_exhaustive]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: io::Error,
}

/// The bytes of a file of at most `limit` bytes. One with a byte-order mark is turned into UTF-8.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, FileError> {
    let failed = |cause| FileError { path: path.into(), cause };
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)).map_err(failed)?;
    if bytes.len() > limit {
        return Err(failed(io::Error::other(format!("the file is longer than the limit of {limit} bytes"))));
    }
    Ok(match Encoding::for_bom(&bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => bytes.split_off(mark),
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    })
}

pub(crate) fn read_text(path: &Path, limit: usize) -> Result<String, FileError> {
    String::from_utf8(read_bytes(path, limit)?).map_err(|error| {
        let position = Position::of(error.as_bytes(), error.utf8_error().valid_up_to());
        FileError {
            path: path.into(),
            cause: io::Error::other(format!("{position}: the text is not UTF-8: save it as that")),
        }
    })
}
