//! Every step on a file system that really runs out of room.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{VOLUME_REVIEWS, batch, foreign_export, reviews_by_reviewer, with_a_commit};
use crate::support::Repo;

/// Fills the disk but for `room_kib`.
fn fill(disk: &Path, room_kib: u64) -> PathBuf {
    let path = disk.join("ballast");
    let mut ballast = File::create(&path).unwrap();
    while ballast.write_all(&[1; 1 << 16]).is_ok() {}
    ballast
        .set_len(
            ballast
                .metadata()
                .unwrap()
                .len()
                .saturating_sub(room_kib << 10),
        )
        .unwrap();
    path
}

/// Runs `script` with more and more room, until it succeeds. Until then it must record nothing.
fn with_growing_room(repo: &Repo, disk: &Path, script: &str) {
    for room_kib in std::iter::once(0).chain((0..).map(|step| 4 << step)) {
        let (before, ballast) = (reviews_by_reviewer(repo), fill(disk, room_kib));
        let ran = repo.sh(script);
        fs::remove_file(ballast).unwrap();
        repo.docket(&["verify"]).ok();
        if ran.code == Some(0) {
            assert!(room_kib > 0, "`{script}` needed no room");
            break;
        }
        let ran = ran
            .exits(if script.contains("git commit") { 1 } else { 3 })
            .says("error: ")
            .says("hint: ");
        assert!(
            ran.stderr.contains("space") || ran.stderr.contains("room"),
            "{}",
            ran.stderr
        );
        let mut after = reviews_by_reviewer(repo);
        // A sync may have fetched a chain, whole, before it failed to go on.
        after.retain(|name, reviews| {
            before.contains_key(name) || (name.as_str(), *reviews) != ("teammate", 300)
        });
        assert_eq!(after, before, "`{script}` with {room_kib} KiB");
    }
    repo.docket(&["rebuild", "--check"]).ok();
}

#[test]
#[ignore = "needs a small file system; .ci/survival mounts one"]
fn a_full_disk_is_a_clear_error_and_all_is_well_once_there_is_room() {
    let disk = PathBuf::from(std::env::var_os("DOCKET_TEST_SMALL_DISK").unwrap());
    let store = tempfile::tempdir_in(&disk).unwrap();
    let repo = with_a_commit().with("DOCKET_DIR", store.path());
    let outside = repo.folder("outside");
    outside.write("volume.jsonl", batch("volume", VOLUME_REVIEWS));
    outside.write(
        "export.jsonl",
        foreign_export(&repo, &batch("imported", 300)),
    );
    outside.git(&["init", "-q", "--bare", "remote.git"]).ok();
    let teammate = repo.with("DOCKET_DIR", outside.dir.join("teammate"));
    teammate
        .docket_fed(&["record", "batch", "-"], batch("teammate", 300))
        .ok();
    teammate.docket(&["sync", "../outside/remote.git"]).ok();

    for script in [
        "echo 'CLEAN, says hunter2hunter2' | docket record review HEAD - --reviewer first",
        "echo b > a.txt; git commit -qam 'Change a'",
        "docket import events ../outside/export.jsonl",
        "docket sync ../outside/remote.git",
        "docket record batch ../outside/volume.jsonl",
        "docket rebuild",
        "printf hunter2hunter2 | docket redact -m 'a password'",
    ] {
        with_growing_room(&repo, &disk, script);
    }
    let reading = "docket stats && docket verify && docket export";
    let with_room = repo.sh(reading).ok().stdout;
    repo.sh("rm $DOCKET_DIR/views.sqlite*").ok();
    let ballast = fill(&disk, 0);
    assert!(repo.sh(reading).ok().stdout == with_room);
    fs::remove_file(ballast).unwrap();
    let expected = [
        ("builtin", 1),
        ("first", 1),
        ("imported", 300),
        ("teammate", 300),
        ("volume", VOLUME_REVIEWS as u64),
    ];
    assert_eq!(
        reviews_by_reviewer(&repo),
        expected
            .map(|(name, reviews)| (name.to_owned(), reviews))
            .into()
    );
    repo.sh("grep -r hunter2hunter2 $DOCKET_DIR").exits(1);
}
