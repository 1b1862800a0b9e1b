use serde_json::json;

use super::*;

#[test]
fn codex_gives_a_priority_as_a_number_or_in_the_title() {
    let at = json!({"absolute_file_path": "/p/a.rs", "line_range": {"start": 3, "end": 4}});
    let review = json!({"overall_correctness": "patch is incorrect", "overall_explanation": "Bad.",
        "findings": [
            {"title": "[P0] Leak", "body": "Close it.", "priority": 0, "code_location": at},
            {"title": "[P3] Typo", "priority": null},
            {"title": "J4 is odd"}]});
    for text in [
        review.to_string(),
        format!("Here it is:\n```json\n{review:#}\n```\nBye."),
    ] {
        let read = run(text, ReportFormat::Codex);
        let expected = [
            "/p/a.rs:3-4 critical: Leak\n\nClose it.",
            "low: Typo",
            ": J4 is odd",
        ];
        assert_eq!(shown(&read.results), expected);
        assert_eq!(
            (read.is_complete, read.summary.as_deref()),
            (true, Some("Bad."))
        );
    }
    assert!(refusal(format!("{review}\n{review}")).ends_with("more than one review"));
}

#[test]
fn codex_is_clean_only_if_it_calls_the_patch_correct() {
    let review = |verdict| {
        let text =
            json!({"findings": [], "overall_correctness": verdict, "overall_explanation": "So."});
        let read = run(text, ReportFormat::Codex);
        (read.is_complete, shown(&read.results).concat())
    };
    assert_eq!(review("patch is correct"), (true, String::new()));
    assert_eq!(review("patch is incorrect"), (true, ": So.".to_owned()));
    assert_eq!(review(""), (false, String::new()));
    assert!(refusal(json!({"overall_correctness": "patch is correct"})).contains("`findings`"));
}

const FINDINGS: &str = r#"{"type":"status","phase":"setup"}
{"type":"finding","severity":"major","fileName":"a.py","codegenInstructions":"Check first.\n\nIn @a.py around lines 3 - 5, Close it as on line 9."}
{"type":"finding","severity":"trivial","fileName":"b.py","startLine":2,"comment":"Rename it."}
"#;

#[test]
fn coderabbit_gives_lines_as_fields_or_in_its_instructions() {
    let expected = [
        "a.py:3-5 high: Close it as on line 9.",
        "b.py:2 note: Rename it.",
    ];
    assert_eq!(
        shown(&run(FINDINGS, ReportFormat::Coderabbit).results),
        expected
    );
}

#[test]
fn coderabbit_is_complete_only_if_its_stream_ends_well() {
    let cut = Some("the stream stops before the review ends");
    for (end, fault) in [
        (
            r#"{"type":"complete","status":"review_completed","findings":2}"#,
            None,
        ),
        ("", cut),
        (r#"{"type":"comp"#, cut),
        (
            r#"{"type":"error","message":"quota"}"#,
            Some("the review failed: quota"),
        ),
        (
            r#"{"type":"complete","status":"review_skipped"}"#,
            Some("the review ended as `review_skipped`"),
        ),
        (
            r#"{"type":"complete","unreviewedFileCount":3}"#,
            Some("the review left out 3 of the files"),
        ),
        (
            r#"{"type":"complete","findings":3}"#,
            Some("the stream holds only 2 of the review's 3 findings"),
        ),
    ] {
        let read = run(format!("{FINDINGS}{end}"), ReportFormat::Coderabbit);
        assert_eq!(
            (read.is_complete, read.summary.as_deref()),
            (fault.is_none(), fault)
        );
        assert_eq!(read.results.len(), 2);
    }
    assert!(refusal(format!("{FINDINGS}oops\n{{}}")).ends_with("expected an object at line 4"));
}
