//! Keeps users' text from being taken for anything else.

/// A cell that no spreadsheet takes for a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}
