//! Statistics, as bars and tables.

use docket_events::{Outcome, Status};
use docket_projections::stats::{Figures, Group, Rate, Stats};
use serde_json::{Value, json};

use super::{count, listed, outcome, status};
use crate::say;
use crate::ui::{Span, Text, bold, dim, id, plain};

const BAR_WIDTH: u64 = 24;

pub fn stats(text: &mut Text, stats: &Stats, with_bars: bool) {
    let total = &stats.total;
    let bars = |counts: Vec<(Span, u64)>| {
        let most = counts
            .iter()
            .map(|(_, number)| *number)
            .max()
            .filter(|_| with_bars);
        counts
            .into_iter()
            .map(|(name, number)| {
                vec![
                    name.padded(11),
                    plain(format!("{number:>6}")),
                    bar(number, most),
                ]
            })
            .collect()
    };
    say!(text, bold(count(total.reviews, "review")));
    let mut outcomes = Vec::from_iter(total.outcomes.iter().map(|(key, number)| (*key, *number)));
    outcomes.sort_by_key(|(outcome, _)| *outcome == Outcome::Unreviewed);
    text.table(
        "  ",
        bars(
            outcomes
                .into_iter()
                .map(|(key, number)| (outcome(Some(key)), number))
                .collect(),
        ),
    );
    say!(
        text,
        bold(count(total.findings.values().sum::<u64>(), "finding"))
    );
    text.table(
        "  ",
        bars(
            total
                .findings
                .iter()
                .map(|(key, number)| (status(*key), *number))
                .collect(),
        ),
    );
    say!(text);
    text.facts("", headline(total));
    if stats.message_only.values().any(|number| *number > 0) {
        let claims = listed(
            stats
                .message_only
                .iter()
                .map(|(status, number)| format!("{number} {status}")),
        );
        say!(
            text,
            dim("Known from commit messages only, and in no figure above: "),
            claims
        );
    }
    if !stats.by.is_empty() {
        say!(text);
        groups(text, stats, with_bars);
    }
    super::call::counts(text, &stats.reason);
}

fn headline(figures: &Figures) -> Vec<(&'static str, String)> {
    vec![
        ("disputed", rate(&figures.dispute_rate)),
        ("acted on", rate(&figures.acted_on_rate)),
        ("precision, from rulings", rate(&figures.precision)),
        ("open, never landed", figures.open_never_landed.to_string()),
        ("median review time", duration(figures.median_review_ms)),
        ("attempts per landed commit", attempts(figures)),
    ]
}

fn groups(text: &mut Text, stats: &Stats, with_bars: bool) {
    let findings = |group: &Group| group.figures.findings.values().sum::<u64>();
    let most = stats
        .groups
        .iter()
        .map(findings)
        .max()
        .filter(|_| with_bars);
    let headings = [
        "reviews",
        "flagged",
        "disputed",
        "acted on",
        "precision",
        "median",
        "attempts",
        "findings",
    ];
    let mut rows = vec![
        stats
            .by
            .iter()
            .map(|by| by.as_str())
            .chain(headings)
            .map(bold)
            .collect(),
    ];
    for group in &stats.groups {
        let figures = &group.figures;
        let names = stats.by.iter().map(|by| match group.values.get(by) {
            Some(Some(value)) => plain(value).clipped(40),
            _ => dim("(none)"),
        });
        let cells = [
            figures.reviews.to_string(),
            figures
                .outcomes
                .get(&Outcome::Flagged)
                .copied()
                .unwrap_or_default()
                .to_string(),
            rate(&figures.dispute_rate),
            rate(&figures.acted_on_rate),
            rate(&figures.precision),
            duration(figures.median_review_ms),
            attempts(figures),
            findings(group).to_string(),
        ];
        rows.push(
            names
                .chain(cells.map(plain))
                .chain([bar(findings(group), most)])
                .collect(),
        );
    }
    text.table("", rows);
}

/// `40% (12–77, n=5)`: the share, its 95% interval and its n.
pub fn rate(rate: &Rate) -> String {
    match (rate.rate, rate.low, rate.high) {
        (Some(share), Some(low), Some(high)) => {
            format!(
                "{:.0}% ({:.0}–{:.0}, n={})",
                share * 100.0,
                low * 100.0,
                high * 100.0,
                rate.n
            )
        }
        _ => "- (n=0)".to_owned(),
    }
}

pub fn duration(ms: Option<f64>) -> String {
    match ms {
        Some(ms) if ms >= 1000.0 => format!("{:.1} s", ms / 1000.0),
        Some(ms) => format!("{ms:.0} ms"),
        None => "-".to_owned(),
    }
}

fn attempts(figures: &Figures) -> String {
    figures
        .attempts_per_landed_commit
        .map_or("-".to_owned(), |mean| format!("{mean:.2}"))
}

fn bar(number: u64, most: Option<u64>) -> Span {
    let width = most.map_or(0, |most| (number * BAR_WIDTH).div_ceil(most.max(1)));
    id("█".repeat(width as usize))
}

/// A set of figures as the named columns of a CSV row.
pub fn columns(figures: &Figures) -> Vec<(String, Value)> {
    let mut columns = vec![("reviews".to_owned(), json!(figures.reviews))];
    columns.extend(
        figures
            .outcomes
            .iter()
            .map(|(outcome, number)| (outcome.to_string(), json!(number))),
    );
    columns.extend(
        Status::ALL
            .iter()
            .map(|status| (status.to_string(), json!(figures.findings.get(status)))),
    );
    columns.push((
        "open_never_landed".to_owned(),
        json!(figures.open_never_landed),
    ));
    for (name, rate) in [
        ("dispute_rate", figures.dispute_rate),
        ("acted_on_rate", figures.acted_on_rate),
        ("precision", figures.precision),
    ] {
        let parts = [
            ("", json!(rate.rate)),
            ("_n", json!(rate.n)),
            ("_low", json!(rate.low)),
            ("_high", json!(rate.high)),
        ];
        columns.extend(parts.map(|(suffix, value)| (format!("{name}{suffix}"), value)));
    }
    let rest = [
        ("median_review_ms", json!(figures.median_review_ms)),
        ("landed_commits", json!(figures.landed_commits)),
        (
            "attempts_per_landed_commit",
            json!(figures.attempts_per_landed_commit),
        ),
    ];
    columns.extend(rest.map(|(name, value)| (name.to_owned(), value)));
    columns
}
