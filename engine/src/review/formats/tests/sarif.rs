use serde_json::{Value, json};

use super::*;

fn log(run: Value) -> Value {
    json!({"version": "2.1.0", "runs": [run]})
}

fn sarif(one: Value) -> ToolRun {
    run(log(one), ReportFormat::Sarif)
}

fn at(artifact: Value, region: Value) -> Value {
    json!({"message": {"text": "m"},
        "locations": [{}, {"physicalLocation": {"artifactLocation": artifact, "region": region}}]})
}

#[test]
fn a_level_comes_from_the_result_an_override_or_the_rule() {
    let rule = |id, level| json!({"id": id, "defaultConfiguration": {"level": level}});
    let run = sarif(json!({
        "tool": {
            "driver": {"rules": [rule("A", "note"), rule("B", "error"), rule("C", "note")]},
            "extensions": [{"guid": "g", "rules": [rule("A", "error"), rule("X", "note")]}]},
        "invocations": [{"ruleConfigurationOverrides": [
            {"descriptor": {"index": 2}, "configuration": {"level": "error"}}]}],
        "results": [
            {"ruleId": "A", "level": "error"},
            {"ruleId": "A", "ruleIndex": -1},
            {"ruleIndex": 1},
            {"ruleId": "B/md5"},
            {"ruleId": "B", "ruleIndex": 0},
            {"ruleId": "C"},
            {"rule": {"index": 0, "toolComponent": {"index": 0}}},
            {"rule": {"id": "A", "toolComponent": {"guid": "g"}}},
            {"ruleId": "X"},
            {"ruleId": "unlisted"},
            {"ruleId": "A", "level": "dire"}]}));
    let expected = [
        "high A: A",
        "note A: A",
        "high B: B",
        "high B/md5: B/md5",
        "high B: B",
        "high C: C",
        "high A: A",
        "high A: A",
        "note X: X",
        "medium unlisted: unlisted",
        "A: A",
    ];
    assert_eq!(shown(&run.results), expected);
}

#[test]
fn an_override_holds_only_for_its_invocation() {
    let run = sarif(json!({
        "invocations": [{}, {"ruleConfigurationOverrides": [
            {"descriptor": {"id": "A"}, "configuration": {"level": "note"}}]}],
        "results": [{"ruleId": "A"}, {"ruleId": "A", "provenance": {"invocationIndex": 1}}]}));
    assert_eq!(shown(&run.results), ["medium A: A", "note A: A"]);
}

#[test]
fn a_security_severity_of_nine_is_critical() {
    let run = sarif(json!({
        "tool": {"driver": {"rules": [{"id": "A", "properties": {"security-severity": "9.0"}}]}},
        "results": [
            {"ruleId": "A", "level": "note"},
            {"ruleId": "A", "properties": {"security-severity": "8.9"}},
            {"ruleId": "B", "properties": {"security-severity": 10}}]}));
    assert_eq!(
        shown(&run.results),
        ["critical A: A", "medium A: A", "critical B: B"]
    );
}

#[test]
fn only_failures_that_are_not_suppressed_are_findings() {
    let run = sarif(json!({"results": [
        {"ruleId": "pass", "kind": "pass"},
        {"ruleId": "n/a", "kind": "notApplicable"},
        {"ruleId": "info", "kind": "informational"},
        {"ruleId": "gone", "baselineState": "absent"},
        {"ruleId": "open", "kind": "open", "level": "none"},
        {"ruleId": "review", "kind": "review"},
        {"ruleId": "inline", "suppressions": [{"kind": "inSource"}]},
        {"ruleId": "accepted", "suppressions": [{"status": "rejected"}, {"status": "accepted"}]},
        {"ruleId": "old", "kind": "fail", "baselineState": "unchanged", "suppressions": []},
        {"ruleId": "levelled", "kind": "review", "level": "error"},
        {"ruleId": "pending", "suppressions": [{"status": "underReview"}]},
        {"ruleId": "rejected", "suppressions": [{"state": "rejected"}]}]}));
    let rules = |all: Vec<Reported>| all.into_iter().flat_map(|it| it.rule).collect::<Vec<_>>();
    assert_eq!(
        rules(run.results),
        ["old", "levelled", "pending", "rejected"]
    );
    assert_eq!(
        rules(run.suppressed),
        ["open", "review", "inline", "accepted"]
    );
}

#[test]
fn a_message_is_looked_up_and_filled_in() {
    let run = sarif(json!({
        "tool": {"driver": {
            "globalMessageStrings": {"all": {"text": "shared {0}"}},
            "rules": [{"id": "A", "shortDescription": {"text": "about A"},
                "messageStrings": {"own": {"text": "{1} in {{{0}}}, {7}"}}}]}},
        "results": [
            {"ruleId": "A", "message": {"id": "own", "arguments": ["é", "{0}"]}},
            {"ruleId": "A", "message": {"id": "all", "arguments": [3]}},
            {"ruleId": "A", "message": {"id": "lost"}},
            {"message": {"text": "{0}!", "arguments": ["x"]}},
            {"message": {"text": "use {{ name }}"}},
            {"message": {"markdown": "*b*"}},
            {}]}));
    let texts: Vec<_> = run.results.iter().map(|it| &it.text).collect();
    let expected = [
        "{0} in {é}, {7}",
        "shared 3",
        "about A",
        "x!",
        "use {{ name }}",
        "*b*",
        "(no message)",
    ];
    assert_eq!(texts, expected);
}

