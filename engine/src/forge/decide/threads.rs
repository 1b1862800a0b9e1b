//! An inline thread as a finding, with its answer and its fix.

use std::collections::HashSet;

use docket_events::log::Draft;
use docket_events::{
    Body, Digest, Disposition, DispositionRecorded, FindingsFollowed, FollowUp, NoText, ReasonText,
    ReportFormat, Ruling, Status, Via, new,
};
use docket_projections::Finding;
use uuid::Uuid;

use crate::forge::pull::{Comment, Pull, Resolution, Thread};
use crate::history::decide::check::Ran;
use crate::review::decide::raise;
use crate::review::formats::{ToolRun, comment};
use crate::review::policy::TeamFile;
use crate::review::reported::{Place, Reported};
use crate::review::{Raised, Subject};
use crate::text::mask;

/// Keeps a tool's own runs from clearing what a bot of the same name said here.
const CATEGORY: &str = "pull request";

/// Where a thread belongs in the pull request as it now is.
pub struct Anchor {
    pub subject: Subject,
    /// The commit whose version `place` is in.
    pub version: String,
    pub place: Option<Place>,
    pub later: Later,
}

/// What has become of the lines that were commented on.
pub enum Later {
    Unknown,
    Unchanged,
    ChangedBy(String),
}

/// A finding that the thread has been recorded as.
pub struct Recorded {
    pub finding: Finding,
    /// Whether it spares this clone its own record.
    pub counts: bool,
    /// Whether all that `finding` says would count in an audit.
    pub is_signed: bool,
    /// That of its commit.
    pub diff: Digest,
    /// The events about it that count, oldest first.
    pub steps: Vec<Body>,
}

/// A thread, from the comment that makes it a finding.
pub struct Opened<'a> {
    pull: &'a Pull,
    file: &'a TeamFile,
    pub first: &'a Comment,
    replies: &'a [Comment],
    resolution: &'a Resolution,
    is_by_bot: bool,
    /// Whether who wrote it, and how, calls for an answer.
    is_demand: bool,
}

/// A disposition, the reply that gives it, and its reason.
type Answer<'a> = (Disposition, &'a Comment, &'a str);

impl<'a> Opened<'a> {
    pub fn of(pull: &'a Pull, thread: &'a Thread, file: &'a TeamFile) -> Option<Self> {
        // An earlier remark on the same line must not swallow a demand.
        let is_demand = |(index, it): (usize, &Comment)| {
            let may_begin = index == 0 || thread.is_joined_by_place;
            it.requests_changes || (may_begin && it.by.is_bot_among(file.bots()))
        };
        let demand = thread.comments.iter().enumerate().position(is_demand);
        let (first, replies) = thread.comments.get(demand.unwrap_or(0)..)?.split_first()?;
        let (resolution, is_by_bot) = (&thread.resolution, first.by.is_bot_among(file.bots()));
        Some(Self {
            pull,
            file,
            first,
            replies,
            resolution,
            is_by_bot,
            is_demand: demand.is_some(),
        })
    }

    pub fn reference(&self) -> String {
        self.pull.reference("comment", self.first.id)
    }

    /// What the record lacks of it. `diffs` are those of the pull request's commits.
    pub fn events(
        &self,
        anchor: &Anchor,
        held: &[Recorded],
        diffs: &HashSet<Digest>,
    ) -> Vec<Draft> {
        let (raised, fix) = (self.finding(anchor), self.fix(anchor));
        let answer = self.answer(raised.needs_answer() && fix.is_none());
        let is_enough = |it: &Recorded| {
            let was_remark =
                it.finding.record.own_status == Status::Noted && it.finding.severity.is_none();
            let is_in_place = diffs.contains(&it.diff) || it.diff == anchor.subject.change.diff;
            let is_done = !raised.needs_answer() || fix.is_some() || self.is_settled(it, answer);
            it.counts && !(was_remark && self.is_demand) && (is_in_place || is_done)
        };
        let mut findings = Vec::from_iter(
            held.iter()
                .map(|it| ((it.finding.review, it.finding.id), &it.steps[..])),
        );
        let mut events = Vec::new();
        if !held.iter().any(is_enough) {
            let (reference, id) = (self.reference(), raised.id);
            let ran = Ran {
                reviewer: self.first.by.name(),
                format: ReportFormat::Github,
                run: &ToolRun {
                    category: Some(CATEGORY.to_owned()),
                    ..ToolRun::default()
                },
                ran_on: &anchor.version,
                results: 1,
                reference: Some(&reference),
            };
            let check = ran.check(anchor.subject.clone(), vec![raised]);
            events.extend(check.events().map(|it| it.at(self.first.at)));
            findings.push(((check.review.id, id), &[]));
        }
        for (ids, steps) in findings {
            events.extend(answer.and_then(|answer| self.disposition(ids, answer, steps)));
            events.extend(self.follow_up(ids, anchor, steps));
        }
        events
    }

    fn finding(&self, anchor: &Anchor) -> Raised {
        let (severity, text) = comment::read(&self.first.body, self.is_by_bot);
        // An audit weighs a severity afresh, and would open a remark that had one.
        let severity = severity.filter(|_| self.is_demand);
        let reported = Reported {
            place: anchor.place.clone(),
            severity,
            text,
            ..Reported::default()
        };
        let mut raised = raise(reported, |_| false).noted_below(self.file.answer_from());
        if !self.is_demand {
            raised.status = Status::Noted;
        }
        raised
    }

