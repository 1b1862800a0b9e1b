use docket_engine::internal::When;
use docket_engine::internal::push::{Standing, status};
use docket_engine::{AuditedCommit, ProblemKind, Result};

use crate::context::{Context, Exit};
use crate::render::why::problems;
use crate::render::{count, listed, short_commit};
use crate::say;
use crate::ui::{Row, Text, bad, bold, dim, good, plain};

const LISTED_MAX: usize = 20;

/// Say which reviews are under way, what awaits an answer, and whether a push would pass
///
/// It looks at the commits of HEAD that have not been pushed. It waits for nothing, and exits 0.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket status")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let standing = status(&context.open()?)?;
    Ok(context.result(&standing, |text| {
        write(text, &standing);
        let (commits, failing) = (count(standing.unpushed, "commit"), standing.failing.len());
        let awaits_review = standing.findings.is_empty()
            && standing.unreadable.is_empty()
            && standing.failing.iter().all(lacks_review);
        match standing.when {
            _ if standing.ok && standing.unpushed == 0 => text.say("There is nothing to push."),
            _ if standing.ok => say!(text, good("A push would pass"), format!(": {commits}.")),
            When::Push if awaits_review => text.say(format!(
                "A push would wait for the reviews of {failing} of {commits}."
            )),
            When::Push => say!(
                text,
                bad("A push would be refused"),
                format!(": {failing} of {commits} would fail the audit.")
            ),
            When::Commit => say!(
                text,
                bad("The audit would fail"),
                format!(": {failing} of {commits} to push.")
            ),
        }
    }))
}

/// Whether a review is all that it lacks.
pub fn lacks_review(commit: &AuditedCommit) -> bool {
    commit
        .problems
        .iter()
        .all(|it| it.resolve.starts_with("docket review"))
}

pub fn write(text: &mut Text, standing: &Standing) {
    for review in &standing.under_way {
        let commit = review
            .commit
            .as_deref()
            .map_or(plain("staged"), short_commit);
        say!(
            text,
            bold("Under way"),
            "  ",
            commit,
            "  ",
            &review.subject,
            "  by ",
            &review.reviewer
        );
    }
    if !standing.findings.is_empty() {
        say!(
            text,
            bold(format!(
                "Awaiting an answer: {}",
                count(standing.findings.len(), "finding")
            ))
        );
        standing
            .findings
            .iter()
            .take(LISTED_MAX)
            .for_each(|finding| finding.write(text));
    }
    let is_under_way = |commit: &String| {
        standing
            .under_way
            .iter()
            .any(|it| it.commit.as_ref() == Some(commit))
    };
    for commit in standing
        .failing
        .iter()
        .rev()
        .filter(|it| !is_under_way(&it.commit))
        .take(LISTED_MAX)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        let (id, subject) = (
            short_commit(&commit.commit),
            plain(&commit.subject).clipped(60),
        );
        let is_unreviewed = commit
            .problems
            .iter()
            .all(|it| it.kind == ProblemKind::NotCovered);
        if standing.when == When::Push && is_unreviewed && lacks_review(commit) {
            say!(text, bold("Not reviewed"), "  ", id, "  ", subject);
            continue;
        }
        say!(text, id, "  ", subject);
        problems(text, &commit.problems);
        let mut own = standing.findings.iter().filter(|it| {
            commit
                .problems
                .iter()
                .any(|problem| problem.finding == Some(it.id))
        });
        if let Some(source) =
            own.find_map(|it| it.commit.as_ref().filter(|it| **it != commit.commit))
        {
            say!(
                text,
                "    It was made from ",
                short_commit(source),
                ". If it fixes that commit's findings, delete any branch or tag that has that one, and run"
            );
            say!(
                text,
                dim("      → "),
                bold("docket review --again "),
                short_commit(&commit.commit)
            );
        }
    }
    if !standing.unreadable.is_empty() {
        text.say(format!(
            "Upgrade Docket: the log has critical events that it cannot read ({}).",
            listed(&standing.unreadable)
        ));
    }
}
