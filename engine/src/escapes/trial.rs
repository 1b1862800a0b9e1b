//! Puts the commits that let defects through to another reviewer, and counts the defects it finds.

use std::collections::{HashMap, HashSet};
use std::slice;

use docket_events::Purpose;
use docket_projections::stats::Rate;
use docket_projections::{Escape, Filter, Finding, Review, Usage};
use serde::Serialize;
use uuid::Uuid;

use crate::audit::Each;
use crate::git::{CommitId, CommitObject, Repo};
use crate::lookup::{self, Located};
use crate::review::Reviewer;
use crate::review::tracer::text;
use crate::review::versions::Versions;
use crate::text::{mask, short_id};
use crate::{Docket, Result};

#[derive(Clone, Debug, Serialize)]
pub struct EscapeTrial {
    pub reviewer: String,
    pub escapes: Vec<Tried>,
    /// Escapes whose commit this repository lacks.
    pub skipped: u64,
    /// Escapes for whose commit the reviewer gave no completed review.
    pub failed: u64,
    /// Of the escapes with a known place, the share that it flagged there.
    pub caught: Rate,
    /// Its findings that are at no escape's place.
    pub other_findings: u64,
    /// The reviews that it completed, and what those took in all.
    pub reviews: u64,
    pub usage: Usage,
    pub duration_ms: Option<u64>,
    pub cost_per_caught_usd: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Tried {
    pub escape: Escape,
    /// The commit that was reviewed.
    pub commit: String,
    pub trial: Uuid,
    pub result: Found,
    /// The trial's findings at the escape's place.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Found {
    Caught,
    /// It flagged the commit, but not there.
    Elsewhere,
    Nothing,
    /// The escape has neither lines nor a question to compare with.
    NoPlace,
}

/// With `targets`, only the escapes of those commits are tried. The reviewer is told of none.
pub fn trial(
    docket: &Docket,
    targets: &[String],
    reviewer: &str,
    jobs: Option<u32>,
) -> Result<EscapeTrial> {
    let repo = docket.repo()?;
    let mut reviewer = Reviewer::configured(repo.config()?, Some(reviewer))?;
    reviewer.jobs = jobs.unwrap_or(reviewer.jobs);
    let mut escapes = docket.escapes(&Filter::default())?;
    if !targets.is_empty() {
        let wanted =
            HashSet::<CommitId>::from_iter(repo.commits(targets)?.into_iter().map(|it| it.id));
        escapes.retain(|it| ids(it).any(|id| wanted.contains(id)));
    }
    let (total, mut commits, mut placed) = (escapes.len(), Vec::<CommitObject>::new(), Vec::new());
    for escape in escapes {
        if let Some(commit) = commit_of(repo, &escape)? {
            placed.push((escape, commit.id.to_string()));
            if commits.iter().all(|held| held.id != commit.id) {
                commits.push(commit);
            }
        }
    }
    let mut reviews = HashMap::new();
    Each::new(&reviewer, Purpose::Trial, &|_| Ok(true)).review(
        docket,
        &Vec::from_iter(&commits),
        |review| {
            if review.is_completed() {
                reviews.insert(review.commit.clone().unwrap_or_default(), review);
            } else if let Some(failure) = review.failures.last() {
                let id = short_id(review.id);
                docket.warn(&format!("review {id} failed: {}", failure.detail));
            }
        },
    )?;
    let (available, mut tried) = (placed.len(), Vec::new());
    for (escape, commit) in placed {
        if let Some(review) = reviews.get(&commit) {
            let findings = findings_at(repo, review, &escape)?;
            let result = match &findings {
                None => Found::NoPlace,
                Some(findings) if !findings.is_empty() => Found::Caught,
                Some(_) if review.findings.is_empty() => Found::Nothing,
                Some(_) => Found::Elsewhere,
            };
            let (trial, findings) = (review.id, findings.unwrap_or_default());
            tried.push(Tried {
                escape,
                commit,
                trial,
                result,
                findings,
            });
        }
    }
    let count = |result| tried.iter().filter(|it| it.result == result).count() as u64;
    let caught = Rate::of(
        count(Found::Caught),
        tried.len() as u64 - count(Found::NoPlace),
    );
    let right =
        HashSet::<Uuid>::from_iter(tried.iter().flat_map(|it| &it.findings).map(|it| it.id));
    // In the order of the commits, so that a sum of costs is the same each time.
    let reviews = Vec::from_iter(commits.iter().filter_map(|it| reviews.get(&*it.id)));
    let used = reviews
        .iter()
        .map(|it| it.record.concluded.as_ref().and_then(|it| it.usage));
    let usage = Usage::from(docket_events::Usage::total(
        used.map(Option::unwrap_or_default),
    ));
    let findings = reviews.iter().flat_map(|it| &it.findings);
    Ok(EscapeTrial {
        reviewer: mask(&reviewer.name).into_owned(),
        skipped: (total - available) as u64,
        failed: (available - tried.len()) as u64,
        escapes: tried,
        caught,
        other_findings: findings.filter(|it| !right.contains(&it.id)).count() as u64,
        reviews: reviews.len() as u64,
        usage,
        duration_ms: reviews.iter().map(|it| it.duration_ms).sum(),
        cost_per_caught_usd: (usage.cost_usd.filter(|_| caught.count > 0))
            .map(|cost| cost / caught.count as f64),
    })
}

fn ids(escape: &Escape) -> impl Iterator<Item = &str> {
    std::iter::once(escape.commit.as_str()).chain(escape.landed_as.as_deref())
}

/// The commit that wrote the defect or, if that has been pruned, the one by which it landed.
fn commit_of(repo: &Repo, escape: &Escape) -> Result<Option<CommitObject>> {
    for id in ids(escape) {
        if let Located::InRepo(commit) = lookup::recorded(repo, id)? {
            return Ok(Some(*commit));
        }
    }
    Ok(None)
}

/// The findings near the escape's lines or, if it has none, under its question.
fn findings_at(repo: &Repo, review: &Review, escape: &Escape) -> Result<Option<Vec<Finding>>> {
    for place in &escape.places {
        if text(repo, &place.blob)?.is_some() {
            let near = Versions::new(repo).findings_near(slice::from_ref(review), &escape.places);
            return near.map(Some);
        }
    }
    let under = |question| {
        let findings = review
            .findings
            .iter()
            .filter(|it| it.question == Some(question));
        findings.cloned().collect()
    };
    Ok(escape.question.map(under))
}
