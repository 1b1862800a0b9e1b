//! Checks everything that the gate depends on.

use docket_projections::Snapshot;
use serde::Serialize;

use super::{hooks, team};
use crate::git::Repo;
use crate::review::Reviewer;
use crate::review::policy::{InForce, TeamFile};
use crate::review::questions::{self, QUESTIONS_FILE};
use crate::review::reviewer::checkup;
use crate::review::when::When;
use crate::setup::agents::Agent;
use crate::sharing::Signers;
use crate::text::{mask, short_commit};
use crate::{Docket, Error, Result};

const GIT_VERSION_MIN: (u32, u32) = (2, 39);
const REFLOG_ENTRIES_MAX: u32 = 50;
const LISTED_COMMITS_MAX: usize = 5;

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub hint: Option<String>,
}

impl Check {
    pub fn of(name: impl Into<String>, found: Result<String>) -> Self {
        let hint = found.as_ref().err().and_then(Error::hint);
        let (ok, hint) = (found.is_ok(), hint.map(str::to_owned));
        let detail = found.unwrap_or_else(|error| error.to_string());
        Self {
            name: name.into(),
            ok,
            detail,
            hint,
        }
    }
}

/// Every check runs, whatever the ones before it found.
pub fn doctor(docket: &Docket) -> Result<Vec<Check>> {
    let repo = docket.repo()?;
    let mut checks = vec![Check::of("git", git_version(repo))];
    match hooks::status(repo) {
        Ok(hooks) => checks.extend(hooks.into_iter().map(|hook| {
            let found = if hook.runs() {
                Ok(hook.detail)
            } else {
                Err(Error::refused(hook.detail).with_hint("run `docket init`"))
            };
            Check::of(hook.name, found)
        })),
        Err(error) => checks.push(Check::of(hooks::GATE, Err(error))),
    }
    checks.extend(hooks::worktrees::check(repo).map(|found| Check::of("worktrees", found)));
    let when = When::of(repo.config()?);
    if !matches!(when, Ok(When::Commit)) {
        let found = when.and_then(
            |_| match hooks::push::does(repo, hooks::push::Duty::Gate)? {
                true => Ok("it waits for the reviews".to_owned()),
                false => Err(
                    Error::refused("docket.when is push, but no hook gates a push")
                        .with_hint("run `docket init --when push`"),
                ),
            },
        );
        checks.push(Check::of("pre-push", found));
    }
    for agent in Agent::ALL {
        checks.extend(
            super::agents::install::check(repo, agent)
                .map(|found| Check::of(format!("agent {agent}"), found)),
        );
    }
    checks.push(Check::of("reviewer", reviewer(docket, repo)));
    checks.extend(team_file(docket, repo));
    let store = store(docket);
    let is_sound = store.is_ok();
    checks.push(Check::of("store", store));
    if is_sound {
        checks.push(Check::of(
            "landings",
            docket.read(|snapshot| landings(repo, snapshot)),
        ));
    }
    Ok(checks)
}

/// Git's version, unless it is too old.
pub fn git_version(repo: &Repo) -> Result<String> {
    let version = repo.git.text(&["--version"])?;
    let mut numbers = version
        .split([' ', '.'])
        .filter_map(|part| part.parse::<u32>().ok());
    if numbers
        .next()
        .zip(numbers.next())
        .is_some_and(|found| found >= GIT_VERSION_MIN)
    {
        return Ok(version);
    }
    let (major, minor) = GIT_VERSION_MIN;
    Err(Error::refused(format!("{version} is too old"))
        .with_hint(format!("install git {major}.{minor} or later")))
}

fn reviewer(docket: &Docket, repo: &Repo) -> Result<String> {
    let reviewer = Reviewer::configured(repo.config()?, None)?;
    if reviewer.is_builtin() {
        return Ok("builtin: rules only, no model".to_owned());
    }
    let name = mask(&reviewer.name);
    let _task = docket.task(&format!("trying {name}"), None);
    Ok(match checkup::try_out(&reviewer)? {
        None => format!("{name} reviewed a trial diff, and told a bad change from a good one"),
        Some(fault) => format!(
            "{name} reviewed a trial diff\nwarning: it cannot tell a bad change from a good one: {fault}"
        ),
    })
}

