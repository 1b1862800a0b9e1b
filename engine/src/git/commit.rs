//! Commit objects.

use chrono::{DateTime, Utc};

use super::{CommitId, Git, TreeId};

/// A commit, read from its own bytes: `git log` would transcode the message and obey grafts.
#[derive(Clone, Debug)]
pub struct CommitObject {
    pub id: CommitId,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    pub author_name: String,
    pub author: String,
    pub authored_at: DateTime<Utc>,
    pub committer: String,
    pub committed_at: DateTime<Utc>,
    pub message: String,
}

impl CommitObject {
    /// One record of `git rev-list --header`: the id, then the commit with its message indented.
    pub(crate) fn parse_listed(record: &str) -> Self {
        let (id, text) = record.split_once('\n').unwrap_or((record, ""));
        let mut commit = Self::parse(CommitId::new(id), text);
        let lines = commit.message.split_inclusive('\n');
        commit.message = lines
            .map(|line| line.strip_prefix("    ").unwrap_or(line))
            .collect();
        commit
    }

    pub(super) fn parse(id: CommitId, text: &str) -> Self {
        let (headers, message) = text.split_once("\n\n").unwrap_or((text, ""));
        let values = |name: &'static str| {
            headers
                .lines()
                .filter_map(move |line| line.strip_prefix(name))
        };
        let (author_name, author, authored_at) =
            identity(values("author ").next().unwrap_or_default());
        let (_, committer, committed_at) =
            identity(values("committer ").next().unwrap_or_default());
        Self {
            id,
            tree: TreeId::new(values("tree ").next().unwrap_or_default()),
            // Git reads parents only from the lines straight after the tree.
            parents: (headers
                .lines()
                .skip(1)
                .map_while(|line| line.strip_prefix("parent ")))
            .map(CommitId::new)
            .collect(),
            author_name,
            author,
            authored_at,
            committer,
            committed_at,
            message: message.to_owned(),
        }
    }

    pub fn subject(&self) -> &str {
        let line = self.message.trim_start().lines().next();
        // `git rev-list` trims these, so a commit has one subject however it was read.
        line.unwrap_or_default().trim_ascii_end()
    }
}

/// The name, address and time in `Name <address> seconds zone`.
pub(crate) fn identity(line: &str) -> (String, String, DateTime<Utc>) {
    let (name, rest) = line.split_once('<').unwrap_or_default();
    let (email, rest) = rest.split_once('>').unwrap_or_default();
    let seconds = rest
        .split_ascii_whitespace()
        .next()
        .and_then(|seconds| seconds.parse().ok());
    let time = seconds.and_then(|seconds| DateTime::from_timestamp(seconds, 0));
    (
        name.trim().to_owned(),
        email.to_owned(),
        time.unwrap_or_default(),
    )
}

/// Whether git is sure to write an address as it is given, with nothing trimmed or dropped.
pub fn is_plain_address(email: &str) -> bool {
    email.starts_with(char::is_alphanumeric)
        && email.ends_with(char::is_alphanumeric)
        && !email.contains(['<', '>', '\n'])
}

impl Git {
    /// The address that git would write as `GIT_AUTHOR_IDENT` or `GIT_COMMITTER_IDENT`.
    pub fn email_of(&self, role: &str) -> String {
        self.text(&["var", role])
            .map_or_else(|_| "unknown".to_owned(), |line| identity(&line).1)
    }
}
