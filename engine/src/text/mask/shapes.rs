//! Credentials that can be told by their shape alone.

use std::ops::Range;

use super::{MASK, is_word_part, run, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A service's token, with what a finding says of it.
    Token(&'static str),
    WebToken,
    PrivateKey,
    UrlPassword,
}

#[derive(Clone, Debug)]
pub struct Shaped {
    pub shape: Shape,
    pub range: Range<usize>,
}

/// What a finding says of a token, how it may begin, and the least length of the rest.
const TOKENS: &[(&str, &[&str], usize)] = &[
    ("adds an AWS access key", &["AKIA", "ASIA"], 16),
    (
        "adds a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        20,
    ),
    (
        "adds a GitLab token",
        &["glpat-", "gldt-", "glrt-", "glptt-"],
        20,
    ),
    (
        "adds a Slack token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"],
        20,
    ),
    (
        "adds a Stripe key",
        &["sk_live_", "rk_live_", "sk_test_", "whsec_"],
        16,
    ),
    (
        "adds a model provider's key",
        &["sk-", "gsk_", "xai-", "pplx-", "r8_"],
        20,
    ),
    (
        "adds a Google credential",
        &["AIza", "GOCSPX-", "ya29."],
        28,
    ),
    ("adds a Hugging Face token", &["hf_"], 30),
    ("adds an npm token", &["npm_"], 36),
    ("adds a PyPI token", &["pypi-"], 50),
    ("adds a RubyGems key", &["rubygems_"], 48),
    ("adds a SendGrid key", &["SG."], 60),
    ("adds a DigitalOcean token", &["dop_v1_", "doo_v1_"], 60),
    ("adds a Shopify token", &["shpat_", "shpss_", "shpca_"], 32),
    ("adds a Docker token", &["dckr_pat_"], 24),
    ("adds a Vault token", &["hvs."], 24),
    ("adds an age key", &["AGE-SECRET-KEY-1"], 50),
];
/// Paths that are secrets in themselves.
const WEBHOOKS: &[&str] = &["hooks.slack.com/services/", "discord.com/api/webhooks/"];
/// No token is shorter, which rules out nearly every word at once.
const TOKEN_BYTES_MIN: usize = 20;
/// No token is longer. Looking no further keeps the scan linear.
const TOKEN_BYTES_MAX: usize = 8_192;

pub fn find(text: &str) -> Vec<Shaped> {
    let mut found = Vec::new();
    let mut done = 0;
    for (start, word, rest) in words(text) {
        // A token may follow the `-` of a diff, the `n` of `\n` or the `m` of a colour code.
        let lead = match text
            .get(..start)
            .and_then(|before| before.chars().next_back())
        {
            Some('\\') => 1,
            Some('[' | ';') if word.starts_with(|c: char| c.is_ascii_digit()) => {
                run(word, |c| c.is_ascii_digit()).len() + 1
            }
            _ => run(word, |c| matches!(c, '-' | '_')).len(),
        };
        let at = |lead: usize| Some((lead, token(rest.get(lead..)?)?));
        if start >= done
            && let Some((lead, (shape, length))) = at(0).or_else(|| (lead > 0).then(|| at(lead))?)
        {
            done = start + lead + length;
            found.push(Shaped {
                shape,
                range: start + lead..done,
            });
        }
    }
    for (colon, _) in text.match_indices(':') {
        found.extend(in_url(text, colon));
    }
    if text.contains("-----") {
        private_keys(text, &mut found);
    }
    found
}

fn token(text: &str) -> Option<(Shape, usize)> {
    if text.as_bytes().get(..TOKEN_BYTES_MIN)?.contains(&b' ') {
        return None;
    }
    let text = text.get(..text.floor_char_boundary(TOKEN_BYTES_MAX))?;
    let dotted = || run(text, |c| is_word_part(c) || c == '.').trim_end_matches('.');
    if text.starts_with("eyJ") {
        let whole = dotted();
        return (whole.contains(".eyJ") && whole.len() >= 30)
            .then_some((Shape::WebToken, whole.len()));
    }
    let first = text.as_bytes().first()?;
    TOKENS.iter().find_map(|&(name, prefixes, length_min)| {
        let prefix = prefixes
            .iter()
            .find(|p| p.as_bytes().first() == Some(first) && text.starts_with(**p))?;
        let whole = if prefix.ends_with('.') {
            dotted()
        } else {
            run(text, is_word_part)
        };
        let body = whole
            .get(prefix.len()..)
            .filter(|body| body.len() >= length_min)?;
        let is_token = if matches!(*prefix, "AKIA" | "ASIA") {
            body.len() == length_min
                && body
                    .chars()
                    .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
        } else {
            // `sk-learn-compatible-estimators` is made of words; a token has a long unbroken run.
            let is_random = |piece: &str| {
                piece.len() >= 16
                    || (piece.len() >= 8
                        && piece.contains(|c: char| c.is_ascii_digit())
                        && piece.contains(char::is_alphabetic))
            };
            body.split(['-', '_', '.']).any(is_random)
        };
        is_token.then_some((Shape::Token(name), whole.len()))
    })
}

