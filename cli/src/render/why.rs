//! The story of a commit.

use chrono::{DateTime, Utc};
use docket_engine::{Line, Problem, PullRequest, Review, Source, Why};
use docket_events::{Coverage, Purpose, ThreadKind};

use super::{count, coverage, listed, review, short_commit, status, when, who};
use crate::say;
use crate::ui::{Row, Span, Text, bad, bold, dim, good, plain, warning};

/// For one commit.
const PROBLEMS_MAX: usize = 100;
const FINDINGS_AT_LINE_MAX: usize = 20;

pub fn why(text: &mut Text, why: &Why) {
    if let Some(asked) = &why.line {
        line(text, asked, why);
    }
    let writer = why.line.as_ref().and_then(|it| it.story.as_deref());
    story(text, writer.unwrap_or(why));
    // An audit is of the commit that is in the history.
    let audited = writer.map_or("It".to_owned(), |_| {
        format!(
            "Its rewrite {}",
            docket_engine::internal::short_commit(&why.commit)
        )
    });
    match why.ok {
        true => say!(text, good(format!("{audited} passes the audit."))),
        false => say!(text, bad(format!("{audited} fails the audit:"))),
    }
    problems(text, &why.problems);
}

/// Who wrote a line, and what was flagged there.
fn line(text: &mut Text, line: &Line, landed: &Why) {
    let asked = format!("{}:{}", line.path, line.line);
    let written = line
        .written_line
        .map(|number| format!("{}:{number}", line.written_path));
    let moved = written
        .filter(|it| *it != asked)
        .map(|it| format!(" as {it}"));
    let verb = if line.among.is_empty() {
        " was written by "
    } else {
        " landed in "
    };
    say!(
        text,
        bold(&asked),
        verb,
        short_commit(&line.commit),
        listed(moved)
    );
    if line.story.is_some() {
        let subject = plain(landed.subject.as_deref().unwrap_or_default()).clipped(60);
        say!(
            text,
            "That commit was rewritten into ",
            short_commit(&landed.commit),
            "  ",
            subject
        );
    }
    if !line.among.is_empty() {
        let ids = line
            .among
            .iter()
            .map(|id| docket_engine::internal::short_commit(id));
        let ids = Vec::from_iter(ids).join(" or ");
        say!(text, warning(format!("It may come from {ids}")));
        text.say("This clone lacks their files. Fetch the branch that had them, and ask again.");
    }
    say!(text);
    if line.findings.is_empty() {
        text.say("The reviews of that commit raised no finding at or near this line.");
    } else {
        say!(text, bold("Findings at or near this line"));
    }
    line.findings
        .iter()
        .take(FINDINGS_AT_LINE_MAX)
        .for_each(|it| it.write(text));
    if let more @ 1.. = line.findings.len().saturating_sub(FINDINGS_AT_LINE_MAX) {
        say!(
            text,
            dim(format!(
                "and {}; --json gives them all",
                count(more, "more finding")
            ))
        );
    }
    say!(text);
}

fn story(text: &mut Text, why: &Why) {
    let subject = bold(why.subject.as_deref().unwrap_or_default());
    text.cells([short_commit(&why.commit), subject]);
    if let Some(author) = &why.author {
        let agent = why.landing.as_ref().and_then(|it| it.agent.as_deref());
        say!(text, dim(format!("by {}", who(author, agent))));
    }
    say!(text, coverage(why.coverage), ": ", meaning(why));
    super::call::asked_before(text, &why.reason_calls);
    for plan in &why.plans {
        say!(text);
        review::story(text, "Plan", plan);
    }
    reviews(text, why);
    sources(text, &why.sources);
    for request in &why.pull_requests {
        pull_request(text, request);
    }
    after_the_fact(text, why);
    for escape in &why.escapes {
        say!(text);
        super::escape::whole(text, escape);
    }
    for redaction in &why.redactions {
        signed_heading(text, warning("Redacted"), redaction.at, &redaction.by);
        text.block("    ", &redaction.reason);
    }
    say!(text);
    if let Some(landing) = &why.landing {
        let edited = if landing.message_changed {
            "; a later hook changed its message"
        } else {
            ""
        };
        say!(
            text,
            bold("Landed"),
            "  ",
            when(landing.at),
            " as ",
            short_commit(&why.commit),
            warning(edited)
        );
    }
}

