use docket_engine::{FeedbackOptions, Result};
use docket_events::Signal;

use crate::context::{Context, Exit};
use crate::render;
use crate::ui::Row;

/// Move a belief's evidence, and pass a share on along its edges
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket feedback 48aeb8d5 harmful -m 'It led to the wrong fix'")]
pub struct Args {
    /// The belief's id, or at least its first 4 characters
    belief: String,

    /// used or harmful
    signal: Signal,

    /// Move the belief even if it is locked
    #[arg(long)]
    ignore_lock: bool,

    #[command(flatten)]
    giving: Giving,
}

/// How feedback is given, directly or by applying an update.
#[derive(clap::Args)]
pub struct Giving {
    /// Why
    #[arg(
        short = 'm',
        long = "message",
        visible_alias = "reason",
        allow_hyphen_values = true
    )]
    reason: Option<String>,

    /// Pass nothing on along the edges, as AELFRICE_VALENCE_PROPAGATION=0 does
    #[arg(long)]
    no_propagation: bool,
}

impl Giving {
    pub fn options(self) -> FeedbackOptions {
        let is_off =
            std::env::var_os("AELFRICE_VALENCE_PROPAGATION").is_some_and(|value| value == "0");
        let mut options = FeedbackOptions::default();
        options.reason = self.reason;
        options.no_propagation = self.no_propagation || is_off;
        options
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut options = args.giving.options();
    options.ignore_lock = args.ignore_lock;
    let given = context
        .open()?
        .feedback(&args.belief, args.signal, &options)?;
    Ok(context.result(&given, |text| {
        given.belief.write(text);
        render::belief::moves(text, &given.moves);
    }))
}
