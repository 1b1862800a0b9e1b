use std::rc::Rc;

use docket_events::{Actor, Coverage, Disposition, Purpose, Rewrite, Ruling};

use super::proof::{Proof, Unproven};
use super::*;
use crate::gate::decide::{Landed, answer, landing};
use crate::git::{CommitId, Delta};
use crate::person::Person;
use crate::testing::{AUTHOR, CLEAN, FLAGS_J3, Given, commit, delta, plain_merge, review, subject};

const LEAD: &str = "lead@example.com";

/// Each commit here has a diff of its own, which goes by the commit's id.
impl Given {
    fn reviewed(&mut self, id: &str, purpose: Purpose, reply: &str) -> &mut Self {
        let mut subject = subject(id, "Fix");
        subject.commit = (purpose != Purpose::Gate).then(|| CommitId::new(id));
        self.record(review(purpose, subject, reply).events());
        self
    }

    /// It lands through the gate if the gate has reviewed it.
    fn landed(&mut self, id: &str) -> &mut Self {
        let delta = &delta(id);
        let mut reviews = self.reviews_of(&delta.change).into_iter();
        self.record([landing(Landed {
            commit: &commit(id, "Fix"),
            delta,
            change: delta.change.clone(),
            worktree: String::new(),
            passed: reviews.find(|review| review.purpose == Purpose::Gate),
            attempts: Vec::new(),
            of_diff: Vec::new(),
        })]);
        self
    }

    fn gated(&mut self, id: &str, reply: &str) -> &mut Self {
        self.reviewed(id, Purpose::Gate, reply).landed(id)
    }

    fn rewritten(&mut self, id: &str, sources: &[&str], proof: Rewrite) -> &mut Self {
        let link = RewriteLink {
            commit: CommitId::new(id),
            sources: sources.iter().copied().map(CommitId::new).collect(),
            via: proof,
            same_patch: proof == SAME_PATCH,
        };
        self.record([link.event()]);
        self
    }

    fn waived(&mut self, id: &str) -> &mut Self {
        let lead = Actor::new(LEAD);
        let event = waiver(
            &Person::of(&lead, "waive").unwrap(),
            &self.assess(id),
            1,
            "old",
        )
        .unwrap();
        self.record_as(&lead, event);
        self
    }

    fn assess(&self, id: &str) -> Assessment {
        self.assess_as(id, &delta(id))
    }

    fn assess_as(&self, id: &str, delta: &Delta) -> Assessment {
        let mut assessment = Assessment::of(Facts {
            record: self.commit(id),
            in_git: Some((&commit(id, "Fix"), delta)),
            reviews: self.reviews_of(&delta.change),
        });
        for link in self.commit(id).rewritten {
            let found = self.same_patch(&link.sources);
            found
                .sources
                .iter()
                .for_each(|it| assessment.take_rewrite(it));
            let _ = link.same_patch.then(|| assessment.take_witnessed(found));
        }
        assessment
    }

    fn same_patch(&self, ids: &[impl AsRef<str>]) -> Match {
        let (sources, proof) = (self.sources(ids), Proof::SamePatch);
        Match {
            sources,
            proof,
            is_enough: None,
        }
    }

    fn sources(&self, ids: &[impl AsRef<str>]) -> Vec<Rc<Assessment>> {
        ids.iter()
            .map(|id| self.assess(id.as_ref()).into())
            .collect()
    }
}

const SAME_PATCH: Rewrite = Rewrite::Rebase;
const OTHER_PATCH: Rewrite = Rewrite::Amend;

fn problems(commit: &Assessment) -> Vec<ProblemKind> {
    let problems = AuditOptions::default().judge(commit);
    problems.iter().map(|problem| problem.kind).collect()
}

#[test]
fn a_commit_has_the_first_coverage_that_fits() {
    let mut given = Given::default();
    given.gated("gated", CLEAN).waived("gated");
    given
        .landed("late")
        .reviewed("late", Purpose::Landed, CLEAN);
    given
        .rewritten("carried", &["gated", "late"], SAME_PATCH)
        .waived("carried");
    given
        .rewritten("waived", &["gated"], OTHER_PATCH)
        .waived("waived");
    given
        .landed("changed")
        .rewritten("changed", &["gated"], OTHER_PATCH);
    given.landed("ungated");
    for (id, then) in [
        ("gated", Coverage::Reviewed),
        ("late", Coverage::Reviewed),
        ("carried", Coverage::Carried),
        ("waived", Coverage::Waived),
        ("changed", Coverage::Changed),
        ("ungated", Coverage::Ungated),
        ("unknown", Coverage::Unknown),
    ] {
        assert_eq!(given.assess(id).coverage, then, "{id}");
    }
    assert_eq!(
        given.assess_as("ungated", &plain_merge()).coverage,
        Coverage::Merge
    );
}

#[test]
fn a_trial_a_failed_review_and_a_refused_attempt_cover_nothing() {
    let mut given = Given::default();
    given.reviewed("a", Purpose::Trial, CLEAN);
    given.reviewed("a", Purpose::Landed, "Rate limited.");
    given.reviewed("a", Purpose::Gate, FLAGS_J3);
    assert_eq!(given.assess("a").coverage, Coverage::Unknown);
}

