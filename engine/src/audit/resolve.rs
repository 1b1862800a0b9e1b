//! Says, after the fact, that a commit fixes a finding.

use docket_events::{Purpose, ReviewerKind};
use docket_projections::Finding;

use super::decide;
use super::review_each::Each;
use crate::git::CommitId;
use crate::review::Reviewer;
use crate::review::claims::claimable;
use crate::text::{short_commit, short_id};
use crate::{Docket, Error, Result, lookup};

impl Docket {
    /// Claims that the commit `by` fixes a finding, and asks the reviewer whether it does.
    ///
    /// A person other than that commit's author confirms the claim by making it. With no commit, it
    /// is the one that has claimed the finding already, or else `HEAD`.
    pub fn resolve(&self, finding: impl ToString, by: Option<&str>) -> Result<Finding> {
        let (repo, typed) = (self.repo()?, finding.to_string());
        let finding = claimable(self.read(|snapshot| Ok(lookup::finding(snapshot, &typed)?.1))?)?;
        let fix = repo
            .objects
            .require_commit(by.or(finding.resolved_by.as_deref()).unwrap_or("HEAD"))?;
        if repo.is_ancestor(
            &fix.id,
            &CommitId::new(finding.commit.as_deref().unwrap_or_default()),
        ) {
            let (fix, id) = (short_commit(&fix.id), short_id(finding.id));
            return Err(Error::refused(format!(
                "{fix} cannot fix finding {id}, since it is no later than the commit that has it"
            ))
            .with_hint("commit the fix, and name that commit with --by"));
        }
        let confirmer = decide::confirmer(self.actor()?, &fix);
        let is_claimed = finding.record.followed.iter().any(|it| it.commit == fix.id);
        let mut review = None;
        if confirmer.is_none() || !is_claimed {
            let reviewer = Reviewer::configured(repo.config()?, None)?;
            let commits = Vec::from_iter((reviewer.kind != ReviewerKind::Builtin).then_some(&fix));
            let adjust = |subject: &mut crate::review::Subject| {
                subject.claims = vec![finding.clone()];
                Ok(true)
            };
            Each::new(&reviewer, Purpose::Landed, &adjust)
                .review(self, &commits, |made| review = Some(made))?;
        }
        let event = decide::resolution(&finding, &fix.id, confirmer.as_ref(), review.as_ref());
        self.append(Vec::from_iter(event))?;
        let raised = review.iter().flat_map(|review| &review.findings);
        for raised in raised.filter(|it| it.status == docket_events::Status::Open) {
            let words = raised.text.lines().next().unwrap_or_default();
            self.warn(&format!(
                "the review of {} raised finding {}: {words}",
                short_commit(&fix.id),
                short_id(raised.id)
            ));
        }
        self.read(|snapshot| Ok(lookup::finding(snapshot, &finding.id.to_string())?.1))
    }
}
