//! What is sent to a server, and how its answer is read.

use serde_json::{Value, json};

use super::mock::{APIS, KEY, Mock, Turn, clean, error};
use super::review;
use crate::support::{flagged, items, text};

/// A reply in the schema's form, in which all passes but for these.
fn structured(answers: &[(&str, &str, Value)], other: Value) -> Turn {
    let mut all = json!({});
    for number in 1..=7 {
        all[format!("J{number}")] = json!({ "analysis": "fine", "answer": "PASS", "faults": [] });
    }
    for (id, answer, faults) in answers {
        all[id] = json!({ "analysis": "I looked", "answer": answer, "faults": faults });
    }
    Turn::Say(json!({ "answers": all, "other": { "faults": other } }).to_string())
}

fn fault(path: &str, line: u32, severity: &str, reason: &str) -> Value {
    json!({ "path": path, "line": line, "severity": severity, "reason": reason })
}

#[test]
fn a_structured_reply_gives_each_fault_its_place() {
    let two = json!([
        fault("a.py", 1, "high", "it never stops"),
        fault("a.py", 3, "low", "a typo")
    ]);
    let answers = [
        ("J2", "FAIL", json!([])),
        ("J4", "FAIL", two),
        (
            "J5",
            "PASS",
            json!([fault("a.py", 0, "low", "yet it is wrong")]),
        ),
        ("J6", "N/A", json!([])),
    ];
    let other = json!([
        fault("", 0, "medium", "pass"),
        fault("a.py", 2, "critical", "it leaks")
    ]);
    for api in APIS {
        let mock = Mock::start(&[structured(&answers, other.clone())]);
        let repo = mock.repo(api);
        repo.try_commit(&["Add a"]).exits(1).says("it never stops");
        let mut findings = repo.findings("question path line severity");
        findings.sort();
        let expected = [
            "J2 null null null",
            "J4 a.py 1 high",
            "J4 a.py 3 low",
            "J5 a.py null low",
            "null a.py 2 critical",
            "null null null medium",
        ];
        assert_eq!(findings, expected);
        assert_eq!(review(&repo)["unsettled"], json!(["J6"]));
    }
}

#[test]
fn each_api_is_asked_in_its_own_form() {
    for api in APIS {
        let mock = Mock::start(&[structured(&[], json!([]))]);
        let repo = mock.repo(api);
        repo.git(&["config", "docket.maxTokens", "900"]).ok();
        let image = repo.folder("home").write("private.png", "CANARY");
        repo.commit("a.py", format!("see {}\n", image.display()), "Add a");
        let (review, asked) = (review(&repo), mock.asked().swap_remove(0));
        let (body, headers) = (&asked.body, &asked.headers);
        assert_eq!(
            [&review["outcome"], &review["model"], &body["model"]],
            ["clean", "tiny", "tiny"]
        );
        assert!(
            body.to_string()
                .contains(&format!("+see {}", image.display()))
        );
        assert_eq!(
            items(&asked.schema().unwrap()["properties"]["answers"]["required"]).len(),
            7
        );
        match api {
            "openai" => {
                assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
                assert_eq!(body["max_completion_tokens"], 900);
            }
            "anthropic" => {
                assert_eq!(
                    [&headers["x-api-key"], &headers["anthropic-version"]],
                    [KEY, "2023-06-01"]
                );
                assert_eq!(body["max_tokens"], 900);
                let cached = &body["messages"][0]["content"][0];
                assert_eq!(cached["cache_control"]["type"], "ephemeral");
                assert!(!text(&cached["text"]).contains("Add a"));
            }
            _ => {
                assert_eq!(
                    body["options"],
                    json!({ "num_ctx": 8192, "num_predict": 900 })
                );
                assert!(body["truncate"] == false && body.get("images").is_none());
            }
        }
    }
}

#[test]
fn a_server_that_cannot_follow_the_schema_is_asked_without_it() {
    for api in APIS {
        for refusal in [
            error(400, None, "unknown field"),
            error(500, None, "bad grammar"),
            Turn::Say(String::new()),
        ] {
            let mock = Mock::start(&[refusal, clean()]);
            let repo = mock.repo(api);
            repo.try_commit(&["Add a"]).ok();
            let has_schema = Vec::from_iter(mock.asked().iter().map(|it| it.schema().is_some()));
            assert_eq!(has_schema, [true, false]);
            assert_eq!(review(&repo)["failures"], json!([]));
        }
    }
}

#[test]
fn a_local_server_needs_no_key_and_no_proxy() {
    let (mock, proxy) = (
        Mock::start(&[clean()]),
        Mock::start(&[error(403, None, "no")]),
    );
    let repo = mock.repo("openai").with("OPENAI_API_KEY", "");
    let repo = repo.with("HTTP_PROXY", format!("http://{}", proxy.address));
    repo.try_commit(&["Add a"]).ok();
    assert!(mock.asked()[0].headers.get("authorization").is_none());
}

#[test]
fn another_server_is_reached_through_the_proxy() {
    let proxy = Mock::start(&[clean()]);
    let repo = proxy
        .repo("openai")
        .with("OPENAI_BASE_URL", "http://model.invalid/v1");
    let repo = repo.with("HTTP_PROXY", format!("http://{}", proxy.address));
    repo.try_commit(&["Add a"]).ok();
    assert_eq!(proxy.asked()[0].headers["host"], "model.invalid");
}

#[test]
fn a_policy_can_name_a_server() {
    let mock = Mock::start(&[clean()]);
    let repo = mock.repo("openai");
    repo.commit(
        ".docket.toml",
        "[policy]\nreviewers = [\"openai:other\"]\n",
        "Add a policy",
    );
    let clone = repo.clone_as("clone");
    assert_eq!(clone.json(&["init"])["reviewer"], "openai:other");
}

#[test]
fn a_worker_is_given_no_schema() {
    let mock = Mock::start(&[Turn::Say("It holds".to_owned())]);
    let repo = crate::reason::with_ferry(mock.repo("anthropic"));
    repo.docket(&["reason", "dawn ferry", "--dispatch"])
        .ok()
        .says("It holds");
    assert!(mock.asked().iter().all(|it| it.schema().is_none()));
}

#[test]
fn doctor_warns_of_a_reviewer_that_cannot_tell_bad_from_good() {
    let (passes, flags) = (clean, || Turn::Say(flagged(&["J1"])));
    for (turns, says) in [
        ([passes(), flags()], "told a bad change from a good one"),
        ([passes(), passes()], "warning: it cannot tell"),
        ([flags(), flags()], "warning: it cannot tell"),
    ] {
        let mock = Mock::start(&turns);
        mock.repo("openai").docket(&["doctor"]).ok().says(says);
        assert!(mock.asked()[1].body.to_string().contains("return True"));
    }
}
