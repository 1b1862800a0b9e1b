//! What an outside auditor is given.

use serde_json::json;

use super::{HOOKLESS, LEAD, under};
use crate::support::{Repo, column, items};

fn subjects(repo: &Repo, args: &str) -> Vec<String> {
    column(
        items(&repo.sh(&format!("docket audit --json {args}")).json()["commits"]),
        "subject",
    )
}

#[test]
fn a_period_goes_by_when_commits_landed() {
    let repo = Repo::plain();
    repo.sh(
        r#"on() { day=$1; shift; GIT_COMMITTER_DATE="2026-$day 12:00" git "$@"; }
        add() { echo > "$2"; git add .; on "$1" commit -qm "$2"; }
        add 01-10 january; git checkout -qb side; add 01-20 side; git checkout -q main
        add 02-10 february; add 01-01 backdated; on 02-20 merge -q side -m merge; add 03-10 march"#,
    )
    .ok();
    let mut february = subjects(&repo, "--since 2026-02-01 --until 2026-02-28");
    february.sort();
    assert_eq!(february, ["backdated", "february", "merge", "side"]);
    assert_eq!(subjects(&repo, "main --since 2026-03-01"), ["march"]);
    let range = &repo.sh("docket audit --json --until 2026-02-28").json()["range"];
    assert_eq!(range["tips"], json!([repo.rev("HEAD~")]));
    for none in [
        "--since 2026-04-01",
        "--until 2025-12-31",
        "--since 2026-03-01 --until 2026-03-02",
    ] {
        assert_eq!(subjects(&repo, none), [""; 0]);
    }
    // With two tips, the whole range is read before the period is applied.
    for period in [
        "--since 2026-01-15",
        "--until 2026-01-05",
        "--since 2026-02-15 --until 2026-02-25",
    ] {
        assert_eq!(
            subjects(&repo, period),
            subjects(&repo, &format!("main main~ {period}"))
        );
    }
}

#[test]
fn history_from_before_the_policy_needs_no_waivers() {
    let repo = Repo::gated();
    repo.sh(&format!(
        "echo '# none' > .docket.toml; git add .; {HOOKLESS} commit -qm Old"
    ))
    .ok();
    repo.docket(&["audit", "--since-policy"])
        .exits(2)
        .says("no commit of this history has a [policy]");
    repo.commit(".docket.toml", "[policy]", "Adopt");
    repo.commit(".docket.toml", "", "Drop");
    repo.commit(".docket.toml", "[policy]", "Adopt again");
    assert_eq!(
        subjects(&repo, "--since-policy"),
        ["Adopt", "Drop", "Adopt again"]
    );
    repo.docket(&["audit", "main", "--since-policy"])
        .ok()
        .says("It loosened [policy]");
}

#[test]
fn the_csv_and_the_statement_say_who_did_what() {
    let repo = under("[policy]\napprovals = 1");
    let commit = repo.commit("a", "a\n", "=1+1");
    let statement = repo
        .docket(&["audit", "main..", "--format", "in-toto"])
        .exits(1)
        .json();
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(
        statement["subject"][0]["digest"],
        json!({ "gitCommit": commit })
    );
    let predicate = &statement["predicate"];
    assert_eq!(
        [&predicate["verdict"], &predicate["policy"]["text"]],
        ["failed", "[policy]\napprovals = 1"]
    );
    assert_eq!(predicate["log"]["hash"], repo.json(&["verify"])["head"]);
    assert_eq!(
        predicate["audit"]["range"],
        json!({"tips": [commit], "excluded": [repo.rev("main")], "into": null})
    );

    repo.as_user(LEAD).docket(&["approve", "HEAD"]).ok();
    let csv = repo
        .docket(&["audit", "main..", "--format", "csv"])
        .ok()
        .stdout;
    assert_eq!(
        csv.lines().nth(1).unwrap(),
        format!(
            "{commit},'=1+1,author@example.com,reviewed,true,team,{LEAD},,false,,author@example.com"
        )
    );
}

#[test]
fn a_signed_report_needs_signatures() {
    let repo = under("");
    repo.docket(&["report", "--signed", "-o", "-"])
        .exits(2)
        .says("allowedSignersFile");
    repo.sh(": > ~/none; git config gpg.ssh.allowedSignersFile ~/none")
        .ok();
    assert_eq!(
        repo.json(&["report", "--signed", "-o", "../report.html"])["ok"],
        false
    );
    assert!(
        repo.read("../report.html")
            .contains("docket audit HEAD --signed")
    );
}

#[test]
fn no_statement_is_made_about_nothing() {
    let repo = under("[polcy]");
    repo.docket(&["audit", "--into", "main"])
        .ok()
        .says("unknown key `polcy`");
    repo.docket(&["audit", "--into", "main", "--format", "in-toto"])
        .exits(2)
        .says("about nothing");
    repo.docket(&["audit", "--since", "2026-02-01", "--until", "2026-01-01"])
        .exits(2);
}