/// The secret in the URL whose scheme ends at `colon`.
fn in_url(text: &str, colon: usize) -> Option<Shaped> {
    let rest = text.get(colon..)?.strip_prefix("://")?;
    let start = text.len() - rest.len();
    if let Some(hook) = WEBHOOKS.iter().find(|hook| rest.starts_with(**hook)) {
        let path = run(rest.get(hook.len()..)?, |c| is_word_part(c) || c == '/');
        let start = start + hook.len();
        return (path.len() >= 24).then_some(Shaped {
            shape: Shape::Token("adds a webhook's secret address"),
            range: start..start + path.len(),
        });
    }
    let authority = run(rest, |c| {
        !c.is_whitespace() && !matches!(c, '/' | '"' | '`' | '\\')
    });
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let is_port = password
        .split_once([',', '?', '#'])
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let start = start + user.len() + 1;
    (!password.is_empty() && password != MASK && !is_port).then_some(Shaped {
        shape: Shape::UrlPassword,
        range: start..start + password.len(),
    })
}

/// Whether `text` begins with the label of a private key's armour, and that label's length.
fn armour(text: &str) -> Option<usize> {
    let label = run(text, |c| {
        c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' '
    });
    let dashes = run(text.get(label.len()..)?, |c| c == '-');
    label
        .contains("PRIVATE KEY")
        .then_some(label.len() + dashes.len().min(5))
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// A line of a key, perhaps indented, quoted or in a diff.
fn is_key_line(line: &str) -> bool {
    let line = line.trim_matches(|c: char| !is_base64(c));
    let line = line.strip_suffix("\\n").unwrap_or(line);
    line.chars().all(|c| is_base64(c) || c == '\\')
        || line.contains("Proc-Type:")
        || line.contains("DEK-Info:")
}

fn private_keys(text: &str, found: &mut Vec<Shaped>) {
    let edges = |mark: &'static str| {
        text.match_indices(mark).filter_map(move |(at, _)| {
            Some(at..at + mark.len() + armour(text.get(at + mark.len()..)?)?)
        })
    };
    let mut edges: Vec<(Range<usize>, bool)> = (edges("-----BEGIN ").map(|edge| (edge, true)))
        .chain(edges("-----END ").map(|edge| (edge, false)))
        .collect();
    edges.sort_by_key(|(edge, _)| edge.start);
    let has_material = |body: &str| {
        body.split(|c| !is_base64(c))
            .any(|piece| piece.len() >= 16 && piece != "ENCRYPTED")
    };
    let (mut edges, mut done) = (edges.into_iter().peekable(), 0);
    while let Some((edge, is_begin)) = edges.next() {
        let range = if !is_begin {
            // The start was cut off, so the key is the lines above.
            let above = text
                .get(done..edge.start)
                .unwrap_or_default()
                .split_inclusive('\n')
                .rev();
            edge.start
                - above
                    .take_while(|line| is_key_line(line))
                    .map(str::len)
                    .sum::<usize>()..edge.end
        } else if let Some((end, _)) = edges.next_if(|(_, is_begin)| !is_begin) {
            edge.start..end.end
        } else {
            let limit = edges.peek().map_or(text.len(), |(next, _)| next.start);
            let below = text.get(edge.end..limit).unwrap_or_default();
            let length: usize = below
                .split_inclusive('\n')
                .take_while(|line| is_key_line(line))
                .map(str::len)
                .sum();
            let on_one_line = run(below, |c| is_base64(c) || c == '\\').len();
            edge.start
                ..edge.end
                    + below
                        .get(..length.max(on_one_line))
                        .unwrap_or_default()
                        .trim_end()
                        .len()
        };
        done = range.end;
        if text.get(range.clone()).is_some_and(has_material) {
            found.push(Shaped {
                shape: Shape::PrivateKey,
                range,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_known_token_is_too_short_to_be_looked_at() {
        for (name, prefixes, rest) in TOKENS {
            let is_long = |prefix: &&str| prefix.len() + rest >= TOKEN_BYTES_MIN;
            assert!(prefixes.iter().all(is_long), "{name}");
        }
    }
}
