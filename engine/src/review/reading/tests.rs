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
            "Other: FAIL - a.py:3 (low) it leaks",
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
        let [(_, lines)] = read(text, &asked()).problems.try_into().unwrap();
        lines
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

/// Each finding as `question path:line severity`, with `-` for what it lacks.
fn findings(text: &str) -> String {
    let review = classify(&asked(), &[read(text, &asked())], &[]);
    let shown = review.findings.into_iter().map(|it| {
        let place = it
            .place
            .map(|at| format!("{}:{}", at.path, at.line.unwrap()));
        let facts = [
            it.question.map(String::from),
            place,
            it.severity.map(|it| it.to_string()),
        ];
        facts.map(|fact| fact.unwrap_or("-".to_owned())).join(" ")
    });
    Vec::from_iter(shown).join(", ")
}

#[test]
fn each_fail_line_is_a_finding() {
    for text in [
        "J4: FAIL - a.py:3 (high) no end\nJ4: FAIL - b.py:9 (low) no name",
        "J4: FAIL - a.py:3 (high) no end\nJ5: PASS\n\nJ4: FAIL - b.py:9 (low) no name",
        "J4: FAIL - a.py:3 (high) no end\nJ4: b.py:9 (low) no name",
        "J4: FAIL - a.py:3 (high) no end\nJ4: PASS - the rest of the change\nJ4: N/A\nJ4: FAIL - b.py:9 (low) no name",
        "J4.1: FAIL - a.py:3 (high) no end\nJ4.2: FAIL - b.py:9 (low) no name",
        "| J4 | FAIL | `a.py:3` (high) no end |\n| J4 | FAIL | `b.py:9` (low) no name |",
        "### J4\n- FAIL - a.py:3 (high) no end\n- FAIL - b.py:9 (low) no name",
        "## J4 Errors: FAIL\nJ4: FAIL - a.py:3 (high) no end\nJ4: FAIL - b.py:9 (low) no name",
        "```\nJ4: FAIL - a.py:3 (high) no end\nJ4: FAIL - b.py:9 (low) no name\n```",
        "J4: FAIL - a.py:3 (high) no end\n\nSummary:\nJ4: FAIL - b.py:9 (low) no name",
        "| J4 | FAIL | two faults |\n\n## Details\nJ4: FAIL - a.py:3 (high) x\nJ4: FAIL - b.py:9 (low) y",
        r#"{"J4": ["FAIL - a.py:3 (high) no end", "FAIL - b.py:9 (low) no name"]}"#,
        r#"{"J4": "FAIL - a.py:3 (high) no end", "J4": "FAIL - b.py:9 (low) no name"}"#,
        r#"[{"id": "J4", "answer": "FAIL", "reason": "a.py:3 (high) no end"},
            {"id": "J4", "answer": "FAIL", "why": "x", "file": "b.py", "line": 9, "severity": "low"}]"#,
        r#"{"J4": {"answer": "FAIL", "findings": ["a.py:3 (high) no end",
            {"path": "b.py", "line": 9, "severity": "low", "text": "no name"}]}}"#,
    ] {
        assert_eq!(findings(text), "J4 a.py:3 high, J4 b.py:9 low", "{text}");
    }
    for text in [
        "J4: FAIL - drops user data\nJ4: FAIL - the error message has a typo",
        "J4: FAIL - drops user data\nFLAGS (1)\n\nOne more.\nJ4: FAIL - a typo\nFLAGS (2)",
        "## The parser\nJ4: FAIL - drops user data\n## The printer\nJ4: FAIL - a typo",
    ] {
        assert_eq!(findings(text), "J4 - -, J4 - -", "{text}");
    }
    assert_eq!(
        findings("J4: FAIL - a.py:3 no end\nJ4: PASS - sorry, I misread it"),
        ""
    );
    let twice = "J4: FAIL - a.py:3 no end\nJ4: FAIL - a.py:3 no name";
    assert_eq!(findings(twice), "J4 a.py:3 -, J4 a.py:3 -");
}

