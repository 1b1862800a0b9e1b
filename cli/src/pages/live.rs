//! Makes the page that an address names from the store as it is, and records what a form says.

use askama::Template;
use chrono::Utc;
use docket_engine::browse::{Code, Reader, Work};
use docket_engine::internal::{
    Named, find_belief_history, find_commit, find_event, find_finding, find_named, rule,
};
use docket_engine::{AuditOptions, Docket, Error, Finding, Result};
use docket_projections::stats::{Dimension, Request};
use docket_projections::{Horizon, Stored};

use super::address::Address;
use super::shell::{Document, document};
use super::site::{Page, Site, html};
use super::{commit, counted, finding, overview, reason, replay, search, statistics};
use crate::args::parse_horizon;

/// What `docket serve` was started with.
pub struct Live {
    pub range: Vec<String>,
    pub options: AuditOptions,
}

/// A document, and the error that it tells of.
pub struct Shown {
    pub document: Document,
    pub error: Option<Error>,
}

#[derive(Template)]
#[template(path = "notice.html")]
struct Notice<'a> {
    site: &'a Site<'a>,
    error: Option<&'a Error>,
    recorded: Option<Finding>,
}

impl Live {
    /// The store is opened for each page, so that nothing is held in between.
    pub fn show(&self, address: &Address) -> Result<Shown> {
        self.show_with(address, "", None)
    }

    /// Records a ruling or an answer, and gives the page to go to. If it is refused, the finding is
    /// shown again with the reason that was typed.
    pub fn record(&self, form: &Address) -> Result<Result<Address, Shown>> {
        let [id, word, reason, back] =
            ["id", "word", "reason", "back"].map(|key| form.get(key).unwrap_or_default());
        let (docket, reason) = (Docket::open(".")?, reason.replace("\r\n", "\n"));
        let now = docket.read(|snapshot| Ok(find_finding(snapshot, id)?.1));
        let is_stale = now
            .ok()
            .zip(form.get("seen"))
            .is_some_and(|(now, seen)| finding::standing(&now).to_string() != seen);
        let recorded = match (word.parse(), word.parse()) {
            _ if is_stale => Err(Error::refused(
                "this finding has changed since your page was loaded, so nothing was recorded",
            )
            .with_hint("read it again, and then send your reason once more")),
            (Ok(ruling), _) => rule(&docket, id, ruling, &reason),
            (_, Ok(disposition)) => docket.respond(id, disposition, &reason),
            _ => Err(Error::input(format!(
                "`{word}` is neither a ruling nor an answer"
            ))),
        };
        Ok(match recorded {
            Ok(finding) => Ok(Address::parse(back).with("recorded", finding.id)),
            Err(error) => Err(self.show_with(&Address::of("finding", id), &reason, Some(error))?),
        })
    }

    fn show_with(&self, address: &Address, draft: &str, mut error: Option<Error>) -> Result<Shown> {
        let (mut docket, mut served) = (Docket::open(".")?, address.without("recorded"));
        let mut has_page = true;
        match address
            .get("at")
            .map(|typed| parse_horizon(&docket, typed, Utc::now()))
        {
            Some(Ok(horizon)) => docket.horizon = horizon,
            Some(Err(unread)) => {
                (error, has_page) = (Some(unread), false);
                served = served.without("at");
            }
            None => {}
        }
        let range = address
            .get("range")
            .map(|typed| Vec::from_iter(typed.split_whitespace().map(str::to_owned)));
        let document = docket.read(|snapshot| {
            let site = &Site {
                reader: &Reader::new(
                    &docket,
                    snapshot,
                    range.as_deref().unwrap_or(&self.range),
                    &self.options,
                )?,
                counted: Request::default(),
                code: Code::Whole,
                served: Some(&served),
                now: match snapshot.horizon() {
                    Horizon::Time(time) => time,
                    Horizon::Position(position) => snapshot.event_at(position)?.event.at,
                    _ => Utc::now(),
                },
            };
            let nothing = || Page {
                title: "Not shown".to_owned(),
                html: String::new(),
            };
            let mut page = match has_page.then(|| page(site, &served, draft)) {
                Some(Ok(page)) => page,
                Some(Err(fault)) if fault.kind() == docket_engine::ErrorKind::Store => {
                    return Err(fault);
                }
                unshown => {
                    error = error.take().or(unshown.and_then(Result::err));
                    nothing()
                }
            };
            let recorded = address
                .get("recorded")
                .and_then(|id| named_finding(site, id).ok());
            page.html.insert_str(
                0,
                &html(&Notice {
                    site,
                    error: error.as_ref(),
                    recorded,
                })?,
            );
            document(site, &page, &[])
        })?;
        Ok(Shown { document, error })
    }
}

