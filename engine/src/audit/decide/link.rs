//! The link from a rewritten commit to its sources.

use docket_events::log::Draft;
use docket_events::{CommitRewritten, CommitSeen, Coverage, NoText, Rewrite, new};

use super::Assessment;
use crate::git::CommitId;

/// Git's claim that a commit was made from others, once it is checked.
pub struct RewriteLink {
    pub commit: CommitId,
    pub sources: Vec<CommitId>,
    pub via: Rewrite,
    /// Whether replaying the sources gave exactly the commit.
    pub same_patch: bool,
}

impl RewriteLink {
    pub fn event(&self) -> Draft {
        Draft::new(new!(CommitRewritten {
            commit: self.commit.to_string(),
            sources: self.sources.iter().map(CommitId::to_string).collect(),
            via: self.via,
            same_patch: self.same_patch,
            text: NoText::default(),
        }))
    }
}

/// The record of a commit that no hook saw, with the sources that it is proven to have.
pub fn sighting(commit: &Assessment) -> Draft {
    Draft::new(new!(CommitSeen {
        commit: commit.record.id.clone(),
        change: commit.change.clone(),
        plain_merge: commit.coverage == Coverage::Merge,
        sources: commit
            .same_as
            .iter()
            .map(|it| it.record.id.clone())
            .collect(),
        text: NoText::default(),
    }))
}
