//! Reviews commits that have landed at once, in a process that ends when none is left.
//!
//! The queue is only a hint. Whatever a crash drops from it, the push reviews.

use std::fs::{self, File};
use std::path::PathBuf;

use docket_events::{Digest, Outcome, Status};
use docket_projections::Review;

use crate::audit::{Request, Selection, review_landed};
use crate::git::{CommitId, CommitObject, Rebase};
use crate::review::Reviewer;
use crate::review::when::When;
use crate::{Docket, Error, Result};

const QUEUE: &str = "queue";
const NEWS: &str = "news";
const FAILURE: &str = "failure";

/// Queues new commits, if this clone reviews at the push. Returns whether to start a worker.
///
/// A rebase's commits wait for its end, when `post-rewrite` names those that it kept.
pub fn enqueue(docket: &Docket, commits: &[&str], ends_rebase: bool) -> Result<bool> {
    let repo = docket.repo()?;
    if When::of(repo.config()?)? == When::Commit
        || (Rebase::under_way(repo).is_some() && !ends_rebase)
    {
        return Ok(false);
    }
    for name in commits {
        leave(
            docket,
            QUEUE,
            &repo.objects.require_commit(name)?.id,
            &reviewer(docket)?,
        )?;
    }
    Ok(!names(docket, QUEUE).is_empty() && lock_file(docket)?.try_lock().is_ok())
}

/// Reviews what is queued, unless another process is doing so.
pub fn work(docket: &Docket) -> Result<()> {
    // The terminal that made the commit may close.
    let _ = rustix::process::setsid();
    // The lock is let go before each look at the queue, or a commit could be queued for nobody.
    while let queued = names(docket, QUEUE)
        && !queued.is_empty()
    {
        let lock = lock_file(docket)?;
        if lock.try_lock().is_err() {
            break;
        }
        let (mut commits, own) = (Vec::new(), reviewer(docket)?);
        // A worker has the settings of the commit that started it. Another's may name another reviewer.
        let is_own = |id: &&String| {
            fs::read_to_string(folder(docket, QUEUE).join(id)).is_ok_and(|it| it == own)
        };
        for id in queued.iter().filter(is_own) {
            commits.extend(docket.repo()?.objects.recorded_commit(id)?);
        }
        let done = review(docket, &commits, |review| {
            if review.outcome != Some(Outcome::Clean) {
                let _ = leave(docket, NEWS, &review.id.to_string(), "");
            }
        });
        match done {
            Ok(false) => break,
            Ok(true) => {}
            Err(error) => leave(docket, NEWS, FAILURE, &error.to_string())?,
        }
        for id in &queued {
            remove(docket, QUEUE, id)?;
        }
    }
    Ok(())
}

/// Reviews those of `commits` that need it. Returns false if it was interrupted.
pub(super) fn review(
    docket: &Docket,
    commits: &[CommitObject],
    report: impl FnMut(&Review),
) -> Result<bool> {
    let request = Request {
        reviewer: None,
        selection: Selection::Queued,
        into: None,
        jobs: None,
    };
    let done = review_landed(docket, commits, request, report)?;
    Ok(done
        .reviews
        .iter()
        .all(|it| it.outcome != Some(Outcome::Interrupted)))
}

/// Waits until no worker runs, and keeps any from starting, so that `docket.jobs` holds for both.
pub fn take_over(docket: &Docket, commits: &[CommitObject]) -> Result<File> {
    let lock = docket
        .store
        .wait_for("background.lock", "the reviews that are under way")?;
    let queued = names(docket, QUEUE);
    let mut taken = commits
        .iter()
        .map(|it| &it.id)
        .filter(|id| queued.iter().any(|it| it == *id));
    taken.try_for_each(|id: &CommitId| remove(docket, QUEUE, id))?;
    Ok(lock)
}

/// The reviews that have ended since this was last asked, and still have something to read.
pub fn news(docket: &Docket) -> Result<Vec<Review>> {
    let mut reviews = Vec::new();
    for name in names(docket, NEWS) {
        if let Ok(id) = name.parse() {
            reviews.extend(docket.read(|snapshot| Ok(snapshot.review(id)?))?);
        } else if let Ok(cause) = fs::read_to_string(folder(docket, NEWS).join(&name)) {
            docket.warn(&format!(
                "a review in the background failed, and is left to the push: {cause}"
            ));
        }
        remove(docket, NEWS, &name)?;
    }
    reviews.retain(|it| {
        it.outcome != Some(Outcome::Flagged)
            || it.findings.iter().any(|it| it.status == Status::Open)
    });
    Ok(reviews)
}

fn reviewer(docket: &Docket) -> Result<String> {
    let reviewer = Reviewer::configured(docket.repo()?.config()?, None)?;
    Ok(Digest::of(reviewer.name).to_string())
}

fn lock_file(docket: &Docket) -> Result<File> {
    docket
        .store
        .lock_file("background.lock")
        .map_err(|error| docket.store.unwritable(error))
}

fn folder(docket: &Docket, name: &str) -> PathBuf {
    docket.store.dir().join(name)
}

/// Oldest first.
fn names(docket: &Docket, list: &str) -> Vec<String> {
    let entries = fs::read_dir(folder(docket, list))
        .into_iter()
        .flatten()
        .flatten();
    let mut named = Vec::from_iter(entries.filter_map(|it| {
        Some((
            it.metadata().ok()?.modified().ok()?,
            it.file_name().into_string().ok()?,
        ))
    }));
    named.sort();
    named.into_iter().map(|(_, name)| name).collect()
}

fn leave(docket: &Docket, list: &str, name: &str, content: &str) -> Result<()> {
    let folder = folder(docket, list);
    // A worker must not read it half written.
    let draft = docket
        .store
        .dir()
        .join(format!("{list}.{}", std::process::id()));
    let written = fs::create_dir_all(&folder)
        .and_then(|()| fs::write(&draft, content))
        .and_then(|()| fs::rename(&draft, folder.join(name)));
    written.map_err(|error| Error::unwritable(&folder, error))
}

fn remove(docket: &Docket, list: &str, name: &str) -> Result<()> {
    let path = folder(docket, list).join(name);
    match fs::remove_file(&path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::unwritable(&path, error))
        }
        _ => Ok(()),
    }
}
