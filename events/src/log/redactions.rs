//! A text that differs from its digest is sound only if a redaction authorizes it ("vouches for"
//! it) by naming the event's hash and the digest of the new text.

use std::collections::HashSet;

use super::chains::ChainLink;
use super::{Draft, Fault, Secrets};
use crate::{Body, Digest, Event, Replacement, TextRedacted};

/// Keeps each vouching event far below the limit on an event's size.
const REPLACEMENTS_PER_EVENT: usize = 10_000;
/// Each costs a pass over every text, so any more in one event are ignored.
const FINGERPRINTS_MAX: usize = 16;

/// What a set of redactions asks for and allows.
#[derive(Clone, Debug, Default)]
pub struct Redactions {
    /// What to erase.
    pub secrets: Secrets,
    /// Pairs of an event's hash and the digest of a text that may replace its own.
    authorized: HashSet<(Digest, Digest)>,
}

impl Redactions {
    /// Takes in one more.
    pub fn add(&mut self, redaction: &TextRedacted) {
        self.secrets
            .0
            .extend(redaction.secrets.iter().take(FINGERPRINTS_MAX).cloned());
        let replacements = redaction.replacements.iter();
        (self.authorized).extend(replacements.map(|new| (new.hash, new.text_digest)));
    }

    /// Whether the event with this hash may have the text with this digest.
    pub fn authorizes(&self, hash: Digest, text_digest: Digest) -> bool {
        self.authorized.contains(&(hash, text_digest))
    }

    /// The events that vouch for whichever of these replacements nothing vouches for yet.
    pub fn follow_ups(&self, mut replacements: Vec<Replacement>) -> Vec<Draft> {
        replacements.retain(|new| !self.authorizes(new.hash, new.text_digest));
        let reason = "an earlier redaction applies to these events too".to_owned();
        let redaction = TextRedacted {
            secrets: Vec::new(),
            replacements: Vec::new(),
            text: crate::ReasonText { reason },
        };
        match replacements.is_empty() {
            true => Vec::new(),
            false => Self::drafts(redaction, &replacements),
        }
    }

    /// A redaction with its replacements, in as many events as they need.
    pub fn drafts(mut redaction: TextRedacted, replacements: &[Replacement]) -> Vec<Draft> {
        let mut chunks = replacements.chunks(REPLACEMENTS_PER_EVENT);
        let first = chunks.next().unwrap_or_default();
        let draft = |chunk: &[Replacement]| {
            redaction.replacements = chunk.to_vec();
            let draft = Draft::new(redaction.clone());
            redaction.secrets.clear();
            draft
        };
        [first].into_iter().chain(chunks).map(draft).collect()
    }
}

/// Checks that each erased text in a run of events has its redaction, before or after it.
#[derive(Default)]
pub(super) struct ErasureCheck {
    redactions: Redactions,
    erased: Vec<(u64, ChainLink)>,
}

impl ErasureCheck {
    /// `number` is how an error names the event.
    pub fn observe(&mut self, number: u64, link: &ChainLink, line: &str) {
        if link.erased.is_some() {
            self.erased.push((number, *link));
        }
        if link.is_redaction
            && let Ok(event) = Event::parse(line.to_owned())
            && let Some(Body::TextRedacted(redaction)) = event.body()
        {
            self.redactions.add(&redaction);
        }
    }

    /// The first erased text that none of the run's own redactions authorizes.
    pub fn first_unauthorized(&self) -> Option<(u64, Fault)> {
        self.first_unauthorized_by(&self.redactions)
    }

    /// The first erased text that none of `redactions` authorizes.
    pub fn first_unauthorized_by(&self, redactions: &Redactions) -> Option<(u64, Fault)> {
        let is_authorized = |link: &ChainLink| {
            (link.erased).is_some_and(|text| redactions.authorizes(link.hash, text))
        };
        let (number, link) = self.erased.iter().find(|(_, link)| !is_authorized(link))?;
        Some((*number, Fault::Text { id: link.id }))
    }
}
