//! Sample events, folded before they reach the log, for the rules that decide on a state.

use docket_events::log::Draft;
use docket_events::{Change, Digest, timestamp};
use docket_projections::{Commit, Review, Stored};
use serde_json::json;
use uuid::Uuid;

use crate::audit::decide::{Assessment, Facts};
use crate::{Error, Result};

/// The drafts as a log would hold them after its first `before` events, though in no chain.
pub fn stored(drafts: &[Draft], before: u64) -> Result<Vec<Stored>> {
    let store = |(seq, draft): (u64, &Draft)| {
        let (body, actor, zeros) = (&draft.body, draft.actor.as_ref(), Digest::default());
        let (data, text) = body.encode().map_err(Error::bug)?;
        let line = json!({
            "actor": actor.map(|it| &it.email), "agent": actor.map(|it| &it.agent),
            "at": draft.at.map(timestamp), "clock": seq, "critical": body.is_critical(),
            "data": data, "hash": zeros, "id": draft.id, "origin": Uuid::nil(), "prev": zeros,
            "seq": seq, "text": text, "text_digest": zeros, "type": body.kind(),
            "version": body.version(),
        });
        Ok(Stored::parse(seq, line.to_string())?)
    };
    (before + 1..).zip(drafts).map(store).collect()
}

/// What `drafts` show of the commit `id`, which makes `change`.
pub fn assess(drafts: &[Draft], id: &str, change: &Change) -> Result<Assessment> {
    let events = stored(drafts, 0)?;
    let reviews = events.iter().filter(|it| it.review() == Some(it.event.id));
    let reviews = reviews.filter_map(|it| Review::fold(it.event.id, &events));
    let mut assessment = Assessment::of(Facts {
        record: Commit::fold(id, &events),
        in_git: None,
        reviews: Vec::from_iter(reviews.filter(|it| it.record.started.change.diff == change.diff)),
    });
    assessment.change = change.clone();
    Ok(assessment)
}
