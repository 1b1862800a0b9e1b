//! Reason calls, and the beliefs that they walk.

use std::collections::BTreeMap;

use askama::Template;
use docket_engine::{BeliefHistory, Call, Evidence, Result};
use docket_events::ReasonVerdict;
use uuid::Uuid;

use super::address::Address;
use super::chart::{self, Share, shares};
use super::list::{List, Menu, Row};
use super::site::{Page, Site, html};
use crate::render::belief::{evidence, number};

const CHANGES_MAX: usize = 200;

#[derive(Template)]
#[template(path = "call_row.html")]
pub struct Summary<'a> {
    pub site: &'a Site<'a>,
    pub call: &'a Call,
}

#[derive(Template)]
#[template(path = "call.html")]
struct Whole<'a> {
    site: &'a Site<'a>,
    call: &'a Call,
}

#[derive(Template)]
#[template(path = "belief.html")]
struct Belief<'a> {
    site: &'a Site<'a>,
    found: &'a BeliefHistory,
}

/// One belief of a call's chain.
struct ChainLink<'a> {
    id: &'a str,
    depth: usize,
    /// The type of the edge that led here.
    edge: Option<&'a String>,
    confidence: Option<String>,
}

pub fn list<'a>(
    site: &'a Site<'a>,
    address: &Address,
    calls: &[(Uuid, ReasonVerdict)],
) -> Result<List<'a>> {
    let is_wanted = |verdict: ReasonVerdict| {
        address
            .get("verdict")
            .is_none_or(|it| it == verdict.as_str())
    };
    let words = |it: &Call| {
        format!(
            "{} {} {} {}",
            it.id,
            it.actor,
            it.agent.as_deref().unwrap_or_default(),
            it.payload.query
        )
    };
    List::empty(site, address).fill(
        &Vec::from_iter(calls.iter().filter(|(_, verdict)| is_wanted(*verdict))),
        |(id, _)| Ok(site.reader.snapshot.call(*id)?.map(|it| (words(&it), it))),
        |(_, verdict), call| {
            Ok(Row {
                tags: format!("verdict={verdict}"),
                words: String::new(),
                html: html(&Summary { site, call: &call })?,
            })
        },
    )
}

pub fn list_page(site: &Site, address: &Address, calls: &[(Uuid, ReasonVerdict)]) -> Result<Page> {
    let named = |verdict: &ReasonVerdict| {
        let count = calls.iter().filter(|(_, given)| given == verdict).count() as u64;
        (
            verdict.as_str(),
            format!(
                "{} ({})",
                verdict.as_str().to_lowercase(),
                site.number(count)
            ),
        )
    };
    let menu = Menu::named(
        "verdict",
        "Verdict",
        &Vec::from_iter(ReasonVerdict::ALL.iter().map(named)),
    );
    let note = "Questions that were put to the graph of beliefs before a change, latest first.";
    list(site, address, calls)?.page("Reason calls", note, &[menu])
}

pub fn call_page(site: &Site, call: &Call) -> Result<Page> {
    Page::new(
        format!("Reason call {}", site.short_id(call.id)),
        &Whole { site, call },
    )
}

pub fn belief_page(site: &Site, found: &BeliefHistory) -> Result<Page> {
    Page::new(
        format!("Belief {}", found.belief.id),
        &Belief { site, found },
    )
}

impl Whole<'_> {
    /// Each belief below the one that led to it.
    fn chain(&self) -> Vec<ChainLink<'_>> {
        let payload = &self.call.payload;
        let seeds = payload.seeds.iter().map(|it| (&it.id, 0, None));
        let hops = payload
            .hops
            .iter()
            .map(|it| (&it.id, it.depth as usize, it.path.last()));
        let mut chain = Vec::from_iter(seeds.chain(hops).map(|(id, depth, edge)| {
            let path = payload
                .paths
                .iter()
                .find(|it| it.belief_ids.last() == Some(id));
            let confidence = path.map(|it| number(it.compound_confidence));
            (
                path.map(|it| &it.belief_ids),
                ChainLink {
                    id,
                    depth: depth.min(4),
                    edge,
                    confidence,
                },
            )
        }));
        chain.sort_by_key(|(way, _)| *way);
        chain.into_iter().map(|(_, link)| link).collect()
    }

    fn content(&self, belief: &str) -> &str {
        self.call.payload.content_of(belief).unwrap_or_default()
    }
}

impl Belief<'_> {
    fn words(&self, it: &Evidence) -> String {
        evidence(it.alpha, it.beta)
    }

    /// In thousandths.
    fn shares(&self, it: &Evidence) -> Vec<Share> {
        let counts = [("against", it.beta), ("for", it.alpha)]
            .map(|(name, amount)| (name, (amount * 1000.0).min(1e15) as u64));
        shares(&BTreeMap::from(counts), "", &Address::default())
            .into_iter()
            .rev()
            .collect()
    }

    fn scale(&self) -> u64 {
        self.found
            .history
            .iter()
            .map(|it| chart::total(&self.shares(&it.after)))
            .max()
            .unwrap_or(0)
    }

    fn left_out(&self) -> usize {
        self.found.history.len().saturating_sub(CHANGES_MAX)
    }
}
