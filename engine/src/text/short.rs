//! Ids and texts as they are shown. Every command takes an id back in this form.

const LINE_CHARS_MAX: usize = 300;

pub fn short_commit(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}

/// For an event, and so for a review, a finding or a call.
pub fn short_id(id: impl ToString) -> String {
    id.to_string().chars().take(8).collect()
}

/// A text of any length, as one short line.
pub fn on_one_line(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(LINE_CHARS_MAX) {
        Some((end, _)) => format!("{}…", line.split_at(end).0),
        None => line,
    }
}
