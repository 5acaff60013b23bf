//! Shows what a Taktboard system does or did.
//!
//! This crate serves the `takt` command. Its interface may change with any release.
#![doc(hidden)]

pub mod export;
mod fields;
pub mod foxglove;
pub mod graph;
pub mod live;
pub mod report;
mod span;
mod text;
pub mod top;

pub use span::Span;
pub use text::{spreadsheet_text, terminal_text};

/// The style sheet of every page that `takt` writes.
pub const PAGE_STYLE: &str = include_str!("page.css");
