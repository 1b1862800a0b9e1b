//! The lists behind the figures: findings, reviews and escapes, and the inbox.

use std::collections::HashMap;

use askama::Template;
use docket_engine::{Escape, Result, Review};
use docket_events::{How, Outcome, Ruling, Severity, Status};
use docket_projections::stats::{Counted, Member, NONE};

use super::address::{Address, encoded};
use super::finding::{self, Card};
use super::list::{List, Menu, Row, SAVED_ROWS_MAX};
use super::site::{Page, Site, html};
use crate::render::{self};

const INBOX_PAGE_ROWS: usize = 20;
/// What a finding may wait for, and what those that do are called.
const NEEDS: [(&str, &str); 3] = [
    ("ruling", "Disputes awaiting a ruling"),
    ("answer", "Open findings"),
    ("fix", "Unkept promises"),
];

#[derive(Template)]
#[template(path = "review_row.html")]
struct ReviewRow<'a> {
    site: &'a Site<'a>,
    review: &'a Review,
}

#[derive(Template)]
#[template(path = "escape.html")]
pub struct EscapeRow<'a> {
    pub site: &'a Site<'a>,
    pub escape: &'a Escape,
}

/// The position of each member that the address picks, by `order`. A saved one has its tags too.
pub fn members(
    site: &Site,
    (counted, address): (Counted, &Address),
    mut order: impl FnMut(&mut Member) -> Option<(u8, i64)>,
) -> Result<Vec<(u64, String)>> {
    let (snapshot, mut keys) = (site.reader.snapshot, Vec::new());
    snapshot.members(&site.counted, counted, &address.params, |member| {
        keys.extend(order(member).map(|order| (order, member.position)));
    })?;
    keys.sort_unstable();
    keys.dedup();
    let saved = keys
        .iter()
        .take(if site.is_live() { 0 } else { SAVED_ROWS_MAX });
    let mut tags = HashMap::<_, _>::from_iter(saved.map(|(_, position)| (*position, Vec::new())));
    if !tags.is_empty() {
        snapshot.members(&site.counted, counted, &address.params, |member| {
            if let Some(tags) = tags.get_mut(&member.position) {
                tags.push(encoded(&member.tags(counted)));
            }
        })?;
    }
    let tagged = |(_, position)| {
        (
            position,
            tags.remove(&position).unwrap_or_default().join("&"),
        )
    };
    Ok(keys.into_iter().map(tagged).collect())
}

pub fn latest_first(member: &mut Member) -> Option<(u8, i64)> {
    Some((0, -member.at_us()))
}

fn row((_, tags): &(u64, String), template: &impl Template) -> Result<Row> {
    Ok(Row {
        tags: tags.clone(),
        words: String::new(),
        html: html(template)?,
    })
}

fn finding_at(site: &Site, position: u64) -> Result<Option<(String, docket_engine::Finding)>> {
    Ok(site
        .reader
        .snapshot
        .finding_at(position)?
        .map(|it| (finding::words(&it), it)))
}

pub fn findings<'a>(site: &'a Site<'a>, address: &Address) -> Result<List<'a>> {
    List::empty(site, address).fill(
        &members(site, (Counted::Findings, address), latest_first)?,
        |(position, _)| finding_at(site, *position),
        |key, finding| {
            row(
                key,
                &finding::Summary {
                    site,
                    finding: &finding,
                },
            )
        },
    )
}

pub fn findings_page(site: &Site, address: &Address) -> Result<Page> {
    let or_none = |words: Vec<&'static str>| [words, vec![NONE]].concat();
    let counts = [
        ("rated", "disputed and acted on"),
        ("ruled", "precision"),
        ("promise", "promises kept"),
    ];
    let menus = [
        Menu::of("status", "Status", Status::ALL),
        Menu::of(
            "severity",
            "Severity",
            &or_none(Severity::ALL.iter().map(|it| it.as_str()).collect()),
        ),
        Menu::of(
            "ruling",
            "Ruling",
            &or_none(Ruling::ALL.iter().map(|it| it.as_str()).collect()),
        ),
        Menu::named("counts", "Counted in the rate", &counts),
    ];
    findings(site, address)?.page("Findings", "What reviewers flagged, latest first.", &menus)
}

