//! Each agent's hook, MCP server and skill, in the project's own settings for that agent.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::Serialize;

use super::claude;
use super::codex::CodexConfig;
use super::settings::Settings;
use crate::error::Cause;
use crate::git::{Repo, is_executable};
use crate::setup::agents::Agent;
use crate::setup::hooks::worktrees;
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

/// Claude Code reads the first only when it starts at the top. It runs a hook that both have once.
fn second_hook_file(repo: &Repo, agent: Agent, top: &Path) -> Option<PathBuf> {
    (agent == Agent::Claude).then(|| claude::local_file(repo, top))
}

/// `None` if the hook's file registers the MCP server too.
fn server_file(agent: Agent, top: &Path) -> Option<PathBuf> {
    match agent {
        Agent::Claude => Some(top.join(".mcp.json")),
        Agent::Codex => Some(top.join(".codex/config.toml")),
        Agent::Gemini | Agent::Pi => None,
    }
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
        let with_hook = |path: &Path| {
            let settings = settings(agent, path, read(path)?.as_deref().unwrap_or("{}\n"))?;
            require_working(&settings, path)?;
            let added = settings.add(&format!("{quoted} hook agent {agent}"));
            (added.map(|()| settings.text())).map_err(|cause| broken(path, cause))
        };
        let mut text = if agent == Agent::Pi {
            require_ours(&hook)?;
            let line = |binary: &str| format!("{BINARY_IS}{};", serde_json::Value::from(binary));
            EXTENSION.replacen(&line("docket"), &line(binary), 1)
        } else {
            with_hook(&hook)?
        };
        require_ours(&skill)?;
        let mut files = vec![(skill, SKILL.replacen("{binary}", &quoted, 1))];
        if let Some(path) = server_file(agent, &top) {
            let text = with_server(agent, &path, read(&path)?.as_deref(), binary)?;
            files.insert(0, (path, text));
        } else if agent != Agent::Pi {
            text = with_server(agent, &hook, Some(&text), binary)?;
        }
        if let Some(path) = second_hook_file(repo, agent, &top) {
            require_claude_hooks(repo, &top)?;
            files.insert(0, (path.clone(), with_hook(&path)?));
        }
        files.insert(0, (hook, text));
        Ok(Self { agent, files })
    }

    pub fn write(self) -> Result<InstalledAgent> {
        for (path, text) in &self.files {
            replace(path, text)?;
        }
        let next = match self.agent {
            Agent::Claude => {
                "restart Claude Code if it is running, and approve the MCP server `docket`"
            }
            Agent::Codex => {
                "Codex skips all this until you trust the project, and the hooks under /hooks"
            }
            Agent::Gemini => "Gemini CLI skips all this until you trust this folder",
            Agent::Pi => "pi skips the extension until you trust the project, or pass --approve",
        };
        Ok(InstalledAgent {
            agent: self.agent,
            files: self.files.into_iter().map(|(path, _)| path).collect(),
            next,
        })
    }
}

fn with_server(agent: Agent, path: &Path, text: Option<&str>, binary: &str) -> Result<String> {
    let added = if agent == Agent::Codex {
        let mut config = codex_config(path, text.unwrap_or_default())?;
        config.add_server(binary).map(|()| config.text())
    } else {
        let settings = settings(agent, path, text.unwrap_or("{}\n"))?;
        settings.add_server(binary).map(|()| settings.text())
    };
    added.map_err(|cause| broken(path, cause))
}

