//! Credentials that look real. Masking takes whatever might be one; a finding needs more.

use docket_events::Severity::{self, Critical, High};

use super::code::{Language, SourceFile};
use super::{Hit, ciphertext};
use crate::text::mask::named::{self, NamedSecret};
use crate::text::mask::shapes::{self, Shape, Shaped};

const PRIVATE_KEY: (Severity, &str) = (Critical, "adds a private key");
/// What a made-up value holds, in lower case.
const PLACEHOLDERS: &str = "example sample dummy fake placeholder changeme change_me change-me your \
    xxxx redacted test secret password passwd 12345 abcde 00000 ... *** todo replace insert foobar deadbeef";
/// Where values that merely look secret are expected.
const ILLUSTRATIVE: &str = "test tests spec specs testdata fixture fixtures example examples sample \
    samples doc docs template mock mocks bench benches";
const RESERVED_HOSTS: &[&str] = &[
    "localhost",
    "127.",
    "0.0.0.0",
    "example.",
    ".example",
    ".test",
    ".invalid",
    ".local",
];

pub fn find(source: &SourceFile<'_>) -> Vec<Hit> {
    let is_illustrative = source.language == Language::Prose || source.path_has(ILLUSTRATIVE);
    let mut hits = Vec::new();
    for &at in &source.added {
        let line = &*ciphertext::unwrapped(source, at);
        let is_comment = ["//", "#", "* ", "/*"]
            .iter()
            .any(|mark| line.trim_start().starts_with(mark));
        let is_strict = !is_illustrative && !is_comment;
        let is_plain =
            |start: usize| !ciphertext::begins(source, at, line.get(start..).unwrap_or_default());
        let shaped = (shapes::find(line).iter())
            .find_map(|found| by_shape(line, found, is_strict && is_plain(found.range.start)));
        let is_literal =
            |found: &NamedSecret| by_name(source, line, found) && is_plain(found.range.start);
        let what = shaped
            .or_else(|| begins_private_key(source, at).then_some(PRIVATE_KEY))
            .or_else(|| {
                (is_strict && named::find(line).iter().any(is_literal))
                    .then_some((High, "assigns a literal secret"))
            });
        hits.extend(what.map(|(severity, what)| (at, severity, what)));
    }
    hits
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    value.contains(['<', '{', '[', '…'])
        || value.starts_with(['$', '%'])
        || PLACEHOLDERS.split(' ').any(|word| lower.contains(word))
}

fn variety(value: &str) -> usize {
    let mut bytes = value.as_bytes().to_vec();
    bytes.sort_unstable();
    bytes.dedup();
    bytes.len()
}

fn by_shape(line: &str, found: &Shaped, is_strict: bool) -> Option<(Severity, &'static str)> {
    let value = line.get(found.range.clone())?;
    match found.shape {
        Shape::PrivateKey => (value.len() > 100).then_some(PRIVATE_KEY),
        Shape::Token(name) => {
            let lower = value.to_ascii_lowercase();
            let is_made_up = [
                "example",
                "xxxx",
                "your",
                "dummy",
                "fake",
                "placeholder",
                "redacted",
                "_test_",
            ]
            .iter()
            .any(|word| lower.contains(word));
            let is_mixed = value.contains(|c: char| c.is_ascii_digit())
                || value.chars().filter(char::is_ascii_uppercase).count() > 6;
            (!is_made_up && is_mixed && variety(value) >= 12).then_some((Critical, name))
        }
        Shape::WebToken => (is_strict && value.len() > 80 && !is_placeholder(value))
            .then_some((High, "adds a signed web token")),
        Shape::UrlPassword => {
            let host = line
                .get(found.range.end + 1..)?
                .split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '-'))
                .next()?;
            let is_real_host = host.contains('.')
                && !RESERVED_HOSTS
                    .iter()
                    .any(|reserved| host.contains(reserved));
            let is_word = value.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            (is_strict && is_real_host && value.len() >= 6 && !is_word && !is_placeholder(value))
                .then_some((High, "adds a password in a URL"))
        }
    }
}

/// An armour line with key material under it, which code that only parses keys does not have.
fn begins_private_key(source: &SourceFile<'_>, at: usize) -> bool {
    let line = source.line(at);
    if !line.contains("-----BEGIN ") || !line.contains("PRIVATE KEY") {
        return false;
    }
    let is_material =
        |piece: &str| piece.len() >= 40 && variety(piece) >= 12 && !piece.contains("EXAMPLE");
    let pieces = |at: usize| {
        source
            .line(at)
            .split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/'))
    };
    (at + 1..at + 5).any(|at| pieces(at).any(is_material))
}

fn by_name(source: &SourceFile<'_>, line: &str, found: &NamedSecret<'_>) -> bool {
    let value = line.get(found.range.clone()).unwrap_or_default();
    let name = found.name.to_ascii_lowercase();
    let is_password = name.contains("pass") || name.ends_with("pwd");
    let is_telling = is_password
        || [
            "secret", "api", "access", "auth", "private", "bearer", "_token",
        ]
        .iter()
        .any(|word| name.contains(word));
    let is_public = name.contains("public") || name.contains("publishable");
    // A name or a path changes between letters and digits seldom; a random value does so often.
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = value
        .as_bytes()
        .chunk_by(|a, b| class(a) == class(b))
        .count();
    let is_random = value.contains(|c: char| c.is_ascii_digit())
        && changes * 4 >= value.len()
        && variety(value) >= 8;
    let is_literal = found.is_quoted || source.language == Language::Other;
    let is_long = value.len() >= if is_password { 8 } else { 16 };
    is_telling
        && !is_public
        && is_literal
        && is_long
        && is_random
        && !value.contains([' ', '(', '\\'])
        && !is_placeholder(value)
}
