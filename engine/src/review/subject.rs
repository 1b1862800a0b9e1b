//! A change and its message, made ready for a reviewer.

use docket_events::{
    Change, ContextFile, Digest, Purpose, Refusal, ReviewStarted, ReviewerKind, make,
};

use super::builtin::{self, Builtin};
use super::key::key;
use super::message::{MESSAGE_BYTES_MAX, Message};
use super::parts::Parts;
use super::patch::TextPatch;
use super::prompt::CommitPrompt;
use super::questions::{self, QUESTIONS_BYTES_MAX, QUESTIONS_FILE, Question};
use super::response::Response;
use super::reviewer::Reviewer;
use super::run::{Finished, Session};
use crate::git::content::{Content, is_absent};
use crate::git::{CommitObject, Delta, Repo};
use crate::store::KeyLock;
use crate::{Docket, Error, Result};

/// Declared context is repeated in every part, so all of it together has a limit.
pub const CONTEXT_BYTES_MAX: usize = 256 << 10;

/// Everything that a review of one change depends on.
#[derive(Clone, Debug)]
pub struct Subject {
    pub delta: Delta,
    pub message: Message,
    pub author: String,
    /// The commit, if it exists already.
    pub commit: Option<String>,
    pub questions: Vec<Question>,
    context: Vec<(ContextFile, String)>,
}

/// Why a change cannot be put to a reviewer as it is.
#[derive(Debug)]
pub struct Obstacle {
    pub refusal: Refusal,
    pub error: Error,
}

impl Subject {
    /// The next commit. An obstacle is the author's to remove.
    pub fn staged(
        repo: &Repo,
        delta: Delta,
        message: Message,
        author: String,
    ) -> Result<Result<Self, Obstacle>> {
        let (subject, obstacle) = Self::gather(repo, delta, message, author)?;
        Ok(obstacle.map_or(Ok(subject), Err))
    }

    /// A commit that exists. It is too late to remove an obstacle, so the review goes round it.
    pub fn landed(repo: &Repo, commit: &CommitObject, delta: Delta) -> Result<Self> {
        let (subject, _) = Self::gather(
            repo,
            delta,
            Message::parse(&commit.message),
            commit.author.clone(),
        )?;
        Ok(Self {
            commit: Some(commit.id.clone()),
            ..subject
        })
    }

    /// The names of the objects that are read to make and measure the subject of `delta`.
    pub fn objects_read(delta: &Delta) -> impl Iterator<Item = String> {
        let ids = delta
            .change
            .entries
            .iter()
            .flat_map(|entry| [&entry.old_id, &entry.new_id]);
        let questions = delta
            .change
            .parent()
            .map(|parent| format!("{parent}:{QUESTIONS_FILE}"));
        ids.filter(|id| !is_absent(id)).cloned().chain(questions)
    }

    fn gather(
        repo: &Repo,
        delta: Delta,
        message: Message,
        author: String,
    ) -> Result<(Self, Option<Obstacle>)> {
        let mut subject = Self {
            delta,
            message,
            author,
            commit: None,
            questions: questions::defaults(),
            context: Vec::new(),
        };
        if subject.message.written.len() > MESSAGE_BYTES_MAX {
            let limit = format!(
                "the message is over the limit of {} MiB",
                MESSAGE_BYTES_MAX >> 20
            );
            return Err(Error::input(limit).with_hint("put the long text in a file of the commit"));
        }
        let bad_questions = subject.read_questions(repo)?.map(|error| Obstacle {
            refusal: Refusal::BadQuestions,
            error,
        });
        let bad_context = subject.read_context(repo)?.map(|error| Obstacle {
            refusal: Refusal::BadContext,
            error,
        });
        if subject.message.is_fixup() {
            subject.questions.retain(|question| !question.about_message);
        }
        Ok((subject, bad_questions.or(bad_context)))
    }

    /// Reads the parent's questions, so that a commit cannot choose its own.
    fn read_questions(&mut self, repo: &Repo) -> Result<Option<Error>> {
        let parse = |name: &str| {
            let file = repo.objects.read(name, QUESTIONS_BYTES_MAX + 1)?;
            Ok::<_, Error>(file.map(|file| questions::parse(&file.bytes)))
        };
        let Some(parent) = self.delta.change.parent() else {
            return Ok(None);
        };
        let cause = match parse(&format!("{parent}:{QUESTIONS_FILE}"))? {
            None => return Ok(None),
            Some(Ok(questions)) => {
                self.questions = questions;
                return Ok(None);
            }
            Some(Err(cause)) => cause,
        };
        let Some(Err(cause_now)) = self
            .object_name(QUESTIONS_FILE)
            .map(|name| parse(&name))
            .transpose()?
            .flatten()
        else {
            return Ok(None);
        };
        let place = if cause == cause_now {
            "in the parent commit"
        } else {
            "in the parent commit, and still in this one"
        };
        let error = Error::input(format!("{QUESTIONS_FILE} is broken {place}: {cause_now}"));
        Ok(Some(error.with_hint(format!("commit a mended {QUESTIONS_FILE}, or remove it; that commit is asked the default questions"))))
    }

