//! `record batch`: JSON Lines of reviews, dispositions and reason calls, stored all or not at all.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, Read, Seek};

use chrono::{DateTime, Utc};
use docket_events::log::Draft;
use docket_events::{Body, Digest, DispositionRecorded, QuestionId, ReviewStarted, Status, make};
use docket_projections::{Mention, Review, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::external::{ExternalReview, by_reference, reference_digest, request_for_commit};
use crate::audit::oversight::checked_reason;
use crate::progress::Task;
use crate::reason::batch::{AnswerLine, Calls, ReasonLine, UpdateLine};
use crate::review::subject::Subject;
use crate::store::Sink;
use crate::{Docket, Error, Result, lookup};

const LINE_BYTES_MAX: usize = 8 << 20;
/// Lines are taken this many at a time, so that their commits share a few git processes.
const CHUNK_LINES: usize = 2000;
const CHUNK_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Review(ReviewLine),
    Disposition(DispositionLine),
    Reason(ReasonLine),
    Answer(AnswerLine),
    Update(UpdateLine),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReviewLine {
    commit: String,
    reviewer: String,
    text: Option<String>,
    answers: Option<Value>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DispositionLine {
    finding: Option<String>,
    /// A review's `ref` or id, where `question` picks the finding.
    review: Option<String>,
    question: Option<QuestionId>,
    disposition: String,
    reason: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    at: Option<DateTime<Utc>>,
}

/// What a batch added.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Recorded {
    pub reviews: u64,
    pub dispositions: u64,
    pub reason_calls: u64,
    pub answers: u64,
    pub updates: u64,
    /// Lines that were on record already.
    pub known: u64,
    pub events: u64,
}

/// A review's id, with the id and question of each finding.
type Findings = (Uuid, Vec<(Uuid, Option<QuestionId>)>);

/// One pass over the input.
struct Batch<'a> {
    docket: &'a Docket,
    snapshot: &'a Snapshot<'a>,
    sink: &'a mut Sink,
    recorded: Recorded,
    /// The start of a review of each commit that the current lines name.
    requests: HashMap<String, ReviewStarted>,
    /// The views do not have this batch's own records yet.
    reviews: HashMap<Digest, Findings>,
    dispositions: HashSet<Digest>,
    answered: HashSet<Uuid>,
    /// For a disposition that names no review.
    latest: Option<Findings>,
    calls: Calls<'a>,
}

pub fn record_batch(docket: &Docket, input: impl Read) -> Result<Recorded> {
    let (mut input, lines) = docket.store.spool(input)?;
    docket
        .store
        .write_stream(docket.actor()?, |snapshot, sink| {
            let task = Task::begin(&*docket.store.progress, "recording", Some(lines));
            input.rewind().map_err(Error::input)?;
            let (requests, reviews, dispositions, answered) = Default::default();
            let mut batch = Batch {
                docket,
                snapshot,
                sink,
                recorded: Recorded::default(),
                requests,
                reviews,
                dispositions,
                answered,
                latest: None,
                calls: Calls::new(snapshot),
            };
            let mut number = 0;
            while let chunk @ [_, ..] = &read_chunk(&mut input, &mut number)?[..] {
                batch.prepare(chunk)?;
                for (number, line) in chunk {
                    batch
                        .record(line)
                        .map_err(|error| on_line(error, *number))?;
                }
                task.reach(number);
            }
            Ok(Recorded {
                events: batch.sink.events,
                ..batch.recorded
            })
        })
}

fn read_chunk(input: &mut impl BufRead, number: &mut u64) -> Result<Vec<(u64, Line)>> {
    let (mut chunk, mut bytes, mut line) = (Vec::new(), 0, Vec::new());
    while chunk.len() < CHUNK_LINES && bytes < CHUNK_BYTES {
        line.clear();
        if input
            .take(LINE_BYTES_MAX as u64 + 1)
            .read_until(b'\n', &mut line)
            .map_err(Error::input)?
            == 0
        {
            break;
        }
        (*number, bytes) = (*number + 1, bytes + line.len());
        chunk.extend(
            parse(&line)
                .map_err(|error| on_line(error, *number))?
                .map(|line| (*number, line)),
        );
    }
    Ok(chunk)
}

