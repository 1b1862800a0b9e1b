//! Finds the findings that a commit says it fixes.

use docket_events::{Refusal, Status};
use docket_projections::{Finding, Snapshot};

use super::subject::Obstacle;
use super::{Message, Subject};
use crate::{Docket, Error, ErrorKind, Result, lookup};

/// Each is one more question for the reviewer.
const CLAIMS_MAX: usize = 100;

/// What the `Review-Fixes:` lines of a message name.
#[derive(Default)]
pub struct Claims {
    pub findings: Vec<Finding>,
    /// Why each of the others is passed over.
    pub ignored: Vec<Error>,
    pub obstacle: Option<Obstacle>,
}

impl Claims {
    /// Warns of the lines that are passed over.
    pub fn of(docket: &Docket, message: &Message) -> Result<Self> {
        if message.fixes.is_empty() {
            return Ok(Self::default());
        }
        let claims = docket.read(|snapshot| Self::read(snapshot, message))?;
        for cause in &claims.ignored {
            docket.warn(&format!("Review-Fixes: {cause}"));
        }
        Ok(claims)
    }

    pub fn read(snapshot: &Snapshot, message: &Message) -> Result<Self> {
        let (mut claims, mut fault) = (Self::default(), None);
        if message.fixes.len() > CLAIMS_MAX {
            fault = Some(Error::input(format!(
                "a commit may name at most {CLAIMS_MAX} findings"
            )));
        }
        for typed in message.fixes.iter().take(CLAIMS_MAX) {
            match lookup::finding(snapshot, typed).map(|(_, finding)| claimable(finding)) {
                Ok(Ok(finding)) if claims.findings.iter().any(|it| it.id == finding.id) => {}
                Ok(Ok(finding)) => claims.findings.push(finding),
                Ok(Err(cause)) => claims.ignored.push(cause),
                Err(error) if error.kind() == ErrorKind::Store => return Err(error),
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        let hint = "give a finding's id, as `docket findings --status accepted` lists it; \
            `docket sync` fetches your team's";
        claims.obstacle = fault.map(|fault| Obstacle {
            refusal: Refusal::BadFixes,
            error: Error::refused(format!("Review-Fixes: {fault}")).with_hint(hint),
        });
        Ok(claims)
    }

    /// Has the reviewer of `subject` asked about them.
    pub fn put_to(self, mut subject: Subject) -> Result<Subject, Obstacle> {
        subject.claims = self.findings;
        self.obstacle.map_or(Ok(subject), Err)
    }
}

/// The finding, if a later commit can fix it.
pub fn claimable(finding: Finding) -> Result<Finding> {
    let id = crate::text::short_id(finding.id);
    match (finding.record.own_status, &finding.commit) {
        (Status::Open | Status::Accepted | Status::Disputed, Some(_)) => Ok(finding),
        (_, None) => Err(Error::refused(format!(
            "finding {id} never landed, so no later commit can fix it; the gate settles it by itself"
        ))),
        (status, _) => Err(Error::refused(format!(
            "finding {id} is {status}, so nothing is owed"
        ))),
    }
}
