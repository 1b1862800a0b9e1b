//! Inline threads as findings, answers and fixes.

use serde_json::json;

use super::Team;
use super::mock::Fault;

const BOT: &str = "lint[bot]";

#[test]
fn who_began_a_thread_decides_whether_it_needs_an_answer() {
    let team = Team::new("[policy]\nbots = [\"helper\"]\nanswer_from = \"medium\"\n");
    let (github, [first, second]) = (&team.github, &team.commits);
    github.comment(BOT, "COMMENTED", 2, "[P1] a");
    github.comment("helper", "COMMENTED", 8, "b");
    github.comment("lead", "CHANGES_REQUESTED", 5, "c");
    let remark = github.comment("lead", "COMMENTED", 2, "[P0] d");
    github.reply(BOT, remark, "a reply begins nothing");
    github.comment(BOT, "COMMENTED", 2, "[P3] e");
    github.comment("lead", "PENDING", 2, "a draft");
    let dismissed = github.comment("other", "CHANGES_REQUESTED", 8, "f");
    github.dismiss(dismissed - 1);
    assert_eq!(team.sync()["findings"], 6);
    assert_eq!(
        team.findings("text reviewer status severity line commit"),
        [
            format!("a {BOT} open high 2 {first}"),
            format!("b helper open null 8 {second}"),
            format!("c lead open null 5 {second}"),
            format!("d lead noted null 2 {first}"),
            format!("e {BOT} noted low 2 {first}"),
            format!("f other open null 8 {second}"),
        ]
    );
    team.check().exits(1).says("F1 at app.txt:5 is open");
    team.ci
        .docket(&["export"])
        .ok()
        .never_says("a draft")
        .never_says(super::TOKEN);
    let other = team.clone_for("other", "lead@example.com");
    other.docket(&["sync"]).ok();
    other.docket(&["pr", "sync", "1"]).ok().says("nothing new");
}

#[test]
fn the_authors_replies_answer_and_resolving_claims_a_fix() {
    let team = Team::new("[policy]\n");
    let github = &team.github;
    let [a, b, c, d, e, f, g] = [
        ("a", 8),
        ("b", 8),
        ("c", 8),
        ("d", 8),
        ("e", 2),
        ("f", 2),
        ("g", 2),
    ]
    .map(|(text, line)| github.comment("lead", "CHANGES_REQUESTED", line, text));
    github.reply("author", a, "accepted - at first");
    github.reply("author", a, "Disputed: it is checked");
    github.reply("other", b, "accepted - not the author");
    github.reply("author", c, "That is on purpose");
    github.reply("author", g, "Done");
    github.state().resolved = vec![(c, "author"), (d, "author"), (e, "author"), (f, "lead")];
    let fix = team.push_edit("TWO");
    team.push_edit("five");
    team.sync();
    assert_eq!(
        team.findings("text status reason resolved_by confirmed_by"),
        [
            "a disputed it is checked null null".to_owned(),
            "b open null null null".to_owned(),
            "c disputed That is on purpose null null".to_owned(),
            "d open null null null".to_owned(),
            format!("e accepted null {fix} null"),
            format!("f fixed null {fix} lead via ci@example.com"),
            "g open null null null".to_owned(),
        ]
    );
    github.state().resolved.truncate(2);
    assert_eq!(team.sync()["fixes"], 2);
    assert_eq!(team.findings("text status")[4..6], ["e open", "f open"]);
}

#[test]
fn a_force_push_sheds_no_thread() {
    let team = Team::new("[policy]\n");
    let early = team.github.comment(BOT, "COMMENTED", 8, "before the sync");
    team.check().exits(1);
    let late = team.github.comment(BOT, "COMMENTED", 2, "after the sync");
    team.author
        .sh("git reset -q --hard main; echo other > other.txt; git add .; git commit -qm Other")
        .ok();
    team.push();
    team.check()
        .exits(1)
        .says("app.txt:8 is open")
        .says("app.txt:2 is open");
    team.sync();
    team.github.reply("author", late, "disputed - it is gone");
    team.github.reply("author", early, "disputed - so is this");
    team.check().ok();
}

#[test]
fn a_thread_with_no_line_or_no_known_head_or_on_a_plain_merge_survives_the_squash() {
    let team = Team::new("[policy]\n");
    team.author
        .sh(
            "git checkout -q main; echo new > new.txt; git add .; git commit -qm New
                    git push -q origin main; git checkout -q topic; git merge -q main",
        )
        .ok();
    team.push();
    for (key, value) in [
        ("side", json!("LEFT")),
        ("original_commit_id", json!("e".repeat(40))),
        ("user", json!(null)),
        ("path", json!("gone.txt")),
    ] {
        team.github.comment("lead", "CHANGES_REQUESTED", 5, key);
        team.github.state().inline.last_mut().unwrap()[key] = value;
    }
    team.check().exits(1);
    assert_eq!(
        team.findings("commit status"),
        vec![format!("{} open", team.commits[1]); 4]
    );
    let squash = team.squash();
    team.sync();
    assert_eq!(
        team.ci.why(&squash)["problems"].as_array().unwrap().len(),
        4
    );
}

#[test]
fn without_graphql_no_thread_is_resolved() {
    let team = Team::new("[policy]\n");
    let thread = team.github.comment(BOT, "COMMENTED", 2, "a");
    team.github.state().resolved.push((thread, "author"));
    team.push_edit("TWO");
    team.github.fail("/graphql", 1, Fault::Status(403, vec![]));
    team.check()
        .exits(1)
        .says("no thread is taken to be resolved");
    team.check().ok();
}
