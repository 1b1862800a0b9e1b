//! Checks on the reasons and names that people type.

use docket_events::Digest;

use crate::{Error, Result};

/// The longest commit message or reason.
pub const MESSAGE_BYTES_MAX: usize = 1 << 20;
const NAME_BYTES_MAX: usize = 1000;

/// A reason must say something, though nobody judges what.
pub fn checked_reason(reason: &str) -> Result<String> {
    match reason.trim() {
        "" => Err(Error::input("the reason is empty").with_hint("say why, with -m")),
        long if long.len() > MESSAGE_BYTES_MAX => Err(Error::input(format!(
            "the reason is over {} MiB",
            MESSAGE_BYTES_MAX >> 20
        ))),
        reason => Ok(reason.to_owned()),
    }
}

/// What a caller's reference is known by.
pub fn reference_digest(reference: Option<&str>) -> Result<Option<Digest>> {
    reference
        .map(|reference| checked_name("the reference", reference).map(Digest::of))
        .transpose()
}

pub fn checked_name<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    let name = name.trim();
    if name.is_empty() || name.len() > NAME_BYTES_MAX || name.contains(['\0', '\n']) {
        return Err(Error::input(format!(
            "{what} must be one line of 1 to {NAME_BYTES_MAX} bytes"
        )));
    }
    Ok(name)
}
