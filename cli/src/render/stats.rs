//! Statistics, as bars and tables.

use std::collections::BTreeSet;

use docket_events::{Answer, How, Outcome, Status};
use docket_projections::stats::{Dimension, Figures, Group, Rate, Stats};
use serde_json::{Value, json};

use super::{count, dollars, listed, outcome, status, tokens};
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
    let checks = (total.checks > 0).then(|| format!(", and {}", count(total.checks, "check")));
    say!(
        text,
        bold(count(total.reviews, "review")),
        checks.unwrap_or_default()
    );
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
    escapes(text, stats);
    super::call::counts(text, &stats.reason);
}

fn escapes(text: &mut Text, stats: &Stats) {
    let sum = |figures: &Figures| figures.escapes.values().sum::<u64>();
    if sum(&stats.total) == 0 {
        return;
    }
    let row = |names: Vec<Span>, figures: &Figures| {
        let counts = figures.escapes.values().map(plain);
        let rated = [plain(rate(&figures.escape_rate))];
        names.into_iter().chain(counts).chain(rated).collect()
    };
    let headings = stats.by.iter().map(|by| by.as_str());
    let headings = headings.chain(How::ALL.iter().map(|how| how.as_str()));
    let mut rows = vec![headings.chain(["escape rate"]).map(bold).collect()];
    // Most of a project's paths have none.
    let is_listed =
        |group: &&Group| sum(&group.figures) > 0 || !stats.by.contains(&Dimension::Path);
    let reused = reused_labels(stats);
    let groups = stats.groups.iter().filter(is_listed);
    rows.extend(groups.map(|group| row(names(stats, group, &reused), &group.figures)));
    let all = (0..stats.by.len()).map(|column| bold(if column == 0 { "all" } else { "" }));
    rows.push(row(all.collect(), &stats.total));
    say!(text);
    say!(
        text,
        bold(count(sum(&stats.total), "escape")),
        ", counting only the defects that someone recorded"
    );
    text.table("  ", rows);
}

/// The labels that have stood for more than one question.
fn reused_labels(stats: &Stats) -> BTreeSet<&String> {
    // Two groups with the same values differ in what their label asked.
    let twins = stats.groups.windows(2).filter_map(|pair| match pair {
        [one, next] if one.values == next.values => one.values.get(&Dimension::Question)?.as_ref(),
        _ => None,
    });
    twins.collect()
}

/// The cells that say which group a row is for.
fn names(stats: &Stats, group: &Group, reused: &BTreeSet<&String>) -> Vec<Span> {
    let name = |by: &Dimension| match group.values.get(by) {
        Some(Some(value)) if *by == Dimension::Question && reused.contains(value) => plain(
            format!("{value} {}", group.wording.as_deref().unwrap_or_default()),
        )
        .clipped(60),
        Some(Some(value)) => plain(value).clipped(40),
        _ => dim("(none)"),
    };
    stats.by.iter().map(name).collect()
}

