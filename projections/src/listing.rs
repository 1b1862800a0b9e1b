//! The filtered listings: the ledger, the findings and the events.
//!
//! SQL narrows the rows by what never changes. What can change is checked on the folded review,
//! so that the same code answers for any horizon.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::ControlFlow;

use chrono::{DateTime, Utc};
use docket_events::{Answer, How, Outcome, Purpose, QuestionId, Ruling, Severity, Status};
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};
use uuid::Uuid;

use crate::statements::{id_in, u64_in};
use crate::{Finding, Horizon, Result, Review, Snapshot, Stored};

/// Which reviews, findings or escapes to list. An empty list allows any value.
///
/// An escape goes by `hows`, `questions`, `author`, `paths` and its time alone.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// The review's outcome.
    pub outcomes: Vec<Outcome>,
    /// The review's purpose. Plans and trials are listed only when named here.
    pub purposes: Vec<Purpose>,
    /// The status of the finding, or of one of the review's findings.
    pub statuses: Vec<Status>,
    /// The question of the finding, or one that the review failed or left unsettled.
    pub questions: Vec<QuestionId>,
    /// The ruling on the finding, or on one of the review's findings.
    pub rulings: Vec<Ruling>,
    /// Only disputes that nobody has ruled on, or the reviews that have one.
    pub unruled: bool,
    /// The severity of the finding, or of one of the review's findings.
    pub severities: Vec<Severity>,
    /// The rule of the finding, or of one of the review's findings.
    pub rules: Vec<String>,
    /// How the escape got through.
    pub hows: Vec<How>,
    /// List the escapes that were withdrawn too.
    pub with_withdrawn: bool,
    /// Part of the author's email address, in any letter case.
    pub author: Option<String>,
    /// Part of the reviewer's name or command, in any letter case.
    pub reviewer: Option<String>,
    /// The coding agent's name.
    pub agent: Option<String>,
    /// A changed file, a folder above one, or a glob, from the top of the repository.
    /// A finding that has a place goes by that file alone.
    pub paths: Vec<String>,
    /// The earliest time.
    pub since: Option<DateTime<Utc>>,
    /// The latest time.
    pub until: Option<DateTime<Utc>>,
    /// Keep only this many of the latest.
    pub limit: Option<usize>,
    /// List the latest first.
    pub newest_first: bool,
}

/// Which events to list.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EventFilter {
    pub kinds: Vec<String>,
    pub actor: Option<String>,
    pub agent: Option<String>,
    pub origin: Option<Uuid>,
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    pub limit: Option<usize>,
    pub newest_first: bool,
}

/// The conditions of a query, with their values bound apart from the text.
#[derive(Default)]
pub(crate) struct Conditions {
    pub clauses: Vec<String>,
    pub values: Vec<Value>,
}

impl Conditions {
    pub(crate) fn add(&mut self, clause: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.clauses.push(clause.to_owned());
            self.values.push(value.into());
        }
    }

    pub(crate) fn one_of(&mut self, column: &str, words: &[impl ToString]) {
        if !words.is_empty() {
            self.clauses.push(format!(
                "{column} IN ({})",
                vec!["?"; words.len()].join(", ")
            ));
            self.values
                .extend(words.iter().map(|word| Value::Text(word.to_string())));
        }
    }

    pub(crate) fn contains(&mut self, column: &str, part: Option<&String>) {
        self.add(
            &format!("instr(lower({column}), lower(?)) > 0"),
            part.cloned(),
        );
    }

    pub(crate) fn between(
        &mut self,
        column: &str,
        since: Option<DateTime<Utc>>,
        until: Option<DateTime<Utc>>,
    ) {
        let micros = |time: DateTime<Utc>| time.timestamp_micros();
        self.add(&format!("{column} >= ?"), since.map(micros));
        self.add(&format!("{column} <= ?"), until.map(micros));
    }

    pub(crate) fn within(&mut self, table: &str, horizon: Horizon) {
        // The plus keeps SQLite from preferring this range to the index that gives the order.
        self.add(
            &format!("+{table}.position <= ?"),
            Some(horizon.last_position()),
        );
        self.add(&format!("{table}.at <= ?"), Some(horizon.last_time_us()));
    }

    fn about_review(&mut self, filter: &Filter) {
        self.one_of("r.outcome", &filter.outcomes);
        self.one_of("r.purpose", &filter.purposes);
        self.contains("r.author", filter.author.as_ref());
        self.contains("r.reviewer", filter.reviewer.as_ref());
        self.add("r.agent = ?", filter.agent.clone());
    }
}

