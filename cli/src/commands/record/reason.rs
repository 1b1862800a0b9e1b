use std::path::PathBuf;

use docket_engine::{Provenance, Result};

use crate::args::{parse_time, read_input};
use crate::commands::reason::Printed;
use crate::context::{Context, Exit};
use crate::render;

const PAYLOAD_BYTES_MAX: usize = 32 << 20;

/// Record a call that aelfrice made, from what `aelf reason --json` printed
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  aelf reason 'is the cache safe' --json | docket record reason -"
)]
pub struct Args {
    /// The payload, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    provenance: ProvenanceArgs,
}

#[derive(clap::Args)]
pub struct ProvenanceArgs {
    /// Your own id for it. The same one is never stored twice
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,

    /// When it was made
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
}

impl ProvenanceArgs {
    pub fn read(self) -> Result<Provenance> {
        let at = self.at.as_deref().map(parse_time).transpose()?;
        let mut provenance = Provenance::default();
        provenance.at = at;
        provenance.reference = self.reference;
        Ok(provenance)
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let payload = read_input(&args.file, PAYLOAD_BYTES_MAX)?;
    let call = context
        .open()?
        .record_reason(&payload, &args.provenance.read()?)?;
    Ok(context.result(&Printed::of(&call), |text| {
        render::call::answer(text, &call, &[])
    }))
}
