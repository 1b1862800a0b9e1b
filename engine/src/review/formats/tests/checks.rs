use serde_json::{Value, json};

use super::*;

#[test]
fn rdjson_lends_its_severity_and_source_to_its_diagnostics() {
    let range = json!({"start": {"line": 4, "column": 2}, "end": {"line": 6}});
    let file = json!({"source": {"name": "lint"}, "severity": "WARNING", "diagnostics": [
        {"message": "a", "location": {"path": "a.go", "range": range}, "code": {"value": "E1"}},
        {"message": "b", "location": {"path": "b.go"}, "severity": 1, "source": {"name": "vet"}},
        {"original_output": "c", "severity": "INFO"}]});
    let read = run(file, ReportFormat::Rdjson);
    assert_eq!(
        shown(&read.results),
        ["a.go:4-6 medium E1: a", "b.go high: b", "note: c"]
    );
    assert_eq!(
        (read.tool.as_deref(), read.is_complete),
        (Some("lint"), true)
    );
    let clean = run(json!({"source": {"name": "lint"}}), ReportFormat::Rdjson);
    assert_eq!(
        clean,
        ToolRun {
            results: vec![],
            ..read
        }
    );
}

#[test]
fn rdjsonl_has_a_run_for_each_source() {
    let text = r#"{"message":"a"}
        {"message":"b","location":{"path":"b.go"},"source":{"name":"vet"},"severity":"ERROR"}"#;
    let all = runs(text, ReportFormat::Rdjsonl);
    assert_eq!(
        (&all[0].tool, shown(&all[0].results)),
        (&None, vec![": a".to_owned()])
    );
    assert_eq!(all[1].tool.as_deref(), Some("vet"));
    assert_eq!(shown(&all[1].results), ["b.go high: b"]);
    assert!(refusal(format!("{text}\n{{\"mess")).ends_with("it is cut off at line 3"));
}

#[test]
fn gitlab_gives_lines_or_positions() {
    let issue = |severity, location| json!({"description": "d", "check_name": "R", "severity": severity, "location": location});
    let file = json!([
        issue(
            "blocker",
            json!({"path": "a", "lines": {"begin": 2, "end": 3}})
        ),
        issue(
            "critical",
            json!({"path": "a", "positions": {"begin": {"line": 5}}})
        ),
        issue("major", json!({"path": "a", "lines": {"begin": null}})),
        issue("minor", json!({"path": "a"})),
        issue("info", json!(null)),
        issue("odd", json!(null)),
    ]);
    let expected = [
        "a:2-3 critical R: d",
        "a:5 critical R: d",
        "a high R: d",
        "a low R: d",
        "note R: d",
        "R: d",
    ];
    assert_eq!(shown(&run(file, ReportFormat::Gitlab).results), expected);
}

fn comment(login: &str, body: &str, more: Value) -> Value {
    let mut comment = json!({"path": "a.py", "body": body, "user": {"login": login}});
    comment
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    comment
}

#[test]
fn github_has_a_finding_for_each_thread_and_a_run_for_each_account() {
    let first = comment(
        "x[bot]",
        "leak",
        json!({"id": 1, "start_line": 2, "line": 4}),
    );
    let reply = comment("ann", "done", json!({"id": 2, "in_reply_to_id": 1}));
    let other = comment("bob", "why?", json!({"id": 3, "line": 9}));
    let pages = [json!([first, reply]), json!([first, other])];
    for text in [
        format!("{}{}", pages[0], pages[1]),
        json!(pages).to_string(),
    ] {
        let all = runs(text, ReportFormat::Github);
        let tools: Vec<_> = all
            .iter()
            .map(|it| (it.tool.as_deref(), it.is_complete))
            .collect();
        assert_eq!(tools, [(Some("bob"), false), (Some("x[bot]"), false)]);
        assert_eq!(shown(&all[0].results), ["a.py:9: why?"]);
        assert_eq!(shown(&all[1].results), ["a.py:2-4: leak"]);
    }
    assert!(refusal(format!(r#"{}{{"message":"rate limit"}}"#, pages[0])).contains("no comment"));
}

#[test]
fn github_lines_are_those_of_the_commit() {
    let moved = json!({"line": 9, "original_line": 5, "original_commit_id": "abc"});
    for (more, commit, expected) in [
        (moved.clone(), Some("abc"), "a.py:5: b"),
        (moved, Some("def"), "a.py:9: b"),
        (json!({"line": null, "original_line": 5}), None, "a.py:5: b"),
        (json!({"line": 5, "side": "LEFT"}), None, "a.py: b"),
        (json!({"line": 1, "subject_type": "file"}), None, "a.py: b"),
        (
            json!({"diff_hunk": "@@ -3,4 +7,4 @@\n a\n-b\n+c"}),
            None,
            "a.py:8: b",
        ),
    ] {
        let text = json!([comment("ann", "b", more)]).to_string();
        assert_eq!(
            shown(&read_check(&text, commit).unwrap().runs[0].results),
            [expected]
        );
    }
}

#[test]
fn a_badge_gives_the_severity_and_leaves_the_text() {
    for (body, expected) in [
        (
            "![high](https://x.test/h.svg)\n\nIt leaks.",
            "a.py high: It leaks.",
        ),
        (
            "**<sub>![P2 Badge](https://x.test/p)</sub>  Leak**\n\nUseful? React with 👍",
            "a.py medium: Leak",
        ),
        (
            "_⚠️ Potential issue_ | _🔴 Critical_\n\n**Leak**\n<details>\nx\n</details>",
            "a.py critical: Leak",
        ),
        (
            "_🧹 Nitpick_\n\nRename it.<!-- id -->",
            "a.py note: Rename it.",
        ),
        (
            "### Leak\n\n**Low Severity**\n\nClose it.",
            "a.py low: Leak\n\nClose it.",
        ),
        (
            "<img alt=\"P1\" src=\"p.svg\"> `Vec<b>` of Box<T>",
            "a.py high: `Vec<b>` of Box<T>",
        ),
        (
            "This is a minor but critical path.",
            "a.py: This is a minor but critical path.",
        ),
        ("<details>It leaks.</details>", "a.py: It leaks."),
    ] {
        let read = run(
            json!([comment("x[bot]", body, json!({}))]),
            ReportFormat::Github,
        );
        assert_eq!(shown(&read.results), [expected]);
    }
}
