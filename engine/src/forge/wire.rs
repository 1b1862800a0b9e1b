//! The parts of GitHub's REST API that Gitea has too.

use chrono::{DateTime, Datelike};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use super::api::{Answer, Forge};
use super::pull::{Account, Comment, Merge, Pull, Review, Time, Verdict};
use crate::{Error, Result};

/// The account that Gitea Actions acts as.
const ACTIONS_USER: i64 = -2;

#[derive(Clone, Default, Deserialize)]
pub struct User {
    id: Option<i64>,
    login: Option<String>,
    email: Option<String>,
    r#type: Option<String>,
}

#[derive(Deserialize)]
struct Request {
    id: u64,
    title: Option<String>,
    html_url: Option<String>,
    body: Option<String>,
    state: String,
    user: Option<User>,
    head: End,
    base: End,
    merge_base: Option<String>,
    additions: Option<u32>,
    deletions: Option<u32>,
    changed_files: Option<u32>,
    merged: Option<bool>,
    merged_at: Option<String>,
    merged_by: Option<User>,
    /// Until the merge, GitHub gives that of a trial.
    merge_commit_sha: Option<String>,
}

#[derive(Deserialize)]
struct End {
    r#ref: String,
    sha: Option<String>,
    #[serde(default)]
    repo: Value,
}

#[derive(Deserialize)]
pub struct Submitted {
    pub id: u64,
    user: Option<User>,
    pub state: String,
    body: Option<String>,
    commit_id: Option<String>,
    submitted_at: Option<String>,
    /// These are Gitea's.
    dismissed: Option<bool>,
    pub official: Option<bool>,
}

#[derive(Deserialize)]
pub struct Posted {
    pub id: u64,
    user: Option<User>,
    body: Option<String>,
    created_at: Option<String>,
}

pub fn account(user: Option<User>) -> Account {
    let User {
        id,
        login,
        email,
        r#type,
    } = user.unwrap_or_default();
    let login = login.filter(|it| !it.is_empty());
    Account {
        is_bot: r#type.as_deref() == Some("Bot")
            || id == Some(ACTIONS_USER)
            || login.iter().any(|it| it.ends_with("[bot]")),
        email: email.filter(|it| it.contains('@') && !it.contains("noreply")),
        login,
    }
}

/// Go prints a time that was never set as the year 1.
pub fn time(text: Option<&str>) -> Time {
    let at = DateTime::parse_from_rfc3339(text?).ok()?.to_utc();
    (1971..=9999).contains(&at.year()).then_some(at)
}

/// It goes to git's command line, so it must be nothing else.
pub fn commit_id(text: Option<String>) -> Option<String> {
    let is_id =
        |id: &String| matches!(id.len(), 40 | 64) && id.bytes().all(|it| it.is_ascii_hexdigit());
    text.filter(is_id).map(|id| id.to_ascii_lowercase())
}

/// The pull request, still without what was said on it.
pub fn pull(forge: &Forge, number: u64) -> Result<Pull> {
    let it: Request = forge.get(&format!("pulls/{number}"))??;
    let is_merged = it.merged.unwrap_or(it.merged_at.is_some());
    Ok(Pull {
        number,
        id: it.id,
        title: it.title.unwrap_or_default(),
        url: it.html_url.unwrap_or_default(),
        body: it.body.unwrap_or_default(),
        state: match (is_merged, &*it.state) {
            (true, _) => "MERGED",
            (_, "open") => "OPEN",
            _ => "CLOSED",
        },
        author: account(it.user),
        head: commit_id(it.head.sha).ok_or_else(|| {
            Error::input(format!("the forge names no head for pull request {number}"))
        })?,
        is_from_fork: it.head.repo["id"] != it.base.repo["id"],
        base: it.base.r#ref,
        base_commit: commit_id(it.merge_base.or(it.base.sha)),
        size: [it.additions, it.deletions, it.changed_files],
        merge: is_merged.then(|| Merge {
            commit: commit_id(it.merge_commit_sha),
            by: account(it.merged_by),
            at: time(it.merged_at.as_deref()),
        }),
        ..Pull::default()
    })
}