#[test]
fn a_restatement_is_no_finding() {
    let body = "J4: FAIL - src/a.py:3 (high) no end\nJ4: FAIL - b.py:9 (low) no name\nJ5-J7: PASS";
    for closing in [
        body,
        "J4 FAIL",
        "Failed: J4",
        "J4: FAIL - b.py:9",
        "Summary: J4 FAIL (retries)",
        "In the end, nothing is new.\nJ4 fails because the loop goes on.",
        "## Summary\n- J4: FAIL - endless (a.py:3)\n- J4: FAIL - nameless (b.py:9)\n\nFLAGS (2)",
        "**Summary**\n\n| J4 | FAIL | the loop and the message |",
        "FLAGS (2)\n1. J4: FAIL - an endless loop\n2. J4: FAIL - a vague error",
        "Failed:\n- J4: an endless loop",
    ] {
        let found = findings(&format!("{body}\n\n{closing}"));
        assert_eq!(found, "J4 src/a.py:3 high, J4 b.py:9 low", "{closing}");
    }
    for Case { name, text, label } in samples().into_iter().chain(layouts()) {
        let problems = read(&text, &asked()).problems;
        let ids = Vec::from_iter(problems.iter().map(|(id, _)| id.unwrap()));
        assert_eq!(ids, label.flagged, "{name}");
    }
}

#[test]
fn words_that_may_be_a_restatement_are_kept() {
    let text = "J4: FAIL - the retry never stops\n\nSummary:\nJ4: FAIL - it drops data";
    let [(_, lines)] = read(text, &asked()).problems.try_into().unwrap();
    assert_eq!(
        lines,
        "J4: FAIL - the retry never stops\nJ4: FAIL - it drops data"
    );
}

#[test]
fn a_problem_outside_the_questions_is_a_finding_with_no_question() {
    for line in [
        "Other: FAIL - a.py:3 (high) it races",
        "- **Other**: ❌ FAIL - a.py:3 (high) it races",
        "| Other | FAIL | a.py:3 (high) it races |",
        "F1: FAIL - a.py:3 (high) it races",
        "J0: FAIL - a.py:3 (high) it races",
        "Other: a.py:3 (high) it races",
        "Other: probably FAIL - a.py:3 (high) it races",
        "Other problems:\n- a.py:3 (high) it races",
        "Speed: FAIL - a.py:3 (high) it races",
        "J7: PASS. Other: FAIL - a.py:3 (high) it races",
        "Other: FAIL - a.py:3 (high) it races\nOther: PASS",
        r#"{"Other": "FAIL - a.py:3 (high) it races"}"#,
        r#"[{"id": "F1", "answer": "FAIL", "reason": "a.py:3 (high) it races"}]"#,
        r#"[{"question": null, "answer": "FAIL", "path": "a.py", "line": 3, "severity": "high"}]"#,
    ] {
        let text = format!("J1-J7: PASS\n{line}\nCLEAN");
        assert_eq!(findings(&text), "- a.py:3 high", "{line}");
        assert_eq!(read(&text, &asked()).verdict, Some(Verdict::Flags));
        let beside = findings(&format!("J4: FAIL - b.py:9 (low) no name\n{line}"));
        assert_eq!(beside, "J4 b.py:9 low, - a.py:3 high", "{line}");
    }
    for line in [
        "Others: FAIL - it races",
        "FAIL - Other: it races",
        r#"{"question": null, "answer": "FAIL", "reason": "it races"}"#,
    ] {
        let text = format!("J1-J6: PASS\nJ7: FAIL - a stray file\n\n{line}");
        assert_eq!(findings(&text), "J7 - -, - - -", "{line}");
    }
    for line in ["Other: PASS - nothing else", "Other: none", "Other: N/A"] {
        assert_eq!(
            label(&format!("J1-J7: PASS\n{line}")).outcome,
            Outcome::Clean
        );
        assert_eq!(
            label(&format!("J1-J6: PASS\n{line}")).outcome,
            Outcome::Unsettled
        );
    }
}

#[test]
fn fail_lines_past_the_limit_are_counted() {
    let text = String::from_iter((1..=1_005).map(|n| format!("J4: FAIL - a.py:{n} wrong\n")));
    let problems = read(&text, &asked()).problems;
    assert_eq!(problems.len(), 1_001);
    assert_eq!(
        problems[1_000].1,
        "J4: FAIL - and 5 more in the review's text"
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
        "J1: FAIL - a.py:1 (low)\n",
        "a:1",
        "://",
        "Other: FAIL, ",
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
