//! What the pages say, and what they must not.

use super::{HOSTILE, Served, dispute, numbered, report, sample};
use crate::support::{CLEAN, Repo, column, items};

#[test]
fn users_text_stays_text() {
    let repo = Repo::gated();
    repo.stage("<img src=x>.txt", HOSTILE);
    let id = dispute(&repo, &numbered(HOSTILE), HOSTILE, HOSTILE);
    let (served, head) = (Served::start(&repo, &[]), repo.head());
    let addresses = [
        "inbox",
        "commits",
        "findings",
        "reviews",
        "statistics?by=path",
        "search?q=%22%3E%3Cimg",
        "commits?at=%3Cimg",
    ];
    let named = [
        format!("commit?id={head}"),
        format!("replay?id={head}"),
        format!("finding?id={id}"),
    ];
    let pages = addresses
        .into_iter()
        .chain(named.iter().map(String::as_str))
        .map(|it| served.ask("GET", it, ""));
    for page in pages.chain([report(&repo, &[])]) {
        assert_eq!(page.stdout.matches("<script").count(), 1);
        assert_eq!(
            page.stdout.matches("<noscript").count(),
            page.stdout.matches("</noscript").count()
        );
        page.never_says("<img")
            .never_says("\u{1b}")
            .never_says("\u{202e}")
            .never_says("://");
    }
}

#[test]
fn a_file_has_code_only_around_findings_and_a_live_page_has_the_whole_diff() {
    let repo = Repo::gated();
    repo.stage("other.py", numbered("other"));
    dispute(&repo, &numbered("line"), "zebra", "it is tested");
    let saved = report(&repo, &[])
        .says("line_16_")
        .says("line_24_")
        .says("docket rule ");
    saved
        .never_says("line_15_")
        .never_says("line_25_")
        .never_says("other_1_")
        .says("other.py");
    report(&repo, &["--no-code"])
        .says("zebra")
        .never_says("line_20_")
        .says("saved without code");
    let page = Served::start(&repo, &[])
        .page("commit?id=HEAD")
        .says("other_40_")
        .stdout;
    let change = &page[page.find("The change").unwrap()..];
    let order =
        ["line_20_", "zebra", "it is tested", "line_21_"].map(|words| change.find(words).unwrap());
    assert!(order.is_sorted(), "{order:?}");
}

