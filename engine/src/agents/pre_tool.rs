//! The gate, at an agent's pre-tool hook.

use std::path::Path;
use std::time::Instant;

use docket_events::log::Draft;
use docket_events::{
    AgentRefused, AgentRule, AgentText, AgentUnreviewed, Body, Digest, Outcome, Purpose,
    QuestionId, make,
};
use docket_projections::{Mention, Review};

use super::intent::{self, Commit, Surroundings};
use super::protocol::{Action, Call};
use super::{post_tool, predict};
use crate::gate::attempt::{Gated, Proposal, Refused, gate};
use crate::gate::plan::review_plan;
use crate::gate::ticket::{Ticket, agent_pid};
use crate::git::{Delta, Git};
use crate::setup::hooks;
use crate::text::mask::mask;
use crate::{Docket, Error, Result};

pub const COMMAND_BYTES_MAX: usize = 1 << 20;
/// A command can carry whole files, which the log does not keep.
const RECORDED_CHARS_MAX: usize = 2_000;

#[derive(Debug)]
pub enum Answer {
    Pass,
    /// The gate itself refused.
    Gate(Box<Refused>),
    /// A rule of this door refused.
    Rule(Box<AgentRefused>),
    /// A plan's review has something to read.
    Plan(Box<Review>),
}

/// Decides one tool call. Reviewers are given no time beyond `deadline`.
pub fn judge(call: &Call, deadline: Instant) -> Result<Answer> {
    let line = match &call.action {
        Action::Other => return Ok(Answer::Pass),
        Action::Shell(line) | Action::Ran(line) => line,
        Action::Plan(plan) => {
            let Some(docket) = open(call, &call.dir, deadline)? else {
                return Ok(Answer::Pass);
            };
            let reviewed = review_plan(&docket, plan, None, call.run.clone())?;
            return Ok(if reviewed.is_paused {
                Answer::Plan(Box::new(reviewed.review))
            } else {
                Answer::Pass
            });
        }
    };
    if line.len() > COMMAND_BYTES_MAX {
        if !line.contains("commit") {
            return Ok(Answer::Pass);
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
            if let Some(docket) = open_nearest(call, commit.before.dir.as_deref(), deadline)? {
                post_tool::record(&docket, line)?;
            }
        }
        return Ok(Answer::Pass);
    }
    if let Some((rule, words)) = intent.breach {
        let dir = intent
            .commits
            .first()
            .and_then(|commit| commit.before.dir.as_deref());
        let Some(docket) = open_nearest(call, dir, deadline)? else {
            return Ok(Answer::Rule(Box::new(
                make!(AgentRefused { rule, text.detail: words }),
            )));
        };
        return Door { call, line, docket }.refuse(rule, words, None);
    }
    let mut passed = Vec::new();
    for (number, commit) in intent.commits.iter().enumerate() {
        // Outside any repository there is no gate, and no store to record in.
        let Some(docket) = open_nearest(call, commit.before.dir.as_deref(), deadline)? else {
            continue;
        };
        let door = Door { call, line, docket };
        let mut ticket = Ticket {
            agent: call.agent.to_string(),
            run: call.run.clone(),
            pid: agent_pid(),
            line: Digest::of(line),
            head: door.head()?,
            number,
            may_repeat: commit.may_repeat,
            ..Ticket::default()
        };
        match door.commit(commit, &mut ticket)? {
            Answer::Pass => passed.push((door, ticket)),
            refusal => return Ok(refusal),
        }
    }
    for (door, ticket) in passed {
        ticket.leave(door.docket.repo()?)?;
    }
    Ok(Answer::Pass)
}

/// The commit's own repository or, failing that, the agent's.
fn open_nearest(call: &Call, dir: Option<&Path>, deadline: Instant) -> Result<Option<Docket>> {
    match dir
        .filter(|dir| dir.is_dir())
        .map(|dir| open(call, dir, deadline))
        .transpose()?
    {
        Some(Some(docket)) => Ok(Some(docket)),
        _ => open(call, &call.dir, deadline),
    }
}

/// `None` outside a repository. A repository that git cannot read is an error.
fn open(call: &Call, dir: &Path, deadline: Instant) -> Result<Option<Docket>> {
    let real = dir
        .canonicalize()
        .map_err(|error| Error::file(dir, error))?;
    if !real.ancestors().any(|dir| dir.join(".git").exists()) {
        return Ok(None);
    }
    let mut docket = Docket::open(dir)?;
    docket.repo()?;
    docket.deadline = Some(deadline);
    let mut actor = docket.actor()?.clone();
    actor.agent = Some(call.agent.to_string());
    Ok(Some(docket.acting_as(actor)))
}

struct Door<'a> {
    call: &'a Call,
    line: &'a str,
    docket: Docket,
}

