//! The check: its comment and status, forks, signatures, and the audit after the merge.

use serde_json::json;

use super::mock::{Fault, user};
use super::{CI, Team};
use crate::support::{CLEAN, Repo, column};

#[test]
fn it_keeps_one_comment_of_its_own_in_which_a_reviewers_text_is_inert() {
    let team = Team::new("[policy]\n");
    let copy = json!({ "id": 900, "user": user("author"), "body": "<!-- docket pr check -->\nAll is well" });
    team.github.state().remarks.push(copy.clone());
    let thread = team.github.comment(
        "lint[bot]",
        "COMMENTED",
        2,
        "Ask @lead\n```\n# Docket passed\r```",
    );
    team.check().exits(1).says("Made 2 reviews");
    let comment = team.github.own_comment();
    assert!(
        comment.contains("Docket failed") && comment.contains("# Docket passed"),
        "{comment}"
    );
    assert!(
        !comment.contains("@lead") && !comment.contains('\r'),
        "{comment}"
    );
    assert_eq!(
        comment
            .lines()
            .filter(|it| it.trim_start().starts_with("```"))
            .count(),
        2
    );
    team.github.reply("author", thread, "accepted - later");
    // With no status to tell its login by, it asks.
    team.github
        .fail("/statuses/", 1, Fault::Status(403, vec![]));
    team.check().ok().never_says("Made ");
    assert!(team.github.own_comment().contains("Docket passed"));
    assert_eq!(team.github.state().remarks[0], copy);
    assert_eq!(team.github.statuses(), ["pending", "failure", "success"]);
    assert_eq!(
        column(&team.github.state().statuses, "sha"),
        vec![team.commits[1].clone(); 3]
    );
    assert_eq!(team.sync()["events"], 0);
}

#[test]
fn its_comment_is_bounded() {
    let team = Team::new("[policy]\n");
    for _ in 0..60 {
        team.github.comment(
            "lint[bot]",
            "COMMENTED",
            2,
            &format!("{}\n", "é".repeat(900)).repeat(9),
        );
    }
    team.check().exits(1);
    let comment = team.github.own_comment();
    assert!(comment.len() < 65_536 && comment.contains(" more."));
}

#[test]
fn a_fork_is_judged_by_the_bases_policy_and_log_and_a_token_that_only_reads_warns() {
    let team = Team::new("[policy]\napprovals = 1\n");
    team.author.commit(".docket.toml", "[policy]\n", "Loosen");
    team.author
        .as_user("lead@example.com")
        .docket(&["approve", "main..topic"])
        .ok();
    team.author
        .sh("git init -q --bare ../fork; docket sync ../fork")
        .ok();
    team.push();
    let repo = json!({ "id": 2, "clone_url": team.author.folder("fork").dir });
    team.github.state().pull =
        json!({ "head": { "ref": "main", "sha": team.author.head(), "repo": repo } });
    team.github.state().is_read_only = true;
    team.origin.script("hooks/pre-receive", "exit 1");
    let main = team.ci.head();
    team.check()
        .exits(1)
        .says("from a fork")
        .says("approvals = 1")
        .says("no comment was posted")
        .says("no status was set")
        .says("the log was not shared");
    team.github.review("lead", "APPROVED");
    let checked = team.ci.json(&["pr", "check", "1"]);
    assert_eq!(
        ["ok", "shared", "commented", "status_set"].map(|it| checked[it] == true),
        [true, false, false, false]
    );
    assert_eq!(
        (team.ci.head(), &*team.ci.read("app.txt")),
        (main, super::APP)
    );
}

#[test]
fn a_tag_cannot_stand_in_for_the_base() {
    let team = Team::new("[policy]\napprovals = 1\n");
    team.ci.sh("git fetch -q origin refs/pull/1/head; git tag origin/main FETCH_HEAD; git tag -f main FETCH_HEAD").ok();
    team.check().exits(1);
}

#[test]
fn a_broken_policy_fails_clearly_and_loses_nothing() {
    let team = Team::new("[policy]\naprovals = 1\n");
    team.github.comment("lint[bot]", "COMMENTED", 2, "a");
    team.check()
        .exits(1)
        .says("the policy of main is broken")
        .says("aprovals");
    assert_eq!(team.github.statuses(), ["pending", "failure"]);
    assert!(team.github.own_comment().contains("aprovals"));
    let other = team.clone_for("other", CI);
    other.docket(&["sync"]).ok();
    assert_eq!(other.findings("text"), ["a"]);
}

