use docket_projections::Snapshot;

use crate::text::Censor;
use crate::threads::both;
use crate::{AuditOptions, Docket, Result};

/// One reading of the record, and of the repository beside it. Git's text passes its censor.
pub struct Reader<'a> {
    pub docket: &'a Docket,
    pub snapshot: &'a Snapshot<'a>,
    /// The commits that are audited, as they were typed. None stands for `HEAD`.
    pub range: &'a [String],
    pub options: &'a AuditOptions,
    pub(super) censor: Censor,
}

impl<'a> Reader<'a> {
    pub fn new(
        docket: &'a Docket,
        snapshot: &'a Snapshot<'a>,
        range: &'a [String],
        options: &'a AuditOptions,
    ) -> Result<Self> {
        let censor = Censor::of(snapshot)?;
        Ok(Self {
            docket,
            snapshot,
            range,
            options,
            censor,
        })
    }

    /// Does `other` on the second core, with a reading of its own, while `here` is done on this one.
    pub fn beside<A: Send, B>(
        &self,
        other: impl Fn(&Reader) -> Result<A> + Send,
        here: impl FnOnce() -> B,
    ) -> (Result<A>, B) {
        let (open, range, options) = (
            self.docket.twin(self.docket.horizon),
            self.range,
            self.options,
        );
        let read = move || {
            let twin = open();
            twin.read(|snapshot| other(&Reader::new(&twin, snapshot, range, options)?))
        };
        both(read, here)
    }
}
