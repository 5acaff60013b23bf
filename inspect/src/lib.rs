//! Shows what a Taktboard system does or did.
//!
//! This crate serves the `takt` command. Its interface may change with any release.

mod text;

pub use text::spreadsheet_text;

/// The style sheet of every page that `takt` writes.
pub const PAGE_STYLE: &str = include_str!("page.css");
