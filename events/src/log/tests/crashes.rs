//! Crashes and full disks. The test binary runs itself as the process that suffers them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;
use std::{env, thread};

use super::*;
use crate::Body;

const CHILD_STORE: &str = "DOCKET_TEST_CHILD_STORE";

/// Runs one test of this module in another process, after a shell `prelude`.
fn child(test: &str, prelude: &str, store: &Store) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{prelude} exec \"$@\""), "sh"])
        .arg(env::current_exe().unwrap())
        .args([
            "--exact",
            "--nocapture",
            &format!("log::tests::crashes::{test}"),
        ])
        .env(CHILD_STORE, store.log.dir());
    command
}

fn childs_log() -> Option<Log> {
    env::var_os(CHILD_STORE).map(|dir| small_volumes(dir.into()))
}

/// Appends batches until it fails, printing the log's length after each. An event's text begins
/// with the number of events after it in its batch.
fn append_until_stopped(log: &Log) -> LogError {
    let mut dice = Dice::new(setting("DOCKET_TEST_SEED", 0));
    loop {
        let size = [1, 2, 3, 25][dice.below(4) as usize];
        let padding = " ".repeat([1, 1, 900, 30_000][dice.below(4) as usize]);
        let drafts = (0..size)
            .rev()
            .map(|left| draft(format!("{left}{padding}")));
        let appended = log.lock().and_then(|mut writer| {
            append(&mut writer, drafts)?;
            println!("\nacknowledged {}", writer.head().events);
            Ok(())
        });
        if let Err(error) = appended {
            return error;
        }
    }
}

fn acknowledged(line: &str) -> Option<u64> {
    line.strip_prefix("acknowledged ")?.parse().ok()
}

fn assert_whole_batches(store: &Store, acknowledged: u64, context: &str) {
    let scanned = store
        .log
        .lock()
        .and_then(|mut writer| lines(&mut writer, 0));
    let lines = scanned.unwrap_or_else(|error| panic!("{context}: {error}"));
    assert!(lines.len() as u64 >= acknowledged, "{context}");
    let mut due = 0;
    for line in &lines {
        let Some(Body::FindingRaised(finding)) = event(line).body() else {
            panic!("{context}: {line}");
        };
        let left: u64 = finding.text.finding.trim().parse().unwrap();
        assert!(due == 0 || left == due - 1, "{context}");
        due = left;
    }
    assert_eq!(due, 0, "{context}");
}

/// `DOCKET_TEST_KILLS` and `DOCKET_TEST_SEED` make a longer or another run.
#[test]
fn kill_9_loses_nothing_acknowledged_and_leaves_no_half_batch() {
    if let Some(log) = childs_log() {
        println!("\nacknowledged 0");
        panic!("{}", append_until_stopped(&log));
    }
    const TEST: &str = "kill_9_loses_nothing_acknowledged_and_leaves_no_half_batch";
    let first_seed = setting("DOCKET_TEST_SEED", 0);
    let seeds: Vec<_> = (first_seed..first_seed + setting("DOCKET_TEST_KILLS", 30)).collect();
    // Several kills in a row on each store, so that some land in recovery itself.
    for seeds in seeds.chunks(5) {
        let store = Store::new();
        let mut promised = 0;
        for seed in seeds {
            let mut appender = child(TEST, "", &store)
                .env("DOCKET_TEST_SEED", seed.to_string())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let printed = BufReader::new(appender.stdout.take().unwrap()).lines();
            let mut counts = printed.filter_map(|line| acknowledged(&line.unwrap()));
            let mut dice = Dice::new(!seed);
            promised = promised.max(counts.nth(dice.below(3) as usize).unwrap());
            thread::sleep(Duration::from_micros(dice.below(40_000)));
            appender.kill().unwrap();
            assert_eq!(appender.wait().unwrap().code(), None, "seed {seed}");
            promised = counts.fold(promised, u64::max);
            assert!(store.log.head().unwrap().events >= promised, "seed {seed}");
        }
        assert_whole_batches(&store, promised, &format!("seeds {seeds:?}"));
    }
}

