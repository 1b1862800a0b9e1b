//! Records a review of HEAD that was made elsewhere, answers it, and asks why HEAD landed.

use docket_engine::events::Disposition;
use docket_engine::{Docket, ExternalReview, Result};

pub fn main() -> Result<()> {
    let docket = Docket::open(".")?;

    let text = "J1, J2: PASS\nJ3: FAIL - no test covers the retry\nJ4-J7: PASS\nFLAGS (1)";
    let mut review = ExternalReview::of_commit("HEAD", "ci-model", text);
    review.reference = Some("build-812".to_owned());
    for finding in docket.record_review(&review)?.findings {
        docket.respond(finding.id, Disposition::Accepted, "the test comes next")?;
    }

    let why = docket.why("HEAD")?;
    println!("{} is {}", why.commit, why.coverage);
    for finding in why.reviews.iter().flat_map(|review| &review.findings) {
        println!("{}: {}", finding.status, finding.text);
    }
    Ok(())
}
