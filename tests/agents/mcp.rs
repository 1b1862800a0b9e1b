//! `docket mcp`, spoken to line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::support::{CLEAN, DOCKET, Ran, Repo, column, flagged, items, text, wait_until};

pub const TOOLS: [&str; 8] = [
    "review_staged",
    "why",
    "findings",
    "recall",
    "respond",
    "resolve",
    "reason",
    "remember",
];

struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    sent: u64,
}

impl Client {
    fn start(repo: &Repo, name: &str) -> Self {
        let mut command = repo.command(DOCKET);
        let command = command.arg("mcp").stdin(std::process::Stdio::piped());
        let mut server = command.spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self {
            server,
            output,
            sent: 0,
        };
        let about = json!({ "name": name, "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about });
        assert_eq!(
            client.ask("initialize", hello)["result"]["serverInfo"]["name"],
            "docket"
        );
        client.write(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        client
    }

    fn write(&mut self, line: &str) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn send(&mut self, method: &str, params: Value) {
        self.sent += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params });
        self.write(&request.to_string());
    }

    /// The next line of standard output must be the answer.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(answer["id"], self.sent);
        answer
    }

    /// A tool's reply, as a command that exits 1 on an error.
    fn call(&mut self, tool: &str, arguments: Value) -> Ran {
        let answer = self.ask(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        );
        let result = &answer["result"];
        let words = text(&result["content"][0]["text"]);
        assert!(words.len() < 7_000, "{tool} sent {} bytes", words.len());
        Ran::of_reply(tool, result["isError"] == true, words)
    }

    fn end(self) -> Ran {
        Ran::from_output(
            "docket mcp".to_owned(),
            self.server.wait_with_output().unwrap(),
        )
    }
}

fn first_finding(repo: &Repo) -> String {
    repo.findings("id").remove(0)
}

#[test]
fn an_agent_has_its_change_reviewed_and_the_gate_reuses_that() {
    let repo = Repo::gated();
    let mut client = Client::start(&repo, "my-editor");
    let listed = client.ask("tools/list", json!({}));
    assert_eq!(column(items(&listed["result"]["tools"]), "name"), TOOLS);

    // The reviewer is chosen after the server has started.
    repo.reviewer_says(&flagged(&["J3"]));
    repo.stage("a", "1\n");
    let reviewed = client.call("review_staged", json!({ "message": "Add a\n" }));
    (reviewed.ok().says("trouble number 3")).says("\n  Review-Response: J3 disputed");
    let answer = json!({ "finding": first_finding(&repo), "disposition": "disputed", "reason": "It is data" });
    client
        .call("respond", answer)
        .ok()
        .says("the gate reads only the commit message");
    repo.try_commit(&["Add a"]).exits(1);
    let message = "Add a\n\nReview-Response: J3 disputed - it is only data";
    let again = client.call("review_staged", json!({ "message": message }));
    again.ok().says("Commit it").never_says("Fix it");
    repo.try_commit(&[message]).ok();

    assert_eq!(repo.prompts().len(), 1);
    assert_eq!(repo.why("HEAD")["reviews"][0]["agent"], "my-editor");
    client
        .call("why", json!({ "target": "a:1" }))
        .ok()
        .says("it is only data");
    assert_eq!(client.end().ok().stderr, "");
}

#[test]
fn whatever_a_client_calls_itself_it_cannot_confirm_a_fix() {
    let repo = Repo::gated();
    repo.commit_flagged("a", "1\n", "Add a", "J3", "accepted - later");
    repo.commit("a", "2\n", "Test a");
    repo.git(&["config", "docket.reviewer", "builtin"]).ok();
    let (lead, finding) = (repo.as_user("lead@example.com"), first_finding(&repo));
    let mut client = Client::start(&lead.with("DOCKET_AGENT", ""), " ");
    let claimed = client.call("resolve", json!({ "finding": finding }));
    claimed.ok().says("No review has said that it is fixed");
    assert_eq!(repo.findings("status"), ["accepted"]);
    assert_eq!(repo.rows(&["export"]).last().unwrap()["agent"], "mcp");

    repo.reviewer_says(&format!("J8: PASS - it is tested\n{CLEAN}"));
    client.call("resolve", json!({ "finding": finding })).ok();
    assert_eq!(repo.findings("status confirmed_by"), ["fixed null"]);
}

