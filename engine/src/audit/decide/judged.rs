//! What a commit is judged by, on the line where it lands.

use std::rc::Rc;

use serde::Serialize;

use crate::review::policy::{InForce, loosened};

#[derive(Clone, Debug, Default)]
pub struct Judged {
    pub by: Rc<InForce>,
    /// What is in force at its parent and at itself, if it touches that.
    pub change: Option<[Rc<InForce>; 2]>,
    /// The branch that it is judged for, as the user named it, if it has not landed there.
    pub into: Option<String>,
    /// The old and new path of each of its files that that branch has renamed.
    pub renamed: Vec<(String, String)>,
}

/// A commit that changes the team's policy, or its allowed signers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PolicyChange {
    /// Its id.
    pub commit: String,
    /// The rules that it removes or weakens, and those by which it hides more files.
    pub loosened: Vec<String>,
    /// Whether it changes whose keys are allowed to sign.
    pub changes_signers: bool,
    /// Why the policy cannot be read after it.
    pub broken: Option<String>,
}

impl Judged {
    /// Why the policy cannot be read, unless this commit mends it.
    pub fn broken(&self) -> Option<&str> {
        let mends = self
            .change
            .as_ref()
            .is_some_and(|[_, after]| after.broken.is_none());
        self.by.broken.as_deref().filter(|_| !mends)
    }

    pub fn policy_change(&self, commit: &str) -> Option<PolicyChange> {
        let [before, after] = self.change.as_ref()?;
        let has_policy = |it: &InForce| it.file.has_policy() || it.broken.is_some();
        (before != after && (has_policy(before) || has_policy(after))).then(|| PolicyChange {
            commit: commit.to_owned(),
            loosened: loosened(&before.file, &after.file),
            changes_signers: before.signers != after.signers,
            broken: after.broken.clone(),
        })
    }
}
