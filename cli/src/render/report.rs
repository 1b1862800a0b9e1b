//! The HTML report. The template escapes every value; only our own style and script go in raw.

use std::fmt::Display;

use askama::Template;
use docket_engine::internal::report::{CommitRow, Report};
use docket_engine::internal::{mask, short_id};
use docket_engine::{AuditOptions, Error, Result};
use docket_events::{Coverage, Outcome, Status};
use docket_projections::stats::{Figures, Group, Rate};
use uuid::Uuid;

use super::{count, stats, why};
use crate::ui::{Text, escaped};

const OUTCOMES: [Outcome; 5] = [
    Outcome::Clean,
    Outcome::Unsettled,
    Outcome::Flagged,
    Outcome::Unreviewed,
    Outcome::Interrupted,
];
const COVERAGES: [Coverage; 7] = [
    Coverage::Reviewed,
    Coverage::Carried,
    Coverage::Merge,
    Coverage::Waived,
    Coverage::Changed,
    Coverage::Ungated,
    Coverage::Unknown,
];

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    project: &'a str,
    /// The command that gives the same verdict.
    audit_command: String,
    range: String,
    made_at: String,
    nonce: String,
}

/// One part of a stacked bar. Its name is also its colour's class.
struct Share {
    name: String,
    count: u64,
}

pub fn page(
    report: &Report,
    project: &str,
    range: &[String],
    options: &AuditOptions,
) -> Result<String> {
    let range = range.join(" ");
    let reviewer = options
        .reviewer
        .as_deref()
        .and_then(|name| shlex::try_quote(name).ok());
    let flags = [
        options.strict.then(|| " --strict".to_owned()),
        options.since_policy.then(|| " --since-policy".to_owned()),
        options.signed.then(|| " --signed".to_owned()),
        reviewer.map(|name| format!(" --reviewer {}", mask(&name))),
    ];
    let flags: String = flags.into_iter().flatten().collect();
    let audit_command = format!(
        "docket audit {}{flags}",
        if range.is_empty() { "HEAD" } else { &range }
    );
    let made_at = chrono::Utc::now().format("%Y-%m-%d %H:%M UTC").to_string();
    let page = Page {
        report,
        project,
        audit_command,
        range,
        made_at,
        nonce: Uuid::new_v4().simple().to_string(),
    };
    // A control character means nothing to a browser, but the file may be printed in a terminal.
    let html = page.render().map_err(Error::caused_by)?;
    Ok(html
        .lines()
        .flat_map(|line| [escaped(line), "\n".to_owned()])
        .collect())
}

fn shares<K: Display>(
    keys: impl IntoIterator<Item = K>,
    count_of: impl Fn(&K) -> Option<u64>,
) -> Vec<Share> {
    keys.into_iter()
        .map(|key| Share {
            name: key.to_string().to_lowercase(),
            count: count_of(&key).unwrap_or_default(),
        })
        .collect()
}

impl Page<'_> {
    fn total(&self) -> &Figures {
        &self.report.by_question.total
    }

    fn commits(&self) -> u64 {
        self.report.audit.commits.len() as u64
    }

    fn failing(&self) -> usize {
        self.report
            .audit
            .commits
            .iter()
            .filter(|commit| !commit.ok)
            .count()
    }

    fn coverage(&self) -> Vec<Share> {
        shares(COVERAGES, |coverage| {
            self.report.audit.coverage.get(coverage).copied()
        })
    }

    fn outcomes(&self, figures: &Figures) -> Vec<Share> {
        shares(OUTCOMES, |outcome| figures.outcomes.get(outcome).copied())
    }

    fn statuses(&self, figures: &Figures) -> Vec<Share> {
        let order = [
            Status::Fixed,
            Status::Accepted,
            Status::Disputed,
            Status::Reworded,
            Status::Repeated,
            Status::Noted,
            Status::Open,
        ];
        shares(order, |status| figures.findings.get(status).copied())
    }

    fn verdicts(&self) -> Vec<Share> {
        shares(self.report.verdicts.keys(), |verdict| {
            self.report.verdicts.get(verdict).copied()
        })
    }

    fn findings(&self, figures: &Figures) -> u64 {
        figures.findings.values().sum()
    }

    fn result(&self, row: &CommitRow) -> &'static str {
        if row.audited.ok { "passes" } else { "fails" }
    }

    fn flagged(&self, figures: &Figures) -> Rate {
        Rate::of(
            figures
                .outcomes
                .get(&Outcome::Flagged)
                .copied()
                .unwrap_or_default(),
            figures.reviews,
        )
    }

    fn busiest_period(&self) -> u64 {
        self.report
            .over_time
            .groups
            .iter()
            .map(|group| group.figures.reviews)
            .max()
            .unwrap_or(1)
    }

    fn most_findings(&self) -> u64 {
        self.report
            .by_question
            .groups
            .iter()
            .map(|group| self.findings(&group.figures))
            .max()
            .unwrap_or(1)
            .max(1)
    }

    fn period(&self) -> &'static str {
        self.report
            .over_time
            .by
            .first()
            .map_or("day", |by| by.as_str())
    }

    fn name<'a>(&self, group: &'a Group) -> &'a str {
        group
            .values
            .values()
            .flatten()
            .next()
            .map_or("none", String::as_str)
    }

    fn wording<'a>(&self, group: &'a Group) -> &'a str {
        match self.name(group) {
            "none" => "Flagged without a question",
            _ => group.wording.as_deref().unwrap_or_default(),
        }
    }

    fn percent(&self, share: &Option<f64>) -> String {
        format!("{:.0}%", share.unwrap_or_default() * 100.0)
    }

    fn counted(&self, number: impl std::borrow::Borrow<u64>, noun: &str) -> String {
        count(*number.borrow(), noun)
    }

    fn number(&self, number: impl std::borrow::Borrow<u64>) -> String {
        indicatif::HumanCount(*number.borrow()).to_string()
    }

    fn median(&self, figures: &Figures) -> String {
        stats::duration(figures.median_review_ms)
    }

    fn short(&self, id: impl Display) -> String {
        short_id(id)
    }

    fn label(&self, finding: &docket_engine::Finding) -> String {
        finding.name()
    }

    /// What `docket why` prints, as lines of spans with their classes.
    fn story(&self, row: &CommitRow) -> Vec<Vec<(&'static str, String)>> {
        Text::of(|text| why::why(text, &row.why)).into_classed()
    }
}
