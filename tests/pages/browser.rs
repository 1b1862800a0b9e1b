//! Each page, used in Chromium: the same walk when served and when saved.

use serde_json::{Value, json};

use super::{HOSTILE, Served, dispute, numbered, sample};
use crate::support::browser::Browser;
use crate::support::{Repo, column, items, text};

const HEBREW: &str = "זו רק דוגמה!";

struct Visit {
    browser: Browser,
    repo: Repo,
    /// What comes before an address.
    root: String,
    /// The latest dispute.
    finding: String,
}

/// More than a thousand commits of sample history, and then one whose texts are awkward.
fn history() -> (Repo, String) {
    let repo = sample("6500");
    let finding = dispute(
        &repo,
        &numbered("line"),
        &format!("zebra {HOSTILE}"),
        HEBREW,
    );
    (repo, finding)
}

#[test]
#[ignore = "needs Chromium; .ci/pages runs it"]
fn served() {
    let (repo, finding) = history();
    let served = Served::start(&repo.as_user("lead@example.com"), &[]);
    let mut visit = Visit {
        browser: Browser::open(&repo),
        repo,
        root: served.url.clone(),
        finding,
    };
    visit.every_page();

    visit.go("inbox?needs=ruling&q=zebra");
    let browser = &mut visit.browser;
    browser.click("textarea", "");
    browser.write("I read it");
    browser.click("button", "overturn");
    browser.sees("is now disputed, and ruled overturned");
    browser.sees("None");
    let ruled = visit.repo.rows(&["findings", "-n", "1"]);
    assert_eq!(column(&ruled, "ruling_reason"), ["I read it"]);

    visit.go(&format!("finding?id={}", visit.finding));
    let browser = &mut visit.browser;
    browser.sees("I read it");
    browser.click(".as-of input[name=at]", "");
    browser.write(&visit.finding);
    browser.press("Enter", 13, "\r");
    browser.sees("as it stood on");
    browser.until("document.querySelector('.card.open') && !document.querySelector('textarea')");
    browser.click("nav a", "Inbox");
    browser.until("document.title.startsWith('Inbox') && location.search.includes('at=')");
    visit.ends_quietly();
}

#[test]
#[ignore = "needs Chromium; .ci/pages runs it"]
fn saved() {
    let (repo, finding) = history();
    repo.docket(&["report", "-o", "../report.html"]).ok();
    let root = format!("file://{}/report.html#", repo.root().display());
    let mut visit = Visit {
        browser: Browser::open(&repo),
        repo,
        root,
        finding,
    };
    visit.every_page();

    visit.go("inbox?needs=ruling&q=zebra");
    visit.browser.call(
        "Browser.grantPermissions",
        json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
    );
    visit.browser.click(".copy", "");
    visit.browser.sees("Copied");
    let command = visit.browser.evaluate("navigator.clipboard.readText()");
    visit
        .repo
        .as_user("lead@example.com")
        .sh(text(&command))
        .ok()
        .says("upheld");

    // A file leaves out pages only past ten thousand commits, so this takes one away.
    let head = visit.repo.head();
    visit.browser.evaluate(&format!(
        "document.getElementById('commit?id={head}').remove(); location.hash = 'commit?id={head}'"
    ));
    visit.browser.sees("This commit is in the audit");
    visit.go("commit?id=0123456789");
    visit.browser.sees("This report has no such page");
    visit.ends_quietly();
}

impl Visit {
    fn go(&mut self, address: &str) {
        self.browser.go(&format!("{}{address}", self.root));
    }

    fn every_page(&mut self) {
        self.overview();
        self.commit_and_replay();
        self.statistics_and_filters();
        self.search();
        self.reason_calls();
        self.looks();
    }