/// Takes every agent's hook, server and skill out of every worktree, and returns the files that changed.
pub fn uninstall(repo: &Repo, notes: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let mut changed = Vec::new();
    for top in repo.top().into_iter().chain(worktrees::tops(repo)?) {
        for agent in Agent::ALL {
            let files = [hook_file(agent, &top), skill_file(agent, &top)];
            let local = (agent == Agent::Claude).then(|| top.join(claude::LOCAL));
            for path in files
                .into_iter()
                .chain(local)
                .chain(server_file(agent, &top))
            {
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
    // Another's file is not parsed, so that a fault in it is not reported as ours.
    let has_entry = text.contains(" hook agent ") || text.contains("--agent");
    let (rest, is_empty) = match path.extension().and_then(|ending| ending.to_str()) {
        Some("json") if has_entry => {
            let settings = settings(agent, path, &text)?;
            (
                settings.remove().then(|| settings.text()),
                settings.is_empty(),
            )
        }
        Some("toml") if has_entry => {
            let mut config = codex_config(path, &text)?;
            (
                config.remove().then(|| config.text()),
                config.text().is_empty(),
            )
        }
        Some("md" | "ts") if text.contains(MARK) => return delete(top, path),
        _ => return Ok(false),
    };
    match rest {
        None => Ok(false),
        Some(_) if is_empty && !path.is_symlink() => delete(top, path),
        Some(rest) => replace(path, &rest).map(|()| true),
    }
}

fn delete(top: &Path, path: &Path) -> Result<bool> {
    fs::remove_file(path).map_err(|error| Error::file(path, error))?;
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != top);
    // Only an empty folder can be removed this way.
    folders.all(|folder| fs::remove_dir(folder).is_ok());
    Ok(true)
}

/// Whether the agent's hook is installed, but it or the server runs a binary that is gone.
pub fn is_stale(repo: &Repo, agent: Agent) -> bool {
    let binaries = repo.top().and_then(|top| {
        let hooks = installed_hooks(repo, agent, &top)?;
        let server = installed_server(agent, &top).ok().flatten();
        Ok([
            Vec::from_iter(server.filter(|it| is_absolute(it) && !hooks.is_empty())),
            hooks,
        ]
        .concat())
    });
    binaries.is_ok_and(|all| all.iter().any(|(_, binary)| is_missing(binary)))
}

/// Whether the agent's hook and server can run. `None` if no hook is installed for this worktree.
pub fn check(repo: &Repo, agent: Agent) -> Option<Result<String>> {
    let top = repo.top().ok()?;
    let check = |hooks: Vec<(PathBuf, String)>| {
        let server = installed_server(agent, &top)?;
        for (path, binary) in hooks
            .iter()
            .chain(server.iter().filter(|it| is_absolute(it)))
        {
            if is_missing(binary) {
                let fault = format!("{} runs {binary}, which is missing", path.display());
                return Err(Error::refused(fault).with_hint("run `docket init`"));
            }
        }
        let files = Vec::from_iter(hooks.into_iter().map(|(path, _)| path));
        let Some(shown) = files.first().map(|path| path.display()) else {
            return Ok(None);
        };
        let mut found = match server {
            Some(_) => format!("{shown} runs Docket, and the MCP server is registered"),
            None => {
                format!("{shown} runs Docket; `docket init --agent {agent}` adds the MCP server")
            }
        };
        if agent == Agent::Claude {
            require_claude_hooks(repo, &top)?;
            if !claude::ask_about(&top, &files)? {
                found += "\nwarning: `claude doctor` gave no answer, so the other settings are unchecked";
            }
            if !files.contains(&claude::local_file(repo, &top)) {
                found += "\nwarning: Claude Code started in a subfolder skips it; run `docket init --agent claude`";
            }
        }
        Ok(Some(found))
    };
    match installed_hooks(repo, agent, &top) {
        Ok(hooks) if hooks.is_empty() => None,
        hooks => hooks.and_then(check).transpose(),
    }
}

/// Each file that has the hook, and the binary that it names.
fn installed_hooks(repo: &Repo, agent: Agent, top: &Path) -> Result<Vec<(PathBuf, String)>> {
    let files = [hook_file(agent, top)]
        .into_iter()
        .chain(second_hook_file(repo, agent, top));
    let hook = |path: PathBuf| Some(installed_binary(agent, &path)?.map(|binary| (path, binary)));
    files.filter_map(hook).collect()
}

fn require_claude_hooks(repo: &Repo, top: &Path) -> Result<()> {
    claude::switched_off_by(repo, top).map_or(Ok(()), |path| Err(switched_off(&path)))
}

/// Fails unless the agent will load these settings, and call the hook in them.
fn require_working(settings: &Settings, path: &Path) -> Result<()> {
    (settings.require_readable()).map_err(|cause| broken(path, cause))?;
    if settings.is_switched_off() {
        return Err(switched_off(path));
    } else if settings.command().is_some() && !settings.gates_shell() {
        let fault = format!(
            "Docket's hook in {} cannot stop a shell command",
            path.display()
        );
        return Err(Error::refused(fault)
            .with_hint("take that hook out of the file, then run `docket init --agent` again"));
    }
    Ok(())
}

/// The file that registers the MCP server, and the binary that it names.
fn installed_server(agent: Agent, top: &Path) -> Result<Option<(PathBuf, String)>> {
    let path = server_file(agent, top).unwrap_or_else(|| hook_file(agent, top));
    let Some(text) = read(&path)? else {
        return Ok(None);
    };
    let binary = match agent {
        Agent::Codex => codex_config(&path, &text)?.server(),
        Agent::Pi if text.contains("registerMcpServer") => {
            installed_binary(agent, &path).transpose()?
        }
        Agent::Pi => None,
        Agent::Claude | Agent::Gemini => settings(agent, &path, &text)?.server(),
    };
    Ok(binary.map(|binary| (path, binary)))
}

/// A server that is not named so is the user's own entry, and gates nothing.
fn is_absolute((_, binary): &(PathBuf, String)) -> bool {
    binary.starts_with('/')
}

fn is_missing(binary: &str) -> bool {
    // Any other word may be the shell's to expand.
    let is_bare = binary
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let folders = env::var_os("PATH").unwrap_or_default();
    (is_bare || binary.starts_with('/'))
        && !env::split_paths(&folders).any(|it| is_executable(&it.join(binary)))
}

fn installed_binary(agent: Agent, path: &Path) -> Option<Result<String>> {
    let text = read(path).ok()??;
    let binary = if agent == Agent::Pi {
        let literal = text.lines().find_map(|line| line.strip_prefix(BINARY_IS))?;
        serde_json::from_str(literal.trim_end().trim_end_matches(';')).ok()?
    } else {
        let settings = settings(agent, path, text.contains(" hook agent ").then_some(&text)?);
        let settings = match settings.and_then(|it| require_working(&it, path).map(|()| it)) {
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

fn codex_config(path: &Path, text: &str) -> Result<CodexConfig> {
    CodexConfig::parse(text).map_err(|cause| broken(path, cause))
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
