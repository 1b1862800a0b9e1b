//! Makes every page of a range, for one file.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use askama::Template;
use chrono::Utc;
use docket_engine::browse::{Code, Reader, Told};
use docket_engine::internal::find_belief_history;
use docket_engine::{Audit, Result};
use docket_events::ReasonVerdict;
use docket_projections::stats::{Counted, Dimension, Request};
use uuid::Uuid;

use super::address::Address;
use super::counted::{latest_first, members};
use super::list::{List, SAVED_ROWS_MAX};
use super::shell::document;
use super::site::{Page, Site};
use super::{commit, counted, finding, overview, reason, replay, search, statistics};

/// How many commits have pages of their own, failing ones first. Every commit has its row.
const COMMIT_PAGES_MAX: usize = 10_000;

pub struct Saved {
    pub html: String,
    pub audit: Audit,
    /// How many of its commits have pages.
    pub listed: usize,
}

#[derive(Template)]
#[template(path = "missing.html")]
struct Missing;

type Pages = Vec<(Address, Page)>;
type Maker<'a> = &'a dyn Fn(&Address) -> Result<Page>;

/// With no range, the audit is of all of `HEAD` and the figures are of the whole log.
pub fn save(reader: &Reader, code: Code) -> Result<Saved> {
    let window = reader.whole()?;
    let audit = reader.audit(&window)?;
    let mut site = Site {
        reader,
        counted: Request::default(),
        code,
        served: None,
        now: Utc::now(),
    };
    let mut chosen = Vec::from_iter(audit.commits.iter().rev());
    chosen.sort_by_key(|it| it.ok);
    let chosen = HashSet::<_>::from_iter(chosen.iter().take(COMMIT_PAGES_MAX).map(|it| &it.commit));

    let (mut pages, mut rows, mut sources) = (Pages::new(), Vec::new(), BTreeSet::new());
    let (mut reviews, mut calls) = (HashSet::new(), BTreeMap::new());
    let task = reader
        .docket
        .task("writing pages", Some(audit.commits.len() as u64));
    reader.each_commit((&window, &audit), |audited, told| {
        reviews.extend(told.why.reviews.iter().map(|it| it.record.position));
        calls.extend(
            told.why
                .reason_calls
                .iter()
                .map(|it| (it.order, (it.id, it.payload.verdict))),
        );
        rows.extend(
            told.described
                .as_ref()
                .map(|it| commit::row(&site, audited, it))
                .transpose()?,
        );
        task.reach(rows.len() as u64);
        if chosen.contains(&audited.commit) {
            sources.extend(told.why.sources.iter().map(|it| it.commit.clone()));
            add_commit(&site, &told, &mut pages)?;
        }
        Ok(())
    })?;
    for source in sources
        .iter()
        .filter(|it| !chosen.contains(it))
        .take(COMMIT_PAGES_MAX)
    {
        if let Ok(told) = reader.commit(source) {
            add_commit(&site, &told, &mut pages)?;
        }
    }
    let calls = match reader.range.is_empty() && !reader.options.since_policy {
        true => reader.snapshot.call_verdicts()?,
        false => {
            site.counted.only = Some(reviews);
            calls.into_values().rev().collect()
        }
    };
    add_records(&site, &mut pages)?;
    add_calls(&site, &calls, &mut pages)?;

    rows.reverse();
    let commits = List {
        total: rows.len(),
        rows,
        ..List::empty(&site, &Address::parse("commits"))
    };
    let mut all = lists(&site, &commits, &calls)?;
    all.append(&mut pages);
    let html = document(
        &site,
        &overview::overview(&site, &overview::trends(&site)?, Ok(&audit), None)?,
        &all,
    )?
    .html;
    let listed = chosen.len();
    Ok(Saved {
        html,
        audit,
        listed,
    })
}

fn lists(site: &Site, commits: &List, calls: &[(Uuid, ReasonVerdict)]) -> Result<Pages> {
    let searched = search::SEARCHED.map(|(page, _)| List::empty(site, &Address::parse(page)));
    let makers: [(_, Maker); 8] = [
        ("inbox", &|address| counted::inbox(site, address)),
        ("commits", &|_| commit::list_page(commits)),
        ("findings", &|address| counted::findings_page(site, address)),
        ("reviews", &|address| counted::reviews_page(site, address)),
        ("escapes", &|address| counted::escapes_page(site, address)),
        ("calls", &|address| reason::list_page(site, address, calls)),
        ("search", &|_| search::page(site, &[], &searched)),
        ("missing", &|_| Page::new("Not in this file", &Missing)),
    ];
    let mut pages = Pages::new();
    for (name, make) in makers {
        pages.push((Address::parse(name), make(&Address::parse(name))?));
    }
    for by in Dimension::ALL {
        pages.push((
            Address::parse("statistics").with("by", by.as_str()),
            statistics::statistics(site, by)?,
        ));
    }
    Ok(pages)
}

fn add_commit(site: &Site, told: &Told, pages: &mut Pages) -> Result<()> {
    pages.push((
        Address::of("commit", &told.why.commit),
        commit::page(site, told)?,
    ));
    pages.push((
        Address::of("replay", &told.why.commit),
        replay::of_commit(site, &told.why)?,
    ));
    Ok(())
}

/// The findings, and the reviews that are in no commit's story.
fn add_records(site: &Site, pages: &mut Pages) -> Result<()> {
    let (snapshot, all) = (site.reader.snapshot, &Address::default());
    for counted in [Counted::Findings, Counted::Reviews] {
        for (position, _) in members(site, (counted, all), latest_first)?
            .iter()
            .take(SAVED_ROWS_MAX)
        {
            let start = snapshot.event_at(*position)?;
            let id = start.event.id;
            if let Some(found) = snapshot.finding_at(*position)? {
                pages.push((Address::of("finding", id), finding::page(site, found, "")?));
            } else if snapshot
                .review(id)?
                .is_none_or(|it| it.commit.or(it.attempt_of).is_some())
            {
                continue;
            }
            pages.push((Address::of("replay", id), replay::of_record(site, start)?));
        }
    }
    Ok(())
}

/// The calls, and the beliefs that they reached.
fn add_calls(site: &Site, calls: &[(Uuid, ReasonVerdict)], pages: &mut Pages) -> Result<()> {
    let (snapshot, mut beliefs) = (site.reader.snapshot, BTreeSet::new());
    for (id, _) in calls.iter().take(SAVED_ROWS_MAX) {
        let Some(call) = snapshot.call(*id)? else {
            continue;
        };
        beliefs.extend(call.payload.seeds.iter().map(|it| it.id.clone()));
        beliefs.extend(call.payload.hops.iter().map(|it| it.id.clone()));
        beliefs.extend(
            call.updates
                .iter()
                .flat_map(|it| &it.moves)
                .map(|it| it.belief_id.clone()),
        );
        pages.push((Address::of("call", id), reason::call_page(site, &call)?));
    }
    for id in beliefs.iter().take(SAVED_ROWS_MAX) {
        if let Some(found) = find_belief_history(snapshot, id)
            .ok()
            .flatten()
            .filter(|it| it.belief.id == *id)
        {
            pages.push((
                Address::of("belief", id),
                reason::belief_page(site, &found)?,
            ));
        }
    }
    Ok(())
}