fn headline(figures: &Figures) -> Vec<(&'static str, String)> {
    let over = |sum: String, reviews| format!("{sum}, over {}", count(reviews, "review"));
    let used = [
        (
            "used",
            tokens(&figures.usage).map(|it| over(it, figures.reviews_with_tokens)),
        ),
        (
            "cost",
            figures
                .usage
                .cost_usd
                .map(|it| over(dollars(it), figures.reviews_with_cost)),
        ),
        (
            "cost per finding acted on",
            figures.cost_per_acted_on_usd.map(dollars),
        ),
    ];
    let mut facts = vec![
        ("disputed", rate(&figures.dispute_rate)),
        ("acted on", rate(&figures.acted_on_rate)),
        ("precision, from rulings", rate(&figures.precision)),
        ("promises kept", rate(&figures.promises_kept)),
        ("open, never landed", figures.open_never_landed.to_string()),
        ("median review time", duration(figures.median_review_ms)),
        ("attempts per landed commit", attempts(figures)),
    ];
    facts.extend(
        used.into_iter()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    facts
}

/// The columns that only some reviewers can fill.
fn usage_cells(figures: &Figures) -> [(&'static str, Option<String>); 4] {
    let number = |count| indicatif::HumanCount(count).to_string();
    [
        ("tokens in", figures.usage.input_tokens.map(number)),
        ("out", figures.usage.output_tokens.map(number)),
        ("cost", figures.usage.cost_usd.map(dollars)),
        ("per acted on", figures.cost_per_acted_on_usd.map(dollars)),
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
    let reused = reused_labels(stats);
    let headings = [
        "reviews",
        "flagged",
        "disputed",
        "acted on",
        "precision",
        "median",
        "attempts",
    ];
    let totals = usage_cells(&stats.total);
    let known = totals.iter().filter(|it| it.1.is_some()).map(|it| it.0);
    let headings = headings.into_iter().chain(known).chain(["findings"]);
    let mut rows = vec![
        stats
            .by
            .iter()
            .map(|by| by.as_str())
            .chain(headings)
            .map(bold)
            .collect(),
    ];
    // A group may hold nothing but escapes, which have their own table.
    let has_reviews = |group: &&Group| group.figures.reviews + group.figures.checks > 0;
    for group in stats.groups.iter().filter(has_reviews) {
        let figures = &group.figures;
        let flagged = match &figures.answers {
            Some(answers) => answers.get(&Answer::Fail),
            None => figures.outcomes.get(&Outcome::Flagged),
        };
        let cells = [
            figures.reviews.to_string(),
            flagged.copied().unwrap_or_default().to_string(),
            rate(&figures.dispute_rate),
            rate(&figures.acted_on_rate),
            rate(&figures.precision),
            duration(figures.median_review_ms),
            attempts(figures),
        ];
        let used = usage_cells(figures).into_iter().zip(&totals);
        let used = used.filter(|(_, total)| total.1.is_some());
        let cells = (cells.into_iter())
            .chain(used.map(|((_, cell), _)| cell.unwrap_or("-".to_owned())))
            .chain([findings(group).to_string()]);
        rows.push(
            (names(stats, group, &reused).into_iter())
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
            .filter(|status| **status != Status::Noted)
            .map(|status| (status.to_string(), json!(figures.findings.get(status)))),
    );
    columns.push((
        "open_never_landed".to_owned(),
        json!(figures.open_never_landed),
    ));
    let rate_columns = |(name, rate): (&'static str, Rate)| {
        let parts = [
            ("", json!(rate.rate)),
            ("_n", json!(rate.n)),
            ("_low", json!(rate.low)),
            ("_high", json!(rate.high)),
        ];
        parts.map(|(suffix, value)| (format!("{name}{suffix}"), value))
    };
    let rates = [
        ("dispute_rate", figures.dispute_rate),
        ("acted_on_rate", figures.acted_on_rate),
        ("precision", figures.precision),
    ];
    columns.extend(rates.into_iter().flat_map(rate_columns));
    let rest = [
        ("median_review_ms", json!(figures.median_review_ms)),
        ("landed_commits", json!(figures.landed_commits)),
        (
            "attempts_per_landed_commit",
            json!(figures.attempts_per_landed_commit),
        ),
        // New columns go last, so that no program finds another in an old one's place.
        ("noted", json!(figures.findings.get(&Status::Noted))),
        ("checks", json!(figures.checks)),
    ];
    columns.extend(rest.map(|(name, value)| (name.to_owned(), value)));
    columns.extend(rate_columns(("promises_kept", figures.promises_kept)));
    let used = [
        ("input_tokens", json!(figures.usage.input_tokens)),
        ("output_tokens", json!(figures.usage.output_tokens)),
        ("cost_usd", json!(figures.usage.cost_usd)),
        ("reviews_with_tokens", json!(figures.reviews_with_tokens)),
        ("reviews_with_cost", json!(figures.reviews_with_cost)),
        (
            "cost_per_acted_on_usd",
            json!(figures.cost_per_acted_on_usd),
        ),
    ];
    columns.extend(used.map(|(name, value)| (name.to_owned(), value)));
    let escapes = figures.escapes.iter();
    columns.extend(escapes.map(|(how, number)| (format!("escapes_{how}"), json!(number))));
    columns.extend(rate_columns(("escape_rate", figures.escape_rate)));
    columns
}
