//! Mutates real inputs to every parser that we wrote. `DOCKET_TEST_FUZZ` is the runs for each.

use docket_engine::Docket;
use docket_engine::internal::shell::{Step, steps};
use docket_engine::internal::{
    Cleanup, CommitArgs, Message, classify, mask, pull_request, questions, reading, record_batch,
};
use docket_events::log::verify_export;
use docket_events::{Actor, Answer, Outcome};

use super::{seeded, setting};
use crate::support::text;

const SPLINTERS: &[&str] = &[
    "\n",
    "\r",
    "\0",
    "\"",
    "'",
    "\\",
    "```",
    "|",
    ":",
    "-",
    "—",
    "é",
    "\u{feff}",
    "\u{1b}[",
    "[",
    "{",
    "}",
    "<",
    ">",
    "$(",
    "<<E",
    "#",
    "J",
    "J999",
    "FAIL",
    "FLAGS (",
    "99999999999999999999",
    "-1",
    "1e999",
    "null",
    "Review-Response:",
    "://",
    "=",
];

/// Runs `check` on mutations of `samples`, and shows the input on which it panics.
fn fuzz(samples: &[String], share: u64, check: impl Fn(&str)) {
    let mut rng = seeded();
    for _ in 0..setting("DOCKET_TEST_FUZZ", 3000) / share {
        let mut bytes = samples[rng.usize(..samples.len())].clone().into_bytes();
        for _ in 0..rng.u8(1..5) {
            let start = rng.usize(..=bytes.len());
            let end = (start + rng.usize(..12) * rng.usize(..4)).min(bytes.len());
            let donor = samples[rng.usize(..samples.len())].as_bytes();
            let patch = match rng.u8(..5) {
                0 => Vec::new(),
                1 => bytes[start..end].repeat(rng.usize(2..40)),
                2 => donor[rng.usize(..=donor.len())..]
                    .iter()
                    .copied()
                    .take(rng.usize(..80))
                    .collect(),
                _ => SPLINTERS[rng.usize(..SPLINTERS.len())].into(),
            };
            bytes.splice(start..end, patch);
        }
        let input = String::from_utf8_lossy(&bytes);
        let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&input)));
        assert!(checked.is_ok(), "{input:?}");
    }
}

fn owned(samples: &[&str]) -> Vec<String> {
    samples.iter().map(|sample| (*sample).to_owned()).collect()
}

#[test]
fn reviews() {
    let lines = include_str!("../../engine/tests/data/reviews.jsonl").lines();
    let samples: Vec<_> = lines
        .map(|line| {
            text(&serde_json::from_str::<serde_json::Value>(line).unwrap()["text"]).to_owned()
        })
        .collect();
    let asked = questions::ids(&questions::defaults());
    fuzz(&samples, 1, |input| {
        let read = classify(&asked, &[reading::read(input, &asked)], &[]);
        let has_passed = |id| read.answers.get(id) == Some(&Answer::Pass);
        assert!(read.outcome != Outcome::Clean || asked.iter().all(has_passed));
        assert_eq!(read.outcome == Outcome::Flagged, !read.findings.is_empty());
    });
}

#[test]
fn messages_and_their_masking() {
    let samples = owned(&[
        "Fix it\n\nThe body.\n\nReview-Response: J3 disputed - it is\nwrapped\nReview-Context: ./a.md\nSigned-off-by: A\n",
        "fixup! Use https://user:password@example.com\r\n\r\nAPI_TOKEN=abcdef123456\r\n# ------------------------ >8 ------------------------\r\n#\r\n+diff",
    ]);
    fuzz(&samples, 1, |input| {
        let cleanup = Cleanup {
            uses_editor: true,
            is_verbose: input.len() % 2 == 0,
            comment: Some("auto"),
            mode: None,
        };
        let cleaned = cleanup.apply(input.as_bytes());
        assert!(cleaned.len() <= input.len());
        let message = Message::parse(&format!("Subject {input}"));
        assert!(Message::parse(&message.reviewed).responses.is_empty());
        assert_eq!(
            Message::parse(&format!(
                "{}\n\nReview-Response: J1 accepted - yes",
                message.written
            ))
            .reviewed,
            message.reviewed
        );
        assert_eq!(mask(&mask(input)), mask(input));
    });
}

#[test]
fn commands() {
    let samples = owned(&[
        "cd sub && git add -A && git -C .. commit -am \"$(cat <<'EOF'\nIt's \"quoted\"\nEOF\n)\" --no-veri -- a.txt",
        "FOO=1 git commit --message=$'a\\nb' -F - <<-E 2>&1 | tail -n 3\n\tbody\n\tE\n(git status; echo `date`) > log",
    ]);
    fuzz(&samples, 1, |input| {
        let depth = steps(input, Some("/home"))
            .iter()
            .try_fold(0_u32, |depth, step| match step {
                Step::Open(_) => Some(depth + 1),
                Step::Close => depth.checked_sub(1),
                _ => Some(depth),
            });
        assert_eq!(depth, Some(0));
        let words: Vec<_> = input.split(' ').map(str::to_owned).collect();
        assert!(
            CommitArgs::parse(&words)
                .paths
                .iter()
                .all(|path| words.contains(path))
        );
    });
}

#[test]
fn questions_and_pull_requests() {
    let file = "[[question]]\nid = \"J1\"\ntext = \"Is it so?\"\nabout_message = true\n";
    fuzz(&owned(&[file]), 1, |input| {
        assert!(questions::parse(input.as_bytes()).map_or(true, |asked| !asked.is_empty()))
    });
    fuzz(
        &owned(&[include_str!("../data/pull-request.json")]),
        1,
        |input| {
            let requests = pull_request::parse(input).unwrap_or_default();
            assert!(
                requests
                    .iter()
                    .all(|request| request.thread.len() == request.text.thread.len())
            );
        },
    );
}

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
        fuzz(&owned(samples), 30, |input| {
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
