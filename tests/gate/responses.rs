use crate::support::{CLEAN, Repo, column, flagged, items};

const GUARD: &str = "commit guard (deterministic policy, not a model judgement):";
const J3: &str = "Review-Response: J3 disputed - the rebuttal for three";
const J5: &str = "Review-Response: J5 accepted - the rebuttal for five";

fn flagged_on(labels: &[&str]) -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says(&flagged(labels));
    repo.stage("a.txt", "a\n");
    repo
}

#[test]
fn every_finding_needs_its_own_well_formed_answer() {
    let repo = flagged_on(&["J3", "J5"]);
    let first = repo
        .try_commit(&["Add a"])
        .exits(1)
        .says("J3: FAIL - trouble number 3")
        .says("Review-Response: J5 disputed - <reason>");
    assert!(first.stderr.starts_with(GUARD));
    let half = repo
        .try_commit(&["Add a", J3])
        .exits(1)
        .says("J5: FAIL - trouble number 5")
        .never_says("J3");
    assert!(half.stderr.starts_with(GUARD));
    repo.try_commit(&["Add a", J3, "Review-Response: J5 fixed - done"])
        .exits(1)
        .says("the diff is unchanged; a fix is reviewed afresh");
    repo.try_commit(&["Add a", J3, "Review-Response: J5 accepted -"])
        .exits(1)
        .says("malformed");
    repo.try_commit(&["Add a", J3, J5, "Review-Response: J1 fixed - inert"])
        .ok();

    let prompts = repo.prompts();
    assert_eq!(prompts.len(), 1);
    assert!(!prompts[0].contains("rebuttal") && !prompts[0].contains("Review-Response"));
    let why = repo.why("HEAD");
    let review = &why["reviews"][0];
    assert_eq!(
        (&why["coverage"], &why["ok"], items(&why["reviews"]).len()),
        (&"reviewed".into(), &true.into(), 1)
    );
    assert_eq!(
        column(items(&review["findings"]), "status"),
        ["disputed", "accepted"]
    );
    assert_eq!(
        column(items(&review["findings"]), "reason"),
        ["the rebuttal for three", "the rebuttal for five"]
    );
    assert_eq!(
        column(items(&review["decisions"]), "refusal"),
        ["paused", "unanswered", "claimed_fixed", "malformed", "null"]
    );
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn a_response_changes_neither_the_key_nor_the_prompt() {
    let plain = "Add a\n\nThe body.\n\nCo-Authored-By: Agent <agent@example.com>\n";
    let answered = [
        format!("{plain}\n{J3}\n"),
        plain.replace("Co-", &format!("{J3}\n\nCo-")),
        plain.replace(
            "Co-",
            "Review-Response: J3 disputed - the rebuttal\nfor three\nCo-",
        ),
        plain
            .replace(
                "Co-",
                "review-response: j3 DISPUTED — the rebuttal for three\n\nCo-",
            )
            .replace('\n', "\r\n"),
    ];
    let reviewed = |message: &str| {
        let repo = flagged_on(&["J3"]);
        repo.folder("outside").write("message", message);
        let commit = || {
            repo.git(&[
                "commit",
                "-q",
                "--cleanup=verbatim",
                "-F",
                "../outside/message",
            ])
        };
        commit().exits(1);
        let landed = commit().code == Some(0);
        (
            repo.rows(&["ledger"])[0]["key"].clone(),
            repo.prompts(),
            landed.then(|| repo.rows(&["findings"])[0].clone()),
        )
    };
    let (key, prompts, landed) = reviewed(plain);
    assert_eq!((prompts.len(), landed), (1, None));
    for message in answered {
        let (same_key, same_prompts, finding) = reviewed(&message);
        assert_eq!((&same_key, &same_prompts), (&key, &prompts), "{message}");
        let finding = finding.unwrap();
        assert_eq!(
            (&finding["reason"], &finding["preempted"]),
            (&"the rebuttal for three".into(), &true.into())
        );
    }
}

#[test]
fn the_printed_retry_command_lands_the_saved_message() {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    repo.reviewer_says(&flagged(&["J3"]));
    repo.write("a.txt", "changed\n");
    let editor = repo.folder("outside").script(
        "editor",
        r#"{ echo 'Change a'; cat "$1"; } > "$1.new"; mv "$1.new" "$1""#,
    );
    let refusal = repo
        .with("GIT_EDITOR", editor)
        .git(&["commit", "-av"])
        .exits(1);
    let retry = refusal
        .stderr
        .lines()
        .find(|line| line.starts_with("  git commit"))
        .unwrap();
    repo.sh(&format!("printf '\\n{J3}\\n' >> .git/DOCKET_MSG; {retry}"))
        .ok();
    assert_eq!(
        repo.git(&["log", "-1", "--format=%B"]).ok().stdout.trim(),
        format!("Change a\n\n{J3}")
    );
    assert_eq!(
        (
            repo.prompts().len(),
            &repo.rows(&["findings"])[0]["preempted"]
        ),
        (1, &false.into())
    );
}

#[test]
fn bare_flags_make_one_finding_that_any_response_answers() {
    let repo = flagged_on(&[]);
    repo.reviewer_says("The cache key leaves out the tenant.\n\nFLAGS (2)\n");
    repo.try_commit(&["Add a"])
        .exits(1)
        .says("leaves out the tenant");
    repo.try_commit(&["Add a"]).exits(1);
    repo.try_commit(&["Add a", J5]).ok();
    let findings = repo.rows(&["findings"]);
    assert_eq!(
        (column(&findings, "question"), column(&findings, "status")),
        (vec!["null".into()], vec!["accepted".into()])
    );
}

#[test]
fn neither_respond_nor_another_reviewer_shakes_off_a_finding() {
    let repo = flagged_on(&["J3"]);
    repo.try_commit(&["Add a"]).exits(1);
    let finding = column(&repo.rows(&["findings"]), "id").remove(0);
    assert_eq!(
        repo.json(&["respond", &finding[..8], "disputed", "-m", "no"])["status"],
        "disputed"
    );
    repo.git(&["config", "docket.reviewer", "builtin"]).ok();
    repo.try_commit(&["Add a"]).exits(1).says("J3");
}

#[test]
fn a_staged_review_is_the_first_attempt() {
    let repo = flagged_on(&["J3"]);
    repo.docket(&["review", "--staged", "-m", "Add a", "-m", "The body."])
        .exits(1)
        .says("trouble number 3");
    repo.try_commit(&["Add a", "The body.", J3]).ok();
    assert_eq!(
        (
            repo.prompts().len(),
            column(&repo.rows(&["ledger"]), "purpose")
        ),
        (1, vec!["gate".into()])
    );
}

#[test]
fn the_author_sees_earlier_answers_and_the_reviewer_does_not() {
    let repo = Repo::gated();
    repo.commit_flagged(
        "a.txt",
        "a\n",
        "Add a",
        "J3",
        "disputed - an old answer about a",
    );
    repo.commit_flagged(
        "b.txt",
        "b\n",
        "Add b",
        "J3",
        "disputed - an old answer about b",
    );
    let finding = column(&repo.rows(&["findings"]), "id").remove(0);
    repo.as_user("lead@example.com")
        .docket(&["rule", &finding, "upheld", "-m", "an old ruling"])
        .ok();
    repo.reviewer_says(&flagged(&["J3"]));
    repo.stage("a.txt", "again\n");
    repo.try_commit(&["Change a"])
        .exits(1)
        .says("an old answer about a")
        .says("an old ruling")
        .never_says("about b");
    assert!(
        repo.prompts()
            .iter()
            .all(|prompt| !prompt.contains("an old"))
    );
}

#[test]
fn a_size_note_is_advice_beside_a_review_that_is_printed_anyway() {
    let repo = flagged_on(&["J2"]);
    repo.stage("long.txt", "line\n".repeat(201));
    repo.try_commit(&["Add much"])
        .exits(1)
        .says("202 lines in 2 files");
    repo.reviewer_says(CLEAN);
    repo.try_commit(&["Add a lot"]).ok().never_says("Size");
}

#[test]
fn the_gate_traces_what_it_decides() {
    let repo = flagged_on(&["J3", "J5"]).with("DOCKET_LOG", "info");
    repo.try_commit(&["Add a"])
        .says("git_guard.reflection_done outcome=flagged");
    repo.try_commit(&["Add a", J3])
        .says("git_guard.disposition flagged=J3,J5 responded=J3 verdict=unanswered");
}

#[test]
fn credentials_reach_the_reviewer_and_never_the_store() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
    let repo = flagged_on(&[]);
    repo.reviewer_says(&format!(
        "J6: FAIL - {token} is in the message\nFLAGS (1)\n"
    ));
    let subject = format!("Use https://ci:{token}@example.com");
    repo.try_commit(&[&subject]).exits(1);
    repo.try_commit(&[
        &subject,
        &format!("Review-Response: J6 accepted - {token} is revoked"),
    ])
    .ok();
    assert!(repo.prompts()[0].contains(&token));
    repo.sh(&format!("grep -r {token} .git/docket")).exits(1);
    repo.docket(&["why"])
        .ok()
        .says("[masked] is revoked")
        .never_says(&token);
    repo.docket(&["replay", "--check"]).ok();
}
