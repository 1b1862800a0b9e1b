//! How a defect got through, and what a fix says about where it was.

use std::rc::Rc;

use docket_events::log::Draft;
use docket_events::{
    Body, Coverage, EscapeRecorded, EscapeText, EscapeWithdrawn, FileLines, How, Outcome,
    QuestionId, ReasonText, Status, new,
};
use docket_projections::{Escape, Finding, Review};
use uuid::Uuid;

use crate::audit::decide::Assessment;
use crate::person::Person;
use crate::review::patch::TextPatch;
use crate::review::versions::lines_of;
use crate::text::{mask, short_commit, short_id};
use crate::{Error, Result};

/// How many runs of lines an escape keeps for one commit.
const PLACES_MAX: usize = 100;

/// Where a defect is.
#[derive(Default)]
pub struct Defect {
    /// From the commit by which it landed to the one that wrote it. Mostly those are one.
    pub commits: Vec<Rc<Assessment>>,
    /// Empty if they are not known, as are the places.
    pub paths: Vec<String>,
    pub places: Vec<FileLines>,
}

impl Defect {
    pub fn in_commit(commit: Rc<Assessment>) -> Self {
        Self {
            commits: vec![commit],
            ..Self::default()
        }
    }

    /// The id of the commit that wrote it, and of the one by which it landed if that is another.
    pub fn ids(&self) -> (String, Option<String>) {
        let mut ids = self.commits.iter().map(|it| it.record.id.clone());
        (ids.next_back().unwrap_or_default(), ids.next())
    }

    pub fn is_in_plain_merge(&self) -> bool {
        (self.commits.last()).is_some_and(|it| it.coverage == Coverage::Merge)
    }
}

/// What a person says of a defect.
#[derive(Default)]
pub struct Said {
    pub text: String,
    pub fixed_by: Option<String>,
    pub finding: Option<Uuid>,
    pub question: Option<QuestionId>,
}

/// `reviews` are all those in the story of the defect's commits.
pub fn escape(_: &Person, defect: &Defect, reviews: &[Review], said: Said) -> Result<Draft> {
    let ((commit, landed_as), commits) = (defect.ids(), &defect.commits);
    let short = short_commit(&commit).to_owned();
    if defect.is_in_plain_merge() {
        return Err(
            Error::input(format!("{short} is a merge that adds nothing of its own"))
                .with_hint("name the commit that wrote the defect, or its FILE:LINE"),
        );
    } else if commits
        .iter()
        .any(|it| said.fixed_by.as_ref() == Some(&it.record.id))
    {
        return Err(Error::input(format!(
            "{short} is the fix, so it did not write the defect"
        ))
        .with_hint("give --fixed-by alone, to see which commits wrote the lines that it changed"));
    }
    let linked = said.finding.map(|id| standing_finding(id, reviews, &short));
    let linked = linked.transpose()?;
    let (mut paths, mut places) = (defect.paths.clone(), defect.places.clone());
    if let Some((review, finding, _)) = linked.filter(|_| paths.is_empty()) {
        paths.extend(finding.path.clone());
        places.extend(lines_of(review, finding));
    }
    let writer = commits
        .last()
        .ok_or_else(|| Error::bug("a defect has no commit"))?;
    if paths.is_empty() {
        paths.extend(writer.change.paths().map(str::to_owned));
    }
    let mut passed = reviews_passed(commits, &paths);
    let how = match linked {
        Some((.., how)) => how,
        None if !passed.is_empty() => How::Missed,
        None if has_waiver(commits) => How::Waived,
        None => How::Ungated,
    };
    passed.extend(
        linked
            .map(|(review, ..)| review.id)
            .filter(|id| !passed.contains(id)),
    );
    let question = linked.and_then(|(_, finding, _)| finding.question);
    Ok(Draft::new(new!(EscapeRecorded {
        commit,
        landed_as,
        author: writer.author().map(str::to_owned),
        how,
        reviews: passed,
        finding: linked.map(|(_, finding, _)| finding.id),
        question: question.or(said.question),
        fixed_by: said.fixed_by,
        paths,
        places,
        text: new!(EscapeText { defect: said.text }),
    })))
}

/// The escape among `standing` that says just what `draft` says, so that a retry counts once.
pub fn recorded_before<'a>(draft: &Draft, standing: &'a [Escape]) -> Option<&'a Escape> {
    let Body::EscapeRecorded(new) = &draft.body else {
        return None;
    };
    standing.iter().find(|old| {
        (&old.commit, &old.places, &old.fixed_by) == (&new.commit, &new.places, &new.fixed_by)
            && (old.finding, old.question) == (new.finding, new.question)
            && old.text == mask(&new.text.defect)
    })
}