    fn overview(&mut self) {
        self.go("overview");
        let browser = &mut self.browser;
        let ids = browser.evaluate("[...verdict.querySelectorAll('dd code:not(.command)')].map(it => it.textContent).join(' ^')");
        let audit = self
            .repo
            .sh(&format!("docket audit {} --json", text(&ids)))
            .json();
        let commits = items(&audit["commits"]);
        let failing = Vec::from_iter(commits.iter().filter(|it| it["ok"] == false));
        let sum = |words| {
            format!(
                "[...verdict.querySelectorAll('.legend a')].filter(it => it.innerText.includes('{words}')).reduce((sum, it) => sum + Number(it.lastChild.textContent.replace(',', '')), 0)"
            )
        };
        assert_eq!(browser.evaluate(&sum("")), commits.len());
        assert_eq!(browser.evaluate(&sum("fails")), failing.len());
        browser.sees(&self.repo.head());

        browser.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
        for commit in &failing {
            let row = format!(
                "{} {}\n{}",
                &text(&commit["commit"])[..12],
                text(&commit["subject"]),
                text(&commit["problems"][0]["detail"])
            );
            browser.sees(&row);
        }
        browser.call("Emulation.setEmulatedMedia", json!({"media": "screen"}));
        browser.click("#verdict a", " of ");
        browser.until(&format!(
            "document.querySelectorAll('.list .fails').length >= {}",
            failing.len()
        ));
        browser.click("a.title", "");
        browser.sees("It fails the audit");
    }

    fn commit_and_replay(&mut self) {
        self.go(&format!("commit?id={}", &self.repo.head()[..7]));
        let browser = &mut self.browser;
        browser.until(
            "document.querySelector('.marked + .card')?.innerText.includes('zebra </noscript>')",
        );
        // In right-to-left text the closing mark is at the left.
        let left = |at| {
            format!(
                "(range => (range.setStart(words, {at}), range.setEnd(words, {at} + 1), range.getBoundingClientRect().x))(new Range())"
            )
        };
        let words = "document.querySelectorAll('.card blockquote')[1].firstChild";
        assert_eq!(
            browser.evaluate(&format!(
                "(words => {} < {})({words})",
                left("words.length - 1"),
                left("0")
            )),
            true
        );

        browser.click("a", "Replay its history");
        browser.sees("Step 1 of");
        browser.click("button", "Later");
        browser.press("ArrowRight", 39, "");
        let state = |words: &str| {
            format!("document.querySelector('details[open] ins')?.innerText === '{words}'")
        };
        browser.until(&state("open"));
        self.reload();
        let browser = &mut self.browser;
        browser.until(&state("open"));
        browser.evaluate("history.back()");
        browser.until(&state("flagged"));
        browser.click("summary", "→ disputed");
        browser.click("details[open] a", "J3");
        browser.sees("line_20_");
        browser.click("a", "Replay its history");
        browser.sees("Replay of finding");
    }

    fn statistics_and_filters(&mut self) {
        self.go("statistics");
        let (browser, stats) = (
            &mut self.browser,
            self.repo.json(&["stats", "--by", "reviewer"]),
        );
        let mut groups = items(&stats["groups"]).iter();
        let group = groups
            .find(|it| it["reviewer"] == "sample-model-eager")
            .unwrap();
        browser.click(".tabs a", "reviewer");
        browser.click("td[data-title='Acted on'] [data-rate][href*=eager]", "");
        let acted_on = format!(" of {}", group["acted_on_rate"]["count"]);
        browser.sees(&acted_on);
        browser.click("a[rel=next]", "");
        browser.sees("51–");
        browser.click(".rows li:nth-child(40) a", "");
        browser.sees("Replay its history");
        browser.evaluate("history.back()");
        browser.until("scrollY > 1500");

        let narrowed = self.repo.rows(&[
            "findings",
            "--reviewer",
            "eager",
            "--status",
            "fixed,accepted",
            "--severity",
            "critical",
        ]);
        let narrowed = format!(" of {}", narrowed.len());
        browser.evaluate("document.querySelector('[name=severity]').focus()");
        browser.press("c", 67, "c");
        browser.sees(&narrowed);
        self.reload();
        let browser = &mut self.browser;
        browser.sees(&narrowed);
        assert_eq!(
            browser.evaluate("document.querySelector('[name=severity]').value"),
            "critical"
        );
        browser.evaluate("history.back()");
        browser.sees("51–");
        browser.until("document.querySelector('[name=severity]').value === ''");
        browser.click(".chip", "reviewer");
        browser.sees(&format!(" of {}", stats["acted_on_rate"]["count"]));

        self.go("overview");
        self.browser.click(".tiles a[href*=escapes]", "");
        self.browser
            .sees(&format!(" of {}", self.repo.rows(&["escapes"]).len()));
        self.go("overview");
        self.browser.click(".chart a:nth-child(3)", "");
        self.browser
            .until("document.title.startsWith('Reviews') && document.querySelector('.rows li')");
    }

