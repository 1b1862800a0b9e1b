//! A name that moves while a command runs gives no commit another's review or verdict.

use serde_json::Value;

use crate::support::{CLEAN, Ran, Repo, column, items};

/// Runs Docket once for each git process that it starts, with `moving` run just after that one.
fn with_a_move_at_each_step(repo: &Repo, args: &[&str], moving: &str, back: &str) -> Vec<Ran> {
    let (bin, git) = (repo.folder("bin"), repo.sh("command -v git").ok().stdout);
    let (git, steps) = (git.trim(), bin.dir.join("steps"));
    let wrapper = format!(
        r#"'{git}' "$@"; code=$?; echo >> '{0}'
        [ "$(wc -l < '{0}')" -ne "$STEP" ] || '{git}' {moving} >&2
        exit $code"#,
        steps.display()
    );
    bin.script("git", &wrapper);
    let path = format!("{}:{}", bin.dir.display(), std::env::var("PATH").unwrap());
    let run = |step: usize| {
        bin.write("steps", "");
        let ran = (repo.with("PATH", &path).with("STEP", step.to_string())).docket(args);
        repo.sh(back).ok();
        (bin.read("steps").len() >= step).then_some(ran)
    };
    (1..).map_while(run).collect()
}

fn reviewed(repo: &Repo, name: &str) -> String {
    let id = repo.commit(name, name, "Add a file");
    repo.docket_fed(&["record", "review", "HEAD", "-", "--reviewer", "r"], CLEAN)
        .ok();
    id
}

fn statement(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap()
}

#[test]
fn a_statement_is_about_the_commits_that_were_judged() {
    let repo = Repo::plain();
    let good = reviewed(&repo, "a");
    let bad = repo.commit("b", "b", "Add b, which nobody has reviewed");
    let (moving, back) = (
        format!("update-ref HEAD {bad}"),
        format!("git update-ref HEAD {good}"),
    );
    repo.sh(&back).ok();
    let runs = with_a_move_at_each_step(
        &repo,
        &["audit", "HEAD", "--format", "in-toto"],
        &moving,
        &back,
    );
    let verdicts = Vec::from_iter(runs.iter().map(statement).map(|it| {
        (
            column(items(&it["subject"]), "name").concat(),
            it["predicate"]["ok"] == true,
        )
    }));
    let sound = [(good, true), (bad, false)];
    assert!(verdicts.iter().all(|it| sound.contains(it)), "{verdicts:?}");
    assert!(sound.iter().all(|it| verdicts.contains(it)), "{verdicts:?}");
}

#[test]
fn a_statement_quotes_the_policy_that_judged() {
    let repo = Repo::plain();
    let strict = repo.commit(
        ".docket.toml",
        "[policy]\napprovals = 1\n",
        "Ask for approval",
    );
    let lax = repo.commit(".docket.toml", "[policy]\n", "Ask for none");
    repo.git(&["checkout", "-qb", "topic", &strict]).ok();
    reviewed(&repo, "a");
    let (moving, back) = (
        format!("branch -qf main {lax}"),
        format!("git branch -qf main {strict}"),
    );
    repo.sh(&back).ok();
    let args = ["audit", "--into", "main", "--format", "in-toto"];
    let runs = with_a_move_at_each_step(&repo, &args, &moving, &back);
    assert!(runs.len() > 2);
    for it in runs.iter().map(statement) {
        let is_lax = it["predicate"]["policy"]["commit"] == lax.as_str();
        assert_eq!(it["predicate"]["ok"], is_lax);
    }
}

#[test]
fn a_piped_review_or_check_is_of_what_was_there_when_its_command_began() {
    for (command, text) in [
        ("review HEAD - --reviewer r", "J1: PASS"),
        ("review --staged - --reviewer r", "J1: PASS"),
        ("check HEAD - --reviewer r", "[]"),
    ] {
        let repo = Repo::plain();
        repo.commit("first", "1", "Add the first");
        repo.stage("first", "2");
        // More than a pipe holds, so the reviewer goes on only once Docket is reading.
        let reviewer = format!(
            "head -c 200000 /dev/zero | tr '\\0' ' '; echo > late; git add late; git commit -qm Late; echo '{text}'"
        );
        repo.sh(&format!("{{ {reviewer}; }} | docket record {command}"))
            .ok();
        let started = repo.rows(&["log", "--type", "review_started"]);
        let paths = column(items(&started[0]["data"]["change"]["entries"]), "path");
        assert_eq!(paths, ["first"], "{command}");
    }
}

#[test]
fn a_range_that_is_fixed_first_has_the_commits_that_git_lists() {
    let repo = Repo::plain();
    for name in ["a", "b", "c", "d"] {
        reviewed(&repo, name);
    }
    for range in [
        "HEAD~2...HEAD",
        "HEAD^!",
        "HEAD^-",
        "HEAD ^HEAD~^@",
        "HEAD~3^@",
    ] {
        let range = Vec::from_iter(range.split(' '));
        let listed = repo
            .git(&[&["rev-list", "--reverse"], &range[..]].concat())
            .ok();
        let audit = repo.json(&[&["audit"], &range[..]].concat());
        let audited = column(items(&audit["commits"]), "commit");
        assert_eq!(audited, Vec::from_iter(listed.stdout.lines()), "{range:?}");
    }
}
