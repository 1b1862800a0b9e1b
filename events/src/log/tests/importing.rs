use std::io::{BufReader, repeat};

use serde_json::json;

use super::*;

fn verified(export: &str) -> Result<Head, LogError> {
    verify_export(export.as_bytes(), |_| {})
}

#[test]
fn an_import_is_byte_exact_and_adds_nothing_twice() {
    let (source, copy) = (Store::with(25), Store::new());
    let export = source.export();
    let counts = |export: &str| copy.import(export).map(|it| (it.added, it.known)).unwrap();
    assert_eq!(counts(&export.repeat(2)), (25, 25));
    assert_eq!(counts(&export), (0, 25));
    assert_eq!(counts(&source.lines()[3..7].join("\n")), (0, 4));
    assert_eq!(counts(""), (0, 0));
    assert_eq!(copy.export(), export);
    assert_eq!(copy.log.head().unwrap(), source.log.head().unwrap());
    assert_eq!(verified(&export).unwrap(), source.log.head().unwrap());

    copy.add(1);
    assert_eq!(event(&copy.lines()[25]).clock, 26);
}

#[test]
fn a_file_as_tools_save_it_imports_as_the_clean_one_does() {
    let source = Store::new();
    append(&mut source.log.lock().unwrap(), [draft("café"), draft("")]).unwrap();
    let respell = |line: &String| {
        let event: Value = serde_json::from_str(line).unwrap();
        let members = event.as_object().unwrap().iter().rev();
        let members: Vec<_> = members
            .map(|(key, value)| format!("{key:?} : {value}"))
            .collect();
        format!(" {{ {} }}\t", members.join(", ")).replace('é', "\\u00e9")
    };
    let loose: Vec<_> = source.lines().iter().map(respell).collect();
    let saved = format!("\u{feff}{}", loose.join("\r\n\r\n"));
    let copy = Store::new();
    copy.import(&saved).unwrap();
    assert_eq!(copy.export(), source.export());
    assert_eq!(verified(&saved).unwrap().events, 2);
}

#[test]
fn what_a_later_release_wrote_is_kept_and_skipped() {
    let line = Store::with(1).lines().remove(0);
    for (key, value, is_readable) in [
        ("type", json!("not_yet_invented"), false),
        ("version", json!(2), false),
        ("a", json!({"hash": "x", "text": {}}), true),
        ("signature", json!([1]), true),
        ("zone", json!(null), true),
    ] {
        let later = rehashed(&line, |event| event[key] = value);
        let store = Store::new();
        store.import(&later).unwrap();
        assert_eq!(event(&later).body().is_some(), is_readable);
        assert_eq!(store.lines(), [later]);
    }
}

#[test]
fn the_new_tail_of_a_chain_imports_without_reading_older_volumes() {
    let (source, copy) = (Store::with(28), Store::new());
    let lines = source.lines();
    copy.import(&lines[..25].join("\n")).unwrap();
    copy.sh("rm store/log/000001-*/db store/log/000002-*/db");
    let imported = copy.import(&lines[22..].join("\n")).unwrap();
    assert_eq!(imported, Imported { added: 3, known: 3 });
}

#[test]
fn each_kind_of_tampering_is_named_and_nothing_is_imported() {
    let lines = Store::with(25).lines();
    let replaced = |line: String| [&lines[..22], &[line], &lines[23..]].concat();
    let picked = |picks: &[usize]| {
        let rest = picks.iter().map(|pick| lines[*pick].clone());
        lines[..22].iter().cloned().chain(rest).collect::<Vec<_>>()
    };
    let victim = &lines[22];
    let edited = |key: &str, value: Value| replaced(rehashed(victim, |event| event[key] = value));
    let store = Store::with(2);
    for (tampered, message) in [
        (replaced(victim.replace("true", "false")), "match its hash"),
        (replaced(victim.replace("ing 22", "ing 23")), "its digest"),
        (picked(&[23, 24]), "seq 23 is missing"),
        (picked(&[23, 22, 24]), "seq 23 is missing"),
        (edited("prev", json!(Digest::of("x"))), "different event"),
        (edited("clock", json!(22)), "does not rise"),
    ] {
        let tampered = tampered.join("\n");
        for error in [verified(&tampered).err(), store.import(&tampered).err()] {
            let error = error.unwrap();
            let text = error.to_string();
            assert!(
                text.starts_with("line 23: ") && text.contains(message),
                "{text}"
            );
            assert!(!error.is_bad_input());
        }
        assert_eq!((store.verify().unwrap(), store.volumes().len()), (2, 1));
    }
    let repeated = verified(&picked(&[21]).join("\n")).unwrap_err().to_string();
    assert!(repeated.contains("repeats seq 22"), "{repeated}");
}

#[test]
fn no_changed_byte_of_an_export_verifies() {
    let export = Store::with(1).lines().remove(0).into_bytes();
    for (index, flip) in (0..export.len()).flat_map(|index| [(index, 1), (index, 32)]) {
        let mut changed = export.clone();
        changed[index] ^= flip;
        assert!(verify_export(&changed[..], |_| {}).is_err(), "{index}");
    }
}

#[test]
fn a_fork_is_refused_by_origin_and_seq() {
    let store = Store::with(25);
    let lines = store.lines();
    let own = store.log.own_origin().unwrap().unwrap();
    let other = |index: usize| rehashed(&lines[index], |event| event["actor"] = json!("other"));
    let after_another_tip = rehashed(&lines[24], |event| {
        (event["seq"], event["clock"]) = (json!(26), json!(26));
    });
    for (forked, at) in [(other(2), 3), (other(24), 25), (after_another_tip, 25)] {
        let error = store
            .import(&format!("{}\n{forked}", lines[0]))
            .unwrap_err();
        assert!(
            matches!(error, LogError::Fork { line: 2, origin, seq } if (origin, seq) == (own, at)),
            "{error}"
        );
    }
    assert_eq!(store.lines(), lines);
}

#[test]
fn what_is_not_an_export_or_breaks_a_limit_is_bad_input() {
    let line = Store::with(1).lines().remove(0);
    let edited = |key: &str, value: Value| rehashed(&line, |event| event[key] = value);
    let store = Store::new();
    for (input, cause) in [
        ("hello".to_owned(), "line 1 is not an event"),
        ("\n[]".to_owned(), "line 2 is not an event"),
        ("{}".to_owned(), "missing field"),
        (line.replace(":1,", ":9007199254740992,"), "below 2^53"),
        (line.replacen('{', r#"{"seq":7,"#, 1), "same key twice"),
        (edited("seq", json!(0)), "counts from 1"),
        (edited("at", json!("today")), "RFC 3339"),
        (edited("data", json!(1)), "must be objects"),
        (
            edited("clock", json!(canonical::INTEGER_MAX)),
            "too far ahead",
        ),
    ] {
        let error = store.import(&input).unwrap_err();
        assert!(
            error.is_bad_input() && error.to_string().contains(cause),
            "{error}"
        );
    }
    let endless = verify_export(BufReader::new(repeat(b'x')), |_| {});
    assert!(matches!(endless, Err(LogError::LineTooLong { line: 1 })));
    assert!(verified("hello").unwrap_err().is_bad_input());
    assert!(!verified(&line[..50]).unwrap_err().is_bad_input());
    assert_eq!(store.verify().unwrap(), 0);
}
