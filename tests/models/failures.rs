//! Each way in which a server can fail to give a review.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use super::mock::{APIS, KEY, Mock, Turn, clean, error};
use super::review;
use crate::support::{column, items, wait_until};

#[test]
fn a_busy_server_is_waited_for() {
    for api in APIS {
        let mock = Mock::start(&[
            error(429, Some("0.1"), "slow down"),
            error(529, None, "Overloaded"),
            Turn::Raw(
                503,
                Some("Thu, 01 Jan 2015 00:00:00 GMT"),
                "<html>".to_owned(),
            ),
            clean(),
        ]);
        let repo = mock.repo(api);
        repo.try_commit(&["Add a"]).ok();
        let review = review(&repo);
        assert_eq!((mock.asked().len(), &review["failures"]), (4, &json!([])));
        assert_eq!(review["usage"]["output_tokens"], 50);
    }
}

#[test]
fn a_failure_is_explained_and_sent_again_only_if_that_could_help() {
    let raw = |body: &str| Turn::Raw(200, None, body.to_owned());
    let cases = [
        (
            error(400, None, "prompt is too long: 9 > 8"),
            "too_long",
            "docket.partSize",
            1,
        ),
        (
            error(500, None, "input exceeds the context length"),
            "too_long",
            "docket.partSize",
            1,
        ),
        (error(401, None, "who are you?"), "exit", "who are you?", 1),
        (
            error(400, None, "no such model"),
            "exit",
            "no such model",
            2,
        ),
        (
            error(429, None, "insufficient_quota"),
            "exit",
            "status 429",
            1,
        ),
        (
            error(429, Some("3600"), "later"),
            "exit",
            "no time to wait 3600 s",
            1,
        ),
        (
            error(529, Some("0"), "Overloaded"),
            "exit",
            "Overloaded",
            12,
        ),
        (Turn::End("length"), "no_answer", "cut off", 2),
        (Turn::End("max_tokens"), "no_answer", "cut off", 2),
        (Turn::End("refusal"), "no_answer", "refused", 2),
        (Turn::End("content_filter"), "no_answer", "refused", 2),
        (raw("<html>Sign in"), "no_answer", "Sign in", 4),
    ];
    for api in APIS {
        for (turn, cause, says, requests) in cases.clone() {
            let mock = Mock::start(&[turn]);
            let repo = mock.repo(api);
            repo.try_commit(&["Add a"]).exits(1).says(says);
            let review = review(&repo);
            assert_eq!(
                [&review["outcome"], &review["failures"][0]["cause"]],
                ["unreviewed", cause]
            );
            assert_eq!(mock.asked().len(), requests, "{api}: {says}");
        }
    }
}

#[test]
fn a_refusal_beside_a_text_is_no_review() {
    let message = json!({ "content": "J1-J7: PASS", "refusal": "I will not" });
    let body = json!({ "choices": [{ "message": message, "finish_reason": "stop" }] });
    let mock = Mock::start(&[Turn::Raw(200, None, body.to_string())]);
    mock.repo("openai")
        .try_commit(&["Add a"])
        .exits(1)
        .says("I will not");
}

#[test]
fn a_server_that_cuts_the_prompt_gives_no_review() {
    for api in APIS {
        for (lines, count, outcome) in [
            (1000, Some(2000), "unreviewed"),
            (1000, Some(8192), "unreviewed"),
            (1000, Some(11_000), "clean"),
            (1000, None, "clean"),
            (1, Some(10), "clean"),
        ] {
            let mock = Mock::start(&[Turn::Count(count)]);
            let repo = mock.repo(api);
            repo.stage(
                "a.py",
                "    total = unit_price * quantity_ordered\n".repeat(lines),
            );
            let ran = repo.try_commit(&["Add a"]);
            assert_eq!(review(&repo)["outcome"], outcome, "{api} {count:?}");
            assert_eq!(ran.stderr.contains("cut the prompt"), outcome != "clean");
        }
    }
}

#[test]
fn a_key_that_the_server_echoes_is_neither_shown_nor_stored() {
    for api in APIS {
        for turn in [
            error(401, None, &format!("{KEY} is wrong")),
            Turn::Raw(403, None, format!("{}{KEY}", ".".repeat(585))),
            Turn::Say(format!("J1: FAIL - you said {KEY}")),
        ] {
            let mock = Mock::start(&[turn]);
            let repo = mock.repo(api).with("DOCKET_LOG", "trace");
            repo.try_commit(&["Add a"])
                .exits(1)
                .says("[masked]")
                .never_says("sesame");
            repo.docket(&["doctor"]).never_says("sesame");
            repo.docket(&["export"]).ok().never_says("sesame");
        }
    }
}

#[test]
fn silence_times_out_and_its_cost_is_unknown() {
    let mock = Mock::start(&[Turn::Silence, clean()]);
    let repo = mock.repo("openai");
    repo.git(&["config", "docket.timeout", "2"]).ok();
    repo.git(&["config", "docket.attempts", "10"]).ok();
    repo.try_commit(&["Add a"]).ok();
    let review = review(&repo);
    assert_eq!(column(items(&review["failures"]), "cause")[0], "timeout");
    assert!(review["usage"]["input_tokens"].is_null());
}

#[test]
fn ctrl_c_ends_a_request_and_a_wait() {
    for turn in [Turn::Silence, error(429, Some("3000"), "later")] {
        let mock = Mock::start(&[turn]);
        let repo = mock.repo("anthropic");
        repo.git(&["config", "docket.timeout", "3600"]).ok();
        let mut git = repo.command("git");
        let git = git
            .args(["commit", "-m", "Add a"])
            .process_group(0)
            .spawn()
            .unwrap();
        wait_until("the server is asked", || !mock.asked().is_empty());
        kill_process_group(Pid::from_child(&git), Signal::INT).unwrap();
        wait_until("the review ends", || !repo.rows(&["ledger"]).is_empty());
        assert!(!git.wait_with_output().unwrap().status.success());
        assert_eq!(review(&repo)["outcome"], "interrupted");
    }
}