pub fn inbox(site: &Site, address: &Address) -> Result<Page> {
    let (mut counts, mut all) = ([0; NEEDS.len()], Address::parse("inbox"));
    all.params
        .extend(NEEDS.map(|(need, _)| ("needs".to_owned(), need.to_owned())));
    let keys = members(site, (Counted::Findings, &all), |member| {
        for ((need, _), count) in NEEDS.iter().zip(&mut counts) {
            *count += u64::from(member.has("needs", need));
        }
        member
            .matches(Counted::Findings, &address.params)
            .then(|| (member.rank(), member.at_us()))
    })?;
    let list = List {
        page_rows: INBOX_PAGE_ROWS,
        ..List::empty(site, address)
    }
    .fill(
        &keys,
        |(position, _)| finding_at(site, *position),
        |key, finding| row(key, &Card::with_code(site, finding)?),
    )?;
    let needs = NEEDS
        .iter()
        .zip(counts)
        .map(|((need, name), count)| (*need, format!("{name} ({})", site.number(count))));
    let menus = [
        Menu::named("needs", "Show", &Vec::from_iter(needs)),
        Menu::of("severity", "Severity", Severity::ALL),
    ];
    let note = "Disputes that await a ruling, findings that nobody has answered, and fixes that were promised and are still owed. The most severe come first, then the oldest.";
    list.page("Inbox", note, &menus)
}

pub fn reviews_page(site: &Site, address: &Address) -> Result<Page> {
    let snapshot = site.reader.snapshot;
    let load = |(position, _): &(u64, String)| {
        let review = snapshot.review(snapshot.event_at(*position)?.event.id)?;
        Ok(review.map(|it| {
            (
                format!("{} {} {} {}", it.id, it.subject, it.author, it.reviewer),
                it,
            )
        }))
    };
    let list = List::empty(site, address).fill(
        &members(site, (Counted::Reviews, address), latest_first)?,
        load,
        |key, review| {
            row(
                key,
                &ReviewRow {
                    site,
                    review: &review,
                },
            )
        },
    )?;
    let kinds = [
        ("review", "reviews"),
        ("check", "checks"),
        ("cost", "reviews with a known cost"),
    ];
    let menus = [
        Menu::of("outcome", "Outcome", Outcome::ALL),
        Menu::named("counts", "Kind", &kinds),
    ];
    list.page(
        "Reviews",
        "Each review and check of a commit, latest first.",
        &menus,
    )
}

pub fn escapes<'a>(site: &'a Site<'a>, address: &Address) -> Result<List<'a>> {
    let snapshot = site.reader.snapshot;
    let load = |(position, _): &(u64, String)| {
        let escape = snapshot.escape(snapshot.event_at(*position)?.event.id)?;
        Ok(escape.map(|it| {
            (
                format!(
                    "{} {} {} {} {}",
                    it.id,
                    it.commit,
                    it.by,
                    it.text,
                    it.paths.join(" ")
                ),
                it,
            )
        }))
    };
    List::empty(site, address).fill(
        &members(site, (Counted::Escapes, address), |it| {
            Some((0, -it.position.cast_signed()))
        })?,
        load,
        |key, escape| {
            row(
                key,
                &EscapeRow {
                    site,
                    escape: &escape,
                },
            )
        },
    )
}

pub fn escapes_page(site: &Site, address: &Address) -> Result<Page> {
    let note = "Defects that got through, as far as someone has recorded them.";
    escapes(site, address)?.page(
        "Escapes",
        note,
        &[Menu::of("how", "How it got through", How::ALL)],
    )
}

impl ReviewRow<'_> {
    fn usage(&self) -> Option<String> {
        render::usage(&self.review.usage)
    }
}
