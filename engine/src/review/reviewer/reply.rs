//! What a model said and what that used, whichever API or client it came through.

use docket_events::{Double, Usage, new};
use serde_json::Value;

/// A larger price or cost is nonsense, and a sum of such could not be stored.
pub const DOLLARS_MAX: f64 = 1e6;

#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub usage: Usage,
    /// Why the text is no whole answer, in a sentence.
    pub fault: Option<String>,
}

/// The fault in a reply that ended for this reason, in any vendor's word for it.
pub fn ending(reason: &Value) -> Option<String> {
    let reason = reason.as_str()?;
    let what = match reason.split(':').next()? {
        "length" | "max_tokens" | "model_context_window_exceeded" => {
            "was cut off at a limit on tokens; raise docket.maxTokens, or lower docket.partSize"
        }
        "refusal" | "content_filter" => "was refused, by the model or by a content filter",
        "tool_calls" | "tool_use" | "pause_turn" | "error" | "abort" | "aborted" => "is unfinished",
        _ => return None,
    };
    Some(format!("The reply {what} ({reason})."))
}

/// The sum of these fields, of which only the first must be there.
pub fn tokens(counts: &Value, keys: &[&str]) -> Option<u64> {
    let count = |key: &&str| counts[*key].as_u64().filter(|it| *it <= u32::MAX.into());
    count(keys.first()?).map(|_| keys.iter().filter_map(count).sum())
}

/// Zero input tokens is how a server says that it does not count, and a cost of zero how a client
/// says that it knows no price.
pub fn usage(input_tokens: Option<u64>, output_tokens: Option<u64>, cost: &Value) -> Usage {
    let is_counted = input_tokens != Some(0);
    let cost = cost.as_f64().filter(|it| *it > 0.0 && *it <= DOLLARS_MAX);
    new!(Usage {
        input_tokens: input_tokens.filter(|_| is_counted),
        output_tokens: output_tokens.filter(|_| is_counted),
        cost_usd: cost.map(Double),
    })
}

/// Anthropic counts what it caches apart from the rest of the prompt.
pub fn anthropic_usage(counts: &Value, cost: &Value) -> Usage {
    let input = [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ];
    usage(
        tokens(counts, &input),
        tokens(counts, &["output_tokens"]),
        cost,
    )
}

/// A string, or the text blocks of a list, without its thinking.
pub fn text(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten();
    let texts = blocks
        .filter(|it| it["type"] == "text")
        .map(|it| &it["text"]);
    texts.chain([content]).filter_map(Value::as_str).collect()
}

/// What an `error` field says, if there is one.
pub fn complaint(error: &Value) -> Option<String> {
    let message = error["message"].as_str().or(error.as_str());
    (!error.is_null()).then(|| message.map_or_else(|| error.to_string(), str::to_owned))
}