impl Filter {
    /// Whether only a review with findings can match.
    fn is_about_findings(&self) -> bool {
        let values = self.statuses.len() + self.rulings.len() + self.severities.len();
        values + self.rules.len() > 0 || self.unruled
    }

    fn allows_finding(&self, finding: &Finding) -> bool {
        allows(&self.statuses, Some(finding.status))
            && allows(&self.questions, finding.question)
            && allows(&self.rulings, finding.ruling)
            && (!self.unruled || (finding.status, finding.ruling) == (Status::Disputed, None))
            && allows(&self.severities, finding.severity)
            && allows(&self.rules, finding.rule.clone())
    }

    fn allows_review(&self, review: &Review) -> bool {
        let is_allowed = |finding| self.allows_finding(finding);
        let not_passed =
            |id| review.answers.get(id) == Some(&Answer::Fail) || review.unsettled.contains(id);
        review.outcome.is_some()
            && (review.purpose.is_on_ledger() || !self.purposes.is_empty())
            && if !self.is_about_findings() {
                self.questions.is_empty() || self.questions.iter().any(not_passed)
            } else {
                review.findings.iter().any(is_allowed)
            }
    }
}

fn allows<T: PartialEq>(allowed: &[T], value: Option<T>) -> bool {
    allowed.is_empty() || value.is_some_and(|value| allowed.contains(&value))
}

/// Every row of a listing.
pub fn collected<T>(
    list: impl FnOnce(&mut dyn FnMut(T) -> ControlFlow<()>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    list(&mut |row| {
        rows.push(row);
        ControlFlow::Continue(())
    })?;
    Ok(rows)
}

/// A query for candidate rows, and which of them to give.
pub(crate) struct Page<'a> {
    pub select: &'a str,
    pub conditions: Conditions,
    pub order: &'a [&'a str],
    pub limit: Option<usize>,
    pub newest_first: bool,
}

