//! The tools' words for a severity. An unknown word gives none, so its finding needs an answer.

use docket_events::Severity;

/// The scale of SARIF and reviewdog.
pub fn of_level(word: &str) -> Option<Severity> {
    match word.to_ascii_lowercase().as_str() {
        "error" => Some(Severity::High),
        "warning" => Some(Severity::Medium),
        "note" | "info" | "none" => Some(Severity::Note),
        _ => None,
    }
}

/// The scales of GitLab, Codex, CodeRabbit and the bots' badges, which agree where they overlap.
pub fn of_rank(word: &str) -> Option<Severity> {
    match word.to_ascii_lowercase().as_str() {
        "blocker" | "p0" => Some(Severity::Critical),
        "major" | "p1" => Some(Severity::High),
        "p2" => Some(Severity::Medium),
        "minor" | "p3" => Some(Severity::Low),
        "info" | "trivial" | "nitpick" => Some(Severity::Note),
        word => word.parse().ok(),
    }
}

/// Splits `[P1] Title` or `P1: Title` into its severity and the rest.
pub fn split_priority(title: &str) -> Option<(Severity, &str)> {
    let (tag, rest) = match title.strip_prefix('[') {
        Some(title) => title.split_once(']')?,
        None => title.split_once(':')?,
    };
    let severity = of_rank(tag).filter(|_| tag.len() == 2)?;
    Some((severity, rest.trim_start()))
}
