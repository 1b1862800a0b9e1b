//! Claude Code merges several settings files, and drops any that it finds fault with.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::Value;

use crate::git::Repo;
use crate::{Error, Result};

pub const LOCAL: &str = ".claude/settings.local.json";
const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};
const ANSWER_TIME_MAX: Duration = Duration::from_secs(20);

/// The one file of a project that Claude Code loads in every folder of every worktree.
pub fn local_file(repo: &Repo, top: &Path) -> PathBuf {
    let main = (repo.common_dir.parent()).filter(|_| repo.common_dir.ends_with(".git"));
    main.unwrap_or(top).join(LOCAL)
}

/// The file whose setting stops the project's hooks, if one does.
pub fn switched_off_by(repo: &Repo, top: &Path) -> Option<PathBuf> {
    let user = env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let user = user.or_else(|| Some(env::home_dir()?.join(".claude")));
    let own = (user.into_iter().chain([top.join(".claude")]))
        .map(|folder| folder.join("settings.json"))
        .chain([top.join(LOCAL), local_file(repo, top)]);
    let parts = fs::read_dir(Path::new(MANAGED).join("managed-settings.d"));
    let mut managed = Vec::from_iter(parts.into_iter().flatten().flatten().map(|it| it.path()));
    managed.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    managed.sort();
    managed.insert(0, Path::new(MANAGED).join("managed-settings.json"));
    last_to_set("allowManagedHooksOnly", managed.iter().cloned())
        .or_else(|| last_to_set("disableAllHooks", own.chain(managed)))
}

/// Later files outrank earlier ones, so the last that has the flag decides.
fn last_to_set(flag: &str, files: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    let said = files.filter_map(|path| {
        let text = fs::read_to_string(&path).ok()?;
        let settings: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        Some((settings.get(flag)?.as_bool()?, path))
    });
    said.last().and_then(|(is_on, path)| is_on.then_some(path))
}

/// Only Claude Code knows what each of its settings may hold. Says whether it could be asked.
pub fn ask_about(top: &Path, files: &[PathBuf]) -> Result<bool> {
    let Some(report) = report(top) else {
        return Ok(false);
    };
    match fatal_fault(&report, files) {
        Some(fault) => Err(Error::refused(format!("Claude Code does not load {fault}"))
            .with_hint("mend that setting; `claude doctor` lists each fault")),
        None => Ok(true),
    }
}

/// `claude doctor` runs no hook, server or model.
fn report(top: &Path) -> Option<String> {
    let output = tempfile::NamedTempFile::new().ok()?;
    let mut child = std::process::Command::new("claude")
        .arg("doctor")
        .current_dir(top)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .stdin(Stdio::null())
        .stdout(output.reopen().ok()?)
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let started = Instant::now();
    while child.try_wait().ok()?.is_none() {
        if started.elapsed() > ANSWER_TIME_MAX {
            let _ = child.kill().and_then(|()| child.wait());
            return None;
        }
        thread::sleep(Duration::from_millis(20));
    }
    (fs::read_to_string(output.path()).ok()).filter(|report| report.contains("Claude Code"))
}

/// Some faults cost only the entry that has them, and the report then says so.
pub(crate) fn fatal_fault<'a>(report: &'a str, files: &[PathBuf]) -> Option<&'a str> {
    let is_ours = |fault: &&str| {
        files
            .iter()
            .any(|it| fault.starts_with(&*it.to_string_lossy()))
    };
    let is_fatal = |fault: &&str| {
        !["was skipped", "was removed", "was ignored", "entry ignored"]
            .iter()
            .any(|it| fault.contains(it))
    };
    let faults = report.lines().filter_map(|line| line.strip_prefix("- "));
    faults.filter(is_ours).find(is_fatal)
}