    fn read_context(&mut self, repo: &Repo) -> Result<Option<Error>> {
        let mut room = CONTEXT_BYTES_MAX;
        let mut first_fault = None;
        for path in &self.message.context {
            let name = self.object_name(path).filter(|_| !path.starts_with(".."));
            let blob = name
                .map(|name| repo.objects.read(&name, room))
                .transpose()?
                .flatten();
            let fault = match blob.filter(|blob| blob.kind == "blob") {
                None => "is not a file of this commit's tree".to_owned(),
                Some(blob) if blob.size > room as u64 => {
                    format!("takes the context over {} KiB", CONTEXT_BYTES_MAX >> 10)
                }
                Some(blob) => {
                    room -= blob.bytes.len();
                    if let Content::Text(bytes) = Content::of_blob(blob.bytes, blob.size) {
                        let file = make!(ContextFile {
                            path: path.clone(),
                            id: blob.id
                        });
                        self.context
                            .push((file, String::from_utf8_lossy(&bytes).into_owned()));
                        continue;
                    }
                    "is not text".to_owned()
                }
            };
            first_fault.get_or_insert_with(|| format!("Review-Context: `{path}` {fault}"));
        }
        let hint = "name a staged or committed text file from the top of the repository, or remove the line";
        Ok(first_fault.map(|fault| Error::refused(fault).with_hint(hint)))
    }

    /// A name under which git finds a path of the commit's tree, unless the change deletes it.
    fn object_name(&self, path: &str) -> Option<String> {
        match self
            .delta
            .change
            .entries
            .iter()
            .find(|entry| entry.path == path)
        {
            Some(entry) => (!is_absent(&entry.new_id)).then(|| entry.new_id.clone()),
            None => Some(format!("{}:{path}", self.delta.base_tree)),
        }
    }

    /// What asking a reviewer of this sort and name would record, but for the line sum.
    pub fn request(
        &self,
        repo: &Repo,
        purpose: Purpose,
        kind: ReviewerKind,
        name: &str,
    ) -> ReviewStarted {
        let builtin_question = |(id, text): (_, &str)| Question {
            id,
            text: text.to_owned(),
            about_message: false,
        };
        let questions = match kind {
            ReviewerKind::Builtin => builtin::questions()
                .into_iter()
                .map(builtin_question)
                .collect(),
            _ => self.questions.clone(),
        };
        let context = self.context.iter().map(|(file, _)| file.clone()).collect();
        let mut started = request(
            self.delta.change.clone(),
            &self.message,
            context,
            questions,
            name,
        );
        (started.purpose, started.reviewer_kind) = (purpose, kind);
        (started.commit, started.author) = (self.commit.clone(), self.author.clone());
        started.worktree = repo.worktree();
        started
    }

    /// Puts the change to the reviewer. The caller appends the drafts while it still holds the key.
    pub fn review(
        &self,
        docket: &Docket,
        reviewer: &Reviewer,
        mut request: ReviewStarted,
        held: &KeyLock,
    ) -> Result<Finished> {
        let repo = docket.repo()?;
        request.change = repo.measure(&self.delta)?;
        request.model.clone_from(&reviewer.model);
        let mut session = Session::new(request);
        let (mut rules, mut parts) = (Builtin::default(), Parts::default());
        for entry in &self.delta.change.entries {
            let (old, new) = repo.objects.contents(entry)?;
            let (old, new) = (old.for_diffing(), new.for_diffing());
            if new == Content::TooLarge {
                parts.unread.push(entry.path.clone());
                continue;
            }
            let texts = [&old, &new].map(|content| String::from_utf8_lossy(content.text()));
            let patch = TextPatch::between(&entry.path, &texts[0], &texts[1]);
            session.concluded.lines_changed += patch.lines_changed();
            match reviewer.command {
                Some(_) => parts.add(entry, &new, &patch),
                None => rules.inspect(&patch),
            }
        }
        session.concluded.unread.clone_from(&parts.unread);
        if reviewer.command.is_none() {
            session.concluded.text.parts.push(rules.finish());
        } else {
            session.ask(docket, reviewer, held, &self.prompts(parts))?;
        }
        let finished = session.finish();
        let (outcome, purpose) = (finished.concluded.outcome, finished.started.purpose);
        tracing::info!(%outcome, %purpose, review = %finished.id, "git_guard.reflection_done");
        Ok(finished)
    }

    fn prompts(&self, parts: Parts) -> Vec<(String, Vec<String>)> {
        let prompt = CommitPrompt {
            questions: &self.questions,
            message: &self.message.reviewed,
            context: &self
                .context
                .iter()
                .map(|(file, text)| (file.path.clone(), text.clone()))
                .collect::<Vec<_>>(),
            paths: &self
                .delta
                .change
                .paths()
                .map(str::to_owned)
                .collect::<Vec<_>>(),
            unread: &parts.unread,
            is_merge: self.delta.is_against_merge,
        };
        let count = parts.parts.len();
        (1..)
            .zip(parts.parts)
            .map(|(number, part)| (prompt.render(&part, number, count), part.paths))
            .collect()
    }
}

/// The start of a review, as far as it follows from what is reviewed and by whom.
pub fn request(
    change: Change,
    message: &Message,
    context: Vec<ContextFile>,
    questions: Vec<Question>,
    reviewer: &str,
) -> ReviewStarted {
    let about_message = questions.iter().filter(|question| question.about_message);
    make!(ReviewStarted {
        key: key(&change, message, &context),
        change,
        message_digest: Digest::of(&message.reviewed),
        context,
        reviewer_digest: Digest::of(reviewer),
        asked: questions::ids(&questions),
        about_message: about_message.map(|question| question.id).collect(),
        questions_digest: questions::digest(&questions),
        early_responses: message.responses.iter().map(Response::digest).collect(),
        text.reviewer: reviewer.to_owned(),
        text.message: message.reviewed.clone(),
        text.questions: questions.into_iter().map(|asked| (asked.id, asked.text)).collect(),
    })
}
