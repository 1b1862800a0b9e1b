use docket_events::Outcome;
use proptest::prelude::*;
use serde::Deserialize;

use super::*;
use crate::review::classify::classify;

#[derive(Debug, PartialEq, Deserialize)]
struct Label {
    outcome: Outcome,
    flagged: Vec<QuestionId>,
    unsettled: Vec<QuestionId>,
    declared: Option<u32>,
}

#[derive(Debug, Deserialize)]
struct Case {
    name: String,
    text: String,
    #[serde(flatten)]
    label: Label,
}

fn asked() -> Vec<QuestionId> {
    (1..=7).filter_map(QuestionId::new).collect()
}

fn label(text: &str) -> Label {
    let review = classify(&asked(), &[read(text, &asked())], &[]);
    Label {
        outcome: review.outcome,
        flagged: review.flagged(),
        unsettled: review.unsettled,
        declared: review.declared,
    }
}

fn samples() -> Vec<Case> {
    let lines = include_str!("../../../tests/data/reviews.jsonl").lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn layouts() -> Vec<Case> {
    let ids = |digits: &str| {
        digits
            .chars()
            .filter_map(|digit| format!("J{digit}").parse().ok())
            .collect()
    };
    let case = |entry: &str| {
        let (head, text) = entry.split_once('\n').unwrap();
        let [name, outcome, flagged, unsettled, declared] = head.split(' ').collect::<Vec<_>>()[..]
        else {
            panic!("{head}")
        };
        let label = Label {
            outcome: outcome.parse().unwrap(),
            flagged: ids(flagged),
            unsettled: ids(unsettled),
            declared: declared.parse().ok(),
        };
        Case {
            name: name.to_owned(),
            text: text.to_owned(),
            label,
        }
    };
    include_str!("../../../tests/data/layouts.txt")
        .split("\n%% ")
        .skip(1)
        .map(case)
        .collect()
}

fn assert_read_exactly(cases: &[Case], saved: impl Fn(&str) -> String) {
    let misread = cases
        .iter()
        .map(|case| (case, label(&saved(&case.text))))
        .filter(|(case, read)| *read != case.label);
    let misread: Vec<String> = misread
        .map(|(case, read)| format!("{}: {read:?}", case.name).replace("QuestionId", "J"))
        .collect();
    assert!(
        misread.is_empty(),
        "of {}:\n{}",
        cases.len(),
        misread.join("\n")
    );
}

#[test]
fn the_samples_read_exactly() {
    assert_eq!(samples().len(), 80);
    assert_read_exactly(&samples(), str::to_owned);
}

#[test]
fn other_layouts_read_exactly() {
    assert_read_exactly(&layouts(), str::to_owned);
}

#[test]
fn line_endings_and_wrappers_change_nothing() {
    let cases: Vec<Case> = samples().into_iter().chain(layouts()).collect();
    assert_read_exactly(&cases, |text| {
        format!("\u{feff}\r\n{}\r\n\r\n", text.replace('\n', "\r\n"))
    });
    assert_read_exactly(&cases, |text| {
        serde_json::json!({"type": "result", "result": text}).to_string()
    });
}

#[test]
fn an_added_fail_is_never_clean() {
    for Case { name, text, .. } in samples().into_iter().chain(layouts()) {
        for line in [
            "J4: FAIL - it leaks",
            "**J4** ❌",
            "| J4 | FAIL | it leaks |",
            "FAIL on J4: it leaks",
            "J9 FAIL",
            "FAIL",
            "Verdict: FAIL",
            "Urteil: FLAGS (1) wegen der Lizenz",
        ] {
            assert_ne!(
                label(&format!("{text}\n\n{line}\n")).outcome,
                Outcome::Clean,
                "{name} + {line}"
            );
        }
    }
}

#[test]
fn a_finding_quotes_its_own_lines() {
    let quoted = |text: &str| {
        read(text, &asked()).answers[&QuestionId::new(3).unwrap()]
            .lines
            .clone()
    };
    for lines in [
        "J3: FAIL - no test\nfor the empty list.",
        "## J3: FAIL\n\nNo test.\n```\nf([])\n```",
        "J3: FAIL - <span> and <b>&amp;</b><br> are not escaped\n<div><p>a</p></div>\n}",
        "J3: FAIL - left behind:\n<!-- TODO -->\n{\"debug\": true}\nمی\u{200c}شود",
        "J3 Tests\n- Result: FAIL\n- Reason: none",
    ] {
        for after in ["J4: PASS", "FLAGS (1)", "That is all.", "Summary:\nJ3 FAIL"] {
            assert_eq!(quoted(&format!("J2: PASS\n{lines}\n\n{after}")), lines);
        }
    }
    assert_eq!(
        quoted(r#"[{"why": "No test.", "id": "J3", "answer": "fail"}]"#),
        "J3: FAIL - No test."
    );
    assert_eq!(
        quoted(r#"{"J3": {"answer": "FAIL - <i>\nis raw", "at": {"file": "a.rs"}}}"#),
        "J3: FAIL - <i>\nis raw - a.rs"
    );
    assert_eq!(
        quoted("<J2>PASS</J2><J3>FAIL - an open <div> here</J3><J4>PASS</J4>"),
        "<J3>FAIL - an open <div> here</J3>"
    );
}

#[test]
fn what_is_wrapped_too_deep_is_no_review_unless_it_objects() {
    for (inside, outcome) in [
        ("More.", Outcome::Unreviewed),
        ("J3: FAIL", Outcome::Flagged),
    ] {
        let wrap = |text, _| serde_json::json!({"result": text}).to_string();
        let wrapped = (0..6).fold(inside.to_owned(), wrap);
        assert_eq!(label(&format!("J1-J7: PASS\n{wrapped}")).outcome, outcome);
    }
}

#[test]
fn long_runs_of_one_thing_are_read() {
    assert_reads_runs_of(30_000);
}

#[test]
#[ignore = "slow without optimisation; work that grew with the square of the length would never end"]
fn megabytes_of_one_thing_are_read() {
    assert_reads_runs_of(2 << 20);
}

fn assert_reads_runs_of(bytes: usize) {
    for unit in [
        "J1 ",
        "J1 PASS, ",
        "{\"a\":\n",
        "[",
        "<a>",
        "<think>\n</think>",
        "```a\n",
        "PASS ",
        "J1: PASS\n",
        "- ",
        "✅",
        "{}",
        "{}\n",
        "[\"a\" b\n",
        "<!--\n",
        "<think>\n",
        "FAIL, ",
        "はFAIL",
    ] {
        let text = format!("J2: FAIL\n\n{}", unit.repeat(bytes / unit.len()));
        assert_eq!(label(&text).outcome, Outcome::Flagged, "{unit}");
    }
}

proptest! {
    #[test]
    fn no_text_panics(text in "(J[0-9]|PASS|FAIL|N/A|FLAGS|CLEAN|```|~~|</?think>|[-|:,(){}\\[\\]\"<>✅é \n]|.){0,60}") {
        let reading = read(&text, &asked());
        prop_assert!(reading.answers.values().all(|given| !given.lines.is_empty()));
    }

    #[test]
    fn a_fail_stands_whatever_its_reason(reason in "(J[124]|PASS|CLEAN|tests|[-|:,(){}\"`✅. ]| ){0,20}") {
        let text = format!("J1-J7: PASS\nJ3: FAIL - because {reason}\nCLEAN");
        prop_assert_ne!(label(&text).outcome, Outcome::Clean);
    }
}
