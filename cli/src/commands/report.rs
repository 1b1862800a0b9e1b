use std::path::{Path, PathBuf};

use docket_engine::browse::{Code, Reader};
use docket_engine::{Error, Result};
use serde_json::json;

use crate::args::Audited;
use crate::context::{Context, Exit};
use crate::pages::saved::save;
use crate::render::count;

/// Write the pages of `docket serve` as one HTML file, which makes no network request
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

    /// Leave out the lines of code around each finding
    #[arg(long)]
    no_code: bool,

    #[command(flatten)]
    audited: Audited,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (docket, options) = (context.open()?, args.audited.options());
    let code = if args.no_code {
        Code::Nothing
    } else {
        Code::AroundFindings
    };
    let saved = docket.read(|snapshot| {
        save(
            &Reader::new(&docket, snapshot, &args.range, &options)?,
            code,
        )
    })?;
    if args.output == Path::new("-") {
        context.out.bytes(saved.html.as_bytes());
        return Ok(Exit::Done);
    }
    let hint = "name a file in a folder that exists and has room";
    std::fs::write(&args.output, saved.html)
        .map_err(|error| Error::file(&args.output, error).with_hint(hint))?;
    let (file, commits) = (args.output.to_string_lossy(), saved.audit.commits.len());
    let written =
        json!({ "file": file, "ok": saved.audit.ok, "commits": commits, "listed": saved.listed });
    Ok(context.result(&written, |text| {
        let verdict = if saved.audit.ok { "passes" } else { "fails" };
        text.say(match commits {
            0 if saved.audit.ok => {
                format!("Wrote {file}. The range has no commits, so nothing was audited.")
            }
            _ => format!(
                "Wrote {file}. The audit of {} {verdict}.",
                count(commits, "commit")
            ),
        });
    }))
}