impl Door<'_> {
    fn commit(&self, commit: &Commit, ticket: &mut Ticket) -> Result<Answer> {
        let repo = self.docket.repo()?;
        let doubt = commit.before.doubt.clone();
        if commit.before.dir.as_deref() != Some(repo.git.dir()) {
            let why = doubt.unwrap_or_else(|| "its repository cannot be found".to_owned());
            return self.without_key(why, commit.before.dir.is_none());
        }
        let message = predict::message(repo, commit)?;
        ticket.message = message
            .as_ref()
            .map(|message| Digest::of(&message.reviewed));
        if let (Some(doubt), Some(_)) = (&doubt, &message) {
            return self.without_key(doubt.clone(), true);
        }
        let delta = match predict::change(repo, commit)? {
            Ok(delta) => delta,
            Err(unknown) => return self.without_key(doubt.unwrap_or(unknown), true),
        };
        ticket.diff = doubt.is_none().then_some(delta.change.diff);
        let Some(message) = message else {
            return match self.flagged_review(&delta)? {
                Some(review) => {
                    self.refuse(AgentRule::MessageNotVisible, String::new(), Some(&review))
                }
                None if delta.is_plain_merge() && doubt.is_none() => Ok(Answer::Pass),
                None => self.without_key(
                    doubt.unwrap_or_else(|| "its message cannot be seen".to_owned()),
                    true,
                ),
            };
        };
        if message.written.is_empty() && !commit.args.has("allow-empty-message") {
            return self.without_key("its message is empty".to_owned(), true);
        }
        let author = predict::author(repo, commit);
        let proposal = Proposal {
            delta,
            message,
            author,
            reviewer: None,
            agent_run: self.call.run.clone(),
        };
        Ok(match gate(&self.docket, proposal)? {
            Gated::Refused(refused) => Answer::Gate(refused),
            Gated::NothingToReview => Answer::Pass,
            Gated::Allowed { review } => {
                ticket.review = Some(review);
                Answer::Pass
            }
        })
    }

    /// The latest gate review of this change, if it was flagged and has not landed.
    fn flagged_review(&self, delta: &Delta) -> Result<Option<Review>> {
        let origin = self.docket.store.origin()?;
        let reviews = self
            .docket
            .read(|snapshot| Ok(snapshot.reviews_of_diff(&delta.change)?))?;
        let has_ended = |review: &Review| {
            review
                .outcome
                .is_some_and(|outcome| outcome != Outcome::Interrupted)
        };
        let latest = reviews.into_iter().rfind(|review| {
            review.purpose == Purpose::Gate && Some(review.origin()) == origin && has_ended(review)
        });
        Ok(latest
            .filter(|review| review.outcome == Some(Outcome::Flagged) && review.commit.is_none()))
    }

    /// `may_be_here` is false for a commit that is known to be outside this repository and its hooks.
    fn without_key(&self, why: String, may_be_here: bool) -> Result<Answer> {
        let repo = self.docket.repo()?;
        if may_be_here && self.call.agent.runs_git_hooks() && hooks::is_active(repo)? {
            return Ok(Answer::Pass);
        }
        let command = self.command_digest()?;
        let earlier = self
            .docket
            .read(|snapshot| Ok(snapshot.mentioning(Mention::reference(&command))?))?;
        let was_paused = earlier.iter().any(|stored| {
            matches!(&stored.body, Some(Body::AgentRefused(refused)) if refused.command == command && refused.rule == AgentRule::Unpredictable)
        });
        if !was_paused {
            return self.refuse(AgentRule::Unpredictable, why, None);
        }
        let passed = make!(AgentUnreviewed {
            command,
            agent_run: self.call.run.clone(),
            worktree: repo.worktree(),
            text: self.text(why)
        });
        self.docket
            .store
            .append(self.docket.actor()?, [Draft::new(passed)])?;
        Ok(Answer::Pass)
    }

    fn refuse(&self, rule: AgentRule, detail: String, review: Option<&Review>) -> Result<Answer> {
        let findings = review.iter().flat_map(|review| &review.findings);
        let questions: Vec<QuestionId> = findings.filter_map(|finding| finding.question).collect();
        let refused = make!(AgentRefused {
            rule,
            command: self.command_digest()?,
            review: review.map(|review| review.id),
            questions,
            agent_run: self.call.run.clone(),
            worktree: self.docket.repo()?.worktree(),
            text: self.text(detail),
        });
        self.docket
            .store
            .append(self.docket.actor()?, [Draft::new(refused.clone())])?;
        Ok(Answer::Rule(Box::new(refused)))
    }

    fn head(&self) -> Result<Option<String>> {
        Ok(self
            .docket
            .repo()?
            .objects
            .commit("HEAD")?
            .map(|head| head.id))
    }

    /// The same words, in the same folder, on the same commit.
    fn command_digest(&self) -> Result<Digest> {
        let head = self.head()?.unwrap_or_default();
        let dir = self.call.dir.as_os_str().as_encoded_bytes();
        Ok(Digest::of_parts([
            self.line.as_bytes(),
            b"\0",
            dir,
            b"\0",
            head.as_bytes(),
        ]))
    }

    fn text(&self, detail: String) -> AgentText {
        // Masking first keeps a credential from being cut into something unrecognisable.
        let mut command = mask(self.line).into_owned();
        if let Some((limit, _)) = command.char_indices().nth(RECORDED_CHARS_MAX) {
            // Half a word could be most of a secret, and `redact` finds only whole ones.
            let kept = command
                .get(..limit)
                .and_then(|kept| kept.rfind(char::is_whitespace));
            command.truncate(kept.unwrap_or_default());
        }
        make!(AgentText { command, detail })
    }
}
