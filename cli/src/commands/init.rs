use docket_engine::internal::agents::Agent;
use docket_engine::internal::agents::install::{self, Installation};
use docket_engine::internal::doctor::git_version;
use docket_engine::internal::hooks::{self, State};
use docket_engine::internal::{Preset, Reviewer, TeamFile, mask, team};
use docket_engine::internal::{When, hooks::push::Duty};
use docket_engine::{Error, Result};
use serde_json::json;

use crate::args::Jobs;
use crate::context::{Context, Exit};
use crate::say;
use crate::ui::{self, good};

/// Gate this repository's commits
///
/// Existing hooks keep running. If the hooks are shared, tracked or run by a manager, this prints
/// the lines to add and exits 1; run it again once they are there. Running it twice is harmless.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket init
  docket init --reviewer claude:sonnet --agent claude
  docket init --reviewer 'my-model-client --quiet' --name team-review")]
pub struct Args {
    /// builtin, a preset (claude, codex, gemini, pi or llm, with :MODEL if you like), a server (openai:MODEL, anthropic:MODEL or ollama:MODEL), or a command
    #[arg(long)]
    reviewer: Option<String>,

    /// What the record and the policy call the command in --reviewer
    #[arg(long, requires = "reviewer")]
    name: Option<String>,

    /// Also gate this coding agent's tool calls, and give it the MCP server, the briefing and the skill: claude, codex, gemini or pi
    #[arg(long, value_delimiter = ',')]
    agent: Vec<Agent>,

    /// Where to wait for reviews. With push, a commit lands at once and is reviewed in the background
    #[arg(long, value_parser = ["commit", "push"])]
    when: Option<String>,

    #[command(flatten)]
    parallel: Jobs,

    /// Also run `docket sync` before each push; it never stops one
    #[arg(long)]
    sync_on_push: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let repo = docket.repo()?;
    git_version(repo)?;
    let file = team::committed(repo, "HEAD").unwrap_or_else(|error| {
        context.progress.warn(&error.to_string());
        TeamFile::default()
    });
    let chosen = match args.reviewer {
        None => team::suggested_reviewer(repo, &file)?,
        chosen => chosen,
    };
    let mut reviewer = Reviewer::configured(repo.config()?, chosen.as_deref())?;
    let command = args.name.map(|name| reviewer.call(&name)).transpose()?;
    let binary = std::env::current_exe()
        .map_err(|error| Error::caused_by(error).at("cannot find this program"))?;
    // An agent whose hook has lost its binary is pointed at this one, as git's hooks are.
    let is_wanted = |agent: &Agent| args.agent.contains(agent) || install::is_stale(repo, *agent);
    let agents = Agent::ALL
        .into_iter()
        .filter(is_wanted)
        .map(|agent| Installation::prepare(repo, agent, &binary));
    let agents = agents.collect::<Result<Vec<_>>>()?;
    // It is set first, so that it need not be typed again after a hook manager's lines are added.
    let set = |key: &str, value: &str| {
        repo.git.run(&[
            "config",
            "--local",
            "--replace-all",
            "--",
            key,
            value.trim(),
        ])
    };
    if let Some(command) = &command {
        set(&format!("docket.{}.command", reviewer.name), command)?;
        set("docket.reviewer", &reviewer.name)?;
    } else if let Some(name) = &chosen {
        set("docket.reviewer", name)?;
    }
    let preset = Preset::named(&reviewer.name).filter(|_| command.is_none());
    if let Some((key, folders)) = preset.and_then(|(preset, _)| preset.whereabouts()) {
        set(&key, &folders)?;
    }
    let installed = hooks::install(repo, &binary)?;
    let agents = agents
        .into_iter()
        .map(Installation::write)
        .collect::<Result<Vec<_>>>()?;

    if let Some(jobs) = args.parallel.jobs {
        set("docket.jobs", &jobs.to_string())?;
    }
    let when = match args.when.as_deref() {
        Some("push") => When::Push,
        Some(_) => When::Commit,
        None => When::of(repo.config()?)?,
    };
    // The gate leaves the commit only once it is at the push.
    if when == When::Push {
        hooks::push::install(repo, Duty::Gate)?;
    }
    args.when
        .iter()
        .try_for_each(|when| set("docket.when", when).map(drop))?;
    if args.sync_on_push {
        hooks::push::install(repo, Duty::Sync)?;
    }

    let (name, config) = (mask(&reviewer.name), repo.config()?);
    let presets: Vec<_> = Preset::found(config).map(Preset::usage).collect();
    let result = json!({
        "ok": true,
        "when": when,
        "reviewer": name,
        "presets_found": presets,
        "hooks": installed.hooks,
        "agents": agents,
        "notes": installed.notes,
    });
    context.result(&result, |text| {
        say!(
            text,
            good("The gate is running"),
            ", with the reviewer ",
            &name
        );
        for hook in installed
            .hooks
            .iter()
            .filter(|hook| hook.state == State::Chained)
        {
            text.say(format!("Your {} hook still runs.", hook.name));
        }
        if when == When::Push {
            text.say("Commits land at once, and are reviewed in the background. `git push` waits for that.");
        }
        if args.sync_on_push {
            text.say("Each push also syncs the log.");
        }
        for agent in &agents {
            text.say(format!("Set up for {}: {}.", agent.agent, agent.next));
            agent
                .files
                .iter()
                .for_each(|file| say!(text, "  ", file.display()));
        }
    });
    context.out.flush();
    installed
        .notes
        .iter()
        .for_each(|note| context.progress.warn(note));
    file.warnings().for_each(|it| context.progress.warn(&it));
    if let Some(objection) = team::objection(&docket, &file, &reviewer)? {
        context.progress.warn(&objection.to_string());
        objection.hint().into_iter().for_each(ui::hint);
    }
    match preset.and_then(|(preset, _)| preset.lack(config)) {
        Some(lack) => context
            .progress
            .warn(&format!("{lack}, so commits will be unreviewed")),
        None if !reviewer.is_builtin() => {
            ui::hint("`docket doctor` tries the reviewer on a tiny diff")
        }
        None => suggest(&presets),
    }
    Ok(Exit::Done)
}

fn suggest(presets: &[String]) {
    let choices: String = presets
        .iter()
        .map(|preset| format!("\n  docket init --reviewer {preset}"))
        .collect();
    if !choices.is_empty() {
        ui::hint(&format!(
            "builtin uses rules only. For a model's review, these are at hand:{choices}"
        ));
    }
}
