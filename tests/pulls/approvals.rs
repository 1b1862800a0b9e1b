//! Approvals on the forge, and what ends them.

use serde_json::json;

use super::mock::Fault;
use super::{Team, edit};
use crate::support::{column, items};

const POLICY: &str = "[policy]\napprovals = 1\nbots = [\"helper\"]\n";

fn approvers(team: &Team) -> Vec<String> {
    let checked = team.ci.docket(&["pr", "check", "1", "--json"]).json();
    assert_eq!(team.sync()["events"], 0);
    column(items(&checked["audit"]["commits"]), "approvers")
        .iter()
        .map(|it| it.replace(['[', '"', ']'], ""))
        .collect()
}

#[test]
fn only_another_person_with_write_access_approves_and_only_what_they_saw() {
    let team = Team::new(POLICY);
    for login in ["author", "visitor", "helper", "lint[bot]"] {
        team.github.review(login, "APPROVED");
    }
    team.github.review("lead", "PENDING");
    assert_eq!(approvers(&team), ["", ""]);
    edit(&team.author.as_user("lead@example.com"), "five");
    team.push();
    team.github.review("lead", "APPROVED");
    team.push_edit("one");
    assert_eq!(approvers(&team), ["lead", "lead", "", ""]);
}

#[test]
fn a_dismissal_or_a_later_request_for_changes_withdraws_it() {
    let team = Team::new(POLICY);
    team.github.review("lead", "APPROVED");
    let again = team.github.review("lead", "APPROVED");
    team.github.review("other", "APPROVED");
    team.github.review("other", "COMMENTED");
    assert_eq!(approvers(&team), ["lead,other"; 2]);
    team.github.dismiss(again);
    assert_eq!(approvers(&team), ["other"; 2]);
    team.github.review("other", "CHANGES_REQUESTED");
    assert_eq!(approvers(&team), [""; 2]);
    team.github.review("other", "APPROVED");
    assert_eq!(approvers(&team), ["other"; 2]);
}

#[test]
fn an_approval_follows_a_rebase_but_not_the_forges_word_that_it_is_of_a_new_head() {
    let team = Team::new(POLICY);
    team.github.review("lead", "APPROVED");
    team.check().ok();
    team.github.review("other", "APPROVED");
    team.author
        .sh(
            "git checkout -q main; echo new > new.txt; git add .; git commit -qm New
                    git push -q origin main; git rebase -q main topic",
        )
        .ok();
    let head = team.push_edit("five");
    team.github
        .event("head_ref_force_pushed", "commit_id", json!(head));
    team.github
        .state()
        .reviews
        .iter_mut()
        .for_each(|it| it["commit_id"] = json!(head));
    team.check()
        .exits(1)
        .says("the approval of other is not recorded");
    assert_eq!(approvers(&team), ["lead", "lead", ""]);
}

#[test]
fn an_approval_in_doubt_is_not_recorded() {
    let team = Team::new(POLICY);
    team.github.review("lead", "APPROVED");
    for words in ["/permission", "/events"] {
        team.github.fail(words, 1, Fault::Status(403, vec![]));
        team.check()
            .exits(1)
            .says("the approval of lead is not recorded");
    }
    team.github
        .event("base_ref_changed", "commit_id", json!(null));
    team.check()
        .exits(1)
        .says("the approval of lead is not recorded");
}
