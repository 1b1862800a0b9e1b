//! Finds the commit that each thread is about, and the later one that changed its lines.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::branch::Branch;
use super::decide::{Anchor, Later};
use super::pull::Comment;
use crate::Result;
use crate::git::{CommitId, CommitObject};
use crate::history::blame::blame;
use crate::history::subjects::commit_subject;
use crate::review::line_map::{Fate, Traced};
use crate::review::reported::Place;
use crate::review::tracer::Tracer;

/// One for each comment. Each is on a commit that the pull request has now, so no rewrite sheds it.
pub fn anchors(branch: &mut Branch, comments: &[&Comment]) -> Result<Vec<Anchor>> {
    let (repo, mut tracers) = (branch.repo, HashMap::new());
    let mut trace = |from: &str, to: &CommitObject, place: &Place| -> Result<Traced> {
        let key = (from.to_owned(), to.id.clone());
        if !tracers.contains_key(&key) {
            let entries = repo
                .differences(&[(&repo.tree_of(from)?, &to.tree)])?
                .concat();
            tracers.insert(key.clone(), Tracer::new(repo, entries));
        }
        tracers
            .get_mut(&key)
            .map_or(Ok(Traced::untouched(place)), |it| it.trace(place))
    };
    // By the version that each place is in.
    let mut placed = BTreeMap::<_, Vec<_>>::new();
    for (index, comment) in comments.iter().enumerate() {
        let (mut version, mut place, mut later) = (
            branch.head.id.to_string(),
            comment.place.clone(),
            Later::Unknown,
        );
        let whole_file = |it: &Place| Place {
            path: it.path.clone(),
            ..Place::default()
        };
        let then = comment
            .head
            .as_ref()
            .map(|head| branch.as_of(head))
            .transpose()?
            .flatten();
        let then = then
            .map(|commits| HashSet::<CommitId>::from_iter(commits.iter().map(|it| it.id.clone())));
        match (&comment.head, then, &comment.place) {
            (Some(head), Some(then), Some(was)) => {
                let now = trace(head, &branch.head, was)?;
                later = Later::Unchanged;
                let since = branch
                    .commits
                    .iter()
                    .zip(&branch.deltas)
                    .filter(|(it, _)| now.fate != Fate::Untouched && !then.contains(&it.id));
                for (commit, delta) in since {
                    if delta
                        .change
                        .paths()
                        .any(|it| it == was.path || it == now.place.path)
                        && trace(head, commit, was)?.fate != Fate::Untouched
                    {
                        later = Later::ChangedBy(commit.id.to_string());
                        break;
                    }
                }
                if branch.commits.iter().any(|it| *head == it.id) {
                    version.clone_from(head);
                } else if now.fate == Fate::Gone || now.place.end_line == Some(u32::MAX) {
                    place = Some(whole_file(&now.place));
                } else {
                    place = Some(now.place);
                }
            }
            _ => place = place.as_ref().map(whole_file),
        }
        placed
            .entry(version)
            .or_default()
            .push((index, place, later));
    }
    // A squash keeps nothing of a commit that changes nothing, such as a plain merge.
    let changing = branch
        .commits
        .iter()
        .zip(&branch.deltas)
        .filter(|(_, it)| !it.change.entries.is_empty());
    let changing = HashSet::<CommitId>::from_iter(changing.map(|(it, _)| it.id.clone()));
    let (mut found, mut subjects) = (BTreeMap::new(), HashMap::new());
    for (version, threads) in placed {
        let commits = branch.as_of(&version)?.unwrap_or_default().to_vec();
        let last = branch
            .commits
            .iter()
            .chain(&commits)
            .rfind(|it| changing.contains(&it.id));
        let owners = blame(
            repo,
            &commits,
            &Vec::from_iter(threads.iter().map(|it| it.1.as_ref())),
        )?;
        for ((index, place, later), owner) in threads.into_iter().zip(owners) {
            let owner = owner
                .and_then(|at| commits.get(at))
                .filter(|it| changing.contains(&it.id));
            let commit = owner.or(last).unwrap_or(&branch.head);
            if !subjects.contains_key(&commit.id) {
                subjects.insert(
                    commit.id.clone(),
                    commit_subject(repo, commit, &repo.delta(commit)?)?,
                );
            }
            let subject = subjects.get(&commit.id).cloned();
            found.extend(subject.map(|subject| {
                (
                    index,
                    Anchor {
                        subject,
                        version: version.clone(),
                        place,
                        later,
                    },
                )
            }));
        }
    }
    Ok(found.into_values().collect())
}
