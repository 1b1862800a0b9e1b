//! Hooks that belong to the user or to a hook manager: who calls Docket, and what to add.

use std::fs;
use std::path::{Path, PathBuf};

use super::calls::{calls, ends_before};
use super::folder::{Folder, is_pre_commit, is_there, own_text, text};
use super::probe::{self, Probed};
use super::state::{HookStatus, State};
use super::{GATE, HOME, LAUNCHER, home, script};
use crate::Result;
use crate::git::{Repo, is_executable};

const REWRITE: &str = "post-rewrite";
const PRE_COMMIT_FILES: [&str; 3] = [
    "prek.toml",
    ".pre-commit-config.yaml",
    ".pre-commit-config.yml",
];

/// Whose file decides what a hook does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manager {
    Husky,
    Lefthook,
    Plain,
}

/// Whether `init` must leave a hook alone though its folder is private.
pub fn is_left_to_user(repo: &Repo, folder: &Folder, name: &str) -> Result<bool> {
    // Lefthook writes its hooks anew whenever its settings change, and would drop ours.
    if manager(folder, name) == Manager::Lefthook {
        return Ok(true);
    }
    let is_called = caller(repo, folder, name)
        .is_some_and(|caller| fault(repo, folder, name, &caller).is_none());
    Ok(is_called
        && is_executable(&folder.path.join(name))
        && (name != GATE || probe::run(repo)? == Probed::Refused))
}

/// The user's file that has a line calling Docket for this hook.
pub fn caller(repo: &Repo, folder: &Folder, name: &str) -> Option<PathBuf> {
    let hook = folder.path.join(name);
    if script::parse(&fs::read(&hook).unwrap_or_default()).is_some() {
        return None;
    }
    let files = match manager(folder, name) {
        Manager::Husky => vec![folder.path.with_file_name(name)],
        Manager::Lefthook => lefthook_files(repo),
        Manager::Plain if is_pre_commit(&hook) => {
            let top = repo.top().ok()?;
            PRE_COMMIT_FILES.map(|file| top.join(file)).into()
        }
        Manager::Plain => vec![hook],
    };
    files.into_iter().find(|file| calls(&text(file), name))
}

/// The file that holds the user's lines for a hook, where that is a script.
pub fn script_of(folder: &Folder, name: &str) -> PathBuf {
    match manager(folder, name) {
        Manager::Husky => folder.path.with_file_name(name),
        _ => folder.path.join(name),
    }
}

/// Why a line that calls Docket would have no effect, as far as reading can tell.
pub fn fault(repo: &Repo, folder: &Folder, name: &str, caller: &Path) -> Option<String> {
    let (lines, shown) = (text(caller), caller.display());
    if lines.contains(HOME) && own_text(&home(repo).join(LAUNCHER)).is_empty() {
        return Some(format!(
            "{shown} calls Docket only once `docket init` has run here"
        ));
    }
    match manager(folder, name) {
        Manager::Lefthook if name == REWRITE && !lines.contains("use_stdin") => {
            Some(format!("{shown} lacks `use_stdin: true` for {name}"))
        }
        Manager::Lefthook => lefthook_files(repo).iter().find_map(|file| {
            let line = condition(&text(file), name)?.to_owned();
            Some(format!("`{line}` in {} skips all of {name} at times; move it under the commands that it is for", file.display()))
        }),
        _ if is_pre_commit(&folder.path.join(name)) => {
            (name == REWRITE).then(|| format!("pre-commit does not pass on the input of {name}"))
        }
        _ => ends_before(&lines, name).then(|| format!("{shown} ends before the line that calls Docket")),
    }
}

/// The line by which lefthook's YAML makes a whole hook depend on something.
pub fn condition<'a>(settings: &'a str, name: &str) -> Option<&'a str> {
    let lines = settings
        .lines()
        .filter(|it| !it.trim().is_empty() && !it.trim().starts_with('#'));
    let below = lines
        .skip_while(|it| !it.starts_with(&format!("{name}:")))
        .skip(1);
    let mut block = below.take_while(|it| it.starts_with(' ')).peekable();
    let depth = block.peek()?.find(|it| it != ' ')?;
    let mut keys = block.filter_map(|it| it.get(depth..)).map(str::trim_end);
    let never_skips = |value: &str| {
        let value = value.split(" #").next().unwrap_or_default();
        matches!(value.trim(), "false" | "[]")
    };
    keys.find(|it| {
        it.starts_with("only:") || it.strip_prefix("skip:").is_some_and(|it| !never_skips(it))
    })
}

