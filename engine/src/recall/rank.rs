//! Puts the candidates of a search in order.

use std::collections::HashSet;

use docket_events::Status;
use docket_projections::search::{Candidates, Gist, Query, Words};
use docket_projections::{Belief, Finding};

use super::row::{Recalled, RecalledKind};

/// The rows that match, best first.
pub fn ranked(query: &Query, found: Candidates, beliefs: Vec<Belief>) -> Vec<Recalled> {
    let beliefs = (beliefs.into_iter()).map(|it| {
        (
            query.score(&Words::of([&*it.content])),
            Recalled::of_belief(it),
        )
    });
    let escapes = found.escapes.into_iter().map(|it| {
        let score = query.score(&Words::of_defect(&it.text, &it.places));
        (score, Recalled::of_escape(it))
    });
    let findings = distinct(found.findings)
        .into_iter()
        .map(|it| best_part(query, it));
    let mut rows = Vec::from_iter(beliefs.chain(escapes).chain(findings));
    rows.retain(|(score, _)| *score > 0.0);
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    rows.into_iter().map(|(_, row)| row).collect()
}

/// Those that are like `finding`, most alike first.
///
/// What was said about other files is shown only if it is more alike than anything said `here`.
pub fn most_alike(finding: &Finding, here: Vec<Finding>, anywhere: Vec<Finding>) -> Vec<Finding> {
    let gist = Gist::of(finding);
    let alike = |earlier| {
        let others = distinct(earlier).into_iter();
        (others.filter(|it| it.review != finding.review))
            .filter_map(|it| Some((gist.likeness(&Gist::of(&it))?, it)))
    };
    let mut found = Vec::from_iter(alike(here));
    let best_here = found.iter().map(|it| it.0).fold(0.0, f64::max);
    let in_same_file = |it: &Finding| it.path.is_some() && it.path == finding.path;
    found
        .extend(alike(anywhere).filter(|(likeness, it)| *likeness > best_here || in_same_file(it)));
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = HashSet::new();
    (found.into_iter().map(|(_, it)| it))
        .filter(|it| seen.insert(it.id))
        .collect()
}

/// Without those that would tell a reader nothing new, and with the most telling first.
pub fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    let telling = |it: &Finding| (it.ruling.is_some(), it.reason.is_some(), it.at, it.id);
    findings.sort_by_key(|it| std::cmp::Reverse(telling(it)));
    let mut seen = HashSet::new();
    findings.retain(|it| {
        let is_replaced = it.status == Status::Repeated && it.ruling.is_none();
        let reasons = (it.reason.clone(), it.ruling_reason.clone());
        !is_replaced && seen.insert((it.text.clone(), it.place(), it.status, reasons))
    });
    findings
}

/// A finding is one row, which goes by whichever of its three texts matches best.
fn best_part(query: &Query, finding: Finding) -> (f64, Recalled) {
    let of = |reason: &Option<String>| query.score(&Words::of(reason.as_deref()));
    let own = query.score(&Words::of_finding(&finding));
    let others = [
        (of(&finding.ruling_reason), RecalledKind::Ruling),
        (of(&finding.reason), RecalledKind::Answer),
    ];
    let better = |best: (f64, _), other: (f64, _)| if other.0 > best.0 { other } else { best };
    let (score, kind) = others
        .into_iter()
        .fold((own, RecalledKind::Finding), better);
    (score, Recalled::of_finding(kind, finding))
}