fn page(site: &Site, address: &Address, draft: &str) -> Result<Page> {
    let (reader, snapshot) = (site.reader, site.reader.snapshot);
    let id = address.get("id").unwrap_or_default().trim();
    match address.page.as_str() {
        "" | "overview" => {
            let audit = |reader: &Reader| {
                let window = match address.get("whole") {
                    Some(_) => reader.latest(None, Work::AuditAll)?,
                    None => reader.latest(address.get("below"), Work::Audit)?,
                };
                Ok((reader.audit(&window)?, window.older))
            };
            let (audited, trends) = reader.beside(audit, || overview::trends(site));
            let older = audited
                .as_ref()
                .ok()
                .and_then(|(_, older)| older.as_deref());
            overview::overview(
                site,
                &trends?,
                audited
                    .as_ref()
                    .map(|(audit, _)| audit)
                    .map_err(Error::to_string),
                older,
            )
        }
        "commits" => commit::list_page(&commit::list(
            site,
            address,
            &commit::find(reader, address)?,
        )?),
        "commit" => commit::page(site, &reader.commit(id)?),
        "inbox" => counted::inbox(site, address),
        "findings" => counted::findings_page(site, address),
        "finding" => finding::page(site, named_finding(site, id)?, draft),
        "reviews" => counted::reviews_page(site, address),
        "escapes" => counted::escapes_page(site, address),
        "replay" => replay_page(site, id),
        "statistics" => {
            let by = address.get("by").unwrap_or("question");
            let known = Dimension::ALL.into_iter().find(|it| it.as_str() == by);
            statistics::statistics(
                site,
                known.ok_or_else(|| Error::input(format!("there are no figures by `{by}`")))?,
            )
        }
        "calls" => reason::list_page(site, address, &snapshot.call_verdicts()?),
        "call" => {
            let call = event(site, id, "reason call", |it| it.call() == Some(it.event.id))?;
            reason::call_page(
                site,
                &snapshot
                    .call(call.event.id)?
                    .ok_or_else(|| unknown("reason call", id))?,
            )
        }
        "belief" => reason::belief_page(
            site,
            &find_belief_history(snapshot, id)?.ok_or_else(|| unknown("belief", id))?,
        ),
        "search" => search_page(site, address.get("q").unwrap_or_default().trim()),
        other => Err(Error::input(format!("there is no page called `{other}`"))),
    }
}

fn unknown(what: &str, id: &str) -> Error {
    Error::input(format!("no {what} on record has the id `{id}`"))
}

fn event(site: &Site, id: &str, what: &str, is_wanted: impl Fn(&Stored) -> bool) -> Result<Stored> {
    find_event(site.reader.snapshot, id, is_wanted)?.ok_or_else(|| unknown(what, id))
}

fn named_finding(site: &Site, id: &str) -> Result<Finding> {
    let raised = event(site, id, "finding", |it| it.findings() == [it.event.id])?;
    site.reader
        .snapshot
        .finding_at(raised.position)?
        .ok_or_else(|| unknown("finding", id))
}

fn replay_page(site: &Site, id: &str) -> Result<Page> {
    if let Ok(told) = site.reader.commit(id) {
        return replay::of_commit(site, &told.why);
    }
    let is_start = |it: &Stored| it.review() == Some(it.event.id) || it.findings() == [it.event.id];
    replay::of_record(
        site,
        event(site, id, "commit, review or finding", is_start)?,
    )
}

fn search_page(site: &Site, words: &str) -> Result<Page> {
    let (snapshot, mut named) = (site.reader.snapshot, Vec::new());
    if words.is_empty() {
        return search::page(site, &[], &[]);
    }
    if let Ok(found) = find_commit(site.reader.docket, snapshot, words) {
        named.push((
            format!("Commit {}", site.short_commit(found.id())),
            Address::of("commit", found.id()),
        ));
    }
    // A shorter word begins some id by chance.
    let record = find_named(snapshot, words)
        .ok()
        .flatten()
        .filter(|it| words.len() >= 6 || matches!(it, Named::Belief(_)));
    named.extend(record.and_then(|record| match record {
        Named::Belief(id) => Some((format!("Belief {id}"), Address::of("belief", id))),
        Named::Update(it) => Some((
            "A suggested update".to_owned(),
            Address::of("call", it.call),
        )),
        Named::Event(it) => match (it.findings(), it.review(), it.call()) {
            ([id], ..) => Some((
                format!("Finding {}", site.short_id(id)),
                Address::of("finding", id),
            )),
            (_, Some(id), _) => Some((
                format!("Review {}", site.short_id(id)),
                Address::of("replay", id),
            )),
            (.., Some(id)) => Some((
                format!("Reason call {}", site.short_id(id)),
                Address::of("call", id),
            )),
            _ => it.commits().first().map(|id| {
                (
                    format!("An event of commit {}", site.short_commit(id)),
                    Address::of("replay", id),
                )
            }),
        },
    }));
    let [commits, findings, escapes, calls] =
        search::SEARCHED.map(|(page, _)| Address::parse(page).with("q", words));
    let has_repo = site.reader.docket.repo_if_any().is_some();
    let find = |reader: &Reader| has_repo.then(|| commit::find(reader, &commits)).transpose();
    let (found, others) = site.reader.beside(find, || {
        let calls = reason::list(site, &calls, &snapshot.call_verdicts()?)?;
        Result::<_>::Ok([
            counted::findings(site, &findings)?,
            counted::escapes(site, &escapes)?,
            calls,
        ])
    });
    let lists = Vec::from_iter(
        [commit::list(site, &commits, &found?.unwrap_or_default())?]
            .into_iter()
            .chain(others?),
    );
    search::page(site, &named, &lists)
}