impl Snapshot<'_> {
    /// The reviews that match, oldest first unless the filter says otherwise.
    pub fn reviews(
        &self,
        filter: &Filter,
        each: impl FnMut(Review) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut conditions = Conditions::default();
        conditions.within("r", self.horizon);
        conditions.between("r.at", filter.since, filter.until);
        conditions.about_review(filter);
        conditions.touching(self, &filter.paths)?;
        if filter.is_about_findings() {
            conditions.clauses.push("r.has_findings".to_owned());
        } else if !filter.questions.is_empty() {
            conditions.clauses.push("r.outcome <> 'clean'".to_owned());
        }
        let page = Page {
            select: "SELECT r.id FROM review_rows AS r",
            conditions,
            order: &["r.clock", "r.origin"],
            limit: filter.limit,
            newest_first: filter.newest_first,
        };
        let load = |row: &Row| {
            Ok(self
                .review(id_in(row, 0)?)?
                .filter(|review| filter.allows_review(review)))
        };
        self.page(page, load, each)
    }

    /// The findings that match, oldest first unless the filter says otherwise.
    pub fn findings(
        &self,
        filter: &Filter,
        each: impl FnMut(Finding) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut conditions = Conditions::default();
        conditions.within("f", self.horizon);
        conditions.between("f.at", filter.since, filter.until);
        conditions.about_review(filter);
        conditions.placed_in(self, &filter.paths)?;
        conditions.one_of("f.question", &filter.questions);
        conditions.one_of("f.severity", &filter.severities);
        conditions.one_of("f.rule", &filter.rules);
        if self.horizon == Horizon::Now {
            conditions.one_of("f.status", &filter.statuses);
            conditions.one_of("f.ruling", &filter.rulings);
            let unruled = filter.unruled.then_some(Status::Disputed.to_string());
            conditions.add("f.status = ? AND f.ruling IS NULL", unruled);
        }
        let page = Page {
            select: "SELECT r.id, f.id, f.finding FROM finding_rows AS f
                     CROSS JOIN review_rows AS r ON r.position = f.review",
            conditions,
            order: &["f.clock", "r.origin", "f.position"],
            limit: filter.limit,
            newest_first: filter.newest_first,
        };
        // Neighbours mostly share a review, which may have a great many findings.
        let folded = RefCell::new((Uuid::nil(), HashMap::new()));
        let load = |row: &Row| {
            if self.horizon == Horizon::Now {
                return Finding::from_row(&row.get::<_, String>(2)?).map(Some);
            }
            let (review, (held, findings)) = (id_in(row, 0)?, &mut *folded.borrow_mut());
            if *held != review {
                let all = self.review(review)?.into_iter().flat_map(|it| it.findings);
                (*held, *findings) = (review, all.map(|it| (it.id, it)).collect());
            }
            Ok((findings.remove(&id_in(row, 1)?)).filter(|it| filter.allows_finding(it)))
        };
        self.page(page, load, each)
    }

    /// The events that match, in fold order unless the filter says otherwise.
    pub fn events(
        &self,
        filter: &EventFilter,
        each: impl FnMut(Stored) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut conditions = Conditions::default();
        conditions.within("e", self.horizon);
        conditions.between("e.at", filter.since, filter.until);
        conditions.one_of("e.type", &filter.kinds);
        conditions.contains("e.actor", filter.actor.as_ref());
        conditions.add("e.agent = ?", filter.agent.clone());
        conditions.add(
            "e.origin = ?",
            filter.origin.map(|origin| origin.as_bytes().to_vec()),
        );
        let page = Page {
            select: "SELECT e.position FROM event_rows AS e",
            conditions,
            order: &["e.clock", "e.origin", "e.seq"],
            limit: filter.limit,
            newest_first: filter.newest_first,
        };
        self.page(page, |row| self.event_at(u64_in(row, 0)?).map(Some), each)
    }

    pub(crate) fn page<T>(
        &self,
        page: Page,
        load: impl Fn(&Row) -> Result<Option<T>>,
        mut each: impl FnMut(T) -> ControlFlow<()>,
    ) -> Result<()> {
        // A limit keeps the latest rows, so those are found backwards and then turned round.
        let backwards = page.newest_first || page.limit.is_some();
        let direction = if backwards { " DESC" } else { "" };
        let order: Vec<_> = page
            .order
            .iter()
            .map(|column| format!("{column}{direction}"))
            .collect();
        let conditions = page.conditions.clauses.join(" AND ");
        let sql = format!(
            "{} WHERE {conditions} ORDER BY {}",
            page.select,
            order.join(", ")
        );
        let mut select = self.connection.prepare_cached(&sql)?;
        let mut rows = select.query(params_from_iter(page.conditions.values))?;
        let mut wanted = page.limit.unwrap_or(usize::MAX);
        let mut held = Vec::new();
        while wanted > 0
            && let Some(row) = rows.next()?
        {
            let Some(item) = load(row)? else { continue };
            wanted -= 1;
            if backwards != page.newest_first {
                held.push(item);
            } else if each(item).is_break() {
                break;
            }
        }
        let _ = held.into_iter().rev().try_for_each(each);
        Ok(())
    }
}
