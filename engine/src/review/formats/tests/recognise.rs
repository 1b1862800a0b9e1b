use proptest::prelude::*;

use super::*;

const SAMPLES: [&str; 5] = [
    r#"{"version":"2.1.0","runs":[{"tool":{},"results":[{"ruleId":"J4","message":{"text":"é {0}","arguments":["a"]}}]}]}"#,
    r#"{"diagnostics":[{"message":"J4: FAIL é","location":{"path":"a"}}]}"#,
    r#"[{"check_name":"R","description":"é","location":{"path":"j2/a","lines":{"begin":1}}}]"#,
    r#"[{"diff_hunk":"@@ -1 +1 @@\n+é","path":"a","body":"![low](u) `é` <b>x</b>"}]"#,
    r#"{"findings":[{"title":"[P1] é"}],"overall_correctness":"patch is incorrect"}"#,
];

#[test]
fn reviews_in_dockets_own_forms_are_left_alone() {
    for text in [
        "",
        "[]",
        "J1: PASS - fine\nCLEAN",
        r#"{"J1":"PASS","J2":{"answer":"FAIL","location":{"path":"a"}}}"#,
        r#"[{"id":"J4","answer":"FAIL","description":"d","location":{"path":"a"}}]"#,
        r#"{"findings":[{"question":"J4","title":"[P1] Leak"}]}"#,
        r#"{"type":"result","result":"J1: PASS"}"#,
        &format!("J4: FAIL - the fixture is wrong:\n{}", SAMPLES[0]),
    ] {
        assert_eq!(read(text, None), None, "{text}");
    }
}

#[test]
fn a_report_is_known_behind_a_byte_order_mark_or_in_a_fence() {
    for sample in SAMPLES {
        let report = read_check(sample, None).unwrap();
        assert_eq!(report.runs[0].results.len(), 1);
        for text in [
            format!("\u{feff}{sample}\r\n"),
            format!("```json\n{sample}\n```\n"),
        ] {
            assert_eq!(read(&text, None), Some(Ok(report.clone())));
        }
    }
    assert!(refusal(format!("warning: no cache\n{}", SAMPLES[0])).contains("other text"));
    assert!(refusal(SAMPLES[0].repeat(2)).contains("trailing characters"));
}

#[test]
fn no_part_of_a_report_is_read_as_a_whole_one() {
    for sample in SAMPLES {
        for (end, _) in sample.char_indices() {
            assert!(
                read_check(&sample[..end], None).is_err(),
                "{}",
                &sample[..end]
            );
        }
    }
}

#[test]
fn an_empty_list_is_a_clean_check() {
    let clean = ToolRun {
        is_complete: true,
        ..ToolRun::default()
    };
    assert_eq!(read_check(" [ ]\n", None).unwrap().runs, [clean]);
    for text in ["", "{}", "all good"] {
        assert!(
            read_check(text, None)
                .unwrap_err()
                .contains("Docket reads SARIF 2.1.0")
        );
    }
}

proptest! {
    #[test]
    fn damage_causes_no_panic(sample in 0..SAMPLES.len(), at in 0..120_usize, junk in r#"[\]\[{}"\\:,`<>é0 \n-]{0,6}"#) {
        let (before, after) = SAMPLES[sample].split_at(SAMPLES[sample].floor_char_boundary(at));
        let _ = read_check(&format!("{before}{junk}{after}"), None);
    }
}