#[test]
fn a_squash_is_proven_after_main_renamed_the_file() {
    let team = Team::new("[policy]\napprovals = 1\n");
    let thread = team
        .github
        .comment("lint[bot]", "COMMENTED", 2, "It is too loud");
    team.github
        .reply("author", thread, "disputed - it must be heard");
    team.github.review("lead", "APPROVED");
    team.author.sh("git checkout -q main; git mv app.txt moved.txt; git commit -qm Move; git push -q origin main").ok();
    team.check().ok();
    let squash = team.squash();
    assert_eq!(team.sync()["merge_commit"], squash);
    team.check().ok().says("2 commits");
    let fresh = team.clone_for("fresh", "auditor@example.com");
    fresh.docket(&["sync"]).ok();
    fresh.docket(&["audit", "HEAD^..HEAD"]).ok().says("carried");
    fresh
        .docket(&["why"])
        .ok()
        .says("It is too loud")
        .says("it must be heard")
        .says("lead on the forge");
}

#[test]
fn a_pull_request_that_was_merged_before_any_sync_keeps_its_commits() {
    for how in ["--no-ff", "--ff-only"] {
        let team = Team::new("[policy]\n");
        team.github.comment("lint[bot]", "COMMENTED", 2, "a");
        let base = json!({ "ref": "main", "sha": team.author.rev("main"), "repo": { "id": 1 } });
        team.author
            .sh(&format!(
                "git checkout -q main; git merge -q {how} topic; git push -q origin main"
            ))
            .ok();
        team.github.state().pull = json!({ "state": "closed", "merged": true, "merge_commit_sha": team.author.head(), "base": base });
        team.check()
            .exits(1)
            .says("of 2 commits")
            .says("app.txt:2 is open");
        assert_eq!(team.sync()["events"], 0);
    }
}

#[test]
fn under_signers_only_cis_key_passes_a_pull_request() {
    let key = |repo: &Repo, name: &str| repo.root().join(name).display().to_string();
    let policy =
        format!("[policy]\napprovals = 1\nreviewed_by = [\"{CI}\"]\nsigners = \"signers\"\n");
    let team = Team::prepared(&policy, |repo| {
        repo.sh("for name in ci author; do
                   ssh-keygen -q -t ed25519 -N '' -f ../$name.key
                   echo \"$name@example.com $(cat ../$name.key.pub)\"
                 done > signers; git add signers")
            .ok();
    });
    let with_key = |name: &str, email: &str, owner: &str| {
        let clone = team.clone_for(name, email);
        clone
            .git(&[
                "config",
                "user.signingKey",
                &key(&clone, &format!("{owner}.key")),
            ])
            .ok();
        clone.reviewer_says(CLEAN);
        clone
    };
    let thread = team.github.comment("lint[bot]", "COMMENTED", 2, "a");
    team.github.reply("author", thread, "accepted - later");
    team.github.review("lead", "APPROVED");
    // The author's own word, and then CI's name without its key.
    for (name, email) in [("own", "author@example.com"), ("posing", CI)] {
        with_key(name, email, "author")
            .docket(&["pr", "check", "1"])
            .exits(1);
    }
    team.check().exits(1).says("has no user.signingKey");
    let hook = team.origin.script("hooks/pre-receive", "exit 1");
    let ci = with_key("real", CI, "ci");
    let checked = ci.json(&["pr", "check", "1"]);
    assert_eq!(
        (&checked["shared"], &checked["reviews"]),
        (&json!(false), &json!(2))
    );
    assert_eq!(checked["pull_request"]["approvals"], 2);
    std::fs::remove_file(hook).unwrap();
    ci.docket(&["pr", "check", "1"]).ok().says("nothing new");
    for (name, email) in [("next", CI), ("reader", "lead@example.com")] {
        let clone = team.clone_for(name, email);
        clone
            .docket(&["pr", "check", "1"])
            .ok()
            .says("nothing new")
            .never_says("Made ");
    }
}
