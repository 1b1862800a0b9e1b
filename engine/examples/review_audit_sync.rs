//! Reviews the staged change, shares the record with `origin`, and audits what is not pushed yet.

use docket_engine::{AuditOptions, Docket, Result, StagedReview, SyncOptions};

pub fn main() -> Result<()> {
    let docket = Docket::open(".")?;

    if let Some(review) = docket.review_staged(&StagedReview::new("Retry uploads that fail"))? {
        for finding in &review.findings {
            println!("to answer: {}", finding.text);
        }
    }

    let synced = docket.sync(&SyncOptions::default())?;
    println!("fetched {}, pushed {}", synced.fetched, synced.pushed);

    let audit = docket.audit(&["origin/main..HEAD"], &AuditOptions::default())?;
    for commit in &audit.commits {
        for problem in &commit.problems {
            println!("{}: {}", commit.subject, problem.detail);
        }
    }
    println!("the audit {}", if audit.ok { "passes" } else { "fails" });
    Ok(())
}
