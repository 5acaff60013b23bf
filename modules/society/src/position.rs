//! Places in a text, and errors that name one.

use std::fmt::{self, Display};

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
}

impl Position {
    pub(crate) fn of(text: &[u8], offset: usize) -> Self {
        let before = &text[..offset.min(text.len())];
        let start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        Self {
            line: 1 + before.iter().filter(|&&byte| byte == b'\n').count(),
            column: 1 + String::from_utf8_lossy(&before[start..]).chars().count(),
        }
    }
}

impl Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}, column {}", self.line, self.column)
    }
}

/// Why a message, term, rule or protocol could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: {cause}")]
#[non_exhaustive]
pub struct SyntaxError {
    /// Where.
    pub position: Position,
    /// What is wrong there.
    pub cause: String,
}

impl SyntaxError {
    pub(crate) fn at(text: impl AsRef<[u8]>, offset: usize, cause: impl Display) -> Self {
        Self { position: Position::of(text.as_ref(), offset), cause: cause.to_string() }
    }
}

/// Input as an error quotes it: short, and without characters that would drive a terminal.
pub(crate) fn excerpt(text: impl AsRef<[u8]>) -> String {
    const MOST_BYTES: usize = 60;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(MOST_BYTES)]);
    let visible = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    let shown: String = shown.chars().map(visible).collect();
    format!("`{shown}{}`", if text.len() > MOST_BYTES { "..." } else { "" })
}
