//! The gate, at an agent's pre-tool hook.

use std::path::Path;
use std::time::Instant;

use docket_events::{AgentRefused, AgentRule, Digest};
use docket_projections::{Mention, Review};

use super::decide::{Command, Decided, flagged_review};
use super::intent::{self, Commit, Surroundings};
use super::post_tool;
use super::predict::{self, Predicted};
use super::protocol::{Action, ToolCall};
use crate::gate::{Gated, Proposal, Refused, Requester, Ticket, agent_pid, gate, review_plan};
use crate::git::{Git, Repo};
use crate::review::policy::InForce;
use crate::review::when::When;
use crate::setup::hooks;
use crate::{Docket, Error, Recalled, Result};

const COMMAND_BYTES_MAX: usize = 1 << 20;
/// How many rows an agent is given unless it asks for more.
pub const BRIEFING_ROWS: usize = 10;
const NO_REPOSITORY: &str = "its repository cannot be found";

#[derive(Debug)]
pub enum ToolVerdict {
    Pass,
    /// The gate itself refused.
    Gate(Box<Refused>),
    /// A rule for agents refused.
    Rule(Box<AgentRefused>),
    /// A plan's review has something to read.
    Plan(Box<Review>),
    /// Nothing is stopped. An agent that is starting should know this.
    Briefing(Vec<Recalled>),
}

/// Decides one tool call. Reviewers are given no time beyond `deadline`.
pub fn judge(call: &ToolCall, deadline: Instant) -> Result<ToolVerdict> {
    let requester = Requester {
        deadline: Some(deadline),
        agent_run: call.run.clone(),
        ..Requester::default()
    };
    let line = match &call.action {
        Action::Other => return Ok(ToolVerdict::Pass),
        Action::Shell(line) | Action::Ran(line) => line,
        Action::Start => {
            let rows = open(call, &call.dir)?.map(|it| it.recall(None, &[], BRIEFING_ROWS));
            return Ok(ToolVerdict::Briefing(rows.transpose()?.unwrap_or_default()));
        }
        Action::Plan(plan) => {
            let Some(docket) = open(call, &call.dir)? else {
                return Ok(ToolVerdict::Pass);
            };
            let reviewed = review_plan(&docket, plan, &requester)?;
            return Ok(if reviewed.is_paused {
                ToolVerdict::Plan(Box::new(reviewed.review))
            } else {
                ToolVerdict::Pass
            });
        }
    };
    if line.len() > COMMAND_BYTES_MAX {
        if !line.contains("commit") {
            return Ok(ToolVerdict::Pass);
        }
        let limit = format!(
            "the command is over {} MiB, and may hold a commit",
            COMMAND_BYTES_MAX >> 20
        );
        return Err(Error::input(limit).with_hint(
            "write the long text with a file tool, and commit in a command of its own",
        ));
    }
    let home = std::env::var("HOME").ok();
    let alias = |dir: &Path, name: &str| {
        Git::at(dir)
            .text(&["config", "--get", &format!("alias.{name}")])
            .ok()
    };
    let intent = intent::read(
        line,
        &Surroundings {
            dir: &call.dir,
            home: home.as_deref(),
            alias: &alias,
        },
    );
    if let Action::Ran(_) = call.action {
        for commit in &intent.commits {
            if let Some(docket) = open_nearest(call, commit.before.dir.as_deref())? {
                post_tool::record(&docket, line)?;
            }
        }
        return Ok(ToolVerdict::Pass);
    }
    let mut breach = intent.breach;
    if let Some((dir, words)) = intent.skips_push_hook
        && let Some(docket) = open_nearest(call, dir.as_deref())?
        && When::of(docket.repo()?.config()?)? == When::Push
    {
        breach.get_or_insert((AgentRule::SkipsHooks, words));
    }
    for (dir, words) in intent.records_reviews {
        if let Some(docket) = open_nearest(call, dir.as_deref())?
            && InForce::binds_head(docket.repo()?)?
        {
            breach.get_or_insert((AgentRule::ForPeople, words));
        }
    }
    if let Some((rule, words)) = breach {
        let dir = intent
            .commits
            .first()
            .and_then(|commit| commit.before.dir.as_deref());
        let docket = open_nearest(call, dir)?;
        let refusal = command(docket.as_ref(), call, line)?.refuse(rule, words, None);
        return record(docket.as_ref(), refusal);
    }
    let mut passed = Vec::new();
    for (number, commit) in intent.commits.iter().enumerate() {
        // Outside any repository there is no gate, and no store to record in.
        let Some(docket) = open_nearest(call, commit.before.dir.as_deref())? else {
            continue;
        };
        let command = command(Some(&docket), call, line)?;
        let mut ticket = Ticket {
            agent: call.agent.to_string(),
            run: call.run.clone(),
            pid: agent_pid(),
            line: Digest::of(line),
            head: command.head.clone(),
            number,
            may_repeat: commit.may_repeat,
            ..Ticket::default()
        };
        match judge_commit(&docket, &command, commit, &requester, &mut ticket)? {
            ToolVerdict::Pass => passed.push((docket, ticket)),
            refusal => return Ok(refusal),
        }
    }
    for (docket, ticket) in passed {
        ticket.leave(docket.repo()?)?;
    }
    Ok(ToolVerdict::Pass)
}

