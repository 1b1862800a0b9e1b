//! Our entries in an agent's JSON settings. Everything else keeps its order, spacing and comments.

use std::collections::HashSet;

use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use regex::Regex;

use crate::setup::agents::{Agent, HOST_TIMEOUT_SECONDS};

/// More than an agent reads, so that our entries can be taken out of a file that has gone wrong.
const LENIENT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: true,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};
const BYTE_ORDER_MARK: &str = "\u{feff}";
const HOOK_KEYS: [&str; 5] = ["hooks", "matcher", "command", "async", "disableAllHooks"];
const START: &str = "SessionStart";
const SERVERS: &str = "mcpServers";

pub struct Settings {
    agent: Agent,
    root: CstRootNode,
    has_byte_order_mark: bool,
}

impl Settings {
    pub fn parse(agent: Agent, text: &str) -> Result<Self, String> {
        let json = text.trim_start_matches(BYTE_ORDER_MARK);
        let root = CstRootNode::parse(json, &LENIENT).map_err(|error| error.to_string())?;
        Ok(Self {
            agent,
            root,
            has_byte_order_mark: json.len() < text.len(),
        })
    }

    /// Fails if the agent would drop the file. Only Gemini reads comments.
    pub fn require_readable(&self) -> Result<(), String> {
        if let Some(key) = self.root.value().and_then(|top| self.repeated_key(&top)) {
            return Err(format!(
                "it has `{key}` twice in one object, and only the last would count"
            ));
        }
        let options = ParseOptions {
            allow_trailing_commas: false,
            ..LENIENT
        };
        let text = self.root.to_string();
        let fault = match self.agent {
            Agent::Gemini => CstRootNode::parse(&text, &options)
                .err()
                .map(|it| it.to_string()),
            _ if text.trim_matches([' ', '\t', '\r', '\n']).is_empty() => None,
            _ => (serde_json::from_str::<serde_json::Value>(&text).err()).map(|it| it.to_string()),
        };
        fault.map_or(Ok(()), |fault| {
            Err(format!(
                "{} does not load a file with a comment or a trailing comma: {fault}",
                self.agent
            ))
        })
    }

    /// Only a key that bears on hooks matters.
    fn repeated_key(&self, node: &CstNode) -> Option<String> {
        let properties = node.as_object().into_iter().flat_map(|it| it.properties());
        let mut keys = properties.filter_map(|it| it.name()?.decoded_value().ok());
        let (mut seen, known) = (HashSet::new(), [&HOOK_KEYS[..], self.events()].concat());
        keys.find(|key| known.contains(&key.as_str()) && !seen.insert(key.clone()))
            .or_else(|| node.children().iter().find_map(|it| self.repeated_key(it)))
    }

    /// Whether the agent calls our hook for a shell command, and waits for its answer.
    pub fn gates_shell(&self) -> bool {
        let gates = |(hook, _): &(CstObject, String)| {
            let group = CstNode::from(hook.clone())
                .ancestors()
                .find_map(|it| it.as_object());
            let matcher = group.and_then(|group| string(&group.get("matcher")?.value()?));
            let shell = self.tools().first().copied().unwrap_or_default();
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "_|, ".contains(c);
            let is_matched = match matcher.as_deref() {
                None | Some("" | "*") => true,
                // Claude Code takes a matcher of plain words for a list of whole names.
                Some(names) if self.agent == Agent::Claude && names.chars().all(is_plain) => {
                    names.split(['|', ',']).any(|name| name.trim() == shell)
                }
                Some(pattern) => Regex::new(pattern).is_ok_and(|it| it.is_match(shell)),
            };
            is_matched
                && hook.get("if").is_none()
                && flag(Some(hook.clone()), "async") != Some(true)
        };
        (self.events().first()).is_some_and(|event| self.ours_under(event).iter().any(gates))
    }

    pub fn text(&self) -> String {
        format!(
            "{}{}",
            if self.has_byte_order_mark {
                BYTE_ORDER_MARK
            } else {
                ""
            },
            self.root
        )
    }

    pub fn is_empty(&self) -> bool {
        self.root.to_string().split_whitespace().collect::<String>() == "{}"
    }

    /// The command of our hook at the gate, if there is one.
    pub fn command(&self) -> Option<String> {
        let (_, command) = self.ours_under(self.events().first()?).into_iter().next()?;
        Some(command)
    }

    /// Whether a setting of this file stops every hook.
    pub fn is_switched_off(&self) -> bool {
        let top = self.root.object_value();
        let gemini = top.as_ref().and_then(|top| top.object_value("hooksConfig"));
        flag(top, "disableAllHooks") == Some(true) || flag(gemini, "enabled") == Some(false)
    }

    pub fn add(&self, command: &str) -> Result<(), String> {
        self.events()
            .iter()
            .try_for_each(|event| self.add_to(event, command))
    }

