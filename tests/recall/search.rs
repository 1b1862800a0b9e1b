use serde_json::json;

use super::*;

#[test]
fn the_best_match_comes_first_whatever_the_spelling_of_a_name() {
    let repo = Repo::plain();
    let retries = raise(&repo, "net.py", "maxRetries is never checked");
    let upload = raise(&repo, "up.py", "up.py:1 (high) failed uploads return None");
    let logged = raise(&repo, "log.py", "the token is logged, and None is returned");
    for query in ["max_retries", "MAX RETRIES", "retry"] {
        assert_eq!(recalled(&repo, &[query]), [&*retries]);
    }
    let asked = ["why", "does upload return None"];
    assert_eq!(recalled(&repo, &asked), [&*upload, &logged]);
    assert_eq!(recalled(&repo, &["None upload", "-n", "1"]), [&*upload]);
    assert_eq!(recalled(&repo, &["None", "--path", "log.py"]), [logged]);
    assert_eq!(recalled(&repo, &["fail"]), [upload]);
}

#[test]
fn a_row_is_the_text_that_matched() {
    let repo = Repo::plain();
    let disputed = answered(&repo, "a.py", "no lock", "disputed", "one thread writes");
    let upheld = ruled(&repo, "b.py", "no timeout", "upheld", "the proxy hangs");
    repo.docket(&["belief", "add", "Ferries leave early", "--id", "ferry"])
        .ok();
    let first = |query| {
        let row = repo.json(&["recall", query]);
        json!([row["kind"], row["id"], row["text"]])
    };
    assert_eq!(
        first("lock"),
        json!(["finding", disputed, "J4: FAIL - no lock"])
    );
    assert_eq!(
        first("threads"),
        json!(["answer", disputed, "one thread writes"])
    );
    assert_eq!(first("proxy"), json!(["ruling", upheld, "the proxy hangs"]));
    assert_eq!(
        first("a ferry"),
        json!(["belief", "ferry", "Ferries leave early"])
    );
    let shown = repo.docket(&["recall", "proxy"]).ok();
    shown
        .says("no timeout")
        .says("I disagree")
        .says("upheld by lead@example.com");
    repo.docket(&["belief", "retire", "ferry"]).ok();
    assert!(recalled(&repo, &["ferry"]).is_empty());
    repo.docket(&["verify"]).ok();
}

#[test]
fn any_text_is_only_words() {
    let repo = Repo::plain();
    assert!(recalled(&repo, &["anything"]).is_empty() && recalled(&repo, &[]).is_empty());
    let id = raise(&repo, "a.py", "=Größe \u{1b}[31m NEAR the 上传 limit");
    for query in [
        "\"größe",
        "NEAR(",
        "limit*",
        "words: limit",
        "上传",
        "x' OR limit --",
    ] {
        assert_eq!(recalled(&repo, &[query]), [&*id], "{query}");
    }
    assert!(recalled(&repo, &["* the ?"]).is_empty());
    repo.docket(&["recall", "limit"]).ok().never_says("\u{1b}");
    repo.docket(&["recall", &"x ".repeat(40_000)])
        .exits(2)
        .says("64 KiB");
}

#[test]
fn many_results_of_one_rule_hide_nothing_else() {
    let repo = Repo::plain();
    let older = raise(&repo, "a.py", "the import is circular");
    let result = |line| {
        json!({"ruleId": "F401", "level": "error", "message": {"text": "unused import, and other words to make it long"},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": line}}}]})
    };
    let results = Vec::from_iter((1..=500).map(result));
    let sarif = json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]});
    repo.docket_fed(&["record", "check", "HEAD", "-"], sarif.to_string())
        .ok();
    assert!(recalled(&repo, &["unused circular import", "-n", "3"]).contains(&older));
    assert_eq!(recalled(&repo, &["circular", "--path", "a.py"]), [older]);
    assert!(recalled(&repo, &["circular", "--path", "b.py"]).is_empty());
    assert_eq!(recalled(&repo, &["f401", "-n", "30"]).len(), 30);
}

#[test]
fn redacted_text_leaves_the_index() {
    let repo = Repo::plain();
    let id = raise(&repo, "a.py", "the password is zebracorn");
    assert_eq!(recalled(&repo, &["zebracorn"]), [&*id]);
    repo.docket_fed(&["redact", "-m", "a secret"], "zebracorn")
        .ok();
    assert!(recalled(&repo, &["zebracorn"]).is_empty());
    repo.sh("grep -r -a -l ebracorn .git/docket").exits(1);
}

#[test]
fn an_escape_is_found_until_it_is_withdrawn() {
    let repo = Repo::plain();
    repo.commit("up.py", "send()\n", "Send");
    let escape = repo.json(&["escape", "up.py:1", "-m", "large files time out"]);
    let id = text(&escape["id"]);
    let asked = [
        &["large file"][..],
        &["large", "--path", "up.py"],
        &["--path", "up.py"],
        &[],
    ];
    for args in asked {
        assert_eq!(recalled(&repo, args), [id]);
    }
    assert_eq!(
        repo.json(&["reason", "large"])["precedents"][0]["kind"],
        "escape"
    );
    assert!(recalled(&repo, &["--path", "other.py"]).is_empty());
    repo.docket(&["escape", "--withdraw", id, "-m", "it was the proxy"])
        .ok();
    assert!(asked.iter().all(|args| recalled(&repo, args).is_empty()));
}
