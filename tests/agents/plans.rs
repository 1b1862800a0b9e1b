//! Plan review.

use serde_json::json;

use super::call;
use crate::support::{CLEAN, Repo, column, flagged, items};

const REVIEW: [&str; 3] = ["review", "--plan", "../plan.md"];

fn planned() -> Repo {
    let repo = Repo::gated();
    repo.write("../plan.md", "# Café\n\n1. Add a\n");
    repo
}

#[test]
fn a_plan_pauses_once_however_it_is_saved() {
    for review in [
        flagged(&["J3"]),
        "J1-J5: PASS\nJ6: N/A - unclear\nCLEAN".to_owned(),
    ] {
        let repo = planned();
        repo.reviewer_says(&review);
        repo.with("DOCKET_LOG", "info")
            .docket(&REVIEW)
            .exits(1)
            .says("plan_review.done")
            .says("Paused once");
        repo.write("../plan.md", "\u{feff}# Café  \r\n\r\n1. Add a");
        repo.docket(&REVIEW).ok();
        assert_eq!(repo.prompts().len(), 1);
        repo.write("../plan.md", "Another plan");
        repo.docket(&REVIEW).exits(1);
    }
}

#[test]
fn a_failing_reviewer_pauses_once_and_an_interrupted_one_is_asked_afresh() {
    let repo = planned();
    repo.reviewer_runs("exit 1");
    repo.docket(&REVIEW)
        .exits(1)
        .says("unreviewed")
        .says("how the result will be tested");
    repo.docket(&REVIEW).ok();

    let repo = planned();
    let pid = repo.root().join("pid");
    repo.reviewer_runs(&format!("kill -9 $(cat '{}')", pid.display()));
    repo.sh("sh -c 'echo $$ > ../pid; exec docket review --plan ../plan.md' || test $? = 137")
        .ok();
    repo.reviewer_says(CLEAN);
    repo.docket(&REVIEW).ok();
    let concluded = super::events(&repo, "review_concluded");
    assert_eq!(
        column(concluded.iter().map(|event| &event["data"]), "outcome"),
        ["interrupted", "clean"]
    );
}

#[test]
fn why_shows_the_plan_and_statistics_leave_it_out() {
    let repo = planned();
    repo.reviewer_says(&flagged(&["J2"]));
    let present = || call(&repo, "ExitPlanMode", json!({ "plan": "1. Add a" }));
    assert!(present().unwrap().contains("trouble number 2"));
    assert_eq!(present(), None);
    repo.reviewer_says(CLEAN);
    repo.commit("a", "1", "Add a");

    let (why, stats) = (repo.why("HEAD"), repo.json(&["stats"]));
    assert_eq!(column(items(&why["plans"]), "agent"), ["claude"]);
    assert_eq!(column(items(&why["reviews"]), "purpose"), ["gate"]);
    assert_eq!([&stats["reviews"], &stats["findings"]["open"]], [1, 0]);
    repo.docket(&["audit", "HEAD"]).ok();
    repo.docket(&["rebuild", "--check"]).ok();
}

#[test]
fn the_builtin_reviewer_looks_only_for_a_credential() {
    let repo = planned();
    assert_eq!(repo.json(&REVIEW)["outcome"], "clean");
    let token = format!("ghp_{}", "k3Jd8sLq0Zx7Vb2Nm5Tr9Wc4Yh6Fg1PaEuOi");
    repo.write("../plan.md", format!("Log in with {token}\n"));
    repo.docket(&REVIEW).exits(1).says("J6");
    repo.docket(&["export"]).ok().never_says(&token);
    repo.write("../plan.md", " \n");
    repo.docket(&REVIEW).exits(2).says("empty");
}
