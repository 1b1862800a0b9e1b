use std::thread;
use std::time::Duration;

use chrono::DateTime;

use super::*;
use crate::{Body, CommitLanded, Entry, ReviewConcluded};

#[test]
fn a_store_not_yet_made_is_empty_and_stays_unmade() {
    let store = Store::new();
    assert_eq!(store.log.head().unwrap(), Head::default());
    assert_eq!(store.log.own_origin().unwrap(), None);
    assert!(!store.log.dir().exists());
    assert_eq!(store.verify().unwrap(), 0);
}

#[test]
fn an_event_reads_back_as_drafted_and_hashes_by_the_written_rule() {
    let store = Store::new();
    let at = DateTime::from_timestamp(1_778_525_093, 0);
    let draft = draft("naïve \"words\"\n\u{1b}").at(at);
    let mut actor = Actor::new("au\"thor@example.com");
    actor.agent = Some("agent".into());
    let mut writer = store.log.lock().unwrap();
    writer.append(&actor, unmasked, [draft.clone()]).unwrap();

    let line = lines(&mut writer, 0).unwrap().remove(0);
    assert_eq!(rehashed(&line, |_| {}), line);
    assert!(line.contains(r#""at":"2026-05-11T18:44:53.000000Z""#));
    let event = event(&line);
    assert_eq!(serde_json::to_string(&event).unwrap(), line);
    assert_eq!((event.id, event.body()), (draft.id, Some(draft.body)));
    assert_eq!((&event.actor, &event.agent), (&actor.email, &actor.agent));
    assert_eq!(event.order(), (1, writer.origin(), 1));
    assert_eq!(event.prev, Digest::default());
    let hash = Digest::of([[0; 32], *event.hash.as_bytes()].concat());
    assert_eq!(store.log.head().unwrap(), Head { events: 1, hash });
}

#[test]
fn text_is_masked_and_salted_but_facts_are_left_alone() {
    let store = Store::new();
    let mut review = ReviewConcluded {
        unread: vec!["secret.rs".into()],
        ..Default::default()
    };
    review.text.parts = vec!["a secret".into()];
    let twice = [Draft::new(review.clone()), Draft::new(review.clone())];
    let mut writer = store.log.lock().unwrap();
    let mask: draft::Mask = |text| text.replace("secret", "***").into();
    writer.append(&Actor::default(), mask, twice).unwrap();

    let lines = lines(&mut writer, 0).unwrap();
    review.text.parts = vec!["a ***".into()];
    assert_eq!(event(&lines[0]).body(), Some(Body::from(review)));
    assert_ne!(event(&lines[0]).text_digest, event(&lines[1]).text_digest);
}

#[test]
fn appends_fill_volumes_and_any_tail_can_be_scanned() {
    let store = Store::with(7);
    for events in [3, 0, 25, 1] {
        store.add(events);
    }
    assert_eq!(store.volumes().len(), 4);
    let mut writer = store.log.lock().unwrap();
    let all = lines(&mut writer, 0).unwrap();
    assert_eq!(all.len(), 36);
    for after in [1, 9, 10, 11, 30, 35, 36] {
        assert_eq!(lines(&mut writer, after).unwrap(), all[after as usize..]);
    }
    assert!(lines(&mut writer, u64::MAX).unwrap().is_empty());
}

#[test]
fn a_real_volume_holds_five_thousand_events() {
    let mut store = Store::new();
    store.log = Log::at(store.log.dir());
    store.add(5_001);
    assert!(store.volumes()[1].ends_with("000002-000000005001"));
    let size = |file: &PathBuf| fs::metadata(file).unwrap().len();
    let packed_bytes: u64 = files_under(&store.volumes()[0]).iter().map(size).sum();
    assert!(packed_bytes < store.export().len() as u64 * 5 / 4);
    assert_eq!(store.verify().unwrap(), 5_001);
}

#[test]
fn an_append_and_its_tail_open_no_older_volume() {
    let store = Store::with(25);
    store.sh("rm store/log/000001-*/db store/log/000002-*/db");
    let mut writer = store.log.lock().unwrap();
    append(&mut writer, drafts(2)).unwrap();
    assert_eq!(lines(&mut writer, 25).unwrap().len(), 2);
}

#[test]
fn a_scan_stops_at_the_callers_error() {
    let store = Store::with(45);
    let stop = |position, _| Err(LogError::Diverged { events: position });
    let stopped = store.log.lock().unwrap().scan(0, stop);
    assert!(matches!(stopped, Err(LogError::Diverged { events: 1 })));
}

#[test]
fn a_batch_that_fails_volumes_later_leaves_nothing() {
    let store = Store::with(4);
    let mut writer = store.log.lock().unwrap();
    let beyond_9999 = draft("").at(DateTime::from_timestamp(1 << 40, 0));
    let error = append(&mut writer, drafts(30).chain([beyond_9999])).unwrap_err();
    assert!(error.is_bad_input(), "{error}");
    assert_eq!((writer.head().events, store.volumes().len()), (4, 1));
    append(&mut writer, drafts(1)).unwrap();
    assert_eq!(lines(&mut writer, 0).unwrap().len(), 5);
}

#[test]
fn a_number_that_json_readers_would_round_is_refused() {
    let review = ReviewConcluded {
        lines_changed: 1 << 53,
        ..Default::default()
    };
    let store = Store::new();
    let error = append(&mut store.log.lock().unwrap(), [Draft::new(review)]).unwrap_err();
    assert!(matches!(error, LogError::Unrecordable { .. }), "{error}");
}

#[test]
fn a_commit_of_100_000_paths_fits_and_ends_its_volume() {
    let mut landed = CommitLanded::default();
    let entry = Entry {
        path: "p".repeat(100),
        old_mode: "100644".into(),
        new_mode: "100644".into(),
        old_id: "a".repeat(64),
        new_id: "b".repeat(64),
    };
    landed.change.entries = vec![entry; 100_000];
    let store = Store::new();
    let mut writer = store.log.lock().unwrap();
    append(&mut writer, [Draft::new(landed)]).unwrap();
    let error = append(&mut writer, [draft("x".repeat(EVENT_BYTES_MAX))]).unwrap_err();
    assert!(matches!(error, LogError::EventTooLarge { .. }), "{error}");
    drop(writer);
    store.add(1);
    assert_eq!((store.verify().unwrap(), store.volumes().len()), (2, 2));
}

#[test]
fn writers_queue_while_a_reader_always_sees_a_head_and_the_origin() {
    let store = Store::with(1);
    let origin = store.log.own_origin().unwrap();
    thread::scope(|scope| {
        let write = || (0..5).for_each(|_| store.add(2));
        let writers: Vec<_> = (0..8).map(|_| scope.spawn(write)).collect();
        let mut seen = 0;
        while !writers.iter().all(|writer| writer.is_finished()) {
            let events = store.log.head().unwrap().events;
            assert!(events >= seen && events % 2 == 1);
            assert_eq!(store.log.own_origin().unwrap(), origin);
            seen = events;
        }
    });
    assert_eq!(store.verify().unwrap(), 81);
}

#[test]
fn waiting_for_the_lock_has_a_limit() {
    let store = Store::new();
    let writer = store.log.lock().unwrap();
    let waited = lock::Lock::take(store.log.dir(), Duration::from_millis(10), &|_| {});
    assert!(matches!(waited, Err(LogError::Busy { .. })));
    drop(writer);
    assert_eq!(store.verify().unwrap(), 0);
}

#[test]
fn a_sled_lock_that_lingers_is_waited_out() {
    let store = Store::with(1);
    let db = fs::File::open(store.volumes()[0].join("db")).unwrap();
    db.lock().unwrap();
    let holder = thread::spawn(move || {
        thread::sleep(Duration::from_millis(200));
        db.unlock()
    });
    assert_eq!(store.verify().unwrap(), 1);
    holder.join().unwrap().unwrap();
}
