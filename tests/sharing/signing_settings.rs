//! Git's settings for SSH signatures.

use super::Team;
use crate::support::Repo;

fn signer() -> (Team, Repo) {
    let team = Team::new();
    let author = team.reader("author").with_key();
    author.write("deep/file", "");
    (team, author)
}

fn set(repo: &Repo, key: &str, value: &str) {
    repo.git(&["config", key, value]).ok();
}

#[test]
fn a_revocation_file_revokes_and_is_named_if_it_cannot_be_used() {
    let (_team, author) = signer();
    author.note("signed");
    author.sync();
    set(&author, "gpg.ssh.revocationFile", "revoked");
    let verify = || author.docket(&["-C", "deep", "verify", "--signed"]);
    verify()
        .exits(2)
        .says("revocationFile")
        .says("No such file");
    author.write("revoked", "nonsense\n");
    verify().exits(2).says("not a list of revoked keys");
    author.write("revoked", "");
    verify().ok();
    for revoke in [
        "cp .git/key.pub revoked",
        "ssh-keygen -k -f revoked .git/key.pub",
    ] {
        author.sh(revoke).ok();
        verify().exits(1).says("unsigned");
    }
}

#[test]
fn the_program_and_the_key_are_found_from_home_or_the_top_of_the_worktree() {
    let (_team, author) = signer();
    author.script("tools/sign", r#"exec ssh-keygen "$@""#);
    author.sh("cp tools/sign .git/key ~").ok();
    for (program, key) in [("tools/sign", ".git/key"), ("~/sign", "~/key")] {
        set(&author, "gpg.ssh.program", program);
        set(&author, "user.signingKey", key);
        author.note(program);
        assert_eq!(author.json(&["-C", "deep", "sync"])["signed"], 1);
        author.docket(&["-C", "deep", "verify", "--signed"]).ok();
    }
    for (program, cause) in [
        ("false", "false cannot check"),
        ("absent", "cannot run absent"),
    ] {
        set(&author, "gpg.ssh.program", program);
        author.docket(&["verify", "--signed"]).exits(2).says(cause);
    }
}

#[test]
fn a_key_in_an_agent_is_given_literally_or_by_a_command() {
    let (_team, author) = signer();
    let public = author.read(".git/key.pub");
    let signs = |words: &str| {
        author.note(words);
        let script = "ssh-add -q .git/key && docket sync && docket verify --signed";
        author.sh(&format!("ssh-agent sh -c '{script}'")).ok();
    };
    for key in [public.trim(), &format!("key::{}", public.trim())] {
        set(&author, "user.signingKey", key);
        signs(key);
    }
    author.git(&["config", "--unset", "user.signingKey"]).ok();
    set(&author, "gpg.ssh.defaultKeyCommand", "ssh-add '-L'");
    signs("by the command");
    author.note("with no agent");
    author.docket(&["sync"]).exits(2).says("defaultKeyCommand");
}