    /// Whether it could fail no audit, so that a rewrite of its commit need not take it along.
    fn is_settled(&self, held: &Recorded, answer: Option<Answer>) -> bool {
        let signed = Some(&held.finding).filter(|_| held.is_signed);
        let status = answer
            .map(|it| it.0.into())
            .or(signed.map(|it| it.record.own_status));
        match (status, held.finding.ruling) {
            (Some(Status::Accepted), _) => true,
            (Some(Status::Disputed), Some(Ruling::Overturned)) => held.is_signed,
            (Some(Status::Disputed), None) => {
                self.file.rules.iter().all(|it| it.disputes.is_none())
            }
            _ => false,
        }
    }

    /// The author's last reply that names a disposition or, if `is_owed`, that closed the thread.
    fn answer(&self, is_owed: bool) -> Option<Answer<'a>> {
        let replies = || {
            self.replies
                .iter()
                .rev()
                .filter(|it| it.by.is(&self.pull.author))
        };
        let named = replies()
            .find_map(|it| disposition_in(&it.body).map(|(word, reason)| (word, it, reason)));
        let is_closed = is_owed && matches!(self.resolution, Resolution::By(_));
        named.or(replies()
            .next()
            .filter(|_| is_closed)
            .map(|it| (Disposition::Disputed, it, it.body.trim())))
    }

    fn disposition(
        &self,
        (review, finding): (Uuid, Uuid),
        (disposition, reply, reason): Answer,
        steps: &[Body],
    ) -> Option<Draft> {
        let said = self.pull.reference("comment", reply.id);
        let reference = Some(Digest::of(format!(
            "{said} {finding} {disposition} {}",
            mask(reason)
        )));
        let is_same = |step: &Body| matches!(step, Body::DispositionRecorded(it) if it.reference == reference);
        let recorded = new!(DispositionRecorded {
            review,
            finding,
            disposition,
            via: Via::Command,
            preempted: false,
            reference,
            account: reply.by.login.clone(),
            text: new!(ReasonText {
                reason: reason.to_owned()
            }),
        });
        (!steps.iter().any(is_same)).then(|| Draft::new(recorded).at(reply.at))
    }

    /// What resolving it said of which commit, and whose word that is.
    fn fix<'b>(&'b self, anchor: &'b Anchor) -> Option<(FollowUp, &'b str, &'b str)> {
        let (Resolution::By(resolver), Later::ChangedBy(commit)) = (self.resolution, &anchor.later)
        else {
            return None;
        };
        let is_confirmed = resolver.is(&self.first.by) && !resolver.is(&self.pull.author);
        Some((
            if is_confirmed {
                FollowUp::Fixed
            } else {
                FollowUp::Claimed
            },
            commit,
            resolver.name(),
        ))
    }

    /// Records its fix, and takes back each earlier one if it was reopened or its lines are as they were.
    fn follow_up(
        &self,
        (review, finding): (Uuid, Uuid),
        anchor: &Anchor,
        steps: &[Body],
    ) -> Vec<Draft> {
        let mut said = std::collections::BTreeMap::new();
        for step in steps {
            if let Body::FindingsFollowed(it) = step
                && it.account.is_some()
            {
                said.insert(&*it.commit, it.follow_up);
            }
        }
        let follow = |(follow_up, commit, account): (FollowUp, &str, &str)| {
            (said.get(commit) != Some(&follow_up)).then(|| {
                Draft::new(new!(FindingsFollowed {
                    review,
                    findings: vec![finding],
                    follow_up,
                    commit: commit.to_owned(),
                    by_review: None,
                    account: Some(account.to_owned()),
                    text: NoText::default(),
                }))
            })
        };
        match (self.resolution, &anchor.later) {
            (Resolution::Unresolved, _) | (_, Later::Unchanged) => said
                .keys()
                .filter_map(|commit| follow((FollowUp::Refuted, commit, self.first.by.name())))
                .collect(),
            _ => Vec::from_iter(self.fix(anchor).and_then(follow)),
        }
    }
}

/// The disposition that a reply begins with, below anything that it quotes, and its reason.
fn disposition_in(reply: &str) -> Option<(Disposition, &str)> {
    let mut reply = reply.trim();
    while reply.starts_with('>') {
        reply = reply.split_once('\n')?.1.trim_start();
    }
    let is_emphasis = |c: char| "*_`".contains(c);
    let words = reply.trim_start_matches(is_emphasis);
    let (word, rest) = words.split_at(
        words
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(words.len()),
    );
    let is_joint = |c: char| c.is_whitespace() || "*:,.-–—".contains(c);
    let reason = rest
        .trim_start_matches(is_emphasis)
        .trim_start_matches(is_joint);
    Some((
        word.parse().ok()?,
        if reason.is_empty() { reply } else { reason },
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_replys_own_first_word_is_a_disposition() {
        let read = |reply| disposition_in(reply).map(|(word, reason)| format!("{word}/{reason}"));
        assert_eq!(
            read("disputed - `x` is checked").unwrap(),
            "disputed/`x` is checked"
        );
        assert_eq!(
            read("> it leaks\n\n**Accepted:** later").unwrap(),
            "accepted/later"
        );
        assert_eq!(read("accepted").unwrap(), "accepted/accepted");
        for reply in ["", "> accepted", "not disputed", "acceptedly", "é"] {
            assert_eq!(read(reply), None, "{reply}");
        }
    }
}
