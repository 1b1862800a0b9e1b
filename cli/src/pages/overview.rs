//! The verdict, the headline figures and their trends.

use std::collections::BTreeMap;

use askama::Template;
use chrono::TimeDelta;
use docket_engine::{Audit, AuditedCommit, Result};
use docket_events::log::Head;
use docket_events::{Coverage, Event};
use docket_projections::stats::{Dimension, Figures, Stats};

use super::address::Address;
use super::chart::{self, Chart, Column, Share, shares};
use super::commit::cause;
use super::site::{Page, Site};
use super::statistics::Slice;
use crate::render::{count, dollars, stats::duration};

/// Time is cut into the shortest periods that make no more than this many.
const PERIODS_MAX: i64 = 45;
/// A printed copy has them all.
const FAILURES_ON_SCREEN: usize = 5;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    site: &'a Site<'a>,
    audit: Result<&'a Audit, String>,
    older: Option<&'a str>,
    stats: &'a Stats,
    all: Slice<'a>,
    period: Dimension,
    head: Head,
    /// The last event of each chain.
    tips: Vec<Event>,
}

/// The figures, by day, week or month.
pub fn trends(site: &Site) -> Result<Stats> {
    let (snapshot, mut request) = (site.reader.snapshot, site.counted.clone());
    let span = TimeDelta::microseconds(snapshot.span_us(&request)?);
    let period = match (span.num_days(), span.num_weeks()) {
        (..PERIODS_MAX, _) => Dimension::Day,
        (_, ..PERIODS_MAX) => Dimension::Week,
        _ => Dimension::Month,
    };
    request.by = vec![period];
    Ok(snapshot.stats(&request)?)
}

/// `audit` is an error where the range cannot be audited, since the figures still stand.
pub fn overview(
    site: &Site,
    stats: &Stats,
    audit: Result<&Audit, String>,
    older: Option<&str>,
) -> Result<Page> {
    let (snapshot, period) = (
        site.reader.snapshot,
        stats.by.first().copied().unwrap_or(Dimension::Day),
    );
    let tips = if site.is_live() {
        Vec::new()
    } else {
        snapshot.chain_tips()?
    };
    let (head, tips) = (
        snapshot.head()?,
        tips.into_iter().map(|it| it.event).collect(),
    );
    let all = Slice::total(stats);
    Page::new(
        "Overview",
        &Overview {
            site,
            audit,
            older,
            stats,
            all,
            period,
            head,
            tips,
        },
    )
}

impl Overview<'_> {
    /// What the latest commits, if any, have left to this page.
    fn below(&self) -> Option<&str> {
        self.site.served?.get("below")
    }

    /// A list of the commits that this page audits.
    fn commits(&self, address: &str) -> Address {
        let address = Address::parse(address);
        self.below()
            .map_or_else(|| address.clone(), |below| address.with("below", below))
    }

    fn size(&self, audit: &Audit) -> u64 {
        audit.commits.len() as u64
    }

    /// Latest first.
    fn failures<'a>(&self, audit: &'a Audit) -> Vec<&'a AuditedCommit> {
        audit.commits.iter().rev().filter(|it| !it.ok).collect()
    }

    /// Each commit once: by its coverage if it passes, and else by its first problem.
    fn verdicts(&self, audit: &Audit) -> Vec<Share> {
        let (mut passing, mut failing) = (
            BTreeMap::<Coverage, u64>::new(),
            BTreeMap::<String, u64>::new(),
        );
        for commit in &audit.commits {
            match cause(commit) {
                Some(cause) => *failing.entry(cause).or_default() += 1,
                None => *passing.entry(commit.coverage).or_default() += 1,
            }
        }
        let mut failing = shares(&failing, "cause", &self.commits("commits"));
        for (index, share) in failing.iter_mut().enumerate() {
            (share.name, share.class) = (
                format!("fails: {}", share.name),
                format!("failure-{}", index % 4),
            );
        }
        let passing = shares(&passing, "coverage", &self.commits("commits?audit=passes"));
        passing.into_iter().chain(failing).collect()
    }

    fn median(&self) -> String {
        duration(self.stats.total.median_review_ms)
    }

    fn charts(&self) -> [Chart; 4] {
        let cost = |slice: &Slice, list: &Address| {
            let count = (slice.figures.usage.cost_usd.unwrap_or(0.0) * 1e6) as u64;
            vec![Share {
                name: String::new(),
                class: "cost".to_owned(),
                count,
                address: list.clone(),
            }]
        };
        let mut cost = self.chart("Cost", "reviews?counts=cost", &cost, &|micros| {
            dollars(micros as f64 / 1e6)
        });
        cost.legend.clear();
        let of = |key, counts: fn(&Figures, &str, &Address) -> Vec<Share>| {
            move |it: &Slice, list: &Address| counts(it.figures, key, list)
        };
        [
            self.chart(
                "Reviews",
                "reviews?counts=review",
                &of("outcome", |it, key, list| shares(&it.outcomes, key, list)),
                &|n| count(n, "review"),
            ),
            self.chart(
                "Findings",
                "findings",
                &of("status", |it, key, list| shares(&it.findings, key, list)),
                &|n| count(n, "finding"),
            ),
            self.chart(
                "Escapes",
                "escapes",
                &of("how", |it, key, list| shares(&it.escapes, key, list)),
                &|n| count(n, "escape"),
            ),
            cost,
        ]
    }

    fn chart(
        &self,
        title: &'static str,
        list: &str,
        shares: &dyn Fn(&Slice, &Address) -> Vec<Share>,
        in_words: &dyn Fn(u64) -> String,
    ) -> Chart {
        let column = |slice: Slice| {
            let (address, shares) = (slice.list(list), shares(&slice, &slice.list(list)));
            Column {
                name: slice.name,
                shares,
                address,
            }
        };
        let columns = Vec::from_iter(Slice::groups(self.stats).into_iter().map(column));
        let legend = shares(&self.all, &Address::parse(list));
        let mut chart = Chart {
            title,
            columns,
            tallest: String::new(),
            legend,
        };
        chart.tallest = in_words(chart.scale());
        chart
    }
}