#[test]
fn one_uncovered_source_spoils_a_squash_and_is_named() {
    let mut given = Given::default();
    given
        .gated("a", CLEAN)
        .landed("b")
        .rewritten("squash", &["a", "b"], SAME_PATCH);
    let then = given.assess("squash");
    assert_eq!(problems(&then), [ProblemKind::NotCovered]);
    assert_eq!(
        then.unproven.unwrap(),
        "it holds the patch of b, which is ungated"
    );
}

#[test]
fn a_second_opinion_on_a_copy_keeps_the_originals_open_finding() {
    let mut given = Given::default();
    given
        .reviewed("a", Purpose::Landed, FLAGS_J3)
        .reviewed("copy", Purpose::Landed, CLEAN);
    let mut then = given.assess("copy");
    assert_eq!(reaches(&then, None, false), [Reach::Single]);
    assert!(then.take_match(given.same_patch(&["a"])).is_break());
    assert_eq!(
        (then.coverage, problems(&then)),
        (Coverage::Reviewed, vec![ProblemKind::OpenFinding])
    );
}

#[test]
fn only_a_commit_that_no_hook_saw_is_searched_for_far_and_wide() {
    let mut given = Given::default();
    given.gated("gated", CLEAN).landed("ungated");
    let reaches = |id| reaches(&given.assess(id), Some(&commit(id, "Fix")), false);
    assert_eq!(reaches("gated"), []);
    assert!(matches!(
        reaches("ungated")[..],
        [
            Reach::Single,
            Reach::JustBefore(_),
            Reach::Folded(_),
            Reach::Merged(_)
        ]
    ));
    assert!(matches!(
        reaches("unseen")[..],
        [Reach::Single, Reach::JustBefore(_), .., Reach::Far, _, _]
    ));
}

#[test]
fn a_search_goes_on_until_it_finds_sources_with_completed_reviews() {
    let mut given = Given::default();
    given
        .landed("ungated")
        .gated("failed", "Rate limited.")
        .gated("clean", CLEAN);
    let mut then = given.assess("squash");
    then.note_mismatch(&[CommitId::new("other")], &Unproven::Content("f".into()));
    assert!(
        then.unproven
            .as_ref()
            .unwrap()
            .starts_with("it has the same lines as other, but")
    );
    for (source, is_over, left) in [
        ("ungated", false, Some(ProblemKind::NotCovered)),
        ("failed", false, Some(ProblemKind::NotCompleted)),
        ("ungated", false, Some(ProblemKind::NotCompleted)),
        ("clean", true, None),
    ] {
        assert_eq!(
            then.take_match(given.same_patch(&[source])).is_break(),
            is_over
        );
        assert_eq!(problems(&then).pop(), left, "{source}");
    }
}

#[test]
fn nobody_rules_on_what_they_wrote_or_answered_unless_their_agent_did() {
    let actor = |email: &str, agent: Option<&str>| {
        let mut actor = Actor::new(email);
        actor.agent = agent.map(str::to_owned);
        actor
    };
    for (writes, answers, judge, then_may) in [
        (actor(AUTHOR, None), actor(AUTHOR, None), LEAD, true),
        (
            actor(AUTHOR, None),
            actor(LEAD, None),
            "AUTHOR@example.com",
            false,
        ),
        (actor(AUTHOR, None), actor(LEAD, None), LEAD, false),
        (actor(AUTHOR, None), actor(LEAD, Some("pi")), LEAD, true),
        (
            actor(AUTHOR, Some("pi")),
            actor(AUTHOR, Some("pi")),
            AUTHOR,
            true,
        ),
        (
            actor(AUTHOR, Some("pi")),
            actor(AUTHOR, None),
            AUTHOR,
            false,
        ),
    ] {
        let (mut given, new) = (
            Given::default(),
            review(Purpose::Gate, subject("a", "Fix"), FLAGS_J3),
        );
        let ids = (new.review.id, new.review.findings[0].id);
        given.record_as(&writes, new.events());
        given.record_as(
            &answers,
            [answer(ids, Disposition::Disputed, "no".into(), None)],
        );
        let (judge, review) = (Actor::new(judge), &given.reviews()[0]);
        let (judge, on) = (
            Person::of(&judge, "rule").unwrap(),
            (review, &review.findings[0]),
        );
        let then = ruling(&judge, on, None, Ruling::Upheld, "so".into());
        assert_eq!(
            then.is_ok(),
            then_may,
            "{writes:?} {answers:?} {}",
            judge.email()
        );
    }
    assert!(Person::of(&actor(LEAD, Some("pi")), "rule").is_err());
}

#[test]
fn a_waiver_for_a_range_passes_over_the_commits_that_need_none() {
    let (mut given, lead) = (Given::default(), Actor::new(LEAD));
    given
        .gated("gated", CLEAN)
        .landed("ungated")
        .waived("waived");
    let lead = Person::of(&lead, "waive").unwrap();
    let is_waived = |id, named| {
        waiver(&lead, &given.assess(id), named, "old")
            .unwrap()
            .is_some()
    };
    assert_eq!(
        ["gated", "ungated", "waived"].map(|id| is_waived(id, 3)),
        [false, true, false]
    );
    assert_eq!(
        ["gated", "ungated", "waived"].map(|id| is_waived(id, 1)),
        [true, true, false]
    );
}
