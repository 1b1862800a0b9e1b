//! Tells what a model server's error means, and whether it read the whole prompt.

/// No server's context is too small for a prompt of this size.
const SHORT_PROMPT_BYTES: usize = 8 << 10;
const TOO_LONG_WORDS: [&str; 9] = [
    "context length",
    "context_length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "request too large",
    "input token count",
];
const SCHEMA_WORDS: [&str; 4] = ["schema", "response_format", "output_config", "grammar"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    TooLong,
    /// It may be the schema that the server dislikes. Servers have no common word for that.
    BadRequest,
    Busy,
    /// Asking again would change nothing.
    Lasting,
}

pub fn of(status: u16, body: &str) -> Trouble {
    let body = body.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| body.contains(word));
    match status {
        _ if status == 413 || has(&TOO_LONG_WORDS) => Trouble::TooLong,
        400 | 422 | 501 => Trouble::BadRequest,
        200 | 500 if has(&SCHEMA_WORDS) => Trouble::BadRequest,
        _ if has(&["insufficient_quota"]) => Trouble::Lasting,
        // A gateway may have sent 200 before the model behind it failed.
        200 | 408 | 409 | 429 | 500.. => Trouble::Busy,
        _ => Trouble::Lasting,
    }
}

/// Whether a server that counted `tokens` in `prompt` must have dropped some of it.
pub fn is_cut(prompt: &str, tokens: u64, context: Option<u64>) -> bool {
    // A word takes a token or more, whereas any run of spaces or marks may take just one.
    let words = prompt.split(|c: char| !c.is_alphanumeric());
    let least = words
        .map(|word| word.len().div_ceil(16) as u64)
        .sum::<u64>()
        * 9
        / 10;
    // Contexts are powers of two. A server cuts to that or to half of it, give or take its markers.
    let is_round = (tokens.saturating_sub(2)..=tokens + 1).any(u64::is_power_of_two);
    let is_suspect = tokens < least || (is_round && tokens < prompt.len() as u64 / 4);
    context.is_some_and(|context| tokens + 1 >= context)
        || (prompt.len() > SHORT_PROMPT_BYTES && is_suspect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_shows_in_too_few_tokens_or_in_a_full_context() {
        let code = "+    let total = price * count;\n".repeat(900);
        let ruled = format!("+{}\n", "-".repeat(200)).repeat(900);
        for (prompt, tokens, context, expected) in [
            (code.as_str(), 8_100, None, false),
            (&code, 3_000, None, true),
            (&code, 4_096, None, true),
            (&code, 4_098, None, true),
            (&code, 8_192, None, false),
            (&code, 8_192, Some(8_192), true),
            (&ruled, 3_600, None, false),
            ("a short prompt", 1, None, false),
        ] {
            assert_eq!(is_cut(prompt, tokens, context), expected, "{tokens}");
        }
    }
}