/// The commit's own repository or, failing that, the agent's.
fn open_nearest(call: &ToolCall, dir: Option<&Path>) -> Result<Option<Docket>> {
    match dir
        .filter(|dir| dir.is_dir())
        .map(|dir| open(call, dir))
        .transpose()?
    {
        Some(Some(docket)) => Ok(Some(docket)),
        _ => open(call, &call.dir),
    }
}

/// `None` outside a repository. A repository that git cannot read is an error.
fn open(call: &ToolCall, dir: &Path) -> Result<Option<Docket>> {
    let real = dir
        .canonicalize()
        .map_err(|error| Error::file(dir, error))?;
    if !real.ancestors().any(|dir| dir.join(".git").exists()) {
        return Ok(None);
    }
    let docket = Docket::open(dir)?;
    docket.repo()?;
    let mut actor = docket.actor()?.clone();
    actor.agent = Some(call.agent.to_string());
    Ok(Some(docket.acting_as(actor)))
}

fn command<'a>(docket: Option<&Docket>, call: &'a ToolCall, line: &'a str) -> Result<Command<'a>> {
    let repo = docket.and_then(Docket::repo_if_any);
    Ok(Command {
        call,
        line,
        worktree: repo.map(Repo::worktree).unwrap_or_default(),
        head: repo.map_or(Ok(None), Repo::head)?,
    })
}

/// Puts one predicted commit to the gate, and fills in its ticket with what is known of it.
fn judge_commit(
    docket: &Docket,
    command: &Command,
    commit: &Commit,
    requester: &Requester,
    ticket: &mut Ticket,
) -> Result<ToolVerdict> {
    let (repo, uncertainty) = (docket.repo()?, commit.before.uncertainty.as_deref());
    let pause_once = |why: &str| {
        let mention = Mention::reference(&command.digest());
        let earlier = docket.read(|snapshot| Ok(snapshot.mentioning(mention)?))?;
        let decided = command.unpredictable(uncertainty.unwrap_or(why).to_owned(), &earlier);
        record(Some(docket), decided)
    };
    let leave_to_hooks =
        |why: &str| match command.call.agent.runs_git_hooks() && hooks::is_active(repo)? {
            true => Ok(ToolVerdict::Pass),
            false => pause_once(why),
        };
    match commit.before.dir.as_deref() {
        None => return leave_to_hooks(NO_REPOSITORY),
        // It is known to be outside this repository, and so out of reach of its hooks.
        Some(dir) if dir != repo.git.dir() => return pause_once(NO_REPOSITORY),
        Some(_) => {}
    }
    // An agent whose shell runs no hooks would meet no gate at the push.
    if When::of(repo.config()?)? == When::Push
        && command.call.agent.runs_git_hooks()
        && hooks::is_active(repo)?
    {
        return Ok(ToolVerdict::Pass);
    }
    let message = predict::message(repo, commit)?;
    ticket.message = message.as_ref().map(|it| Digest::of(&it.reviewed));
    if let (Some(uncertainty), Some(_)) = (uncertainty, &message) {
        return leave_to_hooks(uncertainty);
    }
    let delta = match predict::change(repo, commit)? {
        Predicted::Change(delta) => *delta,
        Predicted::Unknown(why) => return leave_to_hooks(&why),
    };
    ticket.diff = uncertainty.is_none().then_some(delta.change.diff);
    let Some(message) = message else {
        return match flagged_review(docket.own_reviews(&delta.change)?) {
            Some(review) => {
                let rule = AgentRule::MessageNotVisible;
                record(
                    Some(docket),
                    command.refuse(rule, String::new(), Some(&review)),
                )
            }
            None if delta.is_plain_merge() && uncertainty.is_none() => Ok(ToolVerdict::Pass),
            None => leave_to_hooks("its message cannot be seen"),
        };
    };
    if message.written.is_empty() && !commit.args.has("allow-empty-message") {
        return leave_to_hooks("its message is empty");
    }
    let proposal = Proposal {
        delta,
        message,
        author: predict::author(repo, commit),
    };
    match gate(docket, proposal, requester)? {
        Gated::Refused(refused) => return Ok(ToolVerdict::Gate(refused)),
        Gated::Allowed { review } => ticket.review = Some(review),
        Gated::NothingToReview | Gated::Deferred => {}
    }
    Ok(ToolVerdict::Pass)
}

/// Appends the decision, if there is a store.
fn record(docket: Option<&Docket>, decided: Decided) -> Result<ToolVerdict> {
    docket.map_or(Ok(()), |docket| docket.append(vec![decided.event]))?;
    let refusal = decided.refusal.map(Box::new);
    Ok(refusal.map_or(ToolVerdict::Pass, ToolVerdict::Rule))
}