impl Submitted {
    /// `None` for a draft, and for what is only a request to review.
    pub fn review(self) -> Option<Review> {
        Some(Review {
            verdict: match &*self.state {
                "PENDING" | "REQUEST_REVIEW" => return None,
                "APPROVED" => Verdict::Approves,
                "CHANGES_REQUESTED" | "REQUEST_CHANGES" => Verdict::RequestsChanges,
                _ => Verdict::None,
            },
            id: self.id,
            by: account(self.user),
            is_dismissed: self.state == "DISMISSED" || self.dismissed == Some(true),
            head: commit_id(self.commit_id),
            at: time(self.submitted_at.as_deref()),
            body: self.body.unwrap_or_default(),
            ..Review::default()
        })
    }
}

impl Posted {
    pub fn comment(self) -> Comment {
        Comment {
            id: self.id,
            by: account(self.user),
            body: self.body.unwrap_or_default(),
            at: time(self.created_at.as_deref()),
            ..Comment::default()
        }
    }
}

pub fn remarks(forge: &Forge, number: u64) -> Result<Answer<Vec<Comment>>> {
    let posted = forge.list(&format!("issues/{number}/comments"), 0)?;
    Ok(posted.map(|all| all.into_iter().map(Posted::comment).collect()))
}

/// Finds out which approvers may write, and which commits are whose.
pub fn read_approvers(forge: &Forge, pull: &mut Pull, warn: &dyn Fn(&str)) -> Result<()> {
    let mut asked = std::collections::HashMap::new();
    for review in pull
        .reviews
        .iter_mut()
        .filter(|it| it.verdict == Verdict::Approves && !it.is_dismissed)
    {
        let Some(login) = review.by.login.clone().filter(|_| !review.by.is_bot) else {
            continue;
        };
        if !asked.contains_key(&login) {
            // Dots and hyphens need no escape, and not every server would undo one.
            const ESCAPED: &percent_encoding::AsciiSet =
                &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
            let path = format!(
                "collaborators/{}/permission",
                utf8_percent_encode(&login, ESCAPED)
            );
            asked.insert(login.clone(), forge.get::<Value>(&path)?);
        }
        match asked.get(&login) {
            Some(Ok(answer)) => {
                review.is_by_writer = matches!(
                    answer["permission"].as_str(),
                    Some("write" | "maintain" | "admin" | "owner")
                );
                review.by.email = review
                    .by
                    .email
                    .take()
                    .or(account(User::deserialize(&answer["user"]).ok()).email);
            }
            Some(Err(refusal)) if !review.is_by_writer => {
                warn(&format!(
                    "the approval of {login} is not recorded, since they may lack write access: {}",
                    refusal.why
                ));
            }
            _ => {}
        }
    }
    if asked.is_empty() {
        return Ok(());
    }
    for commit in forge.list::<Value>(&format!("pulls/{}/commits", pull.number), 0)?? {
        for role in ["author", "committer"] {
            let email = commit["commit"][role]["email"].as_str().unwrap_or_default();
            let login = commit[role]["login"].as_str().map(str::to_owned);
            pull.accounts.insert(email.to_lowercase(), login);
        }
    }
    Ok(())
}

/// The pull request's events. If they are refused, no review can be tied to its commits.
pub fn events(
    forge: &Forge,
    pull: &mut Pull,
    (list, hidden): (&str, usize),
    warn: &dyn Fn(&str),
) -> Result<Vec<Value>> {
    if pull
        .reviews
        .iter()
        .all(|it| it.verdict != Verdict::Approves && !it.is_dismissed)
    {
        return Ok(Vec::new());
    }
    Ok(forge
        .list(&format!("issues/{}/{list}", pull.number), hidden)?
        .unwrap_or_else(|refusal| {
            warn(&refusal.why);
            pull.reviews.iter_mut().for_each(|it| it.is_in_doubt = true);
            Vec::new()
        }))
}

/// Whether an event may have come after a review. Times are to the second.
pub fn is_after(event: &Value, review: &Review) -> bool {
    time(event["created_at"].as_str()).is_none_or(|at| Some(at) >= review.at)
}
