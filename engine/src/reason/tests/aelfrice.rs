use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use docket_events::Signal;
use rusqlite::Connection;

use super::Scratch;
use crate::{ErrorKind, FeedbackOptions};

const STORE: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE beliefs (id TEXT PRIMARY KEY, content TEXT, alpha REAL, beta REAL,
                          lock_level TEXT, lock_expires_at TEXT, valid_to TEXT);
    CREATE TABLE edges (src TEXT, dst TEXT, type TEXT, weight REAL, anchor_text TEXT);
    INSERT INTO beliefs VALUES
        ('a', 'see postgres://app:hunter2hunter2@db.example.com/x', 0.6000000000000001, 1, 'none', NULL, NULL),
        ('b', 'locked for good', 9, 0.5, 'user', NULL, NULL),
        ('c', 'the lock has ended', 9, 0.5, 'user', '2020-01-01T00:00:00Z', NULL),
        ('d', 'the lock goes on', 9, 0.5, 'user', '2999-01-01T00:00:00', NULL),
        ('e', 'retired', 1, 1, 'none', NULL, '2020-01-01');
    INSERT INTO edges VALUES ('a', 'e', 'CITES', 1, NULL), ('a', 'gone', 'FROM_THE_FUTURE', 1, NULL),
                             ('b', 'c', 'SUPPORTS', 1, NULL);";

/// A store in a folder of its own. While the connection lives, its rows are only in the write-ahead log.
fn store(scratch: &Scratch, sql: &str) -> (PathBuf, Connection) {
    let file = scratch.dir.path().join("aelfrice/memory.db");
    fs::create_dir(file.parent().unwrap()).unwrap();
    let connection = Connection::open(&file).unwrap();
    connection.execute_batch(sql).unwrap();
    (file, connection)
}

fn folder_of(file: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(file.parent().unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn a_live_or_read_only_store_is_read_whole_and_left_untouched() {
    let scratch = Scratch::new();
    let (file, live) = store(&scratch, STORE);
    let before = folder_of(&file);
    let imported = scratch.import_aelfrice(&file).unwrap();
    assert_eq!((imported.beliefs, imported.edges, before.len()), (5, 3, 3));
    assert_eq!(folder_of(&file), before);
    let locks = Vec::from_iter(
        scratch
            .beliefs()
            .unwrap()
            .iter()
            .map(|belief| belief.locked),
    );
    assert_eq!(locks, [false, true, false, true]);
    assert_eq!(scratch.evidence("a"), (0.6000000000000001, 1.0));
    assert!(!scratch.export().contains("hunter2"));

    drop(live);
    let set_modes = |folder, db| {
        fs::set_permissions(file.parent().unwrap(), fs::Permissions::from_mode(folder)).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(db)).unwrap();
    };
    set_modes(0o555, 0o444);
    let (before, log) = (folder_of(&file), scratch.export());
    assert_eq!(scratch.import_aelfrice(&file).unwrap().unchanged, 8);
    assert_eq!((folder_of(&file), scratch.export()), (before, log));
    set_modes(0o755, 0o644);
}

#[test]
fn importing_again_brings_only_what_changed_there() {
    let scratch = Scratch::new();
    let (file, live) = store(&scratch, STORE);
    scratch.import_aelfrice(&file).unwrap();
    scratch
        .feedback("a", Signal::Harmful, &FeedbackOptions::default())
        .unwrap();
    live.execute_batch(
        "UPDATE beliefs SET content = 'reworded' WHERE id = 'a'; UPDATE beliefs SET alpha = 10 WHERE id = 'b';
         DELETE FROM beliefs WHERE id = 'c'; DELETE FROM edges WHERE src = 'b'",
    )
    .unwrap();
    let again = scratch.import_aelfrice(&file).unwrap();
    assert_eq!((again.beliefs, again.edges, again.removed), (2, 0, 2));
    let (a, c) = (
        scratch.belief("a").unwrap().belief,
        scratch.belief("c").unwrap(),
    );
    assert_eq!(
        (a.content.as_str(), a.beta, scratch.evidence("b").0),
        ("reworded", 2.0, 10.0)
    );
    assert!(c.belief.retired && c.edges.is_empty());
    let log = scratch.export();
    scratch.import_aelfrice(&file).unwrap();
    assert_eq!(scratch.export(), log);
    scratch.assert_views_equal_a_rebuild();
}

#[test]
fn an_old_store_needs_only_the_first_columns() {
    let scratch = Scratch::new();
    let sql = "CREATE TABLE beliefs (beta, alpha, content, id); CREATE TABLE edges (src, dst, type, weight);
               INSERT INTO beliefs VALUES (2, 5, 'old', 'a')";
    scratch.import_aelfrice(store(&scratch, sql).0).unwrap();
    assert_eq!(scratch.evidence("a"), (5.0, 2.0));
}

#[test]
fn what_is_not_a_sound_store_imports_nothing() {
    for (sql, cause) in [
        ("CREATE TABLE other (x)".to_owned(), "no `beliefs` table"),
        (
            "CREATE TABLE beliefs (id, content)".to_owned(),
            "no `alpha` column",
        ),
        (
            format!("{STORE} UPDATE beliefs SET beta = -1 WHERE id = 'e'"),
            "row 5 of `beliefs`: beta is -1",
        ),
        (
            format!("{STORE} UPDATE beliefs SET alpha = 9e999 WHERE id = 'e'"),
            "alpha is inf",
        ),
        (
            format!("{STORE} UPDATE edges SET weight = NULL"),
            "row 1 of `edges`",
        ),
        (String::new(), "not an SQLite database"),
    ] {
        let scratch = Scratch::new();
        let error = scratch
            .import_aelfrice(store(&scratch, &sql).0)
            .unwrap_err();
        assert!(
            error.kind() == ErrorKind::BadInput && error.to_string().contains(cause),
            "{error}"
        );
        assert_eq!(scratch.export(), "");
    }
}
