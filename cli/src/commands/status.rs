use docket_engine::Result;
use docket_engine::internal::When;
use docket_engine::internal::push::{Standing, status};

use crate::context::{Context, Exit};
use crate::render::why::problems;
use crate::render::{count, listed, short_commit};
use crate::say;
use crate::ui::{Row, Text, bad, bold, good, plain};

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
            && standing
                .failing
                .iter()
                .flat_map(|it| &it.problems)
                .all(|it| it.resolve.starts_with("docket review"));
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
        say!(
            text,
            short_commit(&commit.commit),
            "  ",
            plain(&commit.subject).clipped(60)
        );
        problems(text, &commit.problems);
    }
    if !standing.unreadable.is_empty() {
        text.say(format!(
            "Upgrade Docket: the log has critical events that it cannot read ({}).",
            listed(&standing.unreadable)
        ));
    }
}
