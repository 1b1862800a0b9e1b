//! Remotes that are pushed to elsewhere, and servers that keep a sync waiting.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::Stdio;

use super::Team;
use crate::support::{DOCKET, Repo};

fn bare(beside: &Repo, name: &str) -> Repo {
    let repo = beside.folder(name);
    repo.git(&["init", "-q", "--bare"]).ok();
    repo
}

#[test]
fn each_place_that_git_pushes_to_gets_the_chain_without_a_false_alarm() {
    for (setting, places) in [
        ("git config remote.origin.pushurl ../a.git", "a"),
        (
            "git config url.../a.git.pushInsteadOf $(git remote get-url origin)",
            "a",
        ),
        (
            "git config docket.remote ../remote.git; git config url.../a.pushInsteadOf ../remote",
            "a",
        ),
        (
            "git config remote.origin.pushurl x:a.git; git config url.../.insteadOf x:; git config url.y:.pushInsteadOf ../",
            "a",
        ),
        ("git remote set-url --add origin ../a.git", "remote a"),
        (
            "for to in a b; do git config --add remote.origin.pushurl ../$to.git; done",
            "a b",
        ),
        ("git config remote.origin.pushurl ../remote.git/.", "remote"),
    ] {
        let team = Team::new();
        let (author, lead) = (team.reader("author"), team.reader("lead"));
        lead.note("the lead's");
        lead.sync();
        drop(["a.git", "b.git"].map(|name| bare(&author, name)));
        author.sh(setting).ok();
        for words in ["one", "two"] {
            author.note(words);
            assert_eq!(author.sync()["pushed"], 1, "{setting}");
            assert_eq!(author.sync()["pushed"], 0, "{setting}");
        }
        assert_eq!(author.events().len(), 3, "{setting}");
        for place in ["remote", "a", "b"] {
            let refs = author.git(&["ls-remote", &format!("../{place}.git")]).ok();
            let is_pushed_to = places.split(' ').any(|it| it == place);
            assert_eq!(
                refs.stdout.contains(&author.origin()),
                is_pushed_to,
                "{setting}"
            );
        }
    }
}

#[test]
fn a_push_url_is_needed_only_to_push_and_one_that_fails_stops_no_other() {
    let team = Team::new();
    let author = team.reader("author");
    author
        .sh("for to in nowhere remote.git; do git config --add remote.origin.pushurl ../$to; done")
        .ok();
    author.docket(&["sync"]).ok().never_says("nowhere");
    author.note("one");
    author.docket(&["sync", "--no-push"]).ok();
    author.docket(&["sync"]).exits(2).says("nowhere");
    assert_eq!(team.refs().len(), 1);
}

#[test]
fn sync_gives_up_on_a_silent_server_and_hangs_up() {
    let author = Team::new().reader("author");
    author.git(&["config", "docket.syncTimeout", "1"]).ok();
    for scheme in ["http", "git"] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{scheme}://{}/r.git", server.local_addr().unwrap());
        author
            .sh(&format!("no_proxy='*' docket sync {url}"))
            .exits(2)
            .says("stopped answering");
        // This ends only once no process has the connection open.
        let _ = server.accept().unwrap().0.read_to_end(&mut Vec::new());
    }
    author
        .git(&["config", "core.sshCommand", "sleep 600 #"])
        .ok();
    author.git(&["config", "ssh.variant", "simple"]).ok();
    author
        .docket(&["sync", "host.invalid:r.git"])
        .exits(2)
        .says("stopped answering");

    author.note("one");
    author
        .git(&["config", "remote.origin.receivepack", "sleep 600 #"])
        .ok();
    author
        .docket(&["sync"])
        .exits(2)
        .says("git push heard nothing");
}

#[test]
fn a_slow_server_that_keeps_answering_is_waited_for() {
    let team = Team::new();
    let author = team.reader("author");
    author.git(&["config", "docket.syncTimeout", "3"]).ok();
    author.note("one");
    team.remote.git(&["config", "receive.keepAlive", "1"]).ok();
    team.remote.script("hooks/pre-receive", "sleep 5");
    assert_eq!(author.sync()["pushed"], 1);
}

#[test]
fn a_sync_says_that_it_waits_for_another() {
    let author = Team::new().reader("author");
    author.note("one");
    let lock = File::create(author.store().join("sync.lock")).unwrap();
    lock.lock().unwrap();
    let mut command = author.command(DOCKET);
    let command = command
        .arg("sync")
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.next().unwrap().unwrap().contains("another sync"));
    lock.unlock().unwrap();
    assert!(child.wait().unwrap().success());
}
