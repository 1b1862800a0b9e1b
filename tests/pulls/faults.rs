//! A forge that limits, refuses, redirects or stops answering.

use super::Team;
use super::mock::{Fault, Github};

fn status(code: u16, headers: &[(&'static str, &str)]) -> Fault {
    Fault::Status(
        code,
        headers
            .iter()
            .map(|(name, value)| (*name, (*value).to_owned()))
            .collect(),
    )
}

#[test]
fn it_waits_out_a_short_rate_limit_and_reports_a_long_one() {
    let team = Team::new("[policy]\n");
    let used_up = |reset| {
        status(
            403,
            &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", reset)],
        )
    };
    team.github.fail("/reviews", 1, used_up("1"));
    team.github.fail("/reviews", 1, status(502, &[]));
    team.github.fail(
        "POST /api/v3/repos/acme/app/issues",
        1,
        status(429, &[("retry-after", "1")]),
    );
    team.check().ok().never_says("warning");
    team.github.own_comment();
    // A limit is no refusal, which would only warn.
    team.github.review("lead", "APPROVED");
    team.github.fail("/permission", 1, used_up("99999999999"));
    team.check()
        .exits(2)
        .says("the rate limit of http://127.0.0.1");
    assert_eq!(
        team.github.statuses(),
        ["pending", "success", "pending", "error"]
    );
}

#[test]
fn a_comment_is_never_posted_twice() {
    let (team, post) = (
        Team::new("[policy]\n"),
        "POST /api/v3/repos/acme/app/issues",
    );
    team.github.fail(post, 1, status(502, &[]));
    team.check().exits(2).says("HTTP 502");
    assert_eq!(
        team.github
            .state()
            .requests
            .iter()
            .filter(|it| it.starts_with(post))
            .count(),
        1
    );
}

#[test]
fn a_refused_token_is_an_error_that_does_not_show_it() {
    let team = Team::new("[policy]\n");
    for token in ["not-this-one", "not-this-one\nor-this"] {
        let ci = team
            .ci
            .with("DOCKET_FORGE_TOKEN", token)
            .with("DOCKET_LOG", "trace");
        ci.docket(&["pr", "check", "1"])
            .exits(2)
            .never_says("not-this-one");
    }
    team.ci
        .with("GITHUB_TOKEN", "wrong")
        .docket(&["pr", "sync", "1"])
        .exits(2)
        .says("refused the token")
        .says("DOCKET_FORGE_TOKEN");
    team.ci
        .docket(&["pr", "sync", "2"])
        .exits(2)
        .says("HTTP 404");
    assert!(team.ci.rows(&["log"]).is_empty());
}

#[test]
fn silence_on_a_later_page_records_nothing_and_ends_an_earlier_success() {
    let team = Team::new("[policy]\n");
    team.check().ok();
    let events = team.ci.rows(&["log"]).len();
    for text in ["a", "b", "c"] {
        team.github.comment("lint[bot]", "COMMENTED", 2, text);
    }
    team.github.fail("/reviews?page=2", 1, Fault::Silence);
    team.ci.git(&["config", "docket.forgeTimeout", "4"]).ok();
    team.check().exits(2).says("did not answer within 4 s");
    assert_eq!(team.github.statuses().last().unwrap(), "error");
    assert_eq!(team.ci.rows(&["log"]).len(), events);
    team.ci
        .git(&["config", "--unset", "docket.forgeTimeout"])
        .ok();
    assert_eq!(team.sync()["findings"], 3);
}

#[test]
fn an_earlier_success_ends_even_if_the_pull_request_cannot_be_read() {
    let team = Team::new("[policy]\n");
    team.check().ok();
    team.github.fail("/pulls/1", 4, status(500, &[]));
    team.check().exits(2).says("HTTP 500");
    assert_eq!(team.github.statuses(), ["pending", "success", "error"]);
}

#[test]
fn no_other_server_is_asked() {
    let team = Team::new("[policy]\n");
    let other = Github::start(&team.origin);
    let moved = format!("{}/api/v3/repos/acme/app/pulls/1", other.url);
    team.github
        .fail("/pulls/1", 1, status(301, &[("location", &moved)]));
    team.ci
        .docket(&["pr", "sync", "1"])
        .exits(2)
        .says("another server");
    team.github.fail(
        "/pulls/1",
        1,
        status(301, &[("location", "/api/v3/repos/acme/app/pulls/1")]),
    );
    team.ci
        .with("HTTP_PROXY", &other.url)
        .docket(&["pr", "sync", "1"])
        .ok();
    assert_eq!(other.state().requests, [""; 0]);
}
