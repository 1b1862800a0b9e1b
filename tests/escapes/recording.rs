//! `escape` and `escapes`, and an escape's life in the record.

use docket_engine::events::{Actor, How};
use docket_engine::{Docket, Filter, NewEscape};
use serde_json::json;

use super::{failing, fields, squashed, started};
use crate::support::{CLEAN, column, items, text};

#[test]
fn each_way_of_getting_through_is_told_apart() {
    let repo = started();
    let missed = repo.swap_flagged("step_5()", "a()", "up.py:5 another", "disputed - no");
    let disputed = repo.finding_with("disputed");
    repo.swap_flagged("step_10()", "b()", "up.py:10 slow", "accepted - later");
    repo.swap_ungated("step_15()", "c()");
    repo.reviewer_says(&failing("up.py:15 wrong"));
    repo.docket(&["review", "HEAD"]).exits(1);
    repo.swap_ungated("step_20()", "d()");
    repo.docket(&["waive", "HEAD", "-m", "An outage"]).ok();
    repo.swap_ungated("step_25()", "e()");
    repo.escape(&missed, &[]);
    repo.escape("up.py:5", &["--finding", &disputed[..8]]);
    repo.escape("up.py:10", &["--finding", &repo.finding_with("accepted")]);
    repo.escape("HEAD~2", &["--finding", &repo.finding_with("open")]);
    repo.escape("up.py:20", &[]);
    repo.escape("HEAD", &[]);
    let listed = [
        "missed null null",
        "disputed 5 J4",
        "accepted 10 J4",
        "open 15 J4",
        "waived 20 null",
        "ungated null null",
    ];
    assert_eq!(
        fields(&repo.rows(&["escapes"]), "how line question"),
        listed
    );
    assert_eq!(
        repo.json(&["stats"])["escapes"],
        json!({"missed": 1, "disputed": 1, "accepted": 1, "open": 1, "waived": 1, "ungated": 1})
    );
    // A later answer does not change how it got through.
    repo.docket(&[
        "respond",
        &repo.finding_with("open"),
        "accepted",
        "-m",
        "True",
    ])
    .ok();
    let sql = "SELECT how, line, question FROM escapes ORDER BY at";
    assert_eq!(
        fields(&repo.rows(&["query", sql]), "how line question"),
        listed
    );
}

#[test]
fn a_reviewer_that_gave_no_answer_missed_nothing() {
    let repo = started();
    repo.reviewer_runs("exit 1");
    repo.git(&["config", "docket.attempts", "1"]).ok();
    repo.stage_swap("step_5()", "a()");
    repo.try_commit(&["Write a"]).exits(1);
    repo.try_commit(&["Write a"]).ok();
    assert_eq!(repo.escape("HEAD", &[])["how"], "ungated");
}

#[test]
fn a_promise_that_its_fix_has_closed_was_still_accepted() {
    let repo = started();
    let wrote = repo.swap_flagged("step_10()", "b()", "up.py:10 slow", "accepted - later");
    let promise = repo.finding_with("accepted");
    repo.reviewer_says("J1-J8: PASS");
    repo.stage_swap("b()", "fast()");
    repo.try_commit(&["Speed up", &format!("Review-Fixes: {promise}")])
        .ok();
    assert_eq!(repo.finding_with("fixed"), promise);
    let escape = repo.escape(&wrote, &["--fixed-by", "HEAD", "--finding", &promise]);
    assert_eq!(
        fields(&[escape], "how fixed_by"),
        [format!("accepted {}", repo.head())]
    );
}

#[test]
fn a_finding_that_came_back_counts_as_the_one_that_was_answered() {
    let repo = started();
    repo.reviewer_says(&failing("up.py:10 slow"));
    repo.stage_swap("step_10()", "draft()");
    repo.try_commit(&["Write b"]).exits(1);
    repo.swap_flagged("draft()", "b()", "up.py:10 slow", "disputed - no");
    let escape = repo.escape("HEAD", &["--finding", &repo.finding_with("repeated")]);
    assert_eq!(
        fields(&[escape], "how finding"),
        [format!("disputed {}", repo.finding_with("disputed"))]
    );
}

