use std::path::{Path, PathBuf};

use docket_engine::internal::report::report;
use docket_engine::{AuditOptions, Error, Result};
use serde_json::json;

use crate::context::{Context, Exit};
use crate::render::count;
use crate::render::report::page;

/// Write one HTML file for an auditor, which makes no network request
///
/// It shows the audit's verdict, but exits 0 whatever that is.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket report v1.4..v1.5 -o release.html")]
pub struct Args {
    /// The commits, as `git log` takes them. With none, all of HEAD, and figures for the whole log
    range: Vec<String>,

    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// Audit as `audit --strict` does
    #[arg(long)]
    strict: bool,

    /// Only from the first commit that adopted a policy
    #[arg(long)]
    since_policy: bool,

    /// Audit as `audit --signed` does
    #[arg(long)]
    signed: bool,

    /// Audit as `audit --reviewer` does
    #[arg(long)]
    reviewer: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let mut options = AuditOptions::default();
    (options.strict, options.signed, options.reviewer) = (args.strict, args.signed, args.reviewer);
    options.since_policy = args.since_policy;
    let report = report(&docket, &args.range, &options)?;
    let repo = docket.repo()?;
    let top = repo.top().unwrap_or_else(|_| repo.common_dir.clone());
    let html = page(
        &report,
        &top.file_name().unwrap_or_default().to_string_lossy(),
        &args.range,
        &options,
    )?;
    if args.output == Path::new("-") {
        context.out.bytes(html.as_bytes());
        return Ok(Exit::Done);
    }
    let hint = "name a file in a folder that exists and has room";
    std::fs::write(&args.output, html)
        .map_err(|error| Error::file(&args.output, error).with_hint(hint))?;
    let (file, commits) = (args.output.to_string_lossy(), report.audit.commits.len());
    let written = json!({ "file": file, "ok": report.audit.ok, "commits": commits, "listed": report.rows.len() });
    Ok(context.result(&written, |text| {
        let verdict = if report.audit.ok { "passes" } else { "fails" };
        text.say(format!(
            "Wrote {file}. The audit of {} {verdict}.",
            count(commits, "commit")
        ));
    }))
}
