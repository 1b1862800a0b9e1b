//! The events of a tool's run: its new findings, and what it shows about those of earlier runs.

use std::collections::{BTreeMap, HashMap};

use docket_events::log::Draft;
use docket_events::{
    CheckRun, FollowUp, Outcome, Purpose, ReportFormat, ReviewStarted, ReviewerKind, Status, new,
};
use uuid::Uuid;

use crate::review::decide::{Replies, begin_and_conclude, follow};
use crate::review::formats::{Report, ToolRun};
use crate::review::line_map::{Fate, Traced};
use crate::review::matching::pair;
use crate::review::raised::label;
use crate::review::{NewReview, Raised, Reviewer, Subject};
use crate::text::mask;

/// How many findings one event speaks of.
const FOLLOWED_MAX: usize = 1000;
const NAME_CHARS_MAX: usize = 200;

/// A finding of an earlier run, which is in the history of this one.
pub struct Standing {
    pub review: Uuid,
    pub finding: Raised,
    /// Where its place is now.
    pub traced: Option<Traced>,
    /// Whether this run would have reported it, were it still there.
    pub is_in_reach: bool,
    /// Whether a run in between did not report it.
    pub is_fixed: bool,
}

/// A result, and the index of the commit that it goes to, if it is kept.
pub type Owned = (Raised, Option<usize>);

/// What is said of earlier findings: by their review, the follow-up and the index of the commit.
pub type FollowUps = BTreeMap<(Uuid, FollowUp, usize), Vec<Uuid>>;

/// A report's runs, one for each tool and category, so that no run seems to clear its twin's results.
pub fn distinct_runs(report: Report) -> Vec<ToolRun> {
    let name = |name: &str| {
        let name = mask(name);
        String::from_iter(
            name.chars()
                .filter(|c| !c.is_control())
                .take(NAME_CHARS_MAX),
        )
    };
    let mut runs: Vec<ToolRun> = Vec::new();
    let mut indexes = HashMap::new();
    for mut run in report.runs {
        (run.tool, run.category) = (
            run.tool.as_deref().map(name),
            run.category.as_deref().map(name),
        );
        let index = *indexes
            .entry((run.tool.clone(), run.category.clone()))
            .or_insert(runs.len());
        match runs.get_mut(index) {
            Some(twin) => {
                twin.is_complete &= run.is_complete;
                twin.results.extend(run.results);
                twin.suppressed.extend(run.suppressed);
                twin.summary = twin.summary.take().or(run.summary);
            }
            None => runs.push(run),
        }
    }
    runs
}

/// Whether an earlier check by the same reviewer looked for the same things.
pub fn is_same_tool(earlier: &CheckRun, run: &ToolRun) -> bool {
    let names = earlier.tool.as_ref().zip(run.tool.as_ref());
    earlier.category == run.category && names.is_none_or(|(one, other)| one == other)
}

/// Drops each result that is a standing finding over again, and says what became of the others.
pub fn follow_up(
    standing: &[Standing],
    results: &mut [Owned],
    run: &ToolRun,
    tip: usize,
) -> FollowUps {
    let sought = Vec::from_iter(
        standing
            .iter()
            .map(|it| (&it.finding.reported, it.traced.as_ref())),
    );
    let reported = results.iter().map(|(result, _)| &result.reported);
    let matches = pair(&sought, &Vec::from_iter(reported.chain(&run.suppressed)));
    let mut follow_ups = FollowUps::new();
    for (earlier, found) in standing.iter().zip(matches) {
        let (finding, traced) = (&earlier.finding, earlier.traced.as_ref());
        let said = match found.map(|found| results.get_mut(found.later)) {
            // The run that missed it may have looked at other files only.
            Some(Some((_, owner))) if earlier.is_fixed => {
                *owner = owner.or(traced
                    .filter(|it| it.fate == Fate::Untouched)
                    .and(Some(tip)));
                continue;
            }
            _ if earlier.is_fixed => continue,
            None if run.is_complete && earlier.is_in_reach => (FollowUp::Fixed, tip),
            // A remark that has become a fault is a new finding.
            Some(Some((result, _))) if result.needs_answer() && !finding.needs_answer() => continue,
            Some(Some((_, owner))) if traced.is_none_or(|it| it.fate == Fate::Untouched) => {
                *owner = None;
                continue;
            }
            Some(Some((result, Some(owner)))) if result.needs_answer() => {
                (result.label, result.repeats) = (finding.label, Some(finding.id));
                (FollowUp::Repeated, *owner)
            }
            _ => continue,
        };
        if finding.needs_answer() && (said.0 == FollowUp::Fixed || finding.status == Status::Open) {
            follow_ups
                .entry((earlier.review, said.0, said.1))
                .or_default()
                .push(finding.id);
        }
    }
    follow_ups
}

/// One tool's run, as each of its checks records it.
pub struct Ran<'a> {
    pub reviewer: &'a str,
    pub format: ReportFormat,
    pub run: &'a ToolRun,
    pub ran_on: &'a str,
    pub results: usize,
    pub reference: Option<&'a str>,
}

impl Ran<'_> {
    /// The check of one commit.
    pub fn check(&self, subject: Subject, mut findings: Vec<Raised>) -> NewReview {
        let count = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        let to_answer = findings.iter().filter(|it| it.needs_answer()).count();
        let mut started = self.start(Subject {
            questions: Vec::new(),
            ..subject
        });
        started.check = Some(new!(CheckRun {
            ran_on: self.ran_on.to_owned(),
            tool: self.run.tool.clone(),
            category: self.run.category.clone(),
            results: count(self.results),
            to_answer: count(to_answer),
        }));
        let mut new = begin_and_conclude(started, Replies::default());
        label(&mut findings, []);
        let concluded = &mut new.review.concluded;
        concluded.outcome = match to_answer {
            0 if self.has_failed() => Outcome::Unreviewed,
            0 => Outcome::Clean,
            _ => Outcome::Flagged,
        };
        concluded.format = Some(self.format);
        concluded.text.parts.extend(self.run.summary.clone());
        new.review.findings = findings;
        new
    }

    /// A list of comments has no end to reach.
    pub fn has_failed(&self) -> bool {
        !self.run.is_complete && self.format != ReportFormat::Github
    }

    fn start(&self, subject: Subject) -> ReviewStarted {
        let reviewer = Reviewer::named(ReviewerKind::External, self.reviewer);
        let mut started = subject.start(Purpose::Check, &reviewer);
        started.reference = crate::text::reference_digest(self.reference).unwrap_or_default();
        started.text.reference = self.reference.map(str::to_owned);
        started
    }
}

/// `checks` has the check of each commit that `follow_ups` name, by the commit's index.
pub fn followed(follow_ups: FollowUps, checks: &BTreeMap<usize, NewReview>) -> Vec<Draft> {
    let mut events = Vec::new();
    for ((review, follow_up, index), findings) in follow_ups {
        let Some(NewReview { review: check, .. }) = checks.get(&index) else {
            continue;
        };
        let commit = check.started.commit.as_deref().unwrap_or_default();
        let event = |findings: &[Uuid]| {
            follow(review, findings.to_vec(), follow_up, commit, Some(check.id))
        };
        events.extend(findings.chunks(FOLLOWED_MAX).map(event));
    }
    events
}
