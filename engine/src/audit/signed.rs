//! Judges commits on signed events alone.

use std::collections::BTreeMap;

use docket_projections::{Snapshot, Unsigned};

use crate::git::{BlobId, CommitObject};
use crate::sharing::Signers;
use crate::{Docket, Result};

/// The commits that one version of a policy's allowed signers judges.
pub struct Group {
    pub signers: Signers,
    /// Where each of `commits` is among all.
    pub indexes: Vec<usize>,
    pub commits: Vec<CommitObject>,
}

/// Sorts commits by the allowed signers that judge each, and leaves out those that have none.
pub fn by_signers<'a>(
    docket: &Docket,
    commits: impl Iterator<Item = (&'a CommitObject, Option<&'a BlobId>)>,
) -> Result<Vec<Group>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, (commit, file)) in commits.enumerate() {
        file.into_iter().for_each(|file| {
            groups
                .entry(file)
                .or_default()
                .push((index, commit.clone()))
        });
    }
    let group = |(file, members): (_, Vec<_>)| {
        let (indexes, commits) = members.into_iter().unzip();
        Ok(Group {
            signers: Signers::tracked(docket, file)?,
            indexes,
            commits,
        })
    };
    groups.into_iter().map(group).collect()
}

/// An unsigned event can fail a commit, but never pass one.
///
/// A commit must pass on the signed events alone, and again once unsigned findings are added.
pub fn judge_signed<T>(
    signers: Signers,
    snapshot: &Snapshot,
    judge: impl Fn() -> Result<Vec<T>>,
    is_ok: fn(&T) -> bool,
) -> Result<Vec<T>> {
    signers.with_trust(|trust| {
        let alone = snapshot.signed_only(trust.clone(), Unsigned::Ignored, &judge)?;
        let with_findings = snapshot.signed_only(trust, Unsigned::FindingsCount, &judge)?;
        let worse = |(alone, with_findings)| {
            if is_ok(&alone) && !is_ok(&with_findings) {
                with_findings
            } else {
                alone
            }
        };
        Ok(alone.into_iter().zip(with_findings).map(worse).collect())
    })
}
