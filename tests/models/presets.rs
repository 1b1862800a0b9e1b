//! Stand-ins for the clients. `.ci/agents` runs the real ones.

use std::{env, fs};

use serde_json::{Value, json};

use super::review;
use crate::support::{CLEAN, Repo};

/// A repository whose `client` prints `output`, and the same as a git client with a short PATH sees it.
fn repo_with(client: &str, output: &str) -> (Repo, Repo) {
    let repo = Repo::plain();
    let (bin, runtime) = (repo.folder("my bin"), repo.folder("runtime"));
    let output = bin.write("output", output);
    bin.script(client, "exec node");
    runtime.script("node", &format!("cat '{}'", output.display()));
    let short = repo.folder("short").dir;
    for program in ["git", "cat", "grep", "sort", "sed", "tr", "rm", "dirname"] {
        let found = repo.sh(&format!("command -v {program}")).ok().stdout;
        std::os::unix::fs::symlink(found.trim(), short.join(program)).unwrap();
    }
    let path = env::join_paths([&bin.dir, &runtime.dir, &short]).unwrap();
    repo.with("PATH", path)
        .docket(&["init", "--reviewer", client])
        .ok();
    repo.stage("a", "1");
    (repo.clone(), repo.with("PATH", short))
}

fn lines(events: Value) -> String {
    crate::support::items(&events)
        .iter()
        .map(|it| format!("{it}\n"))
        .collect()
}

#[test]
fn a_client_is_found_from_a_short_path_or_the_pause_says_why_not() {
    for client in ["claude", "codex", "gemini", "pi", "llm"] {
        let (repo, gui) = repo_with(client, CLEAN);
        gui.try_commit(&["Add a"]).ok();
        let review = review(&repo);
        assert!(review["outcome"] == "clean" && review["usage"]["input_tokens"].is_null());

        fs::remove_dir_all(repo.folder("runtime").dir).unwrap();
        repo.stage("b", "1");
        gui.try_commit(&["Add b"])
            .exits(1)
            .says("is not on the PATH that git gave Docket");
    }
}

#[test]
fn a_clients_json_gives_the_review_and_its_usage() {
    let claude = |end| {
        let usage =
            json!({ "input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 7 });
        json!({ "type": "result", "result": CLEAN, "stop_reason": end, "usage": usage, "total_cost_usd": 0.25 }).to_string()
    };
    let codex = |end| {
        lines(json!([
            { "type": "thread.started" },
            { "type": "item.completed", "item": { "type": "agent_message", "text": CLEAN } },
            { "type": end, "usage": { "input_tokens": 120, "cached_input_tokens": 20, "output_tokens": 7 } },
        ]))
    };
    let gemini = |error: Value| {
        let models =
            json!({ "a": { "tokens": { "prompt": 120, "candidates": 5, "thoughts": 2 } } });
        format!(
            "{:#}",
            json!({ "response": CLEAN, "stats": { "models": models }, "error": error })
        )
    };
    let pi = |end| {
        let usage = json!({ "input": 100, "cacheRead": 20, "output": 7, "cost": { "total": 0 } });
        let message = json!({ "content": [{ "type": "text", "text": CLEAN }], "usage": usage, "stopReason": end });
        let updates = "{\"type\":\"message_update\"}\n".repeat(50_000);
        updates
            + &lines(json!([{ "type": "agent_start" }, { "type": "turn_end", "message": message }]))
    };
    for (client, whole, broken, cost) in [
        (
            "claude",
            claude("end_turn"),
            claude("max_tokens"),
            Some(0.25),
        ),
        ("codex", codex("turn.completed"), codex("turn.failed"), None),
        (
            "gemini",
            gemini(Value::Null),
            gemini(json!({ "message": "no" })),
            None,
        ),
        ("pi", pi("stop"), pi("length"), None),
    ] {
        let (repo, gui) = repo_with(client, &whole);
        gui.try_commit(&["Add a"]).ok();
        let used = json!({ "input_tokens": 120, "output_tokens": 7, "cost_usd": cost });
        assert_eq!(review(&repo)["usage"], used, "{client}");
        let (_, gui) = repo_with(client, &broken);
        gui.try_commit(&["Add a"]).exits(1).says("unreviewed");
    }
}
