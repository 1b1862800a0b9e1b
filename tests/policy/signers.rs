//! With `signers` set, a name is worth only what its key has signed.

use docket_events::log::Draft;
use docket_events::{Body, CommitApproved};

use super::{CI, HOOKLESS, LEAD, under};
use crate::support::{AUTHOR, CLEAN, Repo};

/// The author's clone of a team whose three members have keys.
fn team(keys: &str) -> Repo {
    let repo = under("");
    repo.sh(&format!(
        r#"git checkout -q main
        for who in {AUTHOR} {CI} {LEAD}; do
            ssh-keygen -q -t ed25519 -N '' -f ~/$who; printf '%s %s\r\n' $who "$(cat ~/$who.pub)" >> keys
        done
        printf "[policy]\nsigners = 'keys'\n{keys}" > .docket.toml
        git add .; git commit -qm 'Ask for signatures'; git checkout -qB topic
        git init -q --bare ../remote.git; git remote add origin ../remote.git
        git config user.signingKey ~/{AUTHOR}; git config gpg.format ssh"#
    ))
    .ok();
    repo
}

/// A member's own store and key, in the same worktree.
fn member(repo: &Repo, who: &str) -> Repo {
    let config = repo.folder(who).write(
        "config",
        format!("[user]\nemail = {who}\nname = Member\nsigningKey = ~/{who}\n"),
    );
    let clone = repo.clone_as(&format!("{who}/clone"));
    clone
        .sh(&format!(
            "git config include.path '{}'; git config docket.remote '{}'",
            config.display(),
            repo.dir.join("../remote.git").display()
        ))
        .ok();
    clone.sh("git branch -q main origin/main; docket init --name team --reviewer 'echo J1-J7: PASS'; docket sync").ok();
    clone
}

#[test]
fn an_author_with_every_right_but_cis_key_cannot_pass_a_commit() {
    let repo = team(&format!(
        "reviewers = ['team']\\nreviewed_by = ['{CI}']\\nwaivers = ['{AUTHOR}', '{LEAD}']"
    ));
    repo.commit("a", "a\n", "Add a");
    repo.as_user(CI).docket(&["review"]).ok();
    repo.as_user(CI)
        .docket_fed(
            &["record", "review", "HEAD", "-", "--reviewer", "team"],
            CLEAN,
        )
        .ok();
    repo.as_user(LEAD)
        .docket(&["waive", "HEAD", "-m", "Not really the lead"])
        .ok();
    repo.docket(&["waive", "HEAD", "-m", "Mine"]).exits(1);
    repo.as_user(CI).docket(&["sync"]).ok();
    repo.docket(&["sync"]).ok();
    repo.docket(&["audit", "--into", "main"])
        .exits(1)
        .says("only signed events count");
    assert_eq!(repo.why("HEAD")["ok"], false);
    assert_eq!(repo.landed("squash").problems("before.."), ["reviewed_by"]);

    // Nor does it help to list their own key as CI's on the branch.
    repo.sh(&format!("git checkout -qb other main; echo \"{CI} $(cat ~/{AUTHOR}.pub)\" >> keys; git commit -qam Key; git cherry-pick topic")).ok();
    repo.as_user(CI)
        .sh("docket review main..; docket sync")
        .ok();
    repo.docket(&["sync"]).ok();
    assert_eq!(repo.problems("--into main"), ["reviewed_by", "reviewed_by"]);
    repo.git(&["checkout", "-q", "topic"]).ok();

    let ci = member(&repo, CI);
    ci.docket(&["doctor"]).ok();
    ci.as_user(LEAD)
        .docket(&["doctor"])
        .exits(1)
        .says("signs with no key that keys lists");
    ci.docket(&["verify", "--signed"]).exits(1).says("unsigned");
    ci.resolves("--into main", &["reviewed_by"], &ci);
    ci.docket(&["audit", "--into", "main", "--signed"]).ok();
    repo.sh("docket sync; docket audit --into main").ok();
}

#[test]
fn an_author_cannot_sign_for_an_approval_on_the_forge() {
    let repo = team("approvals = 1");
    let commit = repo.commit("a", "a\n", "Add a");
    let mut approval = CommitApproved::default();
    for (_, body) in repo.bodies() {
        if let Body::CommitLanded(landed) = body {
            approval.change = landed.change;
        }
    }
    (approval.commit, approval.account) = (commit, Some("lead".to_owned()));
    repo.forge(AUTHOR, [Draft::new(approval)]);
    repo.as_user(LEAD).docket(&["approve", "HEAD"]).ok();
    repo.docket(&["sync"]).ok();
    let lead = member(&repo, LEAD);
    lead.resolves("--into main", &["approvals"], &lead);
}

#[test]
fn an_author_cannot_waive_a_made_up_source_of_their_commit() {
    let repo = team("");
    repo.sh(&format!(
        "echo a > a; git add a; GIT_COMMITTER_EMAIL=x@example.com {HOOKLESS} commit -qm A --author 'X <x@example.com>'
         docket waive HEAD -m Theirs; docket sync; {HOOKLESS} commit -q --amend --reset-author -m Mine"
    ))
    .ok();
    repo.docket(&["audit", "--into", "main"])
        .exits(1)
        .says("may not waive their own");
}

#[test]
fn signers_that_are_not_tracked_break_the_policy() {
    let repo = under("[policy]\nsigners = 'keys'");
    repo.commit("a", "a\n", "Add a");
    repo.docket(&["audit", "main.."])
        .exits(1)
        .says("keys, which is not a tracked file");
    repo.docket(&["doctor"])
        .exits(1)
        .says("keys, which is not a tracked file");
}
