use serde::Serialize;

/// What a reviewer used, over all its parts and attempts. A figure that is not wholly known is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// The tokens of the prompts, cached or not.
    pub input_tokens: Option<u64>,
    /// The tokens of the replies, with any reasoning.
    pub output_tokens: Option<u64>,
    /// In US dollars.
    pub cost_usd: Option<f64>,
}

impl From<docket_events::Usage> for Usage {
    fn from(stored: docket_events::Usage) -> Self {
        // The log may come from anywhere, and SQL has no larger integer.
        let fit = |count: Option<u64>| count.filter(|it| i64::try_from(*it).is_ok());
        Self {
            input_tokens: fit(stored.input_tokens),
            output_tokens: fit(stored.output_tokens),
            cost_usd: stored.cost_usd.map(|cost| cost.0),
        }
    }
}
