//! A commit: as a row of the list, and as a page with its diff and its story.

use std::collections::HashMap;

use askama::Template;
use docket_engine::browse::{Code, CodeFile, CodeLine, Described, Diff, Reader, Told, Work};
use docket_engine::{AuditedCommit, PullRequest, Result, Review, Why};
use docket_events::Coverage;

use super::address::{Address, encoded};
use super::counted::EscapeRow;
use super::finding::Card;
use super::list::{List, Menu, PAGE_ROWS, Row, is_found};
use super::site::{Page, Site, html};
use crate::render::{self, listed, review, why};
use crate::ui::{Span, Text};

const FINDINGS_MAX: usize = 200;
const TAGS: [&str; 3] = ["audit", "coverage", "cause"];

#[derive(Template)]
#[template(path = "commit_row.html")]
struct Summary<'a> {
    site: &'a Site<'a>,
    audited: &'a AuditedCommit,
    commit: &'a Described,
}

#[derive(Template)]
#[template(path = "commit.html")]
struct Whole<'a> {
    site: &'a Site<'a>,
    why: &'a Why,
    commit: Option<&'a Described>,
    files: Vec<CodeFile>,
    more_files: u64,
    /// By the path and the line that they follow.
    beside: HashMap<(String, u32), Vec<Card<'a>>>,
    /// About the commit as it landed, but at no line of its diff.
    general: Vec<Card<'a>>,
    /// About an attempt that did not land.
    earlier: Vec<Card<'a>>,
    more_findings: u64,
}

/// The kind of its first problem, if it fails.
pub fn cause(commit: &AuditedCommit) -> Option<String> {
    let kind = serde_json::to_value(commit.problems.first()?.kind).ok()?;
    Some(kind.as_str()?.replace('_', " "))
}

fn tags(commit: &AuditedCommit) -> Vec<(String, String)> {
    let audit = if commit.ok { "passes" } else { "fails" }.to_owned();
    let values = [
        audit,
        commit.coverage.to_string(),
        cause(commit).unwrap_or_default(),
    ];
    TAGS.map(str::to_owned).into_iter().zip(values).collect()
}

pub fn row(site: &Site, audited: &AuditedCommit, commit: &Described) -> Result<Row> {
    let html = html(&Summary {
        site,
        audited,
        commit,
    })?;
    Ok(Row {
        tags: encoded(&tags(audited)),
        words: commit.words.clone(),
        html,
    })
}

/// The commits of one window that a live list has.
#[derive(Default)]
pub struct Found {
    commits: Vec<Described>,
    /// At least of those on the page that was asked for.
    verdicts: HashMap<String, AuditedCommit>,
    older: Option<String>,
}

/// `below` in the address is what is left of the range after the pages before.
pub fn find(reader: &Reader, address: &Address) -> Result<Found> {
    // Only an audit can tell what a squash was made from, or which commits have a tag.
    let needs_audit = address
        .get("q")
        .is_none_or(|words| words.split_whitespace().any(is_like_id))
        || has_tag(address);
    let window = reader.latest(
        address.get("below"),
        if needs_audit {
            Work::Audit
        } else {
            Work::Search
        },
    )?;
    let (mut commits, older) = (reader.described(&window)?, window.older.clone());
    let needs_audit = needs_audit || (older.is_none() && address.get("below").is_none());
    commits.retain(|it| needs_audit || is_found(address, &it.words));
    let from = address.number("from").unwrap_or(0).min(commits.len());
    let judged = if needs_audit {
        0..commits.len()
    } else {
        from..commits.len().min(from + PAGE_ROWS)
    };
    let verdicts = reader.judge(window, &mut commits[judged])?;
    let has_tags = |it: &AuditedCommit| {
        tags(it)
            .iter()
            .all(|(key, value)| address.get(key).is_none_or(|it| it == value))
    };
    commits.retain(|it| verdicts.get(&it.id).is_none_or(has_tags));
    Ok(Found {
        commits,
        verdicts,
        older,
    })
}

fn has_tag(address: &Address) -> bool {
    TAGS.iter().any(|key| address.get(key).is_some())
}

