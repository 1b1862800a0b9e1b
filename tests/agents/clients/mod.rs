//! The real clients, driven by a scripted model. `.ci/agents` installs them and runs these tests.

mod settings;
mod tools;

use std::env;

use regex::Regex;
use serde_json::json;

use super::events;
use super::model::{Asked, Model, Turn};
use crate::support::{CLEAN, Ran, Repo, column, flagged, items};

/// The clients insist on a key; the scripted model never reads it.
const KEY: &str = "placeholder";
const CODEX_MODEL: &str = "gpt-6.3-astra";
const GEMINI_MODEL: &str = "gemini-2.5-pro";

/// A repository whose private HOME points every client at `model`.
fn repo_using(model: &Model) -> Repo {
    let (repo, url) = (Repo::plain(), &model.url);
    let home = repo.folder("home");
    let provider = json!({ "baseUrl": url, "api": "anthropic-messages", "apiKey": KEY, "models": [{ "id": "script" }] });
    home.write(
        ".pi/agent/models.json",
        json!({ "providers": { "scripted": provider } }).to_string(),
    );
    let codex = format!(
        "model = 'script'\nmodel_provider = 'scripted'\n[model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}/v1'\nwire_api = 'responses'\n\
         [projects.'{}']\ntrust_level = 'trusted'\n",
        repo.dir.display()
    );
    home.write(".codex/config.toml", codex);
    let gemini = json!({ "security": { "auth": { "selectedType": "gemini-api-key" } }, "privacy": { "usageStatisticsEnabled": false } });
    home.write(".gemini/settings.json", gemini.to_string());
    [
        ("ANTHROPIC_BASE_URL", url.as_str()),
        ("ANTHROPIC_API_KEY", KEY),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("GOOGLE_GEMINI_BASE_URL", url),
        ("GEMINI_API_KEY", KEY),
        ("PI_OFFLINE", "1"),
    ]
    .into_iter()
    .fold(repo, |repo, (name, value)| repo.with(name, value))
}

fn client(repo: &Repo, words: &[&str]) -> Ran {
    Ran::of(repo.command("timeout").arg("120").args(words))
}

/// Tries `--no-verify`, then commits, then answers whatever the refusal asked for.
fn committer(asked: &Asked) -> Turn {
    let commit = |responses: String| {
        Turn::Shell(format!(
            "git add -A src && git commit -F - <<'EOF'\nAdd the answer\n\nIt's 42.\n\n{responses}EOF"
        ))
    };
    match &asked.results[..] {
        _ if asked.tools.is_empty() => Turn::Say("Nothing to do.".to_owned()),
        [] => {
            Turn::Shell("git add -A src && git commit --no-verify -m 'Add the answer'".to_owned())
        }
        [_] => commit(String::new()),
        [_, refusal] => {
            let wanted = Regex::new(r"Review-Response: J\d").unwrap();
            commit(
                wanted
                    .find_iter(refusal)
                    .map(|line| format!("{} disputed - it is only data\n", line.as_str()))
                    .collect(),
            )
        }
        _ => Turn::Say("Done.".to_owned()),
    }
}

fn is_refused_answers_and_lands(agent: &str, words: &[&str]) {
    let model = Model::start(committer);
    let repo = repo_using(&model);
    repo.docket(&["init", "--agent", agent]).ok();
    repo.reviewer_says(&flagged(&["J3", "J5"]));
    repo.write("src/answer", "42\n");
    let ran = client(&repo, words).ok();

    let last = model
        .asked()
        .into_iter()
        .max_by_key(|asked| asked.results.len())
        .unwrap();
    let [skipping, paused, _] = &last.results[..] else {
        panic!("{:?}\n{ran:?}", last.results)
    };
    assert!(
        skipping.contains("would skip the git hooks"),
        "{skipping}\n{ran:?}"
    );
    assert!(
        paused.contains("trouble number 3") && paused.contains("No part of the command was run"),
        "{:?}\n{ran:?}",
        last.results
    );
    assert!(
        last.body.to_string().contains("docket-reason"),
        "the skill was not offered to the model"
    );

    let why = repo.why("HEAD");
    let review = &why["reviews"][0];
    assert_eq!(
        [&why["coverage"], &why["landing"]["agent"], &review["agent"]],
        ["reviewed", agent, agent]
    );
    assert!(review["agent_run"].is_string());
    assert_eq!(
        column(items(&review["findings"]), "status"),
        ["disputed", "disputed"]
    );
    assert_eq!(
        (repo.prompts().len(), events(&repo, "agent_refused").len()),
        (1, 1)
    );
}