#[test]
fn a_finding_follows_its_line_into_a_squash_and_says_when_its_code_is_gone() {
    let repo = Repo::gated();
    repo.commit("base.txt", "base\n", "Begin");
    repo.git(&["switch", "-qc", "topic"]).ok();
    let id = dispute(&repo, &numbered("line"), "zebra", "no");
    let source = repo.head();
    repo.reviewer_says(CLEAN);
    repo.commit(
        "a.py",
        format!("new\nlines\n{}", numbered("line")),
        "Add more",
    );
    repo.sh("git switch -q main; git merge -q --squash topic; git -c core.hooksPath=/dev/null commit -qm Squash").ok();
    let served = Served::start(&repo, &[]);
    let page = served
        .page("commit?id=HEAD")
        .says("Made from")
        .says(&source)
        .stdout;
    assert!(
        page.contains(r#"<i>22</i><code>line_20_</code></div><article"#),
        "{page}"
    );
    served
        .page(&format!("search?q={}", &source[..7]))
        .says(&format!("commit?id={}", repo.head()));

    served
        .page("search?q=add+more")
        .says(&format!("commit?id={}", repo.head()));

    repo.sh("git branch -qD topic; rm -f .git/ORIG_HEAD; git reflog expire --expire=now --all; git gc -q --prune=now").ok();
    served
        .page(&format!("finding?id={id}"))
        .says("This code is no longer in the repository");
    served
        .page(&format!("commit?id={source}"))
        .says("This commit is no longer in the repository")
        .says("zebra");
    report(&repo, &[]).says(&format!(r#"<noscript id="commit?id={source}""#));
}

#[test]
fn a_finding_in_a_moved_or_deleted_file_or_past_its_end_has_the_right_code() {
    let repo = Repo::gated();
    repo.stage("gone.py", numbered("gone"));
    repo.commit("old.py", numbered("line"), "Begin");
    repo.sh("git mv old.py new.py; git rm -q gone.py").ok();
    repo.stage(
        "new.py",
        numbered("line").replace("line_30_\n", "edited\r\n"),
    );
    let places = ["new.py:30", "old.py:30", "gone.py:35", "new.py:999"];
    let lines = (1..)
        .zip(places)
        .map(|(number, place)| format!("J{number}: FAIL - {place} is odd\n"));
    repo.reviewer_says(&(String::from_iter(lines) + "FLAGS (4)"));
    repo.try_commit(&["Move"]).exits(1);
    let served = Served::start(&repo, &[]);
    let wanted = [
        "line_30_",
        "renamed from old.py",
        "gone_35_",
        "a line that the file does not have",
    ];
    assert_eq!(repo.findings("id").len(), wanted.len());
    for (id, words) in repo.findings("id").iter().zip(wanted) {
        let page = served.page(&format!("finding?id={id}")).says(words);
        assert_eq!(page.stdout.contains("edited␍"), !words.starts_with("gone"));
    }
}

#[test]
fn a_commit_that_cannot_be_judged_is_not_said_to_pass() {
    let repo = Repo::gated();
    let ids = ["a", "b", "c"].map(|name| repo.commit(name, name, "Add one"));
    let shallow = repo.folder("shallow").with("DOCKET_DIR", repo.store());
    shallow
        .git(&[
            "clone",
            "-q",
            "--depth=2",
            &format!("file://{}", repo.dir.display()),
            ".",
        ])
        .ok();
    let served = Served::start(&shallow, &[]);
    served.page("").says("Nothing was audited").says("shallow");
    served
        .ask("GET", &format!("commit?id={}", ids[1]), "")
        .exits(404)
        .says("shallow");
    served
        .page(&format!("commit?id={}", ids[0]))
        .says("no policy is applied")
        .never_says("It passes");
}

#[test]
fn a_replay_shows_what_changed_between_attempts() {
    let repo = Repo::gated();
    repo.reviewer_says("J3: FAIL - a.py:20 zebra\nFLAGS (1)");
    repo.stage("a.py", numbered("line"));
    repo.try_commit(&["First words"]).exits(1);
    repo.reviewer_says(CLEAN);
    let mended = numbered("line")
        .replace("line_20_", "mended")
        .replace("line_40_", "far_away");
    repo.commit("a.py", mended, "Second words");
    let (served, id) = (Served::start(&repo, &[]), repo.findings("id").remove(0));
    for id in ["HEAD", &id] {
        let page = served
            .page(&format!("replay?id={id}"))
            .says("<del>open</del> <ins>fixed</ins>");
        page.says("<code>First words</code>")
            .says("<code>mended</code>")
            .says("far_away");
    }
    report(&repo, &[])
        .says("<code>mended</code>")
        .never_says("far_away");
}

#[test]
fn what_was_redacted_or_masked_is_not_printed_from_git() {
    let (repo, secret) = (Repo::gated(), "open sesame 42");
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let content = numbered("line").replace("line_19_", &format!("{secret}\n{token}"));
    repo.stage(&format!("{secret}.txt"), "x\n");
    repo.git(&[
        "commit",
        "-qnm",
        &format!("Say {secret}"),
        "-m",
        secret,
        "--author",
        &format!("{secret} <{secret}@example.com>"),
    ])
    .ok();
    let id = dispute(&repo, &content, &format!("it says {secret}"), "no");
    repo.docket_fed(&["redact", "-m", "a password"], secret);
    let served = Served::start(&repo, &[]);
    let addresses = [
        "",
        "inbox",
        "commits",
        "commit?id=HEAD",
        "commit?id=HEAD~1",
        &format!("finding?id={id}"),
    ];
    let printed = [
        report(&repo, &[]),
        repo.docket(&["why", "HEAD~1"]),
        repo.docket(&["audit", "HEAD", "--json"]),
    ];
    for page in addresses
        .map(|it| served.page(it))
        .into_iter()
        .chain(printed)
    {
        page.says("[redacted]")
            .never_says(secret)
            .never_says(&token);
    }
    served
        .page("commits?q=sesame")
        .says("<output>None</output>");
}

#[test]
fn a_range_has_only_its_own_records_and_an_empty_one_says_so() {
    let repo = crate::record::eventful();
    let page = report(&repo, &["HEAD~2..HEAD"])
        .says("The audit passes")
        .never_says("Add a");
    let page = page
        .says(r##"<a href="#reviews?counts=review">2</a>"##)
        .says(r##"<a href="#findings">3</a>"##);
    let last = repo.rows(&["log", "-n", "1"]).remove(0);
    for id in [
        &repo.json(&["verify"])["head"],
        &last["hash"],
        &repo.head().into(),
        &repo.rev("HEAD~2").into(),
    ] {
        assert!(page.stdout.contains(id.as_str().unwrap()), "{id}");
    }
    report(&repo, &["HEAD..HEAD"])
        .says("Nothing was audited")
        .never_says("The audit passes");
    repo.docket(&["report", "HEAD..HEAD", "-o", "r.html"])
        .ok()
        .says("nothing was audited");
    report(&repo, &["--strict"])
        .says("The audit fails")
        .says("It fails the audit");
    Served::start(&repo, &["--strict"])
        .page("commit?id=HEAD")
        .says("It fails the audit");
}

#[test]
fn a_long_history_is_audited_in_parts_that_leave_out_no_failure() {
    let repo = sample("6500");
    let audit = repo.docket(&["audit", "HEAD", "--json"]).json();
    let failing = column(
        items(&audit["commits"])
            .iter()
            .rev()
            .filter(|it| it["ok"] == false),
        "commit",
    );
    let (served, mut found) = (Served::start(&repo, &[]), Vec::new());
    let failure =
        regex::Regex::new(r#"<li(?: class="printed")?><a href="commit\?id=(\w+)"#).unwrap();
    let older = regex::Regex::new(r#"href="([^"]+)">Audit the next"#).unwrap();
    let (mut next, mut parts) = (Some(String::new()), 0);
    while let Some(address) = next {
        let page = served.page(&address).stdout;
        found.extend(failure.captures_iter(&page).map(|it| it[1].to_owned()));
        (next, parts) = (older.captures(&page).map(|it| it[1].to_owned()), parts + 1);
    }
    let count = failing.len();
    assert_eq!((parts > 4, found), (true, failing));
    served
        .page("overview?whole=yes")
        .says(&format!(">{count} of 1,"));
    served.page("commits?audit=fails").says("data-unfinished");
    let root = audit["commits"][0]["commit"].as_str().unwrap();
    served
        .page(&format!("search?q={}", &root[..8]))
        .says(&format!("commit?id={root}"));
}
