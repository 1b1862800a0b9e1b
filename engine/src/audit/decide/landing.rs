//! What would go wrong once a branch had landed, although each of its commits passes.

use super::coverage::Assessment;
use super::judged::PolicyChange;
use super::problem::{Problem, ProblemKind};
use crate::review::questions::QUESTIONS_FILE;
use crate::text::short_commit;

/// Under a policy, the copy of a branch's only commit is found by its lines.
pub fn renamed(commit: &Assessment, is_lone: bool) -> Option<Problem> {
    let judged = commit
        .judged
        .as_ref()
        .filter(|it| !(is_lone && it.by.file.has_policy()))?;
    let ((old, new), into) = judged.renamed.first().zip(judged.into.as_deref())?;
    let detail = format!(
        "{into} has renamed {old} to {new}, so a squash of this branch might not be recognised"
    );
    Some(Problem::new(
        ProblemKind::Renamed,
        detail,
        format!(
            "git rebase {0}; docket review --into {0}",
            shlex::try_quote(into).ok()?
        ),
    ))
}

/// `change` is the branch's last to the policy.
pub fn breaks_policy(change: &PolicyChange, into: &str) -> Option<Problem> {
    let detail = format!(
        "it would leave the {QUESTIONS_FILE} of {into} broken: {}",
        change.broken.as_ref()?
    );
    let (id, into) = (short_commit(&change.commit), shlex::try_quote(into).ok()?);
    Some(Problem::new(
        ProblemKind::BrokenPolicy,
        detail,
        format!("git revert --no-edit {id}; docket review --into {into}"),
    ))
}
