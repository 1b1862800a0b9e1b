//! A pull request, whichever forge it is on. Drafts of reviews are no part of it.

use std::collections::HashMap;

use chrono::{DateTime, Utc};

use crate::review::reported::Place;

/// Begins the comment that `pr check` keeps.
pub const MARKER: &str = "<!-- docket pr check -->";

pub type Time = Option<DateTime<Utc>>;

#[derive(Clone, Debug, Default)]
pub struct Pull {
    pub number: u64,
    /// The forge's own id, which outlasts a move of the repository.
    pub id: u64,
    pub title: String,
    pub url: String,
    pub body: String,
    /// `OPEN`, `CLOSED` or `MERGED`.
    pub state: &'static str,
    pub author: Account,
    pub head: String,
    /// The branch that it is to land on.
    pub base: String,
    /// A commit of that branch from before it landed.
    pub base_commit: Option<String>,
    pub is_from_fork: bool,
    /// Lines added, lines removed and files changed.
    pub size: [Option<u32>; 3],
    pub merge: Option<Merge>,
    /// Oldest first.
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
    /// The comments on no line.
    pub remarks: Vec<Comment>,
    /// The account, if any, of each address in its commits. Addresses are in lower case.
    pub accounts: HashMap<String, Option<String>>,
}

/// One that has been deleted has no login.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub login: Option<String>,
    pub email: Option<String>,
    pub is_bot: bool,
}

#[derive(Clone, Debug)]
pub struct Merge {
    pub commit: Option<String>,
    pub by: Account,
    pub at: Time,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    None,
    Approves,
    RequestsChanges,
}

#[derive(Clone, Debug, Default)]
pub struct Review {
    pub id: u64,
    pub by: Account,
    pub verdict: Verdict,
    pub is_dismissed: bool,
    /// Whether its author is known to have write access.
    pub is_by_writer: bool,
    pub head: Option<String>,
    /// Whether it may have been of other commits than `head` now stands for.
    pub is_in_doubt: bool,
    pub at: Time,
    pub body: String,
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    /// Oldest first.
    pub comments: Vec<Comment>,
    /// Whether only their place joins the comments, so that a later one may be no reply.
    pub is_joined_by_place: bool,
    pub resolution: Resolution,
}

#[derive(Clone, Debug, Default)]
pub enum Resolution {
    #[default]
    Unknown,
    Unresolved,
    By(Account),
}

#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub id: u64,
    pub by: Account,
    pub body: String,
    pub at: Time,
    /// Whether it is part of a review that requests changes.
    pub requests_changes: bool,
    /// The head that was commented on. `place` is in that version.
    pub head: Option<String>,
    pub place: Option<Place>,
}

impl Account {
    /// GitHub gives an app's login with and without `[bot]`.
    pub fn is_called(&self, name: &str) -> bool {
        let own = self.login.as_deref();
        own.is_some_and(|own| {
            own.eq_ignore_ascii_case(name)
                || own
                    .strip_suffix("[bot]")
                    .is_some_and(|it| it.eq_ignore_ascii_case(name))
        })
    }

    pub fn is(&self, other: &Self) -> bool {
        (self.login.as_ref().zip(other.login.as_ref()))
            .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    /// Whether the forge, or the policy's `bots`, says that it is one.
    pub fn is_bot_among(&self, bots: &[String]) -> bool {
        self.is_bot || bots.iter().any(|bot| self.is_called(bot))
    }

    pub fn name(&self) -> &str {
        self.login.as_deref().unwrap_or("ghost")
    }
}

impl Pull {
    /// What tells one of its comments or reviews from all others, in every clone.
    pub fn reference(&self, what: &str, id: u64) -> String {
        format!("pull request {} ({}) {what} {id}", self.number, self.id)
    }
}
