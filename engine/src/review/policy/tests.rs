use super::*;

fn file(text: &str) -> TeamFile {
    TeamFile::parse(text.as_bytes()).unwrap()
}

#[test]
fn a_mistake_is_named() {
    for (text, cause) in [
        ("[policy]\naprovals = 1", "line 2: unknown field `aprovals`"),
        ("[policy]\napprovals = -1", "line 2"),
        ("[policy]\nreviewers = 'claude'", "line 2"),
        ("[policy]\nreviewers = []", "`reviewers` is empty"),
        ("[policy]\ndisputes = 'rule'", "ruled"),
        ("[policy]\nsigners = '../keys'", "no path from the top"),
        ("[[rule]]\napprovals = 2", "no `paths`"),
        (
            "[[rule]]\npaths = ['a']\nwaivers = []",
            "unknown field `waivers`",
        ),
        ("[[rule]]\npaths = ['./auth']", "would match nothing"),
        ("[[rule]]\npaths = ['auth\\**']", "would match nothing"),
        ("[[rule]]\npaths = ['*.{js,ts}']", "would match nothing"),
        ("[[rule]]\npaths = ['!a']", "picks no path"),
        ("[[rules]]\npaths = ['a']", "`rules` is unknown"),
        (
            "[[question]]\nid = 'J3'\ntext = 'x'\npaths = ['a']",
            "begin at J8",
        ),
    ] {
        let error = TeamFile::parse(text.as_bytes()).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
    assert_eq!(
        file("reviewer = 'x'\n[polcy]").unknown_keys,
        ["polcy", "reviewer"]
    );
}

#[test]
fn paths_match_as_in_gitignore() {
    let file = file(
        "[policy]\ncontext = ['./vendor/GUIDE.md']\n[[rule]]\nread = false\n\
         paths = ['*.lock', '/vendor/*', '!vendor/ours.js', 'gen/', '!gen/kept', '.*', 'é/**']",
    );
    let hidden = [
        "a/b.lock",
        "vendor/x/y.js",
        "src/gen/x",
        "gen/kept",
        r#""\303\251/\377""#,
    ];
    let shown = [
        "lock",
        "a/vendor/x",
        "vendor/ours.js",
        "gen",
        "Vendor/x",
        ".docket.toml",
        "vendor/GUIDE.md",
    ];
    assert_eq!(hidden.map(|path| file.hides(path)), [true; 5]);
    assert_eq!(shown.map(|path| file.hides(path)), [false; 7]);
}

#[test]
fn a_name_stands_for_each_of_its_models() {
    let file = file("[policy]\nreviewers = ['claude', 'llm:big']");
    let counts = |name| file.objection(&[], name, "a@example.com").is_none();
    assert_eq!(
        ["claude", "claude:sonnet", "llm:big"].map(counts),
        [true; 3]
    );
    assert_eq!(
        ["claude2", "claude --x", "llm", "llm:bigger"].map(counts),
        [false; 4]
    );
}

#[test]
fn only_what_lets_more_pass_is_a_loosening() {
    let rule = "[[rule]]\npaths = ['auth/**']\n";
    for (tight, loose) in [
        ("approvals = 2", "approvals = 1"),
        ("reviewers = ['claude:opus']", "reviewers = ['claude']"),
        ("reviewed_by = ['a']", "reviewed_by = ['a', 'b']"),
        ("waivers = []", "waivers = ['a']"),
        ("disputes = 'ruled'", ""),
        ("answer_from = 'low'", "answer_from = 'high'"),
        ("", "answer_from = 'high'"),
        ("signers = 'keys'", ""),
        ("bots = ['a']", ""),
        (&format!("{rule}approvals = 2"), ""),
        ("", &format!("{rule}read = false")),
    ] {
        let [tight, loose] = [tight, loose].map(|it| file(&format!("[policy]\n{it}")));
        assert_eq!(loosened(&tight, &loose).len(), 1, "{tight:?}");
        assert_eq!(loosened(&loose, &tight), [""; 0]);
    }
    assert_eq!(loosened(&file("[policy]"), &file("")), ["[policy]"]);
}
