//! Who the server lets in, and what it lets them record.

use super::{Served, dispute, numbered};
use crate::support::Repo;

#[test]
fn nothing_is_shown_without_the_secret_or_to_a_foreign_host_or_origin() {
    let repo = Repo::gated();
    let id = dispute(&repo, &numbered("line"), "zebra", "no");
    let served = Served::start(&repo.as_user("lead@example.com"), &["--port", "0"]);
    let (host, root) = (&served.host, &served.root);
    assert!(host.starts_with("127.0.0.1:") && root.len() > 32);
    let own = format!("Host: {host}\r\n");
    let form = format!("id={id}&word=upheld&reason=so");
    for (root, headers) in [
        ("/", own.clone()),
        (&format!("{}/", &root[..root.len() - 2]), own.clone()),
        (&format!("{}0/", &root[..root.len() - 1]), own.clone()),
        (root, String::new()),
        (root, "Host: example.com\r\n".to_owned()),
        (
            root,
            format!("Host: {}\r\n", host.replace(':', ".example.com:")),
        ),
        (root, format!("{own}Origin: http://example.com\r\n")),
        (root, format!("{own}Origin: http://127.0.0.1:1\r\n")),
        (root, format!("{own}Origin: null\r\n")),
    ] {
        for (line, body) in [
            (format!("GET {root}inbox"), ""),
            (format!("POST {root}record"), &form),
        ] {
            let refused = served.send(&line, &headers, body).exits(403);
            refused
                .never_says("zebra")
                .never_says(&served.root)
                .says("default-src 'none'");
        }
    }
    served.ask("GET", &format!("record?{form}"), "").exits(404);
    served.ask("PUT", "record", &form).exits(405);
    assert_eq!(repo.findings("ruling"), ["null"]);

    let local = format!(
        "Host: {0}\r\nOrigin: http://{0}\r\n",
        host.replace("127.0.0.1", "localhost")
    );
    let page = served
        .send(&format!("GET {root}inbox"), &local, "")
        .exits(200)
        .says("zebra");
    page.says("script-src 'nonce-")
        .says("frame-ancestors 'none'")
        .never_says("unsafe-");
    let port = host.rsplit(':').next().unwrap();
    repo.docket(&["serve", "--port", port])
        .exits(2)
        .says("cannot listen on port");
    repo.docket(&["serve", "nowhere..HEAD"])
        .exits(2)
        .says("unknown revision");
}

#[test]
fn a_form_follows_the_rules_of_the_commands_and_a_refusal_keeps_the_reason() {
    let repo = Repo::gated();
    let id = dispute(&repo, &numbered("line"), "zebra", "no");
    let form = |word: &str, reason: &str| {
        format!("id={id}&word={word}&reason={reason}&back=inbox%3Fneeds%3Druling")
    };
    let own = Served::start(&repo, &[]);
    let refused = own
        .ask("POST", "record", &form("overturned", "long+thought"))
        .exits(403);
    refused
        .says("cannot rule on their own")
        .says(">long thought</textarea>");
    let lead = repo.as_user("lead@example.com");
    let agent = Served::start(&lead.with("DOCKET_AGENT", "pi"), &[]);
    agent
        .ask("POST", "record", &form("upheld", "so"))
        .exits(403)
        .says("may not rule");
    let served = Served::start(&lead, &[]);
    served
        .ask("POST", "record", &form("upheld", "+"))
        .exits(422)
        .says("the reason is empty");
    served
        .ask("POST", "record", &form("fixed", "so"))
        .exits(422);
    assert_eq!(repo.rows(&["findings", "--unruled"]).len(), 1);
    let page = served.page("inbox").stdout;
    let seen = &page.split_once(r#"name="seen" value=""#).unwrap().1[..64];

    let done = served
        .ask("POST", "record", &form("upheld", "one%0D%0Atwo"))
        .exits(303);
    done.says("location: inbox?needs=ruling&recorded=");
    assert_eq!(
        repo.findings("ruling ruled_by ruling_reason"),
        ["upheld lead@example.com one\ntwo"]
    );
    assert!(repo.rows(&["findings", "--unruled"]).is_empty());
    let stale = served.ask(
        "POST",
        "record",
        &format!("{}&seen={seen}", form("overturned", "so")),
    );
    stale.exits(403).says("has changed since");
    assert_eq!(
        repo.rows(&[
            "findings",
            "--unruled",
            "--as-of",
            &repo.rows(&["log", "-n", "2"])[0]["id"]
                .to_string()
                .replace('"', "")
        ])
        .len(),
        1
    );
    agent
        .ask("POST", "record", &form("accepted", "so"))
        .exits(303);
    served
        .page("inbox")
        .says(r#"by the agent <bdi class="agent">pi</bdi>"#);
}

#[test]
fn commits_go_on_and_show_at_once_and_the_past_can_still_be_seen() {
    let repo = Repo::gated();
    let served = Served::start(&repo, &[]);
    served.page("").says("Nothing was audited");
    repo.commit("b.txt", "b\n", "Add b");
    let then = repo.rows(&["log", "-n", "1"]).remove(0);
    served.page("").says("The audit passes").says(&repo.head());
    repo.stage("c.txt", "c\n");
    repo.with("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
        .git(&["commit", "-qnm", "Hurry"])
        .ok();
    let events = repo.rows(&["log"]).len();
    served
        .page("")
        .says("The audit fails")
        .says("it landed without the gate");
    for at in ["id", "at"].map(|field| then[field].as_str().unwrap()) {
        let past = served.page(&format!("overview?at={at}"));
        past.says("The audit passes")
            .says("as it stood on")
            .says("inbox?at=");
    }
    served
        .page("overview?at=2001-01-01")
        .says("Nothing was audited")
        .says("2001-01-01 23:59 UTC");
    served
        .page("overview?range=nowhere")
        .says("Nothing was audited")
        .says("unknown revision");
    for address in [
        "overview?at=soon",
        "commit?id=--all",
        "finding?id=",
        "statistics?by=x",
        "call?id=1",
        "belief?id=1",
        "replay?id=x",
        "x",
    ] {
        served.ask("GET", address, "").exits(404).says("Error:");
    }
    served.page("findings?from=99999999999999999999");
    served.page("commits?from=18446744073709551615");
    assert_eq!(repo.rows(&["log"]).len(), events);
}