pub fn problems(text: &mut Text, problems: &[Problem]) {
    for problem in problems.iter().take(PROBLEMS_MAX) {
        say!(text, "    ", &problem.detail);
        say!(text, dim("      → "), bold(&problem.resolve));
    }
    if let more @ 1.. = problems.len().saturating_sub(PROBLEMS_MAX) {
        say!(
            text,
            dim(format!(
                "    and {}; --json gives them all",
                count(more, "more problem")
            ))
        );
    }
}

/// What the coverage means for this commit.
pub fn meaning(why: &Why) -> &'static str {
    let is_own = |review: &&Review| review.commit.as_ref() == Some(&why.commit);
    let has = |purpose| {
        why.reviews
            .iter()
            .filter(is_own)
            .any(|review| review.purpose == purpose)
    };
    let is_gated = why
        .landing
        .as_ref()
        .map_or(has(Purpose::Gate), |landing| landing.review.is_some());
    match why.coverage {
        Coverage::Reviewed if is_gated => "this very commit passed the gate",
        Coverage::Reviewed if has(Purpose::Landed) => "it was reviewed after it landed",
        Coverage::Reviewed => "it was reviewed elsewhere, and the review recorded here",
        Coverage::Merge => "it adds nothing to what git merges by itself",
        Coverage::Carried => "it is the same patch as reviewed commits",
        Coverage::Waived
            if why
                .sources
                .iter()
                .any(|it| it.same_patch && it.coverage == Coverage::Waived) =>
        {
            "it is the same patch as other commits, and someone vouched for those that had no review"
        }
        Coverage::Waived => "someone vouched for it afterwards",
        Coverage::Changed => "it was rewritten from reviewed commits, but the patch differs",
        Coverage::Ungated => "it was seen landing without the gate",
        _ => "the log has no record of its landing",
    }
}

fn reviews(text: &mut Text, why: &Why) {
    for (title, review) in titled(&why.reviews, Some(&why.commit)) {
        say!(text);
        review::story(text, &title, review);
    }
}

/// Each review of a story with its title, which names its commit if that is not the story's own.
pub fn titled<'a>(
    reviews: impl IntoIterator<Item = &'a Review>,
    own: Option<&str>,
) -> Vec<(String, &'a Review)> {
    let mut attempts = std::collections::HashMap::new();
    let title = |review: &'a Review| {
        let of = review
            .commit
            .as_deref()
            .or(review.attempt_of.as_deref())
            .filter(|of| own.is_some_and(|own| own != *of));
        let title = match review.purpose {
            Purpose::Check => "Check".to_owned(),
            Purpose::Plan => "Plan".to_owned(),
            Purpose::Gate => format!(
                "Attempt {}",
                attempts.entry(of).and_modify(|it| *it += 1).or_insert(1)
            ),
            _ => "Review".to_owned(),
        };
        let of = of.map(|of| format!(" of {}", docket_engine::internal::short_commit(of)));
        (title + &of.unwrap_or_default(), review)
    };
    reviews.into_iter().map(title).collect()
}

/// How a source went into its commit.
pub fn relation(source: &Source) -> Span {
    let via = source
        .via
        .map_or("recognised from content".to_owned(), |via| {
            via.as_str().replace('_', "-")
        });
    if source.same_patch {
        dim(format!("{via}, same patch"))
    } else if source.via.is_none() {
        warning("not proven, so it passes on only its open findings")
    } else {
        warning(format!("{via}, patch changed"))
    }
}

