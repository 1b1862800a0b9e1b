//! Recording an escape, and withdrawing one.

use docket_events::log::Draft;
use docket_events::{QuestionId, Status};
use docket_projections::{Escape, Finding, Snapshot};
use uuid::Uuid;

use super::decide::{self, Defect, Said};
use super::defect::{defect_in, trails_of_fix};
use crate::audit::{Lines, Tracker};
use crate::git::{CommitId, CommitObject};
use crate::person::Person;
use crate::text::{checked_reason, short_commit, short_id};
use crate::{Docket, Error, Result, lookup};

/// A defect that got through, as a person tells of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewEscape {
    /// The commit that wrote it, or its line as `FILE:LINE`.
    pub target: String,
    /// What went wrong.
    pub text: String,
    /// The commit that fixed it.
    pub fixed_by: Option<String>,
    /// The id of the finding that named it, or the start of that id.
    pub finding: Option<String>,
    /// The question that should have caught it. A finding's own question comes first.
    pub question: Option<QuestionId>,
}

impl NewEscape {
    /// One with no fix, finding or question.
    pub fn new(target: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            text: text.into(),
            ..Self::default()
        }
    }
}

impl Docket {
    /// Records that a defect got through. Saying the very same again records nothing more.
    ///
    /// An agent may not record one.
    pub fn record_escape(&self, new: &NewEscape) -> Result<Escape> {
        let person = Person::of(self.actor()?, "record an escape")?;
        let (commit, draft, near) = self.read(|snapshot| gather(self, snapshot, &person, new))?;
        let id = self.write(|snapshot| {
            let standing = snapshot.standing_escapes(&snapshot.commit(&commit)?.escapes)?;
            Ok(match decide::recorded_before(&draft, &standing) {
                Some(before) => (None, before.id),
                None => (Some(draft.clone()), draft.id),
            })
        })?;
        if let Some(finding) = near {
            let (escape, named, status) = (short_id(id), short_id(finding.id), finding.status);
            self.warn(&format!(
                "this counts as missed, but finding {named} is at that place, and is {status}. If it named the defect, run `docket escape --withdraw {escape} -m 'It had a finding'`, and record it again with `--finding {named}`"
            ));
        }
        self.read(|snapshot| recorded(snapshot, id))
    }

    /// Says that an escape was recorded in error. `id` is its id, or the start of it.
    ///
    /// An agent may not withdraw one.
    pub fn withdraw_escape(&self, id: &str, reason: &str) -> Result<Escape> {
        let person = Person::of(self.actor()?, "withdraw an escape")?;
        let reason = checked_reason(reason)?;
        let id = self.write(|snapshot| {
            let named = lookup::event(snapshot, id, "escape", |it| {
                it.escape() == Some(it.event.id)
            })?;
            let escape = recorded(snapshot, named.event.id)?;
            Ok((
                decide::withdrawal(&person, &escape, reason.clone()),
                escape.id,
            ))
        })?;
        self.read(|snapshot| recorded(snapshot, id))
    }
}

fn recorded(snapshot: &Snapshot, id: Uuid) -> Result<Escape> {
    (snapshot.escape(id)?).ok_or_else(|| Error::bug(format!("escape {id} is not on record")))
}

/// The commit that wrote the defect, the event, and a finding at its place that might have been
/// linked. Git may be slow, so no lock is held.
fn gather(
    docket: &Docket,
    snapshot: &Snapshot,
    person: &Person,
    new: &NewEscape,
) -> Result<(String, Draft, Option<Finding>)> {
    let (repo, lines) = (docket.repo()?, Lines::default());
    let text = checked_reason(&new.text)
        .map_err(|error| error.with_hint("say what went wrong, with -m"))?;
    let fix = new
        .fixed_by
        .as_deref()
        .map(|it| repo.objects.require_commit(it));
    let finding = new
        .finding
        .as_deref()
        .map(|it| lookup::finding(snapshot, it));
    let (fix, finding) = (fix.transpose()?, finding.transpose()?);
    let mut tracker = Tracker::new(snapshot, repo, &lines)?;
    let defect = locate(docket, snapshot, &mut tracker, &new.target, fix.as_ref())?;
    let (commit, landed_as) = defect.ids();
    let landed = CommitId::new(landed_as.as_ref().unwrap_or(&commit));
    if let Some(fix) = fix
        .as_ref()
        .filter(|it| it.id != landed && repo.is_ancestor(&it.id, &landed))
    {
        let (fix, landed) = (short_commit(&fix.id), short_commit(&landed));
        return Err(Error::input(format!(
            "{fix} came before {landed}, so it cannot have fixed it"
        ))
        .with_hint("name the commit with the defect first, and its fix after --fixed-by"));
    }
    let said = Said {
        text,
        fixed_by: fix.map(|it| it.id.to_string()),
        finding: finding.map(|(_, it)| it.id),
        question: new.question,
    };
    let reviews = tracker.reviews(&defect.commits)?;
    let mut near = tracker.versions.findings_near(&reviews, &defect.places)?;
    let has_landed = |it: &Finding| {
        matches!(
            it.record.own_status,
            Status::Open | Status::Disputed | Status::Accepted
        )
    };
    near.retain(|it| said.finding.is_none() && has_landed(it));
    let draft = decide::escape(person, &defect, &reviews, said)?;
    Ok((commit, draft, near.into_iter().next()))
}

fn locate(
    docket: &Docket,
    snapshot: &Snapshot,
    tracker: &mut Tracker,
    target: &str,
    fix: Option<&CommitObject>,
) -> Result<Defect> {
    let (commit, trails) = match lookup::file_and_line(target) {
        Some((file, line)) => {
            let trail = tracker.trail(docket.repo()?.blame(file, line)?)?;
            (trail.writer().commit.clone(), vec![trail])
        }
        None => {
            let commit = tracker.assess(lookup::commit(docket, snapshot, target)?.id())?;
            let trails = fix.map(|fix| trails_of_fix(docket, tracker, fix));
            (commit, trails.transpose()?.unwrap_or_default())
        }
    };
    Ok(defect_in(&commit.record.id, &trails).unwrap_or_else(|| Defect::in_commit(commit)))
}
