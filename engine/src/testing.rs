//! A log in memory, so that a decision is tested as given, when, then, with no git and no disk.

use docket_events::log::Draft;
use docket_events::{Actor, Change, Digest, Entry, Purpose, ReviewerKind};
use docket_projections::{Commit, Review, Stored};
use serde_json::json;
use uuid::Uuid;

use crate::git::{Base, CommitId, CommitObject, Delta, TreeId};
use crate::review::decide::{Replies, begin_and_conclude};
use crate::review::{Message, NewReview, Reviewer, Subject, questions};

pub const AUTHOR: &str = "author@example.com";
pub const CLEAN: &str = "J1-J7: PASS";
pub const FLAGS_J3: &str = "J1-J7: PASS\nJ3: FAIL - no test";

#[derive(Default)]
pub struct Given(Vec<Stored>);

impl Given {
    /// Appends events as the author, and returns their types.
    pub fn record(&mut self, events: impl IntoIterator<Item = Draft>) -> Vec<&'static str> {
        self.record_as(&Actor::new(AUTHOR), events)
    }

    pub fn record_as(
        &mut self,
        actor: &Actor,
        events: impl IntoIterator<Item = Draft>,
    ) -> Vec<&'static str> {
        let append = |Draft { id, body, .. }| {
            let (seq, zeros) = (self.0.len() as u64 + 1, Digest::default());
            let (data, text) = body.encode().unwrap();
            let line = json!({
                "actor": actor.email, "agent": actor.agent, "at": "2026-01-01T00:00:00Z",
                "clock": seq, "critical": true, "data": data, "hash": zeros, "id": id,
                "origin": Uuid::nil(), "prev": zeros, "seq": seq, "text": text,
                "text_digest": zeros, "type": body.kind(), "version": body.version(),
            });
            self.0.push(Stored::parse(seq, line.to_string()).unwrap());
            body.kind()
        };
        events.into_iter().map(append).collect()
    }

    /// Every review, oldest first.
    pub fn reviews(&self) -> Vec<Review> {
        let ids = self.0.iter().map(|stored| stored.event.id);
        ids.filter_map(|id| Review::fold(id, &self.0)).collect()
    }

    pub fn reviews_of(&self, change: &Change) -> Vec<Review> {
        let mut reviews = self.reviews();
        reviews.retain(|review| review.record.started.change.diff == change.diff);
        reviews
    }

    pub fn commit(&self, id: &str) -> Commit {
        Commit::fold(id, &self.0)
    }
}

/// A change to one file. Those with the same name are the same diff.
pub fn delta(name: &str) -> Delta {
    let (mut change, tree) = (Change::default(), TreeId::new("tree"));
    (change.diff, change.entries) = (Digest::of(name), vec![Entry::default()]);
    let is_merge = false;
    let base = Base {
        tree,
        is_merge,
        conflicts: None,
    };
    Delta { change, base }
}

pub fn plain_merge() -> Delta {
    let mut delta = delta("merge");
    (delta.base.is_merge, delta.change.entries) = (true, Vec::new());
    delta
}

pub fn commit(id: &str, message: &str) -> CommitObject {
    CommitObject {
        id: CommitId::new(id),
        tree: TreeId::new("tree"),
        parents: Vec::new(),
        author_name: "Author".to_owned(),
        author: AUTHOR.to_owned(),
        authored_at: Default::default(),
        committer: AUTHOR.to_owned(),
        committed_at: Default::default(),
        message: message.to_owned(),
    }
}

pub fn subject(diff: &str, message: &str) -> Subject {
    Subject {
        change: delta(diff).change,
        message: Message::parse(message),
        author: AUTHOR.to_owned(),
        commit: None,
        worktree: String::new(),
        questions: questions::defaults(),
        context: Vec::new(),
        claims: Vec::new(),
        file: Default::default(),
    }
}

pub fn model(name: &str) -> Reviewer {
    Reviewer::named(ReviewerKind::Command, name)
}

pub fn replying(text: &str) -> Replies {
    Replies {
        texts: vec![text.to_owned()],
        ..Replies::default()
    }
}

pub fn review(purpose: Purpose, subject: Subject, reply: &str) -> NewReview {
    begin_and_conclude(subject.start(purpose, &model("model")), replying(reply))
}
