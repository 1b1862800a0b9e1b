//! What each agent sends its pre-tool hook, and how it is told no.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::intent;
use crate::setup::agents::Agent;
use crate::{Error, Result};

/// Claude Code cuts a hook's output at 10,000 characters.
const REASON_CHARS_MAX: usize = 8_000;
const SHELL_TOOLS: [&str; 5] = [
    "bash",
    "shell",
    "run_shell_command",
    "exec_command",
    "shell_command",
];

/// One tool call.
#[derive(Clone, Debug)]
pub struct ToolCall {
    pub agent: Agent,
    /// The agent's own id for its run.
    pub run: Option<String>,
    pub dir: PathBuf,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// A command line that may concern the gate.
    Shell(String),
    /// Such a line, once it has run.
    Ran(String),
    Plan(String),
    /// No tool is called: the agent is starting.
    Start,
    Other,
}

impl ToolCall {
    /// The four agents use the same names for what they share.
    pub fn parse(agent: Agent, json: &str) -> Result<Self> {
        let unreadable = |cause: Error| {
            cause.at("cannot read the tool call")
                .with_hint(format!("{agent} gives this hook one JSON object on standard input; `docket init --agent {agent}` sets that up"))
        };
        let call: serde_json::Map<String, Value> =
            serde_json::from_str(json).map_err(|error| unreadable(Error::caused_by(error)))?;
        let call = Value::Object(call);
        let text = |pointer: &str| call.pointer(pointer).and_then(Value::as_str);
        let tool = text("/tool_name").unwrap_or("bash").to_ascii_lowercase();
        let action = match call.pointer("/tool_input/command") {
            _ if text("/hook_event_name") == Some("SessionStart") => Action::Start,
            _ if tool == "exitplanmode" => {
                let saved = || std::fs::read_to_string(text("/tool_input/planFilePath")?).ok();
                let plan = text("/tool_input/plan").map(str::to_owned).or_else(saved);
                plan.filter(|plan| !plan.trim().is_empty())
                    .map_or(Action::Other, Action::Plan)
            }
            _ if !SHELL_TOOLS.contains(&tool.as_str()) => Action::Other,
            Some(Value::String(line)) => Action::shell(line.clone()),
            Some(Value::Array(words)) => {
                let line = shlex::try_join(words.iter().filter_map(Value::as_str));
                Action::shell(line.map_err(|error| unreadable(Error::caused_by(error)))?)
            }
            _ if intent::may_concern(&call["tool_input"].to_string()) => {
                return Err(unreadable(Error::input("it has no tool_input.command")));
            }
            _ => Action::Other,
        };
        let action = match action {
            Action::Shell(line) if text("/hook_event_name") == Some("AfterTool") => {
                Action::Ran(line)
            }
            action => action,
        };
        let within = text("/tool_input/dir_path").or(text("/tool_input/workdir"));
        let dir: PathBuf = [Some("."), text("/cwd"), within]
            .into_iter()
            .flatten()
            .collect();
        Ok(Self {
            agent,
            run: text("/session_id")
                .filter(|id| !id.is_empty())
                .map(|id| id.chars().take(200).collect()),
            dir: std::path::absolute(&dir).map_err(|error| Error::file(&dir, error))?,
            action,
        })
    }
}

impl Action {
    fn shell(line: String) -> Self {
        if intent::may_concern(&line) {
            Self::Shell(line)
        } else {
            Self::Other
        }
    }
}

/// What to print, with exit status 0, to stop the call. A pass prints nothing.
pub fn denial(agent: Agent, reason: &str) -> Value {
    let reason = shortened(reason);
    match agent {
        Agent::Claude | Agent::Codex => json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }}),
        Agent::Gemini => json!({ "decision": "deny", "reason": reason }),
        Agent::Pi => json!({ "block": true, "reason": reason }),
    }
}

/// What to print so that an agent which is starting reads `words`. It is the same for all four.
pub fn context(words: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": words } })
}

/// The start names the questions and the end says what to do, so the middle goes.
fn shortened(reason: &str) -> String {
    let excess = reason.chars().count().saturating_sub(REASON_CHARS_MAX);
    if excess == 0 {
        return reason.to_owned();
    }
    let kept = REASON_CHARS_MAX * 2 / 3;
    let (start, end): (String, String) = (
        reason.chars().take(kept).collect(),
        reason.chars().skip(kept + excess).collect(),
    );
    format!("{start}\n[cut to fit]\n{end}")
}
