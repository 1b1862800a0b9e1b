use docket_engine::Result;
use docket_engine::internal::{Repo, TeamFile, questions, team};
use serde_json::{Value, json};

use crate::context::{Context, Exit};
use crate::say;
use crate::ui::{self, Text, bold, dim, plain};

/// Show the team's policy, or what it demands of a change to some paths and why
///
/// It reads the committed .docket.toml, which is the one that judges your next commit.
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  docket policy
  docket policy auth/login.py
  docket policy init"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    /// Files, which need not exist yet
    #[arg(value_name = "PATH")]
    paths: Vec<String>,

    /// Read the file of this commit or branch
    #[arg(long, value_name = "REV")]
    at: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a commented policy to .docket.toml, for you to edit and commit
    #[command(after_help = "Example:\n  docket policy init")]
    Init,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let repo = docket.repo()?;
    if let Some(Command::Init) = args.command {
        let path = team::write_starter(repo)?;
        return Ok(
            context.result(&json!({ "file": path.to_string_lossy() }), |text| {
                say!(
                    text,
                    "Wrote a policy to ",
                    path.display(),
                    ". Edit it, and commit it."
                );
                text.say(
                    "Have everyone upgrade Docket first: an older release cannot enforce a policy.",
                );
            }),
        );
    }
    args.at
        .iter()
        .try_for_each(|at| repo.objects.require_commit(at).map(drop))?;
    let file = team::committed(repo, args.at.as_deref().unwrap_or("HEAD"))?;
    let on_disk = args
        .at
        .is_none()
        .then(|| team::in_worktree(repo))
        .transpose()?
        .flatten();
    on_disk
        .as_ref()
        .unwrap_or(&file)
        .warnings()
        .for_each(|it| context.progress.warn(&it));
    let paths = Vec::from_iter(args.paths.iter().map(|typed| applying(repo, &file, typed)));
    let rules = Vec::from_iter(file.rules.iter().filter(|it| it.paths.is_some()));
    let result = json!({ "policy": file.policy, "rules": rules, "paths": paths });
    context.result(&result, |text| {
        if !file.has_policy() {
            text.say("There is no policy, so any completed review counts. `docket policy init` writes one.");
        }
        if paths.is_empty() {
            demands(text, &keys(&file, None));
            asked(text, &json!(Vec::from_iter(file.questions.iter().map(question))));
        }
        for path in &paths {
            say!(text, bold(path["path"].as_str().unwrap_or_default()));
            demands(text, path["demands"].as_array().map_or(&[], Vec::as_slice));
            text.say(if path["read"] == true { "  The reviewer is shown it." } else { "  The reviewer is told of it, but not shown it." });
            asked(text, &path["questions"]);
        }
    });
    context.out.flush();
    if on_disk.is_some_and(|it| it != file) {
        ui::hint("the .docket.toml on disk differs, and takes effect once it is committed");
    }
    Ok(Exit::Done)
}

fn applying(repo: &Repo, file: &TeamFile, typed: &str) -> Value {
    let path = repo.path_from_top(typed);
    // A folder stands for a file in it.
    let is_folder = typed.ends_with('/') || repo.git.dir().join(typed).is_dir();
    let sample = if is_folder {
        format!("{path}/file")
    } else {
        path.clone()
    };
    let sample = sample.trim_start_matches('/');
    let asked = Vec::from_iter(
        questions::for_paths(&file.questions, &[sample])
            .iter()
            .map(question),
    );
    let approvals = file
        .rules_for(&[sample])
        .iter()
        .map(|it| it.approvals)
        .max()
        .unwrap_or(0);
    json!({ "path": path, "read": !file.hides(sample), "approvals": approvals, "demands": keys(file, Some(sample)), "questions": asked })
}

/// Each key that is set, in the policy and in the rules for a path or in all.
fn keys(file: &TeamFile, path: Option<&str>) -> Vec<Value> {
    let rules = path.map_or_else(
        || file.rules.iter().collect(),
        |path| file.rules_for(&[path]),
    );
    let mut found = Vec::new();
    for rule in rules {
        let (from, table) = (
            rule.name(),
            if rule.paths.is_some() {
                json!(rule)
            } else {
                json!(file.policy)
            },
        );
        for (key, value) in table.as_object().into_iter().flatten() {
            let is_unset =
                value.is_null() || *value == 0 || (*value == json!([]) && key != "waivers");
            found.extend(
                (!is_unset && key != "paths")
                    .then(|| json!({ "key": key, "value": value, "from": from })),
            );
        }
    }
    found
}

fn question(it: &questions::Question) -> Value {
    json!({ "id": it.id, "text": it.text, "paths": it.paths })
}

fn demands(text: &mut Text, keys: &[Value]) {
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let row = |it: &Value| {
        vec![
            plain(format!("{} = {}", word(&it["key"]), it["value"])),
            dim(format!("from {}", word(&it["from"]))),
        ]
    };
    text.table("  ", keys.iter().map(row).collect());
}

fn asked(text: &mut Text, questions: &Value) {
    for it in questions.as_array().into_iter().flatten() {
        let only = it["paths"]
            .as_array()
            .map(|_| format!("  for {}", it["paths"]));
        let [id, words] = ["id", "text"].map(|key| it[key].as_str().unwrap_or_default());
        say!(text, "  ", id, " ", words, dim(only.unwrap_or_default()));
    }
}
