//! Follows the findings of an earlier attempt to the files of a later one.

use docket_events::Status;

use super::Finished;
use super::decide::returning::Earlier;
use super::tracer::Tracer;
use crate::Result;

pub fn traced(review: Finished, tracer: &mut Tracer, has_landed: bool) -> Result<Earlier> {
    let places = review.findings.iter().map(|it| it.reported.place.as_ref());
    let traced = places.map(|place| place.map(|place| tracer.trace(place)).transpose());
    let has_open = review.findings.iter().any(|it| it.status == Status::Open);
    Ok(Earlier {
        traced: traced.collect::<Result<_>>()?,
        blank_lines_only: has_open && tracer.only_blank_lines_differ()?,
        has_landed,
        has_same_files: false,
        review,
    })
}