#[test]
fn an_escape_in_a_squash_is_in_the_story_of_both_commits() {
    let (repo, [first, second, _]) = squashed();
    let escape = repo.escape("up.py:12", &[]);
    assert_eq!(
        fields(std::slice::from_ref(&escape), "commit landed_as line"),
        [format!("{first} {} 10", repo.head())]
    );
    for commit in [&first, "HEAD"] {
        assert_eq!(repo.why(commit)["escapes"], json!([escape]));
    }
    assert_eq!(repo.why(&second)["escapes"], json!([]));
    repo.docket(&["why", "up.py:12"]).ok().says("It broke");
    repo.docket(&["audit", "main"]).ok();
}

#[test]
fn a_withdrawn_escape_counts_nowhere_but_stays_in_the_history() {
    let repo = started();
    let before = column(&repo.rows(&["log", "-n", "1"]), "id").remove(0);
    let id = repo.escape_id("up.py:3", &[]);
    assert_eq!(repo.escape_id("up.py:3", &[]), id);
    let lead = repo.as_user("lead@example.com");
    for _ in 0..2 {
        lead.docket(&["escape", "--withdraw", &id[..8], "-m", "It was the server"])
            .ok();
    }
    for (as_of, count) in [(before.as_str(), 0), (&id, 1), ("2999-01-01", 0)] {
        assert_eq!(repo.rows(&["escapes", "--as-of", as_of]).len(), count);
        assert_eq!(
            items(&repo.json(&["why", "--as-of", as_of])["escapes"]).len(),
            count
        );
        assert_eq!(
            repo.json(&["stats", "--as-of", as_of])["escapes"]["missed"],
            count
        );
    }
    assert!(repo.rows(&["query", "SELECT * FROM escapes"]).is_empty());
    assert_eq!(
        fields(&repo.rows(&["escapes", "--all"]), "withdrawn_by"),
        ["lead@example.com"]
    );
    repo.docket(&["show", &id]).ok().says("It was the server");
    for target in ["HEAD", &id] {
        let steps = repo.rows(&["replay", target]);
        let states = steps.iter().filter_map(|it| it["after"].get("escape"));
        assert_eq!(column(states, "withdrawn"), ["false", "true"]);
    }
    assert_ne!(repo.escape_id("up.py:3", &[]), id);
}

#[test]
fn escapes_are_filtered_and_paged() {
    let repo = started();
    repo.commit("src/a.py", "a\n", "Add a");
    repo.sh("echo b > src/b.py; echo c > c.py; git add .; git commit -qnm Both")
        .ok();
    repo.escape("up.py:1", &["--question", "J3"]);
    repo.escape("src/a.py:1", &[]);
    repo.escape("HEAD", &[]);
    let paths = |filter: &[&str]| column(&repo.rows(&[&["escapes"], filter].concat()), "path");
    assert_eq!(paths(&["--path", "src"]), ["src/a.py", "null"]);
    assert_eq!(
        paths(&["--path", "u*.py", "--path", "c.py"]),
        ["up.py", "null"]
    );
    assert_eq!(
        paths(&["--how", "missed", "--reverse"]),
        ["src/a.py", "up.py"]
    );
    assert_eq!(paths(&["--question", "J3"]), ["up.py"]);
    assert_eq!(paths(&["--author", "AUTHOR@", "-n", "1"]), ["null"]);
    assert!(paths(&["--until", "2001-01-01"]).is_empty());
}

