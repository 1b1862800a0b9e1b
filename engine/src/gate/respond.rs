//! Answers a finding outside a commit.

use docket_events::Disposition;
use docket_projections::Finding;

use super::decide;
use crate::text::checked_reason;
use crate::{Docket, Result, lookup};

impl Docket {
    /// Answers a finding, given its id or the start of it. This never satisfies the gate.
    pub fn respond(
        &self,
        finding: impl ToString,
        disposition: Disposition,
        reason: &str,
    ) -> Result<Finding> {
        let (typed, reason) = (finding.to_string(), checked_reason(reason)?);
        let id = self.write(|snapshot| {
            let (review, finding) = lookup::finding(snapshot, &typed)?;
            let event = decide::answer((review.id, finding.id), disposition, reason.clone(), None);
            Ok(([event], finding.id.to_string()))
        })?;
        self.read(|snapshot| Ok(lookup::finding(snapshot, &id)?.1))
    }
}
