//! What follows a sample commit: people's word on it, other reviews, and the commit that fixes it.

use std::rc::Rc;

use docket_events::{Actor, Disposition, FileLines, FollowUp, Purpose, ReportFormat, Ruling, new};
use docket_projections::Escape;

use super::attempts::{Says, reviewer, subject};
use super::plot::{Course, LEAD, MODELS, Plot, Sequel};
use super::record::stored;
use super::story::{Made, Story};
use crate::Result;
use crate::audit::decide::{Assessment, approval, ruling, waiver};
use crate::escapes::decide::{Defect, Said, escape, withdrawal};
use crate::gate::decide::{answer, claims};
use crate::history::ExternalReview;
use crate::history::decide::check::Ran;
use crate::person::Person;
use crate::review::decide::{begin_and_conclude, follow};
use crate::review::formats::ToolRun;
use crate::review::reported::Reported;
use crate::review::{Raised, Subject};
use crate::text::short_id;

const CI: &str = "sample-ci@example.com";
const LINTER: &str = "sample-linter";

impl Story<'_> {
    /// Takes a plot to a commit on `main`, and plays what follows.
    pub fn tell(&mut self, plot: Plot) -> Result<Made> {
        let made = self.commit(plot, (Some("main"), &self.main.clone()), &[])?;
        if made.plot.course == Course::Waived {
            self.waive(&made, "sample waiver: an urgent fix during an outage")?;
        }
        match made.plot.sequel {
            Sequel::Nothing => {}
            Sequel::Approved => self.approve(&made)?,
            Sequel::Ruled(ruling) => self.rule(&made, ruling)?,
            Sequel::Kept | Sequel::Escaped | Sequel::Blamed => {
                self.debts.push_back((made.clone(), self.assess(&made)?));
            }
            Sequel::Linted | Sequel::LintedThenAnswered => self.lint(&made),
            Sequel::ReviewedLater => self.review_again(&made, Purpose::Landed)?,
            Sequel::Trial => self.review_again(&made, Purpose::Trial)?,
        }
        Ok(made)
    }

    pub fn waive(&mut self, made: &Made, reason: &str) -> Result<()> {
        let commit = self.assess(made)?;
        self.push_as_lead(as_lead(|lead| waiver(lead, &commit, 1, reason))?);
        Ok(())
    }

    pub fn approve(&mut self, made: &Made) -> Result<()> {
        let (commit, reason) = (
            self.assess(made)?,
            "sample approval: read, and tried on staging",
        );
        self.push_as_lead(as_lead(|lead| approval(lead, &commit, reason))?);
        Ok(())
    }

    fn rule(&mut self, made: &Made, judged: Ruling) -> Result<()> {
        let reason = match judged {
            Ruling::Upheld => "sample ruling: I could make it happen, so the finding stands",
            _ => "sample ruling: the code around it rules this out",
        };
        for review in &self.assess(made)?.reviews {
            for finding in &review.findings {
                let rule = |lead: &Person| {
                    ruling(lead, (review, finding), None, judged, reason.to_owned())
                };
                self.later.push(as_lead(rule)?);
            }
        }
        Ok(())
    }

    /// A review of a commit that exists, which CI asks for.
    pub fn review_again(&mut self, made: &Made, purpose: Purpose) -> Result<()> {
        let plot = Plot {
            model: MODELS[0],
            ..made.plot.clone()
        };
        let started = subject_of(made).start(purpose, &reviewer(plot.model));
        let mut replies = self.reply(&started, (&plot, &made.patch), Says::Pass);
        let review = if purpose == Purpose::External {
            (replies.used, replies.duration_ms) = (Vec::new(), None);
            ExternalReview::of_staged("sample-review-bot", "")
                .conclude(subject_of(made), replies)?
        } else {
            begin_and_conclude(started, replies)
        };
        self.push(&Actor::new(CI), review.events());
        Ok(())
    }

    /// A linter's run, which reports the commit's fault and clears those that are gone.
    fn lint(&mut self, made: &Made) {
        let (spot, id) = (&made.plot.spots[0], &*made.commit.id);
        let result = spot.snippet.rule.clone().map(|rule| Reported {
            question: None,
            place: made.patch.place(spot),
            severity: spot.snippet.severity,
            rule: Some(rule),
            text: format!("Sample result: {}", spot.snippet.fault),
        });
        let gone = Vec::from_iter(self.linted.extract_if(.., |it| !self.code.is_faulty(&it.0)));
        let ran = Ran {
            reviewer: LINTER,
            format: ReportFormat::Sarif,
            run: &ToolRun {
                tool: Some(LINTER.to_owned()),
                is_complete: true,
                ..ToolRun::default()
            },
            ran_on: id,
            results: self.linted.len() + result.iter().len(),
            reference: None,
        };
        let new = ran.check(subject_of(made), Vec::from_iter(result.map(Raised::new)));
        let check = new.review.id;
        let cleared = gone.into_iter().map(|(_, review, finding)| {
            follow(review, vec![finding], FollowUp::Fixed, id, Some(check))
        });
        self.push(&Actor::new(CI), new.events().chain(cleared));
        for finding in &new.review.findings {
            self.linted.push((spot.clone(), check, finding.id));
            if made.plot.sequel == Sequel::LintedThenAnswered {
                let reason = format!("sample reason: {}", spot.snippet.excuse);
                let event = answer((check, finding.id), Disposition::Disputed, reason, None);
                self.push(&made.plot.author.actor(), [event]);
            }
        }
    }

    /// A commit fixes the oldest fault that is due a fix.
    pub fn mend(&mut self) -> Result<()> {
        let Some((faulty, state)) = self.debts.pop_front() else {
            return Ok(());
        };
        let mut plot = faulty.plot.clone().going(Course::Clean, Sequel::Nothing);
        plot.spots.truncate(1);
        let fault = &plot.spots[0].snippet.fault;
        let mut findings = state.reviews.iter().flat_map(|it| &it.findings);
        let finding = findings.find(|it| it.text.contains(fault));
        let is_promise = faulty.plot.course == Course::Answered(Disposition::Accepted);
        let promised = Vec::from_iter(finding.filter(|_| is_promise).cloned());
        let path = faulty.patch.place(&plot.spots[0]).map(|it| it.path);
        plot.message = format!(
            "Sample: fix {}\n\nUntil now, {fault}.",
            path.unwrap_or_default()
        );
        for finding in &promised {
            plot.message += &format!("\n\nReview-Fixes: {}", short_id(finding.id));
        }
        let said = Said {
            text: format!("Sample defect: {fault}"),
            fixed_by: None,
            finding: finding.map(|it| it.id),
            question: Some(plot.spots[0].snippet.question),
        };
        let fix = self.commit(plot, (Some("main"), &self.main.clone()), &promised)?;
        let kept = claims(&promised, &fix.commit.id, self.assess(&fix)?.reviews.last());
        self.push(&fix.plot.author.actor(), kept);
        if faulty.plot.sequel == Sequel::Kept {
            return Ok(());
        }
        let fixed_by = Some(fix.commit.id.to_string());
        self.record_escape(&faulty, state, Said { fixed_by, ..said })
    }

    fn record_escape(&mut self, faulty: &Made, state: Assessment, said: Said) -> Result<()> {
        let places = faulty.patch.place(&faulty.plot.spots[0]).and_then(|place| {
            Some(new!(FileLines {
                blob: faulty.patch.file(&place.path)?.blob.clone(),
                line: place.line?,
                end_line: place.end_line.or(place.line)?,
                path: place.path,
            }))
        });
        let state = Rc::new(state);
        let defect = Defect {
            commits: vec![Rc::clone(&state)],
            paths: places.iter().map(|it| it.path.clone()).collect(),
            places: Vec::from_iter(places),
        };
        let event = as_lead(|lead| escape(lead, &defect, &state.reviews, said))?;
        let id = event.id;
        self.push_as_lead([event]);
        if faulty.plot.sequel == Sequel::Blamed
            && let Some(held) = Escape::fold(id, &stored(&self.drafts, 0)?)
        {
            let reason = "sample reason: the outage was the network's fault".to_owned();
            self.later
                .extend(as_lead(|lead| Ok(withdrawal(lead, &held, reason)))?);
        }
        Ok(())
    }
}

fn as_lead<T>(decide: impl FnOnce(&Person) -> Result<T>) -> Result<T> {
    decide(&Person::of(&Actor::new(LEAD), "oversee the sample")?)
}

fn subject_of(made: &Made) -> Subject {
    Subject {
        commit: Some(made.commit.id.clone()),
        ..subject(&made.plot, made.change.clone(), &made.message)
    }
}
