//! The record: its log, its views, and what is asked of them.

mod as_of;
mod compatibility;
mod external;
mod log;
mod outputs;
mod replay;
mod sample;
mod statistics;

use serde_json::Value;

use crate::support::{Repo, column, flagged};

/// A short history with a fix, a dispute, a ruling, a skipped gate and a waiver.
pub fn eventful() -> Repo {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    repo.reviewer_says(&flagged(&["J3", "J4"]));
    repo.stage("b.txt", "draft\n");
    repo.try_commit(&["Add b"]).exits(1);
    repo.commit_flagged("b.txt", "b\n", "Add b", "J4", "disputed - it cannot fail");
    let disputed = column(&repo.rows(&["findings", "--status", "disputed"]), "id").remove(0);
    repo.as_user("lead@example.com")
        .docket(&["rule", &disputed, "overturned", "-m", "agreed"])
        .ok();
    repo.stage("c.txt", "c\n");
    repo.git(&["commit", "-qnm", "Add c in a hurry"]).ok();
    repo.docket(&["waive", "HEAD", "-m", "an outage"]).ok();
    repo
}

/// A folder outside any repository, with a store of its own.
pub fn auditor(repo: &Repo, name: &str) -> Repo {
    repo.folder(name)
        .with("DOCKET_DIR", repo.root().join(name).join("store"))
}

/// An export of one chain, after `edit`, with every hash made good again.
pub fn reforged(events: Vec<Value>, edit: impl Fn(&mut Value)) -> String {
    let digest = |value: &Value| docket_events::Digest::of(value.to_string()).to_string();
    let mut prev = "0".repeat(64);
    let line = |mut event: Value| {
        edit(&mut event);
        let fields = event.as_object_mut().unwrap();
        let (text, _) = (fields.remove("text").unwrap(), fields.remove("hash"));
        (event["prev"], event["text_digest"]) = (prev.clone().into(), digest(&text).into());
        prev = digest(&event);
        (event["hash"], event["text"]) = (prev.clone().into(), text);
        format!("{event}\n")
    };
    events.into_iter().map(line).collect()
}
