//! The steps of a replay, each with the state that it leaves.

use std::rc::Rc;

use docket_events::{Body, ReviewStarted};
use docket_projections::{Commit, Review, Stored};

use super::code::{Code, CodeFile, Spot};
use super::excerpt::{Hunk, Side, Wanted, hunks};
use super::reader::Reader;
use crate::Result;
use crate::history::replay::Replayed;
use crate::review::patch::TextPatch;
use crate::review::tracer::entries_between;

/// Each step folds those before it again, so a page stops here.
pub const STEPS_MAX: usize = 300;
const MESSAGE_LINES_MAX: usize = 100;

pub struct Moment {
    pub replayed: Replayed,
    /// The reviews so far, as they stood just after this step.
    pub reviews: Vec<Rc<Review>>,
    /// The same for the commits.
    pub commits: Vec<Rc<Commit>>,
    /// For the start of any attempt but the first.
    pub changes: Option<Changes>,
}

/// What the author changed between one attempt and the next.
pub struct Changes {
    pub files: Vec<CodeFile>,
    pub message: Vec<Hunk>,
}

impl Reader<'_> {
    /// `positions` are in fold order.
    pub fn moments(&self, positions: &[u64], code: Code) -> Result<Vec<Moment>> {
        let (mut events, mut moments) = (Vec::<Stored>::new(), Vec::new());
        let (mut reviews, mut commits) = (Vec::new(), Vec::new());
        for position in positions.iter().take(STEPS_MAX) {
            let stored = self.snapshot.event_at(*position)?;
            events.push(stored.clone());
            for review in stored
                .reviews()
                .into_iter()
                .filter_map(|id| Review::fold(id, &events))
            {
                put(&mut reviews, review, |it| it.id);
            }
            // A pull request names all of its commits, which may be no part of this story.
            for id in stored
                .commits()
                .into_iter()
                .filter(|_| !matches!(stored.body, Some(Body::PullRequestImported(_))))
            {
                put(&mut commits, Commit::fold(id, &events), |it| it.id.clone());
            }
            let replayed = Replayed::of(self.snapshot, &stored)?;
            let changes = match (
                &stored.body,
                replayed
                    .attempt
                    .as_ref()
                    .and_then(|it| it.previous.as_ref()),
            ) {
                (Some(Body::ReviewStarted(started)), Some(previous)) => {
                    Some(self.changes(previous, started, code)?)
                }
                _ => None,
            };
            moments.push(Moment {
                replayed,
                reviews: reviews.clone(),
                commits: commits.clone(),
                changes,
            });
        }
        Ok(moments)
    }

    fn changes(&self, previous: &Review, next: &ReviewStarted, code: Code) -> Result<Changes> {
        let (before, spots) = (
            &previous.record.started,
            Vec::from_iter(previous.findings.iter().map(Spot::of)),
        );
        let (old, new) = (
            format!("{}\n", before.text.message.trim_end()),
            format!("{}\n", next.text.message.trim_end()),
        );
        let wanted = Wanted {
            flagged: &[],
            side: Side::New,
            room: &mut { MESSAGE_LINES_MAX },
        };
        Ok(Changes {
            files: self.diff(
                &entries_between(&before.change, &next.change),
                (&spots, Side::Old),
                code,
            )?,
            message: hunks(&TextPatch::between("", &old, &new), [&old, &new], wanted).0,
        })
    }
}

/// Replaces the item that has the same key, or else adds it.
fn put<T, K: PartialEq>(items: &mut Vec<Rc<T>>, item: T, key: impl Fn(&T) -> K) {
    match items.iter_mut().find(|held| key(held) == key(&item)) {
        Some(held) => *held = Rc::new(item),
        None => items.push(Rc::new(item)),
    }
}
