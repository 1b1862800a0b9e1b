//! `record batch`: JSON Lines of reviews, dispositions and reason calls, stored all or not at all.

mod commits;
pub(crate) mod lines;

use std::collections::{HashMap, HashSet};
use std::io::Read;

use docket_events::log::Draft;
use docket_events::{Body, Digest, Label, Status};
use docket_projections::{Mention, Review, Snapshot};
use serde::Serialize;
use uuid::Uuid;

use super::ExternalReview;
use super::check::Placed;
use super::external::{as_check, replies, require_recorder};
use super::subjects::by_reference;
use crate::audit::witness;
use crate::reason::batch::CallLines;
use crate::review::Raised;
use crate::store::Sink;
use crate::text::{checked_reason, reference_digest};
use crate::{Docket, Error, Result, gate, lookup};
use commits::{Names, Subjects};
use lines::{DispositionLine, Line, ReviewLine, chunks, on_line};

/// What a batch added.
#[derive(Clone, Debug, Default, Serialize)]
pub struct BatchCounts {
    pub reviews: u64,
    pub dispositions: u64,
    pub reason_calls: u64,
    pub answers: u64,
    pub updates: u64,
    /// Lines that were on record already.
    pub known: u64,
    pub events: u64,
}

/// A review's id, with the id and label of each finding.
type Findings = (Uuid, Vec<(Uuid, Option<Label>)>);

/// One pass over the input.
struct Batch<'a> {
    docket: &'a Docket,
    snapshot: &'a Snapshot<'a>,
    sink: &'a mut Sink,
    counts: BatchCounts,
    /// The subject of each commit that the current lines name.
    subjects: Subjects,
    /// The views do not have this batch's own records yet.
    reviews: HashMap<Digest, Findings>,
    dispositions: HashSet<Digest>,
    answered: HashSet<Uuid>,
    /// For a disposition that names no review.
    latest: Option<Findings>,
    calls: CallLines<'a>,
    /// Whether a review has been let in, which settles all but each commit's own policy.
    has_recorder: bool,
}

pub fn record_batch(docket: &Docket, input: impl Read) -> Result<BatchCounts> {
    let (mut input, lines) = docket.store.spool(input)?;
    let names = Names::pin(docket, chunks(&mut input)?)?;
    let (counts, outside) = docket
        .store
        .write_stream(docket.actor()?, |snapshot, sink| {
            let task = docket.task("recording", Some(lines));
            let (reviews, dispositions, answered) = Default::default();
            let mut batch = Batch {
                docket,
                snapshot,
                sink,
                counts: BatchCounts::default(),
                subjects: Subjects::new(),
                reviews,
                dispositions,
                answered,
                latest: None,
                calls: CallLines::new(docket, snapshot),
                has_recorder: false,
            };
            let outside = names.each_chunk(docket, chunks(&mut input)?, |lines, subjects| {
                batch.subjects = subjects;
                lines.iter().try_for_each(|(number, line)| {
                    task.reach(*number);
                    batch.record(line).map_err(|error| on_line(error, *number))
                })
            })?;
            batch.counts.events = batch.sink.events;
            Ok((batch.counts, outside))
        })?;
    witness(docket, outside);
    Ok(counts)
}

