//! The events that sharing adds: signatures, redactions, and events that are recorded again.

use std::collections::BTreeSet;

use docket_events::log::{Draft, Redactions, SECRET_BYTES_MIN, Secrets};
use docket_events::{
    Actor, ChainSigned, Event, NoText, REDACTED, ReasonText, Replacement, TextRedacted, new,
};

use crate::person::Person;
use crate::{Error, Result};

/// Signs a chain as far as `tip`. `sign` is given the statement, and returns its signature.
pub fn signature(tip: &Event, sign: impl Fn(&str) -> Result<String>) -> Result<Draft> {
    let mut signed = new!(ChainSigned {
        origin: tip.origin,
        seq: tip.seq,
        hash: tip.hash,
        event: tip.id,
        signature: String::new(),
        text: NoText::default(),
    });
    signed.signature = sign(&signed.statement())?;
    Ok(Draft::new(signed))
}

/// Records a redaction, with the texts that replace those which hold its `secrets`.
pub fn redaction(
    _: &Person,
    secrets: Secrets,
    reason: String,
    texts: &[Replacement],
) -> Vec<Draft> {
    let redaction = new!(TextRedacted {
        secrets: secrets.0,
        replacements: Vec::new(),
        text: new!(ReasonText { reason }),
    });
    Redactions::drafts(redaction, texts)
}

/// The secret as given, with either line ending, and as JSON spells it, once and twice over.
pub fn fingerprints(secret: &str) -> Result<Secrets> {
    if secret.chars().count() < SECRET_BYTES_MIN {
        return Err(
            Error::input(format!("the secret is under {SECRET_BYTES_MIN} characters")).with_hint(
                "so short a string would erase innocent words; give more of what surrounds it",
            ),
        );
    }
    if secret.contains(REDACTED) || REDACTED.contains(secret) {
        return Err(
            Error::input(format!("{REDACTED} marks what is already erased"))
                .with_hint("give each part that is left on its own"),
        );
    }
    let escaped = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted
            .get(1..quoted.len() - 1)
            .unwrap_or_default()
            .to_owned()
    };
    let unix = secret.replace("\r\n", "\n");
    let mut spellings = BTreeSet::new();
    // The gate joins the lines of a wrapped response in this way.
    let joined = secret.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let joined = (joined.len() >= SECRET_BYTES_MIN).then_some(joined);
    let forms = [secret.to_owned(), unix.replace('\n', "\r\n"), unix];
    for text in forms.into_iter().chain(joined) {
        spellings.extend([escaped(&escaped(&text)), escaped(&text), text]);
    }
    Ok(Secrets::of(spellings))
}

/// An event of a forked chain, to be recorded as this store's own under the same id.
pub fn reissue(event: Event) -> Result<Draft> {
    let body = event.body().ok_or_else(|| {
        Error::input(format!("this release cannot read event {}", event.id))
            .with_hint("upgrade docket")
    })?;
    let mut actor = Actor::new(event.actor);
    actor.agent = event.agent;
    Ok(Draft {
        id: event.id,
        at: Some(event.at),
        actor: Some(actor),
        body,
    })
}
