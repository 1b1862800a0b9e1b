//! The findings that keep coming back and keep being overturned.

use std::cmp::Reverse;
use std::collections::HashSet;

use docket_events::Ruling;
use docket_projections::Finding;
use docket_projections::search::{Gist, without_place};

use super::latest::{latest, ruled};
use super::row::{Recalled, RecalledKind};
use crate::text::on_one_line;
use crate::{Docket, Result};

/// How many of the latest rulings are looked at.
const RULINGS_MAX: usize = 1000;
/// In how many reviews a finding must have been overturned.
const REVIEWS_MIN: usize = 2;
const WORDINGS_MAX: usize = 3;

impl Docket {
    /// Lines for a context file, about the findings on `paths` that keep being overturned.
    ///
    /// The most often overturned come first. Docket itself never shows them to a reviewer.
    pub fn lessons(&self, paths: &[String]) -> Result<Vec<Recalled>> {
        Ok(lessons(self.read(|snapshot| {
            latest(snapshot, paths, RULINGS_MAX, ruled)
        })?))
    }
}

/// `ruled` is latest first.
fn lessons(ruled: Vec<Finding>) -> Vec<Recalled> {
    let mut groups: Vec<(Gist, Vec<Finding>)> = Vec::new();
    for finding in ruled {
        let gist = Gist::of(&finding);
        match groups
            .iter_mut()
            .find(|(first, _)| first.likeness(&gist).is_some())
        {
            Some((_, group)) => group.push(finding),
            None => groups.push((gist, vec![finding])),
        }
    }
    let mut lessons = Vec::from_iter(groups.into_iter().filter_map(|(_, group)| lesson(group)));
    lessons.sort_by_key(|lesson| Reverse(lesson.overturned.len()));
    lessons
}

/// None if the latest ruling upholds the finding, or half of them do.
fn lesson(mut group: Vec<Finding>) -> Option<Recalled> {
    let is_overturned = |it: &Finding| it.ruling == Some(Ruling::Overturned);
    let (rulings, last) = (group.len(), group.first().cloned().filter(is_overturned)?);
    group.retain(is_overturned);
    let reviews: HashSet<_> = group.iter().map(|it| it.review).collect();
    if reviews.len() < REVIEWS_MIN || group.len() * 2 <= rulings {
        return None;
    }
    // Alike words can be different problems, which only the reader can tell.
    let mut seen = HashSet::new();
    let wordings = group
        .iter()
        .map(|it| format!("\"{}\"", on_one_line(&without_place(it))));
    let wordings = wordings
        .filter(|it| seen.insert(it.clone()))
        .take(WORDINGS_MAX);
    let text = format!(
        "- Findings like {} were overturned {} times. The latest reason: {}",
        Vec::from_iter(wordings).join(" and "),
        group.len(),
        on_one_line(last.ruling_reason.as_deref().unwrap_or_default())
    );
    Some(Recalled {
        text,
        overturned: group.iter().map(|it| it.id).collect(),
        ..Recalled::of_finding(RecalledKind::Lesson, last)
    })
}
