//! The gate at a coding agent's tool call.

mod clients;
mod door;
mod lines;
mod mcp;
mod model;
mod plans;
mod setup;

use serde_json::{Value, json};

use crate::support::{Repo, text};

/// What the hook prints for a call from Claude Code: the reason for a denial, or `None` for a pass.
#[track_caller]
fn call(repo: &Repo, tool: &str, input: Value) -> Option<String> {
    let call =
        json!({ "session_id": "run-1", "cwd": repo.dir, "tool_name": tool, "tool_input": input });
    let ran = repo
        .docket_fed(&["hook", "agent", "claude"], call.to_string())
        .ok();
    (!ran.stdout.is_empty()).then(|| {
        let answer = &ran.json()["hookSpecificOutput"];
        assert_eq!(answer["permissionDecision"], "deny");
        text(&answer["permissionDecisionReason"]).to_owned()
    })
}

#[track_caller]
fn knock(repo: &Repo, command: &str) -> Option<String> {
    call(repo, "Bash", json!({ "command": command }))
}

fn events(repo: &Repo, kind: &str) -> Vec<Value> {
    repo.rows(&["export"])
        .into_iter()
        .filter(|event| event["type"] == kind)
        .collect()
}
