use docket_events::{Body, CommitLanded, Coverage, Purpose, Refusal, Status};
use uuid::Uuid;

use super::*;
use crate::git::Delta;
use crate::review::decide::begin_and_conclude;
use crate::review::decide::returning::Earlier;
use crate::review::{Finished, Message};
use crate::testing::{self, CLEAN, FLAGS_J3, Given, commit, delta, model, replying, subject};

const FLAGS_J3_J5: &str = "J3: FAIL - no test\nJ5: FAIL - stale docs";
const NO_REVIEW: &str = "Rate limited.";
const J3_ANSWERED: &str = "Fix\n\nReview-Response: J3 disputed - it is tested";
const BOTH_ANSWERED: &str =
    "Fix\n\nReview-Response: J3 disputed - it is tested\nReview-Response: J5 accepted - next";

/// Tries to commit. Returns the types of the events that this adds, and the decision.
fn when(given: &mut Given, diff: &str, message: &str, reply: &str) -> (String, Decision) {
    let mut asked = subject(diff, message).start(Purpose::Gate, &model("model"));
    let held = standing(&asked, given.reviews_of(&asked.change));
    let (mut state, seen) = (State::default(), held.as_ref().map(|review| review.id));
    state.findings = held.iter().flat_map(|it| it.findings.clone()).collect();
    for review in given.reviews().into_iter().filter_map(Finished::of) {
        state.earlier.push(Earlier {
            review,
            ..Earlier::default()
        });
    }
    let obtained = match next(held, seen, None) {
        Next::Reuse(review, sight) => Obtained::Reused(review, sight),
        Next::Review { retry_of } => {
            asked.retry_of = retry_of;
            Obtained::New(begin_and_conclude(asked, replying(reply)).into())
        }
    };
    let (events, decision) = attempt(&obtained, &Message::parse(message), &state);
    (given.record(events).join(" "), decision)
}

fn refused(refusal: Refusal, labels: &[&str]) -> Decision {
    Decision::Refuse(
        refusal,
        labels.iter().map(|it| it.parse().unwrap()).collect(),
    )
}

#[test]
fn a_flagged_change_is_reviewed_once_and_lands_when_every_finding_is_answered() {
    let given = &mut Given::default();
    let (events, decision) = when(given, "a", "Fix", FLAGS_J3_J5);
    assert_eq!(
        events,
        "review_started review_concluded finding_raised finding_raised commit_refused"
    );
    assert_eq!(decision, refused(Refusal::Paused, &["J3", "J5"]));

    let then = (
        "commit_refused".to_owned(),
        refused(Refusal::Unanswered, &["J5"]),
    );
    assert_eq!(when(given, "a", J3_ANSWERED, CLEAN), then);

    let (events, _) = when(given, "a", BOTH_ANSWERED, CLEAN);
    assert_eq!(
        events,
        "disposition_recorded disposition_recorded commit_allowed"
    );
    assert_eq!(when(given, "a", BOTH_ANSWERED, CLEAN).0, "commit_allowed");
}

#[test]
fn an_answer_written_before_the_review_still_pauses_and_is_marked() {
    let given = &mut Given::default();
    assert_eq!(
        when(given, "a", J3_ANSWERED, FLAGS_J3).1,
        refused(Refusal::Paused, &["J3"])
    );
    when(given, "a", J3_ANSWERED, FLAGS_J3);
    assert!(given.reviews()[0].findings[0].preempted);
}

#[test]
fn a_new_attempt_settles_the_open_findings_of_the_one_before() {
    let given = &mut Given::default();
    when(given, "a", "Fix", FLAGS_J3_J5);
    when(given, "b", "Fix", FLAGS_J3);
    let [first, second] = &given.reviews()[..] else {
        panic!()
    };
    let fates = first.findings.iter().map(|it| (it.status, it.successor));
    let then = [
        (Status::Repeated, Some(second.findings[0].id)),
        (Status::Fixed, None),
    ];
    assert_eq!(Vec::from_iter(fates), then);
}

