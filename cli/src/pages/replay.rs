//! Steps through the events of a commit, a review or a finding.

use askama::Template;
use docket_engine::browse::{Changes, Moment, STEPS_MAX};
use docket_engine::internal::replay::{steps_of_commit, steps_of_record};
use docket_engine::{Result, Why};
use docket_events::{Body, Event};
use docket_projections::{Commit, Stored};

use super::address::Address;
use super::site::{Page, Site};
use crate::render::event::summary;
use crate::render::review::gate_step;
use crate::render::why::titled;
use crate::render::{count, listed, replay};
use crate::ui::Span;

/// Besides those that the step changes, the state shows this many of the latest facts.
const FACTS_MAX: usize = 12;

#[derive(Template)]
#[template(path = "replay.html")]
struct Replay<'a> {
    site: &'a Site<'a>,
    title: &'a str,
    subject: &'a Subject<'a>,
    steps: Vec<Step<'a>>,
    left_out: u64,
}

/// What is replayed.
struct Subject<'a> {
    /// `commit`, `finding` or `review`.
    kind: &'static str,
    id: String,
    words: &'a str,
}

struct Step<'a> {
    event: &'a Event,
    headline: Vec<Span>,
    words: String,
    changes: Option<&'a Changes>,
    /// Each fact, and what it was before if this step changed it.
    state: Vec<(Fact, Option<String>)>,
}

#[derive(Clone)]
struct Fact {
    key: String,
    name: String,
    is_finding: bool,
    value: String,
}

pub fn of_commit(site: &Site, why: &Why) -> Result<Page> {
    let subject = Subject {
        kind: "commit",
        id: why.commit.clone(),
        words: why.subject.as_deref().unwrap_or_default(),
    };
    page(site, &subject, &steps_of_commit(site.reader.snapshot, why)?)
}

/// `start` is the event that begins a review, or raises a finding.
pub fn of_record(site: &Site, start: Stored) -> Result<Page> {
    let (kind, words) = (
        if start.findings().is_empty() {
            "review"
        } else {
            "finding"
        },
        &summary(start.body.as_ref()),
    );
    let subject = Subject {
        kind,
        id: start.event.id.to_string(),
        words,
    };
    page(
        site,
        &subject,
        &steps_of_record(site.reader.snapshot, start)?,
    )
}

/// `positions` are those of its events, in fold order.
fn page(site: &Site, subject: &Subject, positions: &[u64]) -> Result<Page> {
    let (moments, mut before) = (
        site.reader.moments(positions, site.code)?,
        Vec::<Fact>::new(),
    );
    let mut steps = Vec::new();
    for moment in &moments {
        let (facts, event) = (facts(site, moment, subject), &moment.replayed.step.event);
        let was = |fact: &Fact| {
            let was = before
                .iter()
                .find(|it| it.key == fact.key)
                .map_or("", |it| &it.value);
            (was != fact.value).then(|| was.to_owned())
        };
        let state = facts
            .iter()
            .map(|fact| (fact.clone(), was(fact)))
            .enumerate();
        let state = state.filter(|(at, (_, was))| was.is_some() || at + FACTS_MAX >= facts.len());
        let body = event.body();
        let words = match &body {
            Some(Body::CommitWaived(waived)) => &waived.text.reason,
            Some(Body::CommitApproved(approved)) => &approved.text.reason,
            body => replay::quoted(body.as_ref()),
        };
        steps.push(Step {
            event,
            headline: replay::headline(&moment.replayed, body.as_ref()),
            words: words.to_owned(),
            changes: moment.changes.as_ref(),
            state: state.map(|(_, fact)| fact).collect(),
        });
        before = facts;
    }
    let short = if subject.kind == "commit" {
        site.short_commit(&subject.id).to_owned()
    } else {
        site.short_id(&subject.id)
    };
    let (title, left_out) = (
        &format!("Replay of {} {short}", subject.kind),
        positions.len().saturating_sub(STEPS_MAX) as u64,
    );
    Page::new(
        title,
        &Replay {
            site,
            title,
            subject,
            steps,
            left_out,
        },
    )
}

/// Where each review, finding and commit stands.
fn facts(site: &Site, moment: &Moment, subject: &Subject) -> Vec<Fact> {
    let fact = |key: &dyn ToString, name, value| Fact {
        key: key.to_string(),
        name,
        is_finding: false,
        value,
    };
    let (own, mut facts) = (
        (subject.kind == "commit").then_some(subject.id.as_str()),
        Vec::new(),
    );
    for (title, review) in titled(moment.reviews.iter().map(|it| &**it), own) {
        let outcome = review
            .outcome
            .map_or("running".to_owned(), |it| it.to_string());
        let gate = review
            .decisions
            .last()
            .map(|it| format!("the gate {}", gate_step(it.refusal, &listed(&it.questions))));
        facts.push(fact(
            &review.id,
            title,
            listed([outcome].into_iter().chain(gate)),
        ));
        for finding in &review.findings {
            let name = listed([finding.name()].into_iter().chain(finding.place()));
            let value = listed(
                [finding.status.to_string()]
                    .into_iter()
                    .chain(finding.ruling.map(|it| it.to_string())),
            );
            facts.push(Fact {
                is_finding: true,
                ..fact(&finding.id, name, value)
            });
        }
    }
    let commit = |it: &Commit| {
        fact(
            &it.id,
            format!("Commit {}", site.short_commit(&it.id)),
            standing(it),
        )
    };
    facts.extend(
        moment
            .commits
            .iter()
            .map(|it| commit(it))
            .filter(|it| !it.value.is_empty()),
    );
    facts
}

fn standing(commit: &Commit) -> String {
    let some = |number: usize, noun| (number > 0).then(|| count(number, noun));
    let sources = commit
        .rewritten
        .last()
        .map(|it| format!("made from {}", count(it.sources.len(), "commit")));
    let parts = [
        commit
            .landing()
            .map(|it| format!("landed, {}", it.coverage)),
        sources,
        some(commit.approvals.len(), "approval"),
        some(commit.waivers.len(), "waiver"),
        some(commit.escapes.len(), "recorded escape"),
    ];
    listed(parts.into_iter().flatten())
}

impl Replay<'_> {
    fn is_open(&self, number: &usize) -> bool {
        *number
            == self
                .site
                .served
                .and_then(|it| it.number("step"))
                .unwrap_or(1)
    }

    /// The live pages, as they stood just after an event.
    fn then(&self, event: &Event) -> String {
        self.site
            .to(Address::parse("overview").with("at", event.id))
    }
}
