//! Turns what was decided into the line that is stored.

use std::borrow::Cow;

use chrono::{DateTime, Datelike, Utc};
use serde_json::Value;
use uuid::Uuid;

use super::chains::{ChainLink, Chains};
use super::{EVENT_BYTES_MAX, LogError, Secrets};
use crate::canonical::{self, INTEGER_MAX};
use crate::{Actor, Body, Digest, Malformed, timestamp};

/// Hides credentials in a piece of free text.
pub(super) type Mask = fn(&str) -> Cow<'_, str>;

/// An event that has no place in the log yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    /// The id that it will have, so that others in its batch can cite it.
    pub id: Uuid,
    /// When it happened; `None` is the time of the append.
    pub at: Option<DateTime<Utc>>,
    /// Who acted, if not whoever appends it.
    pub actor: Option<Actor>,
    /// What it says.
    pub body: Body,
}

impl Draft {
    /// A draft with a fresh id, happening now.
    pub fn new(body: impl Into<Body>) -> Self {
        Self {
            id: Uuid::new_v4(),
            at: None,
            actor: None,
            body: body.into(),
        }
    }

    /// Sets when it happened.
    #[must_use]
    pub fn at(self, at: Option<DateTime<Utc>>) -> Self {
        Self { at, ..self }
    }

    /// Writes it as the next event of `origin`, and extends `chains` with it.
    pub(super) fn encode_next(
        &self,
        actor: &Actor,
        mask: Mask,
        secrets: &Secrets,
        origin: Uuid,
        chains: &mut Chains,
    ) -> Result<String, LogError> {
        let kind = self.body.kind();
        let unrecordable = |source| LogError::Unrecordable { kind, source };
        let actor = self.actor.as_ref().unwrap_or(actor);
        let encoded = self.encode(actor, mask, secrets, origin, chains);
        let (line, link) = encoded.map_err(|cause| unrecordable(cause.into()))?;
        if line.len() > EVENT_BYTES_MAX {
            let bytes = line.len();
            return Err(LogError::EventTooLarge { kind, bytes });
        }
        let extended = chains.extend(&link);
        extended.map_err(|fault| unrecordable(fault.into()))?;
        Ok(line)
    }

    fn encode(
        &self,
        actor: &Actor,
        mask: Mask,
        secrets: &Secrets,
        origin: Uuid,
        chains: &Chains,
    ) -> Result<(String, ChainLink), Malformed> {
        let at = self.at.unwrap_or_else(Utc::now);
        if !(0..=9999).contains(&at.year()) {
            return Err(Malformed::new("its time is outside the years 0 to 9999"));
        }
        if chains.clock >= INTEGER_MAX {
            return Err(Malformed::new("the log's clock has reached 2^53"));
        }
        let (data, mut text) = self.body.encode()?;
        secrets.erase_within(&mut text);
        mask_strings(&mut text, mask);
        if let Some(text) = text.as_object_mut() {
            text.insert("salt".into(), Uuid::new_v4().simple().to_string().into());
        }
        let (data, text) = (canonical::from_value(&data)?, canonical::from_value(&text)?);

        let tip = chains.tip(origin);
        let (id, seq, clock, prev) = (self.id, tip.seq + 1, chains.clock + 1, tip.hash);
        // The members in sorted order, cut where `hash` and `text` go.
        let start = format!(
            r#"{{"actor":{},"agent":{},"at":"{}","clock":{clock},"critical":{},"data":"#,
            serde_json::to_string(&actor.email)?,
            serde_json::to_string(&actor.agent)?,
            timestamp(at),
            self.body.is_critical(),
        );
        let between = format!(r#","id":"{id}","origin":"{origin}","prev":"{prev}","seq":{seq}"#);
        let after = format!(
            r#","text_digest":"{}","type":"{}","version":{}}}"#,
            Digest::of(&text),
            self.body.kind(),
            self.body.version(),
        );
        let hash = Digest::of_parts([&start, &data, &between, &after]);
        let cut = format!(r#","hash":"{hash}"{between},"text":"#);
        let line = [start, data, cut, text, after].concat();
        let link = ChainLink {
            id,
            origin,
            seq,
            clock,
            prev,
            hash,
            erased: None,
            is_redaction: matches!(self.body, Body::TextRedacted(_)),
        };
        Ok((line, link))
    }
}

fn mask_strings(value: &mut Value, mask: Mask) {
    match value {
        Value::String(text) => {
            let masked = mask(text);
            if masked != text.as_str() {
                *text = masked.into_owned();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, mask)),
        Value::Object(members) => members
            .values_mut()
            .for_each(|item| mask_strings(item, mask)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
