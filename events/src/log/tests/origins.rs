use super::*;

/// Appends, and checks that the store took a new origin to do so.
fn assert_writes_as_a_stranger(log: &Log, old: Uuid, events_before: u64) {
    assert_eq!(log.own_origin().unwrap(), None);
    let mut writer = log.lock().unwrap();
    append(&mut writer, drafts(1)).unwrap();
    let lines = lines(&mut writer, 0).unwrap();
    assert_eq!(lines.len() as u64, events_before + 1);
    let last = event(lines.last().unwrap());
    assert_ne!(last.origin, old);
    assert_eq!((last.seq, last.clock), (1, events_before + 1));
    assert_eq!(log.own_origin().unwrap(), Some(last.origin));
}

fn origin(store: &Store) -> Uuid {
    store.log.own_origin().unwrap().unwrap()
}

#[test]
fn a_store_keeps_its_origin_by_whatever_path_it_is_reached() {
    let store = Store::with(3);
    let own = origin(&store);
    store.sh("ln -s store link; chmod -R go-rwx store");
    let linked = small_volumes(store.scratch.path().join("link"));
    append(&mut linked.lock().unwrap(), drafts(1)).unwrap();
    store.add(1);
    assert_eq!(store.log.lock().unwrap().chains().unwrap()[&own].seq, 5);
}

#[test]
fn a_copied_or_moved_store_takes_a_new_origin() {
    for script in ["cp -Rp store other", "mv store other"] {
        let store = Store::with(13);
        let own = origin(&store);
        store.sh(script);
        assert_writes_as_a_stranger(&small_volumes(store.scratch.path().join("other")), own, 13);
    }
}

#[test]
fn a_store_restored_over_its_own_path_takes_a_new_origin() {
    for restore in [
        "rm -r store; mv backup store",
        "rm -r store; cp -Rp backup store",
        "cp -R backup/. store",
        "cp -Rp backup/. store",
        "(cd backup; tar cf - .) | (cd store; tar xf -)",
        // As rsync does it: each file is written beside its target, then renamed.
        "cd backup; for f in $(find . -type f); do cp -p $f ../new; mv ../new ../store/$f; done",
    ] {
        for later_appends in [&[1][..], &[1, 1], &[20, 1]] {
            let store = Store::with(13);
            let own = origin(&store);
            store.sh("cp -Rp store backup");
            later_appends.iter().for_each(|events| store.add(*events));
            store.sh(restore);
            assert_writes_as_a_stranger(&store.log, own, 13);
        }
    }
}

#[test]
fn volumes_that_a_restore_strands_are_set_aside_not_deleted() {
    let store = Store::with(3);
    store.sh("cp -Rp store backup");
    store.add(20);
    store.sh("cp -Rp backup/. store");
    assert_eq!(store.verify().unwrap(), 3);
    assert_eq!(fs::read_dir(store.path("set-aside")).unwrap().count(), 2);
}

#[test]
fn a_log_rolled_back_or_emptied_beneath_its_claim_takes_a_new_origin() {
    for (script, events) in [("cp -Rp ../backup/log ../backup/HEAD .", 3), ("", 0)] {
        let store = Store::with(3);
        let own = origin(&store);
        store.sh("cp -Rp store backup");
        store.add(1);
        store.sh(&format!("cd store; rm -r log HEAD; {script}"));
        assert_writes_as_a_stranger(&store.log, own, events);
    }
}

#[test]
fn importing_more_of_our_own_chain_gives_the_origin_up() {
    let store = Store::with(1);
    let own = origin(&store);
    let first = store.lines().remove(0);
    store.import(&first).unwrap();
    assert_eq!(origin(&store), own);

    let second = rehashed(&first, |next| {
        next["prev"] = next["hash"].clone();
        (next["seq"], next["clock"]) = (2.into(), 2.into());
    });
    store.import(&second).unwrap();
    store.add(1);
    assert_ne!(origin(&store), own);
    assert_eq!(store.log.lock().unwrap().chains().unwrap()[&own].seq, 2);
}

#[test]
fn a_restored_store_takes_back_its_lost_events_without_a_fork() {
    let store = Store::with(3);
    store.sh("cp -Rp store backup");
    store.add(2);
    let export = store.export();
    store.sh("cp -Rp backup/. store");
    store.add(1);
    let imported = store.import(&export).unwrap();
    assert_eq!(imported, Imported { added: 2, known: 3 });
    assert_eq!(store.verify().unwrap(), 6);
}

#[test]
fn a_volume_that_needs_its_snapshot_is_whole_when_copied_moved_or_restored() {
    let store = Store::with(5);
    let (lines, dir) = (store.lines(), store.open_volume(0).dir.clone());
    let held_with = |has_snapshot: bool| {
        let scratch = tempfile::tempdir().unwrap();
        let copy = snapshots::copy_with(&dir, |_| has_snapshot, scratch.path()).unwrap();
        Volume::open(copy)
            .and_then(|it| it.read(1..=5))
            .map_or(0, |it| it.len())
    };
    // Sooner or later the segment before the last has nothing live in it, and an open wipes it.
    let is_needed = (0..100).any(|_| {
        let volume = store.open_volume(0);
        let mut seal = volume.seal().unwrap().unwrap();
        for _ in 0..200 {
            seal.volume_bytes += 1;
            volume.commit(Vec::new(), &seal).unwrap();
        }
        drop(volume);
        store.lines() == lines && held_with(false) < 5
    });
    assert!(is_needed);
    assert_eq!(held_with(true), 5);

    store.sh("cp -R store copy; mv store moved; cp -R moved store");
    assert_eq!(store.lines(), lines);
    store.add(3);
    assert_eq!(store.verify().unwrap(), 8);
    store.sh("cp -R copy/. store");
    assert_eq!(store.lines(), lines);
}
