//! Gathers from the repository what a review of a change depends on.

use std::sync::Arc;

use docket_events::{ContextFile, Refusal, new};

use super::policy::{TeamFile, file_in, file_name};
use super::questions::{self, QUESTIONS_FILE};
use super::shown::Decoded;
use super::{Message, Subject};
use crate::git::{CommitObject, Content, Delta, Repo, Version};
use crate::text::MESSAGE_BYTES_MAX;
use crate::{Error, Result};

/// Declared context is repeated in every part, so all of it together has a limit.
const CONTEXT_BYTES_MAX: usize = 256 << 10;

/// A subject, made of all that could be read, and the first thing that could not.
pub struct Gathered {
    subject: Subject,
    obstacle: Option<Obstacle>,
}

/// Why a change cannot be put to a reviewer as it is. It is the author's to remove.
#[derive(Debug)]
pub struct Obstacle {
    pub refusal: Refusal,
    pub error: Error,
}

impl Gathered {
    pub fn unobstructed(self) -> Result<Subject, Obstacle> {
        self.obstacle.map_or(Ok(self.subject), Err)
    }
}

/// The subject of the commit that would make `delta`.
pub fn gather(repo: &Repo, delta: &Delta, message: Message, author: String) -> Result<Gathered> {
    gather_under(repo, read_file(repo, delta)?, delta, message, author)
}

fn gather_under(
    repo: &Repo,
    (file, bad_questions): (Arc<TeamFile>, Option<Obstacle>),
    delta: &Delta,
    message: Message,
    author: String,
) -> Result<Gathered> {
    if message.written.len() > MESSAGE_BYTES_MAX {
        let limit = MESSAGE_BYTES_MAX >> 20;
        return Err(
            Error::input(format!("the message is over the limit of {limit} MiB"))
                .with_hint("put the long text in a file of the commit"),
        );
    }
    let mut context = standing_context(repo, &file, delta.change.parent())?;
    let declared = message
        .context
        .iter()
        .filter(|path| !file.context().contains(path));
    let name = |path: &str| object_name(delta, path).filter(|_| !path.starts_with(".."));
    let (declared, bad_context) = read_context(repo, declared, name)?;
    context.extend(declared);
    let questions = questions::for_paths(&file.questions, &Vec::from_iter(delta.change.paths()));
    let questions = questions::applicable(questions, &message);
    let subject = Subject {
        change: delta.change.clone(),
        message,
        author,
        commit: None,
        worktree: repo.worktree(),
        questions,
        context,
        claims: Vec::new(),
        file,
    };
    let obstacle = bad_questions.or(bad_context);
    Ok(Gathered { subject, obstacle })
}

/// The next commit of git's configured author. An obstacle is an error.
pub fn of_staged(repo: &Repo, delta: &Delta, message: Message) -> Result<Subject> {
    let gathered = gather(repo, delta, message, repo.git.email_of("GIT_AUTHOR_IDENT"))?;
    gathered.unobstructed().map_err(|obstacle| obstacle.error)
}

/// A commit that exists. It is too late to remove an obstacle, so the review goes round it.
pub fn of_commit(repo: &Repo, commit: &CommitObject, delta: &Delta) -> Result<Subject> {
    of_commit_under(repo, read_file(repo, delta)?.0, commit, delta)
}

/// The same, for a caller that knows which `file` the commit's parent has.
pub fn of_commit_under(
    repo: &Repo,
    file: Arc<TeamFile>,
    commit: &CommitObject,
    delta: &Delta,
) -> Result<Subject> {
    let (message, author) = (Message::parse(&commit.message), commit.author.clone());
    let mut subject = gather_under(repo, (file, None), delta, message, author)?.subject;
    subject.commit = Some(commit.id.clone());
    Ok(subject)
}

/// The names of the objects that are read to gather and measure the subject of `delta`.
pub fn objects_read(delta: &Delta) -> impl Iterator<Item = String> {
    blobs_measured(delta).chain(delta.change.parent().map(file_name))
}

