//! Damage is reported or harmless, and the ways back from it work.

use std::fs;
use std::path::{Path, PathBuf};

use super::{VOLUME_REVIEWS, batch, seeded, setting, with_a_commit};
use crate::support::Repo;

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files_under(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// Damages a file or a volume at random, and says how.
fn damage(repo: &Repo, rng: &mut fastrand::Rng) -> String {
    let mut files = files_under(&repo.store().join("log"));
    files.retain(|file| fs::metadata(file).unwrap().len() > 0);
    files.sort();
    files.push(repo.store().join("HEAD"));
    let file = &files[rng.usize(..files.len())];
    let mut bytes = fs::read(file).unwrap();
    let at = rng.usize(..bytes.len());
    let script = match rng.u8(..8) {
        0 => "rm -r .git/docket/log/000001-*",
        1 => "rm -r .git/docket/log/000002-*",
        2 => "cd .git/docket/log; set -- 0*; mv $1 swap; mv $2 $1; mv swap $2",
        3 | 4 => {
            fs::write(file, &bytes[..at]).unwrap();
            return format!("cutting {} at {at}", file.display());
        }
        _ => {
            bytes[at] ^= 1 << rng.u8(..8);
            fs::write(file, bytes).unwrap();
            return format!("flipping a bit of {} at {at}", file.display());
        }
    };
    repo.sh(script).ok();
    script.to_owned()
}

#[test]
fn damage_is_never_a_panic_or_a_silently_shorter_history() {
    let (mut rng, repo) = (seeded(), with_a_commit());
    repo.docket_fed(&["record", "batch", "-"], batch("sound", VOLUME_REVIEWS))
        .ok();
    let (export, stats) = (
        repo.docket(&["export"]).ok().stdout,
        repo.docket(&["stats"]).ok().stdout,
    );
    repo.sh("rm .git/docket/views.sqlite; cp -R .git/docket ../sound")
        .ok();
    for _ in 0..setting("DOCKET_TEST_DAMAGES", 10) {
        repo.sh("rm -r .git/docket; cp -R ../sound .git/docket")
            .ok();
        let how = damage(&repo, &mut rng);
        for (command, sound) in [("export", &export), ("stats", &stats)] {
            let ran = repo.docket(&[command]);
            match ran.code {
                Some(0) => assert!(ran.stdout == *sound, "{command} changed after {how}"),
                code => assert!(
                    code == Some(3) && ran.stderr.contains("hint: "),
                    "{command} after {how}: {}",
                    ran.stderr
                ),
            }
        }
    }
}

/// The shell block that follows a heading of `docs/recovery.md`.
fn documented(heading: &str) -> &'static str {
    let page = include_str!("../../docs/recovery.md");
    let section = page.split_once(&format!("# {heading}\n")).unwrap().1;
    section
        .split_once("```sh\n")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0
}

#[test]
fn each_documented_way_back_restores_the_record_and_keeps_the_damaged_store() {
    for way_back in ["From a backup", "From a remote", "From the views"] {
        let repo = crate::record::eventful();
        repo.sh(
            "git init -q --bare ../remote.git; git remote add origin ../remote.git; docket sync",
        )
        .ok();
        repo.sh(documented("Backing up")).ok();
        let log = repo.rows(&["log"]);
        repo.sh("for db in .git/docket/log/*/db; do head -c 999 $db > cut; mv cut $db; done")
            .ok();
        repo.docket(&["verify"]).exits(3);

        repo.sh(&format!(
            "{}{}",
            documented("Set the store aside"),
            documented(way_back)
        ))
        .ok();
        assert_eq!(repo.rows(&["log"]), log, "{way_back}");
        assert!(repo.dir.join(".git/docket.damaged/HEAD").exists());
        repo.commit("d.txt", "d\n", "Add d");
        repo.sh("docket verify; docket audit HEAD; docket sync")
            .ok();
    }
}
