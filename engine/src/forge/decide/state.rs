//! The pull request itself: its commits, its conversation and its merge.

use chrono::SecondsFormat;
use docket_events::log::Draft;
use docket_events::{Digest, PullRequestImported, PullRequestText, ThreadKind, ThreadStep, new};

use crate::forge::pull::{Account, MARKER, Pull, Review, Time, Verdict};
use crate::text::mask;

/// Each state repeats the conversation, so it keeps only the latest comments, and the start of each.
const COMMENTS_MAX: usize = 200;
const TEXT_CHARS_MAX: usize = 1000;

pub fn approval_reference(pull: &Pull, review: &Review) -> Digest {
    Digest::of(pull.reference("review", review.id))
}

/// Records it, unless it is as it was `last`. `commits` come parents first.
pub fn state(
    pull: &Pull,
    commits: Vec<String>,
    last: Option<&PullRequestImported>,
) -> Option<Draft> {
    let time = |at: Time| at.map(|at| at.to_rfc3339_opts(SecondsFormat::Secs, true));
    // Masking comes first, since half a secret is not recognised.
    let clipped = |text: &str| String::from_iter(mask(text).chars().take(TEXT_CHARS_MAX));
    let step = |by: &Account, at: Time, kind, commit: Option<String>, reference| {
        new!(ThreadStep {
            kind,
            by: by.login.clone(),
            name: None,
            at: time(at),
            stale: kind != ThreadKind::Comment
                && commit.as_ref().is_some_and(|it| *it != pull.head),
            commit,
            reference,
        })
    };
    let remarks = pull
        .remarks
        .iter()
        .filter(|it| !it.body.starts_with(MARKER));
    let mut comments =
        Vec::from_iter(remarks.chain(pull.threads.iter().flat_map(|it| &it.comments)));
    comments.sort_by_key(|it| (it.at, it.id));
    let latest = comments
        .iter()
        .skip(comments.len().saturating_sub(COMMENTS_MAX));
    let mut steps = Vec::from_iter(latest.map(|it| {
        (
            step(&it.by, it.at, ThreadKind::Comment, None, None),
            clipped(&it.body),
        )
    }));
    for review in &pull.reviews {
        let kind = match (review.verdict, review.is_dismissed) {
            (Verdict::Approves, false) => ThreadKind::Approved,
            (Verdict::RequestsChanges, false) => ThreadKind::ChangesRequested,
            _ if review.body.is_empty() => continue,
            _ => ThreadKind::Comment,
        };
        let reference = (kind == ThreadKind::Approved).then(|| approval_reference(pull, review));
        steps.push((
            step(&review.by, review.at, kind, review.head.clone(), reference),
            clipped(&review.body),
        ));
    }
    steps.sort_by(|(a, _), (b, _)| a.at.cmp(&b.at));
    let ((thread, thread_text), merge) = (steps.into_iter().unzip(), pull.merge.as_ref());
    let [additions, deletions, changed_files] = pull.size.map(|it| it.map(u64::from));
    let mut request = new!(PullRequestImported {
        number: pull.number,
        digest: Digest::default(),
        state: pull.state.to_owned(),
        author: pull.author.login.clone(),
        head: Some(pull.head.clone()),
        commits,
        additions,
        deletions,
        changed_files,
        merged_at: merge.and_then(|it| time(it.at)),
        merged_by: merge.and_then(|it| it.by.login.clone()),
        merged_by_bot: merge.is_some_and(|it| it.by.is_bot),
        merge_commit: merge.and_then(|it| it.commit.clone()),
        thread,
        text: new!(PullRequestText {
            title: clipped(&pull.title),
            url: pull.url.clone(),
            body: clipped(&pull.body),
            thread: thread_text,
        }),
    });
    request.digest = Digest::of(serde_json::json!([request, request.text]).to_string());
    last.is_none_or(|last| last.digest != request.digest)
        .then(|| Draft::new(request))
}
