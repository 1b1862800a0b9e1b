//! A commit starts few git processes, and is recorded just as if git had been asked.

use serde_json::Value;

use crate::support::{CLEAN, Repo};

const USUAL: [&str; 3] = ["cat-file --batch", "config --list", "diff-index --cached"];
const ASK_ABOUT_HEAD: &str = "diff-tree --always";

/// Changes that move a name in git's order, or turn it into another kind of thing.
const CHANGES: [&str; 12] = [
    "echo 1 > a; echo 1 > a.b; echo 1 > a0; echo 1 > 'a b'",
    "rm a; mkdir -p a/b/c; echo 2 > a/b/c/d; echo 2 > a/b.c; echo 2 > a-",
    "echo 3 > a/b/c/d; chmod +x a0",
    "rm -r a/b; ln -s a0 a/b",
    "rm -r a; echo 4 > a",
    r#"mkdir "$(printf 'caf\351')"; echo 5 > "$(printf 'caf\351/"\n\tx')""#,
    "git init -q sub; git -C sub -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m One",
    "rm -rf sub; git rm -q --cached sub; mkdir sub; echo 6 > sub/a",
    "git mv sub other",
    "true",
    "git checkout -q --detach; echo 7 > a",
    "git rm -qr .",
];

fn started(init_args: &[&str]) -> Repo {
    let repo = Repo::plain_with(init_args).init();
    repo.reviewer_says(CLEAN);
    repo.commit("first.txt", "first\n", "Begin");
    repo
}

/// The first two words of each git command that the hooks start.
fn commit(repo: &Repo, options: &str) -> Vec<String> {
    let trace = repo.write(repo.root().join("trace"), "");
    let script = format!("git commit -q --allow-empty -m Change {options}");
    repo.with("GIT_TRACE", &trace).sh(&script).ok();
    let trace = repo.read(trace);
    let commands = trace
        .lines()
        .filter_map(|it| it.split_once("built-in: git "));
    let commands = commands.map(|(_, it)| Vec::from_iter(it.split(' ').take(2)).join(" "));
    let mut ours = Vec::from_iter(commands.filter(|it| it != "commit -q"));
    ours.sort();
    ours
}

fn last_landing(repo: &Repo) -> Value {
    let mut landings = repo.rows(&["log", "--type", "commit_landed"]);
    landings.pop().unwrap()
}

/// A second review measures the commit through git.
#[track_caller]
fn assert_landed_as_reviewed(repo: &Repo) {
    let landed = &last_landing(repo)["data"];
    assert_eq!(landed["commit"], repo.head());
    assert_eq!(landed["coverage"], "reviewed");
    assert_eq!(landed["message_changed"], false);
    repo.docket(&["review", "HEAD", "--again"]).ok();
    let reviews = repo.rows(&["log", "--type", "review_started"]);
    assert_eq!(landed["change"], reviews.last().unwrap()["data"]["change"]);
}

#[test]
fn an_ordinary_commit_costs_three_git_processes() {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    repo.stage("a.txt", "b\n");
    assert_eq!(commit(&repo, ""), USUAL);
}

#[test]
fn every_kind_of_small_change_is_recognised_without_git() {
    for format in ["sha1", "sha256"] {
        let repo = started(&["--object-format", format]).with("GIT_DEFAULT_HASH", format);
        for change in CHANGES {
            repo.sh(&format!("{change}; git add -A")).ok();
            assert!(
                !commit(&repo, "").contains(&ASK_ABOUT_HEAD.into()),
                "{change}"
            );
            assert_landed_as_reviewed(&repo);
        }
    }
}

#[test]
fn so_are_an_amend_a_part_of_the_index_and_another_worktree() {
    let main = started(&[]);
    main.git(&["worktree", "add", "-qb", "topic/one", "../linked"])
        .ok();
    let repo = main.folder("linked");
    for (text, options) in [("1", ""), ("2", "--amend"), ("3", "a"), ("4", "-a")] {
        repo.stage("a", text);
        repo.stage("b", text);
        assert!(!commit(&repo, options).contains(&ASK_ABOUT_HEAD.into()));
        assert_landed_as_reviewed(&repo);
    }
}

#[test]
fn git_is_asked_about_whatever_is_not_recognised() {
    let before_recording =
        |command| format!("sed -i.old '1a\\\n{command}\n' .git/hooks/post-commit");
    for change in [
        "for n in $(seq 30); do mkdir $n; echo $n > $n/a; done".to_owned(),
        "for n in $(seq 300); do echo $n > $n; done".to_owned(),
        before_recording("git pack-refs --all"),
        before_recording("git repack -qad"),
        "git branch real; git symbolic-ref $(git symbolic-ref HEAD) refs/heads/real".to_owned(),
    ] {
        let repo = started(&[]);
        repo.sh(&format!("{change}; echo a > a; git add -A")).ok();
        assert!(
            commit(&repo, "").contains(&ASK_ABOUT_HEAD.into()),
            "{change}"
        );
        assert_landed_as_reviewed(&repo);
    }
}

#[test]
fn the_expected_tree_on_another_parent_is_not_what_was_reviewed() {
    let repo = started(&[]);
    repo.commit("unreviewed.txt", "x\n", "Add a file");
    let hook = repo.read(".git/hooks/post-commit");
    let swap = "git update-ref HEAD $(git commit-tree -p HEAD~2 -m Change HEAD^{tree})";
    repo.script(".git/hooks/post-commit", &format!("{swap}\n{hook}"));
    repo.stage("a", "a\n");
    repo.try_commit(&["Change"])
        .ok()
        .says("not what was reviewed");
    assert_eq!(repo.why("HEAD")["coverage"], "ungated");
}

#[test]
fn an_address_from_the_environment_is_the_one_that_git_writes() {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    repo.git(&["config", "--global", "--unset", "user.email"])
        .ok();
    let repo = repo.with("GIT_AUTHOR_EMAIL", "author@example.com");
    for (given, is_plain) in [
        ("7+ci[bot]@example.com", true),
        (" <ci@example.com>", false),
        ("c<i@example.com", false),
        ("ci@example.com,\r", false),
    ] {
        repo.stage("a.txt", given);
        let commands = commit(&repo.with("GIT_COMMITTER_EMAIL", given), "");
        assert_eq!(commands == USUAL, is_plain, "{given}");
        let written = repo.git(&["log", "-1", "--format=%ce"]).ok().stdout;
        assert_eq!(last_landing(&repo)["actor"], written.trim_end());
    }
}

#[test]
fn a_subject_is_the_same_however_the_commit_is_read() {
    let repo = started(&[]);
    for more in ["--no-verify", "--verify"] {
        repo.stage("a", more);
        let words = [
            "commit",
            "-q",
            "--cleanup=verbatim",
            "-m",
            "\nChange \t\r\r\n",
            more,
        ];
        repo.git(&words).ok();
        assert_eq!(last_landing(&repo)["text"]["subject"], "Change");
    }
}
