//! The commits that a commit was made from, and the reviews that belong in the story of each.

use std::collections::HashSet;
use std::rc::Rc;

use docket_events::{Coverage, Rewrite};
use docket_projections::{Review, Rewritten, Snapshot};
use serde::Serialize;

use super::Assessor;
use super::decide::Assessment;
use crate::Result;
use crate::git::CommitId;

/// A commit that another was made from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// Its id.
    pub commit: String,
    /// The first line of its message, if the log has it.
    pub subject: Option<String>,
    /// Its own coverage.
    pub coverage: Coverage,
    /// The commit that it went into.
    pub into: String,
    /// The operation that git reported; none if it was recognised from content, or named elsewhere.
    pub via: Option<Rewrite>,
    /// Whether that commit is the same patch as its sources.
    pub same_patch: bool,
}

/// Its sources, their sources and so on, nearest first and each once.
pub fn ancestors(
    assessor: &mut Assessor,
    commit: &Rc<Assessment>,
) -> Result<Vec<(Source, Rc<Assessment>)>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::from([commit.record.id.clone()]));
    let (mut next, mut done) = (Some(Rc::clone(commit)), 0);
    while let Some(commit) = next {
        let sources = sources_of(assessor, &commit)?.into_iter();
        found.extend(sources.filter(|(source, _)| seen.insert(source.commit.clone())));
        next = found.get(done).map(|(_, source)| Rc::clone(source));
        done += 1;
    }
    Ok(found)
}

/// The commits that one was made from, each once. Those of one squash come oldest first.
pub fn sources_of(
    assessor: &mut Assessor,
    commit: &Assessment,
) -> Result<Vec<(Source, Rc<Assessment>)>> {
    let (links, mut sources) = (&commit.record.rewritten, Vec::new());
    let mut add = |assessment: Rc<Assessment>, via: Option<Rewrite>| {
        let id = &assessment.record.id;
        let source = Source {
            commit: id.clone(),
            subject: assessment.subject(),
            coverage: assessment.coverage,
            into: commit.record.id.clone(),
            via,
            same_patch: commit.same_as.iter().any(|it| it.record.id == *id),
        };
        sources.push((source, assessment));
    };
    for source in &commit.same_as {
        let proves =
            |link: &&Rewritten| link.same_patch && link.sources.contains(&source.record.id);
        add(
            Rc::clone(source),
            links.iter().find(proves).and_then(|link| link.via),
        );
    }
    // A rebase's own report supersedes the amends that it made on the way.
    let is_rebased =
        (links.iter()).any(|it| it.via == Some(Rewrite::Rebase) && it.sources.len() > 1);
    for link in links
        .iter()
        .filter(|it| !(is_rebased && it.via == Some(Rewrite::Amend)))
    {
        for id in &link.sources {
            add(assessor.source(&CommitId::new(id))?, link.via);
        }
    }
    commit
        .claimed
        .iter()
        .for_each(|source| add(Rc::clone(source), None));
    let mut seen = HashSet::new();
    sources.retain(|(source, _)| seen.insert(source.commit.clone()));
    Ok(sources)
}

/// The reviews of a commit's diff, and its earlier attempts.
pub fn reviews_of(snapshot: &Snapshot, commit: &Assessment) -> Result<Vec<Review>> {
    let (mut reviews, id) = (commit.reviews.clone(), &commit.record.id);
    for review in &mut reviews {
        // One review can let several commits through; in this story it is this one's.
        let let_through = commit
            .record
            .landings
            .iter()
            .any(|landing| landing.review == Some(review.id));
        if let_through || commit.unlinked_reviews.contains(&review.id) {
            review.commit = Some(id.clone());
            review
                .findings
                .iter_mut()
                .for_each(|finding| finding.commit = Some(id.clone()));
        }
    }
    for attempt in commit
        .record
        .landings
        .iter()
        .flat_map(|landing| &landing.attempts)
    {
        reviews.extend(snapshot.review(*attempt)?);
    }
    Ok(reviews)
}
