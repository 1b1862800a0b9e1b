//! `init --agent`, and taking it out again.

use serde_json::Value;

use crate::support::{DOCKET, Ran, Repo};

#[test]
fn every_agent_goes_in_and_comes_out_without_a_trace() {
    let repo = Repo::plain();
    repo.docket(&[
        "init",
        "--agent",
        "claude,codex",
        "--agent",
        "gemini",
        "--agent",
        "pi",
    ])
    .ok();
    for (file, event, timeout) in [
        (".claude/settings.json", "PreToolUse", 600),
        (".codex/hooks.json", "PreToolUse", 600),
        (".gemini/settings.json", "BeforeTool", 600_000),
    ] {
        let settings: Value = serde_json::from_str(&repo.read(file)).unwrap();
        let hook = &settings["hooks"][event][0]["hooks"][0];
        assert_eq!(hook["timeout"], timeout);
        let call = r#"echo '{"tool_input": {"command": "git commit -n"}}'"#;
        repo.sh(&format!("{call} | {}", hook["command"].as_str().unwrap()))
            .ok()
            .says("deny");
    }
    assert!(repo.read(".pi/extensions/docket.ts").contains(DOCKET));
    for folder in [".claude", ".agents", ".gemini", ".pi"] {
        assert!(
            repo.read(format!("{folder}/skills/docket-reason/SKILL.md"))
                .starts_with("---\nname: docket-reason\n")
        );
    }
    repo.docket(&["doctor"]).ok().says("agent pi");
    repo.docket(&["uninstall"]).ok();
    assert_eq!(repo.sh("ls -A").stdout, ".git\n");
}

#[test]
fn the_users_settings_come_back_byte_for_byte() {
    let theirs = "{\n    // mine\n    \"z\": 1.50,\n    \"hooks\": {\n        \"PreToolUse\": [\n            { \"matcher\": \"Bash\", \"hooks\": [{ \"type\": \"command\", \"command\": \"café\" }] }\n        ]\n    }\n}\n";
    let plain = theirs.replace("    // mine\n", "");
    for (agent, hooks, before) in [
        ("gemini", 3, theirs.to_owned()),
        (
            "claude",
            2,
            format!("\u{feff}{}", plain.trim_end().replace('\n', "\r\n")),
        ),
        ("claude", 2, "{\n  \"model\": \"opus\"\n}\n".to_owned()),
    ] {
        let (repo, file) = (Repo::plain(), format!(".{agent}/settings.json"));
        repo.write(&file, &before);
        repo.docket(&["init", "--agent", agent]).ok();
        repo.docket(&["init", "--agent", agent]).ok();
        assert_eq!(repo.read(&file).matches(" hook agent ").count(), hooks);
        repo.docket(&["uninstall"]).ok();
        assert_eq!(repo.read(&file), before);
    }
}

#[test]
fn the_server_joins_the_users_own_and_leaves_them_as_they_were() {
    let json = "{\n  \"mcpServers\": {\n    \"mine\": { \"command\": \"x\" }\n  }\n}\n";
    let toml = "# mine\nmodel = 'x'  # this one\n\n[mcp_servers.mine]\ncommand = 'x'\n\n[features]\n# the end\n";
    for (agent, file, before) in [
        ("claude", ".mcp.json", json),
        ("gemini", ".gemini/settings.json", json),
        ("codex", ".codex/config.toml", toml),
        ("codex", ".codex/config.toml", &toml.replace('\n', "\r\n")),
        (
            "codex",
            ".codex/config.toml",
            "mcp_servers.mine.command = 'x'\n",
        ),
        ("codex", ".codex/config.toml", "# only a comment\n"),
    ] {
        let repo = Repo::plain();
        repo.write(file, before);
        for _ in 0..2 {
            repo.docket(&["init", "--agent", agent]).ok();
            assert_eq!(repo.read(file).matches("--agent").count(), 1);
        }
        repo.docket(&["doctor"]).ok().says("server is registered");
        repo.write(file, repo.read(file).replace(DOCKET, "/gone/docket"));
        repo.docket(&["doctor"]).exits(1).says("/gone/docket");
        repo.docket(&["init"]).ok();
        assert!(!repo.read(file).contains("/gone/"));
        repo.docket(&["uninstall"]).ok();
        assert_eq!(repo.read(file), before);
    }
}

