use docket_engine::{Audit, AuditOptions, Result};

use crate::context::{Context, Exit};
use crate::render::why::problems;
use crate::render::{count, coverage, listed, short_commit};
use crate::say;
use crate::ui::{self, Text, bad, dim, good, plain};

/// Check that what landed is what was reviewed, for every commit in a range
///
/// Exits 1 unless every commit passes. A lone revision means its whole history, as in `git log`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket audit v1.4..v1.5
  docket audit origin/main..HEAD --strict --reviewer claude")]
pub struct Args {
    /// The commits, as `git log` takes them
    #[arg(required = true)]
    range: Vec<String>,

    /// Also fail unsettled reviews, waivers, reworded findings and disputes not ruled for the author
    #[arg(long)]
    strict: bool,

    /// Let no event pass a commit unless its own actor has signed it
    #[arg(long)]
    signed: bool,

    /// Accept only this reviewer's reviews
    #[arg(long)]
    reviewer: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut options = AuditOptions::default();
    (options.strict, options.signed, options.reviewer) = (args.strict, args.signed, args.reviewer);
    let audit = context.open()?.audit(&args.range, &options)?;
    context.result(&audit, |text| write(text, &audit));
    context.out.flush();
    if !audit.unreadable.is_empty() {
        ui::hint(&format!(
            "upgrade docket: the log has critical events that this release cannot read ({})",
            listed(&audit.unreadable)
        ));
    } else if audit.events == 0 {
        ui::hint(
            "the log is empty; if the reviews were made in another clone, run `docket sync` first",
        );
    } else if args.signed && !audit.ok {
        ui::hint(
            "events without a good signature pass nothing; `docket verify --signed` lists them",
        );
    } else if audit.commits.iter().any(|commit| !commit.ok) && !context.json {
        ui::hint(
            "a person can vouch for a commit in place of a review: docket waive COMMIT -m REASON",
        );
    }
    Ok(Exit::done_if(audit.ok))
}

fn write(text: &mut Text, audit: &Audit) {
    for commit in &audit.commits {
        let verdict = if commit.ok { good("ok  ") } else { bad("FAIL") };
        let reviewers = if commit.reviewers.is_empty() {
            String::new()
        } else {
            format!("  by {}", listed(&commit.reviewers))
        };
        let (id, subject) = (
            short_commit(&commit.commit),
            plain(&commit.subject).clipped(60),
        );
        say!(
            text,
            verdict,
            "  ",
            id,
            "  ",
            coverage(commit.coverage).padded(10),
            subject,
            dim(reviewers)
        );
        problems(text, &commit.problems);
    }
    let counts = listed(
        audit
            .coverage
            .iter()
            .filter(|(_, number)| **number > 0)
            .map(|(coverage, number)| format!("{number} {coverage}")),
    );
    let (total, failed) = (
        count(audit.commits.len(), "commit"),
        audit.commits.iter().filter(|commit| !commit.ok).count(),
    );
    match (audit.ok, failed) {
        (true, _) if audit.commits.is_empty() => text.say("The range has no commits."),
        (true, _) => say!(text, good("Passed"), format!(": {total} ({counts}).")),
        (false, 0) => say!(
            text,
            bad("Failed"),
            ": the log cannot be read whole; upgrade docket."
        ),
        (false, _) => say!(
            text,
            bad("Failed"),
            format!(": {failed} of {total} ({counts}).")
        ),
    }
}
