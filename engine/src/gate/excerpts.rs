//! The lines that a refusal shows under each finding.

use std::collections::HashMap;

use docket_events::ReviewerKind;
use docket_projections::Review;
use uuid::Uuid;

use crate::Result;
use crate::git::{Delta, Repo};
use crate::review::tracer::text;
use crate::text::mask;

const LINES_MAX: usize = 5;
const FINDINGS_MAX: usize = 50;
/// The built-in reviewer's question about credentials.
const CREDENTIALS: u16 = 6;

/// Each line, with its number.
pub type Excerpt = Vec<(u32, String)>;

pub fn excerpts(repo: &Repo, delta: &Delta, review: &Review) -> Result<HashMap<Uuid, Excerpt>> {
    let is_builtin = review.record.started.reviewer_kind == ReviewerKind::Builtin;
    let is_secret = |it: &&docket_projections::Finding| {
        is_builtin && it.question.is_some_and(|id| id.number() == CREDENTIALS)
    };
    let secrets = review.findings.iter().filter(is_secret);
    let with_secrets = Vec::from_iter(secrets.map(|it| &it.path));
    let mut found = HashMap::new();
    for finding in review.findings.iter().take(FINDINGS_MAX) {
        let mut entries = delta.change.entries.iter();
        let entry = entries.find(|entry| Some(&entry.path) == finding.path.as_ref());
        let entry = entry.filter(|_| !with_secrets.contains(&&finding.path));
        let Some((entry, first)) = entry.zip(finding.line) else {
            continue;
        };
        let (text, last) = (
            text(repo, &entry.new_id)?.unwrap_or_default(),
            finding.end_line.unwrap_or(first),
        );
        let lines = (1..)
            .zip(text.lines())
            .filter(|(number, _)| (first..=last).contains(number));
        let masked = lines
            .take(LINES_MAX)
            .map(|(number, line)| (number, mask(line).into_owned()));
        found.insert(finding.id, masked.collect());
    }
    Ok(found)
}