    fn add_to(&self, event: &str, command: &str) -> Result<(), String> {
        if let Some((hook, _)) = self.ours_under(event).first() {
            hook.get("command")
                .inspect(|held| held.set_value(command.into()));
            return Ok(());
        }
        let hooks = self
            .root
            .object_value_or_create()
            .and_then(|top| top.object_value_or_create("hooks"));
        let groups = hooks.and_then(|hooks| hooks.array_value_or_create(event));
        let groups = groups
            .ok_or_else(|| format!("it must be an object in which hooks.{event} is a list"))?;
        let timeout = match self.agent {
            Agent::Gemini => HOST_TIMEOUT_SECONDS * 1000,
            _ => HOST_TIMEOUT_SECONDS,
        };
        let matcher = self.tools().join("|");
        groups.append(match event {
            START => json!({ "hooks": [{ "type": "command", "command": command }] }),
            _ => json!({
                "matcher": matcher,
                "hooks": [{ "type": "command", "command": command, "timeout": timeout }]
            }),
        });
        Ok(())
    }

    /// The program that the MCP server named `docket` runs, whoever wrote that entry.
    pub fn server(&self) -> Option<String> {
        string(&self.named_server()?.get("command")?.value()?)
    }

    /// Adds our entry, or points it at `binary`. The user's own entry of that name stays.
    pub fn add_server(&self, binary: &str) -> Result<(), String> {
        let top = self.root.object_value_or_create();
        let servers = top.and_then(|top| top.object_value_or_create(SERVERS));
        let servers = servers.ok_or("it must be an object in which mcpServers is an object")?;
        if let Some(command) = self.our_server().and_then(|entry| entry.get("command")) {
            command.set_value(binary.into());
        } else if servers.get("docket").is_none() {
            let args = Vec::from(self.agent.server_args());
            servers.append("docket", json!({ "command": binary, "args": args }));
        }
        Ok(())
    }

    fn named_server(&self) -> Option<CstObject> {
        let servers = self.root.object_value()?.object_value(SERVERS)?;
        servers.object_value("docket")
    }

    fn our_server(&self) -> Option<CstObject> {
        let entry = self.named_server()?;
        let args = entry.array_value("args")?.elements();
        let is_ours = args
            .iter()
            .map(string)
            .eq(self.agent.server_args().map(Some));
        is_ours.then_some(entry)
    }

    /// Takes out our entries, and each container that this leaves empty.
    pub fn remove(&self) -> bool {
        let (hooks, server) = (self.ours(), self.our_server());
        for (hook, _) in &hooks {
            let hook = CstNode::from(hook.clone());
            let group = hook.ancestors().find_map(|it| it.as_object());
            match group.filter(|_| is_only_child(&hook)) {
                // Above the group are the event's list and `hooks`.
                Some(group) => prune(group.into(), 2),
                None => hook.remove(),
            }
        }
        let entry = server.and_then(|entry| property_around(&entry.into()));
        let found = entry.map(|entry| prune(entry, 1));
        found.is_some() || !hooks.is_empty()
    }

    /// The tools that the hook is called for. The shell comes first.
    fn tools(&self) -> &'static [&'static str] {
        match self.agent {
            Agent::Claude => &["Bash", "ExitPlanMode"],
            Agent::Gemini => &["run_shell_command"],
            Agent::Codex | Agent::Pi => &["Bash"],
        }
    }

    /// The gate's own event comes first.
    fn events(&self) -> &'static [&'static str] {
        if self.agent == Agent::Gemini {
            &["BeforeTool", "AfterTool", START]
        } else {
            &["PreToolUse", START]
        }
    }

    fn ours(&self) -> Vec<(CstObject, String)> {
        self.events()
            .iter()
            .flat_map(|event| self.ours_under(event))
            .collect()
    }

    fn ours_under(&self, event: &str) -> Vec<(CstObject, String)> {
        let groups = self
            .root
            .object_value()
            .and_then(|top| top.object_value("hooks")?.array_value(event));
        let lists = groups
            .iter()
            .flat_map(|groups| groups.elements())
            .filter_map(|group| group.as_object()?.array_value("hooks"));
        let ending = format!(" hook agent {}", self.agent);
        let ours = |hook: CstNode| {
            let hook = hook.as_object()?;
            let command = string(&hook.get("command")?.value()?)?;
            command.ends_with(&ending).then_some((hook, command))
        };
        lists
            .flat_map(|list| list.elements())
            .filter_map(ours)
            .collect()
    }
}

fn flag(object: Option<CstObject>, name: &str) -> Option<bool> {
    Some(object?.get(name)?.value()?.as_boolean_lit()?.value())
}

fn string(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn property_around(node: &CstNode) -> Option<CstNode> {
    let property = node.ancestors().find_map(|it| it.as_object_prop());
    property.map(Into::into)
}

/// Removes `node`, with up to `levels` properties around it that hold nothing else.
fn prune(node: CstNode, levels: u8) {
    match property_around(&node).filter(|_| levels > 0 && is_only_child(&node)) {
        Some(property) => prune(property, levels - 1),
        None => node.remove(),
    }
}

fn is_only_child(node: &CstNode) -> bool {
    let mut others = node.previous_siblings().chain(node.next_siblings());
    others.all(|other| other.is_token() || other.is_trivia() && !other.is_comment())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_file_is_filled_only_if_json_takes_it_for_space() {
        let is_readable = |text| {
            Settings::parse(Agent::Claude, text)
                .unwrap()
                .require_readable()
                .is_ok()
        };
        assert!(is_readable(" \r\n") && !is_readable("\x0c"));
    }
}
