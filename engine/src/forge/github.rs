//! What was said on a pull request on GitHub.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Answer, Forge, PAGES_MAX};
use super::pull::{Account, Comment, Pull, Resolution, Thread, Verdict};
use super::wire::{self, Posted, Submitted};
use crate::review::reported::Place;
use crate::{Error, Result};

/// Only GraphQL says whether a thread is resolved.
const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) { \
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { \
    reviewThreads(first: 100, after: $after) { pageInfo { hasNextPage endCursor } \
    nodes { isResolved resolvedBy { login } comments(first: 1) { nodes { id } } } } } } }";

/// The `original_` fields stay as they were when the thread is outdated.
#[derive(Deserialize)]
struct Inline {
    #[serde(flatten)]
    posted: Posted,
    node_id: Option<String>,
    in_reply_to_id: Option<u64>,
    pull_request_review_id: Option<u64>,
    path: Option<String>,
    subject_type: Option<String>,
    side: Option<String>,
    start_side: Option<String>,
    original_commit_id: Option<String>,
    original_start_line: Option<u32>,
    original_line: Option<u32>,
}

pub fn read(forge: &Forge, pull: &mut Pull, warn: &dyn Fn(&str)) -> Result<()> {
    // Comments come first, so that the review of each is in the later list.
    let mut comments: Vec<Inline> = forge.list(&format!("pulls/{}/comments", pull.number), 0)??;
    let reviews: Vec<Submitted> = forge.list(&format!("pulls/{}/reviews", pull.number), 0)??;
    comments.retain(|it| {
        !reviews
            .iter()
            .any(|review| review.state == "PENDING" && Some(review.id) == it.pull_request_review_id)
    });
    comments.sort_by_key(|it| it.posted.id);
    pull.reviews = reviews.into_iter().filter_map(Submitted::review).collect();
    let events = wire::events(forge, pull, ("events", 0), warn)?;
    for review in &mut pull.reviews {
        // A force-push can point an earlier approval at the new head, which its author never saw.
        let moves = |event: &Value| match event["event"].as_str() {
            Some("base_ref_changed") => true,
            Some("head_ref_force_pushed") => event["commit_id"]
                .as_str()
                .is_none_or(|id| Some(id) == review.head.as_deref()),
            _ => false,
        };
        review.is_in_doubt |= events
            .iter()
            .any(|it| moves(it) && wire::is_after(it, review));
        // A dismissed review no longer shows its verdict. Unless that is known, its threads need answers.
        let mut dismissals = events.iter().map(|it| &it["dismissed_review"]);
        if review.is_dismissed
            && !dismissals
                .any(|it| it["review_id"] == review.id && it["state"] != "changes_requested")
        {
            review.verdict = Verdict::RequestsChanges;
        }
    }
    let mut resolutions = HashMap::new();
    if !comments.is_empty() {
        match resolutions_of(forge, pull.number)? {
            Ok(known) => resolutions = known,
            Err(refusal) => warn(&format!(
                "no thread is taken to be resolved: {}",
                refusal.why
            )),
        }
    }
    let mut threads = BTreeMap::<_, Thread>::new();
    for it in comments {
        let thread = threads
            .entry(it.in_reply_to_id.unwrap_or(it.posted.id))
            .or_default();
        if let Some(resolution) = it.node_id.as_ref().and_then(|id| resolutions.remove(id)) {
            thread.resolution = resolution;
        }
        let review = pull
            .reviews
            .iter()
            .find(|review| Some(review.id) == it.pull_request_review_id);
        thread.comments.push(Comment {
            requests_changes: review.is_some_and(|it| it.verdict == Verdict::RequestsChanges),
            place: it.place(),
            head: wire::commit_id(it.original_commit_id),
            ..it.posted.comment()
        });
    }
    pull.threads = threads.into_values().collect();
    Ok(())
}

impl Inline {
    fn place(&self) -> Option<Place> {
        // The left side of a diff counts the lines of the version before the change.
        let is_right = |side: &Option<String>| side.as_deref() != Some("LEFT");
        let last = self.original_line.filter(|line| {
            *line > 0 && is_right(&self.side) && self.subject_type.as_deref() != Some("file")
        });
        let first = self
            .original_start_line
            .filter(|line| *line > 0 && Some(*line) < last && is_right(&self.start_side));
        Some(Place {
            path: self.path.clone()?,
            line: first.or(last),
            end_line: first.and(last),
        })
    }
}

/// By the node id of each thread's first comment.
fn resolutions_of(forge: &Forge, number: u64) -> Result<Answer<HashMap<String, Resolution>>> {
    let (mut found, mut after) = (HashMap::new(), Value::Null);
    for _ in 0..PAGES_MAX {
        let variables = json!({ "owner": forge.site.owner, "name": forge.site.name, "number": number, "after": after });
        let data = match forge.query(&json!({ "query": THREADS, "variables": variables }))? {
            Ok(data) => data,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let page = &data["repository"]["pullRequest"]["reviewThreads"];
        for thread in page["nodes"].as_array().into_iter().flatten() {
            let login = thread["resolvedBy"]["login"].as_str().map(str::to_owned);
            let resolution = match thread["isResolved"] == true {
                true => Resolution::By(Account {
                    login,
                    ..Account::default()
                }),
                false => Resolution::Unresolved,
            };
            found.extend(
                thread["comments"]["nodes"][0]["id"]
                    .as_str()
                    .map(|id| (id.to_owned(), resolution)),
            );
        }
        if page["pageInfo"]["hasNextPage"] != true {
            return Ok(Ok(found));
        }
        after = page["pageInfo"]["endCursor"].clone();
    }
    Err(Error::input(format!(
        "the forge's list of threads has more than {PAGES_MAX} pages"
    )))
}
