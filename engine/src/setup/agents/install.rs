//! Each agent's hook and skill, in the project's own settings folder for that agent.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

use super::settings::Settings;
use crate::error::Cause;
use crate::git::{Repo, is_executable};
use crate::setup::agents::Agent;
use crate::setup::replace::replace_file;
use crate::{Error, Result};

const EXTENSION: &str = include_str!("assets/pi.ts");
const SKILL: &str = include_str!("assets/SKILL.md");
/// In each file that is wholly ours.
const MARK: &str = "Written by `docket init";
const BINARY_IS: &str = "const DOCKET: string = ";

#[derive(Debug, Serialize)]
pub struct InstalledAgent {
    pub agent: Agent,
    pub files: Vec<PathBuf>,
    /// What the user must still do in the agent.
    pub next: &'static str,
}

/// New texts for an agent's files. Making one writes nothing, so a fault in any file stops all.
pub struct Installation {
    agent: Agent,
    files: Vec<(PathBuf, String)>,
}

fn hook_file(agent: Agent, top: &Path) -> PathBuf {
    top.join(match agent {
        Agent::Claude => ".claude/settings.json",
        Agent::Codex => ".codex/hooks.json",
        Agent::Gemini => ".gemini/settings.json",
        Agent::Pi => ".pi/extensions/docket.ts",
    })
}

fn skill_file(agent: Agent, top: &Path) -> PathBuf {
    let folder = if agent == Agent::Codex {
        ".agents".to_owned()
    } else {
        format!(".{agent}")
    };
    top.join(folder).join("skills/docket-reason/SKILL.md")
}

impl Installation {
    pub fn prepare(repo: &Repo, agent: Agent, binary: &Path) -> Result<Self> {
        let top = repo.top()?;
        let unusable = || {
            Error::file(binary, "an agent's settings cannot hold this path")
                .with_hint("move docket to a path that is UTF-8")
        };
        let binary = binary.to_str().ok_or_else(unusable)?;
        let quoted = shlex::try_quote(binary).map_err(|_| unusable())?;
        let (hook, skill) = (hook_file(agent, &top), skill_file(agent, &top));
        let text = if agent == Agent::Pi {
            require_ours(&hook)?;
            let line = |binary: &str| format!("{BINARY_IS}{};", serde_json::Value::from(binary));
            EXTENSION.replacen(&line("docket"), &line(binary), 1)
        } else {
            let settings = settings(agent, &hook, read(&hook)?.as_deref().unwrap_or("{}\n"))?;
            if settings.is_switched_off() {
                return Err(switched_off(&hook));
            }
            settings
                .add(&format!("{quoted} hook agent {agent}"))
                .map_err(|cause| broken(&hook, cause))?;
            settings.text()
        };
        require_ours(&skill)?;
        Ok(Self {
            agent,
            files: vec![
                (hook, text),
                (skill, SKILL.replacen("{binary}", &quoted, 1)),
            ],
        })
    }

    pub fn write(self) -> Result<InstalledAgent> {
        for (path, text) in &self.files {
            replace(path, text)?;
        }
        let next = match self.agent {
            Agent::Claude => "restart Claude Code if it is running",
            Agent::Codex => {
                "Codex skips the hook until you trust the project, and the hook under /hooks"
            }
            Agent::Gemini => "Gemini CLI skips the hook until you trust this folder",
            Agent::Pi => "pi skips the extension until you trust the project, or pass --approve",
        };
        Ok(InstalledAgent {
            agent: self.agent,
            files: self.files.into_iter().map(|(path, _)| path).collect(),
            next,
        })
    }
}

/// Takes every agent's hook and skill out of every worktree, and returns the files that changed.
pub fn uninstall(repo: &Repo, notes: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let worktrees = repo.git.text(&["worktree", "list", "--porcelain", "-z"])?;
    let listed = worktrees
        .split('\0')
        .filter_map(|line| line.strip_prefix("worktree "))
        .map(PathBuf::from);
    let mut changed = Vec::new();
    for top in repo.top().into_iter().chain(listed) {
        for agent in Agent::ALL {
            for path in [hook_file(agent, &top), skill_file(agent, &top)] {
                match take_out(agent, &top, &path) {
                    Ok(true) => changed.push(path),
                    Ok(false) => {}
                    Err(error) => notes.push(format!("left as it is: {error}")),
                }
            }
        }
    }
    notes.dedup();
    Ok(changed)
}

