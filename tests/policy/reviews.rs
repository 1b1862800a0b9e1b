//! Whose reviews count, who may waive, and what becomes of a dispute.

use serde_json::json;

use super::{CI, HOOKLESS, LEAD, under};
use crate::support::{AUTHOR, CLEAN, Repo, flagged};

#[test]
fn a_teammate_who_forgets_the_reviewer_is_told_at_once_and_fails() {
    let repo = under("[policy]\nreviewers = ['team']");
    repo.commit("a", "a\n", "Add a");
    repo.git(&["config", "--unset", "docket.reviewer"]).ok();
    repo.stage("b", "b\n");
    repo.try_commit(&["Add b"])
        .ok()
        .says("builtin will not count");
    repo.docket(&["doctor"]).exits(1).says("will not count");
    repo.docket(&["audit", "main.."])
        .exits(1)
        .says("[policy]: reviewers = [\"team\"]");
    let asked = repo.prompts().len();
    repo.resolves("main..", &["reviewer"], &repo);
    repo.docket(&["review", "main.."])
        .ok()
        .says("Reviewed 0 commits");
    assert_eq!(repo.prompts().len(), asked + 1);
}

#[test]
fn a_review_under_cis_reviewers_name_is_not_cis() {
    let repo = under(&format!(
        "[policy]\nreviewers = ['team']\nreviewed_by = ['{CI}']"
    ));
    repo.commit("a", "a\n", "Add a");
    repo.docket_fed(
        &["record", "review", "HEAD", "-", "--reviewer", "team"],
        CLEAN,
    )
    .ok();
    repo.docket(&["review"]).says("will not count");
    repo.docket(&["doctor"]).ok().says("will not count");
    repo.resolves("main..", &["reviewed_by"], &repo.as_user(CI));
}

#[test]
fn a_rule_only_tightens_and_holds_under_both_names_of_a_file() {
    let repo = under(
        "[policy]\nreviewers = ['team']\n[[rule]]\npaths = ['auth/**']\nreviewers = ['builtin']",
    );
    repo.commit("auth/a.py", "a = 1\n", "Add a");
    repo.resolves("main..", &["reviewer"], &repo);
    repo.sh("git mv auth/a.py a.py; git commit -qm Move").ok();
    repo.docket(&["audit", "HEAD^!"])
        .exits(1)
        .says("[[rule]] for auth/**");
    repo.git(&["config", "docket.reviewer", "builtin"]).ok();
    repo.commit("auth/b.py", "b = 1\n", "Add b");
    repo.resolves("HEAD^!", &["reviewer"], &repo);
}

#[test]
fn a_squash_that_the_gate_reviewed_keeps_its_commits_reviews() {
    let repo = under(&format!("[policy]\nreviewed_by = ['{CI}']"));
    repo.commit("a", "a\n", "Add a");
    repo.commit("b", "b\n", "Add b");
    repo.as_user(CI).docket(&["review", "main.."]).ok();
    repo.sh("git checkout -q main; git merge -q --squash topic; git commit -qm Squash")
        .ok();
    assert_eq!(repo.problems("HEAD^!"), [""; 0]);
}

#[test]
fn nobody_waives_their_own_commit_and_a_waiver_is_no_approval() {
    let repo = under(&format!(
        "[policy]\napprovals = 1\nwaivers = ['{LEAD}', '{AUTHOR}']"
    ));
    repo.sh(&format!("echo a > a; git add a; {HOOKLESS} commit -qm A"))
        .ok();
    let waive = ["waive", "HEAD", "-m", "Trust me"];
    repo.docket(&waive)
        .exits(1)
        .says("may not waive their own commit");
    repo.as_user(CI)
        .docket(&waive)
        .exits(1)
        .says("[policy]: waivers");
    repo.as_user(LEAD).docket(&waive).ok();
    repo.resolves("main..", &["approvals"], &repo.as_user(LEAD));
    for style in ["squash", "rebase"] {
        assert_eq!(repo.landed(style).problems("before.."), [""; 0]);
    }
}

#[test]
fn a_waiver_from_before_the_policy_is_judged_where_it_lands() {
    let repo = under("");
    repo.sh(&format!("echo a > a; git add a; {HOOKLESS} commit -qm A; docket waive HEAD -m Mine; git checkout -q main")).ok();
    repo.commit(".docket.toml", "[policy]", "Adopt");
    assert_eq!(repo.problems("main..topic"), [""; 0]);
    repo.docket(&["audit", "topic", "--into", "main"])
        .exits(1)
        .says("its waiver does not count");
    assert_eq!(repo.landed("merge").problems("before.."), ["not_covered"]);
}

