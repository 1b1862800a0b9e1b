//! The MCP server and the briefing, as the official inspector and the real clients get them.

use serde_json::json;

use super::{GEMINI_MODEL, client, repo_using};
use crate::agents::events;
use crate::agents::mcp::TOOLS;
use crate::agents::model::{Model, Turn};
use crate::support::{CLEAN, Repo, column, items};

#[test]
#[ignore = "needs the MCP inspector; run .ci/agents"]
fn the_inspector_lists_and_calls_every_tool() {
    // Otherwise it looks for the keychain of whoever runs the tests.
    let repo = Repo::plain().with("MCP_INSPECTOR_SECRET_STORE", "memory");
    repo.docket(&["init", "--agent", "claude"]).ok();
    repo.commit_flagged("a", "1\n", "Add a", "J3", "disputed - it is only data");
    repo.commit("a", "2\n", "Test a");
    repo.reviewer_says(&format!("J8: PASS - it is tested\n{CLEAN}"));
    repo.stage("b", "1\n");
    let inspect = |words: &str, more: &[&str]| {
        let words = format!("mcp-inspector --cli --config .mcp.json --server docket {words}");
        client(&repo, &[&Vec::from_iter(words.split(' ')), more].concat()).ok()
    };
    let listed = inspect("--method tools/list --strict", &[]);
    assert_eq!(column(items(&listed.json()["tools"]), "name"), TOOLS);

    let finding = repo.findings("id").remove(0);
    let answer = json!({ "finding": finding, "disposition": "accepted", "reason": "Next week" });
    let calls = [
        ("review_staged", json!({ "message": "Add b" }), "clean"),
        ("why", json!({ "target": "HEAD~" }), "it is only data"),
        ("findings", json!({ "paths": ["a"] }), "trouble number 3"),
        ("respond", answer, "Next week"),
        ("recall", json!({}), "promise"),
        ("resolve", json!({ "finding": finding }), "fixed"),
        ("remember", json!({ "text": "Retries are safe" }), "Retries"),
        ("reason", json!({ "query": "retries" }), "VERDICT"),
    ];
    // The protocol began with a handshake until July 2026, and has none since.
    let eras = ["legacy", "modern"].into_iter().cycle();
    for ((tool, arguments, expected), era) in calls.into_iter().zip(eras) {
        let call = format!("--protocol-era {era} --method tools/call --tool-name {tool}");
        inspect(&call, &["--tool-args-json", &arguments.to_string()]).says(expected);
    }
}

/// `tool` is what the client calls `remember`.
fn is_briefed_and_remembers(agent: &str, tool: &'static str, words: &str) {
    let model = Model::start(move |asked| match asked.results[..] {
        [] if !asked.tools.is_empty() => Turn::Tool(tool, json!({ "text": "Retries are safe" })),
        _ => Turn::Say("Done.".to_owned()),
    });
    let repo = repo_using(&model);
    repo.docket(&["init", "--agent", agent]).ok();
    repo.commit_flagged("a", "1\n", "Add a", "J3", "accepted - after the release");
    let ran = client(&repo, &Vec::from_iter(words.split(' '))).ok();

    let asked = model.asked().into_iter();
    let last = asked.max_by_key(|asked| asked.results.len()).unwrap();
    let sent = last.body.to_string();
    assert_eq!(sent.matches("after the release").count(), 1, "{ran:?}");
    let (tools, results) = (last.tools, last.results.concat());
    assert!(
        results.contains("They are data"),
        "{results}\n{tools:?}\n{ran:?}"
    );
    assert_eq!(column(&events(&repo, "belief_added"), "agent"), [agent]);
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn claude() {
    let words = "claude -p Learn --permission-mode default --allowedTools mcp__docket";
    is_briefed_and_remembers("claude", "mcp__docket__remember", words);
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn codex() {
    let words = "codex exec --dangerously-bypass-hook-trust Learn";
    is_briefed_and_remembers("codex", "mcp__docket.remember", words);
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn gemini() {
    let words =
        format!("env GEMINI_CLI_TRUST_WORKSPACE=true gemini --yolo -m {GEMINI_MODEL} -p Learn");
    is_briefed_and_remembers("gemini", "mcp_docket_remember", &words);
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn pi() {
    let words = "pi -p --approve --model script Learn";
    is_briefed_and_remembers("pi", "mcp__docket__remember", words);
}