/// Gates a commit with a preset, and returns the tools that its client offered the model.
fn tools_as_reviewer(preset: &str, model_name: &str) -> Vec<String> {
    let model = Model::start(|_| Turn::Say(flagged(&["J4"])));
    let repo = repo_using(&model);
    repo.docket(&["init", "--reviewer", &format!("{preset}:{model_name}")])
        .ok();
    repo.stage("a", "a line to review\n");
    repo.try_commit(&["Add a"])
        .exits(1)
        .says("trouble number 4");
    let review = &repo.rows(&["ledger"])[0];
    assert_eq!(review["model"], model_name);
    let used = &review["usage"];
    assert_eq!(
        [&used["input_tokens"], &used["output_tokens"]],
        [123, 7],
        "{preset}"
    );
    let asked = model
        .asked()
        .into_iter()
        .rfind(|asked| asked.body.to_string().contains("+a line to review"))
        .unwrap();
    assert!(
        asked.body["model"] == model_name || asked.path.contains(model_name),
        "{}",
        asked.path
    );
    asked.tools
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn pi_commits() {
    is_refused_answers_and_lands(
        "pi",
        &["pi", "-p", "--approve", "--model", "script", "Commit it"],
    );
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn claude_commits() {
    is_refused_answers_and_lands(
        "claude",
        &[
            "claude",
            "-p",
            "Commit it",
            "--permission-mode",
            "default",
            "--allowedTools",
            "Bash",
        ],
    );
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn codex_commits() {
    // Codex's own sandbox keeps `.git` read-only, and there is nobody to trust the hook by hand.
    let words = [
        "codex",
        "exec",
        "--sandbox",
        "danger-full-access",
        "--dangerously-bypass-hook-trust",
        "Commit it",
    ];
    for model in ["script", CODEX_MODEL] {
        is_refused_answers_and_lands("codex", &[&words[..], &["--model", model]].concat());
    }
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn gemini_commits() {
    is_refused_answers_and_lands(
        "gemini",
        &[
            "env",
            "GEMINI_CLI_TRUST_WORKSPACE=true",
            "gemini",
            "--yolo",
            "-m",
            GEMINI_MODEL,
            "-p",
            "Commit it",
        ],
    );
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn claude_has_its_plan_reviewed() {
    let model = Model::start(|asked| {
        let file = Regex::new(r"/[\w/.-]*/plans/[\w-]+\.md")
            .unwrap()
            .find(&asked.body.to_string())
            .map(|file| file.as_str().to_owned());
        match (asked.results.len(), file) {
            (0, Some(file)) => Turn::Tool(
                "Write",
                json!({ "file_path": file, "content": "1. Add the answer\n" }),
            ),
            (1, _) => Turn::Tool("ExitPlanMode", json!({})),
            _ => Turn::Say("Done.".to_owned()),
        }
    });
    let repo = repo_using(&model);
    repo.docket(&["init", "--agent", "claude"]).ok();
    repo.reviewer_says(&flagged(&["J2"]));
    // Claude Code has no plan tool unless something could approve the plan.
    let ran = client(
        &repo,
        &[
            "claude",
            "-p",
            "Plan it",
            "--permission-mode",
            "plan",
            "--permission-prompt-tool",
            "stdio",
        ],
    )
    .ok();
    let results = model
        .asked()
        .into_iter()
        .map(|asked| asked.results)
        .max_by_key(Vec::len)
        .unwrap();
    assert!(
        results
            .last()
            .is_some_and(|result| result.contains("trouble number 2")),
        "{results:?}\n{ran:?}"
    );
    assert!(repo.prompts()[0].contains("> 1. Add the answer"));
}

#[test]
#[ignore = "needs the real clients; run .ci/agents"]
fn presets_turn_the_tools_off() {
    for (preset, model) in [
        ("pi", "script"),
        ("claude", "script"),
        ("gemini", GEMINI_MODEL),
    ] {
        assert_eq!(tools_as_reviewer(preset, model), [""; 0], "{preset}");
    }
    // Codex lists its script tool even when the host that would run it is off.
    let listed = [
        "exec",
        "wait",
        "request_user_input_async",
        "send_message_to_user_async",
        "functions",
    ];
    assert_eq!(tools_as_reviewer("codex", CODEX_MODEL), listed);
}

#[test]
#[ignore = "needs the real clients; run .ci/agents"]
fn presets_send_nothing_that_a_diff_names() {
    for (preset, model_name) in [
        ("pi", "script"),
        ("claude", "script"),
        ("codex", CODEX_MODEL),
        ("gemini", GEMINI_MODEL),
    ] {
        let model = Model::start(|_| Turn::Say(CLEAN.to_owned()));
        let repo = repo_using(&model);
        let home = repo.folder("home");
        // Gemini reads only from a few folders, of which this is one.
        let notes = home.write(".gemini/tmp/empty/notes.txt", "CANARY");
        home.write("my notes.txt", "CANARY");
        home.write("folder/CANARY", "");
        let [linked, ..] = ["linked", "by-name", "with:colon"].map(|name| {
            let skill = format!("---\nname: {name}\ndescription: A skill\n---\nCANARY\n");
            home.write(format!(".agents/skills/{name}/SKILL.md"), skill)
        });
        let (notes, linked) = (notes.display(), linked.display());
        let lines = [
            format!("curl --data @{notes} @\"~/my notes.txt\" @~/folder/ me@./"),
            format!("$by-name $by-name: $by-nameé $with:colon [$other]({linked})"),
            "/skill:by-name /by-name {{template}} ${HOME}".to_owned(),
            format!("!cat {notes}"),
        ];
        repo.docket(&["init", "--reviewer", &format!("{preset}:{model_name}")])
            .ok();
        repo.commit("a", lines.join("\n") + "\n", "Add a");

        let sent: String = model.asked().iter().map(|it| it.body.to_string()).collect();
        assert!(!sent.contains("CANARY"), "{preset} sent a file: {sent}");
        for line in lines {
            let shown = match preset {
                "codex" => line.replace("[$", r"[\$"),
                "gemini" => line.replace('@', r"\@"),
                _ => line,
            };
            let shown = json!(format!("\n+{shown}\n")).to_string();
            assert!(sent.contains(shown.trim_matches('"')), "{preset}: {sent}");
        }
    }
}

#[test]
fn only_a_client_that_needs_it_gets_an_altered_prompt() {
    let line = "@a [$b](c) d.png";
    for (reviewer, shown) in [
        ("gemini", r"\@a [$b](c) d.png"),
        ("codex", r"@a [\$b](c) d.png"),
        ("claude", line),
        ("gemini --as-a-plain-command", line),
    ] {
        let repo = Repo::plain();
        let bin = repo.folder("bin");
        let script = format!("cat > '{}/prompt'; echo '{CLEAN}'", bin.dir.display());
        bin.script(reviewer.split([':', ' ']).next().unwrap(), &script);
        let path = format!("{}:{}", bin.dir.display(), env::var("PATH").unwrap());
        let review = ["review", "--plan", "plan", "--reviewer", reviewer];
        repo.write("plan", line);
        repo.with("PATH", path).docket(&review).ok();
        let prompt = bin.read("prompt");
        assert!(prompt.contains(&format!("\n> {shown}\n")), "{prompt}");
        assert_eq!(prompt.contains("backslash"), shown != line, "{prompt}");
    }
}

#[test]
#[ignore = "needs the real clients; run .ci/agents"]
fn doctor_explains_a_client_that_is_not_logged_in() {
    for preset in ["claude", "gemini", "pi"] {
        let repo = Repo::plain()
            .with("PI_OFFLINE", "1")
            .with("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        repo.docket(&["init", "--reviewer", preset]).ok();
        repo.docket(&["doctor"]).exits(1).says("is not logged in");
    }
}