impl Batch<'_> {
    fn record(&mut self, line: &Line) -> Result<()> {
        let one = |event: Option<Draft>| event.map(|event| vec![event]);
        let (new, count) = match line {
            Line::Review(line) => (self.review(line)?, &mut self.counts.reviews),
            Line::Disposition(line) => (self.disposition(line)?, &mut self.counts.dispositions),
            Line::Reason(line) => (one(self.calls.reason(line)?), &mut self.counts.reason_calls),
            Line::Answer(line) => (one(self.calls.answer(line)?), &mut self.counts.answers),
            Line::Update(line) => (one(self.calls.update(line)?), &mut self.counts.updates),
        };
        *count += u64::from(new.is_some());
        self.counts.known += u64::from(new.is_none());
        self.sink.push(new.into_iter().flatten())
    }

    /// The line's events, unless it is on record already.
    fn review(&mut self, line: &ReviewLine) -> Result<Option<Vec<Draft>>> {
        let text = match (&line.text, &line.answers) {
            (Some(text), None) => text.clone(),
            (None, Some(answers)) => serde_json::json!({ "answers": answers }).to_string(),
            _ => return Err(Error::input("a review needs either `text` or `answers`")),
        };
        let reference = reference_digest(line.reference.as_deref())?;
        if let Some(known) = self.by_reference(reference)? {
            self.latest = Some(known);
            return Ok(None);
        }
        let review = ExternalReview {
            reference: line.reference.clone(),
            at: line.at,
            text,
            ..ExternalReview::of_staged(&line.reviewer, "")
        };
        let (subject, commit, delta) = self
            .subjects
            .get(line.commit.trim())
            .ok_or_else(|| Error::input("its commit cannot be read"))?;
        let (docket, mut events) = (self.docket, Vec::new());
        let findings = if let Some((check, report)) = as_check(&review, Some(commit))? {
            let placed = Placed::new(docket, &check, vec![commit.clone()], report)?;
            let (id, findings) = placed
                .write(docket, self.snapshot, &check, self.sink)?
                .into_iter()
                .next()
                .unwrap_or_default();
            findings_of(id, &findings)
        } else {
            if !self.has_recorder || subject.file.has_policy() {
                require_recorder(docket, subject)?;
                self.has_recorder = true;
            }
            let new = review.conclude(subject.clone(), replies(docket.repo()?, delta, &review)?)?;
            if line.answers.is_some() && new.review.concluded.answers.is_empty() {
                return Err(Error::input(
                    r#"`answers` holds no answer; write it as {"J1":"PASS","J2":"FAIL - why"}"#,
                ));
            }
            let findings = findings_of(new.review.id, &new.review.findings);
            events = review.events(new);
            findings
        };
        self.reviews
            .extend(reference.map(|reference| (reference, findings.clone())));
        self.latest = Some(findings);
        Ok(Some(events))
    }

    fn disposition(&mut self, line: &DispositionLine) -> Result<Option<Vec<Draft>>> {
        let disposition = line.disposition.parse().map_err(Error::caused_by)?;
        let (reason, reference) = (
            checked_reason(&line.reason)?,
            reference_digest(line.reference.as_deref())?,
        );
        let (review, mut findings) = self.findings(line)?;
        match reference {
            Some(reference)
                if !self.dispositions.insert(reference) || self.has_disposition(reference)? =>
            {
                findings.clear()
            }
            Some(_) => {}
            // Without a reference, saying again what already stands adds nothing.
            None => {
                let held = self.snapshot.review(review)?;
                let stands = |id: Uuid| {
                    let held = held.as_ref().and_then(|review| review.finding(id));
                    held.is_some_and(|held| {
                        (held.record.own_status, held.reason.as_ref())
                            == (Status::from(disposition), Some(&reason))
                    })
                };
                findings.retain(|id| self.answered.contains(id) || !stands(*id));
            }
        }
        self.answered.extend(&findings);
        let answer = |id: &Uuid| {
            gate::decide::answer((review, *id), disposition, reason.clone(), reference).at(line.at)
        };
        Ok((!findings.is_empty()).then(|| findings.iter().map(answer).collect()))
    }

    /// The review and the findings that a disposition answers.
    fn findings(&self, line: &DispositionLine) -> Result<(Uuid, Vec<Uuid>)> {
        let (review, findings) = match (&line.finding, &line.review) {
            (Some(typed), None) => {
                return lookup::finding(self.snapshot, typed)
                    .map(|(review, finding)| (review.id, vec![finding.id]));
            }
            (None, Some(typed)) => self.named_review(typed)?,
            (None, None) => self.latest.clone().ok_or_else(|| {
                Error::input("no review comes before it, and it names no `finding` or `review`")
            })?,
            (Some(_), Some(_)) => return Err(Error::input("give `finding` or `review`, not both")),
        };
        let is_named = |(_, label): &&(Uuid, Option<Label>)| {
            *label == line.question
                || label.and_then(Label::question).map(Label::Question) == line.question
        };
        let named = Vec::from_iter(findings.iter().filter(is_named).map(|(id, _)| *id));
        match (named.len(), line.question) {
            (0, Some(question)) => {
                Err(Error::input(format!("that review did not flag {question}")))
            }
            (0 | 2.., None) => Err(Error::input("it needs the `question` that it answers")),
            _ => Ok((review, named)),
        }
    }

    fn named_review(&self, typed: &str) -> Result<Findings> {
        if let Some(known) = self.by_reference(reference_digest(Some(typed))?)? {
            return Ok(known);
        }
        // A mistyped reference such as `17` must not pass for the start of some id.
        let review = typed
            .trim()
            .parse()
            .ok()
            .map(|id| self.snapshot.review(id))
            .transpose()?
            .flatten();
        let review = review.filter(|review| review.purpose.is_on_ledger());
        review
            .as_ref()
            .map(recorded_findings)
            .ok_or_else(|| Error::input(format!("no review has the ref or the whole id `{typed}`")))
    }

    fn by_reference(&self, reference: Option<Digest>) -> Result<Option<Findings>> {
        match reference.and_then(|reference| self.reviews.get(&reference)) {
            Some(ours) => Ok(Some(ours.clone())),
            None => Ok(by_reference(self.snapshot, reference)?
                .first()
                .map(recorded_findings)),
        }
    }

    fn has_disposition(&self, reference: Digest) -> Result<bool> {
        let mut bodies = self
            .snapshot
            .mentioning(Mention::reference(&reference))?
            .into_iter()
            .filter_map(|stored| stored.body);
        Ok(bodies.any(|body| matches!(body, Body::DispositionRecorded(held) if held.reference == Some(reference))))
    }
}

fn findings_of(review: Uuid, findings: &[Raised]) -> Findings {
    let named = |it: &Raised| {
        (
            it.id,
            it.label.or(it.reported.question.map(Label::Question)),
        )
    };
    (review, findings.iter().map(named).collect())
}

fn recorded_findings(review: &Review) -> Findings {
    findings_of(
        review.id,
        &Vec::from_iter(review.findings.iter().map(Raised::of)),
    )
}
