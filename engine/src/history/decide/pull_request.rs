//! Reads pull requests as `gh pr view --json` and `gh pr list --json` print them.

use chrono::{DateTime, Datelike, SecondsFormat, Utc};
use docket_events::{Digest, PullRequestImported, PullRequestText, ThreadKind, ThreadStep, new};
use serde::Deserialize;
use serde_json::value::RawValue;

const MARKERS: [(&str, ThreadKind); 2] = [
    ("claim:review:", ThreadKind::Claimed),
    ("release:review:", ThreadKind::Released),
];
const NAME_CHARS_MAX: usize = 100;

/// `gh` prints only the fields that it is asked for, so all but the number may be missing.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Printed {
    number: u32,
    title: Option<String>,
    url: Option<String>,
    body: Option<String>,
    state: Option<String>,
    author: Option<Account>,
    head_ref_oid: Option<String>,
    additions: Option<u32>,
    deletions: Option<u32>,
    changed_files: Option<u32>,
    commits: Option<Vec<Commit>>,
    comments: Option<Vec<Post>>,
    reviews: Option<Vec<Post>>,
    merged_at: Option<DateTime<Utc>>,
    merged_by: Option<Account>,
    merge_commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Account {
    login: Option<String>,
    #[serde(default)]
    is_bot: bool,
}

#[derive(Deserialize)]
struct Commit {
    oid: Option<String>,
}

/// A comment or a review.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Post {
    author: Option<Account>,
    body: Option<String>,
    state: Option<String>,
    created_at: Option<DateTime<Utc>>,
    submitted_at: Option<DateTime<Utc>>,
    commit: Option<Commit>,
}

/// Every pull request in `json`: one, a list, or several of either in a row.
pub fn parse(json: &str) -> Result<Vec<PullRequestImported>, String> {
    let mut requests = Vec::new();
    let not_json = |error: serde_json::Error| format!("it is not JSON: {error}");
    let mut values = serde_json::Deserializer::from_str(json)
        .into_iter::<&RawValue>()
        .peekable();
    values.peek().ok_or("it is empty")?;
    for value in values {
        let value = value.map_err(not_json)?;
        let is_list = value.get().starts_with('[');
        for one in if is_list {
            serde_json::from_str(value.get()).map_err(not_json)?
        } else {
            vec![value]
        } {
            let unreadable = |error| format!("entry {}: {error}", requests.len() + 1);
            let printed: Printed = serde_json::from_str(one.get()).map_err(unreadable)?;
            let number = printed.number;
            requests
                .push(convert(printed).map_err(|cause| format!("pull request {number}: {cause}"))?);
        }
    }
    Ok(requests)
}

fn convert(printed: Printed) -> Result<PullRequestImported, String> {
    let commits = printed
        .commits
        .into_iter()
        .flatten()
        .map(|commit| commit_id(commit.oid));
    let commits: Vec<String> = commits
        .filter_map(Result::transpose)
        .collect::<Result<_, _>>()?;
    let head = commit_id(printed.head_ref_oid)?.or_else(|| commits.last().cloned());
    let merge_commit = commit_id(printed.merge_commit.and_then(|commit| commit.oid))?;
    if head.is_none() && merge_commit.is_none() {
        return Err(
            "it names no commit; ask gh for commits, headRefOid and mergeCommit".to_owned(),
        );
    }
    let mut thread = Vec::new();
    for post in printed
        .comments
        .into_iter()
        .chain(printed.reviews)
        .flatten()
    {
        thread.extend(steps(post, head.as_deref())?);
    }
    thread.sort_by(|(a, _), (b, _)| a.at.cmp(&b.at));
    let (thread, thread_text) = thread.into_iter().unzip();
    let is_bot = |account: &Account| {
        account.is_bot
            || account
                .login
                .as_deref()
                .is_some_and(|login| login.ends_with("[bot]") || login.starts_with("app/"))
    };
    let mut request = new!(PullRequestImported {
        number: printed.number.into(),
        digest: Digest::default(),
        state: printed.state.unwrap_or_default(),
        author: login(printed.author),
        head,
        commits,
        additions: printed.additions.map(u64::from),
        deletions: printed.deletions.map(u64::from),
        changed_files: printed.changed_files.map(u64::from),
        merged_at: time(printed.merged_at),
        merged_by_bot: printed.merged_by.as_ref().is_some_and(is_bot),
        merged_by: login(printed.merged_by),
        merge_commit,
        thread,
        text: new!(PullRequestText {
            title: printed.title.unwrap_or_default(),
            url: printed.url.unwrap_or_default(),
            body: printed.body.unwrap_or_default(),
            thread: thread_text,
        }),
    });
    request.digest = Digest::of(
        serde_json::to_vec(&(&request, &request.text)).map_err(|error| error.to_string())?,
    );
    Ok(request)
}

