//! Mutates real inputs to the readers that need a store. `engine/src/fuzz/` has the other parsers.

#[path = "../../engine/src/fuzz/mutate.rs"]
mod mutate;

use docket_engine::Docket;
use docket_engine::internal::record_batch;
use docket_events::Actor;
use docket_events::log::verify_export;
use mutate::fuzz;

#[test]
fn exports() {
    let export = crate::record::eventful().docket(&["export"]).ok().stdout;
    let lines: Vec<_> = export.split_inclusive('\n').take(4).collect();
    let heads: Vec<_> = (0..=4)
        .map(|count| verify_export(lines[..count].concat().as_bytes(), |_| {}).unwrap())
        .collect();
    // Whatever still verifies is the same events, or the first few of them.
    fuzz(&[lines.concat()], 1, |input| {
        assert!(verify_export(input.as_bytes(), |_| {}).map_or(true, |head| heads.contains(&head)))
    });
}

#[test]
fn imports_are_all_or_nothing() {
    let repo = super::with_a_commit();
    let docket =
        Docket::open_store(repo.store(), &repo.dir).acting_as(Actor::new("fuzz@example.com"));
    let import = |samples: &[&str], run: &dyn Fn(&str) -> Option<docket_engine::Error>| {
        fuzz(samples, 30, |input| {
            let before = docket.store.log.head().unwrap();
            if let Some(error) = run(input) {
                assert_eq!(
                    (error.kind(), docket.store.log.head().unwrap()),
                    (docket_engine::ErrorKind::BadInput, before),
                    "{error}"
                );
            }
        });
    };
    let batch = concat!(
        r#"{"type":"review","commit":"HEAD","reviewer":"r","answers":{"J3":"FAIL - no"},"at":"2026-01-02T03:04:05Z"}"#,
        "\n",
        r#"{"type":"disposition","question":"J3","disposition":"accepted","reason":"yes"}"#,
    );
    import(&[batch], &|input| {
        record_batch(&docket, input.as_bytes()).err()
    });
    let graph = r#"{"beliefs":[{"id":"a","content":"so","alpha":2.5,"beta":1,"locked":false}],"edges":[{"src":"a","dst":"a","type":"CITES","weight":1}]}"#;
    import(&[graph], &|input| docket.import_beliefs(input).err());
    import(
        &[include_str!(
            "../../engine/tests/data/aelf-payload-current.json"
        )],
        &|input| docket.record_reason(input, &Default::default()).err(),
    );
    repo.docket(&["rebuild", "--check"]).ok();
}