/// What the user must do for these hooks to run.
pub fn instructions(repo: &Repo, folder: &Folder, broken: &[&HookStatus]) -> String {
    if folder.path.exists() && !folder.path.is_dir() {
        return "core.hooksPath switches every hook off; unset it, then run `docket init` again"
            .to_owned();
    }
    let mut steps = Vec::new();
    let mut lefthook = String::new();
    for hook in broken {
        let (name, path) = (hook.name, folder.path.join(hook.name));
        if hook.state == State::Broken {
            steps.push(format!("Mend this: {}", hook.detail));
            continue;
        }
        let call = shell_line(name);
        match manager(folder, name) {
            Manager::Lefthook => lefthook += &lefthook_lines(name),
            Manager::Husky => {
                let file = folder.path.with_file_name(name);
                steps.push(format!(
                    "Add to {}, {}:\n{call}",
                    file.display(),
                    where_to_add(name)
                ));
            }
            Manager::Plain if is_there(&path) => {
                // At the end of a script, our line would hide the failure of the one before.
                let guard = if name == GATE {
                    "[ $? -eq 0 ] || exit 1\n"
                } else {
                    ""
                };
                let mode = if is_executable(&path) {
                    ""
                } else {
                    " (and make it executable)"
                };
                steps.push(format!(
                    "Add to {}{mode}, {}:\n{guard}{call}",
                    path.display(),
                    where_to_add(name)
                ));
            }
            Manager::Plain => steps.push(format!(
                "Create {}, executable:\n#!/bin/sh\n{call}",
                path.display()
            )),
        }
    }
    if !lefthook.is_empty() {
        let file = repo.top().unwrap_or_default().join("lefthook-local.yml");
        steps.push(format!(
            "Add to {}:\n{}",
            file.display(),
            lefthook.trim_end()
        ));
    }
    format!(
        "Docket does not edit hooks that are shared, tracked or managed. Do this, then run `docket init` again.\n\n{}",
        steps.join("\n\n")
    )
}

/// Husky takes over `core.hooksPath` at the next `npm install`, and has no hooks in a new worktree.
pub fn warning(repo: &Repo, folder: &Folder) -> Option<String> {
    if manager(folder, GATE) == Manager::Husky {
        return Some(
            "under husky, a new worktree runs no hooks until husky is installed in it".to_owned(),
        );
    }
    (folder.is_private && repo.top().ok()?.join(".husky").is_dir()).then(|| {
        "this project uses husky, which will switch these hooks off when it is installed; run `docket init` again then"
            .to_owned()
    })
}

fn manager(folder: &Folder, name: &str) -> Manager {
    let is_husky = folder.path.ends_with("_")
        && (folder.path.join("h").exists() || folder.path.ends_with(".husky/_"));
    if is_husky {
        Manager::Husky
    } else if text(&folder.path.join(name)).contains("call_lefthook") {
        Manager::Lefthook
    } else {
        Manager::Plain
    }
}

fn where_to_add(name: &str) -> &'static str {
    match name {
        GATE => "at the end, but before any `exit` or `exec`",
        REWRITE => "before anything that reads its input or exits",
        _ => "at the start",
    }
}

/// Does nothing where `docket init` has not run, so it is safe in a file that others share.
fn call(name: &str, args: &str) -> String {
    format!(
        r#"docket="$(git rev-parse --git-common-dir)/{HOME}/{LAUNCHER}"; [ ! -e "$docket" ] || "$docket" hook {name}{args}"#
    )
}

fn shell_line(name: &str) -> String {
    if name == REWRITE {
        // The rest of the script gets the input too, through a here-document.
        let call = call(name, " \"$@\" <<EOF");
        return format!("rewritten=$(cat); {call}\n$rewritten\nEOF\nexec <<EOF\n$rewritten\nEOF");
    }
    call(
        name,
        if name == GATE {
            " \"$@\" || exit"
        } else {
            " \"$@\""
        },
    )
}

fn lefthook_lines(name: &str) -> String {
    let args = if name == GATE { " \"{1}\"" } else { " {0}" };
    let stdin = if name == REWRITE {
        "      use_stdin: true\n"
    } else {
        ""
    };
    format!(
        "{name}:\n  commands:\n    zz-docket:\n      run: '{}'\n{stdin}",
        call(name, args)
    )
}

fn lefthook_files(repo: &Repo) -> Vec<PathBuf> {
    let top = repo.top().unwrap_or_default();
    let entries = [top.join(".config"), top]
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let is_settings = |name: &str| name.trim_start_matches('.').starts_with("lefthook");
    entries
        .filter(|entry| is_settings(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}