#[test]
fn a_place_follows_bases_and_the_list_of_artifacts() {
    let run = sarif(json!({
        "originalUriBaseIds": {
            "TOP": {"uri": "file:///ci/"}, "SRC": {"uri": "src", "uriBaseId": "TOP"}, "HIDDEN": {}},
        "artifacts": [{"location": {"uri": "b.c", "uriBaseId": "SRC"}}],
        "results": [
            at(json!({"uri": "a.c", "uriBaseId": "SRC"}), json!({"startLine": 3, "endLine": 5})),
            at(json!({"index": 0}), json!({"startLine": 3, "endLine": 2})),
            at(json!({"index": 0, "uri": "b.c"}), json!({"startLine": 0})),
            at(json!({"uri": "c.c", "uriBaseId": "HIDDEN"}), json!({"charOffset": 9})),
            at(json!({"uri": "d.c", "uriBaseId": "%SRCROOT%"}), json!({"startLine": "7"})),
            at(json!({"uri": "file:///e.c", "uriBaseId": "SRC"}), json!(null)),
            {"message": {"text": "m"}, "analysisTarget": {"uri": "f.c"}}]}));
    let places = [
        "file:///ci/src/a.c:3-5",
        "file:///ci/src/b.c:3",
        "file:///ci/src/b.c",
        "c.c",
        "d.c:7",
        "file:///e.c",
        "f.c",
    ];
    assert_eq!(
        shown(&run.results),
        places.map(|it| format!("{it} medium: m"))
    );
}

#[test]
fn each_run_has_its_own_tool_category_and_completeness() {
    let error = json!([{"level": "error", "message": {"text": "bad rule"}}]);
    let all = json!({"version": "2.1.0", "runs": [
        {"tool": {"driver": {"name": "lint"}}, "automationDetails": {"id": "web/js/17"},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [{}]}],
            "results": []},
        {"automationDetails": {"id": "17"}, "results": null},
        {"invocations": [{"executionSuccessful": false}], "results": [{"ruleId": "A"}]},
        {"invocations": [{"toolConfigurationNotifications": error}], "results": []}]});
    let all = runs(all, ReportFormat::Sarif);
    assert_eq!(all[0].tool.as_deref(), Some("lint"));
    assert_eq!(
        (all[0].category.as_deref(), &all[1].category),
        (Some("web/js"), &None)
    );
    assert_eq!(shown(&all[2].results), ["medium A: A"]);
    let ends: Vec<_> = all
        .iter()
        .map(|it| (it.is_complete, it.summary.as_deref()))
        .collect();
    let expected = [
        (true, None),
        (false, Some("the run has no list of results")),
        (false, Some("the run failed")),
        (false, Some("the tool reported an error: bad rule")),
    ];
    assert_eq!(ends, expected);
    assert!(!run(r#"{"version":"2.1.0","runs":[]}"#, ReportFormat::Sarif).is_complete);
}

#[test]
fn a_broken_file_is_refused_with_the_cause() {
    let one = |result| log(json!({"results": [result]}));
    let circle = json!({"originalUriBaseIds": {"A": {"uri": "a/", "uriBaseId": "A"}},
        "results": [at(json!({"uri": "a", "uriBaseId": "A"}), json!({}))]});
    for (file, cause) in [
        (
            json!({"version": "1.0.0", "runs": []}),
            "its version is 1.0.0",
        ),
        (json!({"runs": [{"tool": {}}]}), "no `version`"),
        (json!({"version": "2.1.0", "runs": null}), "no `runs`"),
        (log(json!({"results": {}})), "expected a list"),
        (
            log(json!({"externalPropertyFileReferences": {"results": [{}]}})),
            "in other files",
        ),
        (log(circle), "in a circle"),
        (one(json!([])), "expected an object"),
        (one(json!({"level": 2})), "expected a string"),
        (
            one(at(json!({"uri": "a"}), json!({"startLine": "top"}))),
            "expected a number",
        ),
        (one(at(json!({"index": 4}), json!({}))), "artifact 4"),
    ] {
        assert!(refusal(&file).contains(cause), "{}", refusal(&file));
    }
    let text = "{\"version\":\"2.1.0\",\n\"runs\":[{\"results\":[\n{},\n7";
    assert_eq!(
        refusal(text),
        "cannot read this as SARIF: it is cut off at line 4"
    );
    let whole = refusal(format!("{text}]}}]}}"));
    assert_eq!(
        whole,
        "cannot read this as SARIF: expected an object at line 4"
    );
}

#[test]
fn the_limit_on_results_counts_all_runs() {
    let half = format!(r#"{{"results":[{}{{}}]}}"#, "{},".repeat(MAX_RESULTS / 2));
    let file = format!(r#"{{"version":"2.1.0","runs":[{half},{half}]}}"#);
    assert!(refusal(file).ends_with("more than the limit of 200000 results"));
}
