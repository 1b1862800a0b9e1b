//! `kill -9` for each command, page and tool that records something. It is there whole or not at
//! all, it is there if it was acknowledged, and otherwise the same request then records it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use super::with_a_commit;
use crate::support::{DOCKET, Killer, Ran, Repo, flagged, text, wait_until};

/// Each is a request, its input, and the type and number of the events that it adds. `{n}` is
/// the round, and `{TYPE}` the last event of that type. They build on each other.
const BEFORE_THE_COMMIT: &[(&str, &str, &str, usize)] = &[
    ("git commit -qm Refused", "", "commit_refused", 1),
    (
        "hook agent claude",
        r#"{"tool_input":{"command":"git commit -nm x"}}"#,
        "agent_refused",
        1,
    ),
    (
        "mcp review_staged",
        r#"{"message":"Another {n}"}"#,
        "finding_raised",
        2,
    ),
];
const AFTER_THE_COMMIT: &[(&str, &str, &str, usize)] = &[
    ("import history HEAD^!", "", "responses_imported", 1),
    ("waive HEAD -m Old", "", "commit_waived", 1),
    ("review --again HEAD", "", "finding_raised", 2),
    (
        "serve response",
        "id={finding_raised}&word=disputed&reason=No",
        "disposition_recorded",
        1,
    ),
    (
        "serve ruling",
        "id={finding_raised}&word=upheld&reason=So",
        "finding_ruled",
        1,
    ),
    (
        "record review HEAD - --reviewer r{n}",
        "J3: FAIL - a\nJ4: FAIL - b",
        "finding_raised",
        2,
    ),
    (
        "respond {finding_raised} disputed -m No",
        "",
        "disposition_recorded",
        1,
    ),
    (
        "rule {finding_raised} overturned -m So",
        "",
        "finding_ruled",
        1,
    ),
    (
        "record check HEAD - --reviewer lint{n}",
        CHECK,
        "finding_raised",
        2,
    ),
    (
        "mcp respond",
        r#"{"finding":"{finding_raised}","disposition":"accepted","reason":"Yes"}"#,
        "disposition_recorded",
        1,
    ),
    ("approve HEAD", "", "commit_approved", 1),
    ("escape HEAD -m Broke", "", "escape_recorded", 1),
    (
        "escape --withdraw {escape_recorded} -m No",
        "",
        "escape_withdrawn",
        1,
    ),
    (
        "mcp remember",
        r#"{"text":"Uploads retry {n} times"}"#,
        "belief_added",
        1,
    ),
    ("import beliefs -", GRAPH, "belief_imported", 2),
    ("feedback first-{n} used", "", "feedback_given", 1),
    (
        "belief link first-{n} CONTRADICTS second-{n}",
        "",
        "edge_set",
        1,
    ),
    ("reason apple{n}", "", "reason_called", 1),
    (
        "updates apply --call {reason_called}",
        "",
        "feedback_given",
        1,
    ),
    ("reason apple{n}", "", "reason_called", 1),
    (
        "updates dismiss --call {reason_called} -m No",
        "",
        "update_dismissed",
        1,
    ),
    ("belief lock first-{n}", "", "belief_marked", 1),
    (
        "import pr -",
        r#"{"number":{n},"headRefOid":"111111111111111111111111111111111111111{n}"}"#,
        "pull_request_imported",
        1,
    ),
];
const CHECK: &str = r#"{"message":"one","location":{"path":"{n}.txt","range":{"start":{"line":1}}}}
{"message":"two","location":{"path":"{n}.txt","range":{"start":{"line":2}}}}"#;
const GRAPH: &str = r#"{"beliefs":[{"id":"first-{n}","content":"apple{n}"},{"id":"second-{n}","content":"berry{n}"}],"edges":[]}"#;

