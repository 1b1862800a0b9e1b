//! What the team's file means for this clone.

use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use crate::git::Repo;
use crate::review::Reviewer;
use crate::review::policy::{InForce, TeamFile, file_in, file_name};
use crate::review::questions::{QUESTIONS_BYTES_MAX, QUESTIONS_FILE};
use crate::review::reviewer::Preset;
use crate::text::mask;
use crate::{Docket, Error, Result};

const STARTER: &str = include_str!("starter.toml");

/// The file that judges a commit made on top of `revision`, unless it is broken.
pub fn committed(repo: &Repo, revision: &str) -> Result<TeamFile> {
    let Some(commit) = repo.objects.commit(revision)? else {
        return Ok(TeamFile::default());
    };
    let file = file_in(repo, &file_name(&commit.id))?.transpose();
    let file = InForce::read(repo, &commit.id)?.broken.map_or(file, Err);
    let file = file.map_err(|cause| broken(&format!("in {revision}"), &cause))?;
    Ok(Arc::unwrap_or_clone(file.unwrap_or_default()))
}

/// The file on disk, which will judge later commits.
pub fn in_worktree(repo: &Repo) -> Result<Option<TeamFile>> {
    let read = || {
        let (file, mut bytes) = (
            fs::File::open(repo.top().ok()?.join(QUESTIONS_FILE)).ok()?,
            Vec::new(),
        );
        file.take(QUESTIONS_BYTES_MAX as u64 + 1)
            .read_to_end(&mut bytes)
            .ok()?;
        Some(TeamFile::parse(&bytes))
    };
    read()
        .transpose()
        .map_err(|cause| broken("in the worktree", &cause))
}

fn broken(place: &str, cause: &str) -> Error {
    Error::input(format!("{QUESTIONS_FILE} is broken {place}: {cause}"))
        .with_hint(format!("commit a mended {QUESTIONS_FILE}, or remove it"))
}

/// The reviewer that the policy picks for a clone which has chosen none, or none that counts.
pub fn suggested_reviewer(repo: &Repo, file: &TeamFile) -> Result<Option<String>> {
    let (config, Some(rule)) = (repo.config()?, file.rules_for(&[]).pop()) else {
        return Ok(None);
    };
    let is_own_choice = || {
        repo.git
            .run(&["config", "--local", "docket.reviewer"])
            .is_ok()
    };
    let stays = config
        .get("docket.reviewer")
        .is_some_and(|name| rule.takes_reviewer(name.trim()) || is_own_choice());
    let is_preset = |name: &&String| {
        Preset::named(name).is_some_and(|(preset, model)| preset.check(model).is_ok())
    };
    Ok(rule
        .reviewers
        .iter()
        .flatten()
        .find(is_preset)
        .filter(|_| !stays)
        .cloned())
}

/// Why no review that this clone makes will count, with what to do about it.
pub fn objection(docket: &Docket, file: &TeamFile, reviewer: &Reviewer) -> Result<Option<Error>> {
    let actor = &docket.actor()?.email;
    let hint = match file.rules_for(&[]).iter().all(|it| it.takes_actor(actor)) {
        true => {
            "run `docket init --reviewer PRESET`, or `docket init --reviewer COMMAND --name NAME`"
        }
        false => {
            "the gate still shows you the findings early; one of those actors, such as CI, reviews each commit again"
        }
    };
    Ok(file
        .objection(&[], &mask(&reviewer.name), actor)
        .map(|it| Error::refused(it).with_hint(hint)))
}

/// Adds a commented policy to the file on disk, and returns its path.
pub fn write_starter(repo: &Repo) -> Result<PathBuf> {
    let (path, held) = (repo.top()?.join(QUESTIONS_FILE), in_worktree(repo)?);
    if held.as_ref().is_some_and(TeamFile::has_policy) {
        return Err(Error::refused(format!(
            "{QUESTIONS_FILE} has a policy already, and is left as it is"
        ))
        .with_hint("`docket policy` shows it"));
    } else if path.is_symlink() {
        return Err(Error::file(
            &path,
            "it is a link, which git does not follow",
        ));
    }
    let file = fs::OpenOptions::new().create(true).append(true).open(&path);
    let gap = if held.is_some() { "\n\n" } else { "" };
    file.and_then(|mut file| write!(file, "{gap}{STARTER}"))
        .map_err(|error| Error::file(&path, error))?;
    Ok(path)
}
