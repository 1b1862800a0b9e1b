//! Holds a new review beside the earlier attempts at its commit.

use docket_events::log::Draft;
use docket_events::{FindingSettled, NoText, Outcome, Severity, Status, new};

use super::settle::{Compared, asks_the_same, differ_in_trailers, settle};
use crate::review::line_map::{Fate, Traced};
use crate::review::matching::{Likeness, pair};
use crate::review::raised::label;
use crate::review::{Finished, Raised};

/// An earlier attempt, and how the new one's files differ from its own.
#[derive(Debug, Default)]
pub struct Earlier {
    pub review: Finished,
    /// Where the place of each of its findings is now. It may stop short.
    pub traced: Vec<Option<Traced>>,
    pub blank_lines_only: bool,
    /// It is the commit that is being amended, so its findings are not settled.
    pub has_landed: bool,
    /// Its files are as they were, and its diff differs only since it was squashed or rebased.
    pub has_same_files: bool,
}

/// Gives each problem that comes back its label again, and settles the open findings of `earlier`.
pub fn carry_over(earlier: &[Earlier], later: &mut Finished) -> Vec<Draft> {
    later
        .findings
        .iter_mut()
        .for_each(|finding| finding.label = None);
    let mut settled = Vec::new();
    for attempt in earlier.iter().rev() {
        settled.splice(..0, carry_over_one(attempt, later));
    }
    let findings = earlier.iter().flat_map(|it| &it.review.findings);
    label(&mut later.findings, findings.filter_map(|it| it.label));
    settled
}

fn carry_over_one(attempt: &Earlier, later: &mut Finished) -> Vec<Draft> {
    let (earlier, mut events) = (&attempt.review, Vec::new());
    let traced = attempt
        .traced
        .iter()
        .map(Option::as_ref)
        .chain(std::iter::repeat(None));
    let sought = Vec::from_iter(earlier.findings.iter().map(|it| &it.reported).zip(traced));
    let matches = pair(
        &sought,
        &Vec::from_iter(later.findings.iter().map(|it| &it.reported)),
    );
    let is_same_change = differ_in_trailers(&earlier.started, &later.started);
    for ((finding, found), (_, traced)) in earlier.findings.iter().zip(matches).zip(sought) {
        let found = found
            .filter(|_| asks_the_same(finding.reported.question, &earlier.started, &later.started));
        let mut successor = None;
        if let Some(found) = found
            && let Some(again) = later.findings.get_mut(found.later)
        {
            successor = Some(again.id);
            let is_same_place = match found.likeness {
                // Lines that were rewritten may hold another problem, which nobody has been shown.
                Likeness::Placed(_) => traced.is_some_and(|it| it.fate == Fate::Untouched),
                Likeness::Vague => is_same_change,
                Likeness::Shared => false,
            };
            if is_same_place && finding.needs_answer() && !is_worse(again, finding) {
                again.repeats.get_or_insert(finding.id);
            }
            again.label = again
                .label
                .or(finding.label.filter(|_| found.likeness != Likeness::Shared));
        }
        let compared = Compared {
            came_back: successor.is_some(),
            blank_lines_only: attempt.blank_lines_only,
        };
        let settlement = settle(&finding.reported, &earlier.started, later, compared);
        let settlement =
            settlement.filter(|_| finding.status == Status::Open && !attempt.has_landed);
        let is_about_message = finding
            .reported
            .question
            .is_some_and(|id| earlier.started.about_message.contains(&id));
        let is_reworded =
            is_about_message && earlier.started.message_digest != later.started.message_digest;
        let settlement =
            settlement.filter(|_| compared.came_back || is_reworded || !attempt.has_same_files);
        events.extend(settlement.map(|settlement| {
            Draft::new(new!(FindingSettled {
                review: earlier.id,
                finding: finding.id,
                settlement,
                by_review: later.id,
                successor,
                blank_lines_only: attempt.blank_lines_only,
                text: NoText::default(),
            }))
        }));
    }
    events
}

/// A problem that has grown more severe is news.
fn is_worse(again: &Raised, before: &Raised) -> bool {
    let rank = |it: &Raised| {
        let severity = it.reported.severity.unwrap_or(Severity::Medium);
        Severity::ALL.iter().position(|held| *held == severity)
    };
    rank(again) < rank(before)
}

/// Whether the `earlier` attempts have shown the author all that a new review has to say.
pub fn was_shown_before(earlier: &[Earlier], later: &Finished) -> bool {
    let (now, mut earlier) = (&later.concluded, earlier.iter().map(|it| &it.review));
    let has_no_new_gap = |review: &Finished| {
        now.unsettled
            .iter()
            .all(|id| review.concluded.unsettled.contains(id))
            && now
                .unread
                .iter()
                .all(|path| review.concluded.unread.binary_search(path).is_ok())
    };
    if now.outcome == Outcome::Flagged {
        let mut findings = later.findings.iter().filter(|it| it.needs_answer());
        return findings.all(|it| it.repeats.is_some()) && earlier.any(has_no_new_gap);
    }
    matches!(now.outcome, Outcome::Unsettled | Outcome::Unreviewed)
        && earlier.any(|review| {
            (review.concluded.outcome, review.started.reviewer_digest)
                == (now.outcome, later.started.reviewer_digest)
                && differ_in_trailers(&review.started, &later.started)
                && has_no_new_gap(review)
        })
}