/// A limit on file size stands in for the disk: writes fail part-way, and it needs no privileges.
#[test]
fn a_full_disk_is_an_error_and_all_is_well_once_there_is_room() {
    if let Some(log) = childs_log() {
        let error = append_until_stopped(&log);
        assert!(
            error.hint().unwrap().starts_with("free some disk"),
            "{error}"
        );
        return;
    }
    const TEST: &str = "a_full_disk_is_an_error_and_all_is_well_once_there_is_room";
    let store = Store::new();
    for blocks in [0, 1, 8, 100, 0, 20, 200] {
        let limit = format!("trap '' XFSZ; ulimit -f {blocks};");
        let output = child(TEST, &limit, &store).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
        let printed = String::from_utf8(output.stdout).unwrap();
        let promised = printed.lines().filter_map(acknowledged).max();
        assert_whole_batches(&store, promised.unwrap_or(0), &limit);
        append(&mut store.log.lock().unwrap(), [draft("0")]).unwrap();
    }
}

#[test]
fn a_panic_in_sled_is_caught_and_silent_but_others_still_print() {
    if childs_log().is_some() {
        let caught = watchdog::run(Duration::MAX, || panic!("from sled"));
        assert!(matches!(caught, Err(watchdog::CallError::Panicked)));
        assert!(thread::spawn(|| panic!("from elsewhere")).join().is_err());
        return;
    }
    const TEST: &str = "a_panic_in_sled_is_caught_and_silent_but_others_still_print";
    let output = child(TEST, "", &Store::new()).output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{printed}");
    assert!(printed.contains("from elsewhere") && !printed.contains("from sled"));
}

#[test]
fn a_call_that_never_returns_is_given_up_on() {
    let (_keep_waiting, never) = std::sync::mpsc::channel::<()>();
    let stalled = watchdog::run(Duration::from_millis(10), move || never.recv());
    assert!(matches!(stalled, Err(watchdog::CallError::Stalled)));
}

#[test]
fn the_leftovers_of_a_killed_open_are_cleared() {
    let store = Store::with(10);
    store.sh(
        "cd store/log; echo half > 000001-000000000001/snap.FFFF.generating
         mkdir 000002-000000000011; echo 'segment_size: 2' > 000002-000000000011/conf",
    );
    store.add(1);
    assert_eq!(store.verify().unwrap(), 11);
}

#[test]
fn the_leftovers_of_a_killed_packing_are_cleared() {
    let store = Store::with(10);
    store.sh("mkdir store/log/packing; echo half > store/log/packing/db");
    store.add(1);
    assert!(!store.path("log/packing").exists());
    assert_eq!(store.verify().unwrap(), 11);
}

#[test]
fn whole_appends_beyond_head_are_kept() {
    for events in [1, 25] {
        let store = Store::with(3);
        let head = fs::read(store.path("HEAD")).unwrap();
        store.add(events);
        fs::write(store.path("HEAD"), head).unwrap();
        assert_eq!(store.verify().unwrap(), 3 + events);
        assert_eq!(store.log.head().unwrap().events, 3 + events);
    }
}

#[test]
fn an_append_that_lacks_its_last_volume_is_dropped_whole() {
    let store = Store::with(3);
    let head = fs::read(store.path("HEAD")).unwrap();
    store.add(25);
    fs::write(store.path("HEAD"), head).unwrap();
    store.sh("rm -r store/log/000003-*");
    assert_eq!((store.verify().unwrap(), store.volumes().len()), (3, 1));
    assert_eq!(store.open_volume(0).read(1..=10).unwrap().len(), 3);
    store.add(12);
    assert_eq!(store.verify().unwrap(), 15);
}
