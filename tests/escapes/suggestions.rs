//! What a fix, a `Fixes:` trailer and a revert suggest.

use serde_json::Value;

use super::{fields, squashed, started};
use crate::support::{Repo, column, items};

fn suspects(repo: &Repo) -> Vec<Value> {
    items(&repo.json(&["escape", "--fixed-by", "HEAD"])["suggestions"]).to_vec()
}

#[test]
fn a_fix_alone_suggests_who_wrote_its_lines_and_records_nothing() {
    let (repo, [first, _, third]) = squashed();
    let squash = repo.head();
    repo.stage_swap("import a\nimport b", "import c");
    repo.swap("retry()", "retry(3)");
    let before = repo.docket(&["export"]).ok().stdout;
    let found = suspects(&repo.folder("repo/src"));
    assert_eq!(
        fields(&found, "commit landed_as lines basis"),
        [
            format!("{third} {squash} 2 blame"),
            format!("{first} {squash} 1 blame")
        ]
    );
    assert_eq!(column(items(&found[1]["findings"]), "reason"), ["it does"]);
    let shown = repo.docket(&["escape", "--fixed-by", "HEAD", "-m", "It broke"]);
    let shown = shown
        .ok()
        .says("Nothing was recorded")
        .says("it never stops")
        .stdout;
    assert_eq!(repo.docket(&["export"]).ok().stdout, before);

    repo.sh(shown
        .lines()
        .rev()
        .find_map(|it| it.split_once("→ "))
        .unwrap()
        .1)
        .ok();
    assert_eq!(
        fields(&repo.rows(&["escapes"]), "commit landed_as path line"),
        [format!("{first} {squash} up.py 10")]
    );
}

#[test]
fn a_fix_that_only_adds_points_to_the_lines_beside_it() {
    let repo = started();
    assert!(suspects(&repo).is_empty());
    let wrote = repo.swap("step_10()", "open()\nread()");
    repo.swap("open()", "open()\ncheck()");
    assert_eq!(
        fields(&suspects(&repo), "commit lines"),
        [format!("{wrote} 2")]
    );
    repo.sh("git mv up.py down.py; printf '\\0' > logo.png; git add .; git commit -qnm Move")
        .ok();
    assert!(suspects(&repo).is_empty());
}

#[test]
fn trailers_and_reverts_are_suggested_until_they_are_recorded() {
    let repo = started();
    let [named, reverted] = [repo.swap("step_10()", "a()"), repo.swap("step_30()", "b()")];
    repo.stage_swap("step_20()", "c()");
    let trailers = format!(
        "Fixes: #12\nFixes: 0123456789ab\nFixes: {} (\"Write a()\")",
        &named[..12]
    );
    repo.try_commit(&["Fix a", &trailers]).ok();
    let fix = repo.head();
    assert_eq!(column(&suspects(&repo), "basis"), ["fixes", "blame"]);
    repo.git(&["revert", "--no-edit", &reverted]).ok();
    let suggested = |range| {
        fields(
            &repo.rows(&["escapes", "--suggest", range]),
            "commit fixed_by basis lines",
        )
    };
    let both = [
        format!("{named} {fix} fixes 0"),
        format!("{reverted} {} revert 1", repo.head()),
    ];
    assert_eq!(suggested("main"), both);
    assert_eq!(suggested("HEAD~.."), both[1..]);
    assert!(repo.rows(&["escapes"]).is_empty());
    repo.escape(&reverted, &["--fixed-by", "HEAD"]);
    assert_eq!(suggested("main"), both[..1]);
    repo.docket(&["escapes", "--suggest", "nowhere..main"])
        .exits(2);
}

#[test]
fn the_revert_of_a_merge_suggests_what_the_merge_brought() {
    let repo = started();
    repo.git(&["checkout", "-qb", "topic"]).ok();
    let wrote = repo.swap("step_10()", "a()");
    repo.sh("git checkout -q main; git merge -q --no-ff --no-edit topic; git revert --no-edit -m 1 HEAD").ok();
    assert_eq!(
        column(&repo.rows(&["escapes", "--suggest", "main"]), "commit"),
        [wrote]
    );
}
