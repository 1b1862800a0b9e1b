//! Removes what a terminal and a model's thinking add to a review.

/// The marks that open and close a model's thinking, in lower case.
const THINKING_MARKS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<reflection>", "</reflection>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<scratch_pad>", "</scratch_pad>"),
    ("<inner_monologue>", "</inner_monologue>"),
    ("<seed:think>", "</seed:think>"),
    ("<think ", "</think>"),
    ("<thinking ", "</thinking>"),
    ("[think]", "[/think]"),
    ("[thinking]", "[/thinking]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
    ("<details type=\"reasoning\"", "</details>"),
];

/// Ollama's marks. Other clients print the first alone, as progress, so it needs its pair.
const SPOKEN_MARKS: (&str, &str) = ("thinking...", "...done thinking.");

/// What the reviewer said aloud.
pub struct Spoken {
    pub text: String,
    /// What follows a mark that was never closed.
    pub unclosed: Option<String>,
}

pub fn without_noise(text: &str) -> Spoken {
    without_thinking(&printable(text))
}

fn printable(text: &str) -> String {
    let text = text
        .replace("\r\n", "\n")
        .replace(['\r', '\u{2028}', '\u{2029}'], "\n");
    let mut kept = String::with_capacity(text.len());
    // Piece by piece, since stripping drops tabs and an unended escape would swallow later lines.
    for piece in text.split_inclusive(['\n', '\t']) {
        let body = piece.trim_end_matches(['\n', '\t']);
        if body.contains(char::is_control) {
            kept.push_str(&strip_ansi_escapes::strip_str(body));
        } else {
            kept.push_str(body);
        }
        kept.push_str(piece.get(body.len()..).unwrap_or_default());
    }
    kept.retain(|c| {
        !matches!(
            c,
            '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}'
        )
    });
    kept
}

/// A mark counts only at the edge of a line: elsewhere it is being talked about.
fn without_thinking(text: &str) -> Spoken {
    let (mut marks, lower) = (THINKING_MARKS.to_vec(), text.to_ascii_lowercase());
    marks.extend(lower.contains(SPOKEN_MARKS.1).then_some(SPOKEN_MARKS));
    marks.retain(|(open, close)| lower.contains(open) || lower.contains(close));

    let mut kept = String::with_capacity(text.len());
    let (mut at, mut is_fenced, mut has_thought) = (0, false, false);
    let mut before_unclosed = None;
    while let Some(rest) = lower.get(at..).filter(|rest| !rest.is_empty()) {
        let start = rest.trim_start_matches([' ', '\t']);
        let opened = marks.iter().find(|(open, _)| start.starts_with(open));
        if let Some((open, close)) = opened.filter(|_| !is_fenced).copied() {
            at += rest.len() - start.len();
            has_thought = true;
            at += start
                .find(close)
                .map(|end| end + close.len())
                .unwrap_or_else(|| {
                    before_unclosed.get_or_insert_with(|| std::mem::take(&mut kept));
                    // Looking for its end only once keeps the work linear.
                    marks.retain(|(other, _)| *other != open);
                    open.len()
                });
            continue;
        }
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        // Some chat templates open the block in the prompt, so only its end is printed.
        let orphan = marks.iter().find_map(|(_, close)| {
            let is_closing = close.contains("think") && !has_thought && !is_fenced;
            if is_closing && start.starts_with(close) {
                Some(rest.len() - start.len() + close.len())
            } else {
                let is_quoted = start.starts_with(['>', '+']);
                (is_closing && !is_quoted && line.trim_end().ends_with(close)).then_some(line.len())
            }
        });
        if let Some(length) = orphan {
            kept.clear();
            at += length;
            has_thought = true;
            continue;
        }
        is_fenced ^= start.starts_with("```") || start.starts_with("~~~");
        // A model that asks itself whether something fails has not said that it does.
        if before_unclosed.is_none() || !line.contains("fail?") {
            kept.push_str(text.get(at..at + line.len()).unwrap_or_default());
        }
        at += line.len();
    }
    let (text, unclosed) = match before_unclosed {
        Some(text) => (text, Some(kept)),
        None => (kept, None),
    };
    Spoken { text, unclosed }
}