/// What a post amounts to: its claims and releases, and its verdict or comment.
fn steps(post: Post, head: Option<&str>) -> Result<Vec<(ThreadStep, String)>, String> {
    // `gh` prints the viewer's own draft, which nobody else is meant to read yet.
    if post.state.as_deref() == Some("PENDING") {
        return Ok(Vec::new());
    }
    let body = post.body.unwrap_or_default();
    let kind = match post.state.as_deref() {
        Some("APPROVED") => ThreadKind::Approved,
        Some("CHANGES_REQUESTED") => ThreadKind::ChangesRequested,
        _ => ThreadKind::Comment,
    };
    let is_verdict = kind != ThreadKind::Comment;
    let commit = commit_id(post.commit.and_then(|commit| commit.oid))?;
    let is_on_older = (commit.as_deref().zip(head)).is_some_and(|(judged, head)| judged != head);
    let step = new!(ThreadStep {
        kind,
        by: login(post.author),
        name: None,
        at: time(post.submitted_at.or(post.created_at)),
        commit,
        stale: is_verdict && is_on_older,
        reference: None,
    });
    // A marker in a quoted reply is someone else's.
    let own_lines = body
        .lines()
        .filter(|line| !line.trim_start().starts_with('>'));
    let bracketed = own_lines
        .flat_map(|line| line.split('[').skip(1))
        .filter_map(|rest| Some(rest.split_once(']')?.0));
    let mut steps: Vec<_> = bracketed
        .filter_map(|inside| marker(inside, &step))
        .map(|step| (step, body.clone()))
        .collect();
    if is_verdict || steps.is_empty() {
        steps.push((step, body));
    }
    Ok(steps)
}

/// `claim:review:NAME:TIME`, or its release.
fn marker(inside: &str, post: &ThreadStep) -> Option<ThreadStep> {
    let (rest, kind) = MARKERS
        .iter()
        .find_map(|(prefix, kind)| Some((inside.strip_prefix(prefix)?, *kind)))?;
    let (name, at) = rest.split_once(':').unwrap_or((rest, ""));
    let at = time(at.parse().ok()).or_else(|| post.at.clone());
    let is_name = (1..=NAME_CHARS_MAX).contains(&name.chars().count());
    is_name.then(|| {
        new!(ThreadStep {
            kind,
            by: post.by.clone(),
            name: Some(name.to_owned()),
            at,
            commit: None,
            stale: false,
            reference: None,
        })
    })
}

fn commit_id(oid: Option<String>) -> Result<Option<String>, String> {
    match oid.filter(|oid| !oid.is_empty()) {
        Some(oid)
            if !matches!(oid.len(), 40 | 64)
                || !oid.bytes().all(|digit| digit.is_ascii_hexdigit()) =>
        {
            Err(format!(
                "`{}` is not a whole commit id",
                oid.chars().take(70).collect::<String>()
            ))
        }
        oid => Ok(oid.map(|oid| oid.to_ascii_lowercase())),
    }
}

fn login(account: Option<Account>) -> Option<String> {
    account?.login.filter(|login| !login.is_empty())
}

/// Go prints a time that was never set as the year 1.
fn time(at: Option<DateTime<Utc>>) -> Option<String> {
    at.filter(|at| at.year() > 1)
        .map(|at| at.to_rfc3339_opts(SecondsFormat::Secs, true))
}
