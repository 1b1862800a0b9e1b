use super::on_topic;
use crate::support::{Repo, column};

fn last_finding(repo: &Repo) -> String {
    column(&repo.rows(&["findings"]), "id").pop().unwrap()
}

#[test]
fn a_waiver_covers_one_authors_commits_and_never_a_strict_audit() {
    let repo = on_topic();
    repo.edit(1, "gated");
    repo.as_user("bot@example.com").edit_ungated(5, "a bump");
    repo.as_user("robot@example.com")
        .edit_ungated(10, "not the bot");
    repo.with("DOCKET_AGENT", "pi")
        .docket(&["waive", "main..", "-m", "mine"])
        .exits(1)
        .says("agent");
    repo.docket(&["waive", "main..", "-m", " "]).exits(2);
    repo.docket(&[
        "waive",
        "main..",
        "--author",
        "bot@example.com",
        "-m",
        "routine bumps",
    ])
    .ok();
    assert_eq!(repo.audited("main.."), "reviewed waived ungated!");
    repo.docket(&["waive", "--all", "HEAD", "-m", "old history"])
        .ok()
        .says("Waived 1 commit.");
    assert_eq!(repo.audited("main.."), "reviewed waived waived");
    repo.docket(&["audit", "main..", "--strict"])
        .exits(1)
        .says("a waiver is not enough");
    repo.docket(&["why", "HEAD~"]).ok().says("routine bumps");
}

#[test]
fn a_dispute_passes_a_strict_audit_only_when_someone_else_overturns_the_finding() {
    let repo = on_topic();
    repo.edit_disputed(5, "mine");
    let (finding, lead) = (last_finding(&repo), repo.as_user("lead@example.com"));
    let strict = || repo.docket(&["audit", "main..", "--strict"]);
    strict().exits(1).says("docket rule");
    repo.docket(&["rule", &finding, "overturned", "-m", "I am right"])
        .exits(1)
        .says("own finding");
    lead.with("DOCKET_AGENT", "pi")
        .docket(&["rule", &finding, "overturned", "-m", "they are"])
        .exits(1)
        .says("agent");
    lead.docket(&["rule", &finding, "upheld", "-m", "it is untested"])
        .ok();
    strict().exits(1).says("upheld");
    lead.docket(&["rule", &finding, "overturned", "-m", "found the test"])
        .ok();
    strict().ok();
}

#[test]
fn a_person_may_rule_on_their_agents_finding() {
    let repo = on_topic();
    repo.with("DOCKET_AGENT", "pi")
        .edit_disputed(5, "the agent's");
    assert_eq!(
        repo.json(&[
            "rule",
            &last_finding(&repo),
            "upheld",
            "-m",
            "it is untested"
        ])["ruling"],
        "upheld"
    );
}

#[test]
fn having_an_agent_review_your_commit_does_not_make_it_the_agents() {
    let repo = on_topic();
    repo.edit_ungated(5, "mine");
    repo.reviewer_says(&crate::support::flagged(&["J3"]));
    repo.with("DOCKET_AGENT", "pi")
        .docket(&["review", "HEAD"])
        .exits(1);
    repo.docket(&["rule", &last_finding(&repo), "overturned", "-m", "fine"])
        .exits(1)
        .says("own finding");
}

#[test]
fn an_audit_can_insist_on_one_reviewer() {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    let model = "echo 'J1-J7: PASS'";
    repo.docket(&["audit", "HEAD", "--reviewer", "builtin"])
        .ok()
        .says("by builtin");
    let failed = repo
        .docket(&["audit", "HEAD", "--reviewer", model, "--json"])
        .exits(1)
        .json();
    repo.sh(failed["commits"][0]["problems"][0]["resolve"]
        .as_str()
        .unwrap())
        .ok();
    repo.docket(&["audit", "HEAD", "--reviewer", model]).ok();
}

#[test]
fn reviewing_after_landing_resumes_where_it_was() {
    let repo = Repo::plain();
    repo.commit("a.py", "x = 1\n", "Add a");
    repo.commit("b.py", "breakpoint()\n", "Add b");
    repo.commit("c.py", "y = 2\n", "Add c");
    repo.docket(&["review", "HEAD~2"]).ok();
    repo.docket(&["review", "--all"])
        .exits(1)
        .says("b.py:1")
        .says("Reviewed 2 commits, 1 flagged");
    repo.docket(&["review", "--all"])
        .exits(1)
        .says("Reviewed 0 commits")
        .says("Still open");
    assert_eq!(column(&repo.rows(&["ledger"]), "purpose"), ["landed"; 3]);
    assert_eq!(repo.audited("HEAD"), "reviewed reviewed! reviewed");
}