fn take_out(agent: Agent, top: &Path, path: &Path) -> Result<bool> {
    let Some(text) = read(path)? else {
        return Ok(false);
    };
    if path
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        if !text.contains(" hook agent ") {
            return Ok(false);
        }
        let settings = settings(agent, path, &text)?;
        if !settings.remove() {
            return Ok(false);
        }
        if !settings.is_empty() || path.is_symlink() {
            return replace(path, &settings.text()).map(|()| true);
        }
    } else if !text.contains(MARK) {
        return Ok(false);
    }
    fs::remove_file(path).map_err(|error| Error::file(path, error))?;
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != top);
    // Only an empty folder can be removed this way.
    folders.all(|folder| fs::remove_dir(folder).is_ok());
    Ok(true)
}

/// Whether the agent's hook is installed, but runs a binary that is gone.
pub fn is_stale(repo: &Repo, agent: Agent) -> bool {
    let binary = repo
        .top()
        .ok()
        .and_then(|top| installed_binary(agent, &hook_file(agent, &top)));
    binary.is_some_and(|binary| binary.is_ok_and(|binary| is_missing(&binary)))
}

/// Whether the agent's hook can run. `None` if it is not installed in this worktree.
pub fn check(repo: &Repo, agent: Agent) -> Option<Result<String>> {
    let path = hook_file(agent, &repo.top().ok()?);
    let shown = path.display();
    Some(installed_binary(agent, &path)?.and_then(|binary| {
        if is_missing(&binary) {
            return Err(
                Error::refused(format!("{shown} runs {binary}, which is missing"))
                    .with_hint("run `docket init`"),
            );
        }
        Ok(format!("{shown} runs Docket"))
    }))
}

fn is_missing(binary: &str) -> bool {
    binary.starts_with('/') && !is_executable(Path::new(binary))
}

fn installed_binary(agent: Agent, path: &Path) -> Option<Result<String>> {
    let text = read(path).ok()??;
    let binary = if agent == Agent::Pi {
        let literal = text.lines().find_map(|line| line.strip_prefix(BINARY_IS))?;
        serde_json::from_str(literal.trim_end().trim_end_matches(';')).ok()?
    } else {
        let settings = match settings(agent, path, text.contains(" hook agent ").then_some(&text)?)
        {
            Ok(settings) if settings.is_switched_off() => return Some(Err(switched_off(path))),
            Ok(settings) => settings,
            Err(error) => return Some(Err(error)),
        };
        shlex::split(&settings.command()?)?.into_iter().next()?
    };
    Some(Ok(binary))
}

fn settings(agent: Agent, path: &Path, text: &str) -> Result<Settings> {
    Settings::parse(agent, text).map_err(|cause| broken(path, cause))
}

fn broken(path: &Path, cause: impl Into<Cause>) -> Error {
    Error::file(path, cause).with_hint("mend the file, then try again; nothing in it was changed")
}

fn switched_off(path: &Path) -> Error {
    Error::refused(format!("{} switches all hooks off", path.display()))
        .with_hint("remove that setting, then run `docket init` again")
}

fn require_ours(path: &Path) -> Result<()> {
    match read(path)? {
        Some(text) if !text.contains(MARK) => {
            Err(Error::file(path, "Docket did not write this file")
                .with_hint("move it away, then try again"))
        }
        _ => Ok(()),
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        read => read.map(Some).map_err(|error| broken(path, error)),
    }
}

/// Writes through any link, and keeps the file's permissions.
fn replace(path: &Path, text: &str) -> Result<()> {
    let replace = || {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        fs::create_dir_all(real.parent().unwrap_or(&real))?;
        let usual = std::os::unix::fs::PermissionsExt::from_mode(0o644);
        let permissions = fs::metadata(&real).map_or(usual, |file| file.permissions());
        replace_file(&real, text.as_bytes(), permissions)
    };
    replace().map_err(|error: io::Error| {
        Error::file(path, error).with_hint("check that the folder can be written to")
    })
}