/// The committed file judges the next commit; the one on disk will judge later ones.
fn team_file(docket: &Docket, repo: &Repo) -> Vec<Check> {
    let files = team::committed(repo, "HEAD").and_then(|file| Ok((file, team::in_worktree(repo)?)));
    let (file, on_disk) = match files {
        Ok(files) => files,
        Err(error) => return vec![Check::of("questions", Err(error))],
    };
    let mut asked = match file.questions == questions::defaults() {
        true => "the defaults".to_owned(),
        false => format!("{} from {QUESTIONS_FILE}", file.questions.len()),
    };
    asked.extend(
        on_disk
            .as_ref()
            .unwrap_or(&file)
            .warnings()
            .map(|it| format!("\nwarning: {it}")),
    );
    let policy = file
        .has_policy()
        .then(|| Check::of("policy", policy(docket, repo, &file)));
    [Check::of("questions", Ok(asked))]
        .into_iter()
        .chain(policy)
        .collect()
}

fn policy(docket: &Docket, repo: &Repo, file: &TeamFile) -> Result<String> {
    let (reviewer, actor) = (
        Reviewer::configured(repo.config()?, None)?,
        &docket.actor()?.email,
    );
    for path in file.context() {
        if repo.objects.read(&format!("HEAD:{path}"), 0)?.is_none() {
            return Err(
                Error::refused(format!("its context file {path} is not in HEAD"))
                    .with_hint("commit that file, or take it off the list"),
            );
        }
    }
    if let Some(signers) = InForce::read(repo, "HEAD")?.signers
        && !Signers::tracked(docket, &signers)?.know_own_key(docket)?
    {
        let path = file.signers().unwrap_or_default();
        return Err(Error::refused(format!("this clone signs with no key that {path} lists for {actor}, so what it records will not count"))
            .with_hint(format!("set user.signingKey to your SSH key, and have its public half added to {path}")));
    }
    let (name, mut found) = (
        mask(&reviewer.name),
        match team::objection(docket, file, &reviewer)? {
            // Where only CI's reviews count, no clone can do better.
            Some(objection) if file.rules_for(&[]).iter().all(|it| it.takes_actor(actor)) => {
                return Err(objection);
            }
            Some(objection) => return Ok(format!("warning: {objection}")),
            None => "this clone's reviews count".to_owned(),
        },
    );
    for rule in file
        .rules
        .iter()
        .filter(|it| !it.takes_reviewer(&name) || !it.takes_actor(actor))
    {
        found += &format!("\nwarning: they will not count under the {}", rule.name());
    }
    Ok(found)
}

fn store(docket: &Docket) -> Result<String> {
    let dir = docket.store.dir();
    if !dir.exists() {
        return Ok("nothing is recorded yet".to_owned());
    }
    let head = docket.store.verify()?;
    Ok(format!(
        "{} verified in {}",
        count(head.events, "event"),
        dir.display()
    ))
}

/// Git's reflog is a second witness to the commits made here since `init`.
fn landings(repo: &Repo, snapshot: &Snapshot) -> Result<String> {
    let Some(baseline) = hooks::baseline(repo).filter(|_| matches!(repo.head(), Ok(Some(_))))
    else {
        return Ok("no commit has been made here since `docket init`".to_owned());
    };
    let reflog = repo.reflog(REFLOG_ENTRIES_MAX)?;
    let made = (reflog.iter())
        .take_while(|(id, _)| !baseline.iter().any(|head| head == id))
        .filter(|(_, action)| makes_commit(action));
    let (mut seen, mut missed) = (0, Vec::new());
    for (id, _) in made {
        let commit = snapshot.commit(id)?;
        seen += 1;
        if commit.landings.is_empty()
            && commit.later_reviews.is_empty()
            && commit.waivers.is_empty()
        {
            missed.push(short_commit(id));
        }
    }
    if missed.is_empty() {
        return Ok(format!(
            "{} made here since `docket init`, none missing from the record",
            count(seen, "recent commit")
        ));
    }
    let total = count(missed.len() as u64, "recent commit");
    missed.truncate(LISTED_COMMITS_MAX);
    let missed = missed.join(" ");
    Err(
        Error::refused(format!("the hooks did not see {total} made here: {missed}")).with_hint(
            format!(
                "find what makes commits without running hooks, then run: docket review {missed}"
            ),
        ),
    )
}

fn makes_commit(action: &str) -> bool {
    let (verb, rest) = action.split_once(": ").unwrap_or((action, ""));
    matches!(
        verb.split(' ').next(),
        Some("commit" | "cherry-pick" | "revert" | "am")
    ) && rest != "fast-forward"
        || rest.starts_with("Merge made by")
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
