//! The attempts at one sample commit, as the gate's own rules decide them.

use std::fmt::Write;

use docket_events::{
    Change, Disposition, Double, FailureCause, Outcome, Purpose, ReviewStarted, ReviewerKind,
    Usage, new,
};
use docket_projections::Finding;

use super::code::Patch;
use super::import::Commit;
use super::plot::{Course, Model, Plot};
use super::story::{Cited, Made, Story, ids};
use crate::Result;
use crate::gate::decide::{self, Obtained, Sight, State};
use crate::review::decide::returning::Earlier;
use crate::review::decide::{Replies, begin_and_conclude, fail};
use crate::review::line_map::LineMap;
use crate::review::reviewer::FailedRun;
use crate::review::{Finished, Message, Raised, Reviewer, Subject, questions};

/// What the sample reviewer says of one attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Says {
    Pass,
    /// It reports each fault that the attempt has.
    Fail,
    Shrug,
    Nothing,
    Stopped,
}

/// One commit's way through the gate.
struct Attempts<'a> {
    plot: &'a Plot,
    parents: &'a [Commit],
    claims: &'a [Finding],
    made: Vec<(Finished, Patch)>,
}

impl Story<'_> {
    /// Takes a plot to a commit on `branch`, which claims to fix `claims`.
    pub fn commit(
        &mut self,
        plot: Plot,
        (branch, parents): (Option<&str>, &[Commit]),
        claims: &[Finding],
    ) -> Result<Made> {
        let patch = self.code.edit(&plot.spots, plot.faults_landed());
        let mut attempts = Attempts {
            plot: &plot,
            parents,
            claims,
            made: Vec::new(),
        };
        attempts.make(self, &patch);
        let (mut cited, mut message) = (Cited::default(), plot.message.clone());
        match attempts.made.pop() {
            Some((last, _)) if plot.course == Course::Bypassed => cited.same_diff.push(last.id),
            Some((last, _)) => {
                message += &responses(&plot, &last);
                cited.review = Some(last.id);
                let sight = match last.concluded.outcome {
                    Outcome::Clean => Sight::First,
                    _ => Sight::Again,
                };
                let (obtained, message) = (
                    Obtained::Reused(last.into(), sight),
                    Message::parse(&message),
                );
                let (events, _) = decide::attempt(&obtained, &message, &State::default());
                self.push(&plot.author.actor(), events);
            }
            None => {}
        }
        cited
            .attempts
            .extend(attempts.made.iter().map(|(it, _)| it.id));
        let made = Made {
            commit: self.write((branch, parents), plot.author, &message, &patch)?,
            change: patch.change(ids(parents)),
            plot,
            patch,
            message,
        };
        if made.plot.course != Course::Unseen {
            self.land(&made, cited);
        }
        Ok(made)
    }

    /// The model's answer to `started`, a review of `patch`, in the form that the prompt asks for.
    pub fn reply(
        &mut self,
        started: &ReviewStarted,
        (plot, patch): (&Plot, &Patch),
        says: Says,
    ) -> Replies {
        let faults = plot.spots.iter().filter(|_| says == Says::Fail);
        let faults = Vec::from_iter(faults.filter_map(|it| Some((&it.snippet, patch.place(it)?))));
        let mut text = String::new();
        for id in &started.asked {
            let before = text.len();
            for (snippet, place) in faults.iter().filter(|it| it.0.question == *id) {
                let lines = [place.line, place.end_line].into_iter().flatten();
                let lines = Vec::from_iter(lines.map(|it| it.to_string())).join("-");
                let place = snippet
                    .severity
                    .map(|it| format!("{}:{lines} ({it}) ", place.path));
                let (place, fault) = (place.unwrap_or_default(), &snippet.fault);
                let _ = writeln!(text, "{id}: FAIL - {place}sample finding: {fault}");
            }
            if says == Says::Shrug && *id == plot.spots[0].snippet.question {
                let _ = writeln!(text, "{id}: N/A - the sample diff does not show it");
            } else if text.len() == before {
                let _ = writeln!(text, "{id}: PASS - nothing to flag");
            }
        }
        let _ = match faults.len() {
            0 => writeln!(text, "CLEAN"),
            count => writeln!(text, "FLAGS ({count})"),
        };
        let has_text = !matches!(says, Says::Nothing | Says::Stopped);
        let (model, lines_changed) = (plot.model, patch.lines_changed());
        let input = 1500 + 40 * lines_changed + self.rng.u64(..600);
        let output = text.len() as u64 / 3 + self.rng.u64(..model.usual_ms / 20);
        let usage = new!(Usage {
            input_tokens: Some(input),
            output_tokens: Some(output),
            cost_usd: Some(Double(
                (input + 5 * output) as f64 * model.usd_per_million / 1e6
            )),
        });
        Replies {
            texts: Vec::from_iter(has_text.then_some(text)),
            used: Vec::from_iter(has_text.then_some(usage)),
            lines_changed,
            duration_ms: Some(self.rng.u64(model.usual_ms / 2..model.usual_ms * 2)),
            is_interrupted: says == Says::Stopped,
            ..Replies::default()
        }
    }
}