#[test]
fn what_a_killed_writer_records_is_whole_or_is_recorded_by_its_next_run() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let repo = with_a_commit();
        repo.reviewer_says(&flagged(&["J3", "J4"]));
        let lead = repo.as_user("lead@example.com");
        for round in 1..4 {
            let head = repo.head();
            repo.stage(&format!("{round}.txt"), "one\ntwo\n");
            for writer in BEFORE_THE_COMMIT {
                try_writer(&repo, &mut killer, round, writer);
            }
            assert_eq!(repo.head(), head);
            let answered = "Old\n\nReview-Response: J1 accepted - yes";
            repo.git(&["-c", "core.hooksPath=none", "commit", "-qm", answered])
                .ok();
            for writer in AFTER_THE_COMMIT {
                let is_authors = writer.2 == "disposition_recorded";
                try_writer(
                    if is_authors { &repo } else { &lead },
                    &mut killer,
                    round,
                    writer,
                );
            }
            repo.sh(&format!(
                "echo mended > {round}.txt; git -c core.hooksPath=none commit -qam Mend"
            ))
            .ok();
            repo.git(&["config", "docket.reviewer", "builtin"]).ok();
            let claim = ("resolve {finding_raised}", "", "findings_followed", 1);
            try_writer(&repo, &mut killer, round, &claim);
            repo.reviewer_says(&flagged(&["J3", "J4"]));
            if !killer.wants_more() {
                break;
            }
        }
        repo.docket(&["rebuild", "--check"]).ok();
    }
}

fn try_writer(repo: &Repo, killer: &mut Killer, round: u8, writer: &(&str, &str, &str, usize)) {
    let (&(name, input, kind, count), before) = (writer, repo.export());
    let [line, input] = [name, input].map(|template| {
        let events = before
            .lines()
            .rev()
            .map(|it| serde_json::from_str(it).unwrap());
        events.fold(
            template.replace("{n}", &round.to_string()),
            |filled, event: Value| {
                filled.replace(&format!("{{{}}}", text(&event["type"])), text(&event["id"]))
            },
        )
    });
    let recorded = || {
        repo.added_since(&before)
            .iter()
            .filter(|it| it["type"] == kind)
            .count()
    };
    let mut killer = Some((killer, name));
    while !request(repo, &line, &input, killer.take()) && recorded() == 0 {}
    assert_eq!(recorded(), count, "{line}");
}

/// Whether it was acknowledged, which without a killer it is.
fn request(repo: &Repo, line: &str, input: &str, killer: Option<(&mut Killer, &str)>) -> bool {
    let (words, answer) = (Vec::from_iter(line.split(' ')), repo.root().join("answer"));
    let mut command = repo.command(DOCKET);
    let (mut server, has_answered): (_, Box<dyn Fn() -> bool>) = match words[..] {
        ["mcp", tool] => {
            command.arg("mcp").stdin(Stdio::piped());
            let server = command
                .stdout(std::fs::File::create(&answer).unwrap())
                .spawn()
                .unwrap();
            let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
            let call =
                json!({"name": tool, "arguments": serde_json::from_str::<Value>(input).unwrap()});
            for message in [
                json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
                json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
                json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
            ] {
                writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
            }
            (server, Box::new(|| repo.read(&answer).lines().count() > 1))
        }
        ["serve", _] => {
            let (mut server, mut url) = (command.arg("serve").spawn().unwrap(), String::new());
            BufReader::new(server.stdout.as_mut().unwrap())
                .read_line(&mut url)
                .unwrap();
            let (host, root) = url.trim()["http://".len()..].split_once('/').unwrap();
            let (mut stream, length) = (TcpStream::connect(host).unwrap(), input.len());
            write!(stream, "POST /{root}record HTTP/1.1\r\nHost: {host}\r\nContent-Length: {length}\r\n\r\n{input}").unwrap();
            stream.set_nonblocking(true).unwrap();
            (
                server,
                Box::new(move || matches!(stream.peek(&mut [0]), Ok(1))),
            )
        }
        _ => {
            let mut command = match &words[..] {
                ["git", args @ ..] => repo.fed("git", args, input),
                args => repo.fed(DOCKET, args, input),
            };
            let ran = match killer {
                Some((killer, name)) => killer.run(name, &mut command),
                None => Some(Ran::of(&mut command)),
            };
            // Both of those that run the reviewer end in its findings.
            let code = ["git", "review"].contains(&words[0]).into();
            return ran.map(|ran| ran.exits(code)).is_some();
        }
    };
    if let Some((killer, name)) = killer {
        return killer.serve(name, &mut server, |_| has_answered());
    }
    wait_until("the server answers", has_answered);
    server.kill().and_then(|()| server.wait()).is_ok()
}
