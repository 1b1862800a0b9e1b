//! What was reviewed is what landed, however the commit is made.

use crate::support::{CLEAN, Repo, column, items};

fn started() -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    repo.stage("other.txt", "other\n");
    repo.commit("a.txt", "one\n", "Add a");
    repo
}

/// Checks that HEAD passed the gate under the key that its own content gives, and returns the prompt.
#[track_caller]
fn landed_as_reviewed(repo: &Repo) -> String {
    let (why, prompt) = (repo.why("HEAD"), repo.prompts().pop().unwrap());
    assert_eq!(
        (
            &why["coverage"],
            &why["ok"],
            &why["landing"]["message_changed"]
        ),
        (&"reviewed".into(), &true.into(), &false.into()),
        "{why:#}"
    );
    let gated = items(&why["reviews"])
        .iter()
        .find(|review| review["id"] == why["landing"]["review"])
        .unwrap();
    assert_eq!(gated["commit"], repo.head());
    assert_eq!(
        repo.json(&["review", "HEAD", "--again"])["reviews"][0]["key"],
        gated["key"]
    );
    assert_eq!(repo.prompts().pop().unwrap(), prompt);
    prompt
}

#[test]
fn the_first_commit_and_an_empty_one() {
    let repo = started();
    assert!(landed_as_reviewed(&repo).contains("+one"));
    repo.git(&["commit", "-q", "--allow-empty", "-m", "Mark the release"])
        .ok();
    landed_as_reviewed(&repo);
}

#[test]
fn all_and_path_commits_are_reviewed_as_they_land() {
    let repo = started();
    repo.write("a.txt", "two\n");
    repo.stage("other.txt", "staged\n");
    repo.folder("repo/below")
        .git(&["commit", "-q", "-m", "Change a", "../a.txt"])
        .ok();
    let prompt = landed_as_reviewed(&repo.folder("repo/below"));
    assert!(prompt.contains("+two") && !prompt.contains("+staged"));

    repo.write("a.txt", "three\n");
    repo.write("intended.txt", "later\n");
    repo.git(&["commit", "-qam", "Change both"]).ok();
    let prompt = landed_as_reviewed(&repo);
    assert!(prompt.contains("+three") && prompt.contains("+staged"));
}

#[test]
fn messages_are_reviewed_as_git_cleans_them() {
    let repo = started();
    let editor = repo.folder("outside").script(
        "editor",
        r#"{ printf 'Edited\r\n\r\nBody  \n'; cat "$1"; } > "$1.new"; mv "$1.new" "$1""#,
    );
    repo.folder("outside")
        .write("message", "From a file\n\n# not a comment\n");
    let cases: [(&[&str], &str); 7] = [
        (&["commit", "-F", "../outside/message"], "> # not a comment"),
        (&["commit", "-m", "#123 fix"], "> #123 fix"),
        (&["commit", "-v"], "> Edited\n> \n> Body\n\n"),
        (
            &[
                "commit",
                "-s",
                "--cleanup=strip",
                "-m",
                "Kept",
                "-m",
                "# dropped",
            ],
            "> Kept\n\n",
        ),
        (
            &[
                "-c",
                "core.commentChar=auto",
                "commit",
                "-e",
                "-m",
                "#7 stays",
            ],
            "> #7 stays\n\n",
        ),
        (
            &[
                "-c",
                "commit.verbose=true",
                "-c",
                "core.commentChar=;",
                "commit",
            ],
            "> Body\n\n",
        ),
        (
            &[
                "-c",
                "commit.cleanup=scissors",
                "commit",
                "-e",
                "-m",
                "# stays",
            ],
            "> # stays\n\n",
        ),
    ];
    for (number, (args, expected)) in cases.into_iter().enumerate() {
        repo.stage("a.txt", format!("{number}\n"));
        repo.with("GIT_EDITOR", &editor).git(args).ok();
        let prompt = landed_as_reviewed(&repo);
        assert!(prompt.contains(expected), "{args:?}: {prompt}");
    }
}

#[test]
fn an_amend_is_reviewed_whole_against_its_parent() {
    let repo = started();
    repo.git(&["config", "alias.fix", "commit --amen"]).ok();
    repo.commit("b.txt", "bee\n", "Add b");
    let amends: [&[&str]; 3] = [
        &["commit", "--amend", "-m", "Add more"],
        &["commit", "--amend", "--no-edit"],
        &["fix", "-m", "Add most"],
    ];
    for (number, args) in amends.into_iter().enumerate() {
        repo.stage("c.txt", format!("take {number}\n"));
        repo.git(args).ok();
        let prompt = landed_as_reviewed(&repo);
        assert!(
            prompt.contains("+bee")
                && prompt.contains(&format!("+take {number}"))
                && !prompt.contains("-take")
        );
    }
    assert_eq!(items(&repo.why("HEAD")["sources"]).len(), 3);
}

#[test]
fn a_merge_is_reviewed_only_for_what_it_adds() {
    let repo = started();
    repo.git(&["checkout", "-qb", "side"]).ok();
    repo.commit("side.txt", "from the side\n", "Add side");
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.commit("a.txt", "main\n", "Change a on main");
    let reviews = repo.prompts().len();
    repo.git(&["merge", "--no-edit", "side"]).ok();
    let why = repo.why("HEAD");
    assert_eq!(
        (
            &why["coverage"],
            &why["landing"]["coverage"],
            repo.prompts().len()
        ),
        (&"merge".into(), &"merge".into(), reviews)
    );

    repo.git(&["checkout", "-q", "side"]).ok();
    repo.stage("side.txt", "more from the side\n");
    repo.commit("a.txt", "side\n", "Change a on the side");
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.git(&["merge", "side"]).exits(1);
    repo.stage("a.txt", "resolved\n");
    repo.git(&["commit", "--no-edit"]).ok();
    let prompt = landed_as_reviewed(&repo);
    assert!(prompt.contains("+resolved") && !prompt.contains("more from the side"));
}