    fn search(&mut self) {
        let audit = self.repo.docket(&["audit", "HEAD", "--json"]).json();
        let commits = items(&audit["commits"]);
        let squash = text(
            &commits
                .iter()
                .find(|it| it["coverage"] == "carried")
                .unwrap()["commit"],
        );
        let (source, first, head) = (
            &self.repo.why(squash)["sources"][0]["commit"],
            &commits[0],
            self.repo.head(),
        );
        for (words, found) in [
            (&text(source)[..7], squash),
            (text(source), squash),
            (text(&first["subject"]), text(&first["commit"])),
            ("A.PY demo", &head),
            ("דוגמה zebra", &self.finding.clone()),
        ] {
            self.go("overview");
            self.browser.press("/", 191, "/");
            self.browser.write(words);
            self.browser.press("Enter", 13, "\r");
            self.browser.until(&format!(
                "document.querySelector('.list a.title[href$=\"{found}\"]')"
            ));
        }
    }

    fn reason_calls(&mut self) {
        let update = self
            .repo
            .rows(&["updates", "--state", "applied", "-n", "1"])
            .remove(0);
        self.go("calls");
        self.browser.click("a.title", &text(&update["call"])[..8]);
        self.browser.sees("Suggested updates");
        self.browser.click(".rows a", text(&update["belief_id"]));
        self.browser.sees("How its evidence moved");
        self.browser.sees(&format!(
            "as call {} suggested",
            &text(&update["call"])[..8]
        ));
    }

    /// Phone widths and dark mode.
    fn looks(&mut self) {
        let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false});
        self.browser
            .call("Emulation.setDeviceMetricsOverride", phone);
        let head = self.repo.head();
        for address in [
            "overview",
            "inbox",
            "commits",
            "findings",
            "statistics?by=path",
            "calls",
            &format!("commit?id={head}"),
            &format!("replay?id={head}"),
        ] {
            self.go(address);
            assert_eq!(
                self.browser
                    .evaluate("document.documentElement.scrollWidth <= innerWidth"),
                true,
                "{address}"
            );
        }
        let inks =
            [("screen", "light"), ("screen", "dark"), ("print", "dark")].map(|(media, scheme)| {
                let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
                self.browser.call(
                    "Emulation.setEmulatedMedia",
                    json!({"media": media, "features": features}),
                );
                self.browser
                    .evaluate("getComputedStyle(document.body).color")
            });
        assert!(inks[0] != inks[1] && inks[0] == inks[2]);
        self.browser
            .call("Emulation.setEmulatedMedia", json!({"media": "screen"}));
    }

    fn reload(&mut self) {
        self.browser.evaluate("window.isOld = true");
        self.browser.call("Page.reload", json!({}));
        self.browser.until("!window.isOld");
    }

    /// No script failed, nothing broke the policy, and nothing was asked of anywhere else.
    fn ends_quietly(&self) {
        let complaints = [
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
        ];
        assert_eq!(self.browser.heard(&complaints), Vec::<Value>::new());
        for sent in self.browser.heard(&["Network.requestWillBeSent"]) {
            let url = text(&sent["request"]["url"]);
            assert!(
                url.starts_with(self.root.trim_end_matches('#')) || url.starts_with("data:"),
                "{url}"
            );
        }
    }
}
