use super::*;

/// The store refuses to write, says why, and leaves `HEAD` and the volumes in place.
fn assert_refuses(store: &Store, message: &str) {
    let state = || (fs::read(store.path("HEAD")).ok(), store.volumes());
    let before = state();
    let error = store.log.lock().err().unwrap();
    assert!(error.to_string().contains(message), "{error}");
    assert!(!error.is_bad_input() && error.hint().is_some());
    assert_eq!(state(), before);
}

#[test]
fn a_missing_or_garbled_head_is_never_an_empty_log() {
    for script in ["rm HEAD", ": > HEAD", "echo '{\"format\":1}' > HEAD"] {
        let store = Store::with(13);
        store.sh(&format!("cd store; {script}"));
        assert!(matches!(store.log.head(), Err(LogError::BadHead { .. })));
        assert_refuses(&store, "missing or garbled");

        // The way back that `docs/format.md` gives.
        store.sh(r#"printf '{"events":0,"format":1,"hash":"%064d"}\n' 0 > store/HEAD"#);
        assert_eq!(store.verify().unwrap(), 13);
        assert_eq!(store.log.head().unwrap().events, 13);
    }
}

#[test]
fn a_newer_format_is_not_called_damage() {
    let store = Store::with(1);
    fs::write(store.path("HEAD"), r#"{"format":3}"#).unwrap();
    assert!(
        store
            .log
            .head()
            .unwrap_err()
            .hint()
            .unwrap()
            .starts_with("upgrade")
    );
    assert_refuses(&store, "format 2");
}

#[test]
fn a_log_behind_head_is_damage() {
    let store = Store::with(13);
    store.sh("cp -Rp store/log old");
    store.add(2);
    store.sh("rm -r store/log; mv old store/log");
    assert_refuses(&store, "the log ends at event 13, but 15 were recorded");
    store.sh("rm -r store/log/000002-*");
    assert_refuses(&store, "the log ends at event 10, but 15 were recorded");
    store.sh("rm -r store/log");
    assert_refuses(&store, "the log ends at event 0, but 15 were recorded");
}

#[test]
fn another_logs_head_is_damage() {
    for events in [2, 3] {
        let store = Store::with(3);
        fs::copy(Store::with(events).path("HEAD"), store.path("HEAD")).unwrap();
        assert_refuses(&store, "not the ones that were recorded");
    }
}

#[test]
fn a_missing_volume_is_reported_and_not_made_again() {
    for number in [1, 2] {
        let store = Store::with(25);
        fs::remove_dir_all(&store.volumes()[number - 1]).unwrap();
        assert_refuses(&store, &format!("volume {number} of the log is missing"));
    }
    for index in [0, 2] {
        let store = Store::with(25);
        let db = store.volumes()[index].join("db");
        fs::remove_file(&db).unwrap();
        let error = store.verify().unwrap_err();
        assert!(matches!(error, LogError::DamagedVolume { .. }), "{error}");
        assert!(!db.exists());
    }
}

#[test]
fn swapped_volumes_are_reported_at_their_first_event() {
    let (store, other) = (Store::with(35), Store::with(35));
    let volumes = store.volumes();
    let spare = store.path("spare");
    let swap = |a: &Path, b: &Path| {
        for (from, to) in [(a, &*spare), (b, a), (&*spare, b)] {
            fs::rename(from, to).unwrap();
        }
    };
    for stranger in [&volumes[2], &other.volumes()[1]] {
        swap(&volumes[1], stranger);
        let error = store.verify().unwrap_err();
        assert!(
            matches!(error, LogError::DamagedEvent { position: 11, .. }),
            "{error}"
        );
        swap(&volumes[1], stranger);
    }
    assert_eq!(store.verify().unwrap(), 35);
}

#[test]
fn an_event_changed_through_sled_reaches_no_reader() {
    for (from, to) in [("true", "false"), ("finding 4", "finding 5")] {
        let store = Store::with(15);
        let mut lines = store.lines();
        lines[4] = lines[4].replace(from, to);
        let packed = vec![(1, lines[..10].join("\n"))];
        store.open_volume(0).stage(packed).unwrap();
        for after in [0, 3] {
            let scanned = store.log.lock().unwrap().scan(after, |position, _| {
                assert!(position < 5);
                Ok(())
            });
            assert!(matches!(
                scanned,
                Err(LogError::DamagedEvent { position: 5, .. })
            ));
        }
    }
}

#[test]
fn a_rehashed_end_of_a_chain_is_caught_by_head() {
    let store = Store::with(3);
    store.import(&Store::with(1).export()).unwrap();
    let forged = rehashed(&store.lines()[2], |event| event["actor"] = "other".into());
    store.open_volume(0).stage(vec![(3, forged)]).unwrap();
    assert!(matches!(store.verify(), Err(LogError::Diverged { .. })));
}

/// `DOCKET_TEST_DAMAGES` and `DOCKET_TEST_SEED` make a longer or another run.
#[test]
fn random_damage_is_reported_or_harmless() {
    let store = Store::new();
    for words in [10, 500, 5_000, 70_000, 10, 900, 10] {
        let drafts = (0..4).map(|_| draft("x".repeat(words)));
        append(&mut store.log.lock().unwrap(), drafts).unwrap();
    }
    let whole = store.lines();
    store.sh("cp -Rp store backup");
    let mut reported = 0;
    let first_seed = setting("DOCKET_TEST_SEED", 0);
    for seed in first_seed..first_seed + setting("DOCKET_TEST_DAMAGES", 40) {
        let mut dice = Dice::new(seed);
        store.sh("rm -r store/log; cp -Rp backup/log store");
        let files = files_under(&store.path("log"));
        let dbs = files.iter().filter(|file| file.ends_with("db"));
        let files: Vec<_> = files.iter().chain(dbs.cycle().take(12)).collect();
        let file = files[dice.below(files.len() as u64) as usize];
        let mut bytes = fs::read(file).unwrap();
        // Most of `db` is padding, so low offsets are favoured.
        let reach = (bytes.len() as u64 >> dice.below(12)).max(1);
        let at = dice.below(reach) as usize;
        match dice.below(3) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << dice.below(8),
            _ => bytes[at..].iter_mut().take(4096).for_each(|byte| *byte = 0),
        }
        fs::write(file, bytes).unwrap();
        if dice.below(4) == 0 {
            store.sh("rm -f store/log/*/snap.*");
        }
        match store
            .log
            .lock()
            .and_then(|mut writer| lines(&mut writer, 0))
        {
            Ok(lines) => assert!(lines == whole, "seed {seed}"),
            Err(error @ (LogError::Stalled { .. } | LogError::Io { .. })) => {
                panic!("seed {seed}, {file:?} at {at}: {error}")
            }
            Err(_) => reported += 1,
        }
    }
    assert!(reported > 0);
}

#[test]
fn an_error_keeps_its_cause() {
    use std::error::Error;

    let file = tempfile::NamedTempFile::new().unwrap();
    let error = Log::at(file.path()).lock().err().unwrap();
    assert!(error.source().unwrap().is::<std::io::Error>());
    let error = verify_export(&b"{}"[..], |_| {}).unwrap_err();
    assert!(error.source().unwrap().is::<crate::Malformed>());
}