#[test]
fn the_users_own_entry_for_docket_stays_and_a_broken_file_stops_init() {
    for (agent, file, own, broken) in [
        (
            "claude",
            ".mcp.json",
            r#"{"mcpServers":{"docket":{"command":"docket","args":["mcp"]}}}"#,
            r#"{"mcpServers":[]}"#,
        ),
        (
            "codex",
            ".codex/config.toml",
            "[mcp_servers.docket]\ncommand = 'docket'\nargs = ['mcp']\n",
            "mcp_servers = 1",
        ),
    ] {
        let repo = Repo::plain();
        for broken in [broken, "[{"] {
            repo.write(file, broken);
            repo.docket(&["init", "--agent", agent]).exits(2).says(file);
            assert_eq!(repo.read(file), broken);
        }
        repo.write(file, own);
        repo.docket(&["init", "--agent", agent]).ok();
        repo.docket(&["doctor"]).ok().says("server is registered");
        repo.docket(&["uninstall"]).ok();
        assert_eq!(repo.read(file), own);
    }
}

#[test]
fn settings_that_cannot_take_the_hook_stop_init_and_stay_as_they_are() {
    for (text, code) in [
        ("{\"a\": ", 2),
        ("[]", 2),
        ("{ // ours\n}", 2),
        ("{\"env\": {},}", 2),
        ("{\"hooks\": []}", 2),
        ("{\"disableAllHooks\": true}", 1),
    ] {
        let repo = Repo::plain();
        repo.write(".claude/settings.json", text);
        repo.docket(&["init", "--agent", "claude"])
            .exits(code)
            .says("settings.json");
        assert_eq!(repo.read(".claude/settings.json"), text);
        assert!(!repo.dir.join(".git/hooks/commit-msg").exists());
    }
}

#[test]
fn doctor_fails_settings_that_claude_does_not_load() {
    let off = r#"echo '{"disableAllHooks": true}' >"#;
    let edit = |script| format!("sed -i.old '{script}' .claude/settings.json");
    for (damage, found) in [
        (edit("1s|$| // ours|"), "does not load"),
        (edit("s/Bash|/Edit|/"), "cannot stop"),
        (edit("s/Bash|/Bas|/"), "cannot stop"),
        (edit(r#"s/"timeout"/"if": "Bash(rm *)", &/"#), "cannot stop"),
        (edit(r#"$s/}/, "hooks": {}}/"#), "`hooks` twice"),
        (
            edit(r#"s/"[^"]* hook agent/"dockett hook agent/"#),
            "dockett, which is missing",
        ),
        (edit(r#"s/"timeout"/"async": true, &/"#), "cannot stop"),
        (
            format!("{off} .claude/settings.local.json"),
            "local.json switches",
        ),
        (
            format!("mkdir ~/.claude; {off} ~/.claude/settings.json"),
            "home/.claude",
        ),
    ] {
        let repo = Repo::plain();
        repo.docket(&["init", "--agent", "claude"]).ok();
        repo.sh(&damage).ok();
        repo.docket(&["doctor"]).exits(1).says(found);
        repo.docket(&["uninstall"]).ok();
        repo.sh("grep -s 'hook agent' .claude/*.json || :")
            .never_says("claude");
    }
}

#[test]
fn the_hook_for_claude_goes_where_every_folder_loads_it() {
    let repo = Repo::plain();
    repo.commit("a", "1", "Add a");
    repo.git(&["worktree", "add", "../other"]).ok();
    let other = repo.folder("other");
    other.docket(&["init", "--agent", "claude"]).ok();
    other.docket(&["doctor"]).ok().never_says("subfolder");
    repo.sh("rm .claude/settings.local.json").ok();
    other.docket(&["doctor"]).ok().says("subfolder");
}

#[test]
fn a_moved_binary_is_noticed_and_repointed() {
    let repo = Repo::plain();
    let copy = repo.folder("old place").dir.join("docket");
    Ran::of(repo.command("cp").arg(DOCKET).arg(&copy)).ok();
    Ran::of(repo.command(&copy).args(["init", "--agent", "gemini,pi"])).ok();
    std::fs::remove_file(copy).unwrap();
    repo.docket(&["doctor"])
        .exits(1)
        .says("settings.json runs")
        .says("old place/docket, which is missing");
    repo.init()
        .docket(&["doctor"])
        .ok()
        .says("agent gemini")
        .says("agent pi");
}

#[test]
fn the_skill_calls_commands_that_exist() {
    let repo = Repo::plain();
    repo.docket(&["init", "--agent", "claude"]).ok();
    let skill = repo.read(".claude/skills/docket-reason/SKILL.md");
    for command in [
        "recall",
        "review --staged",
        "resolve",
        "respond",
        "belief add",
        "reason",
        "record answer",
        "updates",
        "updates apply",
        "updates dismiss",
    ] {
        assert!(skill.contains(&format!("docket {command} ")));
        repo.sh(&format!("docket {command} --help")).ok();
    }
}