#[test]
fn bad_input_and_agents_record_nothing() {
    let repo = started();
    repo.swap_flagged("step_5()", "a()", "up.py:5 wrong", "disputed - no");
    repo.reviewer_says(&failing("up.py:10 slow"));
    repo.stage_swap("step_10()", "draft()");
    repo.try_commit(&["Write b"]).exits(1);
    repo.reviewer_says(CLEAN);
    repo.swap("draft()", "b()");
    repo.sh(
        "git checkout -qb side HEAD~; echo c > c; git add c; git commit -qm C
             git checkout -q main; git merge -q --no-edit side; echo new >> up.py",
    )
    .ok();
    let (other, fixed) = (repo.finding_with("disputed"), repo.finding_with("fixed"));
    let id = repo.escape_id("up.py:1", &[]);
    let before = repo.docket(&["export"]).ok().stdout;
    for (args, words) in [
        ("", "required"),
        ("HEAD~", "--message"),
        ("HEAD~ --message=", "empty"),
        ("nowhere -m x", "unknown revision"),
        ("up.py:99 -m x", "only 41 lines"),
        ("up.py:0 -m x", "invalid line"),
        ("up.py:41 -m x", "not committed"),
        ("gone.py:1 -m x", "no such path"),
        ("HEAD -m x", "adds nothing"),
        ("HEAD~ -m x --fixed-by nowhere", "unknown revision"),
        ("up.py:10 -m x --fixed-by HEAD~", "is the fix"),
        ("HEAD~ -m x --fixed-by HEAD~2", "came before"),
        ("HEAD~ -m x --finding ffffffff", "no finding"),
        (&format!("HEAD~ -m x --finding {other}"), "is not about"),
        (&format!("HEAD~ -m x --finding {fixed}"), "was fixed before"),
        (&format!("--withdraw {other} -m x"), "no escape"),
        (&format!("--withdraw {id}"), "--message"),
    ] {
        repo.sh(&format!("docket escape {args}"))
            .exits(2)
            .says(words);
    }
    let agent = repo.with("DOCKET_AGENT", "bot");
    for args in ["HEAD~", &format!("--withdraw {id}")] {
        agent
            .sh(&format!("docket escape {args} -m x"))
            .exits(1)
            .says("an agent");
    }
    agent
        .docket(&["escape", "--fixed-by", "HEAD~"])
        .ok()
        .says("Add the steps");
    assert_eq!(repo.docket(&["export"]).ok().stdout, before);
}

#[test]
fn its_text_stays_text_is_shared_and_can_be_erased() {
    let repo = started();
    repo.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -q origin main
             git clone -q ../origin.git ../other")
        .ok();
    let words = "=SUM(1) \u{1b}[2J leaked hunter2-hunter2'; --";
    let id = text(&repo.json(&["escape", "up.py:3", "-m", words])["id"]).to_owned();
    for args in [
        &["escapes"][..],
        &["why"],
        &["show", &id],
        &["replay", "HEAD"],
        &["log"],
    ] {
        repo.docket(args).ok().says("leaked").never_says("\u{1b}");
    }
    repo.docket(&["escapes", "--format", "csv"])
        .ok()
        .says(",'=SUM(1)");
    let other = repo.folder("other");
    let sync = || [&repo, &other].map(|it| it.docket(&["sync"]).ok());
    sync();
    assert_eq!(other.rows(&["escapes"]), repo.rows(&["escapes"]));
    other
        .docket(&["escape", "--withdraw", &id, "-m", "Not hunter2-hunter2"])
        .ok();
    repo.docket_fed(&["redact", "-m", "A password"], "hunter2-hunter2")
        .ok();
    sync();
    sync();
    for clone in [&repo, &other] {
        clone
            .docket(&["escapes", "--all"])
            .ok()
            .says("leaked")
            .says("withdrawn by")
            .never_says("hunter2");
        clone.docket(&["why"]).ok().says("Redacted");
        clone.docket(&["verify"]).ok();
    }
}

#[test]
fn a_program_records_lists_and_withdraws() {
    let (repo, [first, ..]) = squashed();
    let docket = Docket::open_store(repo.store(), &repo.dir).acting_as(Actor::new("a@example.com"));
    assert_eq!(docket.why("up.py:12").unwrap().line.unwrap().commit, first);
    let mut new = NewEscape::new("up.py:12", "It never stops");
    new.finding = Some(repo.finding_with("disputed"));
    let escape = docket.record_escape(&new).unwrap();
    assert_eq!((escape.how, &escape.commit), (How::Disputed, &first));
    assert_eq!(
        json!(docket.escapes(&Filter::default()).unwrap()),
        json!(repo.rows(&["escapes"]))
    );
    assert!(
        docket
            .withdraw_escape(&escape.id.to_string(), "No")
            .unwrap()
            .withdrawn
    );
}

#[test]
fn an_escape_beside_a_finding_that_is_not_linked_gets_a_warning() {
    let repo = started();
    repo.swap_flagged(
        "step_5()",
        "retry()",
        "up.py:5 it never stops",
        "disputed - it does",
    );
    let finding = repo.finding_with("disputed");
    let record = |more: &[&str]| {
        repo.docket(&[&["escape", "up.py:5", "-m", "It hung"], more].concat())
            .ok()
    };
    record(&[])
        .says("counts as missed")
        .says(&format!("--finding {}", &finding[..8]));
    record(&["--finding", &finding]).never_says("counts as missed");
}