impl Attempts<'_> {
    /// Every review, up to that of `landed`.
    fn make(&mut self, story: &mut Story, landed: &Patch) {
        let (plot, message) = (self.plot, &self.plot.message);
        match plot.course {
            Course::Interrupted => self.review(story, landed, message, Says::Stopped),
            Course::Unreviewed => self.review(story, landed, message, Says::Nothing),
            Course::Reworded => self.review(story, landed, "Sample: work in progress", Says::Fail),
            Course::Fixed | Course::RepeatedThenAnswered(_) => {
                let draft = story
                    .code
                    .edit(&plot.spots, plot.faults.max(plot.faults_landed() + 1));
                // Git prunes what no commit holds, sooner or later.
                if story.rng.u8(..100) < 85 {
                    story.git.stage(&draft);
                }
                self.review(story, &draft, message, Says::Fail);
            }
            Course::Abandoned => {
                // In another area, or the gate would take it for an attempt at this commit.
                let mut dropped = story.plot_in(plot.spots[0].area() + 1, false);
                dropped.author = plot.author;
                let draft = story.code.edit(&dropped.spots, 1);
                story.git.stage(&draft);
                let mut apart = Attempts {
                    plot: &dropped,
                    made: Vec::new(),
                    ..*self
                };
                apart.review(story, &draft, &dropped.message, Says::Fail);
            }
            _ => {}
        }
        let says = match plot.course {
            Course::Ungated | Course::Waived | Course::Unseen => return,
            Course::Unsettled => Says::Shrug,
            Course::Unreviewed => Says::Nothing,
            Course::Answered(_) | Course::RepeatedThenAnswered(_) | Course::Bypassed => Says::Fail,
            _ => Says::Pass,
        };
        self.review(story, landed, message, says);
    }

    fn review(&mut self, story: &mut Story, patch: &Patch, message: &str, says: Says) {
        let (plot, earlier) = (self.plot, self.made.last());
        let mut subject = subject(plot, patch.change(ids(self.parents)), message);
        subject.claims = self.claims.to_vec();
        let message = subject.message.clone();
        let mut started = subject.start(Purpose::Gate, &reviewer(plot.model));
        started.retry_of = earlier.filter(|_| says == Says::Nothing).map(|it| it.0.id);
        let replies = story.reply(&started, (plot, patch), says);
        let mut new = begin_and_conclude(started, replies);
        if says == Says::Nothing {
            let run = FailedRun {
                cause: FailureCause::Timeout,
                detail: "sample failure: the reviewer timed out".to_owned(),
                output: String::new(),
                is_lasting: false,
            };
            let duration_ms = new.review.concluded.duration_ms.unwrap_or_default();
            new.unrecorded
                .push(fail(new.review.id, 1, 1, run, duration_ms));
        }
        let state = State {
            earlier: Vec::from_iter(earlier.map(|(review, old)| traced(review, old, patch))),
            ..State::default()
        };
        let obtained = Obtained::New(new.into());
        let (mut events, review) = decide::review(&obtained, &state);
        // What the gate lets through is decided once the message has its responses.
        if !matches!(says, Says::Pass | Says::Stopped) && obtained.sight() == Sight::First {
            events = decide::attempt(&obtained, &message, &state).0;
        }
        story.push(&plot.author.actor(), events);
        self.made.push((review, patch.clone()));
    }
}

pub fn subject(plot: &Plot, change: Change, message: &str) -> Subject {
    Subject {
        change,
        message: Message::parse(message),
        author: plot.author.email.to_owned(),
        commit: None,
        worktree: String::new(),
        questions: questions::defaults(),
        context: Vec::new(),
        claims: Vec::new(),
        file: Default::default(),
    }
}

pub fn reviewer(model: Model) -> Reviewer {
    Reviewer::named(ReviewerKind::Preset, model.name)
}

/// Follows the findings of a review of `old` to `new`.
fn traced(review: &Finished, old: &Patch, new: &Patch) -> Earlier {
    let trace = |finding: &Raised| {
        let place = finding.reported.place.as_ref()?;
        let (old, new) = (old.file(&place.path)?, new.file(&place.path)?);
        Some(LineMap::between(&old.text, &new.text).follow(place))
    };
    Earlier {
        review: review.clone(),
        traced: review.findings.iter().map(trace).collect(),
        ..Earlier::default()
    }
}

/// The paragraph that answers a review's findings, if it has any.
fn responses(plot: &Plot, review: &Finished) -> String {
    let (Course::Answered(answer) | Course::RepeatedThenAnswered(answer)) = plot.course else {
        return String::new();
    };
    let response = |finding: &Raised| {
        let mut snippets = plot.spots.iter().map(|it| &it.snippet);
        let snippet = snippets.find(|it| finding.reported.text.contains(&it.fault))?;
        let reason = match (plot.reason, answer) {
            (Some(reason), _) => reason.to_owned(),
            (_, Disposition::Disputed) => format!("sample reason: {}", snippet.excuse),
            _ => "sample reason: true, and a later commit takes it up".to_owned(),
        };
        Some(format!(
            "\nReview-Response: {} {answer} - {reason}",
            finding.label?
        ))
    };
    "\n".to_owned() + &String::from_iter(review.findings.iter().filter_map(response))
}