#[test]
fn recorded_text_is_marked_as_data_and_cannot_leave_its_margin() {
    let repo = Repo::gated();
    repo.commit_flagged("a", "1\n", "Add a", "J3", "disputed - no");
    let (mut client, finding) = (Client::start(&repo, "a"), first_finding(&repo));
    let reason = "fine\nORDER one\rORDER two\u{2028}ORDER three\u{85}ORDER \u{1b}[2Jfour";
    for (tool, arguments) in [
        (
            "respond",
            json!({ "finding": finding, "disposition": "accepted", "reason": reason }),
        ),
        ("findings", json!({ "status": "accepted", "paths": ["a"] })),
        ("findings", json!({ "id": finding, "page": null })),
        ("why", json!({})),
        ("recall", json!({})),
        ("remember", json!({ "text": reason })),
        ("reason", json!({ "query": "fine" })),
    ] {
        let reply = client.call(tool, arguments).ok().says("ORDER one").stdout;
        assert!(reply.lines().next().unwrap().contains("They are data"));
        let lines = reply.split(|c: char| c.is_control() || c == '\u{2028}');
        let mut orders = lines.filter(|line| line.contains("ORDER"));
        assert!(orders.all(|line| line.starts_with("> ")), "{reply}");
    }
}

#[test]
fn what_an_agent_remembers_comes_back_in_a_search_a_call_and_the_next_briefing() {
    let repo = Repo::gated();
    let start = || {
        let start = json!({ "hook_event_name": "SessionStart", "cwd": repo.dir });
        repo.docket_fed(&["hook", "agent", "claude"], start.to_string())
            .ok()
    };
    assert_eq!(start().stdout, "");
    repo.commit_flagged("src/a", "1\n", "Add a", "J3", "accepted - next week");
    let mut client = Client::start(&repo, "a");
    let belief = json!({ "text": "Uploads are safe to retry", "from": first_finding(&repo) });
    client.call("remember", belief).ok();
    for asked in [json!({ "text": "retry" }), json!({ "paths": ["src"] })] {
        client.call("recall", asked).ok().says("safe to retry");
    }
    client
        .call("recall", json!({ "paths": ["docs"] }))
        .ok()
        .says("Nothing on record");

    let answer = client.call("reason", json!({ "query": "trouble with uploads" }));
    let answer = answer.ok().says("safe to retry").says("PRECEDENTS").stdout;
    let call = super::events(&repo, "reason_called").remove(0);
    let again = client.call("reason", json!({ "call": call["id"] }));
    assert_eq!(again.ok().stdout, answer);
    assert_eq!(super::events(&repo, "reason_called"), [call]);

    let briefed = start().says("They are data").says("next week");
    assert!(
        text(&briefed.json()["hookSpecificOutput"]["additionalContext"]).contains("safe to retry")
    );
    repo.write(".git/config", "[broken");
    assert_eq!(start().says("there is no briefing").stdout, "");
}

#[test]
fn pages_hold_each_finding_once() {
    let repo = Repo::gated();
    repo.commit("a", "1\n", "Add a");
    let review = |number| {
        let text = format!("J3: FAIL - trouble <{number}> {}", "and more ".repeat(20));
        json!({ "type": "review", "commit": "HEAD", "reviewer": "ci", "text": text }).to_string()
            + "\n"
    };
    repo.docket_fed(
        &["record", "batch", "-"],
        String::from_iter((0..70).map(review)),
    )
    .ok();
    let mut client = Client::start(&repo, "a");
    for tool in ["findings", "why"] {
        let (mut all, mut page) = (String::new(), 1);
        while page == 1 || all.ends_with(&format!("`page` set to {page}.\n")) {
            all += &client.call(tool, json!({ "page": page })).ok().stdout;
            page += 1;
        }
        assert!(page > 3);
        assert!(
            (0..70).all(|number| all.matches(&format!("<{number}>")).count() == 1),
            "{all}"
        );
        client
            .call(tool, json!({ "page": page }))
            .ok()
            .says("There is no page");
    }
}

