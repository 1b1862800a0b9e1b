//! A log with more chains than a seal holds.

use super::*;

/// An export of this many chains, of two events each.
fn crowd(chains: usize) -> String {
    let lines = Store::with(2).lines();
    let chain = |_| {
        let origin = Value::from(Uuid::new_v4().to_string());
        let first = rehashed(&lines[0], |it| it["origin"] = origin.clone());
        let prev = Value::from(event(&first).hash.to_string());
        let second = rehashed(&lines[1], |it| (it["origin"], it["prev"]) = (origin, prev));
        format!("{first}\n{second}\n")
    };
    (0..chains).map(chain).collect()
}

fn seal_bytes(store: &Store) -> usize {
    serde_json::to_vec(store.log.lock().unwrap().seal())
        .unwrap()
        .len()
}

#[test]
fn a_seal_stays_small_and_an_older_release_is_told_to_upgrade() {
    let (store, format) = (Store::with(3), |store: &Store| {
        fs::read_to_string(store.path("HEAD")).unwrap()
    });
    store.import(&crowd(60)).unwrap();
    assert!(format(&store).contains(r#""format":1"#));
    store.import(&crowd(60)).unwrap();
    store.add(1);
    assert!(format(&store).contains(r#""format":2"#));
    assert!(seal_bytes(&store) < 400);
    assert_eq!(store.verify().unwrap(), 244);
}

#[test]
fn every_tip_is_known_whatever_became_of_their_file() {
    let (store, export) = (Store::with(3), crowd(70));
    store.import(&export).unwrap();
    store.sh("cp store/tips early");
    store.import(&crowd(1)).unwrap();
    for (own, mishap) in (4..).zip([
        "true",
        "rm store/tips",
        "cp early store/tips",
        "sed 's/\"seq\":2/\"seq\":1/' early >store/tips",
    ]) {
        store.add(1);
        store.sh(mishap);
        let mut writer = store.log.lock().unwrap();
        let (origin, tips) = (writer.origin(), writer.chains().unwrap());
        assert_eq!((tips.len(), tips[&origin].seq), (72, own), "{mishap}");
        drop(writer);
        assert_eq!(
            store.import(&export).unwrap(),
            Imported {
                added: 0,
                known: 140
            }
        );
    }
    assert_eq!(store.verify().unwrap(), 149);
}

#[test]
fn a_reader_lets_appends_through_and_ends_where_the_log_did() {
    let (store, mut read) = (Store::with(35), 0);
    let append_meanwhile = |position, _| {
        store.add(1);
        read = position;
        Ok::<_, LogError>(())
    };
    let head = store
        .log
        .reader(&|_| {})
        .unwrap()
        .scan(0, append_meanwhile)
        .unwrap();
    assert_eq!((read, head.events, store.verify().unwrap()), (35, 35, 70));
}