fn disputed(file: &str) -> Repo {
    let repo = under(file);
    repo.team_says(&flagged(&["J4"]));
    repo.stage("auth/a", "a\n");
    repo.try_commit(&["Add a"]).exits(1);
    repo.try_commit(&["Add a", "Review-Response: J4 disputed - it is fine"])
        .ok();
    repo
}

#[test]
fn a_dispute_needs_a_ruling_only_where_a_rule_says_so() {
    let repo = disputed("[policy]\n[[rule]]\npaths = ['auth/']\ndisputes = 'ruled'");
    repo.resolves("main..", &["disputed"], &repo.as_user(LEAD));
    for (file, after) in [("[policy]", &["open_finding"][..]), ("", &[])] {
        let repo = disputed(file);
        assert_eq!(repo.problems("main.."), [""; 0]);
        repo.as_user(LEAD)
            .docket(&["rule", &repo.findings("id")[0], "upheld", "-m", "Real"])
            .ok();
        repo.resolves("main..", after, &repo);
    }
}

fn lint(repo: &Repo, severities: &[&str]) {
    let result = |severity| json!({"message": "m", "severity": severity, "code": {"value": severity}, "location": {"path": "a", "range": {"start": {"line": 1}}}});
    let report = json!({"source": {"name": "lint"}, "diagnostics": Vec::from_iter(severities.iter().map(result))});
    repo.docket_fed(&["record", "check", "HEAD", "-"], report.to_string())
        .ok();
}

#[test]
fn answer_from_is_that_of_the_line_where_a_commit_lands() {
    let repo = under("[policy]\nanswer_from = 'high'");
    repo.commit("a", "a\n", "Add a");
    lint(&repo, &["ERROR", "WARNING"]);
    assert_eq!(repo.findings("status"), ["open", "noted"]);
    repo.resolves("main..", &["open_finding"], &repo);
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.commit(
        ".docket.toml",
        "[policy]\nanswer_from = 'medium'",
        "Tighten",
    );
    repo.resolves("topic --into main", &["open_finding"], &repo);
}

#[test]
fn only_a_listed_actors_run_clears_a_finding() {
    let repo = under(&format!("[policy]\nreviewed_by = ['{CI}']"));
    let ci = repo.as_user(CI);
    repo.commit("a", "a\n", "Add a");
    lint(&ci, &["ERROR"]);
    repo.commit("a", "b\n", "Mend a");
    lint(&repo, &[]);
    assert_eq!(repo.findings("status"), ["open"]);
    lint(&ci, &[]);
    repo.resolves("main..", &["reviewed_by", "reviewed_by"], &ci);
}

#[test]
fn each_command_that_a_plain_audit_prints_resolves_its_problem() {
    let repo = under("");
    repo.sh(&format!("echo a > a; git add a; {HOOKLESS} commit -qm A"))
        .ok();
    repo.resolves("main..", &["not_covered"], &repo);
    repo.team_says(&flagged(&["J4"]));
    repo.docket(&["review", "--again"]).exits(1);
    repo.resolves("main..", &["open_finding"], &repo);
    repo.team_says(CLEAN);
    repo.stage("app.js", [0; 200]);
    repo.try_commit(&["Add a program that cannot be shown"])
        .exits(1);
    repo.try_commit(&["Add a program that cannot be shown"])
        .ok();
    let squashed = repo.landed("squash");
    squashed.resolves("before..", &["not_completed"], &squashed);
    repo.resolves("main..", &["not_completed"], &repo);
}

#[test]
fn under_strict_the_review_that_counts_must_be_settled() {
    let repo = under(&format!("[policy]\nreviewed_by = ['{CI}']"));
    let ci = repo.as_user(CI);
    repo.commit("a", "a\n", "Add a");
    ci.docket_fed(
        &["record", "review", "HEAD", "-", "--reviewer", "team"],
        "J1-J7: N/A",
    );
    assert_eq!(repo.problems("main.."), [""; 0]);
    repo.resolves("main.. --strict", &["unsettled"], &ci);
}
