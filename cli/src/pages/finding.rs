//! A finding: as a row, as a card with its code, answer and ruling, and as a page.

use askama::Template;
use docket_engine::browse::{CodeFile, Unshown};
use docket_engine::{Finding, Result};
use docket_events::{Body, Digest, ReviewStarted, Status, Via};

use super::site::{Page, Site};
use crate::render::count;

#[derive(Template)]
#[template(path = "finding_row.html")]
pub struct Summary<'a> {
    pub site: &'a Site<'a>,
    pub finding: &'a Finding,
}

#[derive(Template)]
#[template(path = "card.html")]
pub struct Card<'a> {
    site: &'a Site<'a>,
    finding: Finding,
    question: Option<String>,
    /// None where the page shows the code already.
    context: Option<Context>,
    /// The reason to put back in the form. With one, there is a form even if nothing is needed.
    draft: Option<&'a str>,
}

/// What a finding is about.
struct Context {
    subject: String,
    attempt_of: Option<String>,
    files: Vec<CodeFile>,
}

#[derive(Template)]
#[template(path = "finding.html")]
struct Whole<'a> {
    site: &'a Site<'a>,
    card: Card<'a>,
}

/// `draft` is a reason that was typed and not recorded.
pub fn page(site: &Site, finding: Finding, draft: &str) -> Result<Page> {
    let title = format!("Finding {}", site.short_id(finding.id));
    let card = Card {
        draft: Some(draft),
        ..Card::with_code(site, finding)?
    };
    Page::new(title, &Whole { site, card })
}

/// All that a search looks in.
pub fn words(it: &Finding) -> String {
    let given = [
        &it.commit,
        &it.path,
        &it.rule,
        &it.reason,
        &it.answered_by,
        &it.answered_by_agent,
        &it.ruled_by,
        &it.ruling_reason,
    ];
    let given = Vec::from_iter(given.into_iter().flatten().map(String::as_str)).join(" ");
    format!(
        "{} {} {} {} {} {} {given}",
        it.id,
        it.name(),
        it.status,
        it.author,
        it.reviewer,
        it.text
    )
}

/// What a form carries, so that nobody overrules a word that they have not seen.
pub fn standing(finding: &Finding) -> Digest {
    Digest::of(format!(
        "{:?}",
        (
            finding.status,
            &finding.reason,
            finding.ruling,
            &finding.ruling_reason
        )
    ))
}

impl Context {
    /// Whether there is code, but none that the finding points to.
    fn has_no_line(&self) -> bool {
        let mut lines = self
            .files
            .iter()
            .flat_map(|file| file.hunks.iter().flatten())
            .peekable();
        lines.peek().is_some() && lines.all(|line| !line.is_flagged)
    }
}

impl<'a> Card<'a> {
    pub fn new(site: &'a Site<'a>, finding: Finding, review: &ReviewStarted) -> Self {
        let question = finding
            .question
            .and_then(|id| review.text.questions.get(&id).cloned());
        Self {
            site,
            finding,
            question,
            context: None,
            draft: None,
        }
    }

    pub fn with_code(site: &'a Site<'a>, finding: Finding) -> Result<Self> {
        let snapshot = site.reader.snapshot;
        let started = match snapshot.event(finding.review)?.and_then(|it| it.body) {
            Some(Body::ReviewStarted(started)) => *started,
            _ => ReviewStarted::default(),
        };
        let mut files = site.reader.code_of(&finding, &started.change, site.code)?;
        // The first file without lines says that the rest is left out.
        files.truncate(
            1 + files
                .iter()
                .take_while(|it| it.unshown != Some(Unshown::LeftOut))
                .count(),
        );
        let attempt_of = match finding.commit {
            Some(_) => None,
            None => snapshot
                .review(finding.review)?
                .and_then(|it| it.attempt_of),
        };
        let subject = started
            .text
            .message
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned();
        Ok(Self {
            context: Some(Context {
                subject,
                attempt_of,
                files,
            }),
            ..Self::new(site, finding, &started)
        })
    }

    fn age(&self) -> String {
        match (self.site.now - self.finding.at).num_days() {
            ..=0 => "under a day".to_owned(),
            days => count(days, "day"),
        }
    }

    fn how_answered(&self) -> &'static str {
        match (self.finding.via, self.finding.preempted) {
            (_, true) => ", before the review ran",
            (Some(Via::Command), _) => ", outside the commit",
            _ => "",
        }
    }

    /// What can be done about it, if it waits for anything.
    fn commands(&self) -> Vec<String> {
        let id = self.site.short_id(self.finding.id);
        let with = |command, words: [&str; 2]| {
            words
                .map(|word| format!("docket {command} {id} {word} -m REASON"))
                .to_vec()
        };
        match (self.finding.status, self.finding.ruling) {
            (Status::Disputed, None) => with("rule", ["upheld", "overturned"]),
            (Status::Open, _) => with("respond", ["accepted", "disputed"]),
            (Status::Accepted, _) => vec![format!("docket resolve {id} --by COMMIT")],
            _ => Vec::new(),
        }
    }

    /// Who the form would record as acting, if there is to be a form.
    fn actor(&self) -> Option<String> {
        let has_form = self.site.is_live()
            && self.site.as_of().is_none()
            && (self.draft.is_some() || !self.commands().is_empty());
        let actor = has_form.then(|| self.site.reader.docket.actor().ok())??;
        Some(crate::render::who(&actor.email, actor.agent.as_deref()))
    }
}
