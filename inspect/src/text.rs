//! Keeps users' text from being taken for anything else.

/// A cell that no spreadsheet takes for a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

/// At most `width` characters, none of which steers a terminal.
pub fn terminal_text(text: &str, width: usize) -> String {
    let is_cut = text.chars().nth(width).is_some();
    let kept = text.chars().take(if is_cut { width.saturating_sub(1) } else { width });
    kept.map(|letter| if letter.is_control() { ' ' } else { letter }).chain(is_cut.then_some('…')).collect()
}