fn sources(text: &mut Text, sources: &[Source]) {
    if sources.is_empty() {
        return;
    }
    say!(text);
    say!(text, bold("Made from"));
    let row = |source: &Source| {
        let subject = plain(source.subject.as_deref().unwrap_or_default()).clipped(50);
        vec![
            short_commit(&source.commit),
            coverage(source.coverage),
            subject,
            relation(source),
        ]
    };
    text.table("  ", sources.iter().map(row).collect());
}

fn after_the_fact(text: &mut Text, why: &Why) {
    if !why.message_only.is_empty() {
        say!(text);
        say!(
            text,
            bold("Responses known from the message only"),
            dim("  (no review of them is on record)")
        );
    }
    for response in &why.message_only {
        let question = response.question.map(String::from).unwrap_or_default();
        say!(
            text,
            "  ",
            bold(question),
            " ",
            status(response.status),
            ": ",
            &response.reason
        );
    }
    let mut approvers = std::collections::HashSet::new();
    for approval in why
        .approvals
        .iter()
        .filter(|it| approvers.insert((&it.by, &it.reason)))
    {
        let relayed = approval
            .relayed_by
            .iter()
            .map(|actor| format!(" on the forge, as {actor} recorded"));
        signed_heading(
            text,
            bold("Approved"),
            approval.at,
            &format!("{}{}", approval.by, listed(relayed)),
        );
        text.block("    │ ", &approval.reason);
    }
    for waiver in &why.waivers {
        signed_heading(text, bold("Waived"), waiver.at, &waiver.by);
        text.block("    │ ", &waiver.reason);
    }
}

fn signed_heading(text: &mut Text, title: Span, at: DateTime<Utc>, by: &str) {
    say!(text);
    say!(text, title, "  ", when(at), " by ", by);
}

pub fn pull_request(text: &mut Text, request: &PullRequest) {
    let facts = &request.facts;
    let someone = |login: &Option<String>| {
        login
            .clone()
            .unwrap_or_else(|| "a deleted account".to_owned())
    };
    say!(text);
    let title = bold(format!("Pull request #{}", facts.number));
    text.cells([title, plain(&request.title), dim(&request.url)]);
    let lines = facts
        .additions
        .zip(facts.deletions)
        .map(|(added, removed)| format!("+{added} -{removed} lines"));
    let about = [
        Some(facts.state.to_lowercase()),
        facts.author.as_ref().map(|login| format!("by {login}")),
        lines,
        facts.changed_files.map(|files| count(files, "file")),
    ];
    say!(
        text,
        "  ",
        listed(about.into_iter().flatten().filter(|fact| !fact.is_empty()))
    );
    for (step, words) in request.steps() {
        let (by, name) = (someone(&step.by), step.name.as_deref().unwrap_or_default());
        let head = step
            .commit
            .as_deref()
            .map_or(plain("an unnamed head"), short_commit);
        let stale = step.stale.then_some(" (stale: not the last head)");
        let verdict = |word| {
            vec![
                plain(format!("{by} ")),
                word,
                head,
                warning(stale.unwrap_or("")),
            ]
        };
        let what = match step.kind {
            ThreadKind::Claimed => vec![plain(format!("{name} claimed the review, as {by}"))],
            ThreadKind::Released => vec![plain(format!("{name} released the review, as {by}"))],
            ThreadKind::Approved => verdict(good("approved ")),
            ThreadKind::ChangesRequested => verdict(bad("requested changes to ")),
            _ => vec![plain(format!("{by} commented")), dim(" (not a verdict)")],
        };
        let at = dim(step.at.as_deref().unwrap_or_default());
        text.line([plain("  "), at, plain("  ")].into_iter().chain(what));
        if let (Some(first), None) = (
            words.lines().find(|line| !line.trim().is_empty()),
            &step.name,
        ) {
            say!(text, dim("    │ "), plain(first).clipped(140));
        }
    }
    if let Some(at) = &facts.merged_at {
        let bot = if facts.merged_by_bot { " (a bot)" } else { "" };
        say!(
            text,
            "  ",
            dim(at),
            format!("  merged by {}{bot}", someone(&facts.merged_by))
        );
    }
}
