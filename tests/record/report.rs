use serde_json::json;

use crate::support::Repo;
use crate::support::browser::Browser;

const HOSTILE: &str = "<script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\"> =cmd() \u{1b}[2J";

/// Sample history, then one commit whose every text is hostile.
fn reported() -> Repo {
    let repo = Repo::plain().folder("demo");
    repo.docket(&["demo", ".", "--events", "1500"]).ok();
    repo.reviewer_says(&format!("J3: FAIL - {HOSTILE}"));
    repo.stage("a.txt", "a\n");
    repo.try_commit(&[HOSTILE]).exits(1);
    repo.try_commit(&[
        HOSTILE,
        &format!("Review-Response: J3 disputed - zebra {HOSTILE}"),
    ])
    .ok();
    repo.docket(&["report", "-o", "report.html"])
        .ok()
        .says("fails");
    repo
}

#[test]
fn the_page_holds_text_as_text_and_names_its_heads() {
    let repo = reported();
    let page = repo.read("report.html");
    assert_eq!(
        (
            page.matches("<script").count(),
            page.matches("<img").count()
        ),
        (1, 0)
    );
    assert!(!page.contains('\u{1b}') && !page.contains("://"));
    let last = repo.rows(&["log", "-n", "1"]).remove(0);
    for head in [
        &repo.json(&["verify"])["head"],
        &last["hash"],
        &last["origin"],
    ] {
        assert!(page.contains(head.as_str().unwrap()));
    }
}

#[test]
fn a_range_has_only_its_own_figures() {
    let page = super::eventful()
        .docket(&["report", "HEAD~2..HEAD", "-o", "-"])
        .ok();
    page.says("The audit passes")
        .says("<dt>Reviews</dt><dd>2</dd>")
        .says("<dt>Findings</dt><dd>3</dd>")
        .never_says("Add a");
}

#[test]
fn a_long_history_says_what_it_leaves_out_and_keeps_every_failure() {
    let repo = Repo::plain().folder("demo");
    repo.docket(&["demo", ".", "--events", "6000"]).ok();
    let audit = repo.docket(&["audit", "HEAD", "--json"]).json();
    let commits = crate::support::items(&audit["commits"]);
    let listed = repo.git(&["rev-list", "--reverse", "HEAD"]).ok().stdout;
    assert!(
        crate::support::column(commits, "commit")
            .iter()
            .eq(listed.lines())
    );
    let page = repo.docket(&["report", "-o", "-"]).ok().says(&format!(
        "{} older ones are left out</b>",
        commits.len() - 1000
    ));
    assert_eq!(
        page.stdout.matches("data-result=\"fails\"").count(),
        commits
            .iter()
            .filter(|commit| commit["ok"] == false)
            .count()
    );
}

#[test]
#[ignore = "needs Chromium; .ci/report runs it"]
fn in_a_browser_it_filters_and_opens_a_commit_by_keyboard() {
    let repo = reported();
    let audit = repo.docket(&["audit", "HEAD", "--json"]).json();
    let mut browser = Browser::open(&repo, &repo.dir.join("report.html"));
    let visible = "[...document.querySelectorAll('#commits tbody tr')].filter(row => row.checkVisibility()).length";
    assert_eq!(
        browser.evaluate(visible),
        crate::support::items(&audit["commits"]).len()
    );
    assert_eq!(
        browser.evaluate("document.querySelector('.tiles dd').textContent"),
        repo.json(&["stats"])["reviews"].to_string()
    );

    browser.evaluate(
        "coverage.value = 'waived'; coverage.dispatchEvent(new Event('input', {bubbles: true}))",
    );
    assert_eq!(browser.evaluate(visible), audit["coverage"]["waived"]);
    browser.evaluate("coverage.value = ''; search.focus()");
    browser.call("Input.insertText", json!({"text": "ZEBRA disputed"}));
    assert_eq!(browser.evaluate(visible), 1);

    (0..3).for_each(|_| browser.press("Tab", 9, ""));
    browser.press("Enter", 13, "\r");
    let story = browser.evaluate("document.querySelector('#commits details[open] pre').innerText");
    assert_eq!(story, repo.docket(&["why"]).ok().stdout);
    assert!(
        browser
            .evaluate("document.title")
            .as_str()
            .unwrap()
            .starts_with("Docket report")
    );

    browser.call(
        "Emulation.setDeviceMetricsOverride",
        json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false}),
    );
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        true
    );
    let backgrounds = [("screen", "light"), ("screen", "dark"), ("print", "dark")].map(|(media, scheme)| {
        browser.call("Emulation.setEmulatedMedia", json!({"media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]}));
        browser.evaluate("getComputedStyle(verdict).backgroundColor")
    });
    assert!(backgrounds[0] != backgrounds[1] && backgrounds[0] == backgrounds[2]);

    assert_eq!(
        browser.heard(&[
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded"
        ]),
        Vec::<serde_json::Value>::new()
    );
    let requests = browser.heard(&["Network.requestWillBeSent"]);
    assert_eq!(
        requests
            .iter()
            .filter(|sent| !sent["request"]["url"]
                .as_str()
                .unwrap()
                .starts_with("data:"))
            .count(),
        1
    );
}
