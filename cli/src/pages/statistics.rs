//! The figures, by one dimension at a time. Each links to the list of what it counts.

use std::cmp::Reverse;

use askama::Template;
use docket_engine::Result;
use docket_events::{Outcome, Status};
use docket_projections::stats::{Dimension, Figures, Group, NONE, Rate, Stats, Tags};

use super::address::Address;
use super::chart::{Share, shares};
use super::site::{Page, Site};
use crate::render::{dollars, stats::duration};

const GROUPS_MAX: usize = 400;

#[derive(Template)]
#[template(path = "statistics.html")]
struct Statistics<'a> {
    site: &'a Site<'a>,
    by: Dimension,
    all: Slice<'a>,
    groups: Vec<Slice<'a>>,
    left_out: u64,
}

/// The figures of all the reviews, or of one group of them.
pub struct Slice<'a> {
    pub name: String,
    wording: Option<&'a str>,
    /// What picks the group.
    tags: Tags,
    pub figures: &'a Figures,
}

/// A rate, with the lists behind its two counts.
pub struct Linked {
    pub title: &'static str,
    pub rate: Rate,
    pub count: Address,
    pub n: Address,
}

pub fn statistics(site: &Site, by: Dimension) -> Result<Page> {
    let mut request = site.counted.clone();
    request.by = vec![by];
    let stats = site.reader.snapshot.stats(&request)?;
    let mut groups = Slice::groups(&stats);
    match by {
        Dimension::Day | Dimension::Week | Dimension::Month => groups.reverse(),
        Dimension::Question | Dimension::Severity => {}
        _ => groups.sort_by_key(|it| Reverse(it.findings())),
    }
    let left_out = groups.len().saturating_sub(GROUPS_MAX) as u64;
    groups.truncate(GROUPS_MAX);
    let (title, all) = (
        format!("Statistics by {}", by.as_str()),
        Slice::total(&stats),
    );
    Page::new(
        title,
        &Statistics {
            site,
            by,
            all,
            groups,
            left_out,
        },
    )
}

impl<'a> Slice<'a> {
    pub fn total(stats: &'a Stats) -> Self {
        Self {
            name: "All".to_owned(),
            wording: None,
            tags: Tags::new(),
            figures: &stats.total,
        }
    }

    /// `stats` must be by one dimension.
    pub fn groups(stats: &'a Stats) -> Vec<Self> {
        let slice = |group: &'a Group| {
            let (by, value) = group.values.first_key_value()?;
            let name = value.as_deref().unwrap_or(NONE).to_owned();
            let is_namesake = |other: &Group| {
                other.values == group.values && other.wording_tag != group.wording_tag
            };
            let tag = match *by == Dimension::Question && stats.groups.iter().any(is_namesake) {
                true => ("wording".to_owned(), group.wording_tag.clone()),
                false => (by.as_str().to_owned(), name.clone()),
            };
            Some(Self {
                name,
                wording: group.wording.as_deref(),
                tags: vec![tag],
                figures: &group.figures,
            })
        };
        stats.groups.iter().filter_map(slice).collect()
    }

    /// The group's part of a list.
    pub fn list(&self, address: &str) -> Address {
        let mut address = Address::parse(address);
        address.params.extend(self.tags.iter().cloned());
        address
    }

    pub fn findings(&self) -> u64 {
        self.figures.findings.values().sum()
    }

    pub fn escapes(&self) -> u64 {
        self.figures.escapes.values().sum()
    }

    pub fn with_status(&self, status: Status) -> u64 {
        self.figures.findings.get(&status).copied().unwrap_or(0)
    }

    pub fn cost(&self) -> Option<String> {
        self.figures.usage.cost_usd.map(dollars)
    }

    /// Disputed, acted on, precision and promises kept.
    pub fn rates(&self) -> [Linked; 4] {
        let figures = self.figures;
        [
            ("Disputed", figures.dispute_rate, "rated", "status=disputed"),
            (
                "Acted on",
                figures.acted_on_rate,
                "rated",
                "status=fixed&status=accepted",
            ),
            ("Precision", figures.precision, "ruled", "ruling=upheld"),
            (
                "Promises kept",
                figures.promises_kept,
                "promise",
                "status=fixed",
            ),
        ]
        .map(|(title, rate, counts, part)| Linked {
            title,
            rate,
            count: self.list(&format!("findings?counts={counts}&{part}")),
            n: self.list(&format!("findings?counts={counts}")),
        })
    }

    fn flagged(&self) -> u64 {
        self.figures
            .outcomes
            .get(&Outcome::Flagged)
            .copied()
            .unwrap_or(0)
    }

    fn statuses(&self) -> Vec<Share> {
        shares(&self.figures.findings, "status", &self.list("findings"))
    }

    fn median(&self) -> String {
        duration(self.figures.median_review_ms)
    }
}

impl Linked {
    /// The rate and the two ends of its interval, as percentages.
    pub fn percents(&self) -> [u8; 3] {
        [self.rate.rate, self.rate.low, self.rate.high]
            .map(|it| (it.unwrap_or(0.0) * 100.0).round() as u8)
    }
}

impl Statistics<'_> {
    fn most_findings(&self) -> u64 {
        self.groups.iter().map(Slice::findings).max().unwrap_or(0)
    }
}