#[test]
fn a_failed_reviewer_gets_one_more_try_and_a_finding_from_that_try_still_pauses() {
    for (second_reply, then) in [
        (NO_REVIEW, Decision::Allow(Vec::new())),
        (FLAGS_J3, refused(Refusal::Paused, &["J3"])),
    ] {
        let given = &mut Given::default();
        assert_eq!(
            when(given, "a", "Fix", NO_REVIEW).1,
            refused(Refusal::Paused, &[])
        );
        assert_eq!(when(given, "a", "Fix", second_reply).1, then);
        let reviews = given.reviews();
        assert_eq!(reviews[1].record.started.retry_of, Some(reviews[0].id));
    }
}

#[test]
fn the_git_hook_does_not_repeat_the_try_that_an_agents_hook_has_made() {
    let given = &mut Given::default();
    when(given, "a", "Fix", NO_REVIEW);
    when(given, "a", "Fix", NO_REVIEW);
    let failed = given.reviews().pop();
    let id = failed.as_ref().map(|review| review.id);
    assert!(matches!(
        next(failed.clone(), id, id),
        Next::Reuse(_, Sight::Again)
    ));
    assert!(matches!(next(failed, id, None), Next::Review { retry_of } if retry_of == id));
}

#[test]
fn a_review_that_ended_while_the_attempt_waited_has_not_been_read() {
    let given = &mut Given::default();
    when(given, "a", "Fix", FLAGS_J3);
    for seen in [None, Some(Uuid::nil())] {
        let then = next(given.reviews().pop(), seen, None);
        assert!(matches!(then, Next::Reuse(_, Sight::First)));
    }
}

#[test]
fn only_a_flagged_commit_keeps_its_review_under_another_reviewer() {
    for (purpose, reply, stands) in [
        (Purpose::Gate, FLAGS_J3, true),
        (Purpose::Gate, CLEAN, false),
        (Purpose::Plan, FLAGS_J3, false),
    ] {
        let mut given = Given::default();
        given.record(testing::review(purpose, subject("a", "Fix"), reply).events());
        let asked = subject("a", "Fix").start(purpose, &model("another"));
        assert_eq!(standing(&asked, given.reviews()).is_some(), stands);
    }
}

/// Git makes a commit, after the gate has let it through under the review `passed`, or not.
fn when_landing(given: &Given, delta: Delta, message: &str, passed: Option<usize>) -> CommitLanded {
    let (mut attempts, change) = (given.reviews(), delta.change.clone());
    attempts.retain(|review| is_earlier_attempt(review, "", &change));
    let event = landing(Landed {
        commit: &commit("c1", message),
        delta: &delta,
        worktree: String::new(),
        passed: passed.map(|index| given.reviews().remove(index)),
        attempts,
        of_diff: given.reviews_of(&change),
        change,
    });
    let Body::CommitLanded(landed) = event.body else {
        panic!()
    };
    *landed
}

#[test]
fn a_landing_cites_the_review_that_passed_and_the_attempts_before_it() {
    let given = &mut Given::default();
    when(given, "a", "Fix", FLAGS_J3);
    when(given, "b", "Fix", CLEAN);
    let (then, reviews) = (
        when_landing(given, delta("b"), "Fix", Some(1)),
        given.reviews(),
    );
    assert_eq!(
        (then.coverage, then.review),
        (Coverage::Reviewed, Some(reviews[1].id))
    );
    assert_eq!(
        (then.attempts, then.message_changed),
        (vec![reviews[0].id], false)
    );
    assert!(when_landing(given, delta("b"), "Fix more", Some(1)).message_changed);
}

#[test]
fn a_commit_that_skips_the_gate_is_ungated_and_takes_its_diffs_reviews_along() {
    let given = &mut Given::default();
    when(given, "a", "Fix", FLAGS_J3);
    given.record(testing::review(Purpose::External, subject("a", "Fix"), CLEAN).events());
    let then = when_landing(given, delta("a"), "Fix", None);
    assert_eq!((then.coverage, then.attempts), (Coverage::Ungated, vec![]));
    assert_eq!(
        then.same_diff,
        Vec::from_iter(given.reviews().iter().map(|it| it.id))
    );
    let merge = when_landing(given, testing::plain_merge(), "Merge", None);
    assert_eq!(merge.coverage, Coverage::Merge);
}
