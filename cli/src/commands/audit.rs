use std::collections::BTreeSet;

use docket_engine::internal::{PART_COMMITS, audit_in_parts, audit_statement};
use docket_engine::{Audit, AuditOptions, PolicyChange, Problem, ProblemKind, Result};
use serde_json::{Value, json};

use crate::args::{Listing, Period};
use crate::context::{Context, Exit};
use crate::render::why::problems;
use crate::render::{count, coverage, listed, short_commit};
use crate::say;
use crate::ui::{self, JsonList, Text, bad, dim, good, plain, warning};

/// Check that what landed is what was reviewed, for every commit in a range
///
/// Exits 1 unless every commit passes. A lone revision means its whole history, as in `git log`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket audit v1.4..v1.5
  docket audit --into origin/main
  docket audit main --since-policy --format csv
  docket audit origin/main..HEAD --strict --reviewer claude")]
pub struct Args {
    /// The commits, as `git log` takes them. With --into, --since, --until or --since-policy, the default is HEAD
    #[arg(required_unless_present_any = ["into", "since", "until", "since_policy"])]
    range: Vec<String>,

    /// Judge the commits that this branch lacks, as they would land on it
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,

    #[command(flatten)]
    period: Period,

    /// Only from the first commit that adopted a policy
    #[arg(long)]
    since_policy: bool,

    /// How to print the result. in-toto is a Statement about the audited commit
    #[arg(long, value_enum)]
    format: Option<Format>,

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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    InToto,
}

const CSV_HEADER: [&str; 11] = [
    "commit",
    "subject",
    "author",
    "coverage",
    "ok",
    "reviewers",
    "approvers",
    "waived_by",
    "changes_policy",
    "problems",
    "reviewed_by",
];

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut options = AuditOptions::default();
    (options.strict, options.signed, options.reviewer) = (args.strict, args.signed, args.reviewer);
    (options.since, options.until) = (args.period.since()?, args.period.until()?);
    (options.into, options.since_policy) = (args.into, args.since_policy);
    let docket = context.open()?;
    let format = args.format.unwrap_or(if context.json {
        Format::Json
    } else {
        Format::Text
    });
    let (mut failed, mut hints, mut spooled) = (0, BTreeSet::new(), JsonList::default());
    let mut header = Some(CSV_HEADER.map(Value::from));
    let each = |part: &Audit| {
        failed += part.commits.iter().filter(|commit| !commit.ok).count();
        hints.extend(
            part.commits
                .iter()
                .flat_map(|commit| &commit.problems)
                .flat_map(hints_for),
        );
        match format {
            Format::Json => return spooled.extend(&part.commits),
            Format::Csv => {
                header
                    .take()
                    .into_iter()
                    .for_each(|header| Listing::csv(context, header));
                csv(context, part);
            }
            _ => context.out.text(&Text::of(|text| commits(text, part))),
        }
        Ok(())
    };
    let audit = if format == Format::InToto {
        let (audit, statement) = audit_statement(&docket, &args.range, &options)?;
        context.out.json(&statement);
        audit
    } else {
        audit_in_parts(&docket, &args.range, (&options, PART_COMMITS), each)?
    };
    match format {
        Format::Text => context
            .out
            .text(&Text::of(|text| summary(text, &audit, failed))),
        Format::Json => spooled.print_in(&context.out, &audit)?,
        Format::Csv | Format::InToto => {}
    }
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
    } else if format == Format::Text {
        hints.iter().for_each(|(_, hint)| ui::hint(hint));
    }
    Ok(Exit::done_if(audit.ok))
}

/// Each with its place in the order that they are given in.
fn hints_for(problem: &Problem) -> impl Iterator<Item = (usize, &'static str)> {
    let runs = |command: &str| problem.resolve.starts_with(command);
    let hints = [
        (
            problem.finding.is_some(),
            "put your own words in place of REASON; to say that a finding is wrong, respond `disputed`",
        ),
        (
            runs("docket approve") || runs("docket rule"),
            "someone other than the author must approve, or rule on a finding",
        ),
        (
            problem.kind == ProblemKind::NotCompleted && runs("docket waive"),
            "under a policy, the author may not waive; a [[rule]] with `read = false` spares the reviewer such files",
        ),
        (
            problem.finding.is_none() && runs("docket review"),
            "a person can vouch for a commit in place of a review: docket waive COMMIT -m REASON",
        ),
    ];
    hints
        .into_iter()
        .enumerate()
        .filter_map(|(place, (applies, hint))| applies.then_some((place, hint)))
}

fn csv(context: &Context, audit: &Audit) {
    for commit in &audit.commits {
        let mut row = json!(commit);
        row["changes_policy"] = json!(
            audit
                .policy_changes
                .iter()
                .any(|it| it.commit == commit.commit)
        );
        row["problems"] =
            json!(Vec::from_iter(commit.problems.iter().map(|it| &*it.detail)).join("\n"));
        for (name, people) in [
            ("reviewers", &commit.reviewers),
            ("reviewed_by", &commit.reviewed_by),
            ("approvers", &commit.approvers),
            ("waived_by", &commit.waived_by),
        ] {
            row[name] = json!(people.join("; "));
        }
        Listing::csv(context, CSV_HEADER.map(|name| row[name].take()));
    }
}

fn policy_change(text: &mut Text, change: &PolicyChange) {
    let what = if change.changes_signers {
        "the allowed signers"
    } else {
        "the policy"
    };
    say!(text, short_commit(&change.commit), " changes ", what, ".");
    change
        .loosened
        .iter()
        .for_each(|rule| say!(text, "    ", warning("It loosened "), rule));
    change
        .broken
        .iter()
        .for_each(|cause| say!(text, "    ", warning("It is broken: "), cause));
}

pub fn write(text: &mut Text, audit: &Audit) {
    commits(text, audit);
    summary(
        text,
        audit,
        audit.commits.iter().filter(|commit| !commit.ok).count(),
    );
}

fn commits(text: &mut Text, audit: &Audit) {
    for commit in &audit.commits {
        let verdict = if commit.ok { good("ok  ") } else { bad("FAIL") };
        let people = [
            ("by", &commit.reviewers),
            ("approved by", &commit.approvers),
        ];
        let people = people.iter().filter(|(_, names)| !names.is_empty());
        let reviewers =
            String::from_iter(people.map(|(role, names)| format!("  {role} {}", listed(*names))));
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
}

fn summary(text: &mut Text, audit: &Audit, failed: usize) {
    audit
        .policy_changes
        .iter()
        .for_each(|change| policy_change(text, change));
    let counts = listed(
        audit
            .coverage
            .iter()
            .filter(|(_, number)| **number > 0)
            .map(|(coverage, number)| format!("{number} {coverage}")),
    );
    let total = count(audit.coverage.values().sum::<u64>(), "commit");
    match (audit.ok, failed) {
        (true, _) if counts.is_empty() => text.say("The range has no commits."),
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