pub fn withdrawal(_: &Person, escape: &Escape, reason: String) -> Option<Draft> {
    let withdrawn = new!(EscapeWithdrawn {
        escape: escape.id,
        text: new!(ReasonText { reason }),
    });
    (!escape.withdrawn).then(|| Draft::new(withdrawn))
}

/// The finding `id` or, if it came back in a later attempt, the one that took its place.
fn standing_finding<'a>(
    mut id: Uuid,
    reviews: &'a [Review],
    commit: &str,
) -> Result<(&'a Review, &'a Finding, How)> {
    let named = short_id(id);
    // A successor is in a later review, and they come oldest first.
    for review in reviews {
        let Some(finding) = review.finding(id) else {
            continue;
        };
        // The fix of a defect often closes its finding before anyone records the escape.
        let status = match finding.status {
            Status::Fixed | Status::Repeated => finding.record.own_status,
            status => status,
        };
        let how = match (status, finding.successor) {
            (Status::Repeated, Some(successor)) => {
                id = successor;
                continue;
            }
            (Status::Fixed, _) => {
                return Err(Error::input(format!(
                    "finding {named} was fixed before {commit} landed"
                ))
                .with_hint(
                    "leave out --finding: the review that called it fixed missed the defect",
                ));
            }
            (Status::Disputed, _) => How::Disputed,
            (Status::Accepted, _) => How::Accepted,
            _ => How::Open,
        };
        return Ok((review, finding, how));
    }
    Err(
        Error::input(format!("finding {named} is not about commit {commit}")).with_hint(format!(
            "`docket why {commit}` shows that commit's findings"
        )),
    )
}

/// The reviews that let these commits through, and were of any of `paths`.
fn reviews_passed(commits: &[Rc<Assessment>], paths: &[String]) -> Vec<Uuid> {
    let Some((writer, later)) = commits.split_last() else {
        return Vec::new();
    };
    // A squash's own review saw the defect. Those of its other sources did not.
    let own = (later.iter()).flat_map(|it| it.reviews.iter().filter(|own| it.is_covered_by(own)));
    let mut reviews = writer.covering_reviews();
    reviews.extend(own);
    reviews.retain(|it| !matches!(it.outcome, Some(Outcome::Unreviewed | Outcome::Interrupted)));
    let is_of_paths = |review: &&Review| review.paths.iter().any(|it| paths.contains(it));
    // A linked finding may be in a file that no commit changed.
    if reviews.iter().any(is_of_paths) || has_waiver(commits) {
        reviews.retain(is_of_paths);
    }
    reviews.sort_by_key(|it| it.record.order);
    reviews.dedup_by_key(|it| it.id);
    reviews.iter().map(|it| it.id).collect()
}

fn has_waiver(commits: &[Rc<Assessment>]) -> bool {
    commits.iter().any(|it| !it.record.waivers.is_empty())
        || commits
            .last()
            .is_some_and(|it| !it.all_waivers().is_empty())
}

/// Lines of the old version of a file, from 1. Blank ones are left out.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Touched {
    pub removed: Vec<u32>,
    /// Those just above and below each run of new lines.
    pub beside: Vec<u32>,
}

pub fn touched(patch: &TextPatch) -> Touched {
    let number = |index: usize| {
        let is_filled = !patch.old.get(index)?.trim().is_empty();
        u32::try_from(index + 1).ok().filter(|_| is_filled)
    };
    let mut touched = Touched::default();
    for removed in patch.edits.iter().map(|edit| &edit.removed) {
        let beside = removed
            .start
            .checked_sub(1)
            .into_iter()
            .chain([removed.end]);
        touched.removed.extend(removed.clone().filter_map(number));
        touched.beside.extend(beside.filter_map(number));
    }
    touched.beside.dedup();
    touched
}

/// The same lines in order, with neighbours made one place.
pub fn joined(mut places: Vec<FileLines>) -> Vec<FileLines> {
    places.sort();
    places.dedup_by(|next, run| {
        let is_next = (&next.path, &next.blob) == (&run.path, &run.blob)
            && next.line <= run.end_line.saturating_add(1);
        if is_next {
            run.end_line = run.end_line.max(next.end_line);
        }
        is_next
    });
    places.truncate(PLACES_MAX);
    places
}

