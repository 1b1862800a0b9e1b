//! One pull request on a real Gitea, from a bot's comment to a fresh clone's audit. `.ci/forge` runs this.

use serde_json::{Value, json};

use super::{APP, CI, edit};
use crate::support::gitea::{Gitea, OWNER};
use crate::support::{Repo, column, items, text, wait_until};

#[test]
#[ignore = "needs Gitea: run .ci/forge"]
fn a_pull_request_is_checked_squashed_and_told() {
    let (gitea, author) = (Gitea::start(), Repo::gated());
    let url = gitea.create_repository("app");
    let call = |token: &str, method: &str, path: &str, body: Value| {
        gitea
            .api_as(token, method, &format!("repos/{OWNER}/app/{path}"), body)
            .ok()
    };
    let [writer, bot, lead, job, visitor] =
        ["author", "reviewbot", "lead", "ci", "visitor"].map(|name| {
            let (token, path) = (
                gitea.add_user(name),
                format!("repos/{OWNER}/app/collaborators/{name}"),
            );
            gitea
                .api(
                    "PUT",
                    &path,
                    json!({ "permission": if name == "visitor" { "read" } else { "write" } }),
                )
                .ok();
            token
        });
    let get = |path: &str| call(&lead, "GET", path, Value::Null);
    let review = |token: &str, event: &str, comment: Option<&str>| {
        let comments = Vec::from_iter(
            comment.map(|body| json!({ "path": "app.txt", "new_position": 2, "body": body })),
        );
        call(
            token,
            "POST",
            "pulls/1/reviews",
            json!({ "event": event, "body": "Read it", "comments": comments }),
        )["id"]
            .clone()
    };
    // Each job has a new clone, as in CI. Its token is no administrator's.
    let jobs = std::cell::Cell::new(0);
    let clone = || {
        let clone = author.folder(&format!("job-{}", jobs.replace(jobs.get() + 1)));
        clone
            .sh(&format!(
                "git clone -q {url} .; git config docket.forge gitea; git config user.email {CI}"
            ))
            .ok();
        clone.with("GITEA_TOKEN", &job)
    };
    let check = |code: i32, status: &str| {
        let ran = clone()
            .docket(&["pr", "check", "1"])
            .exits(code)
            .never_says("no comment");
        let combined = get(&format!("commits/{}/status", author.head()));
        assert_eq!(column(items(&combined["statuses"]), "context"), ["docket"]);
        assert_eq!(combined["state"], status);
        let comments = get("issues/1/comments");
        assert_eq!(items(&comments).len(), 1);
        assert!(text(&comments[0]["body"]).contains(&author.head()));
        ran
    };

    author.stage(
        ".docket.toml",
        "[policy]\napprovals = 1\nbots = [\"reviewbot\"]\n",
    );
    author.commit("app.txt", APP, "Begin");
    author
        .sh(&format!(
            "git remote add origin {url}; git push -q origin main; git checkout -qb topic"
        ))
        .ok();
    edit(&author, "two");
    author.sh("git push -q origin topic; docket sync").ok();
    // Gitea takes in a push some time after it has answered.
    wait_until("Gitea can open the pull request", || {
        let request = json!({ "title": "Shout", "head": "topic", "base": "main" });
        gitea
            .api_as(
                &writer,
                "POST",
                &format!("repos/{OWNER}/app/pulls"),
                request,
            )
            .status
            == 201
    });
    review(&visitor, "COMMENT", Some("A remark on the same line"));
    review(&bot, "COMMENT", Some("It is too loud, @lead"));
    review(&visitor, "APPROVED", None);
    check(1, "failure")
        .says("app.txt:2 is open")
        .says("approvals = 1");

    review(&writer, "COMMENT", Some("disputed - it must be heard"));
    let approval = review(&lead, "APPROVED", None);
    check(0, "success");
    let act = |deed: &str| {
        gitea
            .api(
                "POST",
                &format!("repos/{OWNER}/app/pulls/1/reviews/{approval}/{deed}"),
                json!({}),
            )
            .ok()
    };
    act("dismissals");
    check(1, "failure").says("1 withdrawal");
    act("undismissals");
    check(0, "success");

    let later = edit(&author, "TWO");
    author.git(&["push", "-q", "origin", "topic"]).ok();
    wait_until("Gitea has the new head", || {
        get("pulls/1")["head"]["sha"] == later
    });
    check(1, "failure")
        .says("Made 1 review")
        .says("1 of 2 commits");
    let deleted = review(&lead, "APPROVED", None);
    check(0, "success");
    call(
        &lead,
        "DELETE",
        &format!("pulls/1/reviews/{deleted}"),
        Value::Null,
    );
    check(1, "failure").says("2 withdrawals");
    // A draft is hidden from its page, and the last approval is on the next.
    review(&bot, "PENDING", Some("A draft"));
    for _ in 0..50 {
        review(&visitor, "COMMENT", None);
    }
    review(&lead, "APPROVED", None);
    check(0, "success");
    check(0, "success").says("nothing new");

    gitea.merge(&format!("repos/{OWNER}/app/pulls/1"), "squash");
    clone()
        .sh("docket sync; docket pr sync 1; docket sync; docket pr sync 1")
        .ok()
        .says("(merged)")
        .says("nothing new");
    let fresh = clone();
    fresh.docket(&["sync"]).ok();
    fresh
        .docket(&["audit", "HEAD^..HEAD"])
        .ok()
        .says("carried")
        .says("approved by lead");
    let why = fresh.docket(&["why"]).ok().never_says("A draft");
    why.says("It is too loud")
        .says("disputed by author via ci@example.com")
        .says("it must be heard")
        .says("lead on the forge")
        .says("merged by owner");
}
