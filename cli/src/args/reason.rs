/// The reason that goes on record with a decision.
#[derive(Clone, Debug, clap::Args)]
pub struct Reason {
    /// Why
    #[arg(
        short = 'm',
        long = "message",
        visible_alias = "reason",
        value_name = "REASON",
        allow_hyphen_values = true
    )]
    pub words: String,
}
