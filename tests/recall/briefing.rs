use super::*;

#[test]
fn a_briefing_has_promises_open_findings_rulings_and_beliefs_for_its_paths() {
    let repo = Repo::plain();
    let ruling = ruled(
        &repo,
        "src/up.py",
        "no checksum",
        "overturned",
        "TLS has one",
    );
    let promise = answered(
        &repo,
        "src/up.py",
        "untested",
        "accepted",
        "the test comes next",
    );
    let grave = raise(&repo, "src/up.py", "src/up.py:1 (high) drops data");
    let slight = raise(&repo, "src/up.py", "src/up.py:1 (low) a typo");
    answered(
        &repo,
        "src/up.py",
        "too slow",
        "disputed",
        "nobody has ruled",
    );
    let elsewhere = raise(&repo, "docs/a.md", "a dead link");
    for args in [&["learned", "--from", &ruling][..], &["general"]] {
        repo.docket(&[&["belief", "add", "A fact", "--id"], args].concat())
            .ok();
    }

    let expected = [&promise, &grave, &slight, &ruling, "learned"];
    for path in ["src/up.py", "src", "*.py"] {
        assert_eq!(recalled(&repo, &["--path", path]), expected);
    }
    assert_eq!(recalled(&repo, &["-C", "src", "--path", "up.py"]), expected);
    assert_eq!(recalled(&repo, &["--path", "docs"]), [elsewhere]);
    assert_eq!(recalled(&repo, &[]).len(), 7);
    // Each part gets a row before any gets a second.
    let short = recalled(&repo, &["--path", "src", "-n", "4"]);
    assert_eq!(short, [&promise, &grave, &ruling, "learned"]);
    let shown = repo.docket(&["recall", "--path", "src"]).ok();
    shown.says("the test comes next").says("TLS has one");
}

#[test]
fn a_belief_keeps_the_finding_that_it_came_from() {
    let repo = Repo::plain();
    let finding = raise(&repo, "up.py", "up.py:1 (high) drops data");
    let other = raise(&repo, "b.py", "a typo");
    let add =
        |from: &str| repo.docket(&["belief", "add", "Keep data", "--id", "keep", "--from", from]);
    add("ffffffff").exits(2).says("no finding");
    add(&finding[..8]).ok();
    add(&finding).ok();
    add(&other).exits(2).says("source");
    repo.docket(&["rebuild"]).ok();
    for belief in [
        repo.json(&["belief", "show", "keep"]),
        repo.json(&["belief", "list"]),
    ] {
        assert_eq!(belief["source"], *finding);
        assert_eq!(belief["paths"], serde_json::json!(["up.py"]));
    }
    repo.docket(&["belief", "show", "keep"])
        .ok()
        .says(&finding[..8])
        .says("about up.py");
    assert_eq!(repo.rows(&["log", "--type", "belief_added"]).len(), 1);
}

#[test]
fn a_lesson_is_a_finding_that_keeps_being_overturned() {
    let repo = Repo::plain();
    let overturn = |path, problem, reason| ruled(&repo, path, problem, "overturned", reason);
    let first = overturn(
        "a.py",
        "a.py:1 (low) the query is not escaped",
        "the ORM does",
    );
    overturn(
        "a.py",
        "a.py:1 (low) a typo in the title",
        "once is no lesson",
    );
    assert!(recalled(&repo, &["--lessons"]).is_empty());
    let second = overturn("b.py", "queries must be escaped", "the ORM\nescapes them");

    let lesson = repo.json(&["recall", "--lessons"]);
    assert_eq!(lesson["overturned"], serde_json::json!([second, first]));
    assert_eq!(
        repo.docket(&["recall", "--lessons"]).ok().stdout,
        "- Findings like \"queries must be escaped\" and \"the query is not escaped\" were overturned 2 times. The latest reason: the ORM escapes them\n"
    );
    assert!(recalled(&repo, &["--lessons", "--path", "a.py"]).is_empty());
    ruled(
        &repo,
        "c.py",
        "this query is not escaped",
        "upheld",
        "it is raw SQL",
    );
    assert!(recalled(&repo, &["--lessons"]).is_empty());
}

#[test]
fn a_briefing_follows_renames_and_has_the_beliefs_about_a_folder() {
    let repo = Repo::gated();
    let promise = answered(
        &repo,
        "src/a.py",
        "untested",
        "accepted",
        &"long ".repeat(2000),
    );
    repo.sh("git mv src/a.py src/b.py; git commit -qm Move; git mv src/b.py src/c.py; git commit -qm Again").ok();
    for (id, path) in [("folder", "src/"), ("glob", "src/*.py"), ("other", "sr")] {
        repo.docket(&["belief", "add", "A fact", "--id", id, "--path", path])
            .ok();
    }
    assert_eq!(
        recalled(&repo, &["--path", "src/c.py"]),
        [&promise, "glob", "folder"]
    );
    assert_eq!(
        recalled(&repo, &["untested", "--path", "src/c.py"]),
        [promise]
    );
    assert!(repo.docket(&["recall"]).ok().stdout.len() < 1000);
    let outside = ["belief", "add", "A fact", "--path", "../x"];
    repo.docket(&outside)
        .exits(2)
        .says("outside the repository");
}