fn parse(line: &[u8]) -> Result<Option<Line>> {
    if line.len() > LINE_BYTES_MAX {
        return Err(Error::input(format!(
            "it is over the limit of {} MiB",
            LINE_BYTES_MAX >> 20
        )));
    }
    let text = str::from_utf8(line).map_err(|_| Error::input("it is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').trim();
    // Serde counts lines within the one that it was given.
    let cause = |error: serde_json::Error| {
        Error::input(error.to_string().replace(" at line 1 column", " at column"))
    };
    (!text.is_empty())
        .then(|| serde_json::from_str(text).map_err(cause))
        .transpose()
}

fn on_line(error: Error, number: u64) -> Error {
    match error.kind() {
        crate::ErrorKind::Store => error,
        _ => error.at(format!("line {number}")).with_hint(
            "nothing was recorded; `docket record batch --help` shows the shape of a line",
        ),
    }
}

impl Batch<'_> {
    fn prepare(&mut self, chunk: &[(u64, Line)]) -> Result<()> {
        let mut earlier = std::mem::take(&mut self.requests);
        let (mut wanted, mut seen) = (Vec::new(), HashSet::new());
        for (number, line) in chunk {
            let Line::Review(ReviewLine { commit: name, .. }) = line else {
                continue;
            };
            self.requests.extend(earlier.remove_entry(name));
            if !self.requests.contains_key(name) && seen.insert(name) {
                wanted.push((*number, name));
            }
        }
        let Some((first, _)) = wanted.first() else {
            return Ok(());
        };
        let repo = self.docket.repo().map_err(|error| on_line(error, *first))?;
        let names = wanted.iter().map(|(_, name)| name.trim().to_owned());
        let commits = repo.objects.reading_ahead(names.collect(), || {
            let commit = |(number, name): &(u64, &String)| {
                repo.objects
                    .require_commit(name.trim())
                    .map_err(|error| on_line(error, *number))
            };
            wanted.iter().map(commit).collect::<Result<Vec<_>>>()
        })?;
        let deltas = repo.deltas(&commits.iter().collect::<Vec<_>>())?;
        repo.objects.reading_ahead(
            deltas.values().flat_map(Subject::objects_read).collect(),
            || {
                for ((_, name), commit) in wanted.into_iter().zip(&commits) {
                    let request = deltas
                        .get(&commit.id)
                        .map(|delta| request_for_commit(repo, commit, delta.clone()));
                    self.requests
                        .extend(request.transpose()?.map(|request| (name.clone(), request)));
                }
                Ok(())
            },
        )
    }

    fn record(&mut self, line: &Line) -> Result<()> {
        let (is_new, count) = match line {
            Line::Review(line) => (self.review(line)?, &mut self.recorded.reviews),
            Line::Disposition(line) => (self.disposition(line)?, &mut self.recorded.dispositions),
            Line::Reason(line) => (
                push(self.sink, self.calls.reason(self.docket, line)?)?,
                &mut self.recorded.reason_calls,
            ),
            Line::Answer(line) => (
                push(self.sink, self.calls.answer(line)?)?,
                &mut self.recorded.answers,
            ),
            Line::Update(line) => (
                push(self.sink, self.calls.update(line)?)?,
                &mut self.recorded.updates,
            ),
        };
        *count += u64::from(is_new);
        self.recorded.known += u64::from(!is_new);
        Ok(())
    }

    fn review(&mut self, line: &ReviewLine) -> Result<bool> {
        let text = match (&line.text, &line.answers) {
            (Some(text), None) => text.clone(),
            (None, Some(answers)) => serde_json::json!({ "answers": answers }).to_string(),
            _ => return Err(Error::input("a review needs either `text` or `answers`")),
        };
        let reference = reference_digest(line.reference.as_deref())?;
        if let Some(known) = self.by_reference(reference)? {
            self.latest = Some(known);
            return Ok(false);
        }
        let review = ExternalReview {
            reference: line.reference.clone(),
            at: line.at,
            text,
            ..ExternalReview::of_staged(&line.reviewer, "")
        };
        let request = self
            .requests
            .get(&line.commit)
            .ok_or_else(|| Error::input("its commit cannot be read"))?;
        let finished = review.finish(request.clone())?;
        if line.answers.is_some() && finished.concluded.answers.is_empty() {
            return Err(Error::input(
                r#"`answers` holds no answer; write it as {"J1":"PASS","J2":"FAIL - why"}"#,
            ));
        }
        let findings = (finished.id, finished.findings);
        self.reviews
            .extend(reference.map(|reference| (reference, findings.clone())));
        self.latest = Some(findings);
        self.sink.push(finished.drafts).map(|()| true)
    }

    fn disposition(&mut self, line: &DispositionLine) -> Result<bool> {
        let disposition = line.disposition.parse().map_err(Error::input)?;
        let (reason, reference) = (
            checked_reason(&line.reason)?,
            reference_digest(line.reference.as_deref())?,
        );
        let (review, finding) = self.finding(line)?;
        let is_known = match reference {
            Some(reference) => {
                !self.dispositions.insert(reference) || self.has_disposition(reference)?
            }
            // Without a reference, saying again what already stands adds nothing.
            None => {
                !self.answered.contains(&finding)
                    && self.snapshot.review(review)?.is_some_and(|review| {
                        review.finding(finding).is_some_and(|held| {
                            (held.status, held.reason.as_ref())
                                == (Status::from(disposition), Some(&reason))
                        })
                    })
            }
        };
        if is_known {
            return Ok(false);
        }
        self.answered.insert(finding);
        let recorded = make!(DispositionRecorded {
            review,
            finding,
            disposition,
            reference,
            text.reason: reason,
        });
        self.sink
            .push([Draft::new(recorded).at(line.at)])
            .map(|()| true)
    }

    /// The review and the finding that a disposition answers.
    fn finding(&self, line: &DispositionLine) -> Result<(Uuid, Uuid)> {
        let (review, findings) = match (&line.finding, &line.review) {
            (Some(typed), None) => {
                return lookup::finding(self.snapshot, typed)
                    .map(|(review, finding)| (review.id, finding.id));
            }
            (None, Some(typed)) => self.named_review(typed)?,
            (None, None) => self.latest.clone().ok_or_else(|| {
                Error::input("no review comes before it, and it names no `finding` or `review`")
            })?,
            (Some(_), Some(_)) => return Err(Error::input("give `finding` or `review`, not both")),
        };
        let finding = findings
            .iter()
            .find(|(_, question)| *question == line.question);
        finding
            .map(|(id, _)| (review, *id))
            .ok_or_else(|| match line.question {
                Some(question) => Error::input(format!("that review did not flag {question}")),
                None => Error::input("it needs the `question` that it answers"),
            })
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
            .map(findings_of)
            .ok_or_else(|| Error::input(format!("no review has the ref or the whole id `{typed}`")))
    }

    fn by_reference(&self, reference: Option<Digest>) -> Result<Option<Findings>> {
        match reference.and_then(|reference| self.reviews.get(&reference)) {
            Some(ours) => Ok(Some(ours.clone())),
            None => Ok(by_reference(self.snapshot, reference)?.map(findings_of)),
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

/// Whether there was anything new to push.
fn push(sink: &mut Sink, draft: Option<Draft>) -> Result<bool> {
    draft.map_or(Ok(false), |draft| sink.push([draft]).map(|()| true))
}

fn findings_of(review: Review) -> Findings {
    (
        review.id,
        review
            .findings
            .iter()
            .map(|finding| (finding.id, finding.question))
            .collect(),
    )
}
