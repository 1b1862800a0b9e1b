//! What was said on a pull request on Gitea or Forgejo.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::api::Forge;
use super::pull::{Comment, Pull, Resolution, Thread, Verdict};
use super::wire::{self, Posted, Submitted, User};
use crate::Result;
use crate::review::reported::Place;

/// A server's pages are taken to hold at least this many items.
const PAGE_ITEMS_MIN: usize = 10;

/// Its `commit_id` is the one that blame names. The head that was commented on is its review's.
#[derive(Deserialize)]
struct Inline {
    #[serde(flatten)]
    posted: Posted,
    path: String,
    /// The line after the change, or else 0.
    position: Option<u32>,
    /// The line before the change, or else 0.
    original_position: Option<u32>,
    resolver: Option<User>,
}

pub fn read(forge: &Forge, pull: &mut Pull, warn: &dyn Fn(&str)) -> Result<()> {
    let (path, mut comments) = (format!("pulls/{}/reviews", pull.number), Vec::new());
    for submitted in forge.list::<Submitted>(&path, 0)?? {
        let is_official = submitted.official == Some(true);
        let Some(mut review) = submitted.review() else {
            continue;
        };
        // Only an administrator's token may ask who can write. Any can see whose approvals count.
        review.is_by_writer = is_official;
        let inline: Option<Vec<Inline>> =
            forge.get(&format!("{path}/{}/comments", review.id))??;
        for it in inline.into_iter().flatten() {
            let comment = Comment {
                requests_changes: review.verdict == Verdict::RequestsChanges,
                head: review.head.clone(),
                place: Some(Place {
                    path: it.path.clone(),
                    line: it.position.filter(|line| *line > 0),
                    end_line: None,
                }),
                ..it.posted.comment()
            };
            comments.push((
                (it.path, it.position, it.original_position),
                comment,
                it.resolver,
            ));
        }
        pull.reviews.push(review);
    }
    // The timeline counts the inline comments in its pages, but leaves them out.
    let events = wire::events(
        forge,
        pull,
        ("timeline", comments.len() / PAGE_ITEMS_MIN),
        warn,
    )?;
    for review in &mut pull.reviews {
        review.is_in_doubt |= events
            .iter()
            .any(|it| it["type"] == "change_target_branch" && wire::is_after(it, review));
    }
    comments.sort_by_key(|(_, comment, _)| comment.id);
    let mut threads = BTreeMap::new();
    for (place, comment, resolver) in comments {
        let thread = threads.entry(place).or_insert_with(|| Thread {
            comments: Vec::new(),
            is_joined_by_place: true,
            resolution: resolver.map_or(Resolution::Unresolved, |it| {
                Resolution::By(wire::account(Some(it)))
            }),
        });
        thread.comments.push(comment);
    }
    pull.threads = threads.into_values().collect();
    Ok(())
}