fn is_like_id(word: &str) -> bool {
    word.len() >= 4 && word.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub fn list<'a>(site: &'a Site<'a>, address: &Address, found: &Found) -> Result<List<'a>> {
    let mut list = List::empty(site, address).fill(
        &found.commits,
        |commit| {
            Ok(found
                .verdicts
                .get(&commit.id)
                .map(|it| (commit.words.clone(), it)))
        },
        |commit, audited| row(site, audited, commit),
    )?;
    let older = found
        .older
        .as_ref()
        .map(|older| address.with("below", older).without("from"));
    list.is_search |= older.is_some() && has_tag(address);
    list.next = list.next.take().or(older);
    Ok(list)
}

pub fn list_page(list: &List) -> Result<Page> {
    let menus = [
        Menu::of("audit", "Audit", &["passes", "fails"]),
        Menu::of("coverage", "Coverage", Coverage::ALL),
    ];
    let note = match list.site.is_live() {
        true => "The commits that are audited, latest first. A long history is counted in parts.",
        false => "The commits that are audited, latest first.",
    };
    list.page("Commits", note, &menus)
}

pub fn page(site: &Site, told: &Told) -> Result<Page> {
    let (
        why,
        Diff {
            files,
            more_files,
            places,
        },
    ) = (&told.why, site.reader.change(told, site.code)?);
    let findings = why
        .reviews
        .iter()
        .flat_map(|review| review.findings.iter().map(move |it| (review, it)));
    let mut page = Whole {
        site,
        why,
        commit: told.described.as_ref(),
        more_files,
        files,
        beside: HashMap::new(),
        general: Vec::new(),
        earlier: Vec::new(),
        more_findings: findings.clone().count().saturating_sub(FINDINGS_MAX) as u64,
    };
    for (review, finding) in findings.take(FINDINGS_MAX) {
        let bare = || Card::new(site, finding.clone(), &review.record.started);
        let is_of_diff = finding.path.is_none() && finding.commit.as_ref() == Some(&why.commit);
        match places.get(&finding.id).filter(|place| page.shows(place)) {
            Some(place) => page.beside.entry(place.clone()).or_default().push(bare()),
            None if is_of_diff && site.code == Code::Whole => page.general.push(bare()),
            None if finding.commit.is_some() => {
                page.general.push(Card::with_code(site, finding.clone())?)
            }
            None => page.earlier.push(Card::with_code(site, finding.clone())?),
        }
    }
    Page::new(format!("Commit {}", site.short_commit(&why.commit)), &page)
}

impl<'a> Whole<'a> {
    fn shows(&self, (path, number): &(String, u32)) -> bool {
        let files = self.files.iter().filter(|file| file.path == *path);
        files
            .flat_map(|file| file.hunks.iter().flatten())
            .any(|line| line.new == Some(*number))
    }

    fn after(&self, file: &CodeFile, line: &CodeLine) -> &[Card<'a>] {
        let place = line
            .new
            .filter(|_| line.is_flagged)
            .map(|number| (file.path.clone(), number));
        place
            .and_then(|place| self.beside.get(&place))
            .map_or(&[], Vec::as_slice)
    }

    fn is_to_come(&self) -> bool {
        self.site.as_of().is_some() && self.commit.is_some_and(|it| it.at > self.site.now)
    }

    /// The message after its first line.
    fn body(&self) -> &str {
        let message = self.commit.map_or("", |it| it.message.trim());
        message
            .split_once('\n')
            .map_or("", |(_, body)| body.trim_start_matches(['\r', '\n']))
    }

    fn reviews(&self) -> Vec<(String, &Review)> {
        why::titled(
            self.why.plans.iter().chain(&self.why.reviews),
            Some(&self.why.commit),
        )
    }

    /// What a review could not do, what it used and what the gate made of it.
    fn remarks(&self, review: &Review) -> Vec<Vec<Span>> {
        let steps = review
            .decisions
            .iter()
            .map(|it| review::gate_step(it.refusal, &listed(&it.questions)));
        let steps = Vec::from_iter(steps).join(", then ");
        let text = Text::of(|text| {
            review::gaps(text, review);
            render::usage(&review.usage).inspect(|used| text.say(format!("It used {used}.")));
            if !steps.is_empty() {
                text.say(format!("The gate {steps}."));
            }
        });
        text.lines
    }

    fn thread(&self, request: &PullRequest) -> Vec<Vec<Span>> {
        Text::of(|text| why::pull_request(text, request)).lines
    }

    fn escapes(&self) -> impl Iterator<Item = EscapeRow<'_>> {
        self.why.escapes.iter().map(|escape| EscapeRow {
            site: self.site,
            escape,
        })
    }
}