#[test]
fn a_fast_forward_records_no_landing() {
    let repo = started();
    let clone = repo.clone_as("clone");
    clone.commit("b.txt", "b\n", "Add b elsewhere");
    repo.git(&["pull", "-q", "--ff-only", "../clone"]).ok();
    assert_eq!(repo.why("HEAD")["coverage"], "unknown");
}

#[test]
fn a_linked_worktree_shares_the_store() {
    let repo = started();
    repo.git(&["worktree", "add", "-q", "../linked"]).ok();
    let commit = repo.folder("linked").commit("b.txt", "b\n", "Add b");
    landed_as_reviewed(&repo.folder("linked"));
    assert_eq!(repo.why(&commit)["coverage"], "reviewed");
}

#[test]
fn a_sha256_repository_works_the_same() {
    let repo = Repo::plain_with(&["--object-format=sha256"]).init();
    repo.reviewer_says(CLEAN);
    for content in ["one\n", "two\n"] {
        assert_eq!(repo.commit("a.txt", content, "Write a").len(), 64);
        landed_as_reviewed(&repo);
    }
}

#[test]
fn no_attribute_or_setting_hides_text_from_the_reviewer() {
    let repo = started();
    repo.commit(".gitattributes", "*.lock -diff\n", "Hide lock files");
    repo.git(&["config", "diff.external", "true"]).ok();
    repo.stage("image.png", b"\x89PNG\0\0");
    repo.commit("deps.lock", "a hidden line\n", "Add a lock file");
    let prompt = landed_as_reviewed(&repo);
    assert!(prompt.contains("+a hidden line") && prompt.contains("Binary file, now 6 bytes"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_that_is_not_utf8() {
    let repo = started();
    repo.sh(
        r#"echo latin > "$(printf 'caf\351.txt')"; git add .; git commit -qm 'Add a Latin-1 name'"#,
    )
    .ok();
    assert!(landed_as_reviewed(&repo).contains("+latin"));
    assert_eq!(
        repo.why("HEAD")["reviews"][0]["paths"][0],
        r#""caf\351.txt""#
    );
}

#[test]
fn what_is_staged_behind_the_editor_is_not_taken_for_what_landed() {
    let repo = started();
    repo.stage("a.txt", "what lands\n");
    let editor = repo.folder("outside").script(
        "editor",
        r#"echo Change > "$1"; echo 'what is reviewed' > a.txt; git add a.txt"#,
    );
    repo.with("GIT_EDITOR", editor)
        .git(&["commit"])
        .ok()
        .says("not what was reviewed");
    assert_eq!(repo.why("HEAD")["coverage"], "ungated");
}

#[test]
fn skipping_the_gate_is_seen_even_after_a_pass_that_git_did_not_use() {
    let repo = started();
    repo.stage("a.txt", "two\n");
    repo.git(&["-c", "gpg.program=false", "commit", "-S", "-m", "Change a"])
        .exits(128);
    repo.git(&["commit", "-q", "--no-verify", "-m", "Something else"])
        .ok();
    repo.git(&["revert", "--no-edit", "HEAD"]).ok();
    let audit = repo.docket(&["audit", "HEAD", "--json"]).exits(1).json();
    assert_eq!(
        column(items(&audit["commits"]), "coverage"),
        ["reviewed", "ungated", "ungated"]
    );
}

#[test]
fn the_hooks_find_the_store_however_the_repository_is_laid_out() {
    let source = Repo::plain();
    source.commit("a.txt", "a\n", "Add a");
    source.commit("a.txt", "b\n", "Change a");
    for (number, (make, git)) in [
        ("git clone -q --separate-git-dir \"$PWD.git\" ../repo .", "git"),
        ("git clone -q --depth 1 \"file://$PWD/../repo\" .", "git"),
        ("git clone -q ../repo .; mv .git \"$PWD.git\"; ln -s \"$PWD.git\" .git", "git"),
        ("git clone -q --bare ../repo \"$PWD.git\"; git -C \"$PWD.git\" worktree add -q \"$PWD\"", "git"),
        ("git clone -q ../repo .; git init -q sub", "git -C sub --git-dir ../.git --work-tree .."),
    ]
    .into_iter()
    .enumerate()
    {
        let repo = source.folder(&format!("layout{number}"));
        repo.sh(&format!("{make}; docket init")).ok();
        // The body could pass for a line of the diff.
        for amend in ["--amend", ""] {
            repo.sh(&format!("echo 'c{amend}' > a.txt; {git} commit -qa {amend} -m Change -m ':100644 x'")).ok();
        }
        let landings = repo.rows(&["log", "--type", "commit_landed"]);
        let landed = &landings.last().unwrap()["data"];
        assert_eq!(landed["commit"], repo.head(), "{make}");
        assert_eq!((&landed["coverage"], &landed["message_changed"]), (&"reviewed".into(), &false.into()));
    }
}
