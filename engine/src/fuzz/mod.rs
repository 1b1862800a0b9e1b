//! What must hold of each parser for any input. `fuzz/` and the mutation tests both check this.
//!
//! A target gives one input to several related parsers, and panics if a property fails.

#![allow(clippy::unwrap_used)]

mod machines;
#[cfg(test)]
mod mutate;
mod reviewing;
mod setting_up;
#[cfg(test)]
mod tests;

/// A target takes an input, and the same as text.
pub fn target(name: &str) -> Option<fn(&[u8], &str)> {
    Some(match name {
        "addresses" => setting_up::addresses,
        "documents" => machines::documents,
        "events" => machines::events,
        "git" => machines::git,
        "messages" => reviewing::messages,
        "reports" => reviewing::reports,
        "reviews" => reviewing::reviews,
        "secrets" => reviewing::secrets,
        "settings" => setting_up::settings,
        "shell" => machines::shell,
        "sources" => reviewing::sources,
        _ => return None,
    })
}
