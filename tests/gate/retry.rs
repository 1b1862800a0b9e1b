//! The printed retry command makes the commit that the refused command would have made.

use crate::support::Repo;

/// `main` has a staged and an unstaged change. Bob wrote both tips, and `pick` conflicts.
const HISTORY: &str = r#"
bob() { git add .; git commit -qm "$1" --author 'Bob B <bob@example.com>' --date '2001-02-03 04:05:06 +0700'; }
mkdir sub; echo 0 | tee a sub/b c; bob Base
git checkout -qb side; echo 1 > d; bob Side
git checkout -qb pick main; echo 1 > c; bob Pick
git checkout -q main; echo 2 > c; bob Tip
echo 1 | tee a sub/b; git add a
ssh-keygen -q -t ed25519 -N '' -f ../key; git config gpg.format ssh; git config user.signingKey "$PWD/../key"
"#;
/// All of the commit but the times that come from the clock, and what is left uncommitted.
const RESULT: &str = r#"git log -3 --format='%T %an %ae %cn %ce [%B]'; git status --short
git log -1 --format='%ai%n%ci' | grep '^200' || :; git cat-file commit HEAD | grep -c '^gpgsig' || :"#;
/// A reviewer that finds fault with everything.
const REFUSING: &str = "git config docket.reviewer 'printf \"J3: FAIL - no\\nFLAGS (1)\\n\"'";

fn assert_retries(lines: &[(&str, &str)]) {
    let base = Repo::plain();
    base.sh(HISTORY).ok();
    for (number, (before, line)) in lines.iter().enumerate() {
        let [bare, gated] = ["bare", "gated"].map(|name| {
            let copy = base.folder(&format!("{name}{number}"));
            copy.sh(&format!(
                "cp -R ../repo/. .; git update-index -q --refresh || :; {before}"
            ))
            .ok();
            copy
        });
        bare.sh(line).ok();
        let gated = gated.init();
        gated.sh(REFUSING).ok();
        let refusal = gated.sh(line).exits(1).says("To retry with it:").stderr;
        let mut lines = refusal.lines().skip_while(|it| !it.starts_with("To retry"));
        let retry = lines.nth(1).unwrap();
        // Without the hook, the message needs no response and can be compared whole.
        gated.sh(&format!("rm .git/hooks/commit-msg; {retry}")).ok();
        let [wanted, made] = [bare, gated].map(|repo| repo.sh(RESULT).ok().stdout);
        assert_eq!(made, wanted, "{line}\n{retry}");
    }
}

#[test]
fn it_credits_the_same_people() {
    assert_retries(
        &[
            "git commit -C side",
            "git commit -c side --date 2005-01-01T00:00:00",
            "git commit -C side --author 'Cy <cy@example.com>'",
            "git commit -C side --reset-author",
            "git commit --amend -C side --reset-author",
            "git commit --amend --no-edit",
            "GIT_AUTHOR_NAME='C y' GIT_COMMITTER_DATE=2005-01-01T00:00:00 git commit -m x",
            "git -c user.name=Cy commit -m x",
            "git -c alias.ci='-c user.name=Cy commit' -C sub ci -m x b",
            "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=user.name GIT_CONFIG_VALUE_0=Cy git commit -m x",
        ]
        .map(|line| ("", line)),
    );
}

#[test]
fn it_commits_the_same_files_and_message() {
    assert_retries(
        &[
            "git commit -asm x --trailer 'Ticket: 1'",
            "git commit -im x sub/b",
            "git -C sub commit -om x b",
            "git -c alias.ci='!git commit' -C sub ci -m x sub/b",
            "git commit --amend --no-amend -m x",
            "git commit --fixup HEAD",
            "git commit --fixup reword:HEAD",
            "git commit --fixup=amend:HEAD sub",
            "git commit --squash HEAD -C side",
            "printf 'x  \\n\\n\\n# y\\n\\n' | git commit --cleanup=verbatim -F -",
            "git -c commit.cleanup=strip commit --cleanup=whitespace -m x -m '#1'",
        ]
        .map(|line| ("", line)),
    );
}

#[test]
fn it_signs_and_concludes_as_the_refused_command_would() {
    let picking = "git reset -q --hard; git cherry-pick pick || git add c";
    assert_retries(&[
        ("", "git commit -S -m x"),
        (
            "git config commit.gpgSign true",
            "git commit --no-gpg-sign -m x",
        ),
        ("git reset -q --hard", "git merge -S --signoff -s ours side"),
        (picking, "git cherry-pick --continue"),
        (picking, "git commit --reset-author -m x"),
    ]);
}

#[test]
fn it_shows_no_inherited_credential() {
    let repo = Repo::gated().with("GIT_CONFIG_PARAMETERS", "'http.extraHeader'='hush'");
    repo.sh(REFUSING).ok();
    repo.stage("a", "1");
    repo.try_commit(&["Add a"])
        .exits(1)
        .says("  git commit")
        .never_says("hush");
}
