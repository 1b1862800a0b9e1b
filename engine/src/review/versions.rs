//! Follows lines between any two versions of a file, and finds the findings that are near them.

use std::collections::HashMap;

use docket_events::{FileLines, Status, new};
use docket_projections::{Finding, Review};

use super::line_map::{Fate, LineMap};
use super::reported::Place;
use super::tracer::text;
use crate::Result;
use crate::git::Repo;

/// A reviewer often names the line that begins a statement, or the one that calls it.
const NEAR_LINES_MAX: u32 = 3;

/// It compares each pair of versions once.
pub struct Versions<'a> {
    repo: &'a Repo,
    maps: HashMap<(String, String), Option<LineMap>>,
}

impl<'a> Versions<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        let maps = HashMap::new();
        Self { repo, maps }
    }

    /// What became of `lines` in the version `blob`. `None` if either version cannot be read.
    pub fn follow(&mut self, lines: &FileLines, blob: &str) -> Result<Option<(FileLines, Fate)>> {
        if lines.blob == blob {
            return Ok(Some((lines.clone(), Fate::Untouched)));
        }
        let pair = (lines.blob.clone(), blob.to_owned());
        if !self.maps.contains_key(&pair) {
            let texts = text(self.repo, &lines.blob)?.zip(text(self.repo, blob)?);
            let map = texts.map(|(from, to)| LineMap::between(&from, &to));
            self.maps.insert(pair.clone(), map);
        }
        let place = Place {
            path: lines.path.clone(),
            line: Some(lines.line),
            end_line: Some(lines.end_line),
        };
        let map = self.maps.get(&pair).and_then(Option::as_ref);
        let traced = map.map(|map| map.follow(&place));
        Ok(traced.and_then(|it| Some((in_version(it.place, blob)?, it.fate))))
    }

    /// The findings of `reviews` that are at or near any of `places`, nearest first.
    pub fn findings_near(
        &mut self,
        reviews: &[Review],
        places: &[FileLines],
    ) -> Result<Vec<Finding>> {
        let mut near = Vec::new();
        for review in reviews {
            for finding in review.findings.iter().filter(|it| !is_superseded(it)) {
                let Some(lines) = lines_of(review, finding) else {
                    continue;
                };
                let mut gaps = Vec::new();
                for place in places.iter().filter(|it| it.path == lines.path) {
                    let there = self.follow(&lines, &place.blob)?;
                    let there = there.filter(|(_, fate)| *fate != Fate::Gone);
                    gaps.extend(there.map(|(there, _)| gap(&there, place)));
                }
                let least = gaps.into_iter().min().filter(|it| *it <= NEAR_LINES_MAX);
                near.extend(least.map(|gap| (gap, finding.clone())));
            }
        }
        near.sort_by_key(|(gap, _)| *gap);
        Ok(near.into_iter().map(|(_, finding)| finding).collect())
    }
}

/// A finding's lines, in the version that was reviewed. It needs a line in a changed file.
pub fn lines_of(review: &Review, finding: &Finding) -> Option<FileLines> {
    let (path, entries) = (finding.path.clone()?, &review.record.started.change.entries);
    let blob = &entries.iter().find(|entry| entry.path == path)?.new_id;
    let (line, end_line) = (finding.line, finding.end_line);
    in_version(
        Place {
            path,
            line,
            end_line,
        },
        blob,
    )
}

pub fn in_version(place: Place, blob: &str) -> Option<FileLines> {
    let line = place.line?;
    Some(new!(FileLines {
        path: place.path,
        blob: blob.to_owned(),
        line,
        end_line: place.end_line.unwrap_or(line).max(line),
    }))
}

/// Whether a later attempt raised the same problem, and so tells of it.
fn is_superseded(finding: &Finding) -> bool {
    finding.record.own_status == Status::Repeated
}

/// How many lines apart two places in one version are; 0 if they overlap.
fn gap(one: &FileLines, other: &FileLines) -> u32 {
    (one.line.max(other.line)).saturating_sub(one.end_line.min(other.end_line))
}
