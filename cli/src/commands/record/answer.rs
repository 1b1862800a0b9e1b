use std::path::PathBuf;

use docket_engine::Result;
use docket_engine::internal::{STDOUT_BYTES_MAX, UNNAMED_WORKER};

use super::reason::ProvenanceArgs;
use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render;

/// Record what a worker that ran elsewhere said about a call's impasse
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket record answer 7c1e02ab 1 answer.txt --worker my-agent")]
pub struct Args {
    /// The call's id, or the start of it
    call: String,

    /// The dispatch row, counted from 1
    row: u32,

    /// The answer, or - for standard input
    file: PathBuf,

    /// Who gave it
    #[arg(long, alias = "reviewer", value_name = "NAME", default_value = UNNAMED_WORKER)]
    worker: String,

    #[command(flatten)]
    provenance: ProvenanceArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (words, provenance) = (
        read_input(&args.file, STDOUT_BYTES_MAX)?,
        args.provenance.read()?,
    );
    let answer =
        context
            .open()?
            .record_answer(&args.call, args.row, &args.worker, &words, &provenance)?;
    Ok(context.result(&answer, |text| render::call::worker(text, &answer)))
}