pub fn blobs_measured(delta: &Delta) -> impl Iterator<Item = String> {
    let versions = delta.change.entries.iter().flat_map(Version::both);
    let blobs = versions.filter(|version| !version.id.is_absent());
    blobs.map(|blob| blob.id.to_string())
}

/// Reads the parent's file, so that a commit cannot choose its own.
fn read_file(repo: &Repo, delta: &Delta) -> Result<(Arc<TeamFile>, Option<Obstacle>)> {
    let read = |name: Option<String>| name.map_or(Ok(None), |name| file_in(repo, &name));
    let cause = match read(delta.change.parent().map(file_name))? {
        Some(Err(cause)) => cause,
        file => return Ok((file.and_then(Result::ok).unwrap_or_default(), None)),
    };
    let Some(Err(cause_now)) = read(object_name(delta, QUESTIONS_FILE))? else {
        return Ok((Arc::default(), None));
    };
    let place = if cause == cause_now {
        "in the parent commit"
    } else {
        "in the parent commit, and still in this one"
    };
    let hint = format!(
        "commit a mended {QUESTIONS_FILE}, or remove it; that commit is asked the default questions"
    );
    let error = Error::input(format!("{QUESTIONS_FILE} is broken {place}: {cause_now}"));
    let (refusal, error) = (Refusal::BadQuestions, error.with_hint(hint));
    Ok((Arc::default(), Some(Obstacle { refusal, error })))
}

/// Puts a subject under the file of the commit `line`, in place of its parent's.
pub fn judge_by(
    repo: &Repo,
    subject: &mut Subject,
    file: &Arc<TeamFile>,
    line: Option<&str>,
) -> Result<()> {
    let was = std::mem::replace(&mut subject.file, Arc::clone(file));
    subject
        .context
        .retain(|it| !was.context().contains(&it.path) && !file.context().contains(&it.path));
    subject
        .context
        .splice(..0, standing_context(repo, file, line)?);
    Ok(())
}

/// It comes from the commit that has the policy, so that no commit writes its own guidance.
///
/// The author cannot mend that one, so a file that is left out is only worth a warning.
fn standing_context(
    repo: &Repo,
    file: &TeamFile,
    commit: Option<&str>,
) -> Result<Vec<ContextFile>> {
    let name = |path: &str| Some(format!("{}:{path}", commit?));
    Ok(read_context(repo, file.context().iter(), name)?.0)
}

fn read_context<'a>(
    repo: &Repo,
    paths: impl Iterator<Item = &'a String>,
    name: impl Fn(&str) -> Option<String>,
) -> Result<(Vec<ContextFile>, Option<Obstacle>)> {
    let (mut files, mut room, mut first_fault) = (Vec::new(), CONTEXT_BYTES_MAX, None);
    for path in paths {
        let blob = repo.objects.read(&name(path).unwrap_or_default(), room)?;
        let fault = match blob.filter(|blob| blob.kind == "blob") {
            None => "is not a file of this commit's tree".to_owned(),
            Some(blob) if blob.size > room as u64 => {
                format!("takes the context over {} KiB", CONTEXT_BYTES_MAX >> 10)
            }
            Some(blob) => {
                room -= blob.bytes.len();
                if Decoded::of(&Content::of(blob.bytes)).not_shown.is_none() {
                    let (path, id) = (path.clone(), blob.id);
                    files.push(new!(ContextFile { path, id }));
                    continue;
                }
                "is not text".to_owned()
            }
        };
        first_fault.get_or_insert_with(|| format!("Review-Context: `{path}` {fault}"));
    }
    let hint =
        "name a staged or committed text file from the top of the repository, or remove the line";
    let obstacle = first_fault.map(|fault| Obstacle {
        refusal: Refusal::BadContext,
        error: Error::refused(fault).with_hint(hint),
    });
    Ok((files, obstacle))
}

/// A name under which git finds a path of the commit's tree, unless the change deletes it.
fn object_name(delta: &Delta, path: &str) -> Option<String> {
    let changed = delta.change.entries.iter().find(|it| it.path == path);
    match changed.map(Version::both) {
        Some([_, new]) => (!new.id.is_absent()).then(|| new.id.to_string()),
        None => Some(format!("{}:{path}", delta.base.tree)),
    }
}
