//! Ids as they are shown. Every command takes them back in this form.

pub fn short_commit(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}

/// For an event, and so for a review, a finding or a call.
pub fn short_id(id: impl ToString) -> String {
    id.to_string().chars().take(8).collect()
}