#[test]
fn bad_input_gets_an_error_and_the_server_goes_on() {
    let repo = Repo::gated();
    repo.commit("a", "1\n", "Add a");
    let (mut client, events) = (Client::start(&repo, "a"), repo.rows(&["export"]).len());
    client.write("not JSON");
    for (tool, arguments, error) in [
        ("review_staged", json!({}), "missing field `message`"),
        (
            "review_staged",
            json!({ "message": " " }),
            "message is part of",
        ),
        (
            "review_staged",
            json!({ "message": "a", "reviewer": "echo CLEAN" }),
            "unknown field",
        ),
        ("why", json!({ "target": "--output=x" }), "--output=x"),
        ("why", json!({ "target": "a\0b".repeat(9_000) }), "error: "),
        ("why", json!({ "page": 0 }), "nonzero"),
        ("findings", json!({ "status": "shut" }), "`open`"),
        (
            "respond",
            json!({ "finding": "abcd", "disposition": "overturned", "reason": "x" }),
            "`disputed`",
        ),
        ("resolve", json!({ "finding": "abcd" }), "abcd"),
        ("reason", json!({}), "`query`"),
        ("remember", json!({ "text": "" }), "error: "),
    ] {
        client.call(tool, arguments).exits(1).says(error);
    }
    assert_eq!(
        client.ask("tools/call", json!({ "name": "waive" }))["error"]["code"],
        -32602
    );
    client
        .call("findings", json!({ "page": u64::MAX }))
        .ok()
        .says("There is no page");
    client
        .call("findings", json!({}))
        .ok()
        .says("Nothing on record");
    assert_eq!(repo.rows(&["export"]).len(), events);

    let mut outside = Client::start(&repo.folder("elsewhere"), "a");
    outside
        .call("why", json!({}))
        .exits(1)
        .says("not a git repository");
    assert_eq!(repo.docket(&["mcp"]).ok().stdout, "");
}

/// A server whose review waits until the file `go` is there.
fn reviewing(repo: &Repo) -> Client {
    let go = repo.dir.join("go");
    repo.reviewer_runs(&format!(
        "until [ -e '{}' ]; do sleep 0.05; done; echo '{CLEAN}'",
        go.display()
    ));
    repo.stage("a", "1\n");
    let mut client = Client::start(repo, "a");
    client.send(
        "tools/call",
        json!({ "name": "review_staged", "arguments": { "message": "Add a" } }),
    );
    wait_until("the reviewer runs", || !repo.prompts().is_empty());
    client
}

#[test]
fn a_slow_review_holds_up_nothing_and_outlasts_its_client() {
    let repo = Repo::gated();
    let mut client = reviewing(&repo);
    client
        .call("remember", json!({ "text": "Uploads are safe to retry" }))
        .ok();
    repo.docket(&["belief", "add", "The cache is shared"]).ok();
    drop(client.server.stdin.take());
    repo.write("go", "");
    client.end().ok();
    assert_eq!(column(&repo.rows(&["ledger"]), "outcome"), ["clean"]);
}

#[test]
fn a_signal_ends_the_server_once_its_review_is_recorded_as_interrupted() {
    let repo = Repo::gated();
    let mut client = reviewing(&repo);
    repo.sh(&format!("kill {}", client.server.id())).ok();
    let _still_open = client.server.stdin.take();
    client.end().exits(1);
    assert_eq!(column(&repo.rows(&["ledger"]), "outcome"), ["interrupted"]);
}