/// The ids, or starts of ids, that follow `opening` on lines of a message.
pub fn ids_after<'a>(opening: &str, message: &'a str) -> Vec<&'a str> {
    let id = |line: &'a str| {
        let (start, rest) = line.trim_start().split_at_checked(opening.len())?;
        let word = rest.trim_start().split([' ', '\t', '.', ',', '(']).next()?;
        let is_id = word.len() >= 7 && word.bytes().all(|digit| digit.is_ascii_hexdigit());
        (is_id && start.eq_ignore_ascii_case(opening)).then_some(word)
    };
    message.lines().filter_map(id).collect()
}

#[cfg(test)]
mod tests {
    use docket_events::{Actor, Purpose};

    use super::*;
    use crate::audit::decide::Facts;
    use crate::testing::{self, CLEAN, FLAGS_J3, Given};

    /// A commit that was reviewed after it landed, if there is a reply.
    fn commit(reply: Option<&str>) -> (Defect, Vec<Review>) {
        let (mut given, mut subject) = (Given::default(), testing::subject("diff", "Message"));
        subject.commit = Some(crate::git::CommitId::new("c1"));
        if let Some(reply) = reply {
            given.record(testing::review(Purpose::Landed, subject, reply).events());
        }
        let commit = Assessment::of(Facts {
            record: given.commit("c1"),
            in_git: None,
            reviews: given.reviews(),
        });
        (Defect::in_commit(commit.into()), given.reviews())
    }

    fn how(defect: &Defect, reviews: &[Review], finding: Option<Uuid>) -> Result<How> {
        let (actor, said) = (
            Actor::new("lead"),
            Said {
                finding,
                ..Said::default()
            },
        );
        match escape(&Person::of(&actor, "")?, defect, reviews, said)?.body {
            Body::EscapeRecorded(recorded) => Ok(recorded.how),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn with_no_linked_finding_it_is_missed_only_if_a_reviewer_answered() {
        for (reply, expected) in [
            (Some(CLEAN), How::Missed),
            (Some(FLAGS_J3), How::Missed),
            (None, How::Ungated),
        ] {
            let (defect, reviews) = commit(reply);
            assert_eq!(how(&defect, &reviews, None).unwrap(), expected);
        }
    }

    #[test]
    fn a_linked_finding_counts_as_it_stood_before_a_later_commit_closed_it() {
        use Status::*;
        let (defect, mut reviews) = commit(Some(FLAGS_J3));
        for (own, now, expected) in [
            (Open, Open, Some(How::Open)),
            (Open, Accepted, Some(How::Accepted)),
            (Open, Repeated, Some(How::Open)),
            (Disputed, Fixed, Some(How::Disputed)),
            (Accepted, Fixed, Some(How::Accepted)),
            (Reworded, Reworded, Some(How::Open)),
            (Noted, Noted, Some(How::Open)),
            (Fixed, Fixed, None),
        ] {
            let finding = &mut reviews[0].findings[0];
            (finding.record.own_status, finding.status) = (own, now);
            let id = Some(finding.id);
            assert_eq!(how(&defect, &reviews, id).ok(), expected, "{own} {now}");
        }
        assert!(how(&defect, &reviews, Some(Uuid::nil())).is_err());
    }

    #[test]
    fn a_fix_touches_the_lines_that_it_removes_and_those_beside_its_edits() {
        let lines = |old, new| {
            let Touched { removed, beside } = touched(&TextPatch::between("", old, new));
            [removed, beside]
        };
        assert_eq!(lines("a\nb\n\nc\nd\n", "a\nx\nd\n"), [[2, 4], [1, 5]]);
        assert_eq!(lines("a\nb\n", "x\na\ny\nb\nz\n"), [vec![], vec![1, 2]]);
        assert_eq!(lines("", "x\n"), [[0; 0]; 2]);
    }

    #[test]
    fn neighbouring_lines_of_one_version_are_one_place() {
        let place = |(blob, line): (&str, u32)| {
            new!(FileLines {
                path: "a".to_owned(),
                blob: blob.to_owned(),
                line,
                end_line: line
            })
        };
        let places = [("x", 3), ("y", 4), ("x", 2), ("x", 5), ("x", 2)].map(place);
        let runs = joined(places.into())
            .into_iter()
            .map(|it| (it.line, it.end_line));
        assert_eq!(Vec::from_iter(runs), [(2, 3), (5, 5), (4, 4)]);
    }

    #[test]
    fn only_a_commits_id_counts_after_fixes() {
        let message = "Fixes: #1234567\nFixes: 123\nIt fixes: abcdef0\nFixes: abcdef0z\nFixés: é\n\
                       fixes: 0123abc (\"Add\")\n  Fixes:89abcdef.";
        assert_eq!(ids_after("Fixes:", message), ["0123abc", "89abcdef"]);
    }
}
