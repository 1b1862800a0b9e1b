//! Whether each hook reaches Docket.

use std::path::PathBuf;

use super::folder::{DISPLACED, Folder, is_pre_commit, is_there, own_text};
use super::probe::{self, Probed};
use super::state::{HookStatus, State};
use super::{GATE, LAUNCHER, NAMES, home, managers, script};
use crate::Result;
use crate::git::{Repo, is_executable};

/// Reads every hook, and probes the gate.
pub fn status(repo: &Repo) -> Result<Vec<HookStatus>> {
    let folder = Folder::active(repo)?;
    let hook = |name| {
        let mut found = read(repo, &folder, name);
        if name == GATE && found.0 != State::Broken {
            found = probed(&folder, found, probe::run(repo)?);
        }
        let (state, detail) = found;
        Ok(HookStatus {
            name,
            state,
            detail,
        })
    };
    NAMES.into_iter().map(hook).collect()
}

/// Whether the gate's hook is in place. It is only read, so none of the user's hooks run.
pub fn is_active(repo: &Repo) -> Result<bool> {
    let (state, _) = read(repo, &Folder::active(repo)?, GATE);
    Ok(!matches!(state, State::Absent | State::Broken))
}

fn read(repo: &Repo, folder: &Folder, name: &str) -> (State, String) {
    let path = folder.path.join(name);
    let shown = path.display();
    let text = own_text(&path);
    let ours = script::parse(&text);
    let legacy = path.with_extension("legacy");
    let kept = folder.kept().join(name);
    // pre-commit runs the hook that it displaced, but without its input.
    if is_pre_commit(&path)
        && name != "post-rewrite"
        && let Some(displaced) = script::parse(&own_text(&legacy))
        && [&path, &legacy, &displaced.binary]
            .iter()
            .all(|file| is_executable(file))
    {
        let legacy = legacy.display();
        // The probe leaves out the earlier hook, so it would not meet this circle.
        return match is_pre_commit(&kept) && !displaced.expects_pre_commit() {
            true => (
                State::Broken,
                format!("{shown} and {legacy} call each other"),
            ),
            false => (State::Called, format!("{shown} runs {legacy}")),
        };
    }
    let caller = managers::caller(repo, folder, name);
    if ours.is_none() && caller.is_none() {
        return (State::Absent, why_absent(repo, folder, name));
    }
    if !is_executable(&path) {
        let fault = if is_there(&path) {
            "is not executable"
        } else {
            "is missing"
        };
        return (
            State::Broken,
            format!("{shown} {fault}, so git does not run it"),
        );
    }
    let binary = ours.map(|ours| ours.binary).or_else(|| launched(repo));
    if let Some(binary) = binary.filter(|binary| !is_executable(binary)) {
        return (
            State::Broken,
            format!("{shown} runs {}, which is missing", binary.display()),
        );
    }
    match caller {
        Some(caller) => match managers::fault(repo, folder, name, &caller) {
            Some(fault) => (State::Broken, fault),
            None => (State::Called, format!("{} calls Docket", caller.display())),
        },
        None if is_executable(&kept) => (
            State::Chained,
            format!("{shown} runs Docket and {}", kept.display()),
        ),
        None => (State::Installed, format!("{shown} runs Docket")),
    }
}

/// What was seen outranks what was read.
fn probed(folder: &Folder, (state, detail): (State, String), probed: Probed) -> (State, String) {
    let path = folder.path.join(GATE);
    let shown = path.display();
    match (probed, state) {
        (Probed::Refused, State::Absent) => (State::Called, format!("{shown} reaches Docket")),
        (Probed::Refused, _) => (state, detail),
        (Probed::Ignored, _) => (
            State::Broken,
            format!("{shown} runs Docket, but ignores its refusal"),
        ),
        (_, State::Absent) => (state, detail),
        (Probed::Skipped, _) => (
            State::Broken,
            format!("{shown} passed a trial message without running Docket"),
        ),
        (Probed::Stopped(words), _) => (
            State::Broken,
            format!("{shown} stopped a trial message before it reached Docket: {words}"),
        ),
    }
}

fn launched(repo: &Repo) -> Option<PathBuf> {
    script::parse(&own_text(&home(repo).join(LAUNCHER))).map(|launcher| launcher.binary)
}

fn why_absent(repo: &Repo, folder: &Folder, name: &str) -> String {
    let path = folder.path.join(name);
    let is_ours = |path: &PathBuf| script::parse(&own_text(path)).is_some();
    let mut renamed = DISPLACED.iter().map(|suffix| path.with_extension(suffix));
    if let Some(renamed) = renamed.find(is_ours) {
        return format!(
            "another tool renamed Docket's hook to {}",
            renamed.display()
        );
    }
    let setting = repo
        .config()
        .ok()
        .and_then(|config| config.get("core.hooksPath"));
    match setting {
        Some(setting) => {
            format!("core.hooksPath is `{setting}`, and no {name} hook there calls Docket")
        }
        None if is_there(&path) => format!("{} does not call Docket", path.display()),
        None => format!("there is no {}", path.display()),
    }
}
