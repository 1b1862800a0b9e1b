//! Secrets that are encrypted so that they can be committed.

use std::borrow::Cow;

use super::code::{SourceFile, indent};

/// How a ciphertext begins, and the fewest characters of base64 that its tool writes after that.
const TAGGED: [(&str, usize); 5] = [
    // Jasypt, dotenvx, Vault's transit engine, and Hiera's two.
    ("ENC(", 24),
    ("encrypted:", 80),
    ("vault:v1:", 40),
    ("ENC[PKCS7,", 100),
    ("ENC[GPG,", 100),
];
/// The same for those that begin with a fixed header, which counts toward the length.
const HEADED: [(&str, usize); 8] = [
    // AWS KMS, Fernet, Pulumi's service, age, and PGP with RSA.
    ("AQICAH", 150),
    ("gAAAAA", 90),
    ("AAABA", 60),
    ("YWdlLWVuY3J5cHRpb24ub3Jn", 100),
    ("hQEM", 350),
    ("hQIM", 350),
    ("wcBM", 350),
    ("wcFM", 350),
];
/// How far up the key above a sealed value is looked for.
const SEALED_LINES_MAX: usize = 500;

fn base64(text: &str) -> &str {
    let is_other = |c: char| !c.is_ascii_alphanumeric() && !"+/=-_".contains(c);
    text.split(is_other).next().unwrap_or_default()
}

/// Whether `value`, which runs to the end of line `at`, begins with a well-formed ciphertext.
pub fn begins(source: &SourceFile<'_>, at: usize, value: &str) -> bool {
    // Enough to tell, which keeps the work on a long line linear.
    let head = base64(
        value
            .get(..value.floor_char_boundary(1024))
            .unwrap_or_default(),
    );
    let body = |(start, least): &(&str, usize)| {
        Some(base64(value.strip_prefix(start)?)).filter(|body| body.len() >= *least)
    };
    let has_fields = |start: &str, fields: &[(&str, usize)]| {
        let after = value.strip_prefix(start).and_then(|rest| {
            fields.iter().try_fold(rest, |rest, (name, least)| {
                let rest = rest.strip_prefix(name)?;
                rest.get(base64(rest).len()..)
                    .filter(|_| base64(rest).len() >= *least)
            })
        });
        after.is_some()
    };
    TAGGED.iter().filter_map(body).any(|it| it.len().is_multiple_of(4))
        || HEADED.iter().any(|(start, least)| head.starts_with(start) && head.len() >= *least)
        // SOPS, and Pulumi with a passphrase.
        || has_fields("ENC[AES256_GCM", &[(",data:", 0), (",iv:", 1), (",tag:", 1)])
        || has_fields("v1", &[(":", 16), (":", 24)])
        || is_sealed(source, at, head)
}

/// A Sealed Secret begins with the length of its RSA block, in two bytes.
fn is_sealed(source: &SourceFile<'_>, at: usize, value: &str) -> bool {
    let starts = |heads: &[&str]| heads.iter().any(|head| value.starts_with(head));
    let is_under_its_key = || {
        let own = source.line(at);
        let mut above = (at.saturating_sub(SEALED_LINES_MAX)..at)
            .rev()
            .map(|at| source.line(at));
        let is_parent =
            |line: &&str| indent(line) < indent(own) && line.trim_start().starts_with(|c| c != '#');
        let parent = above.find(is_parent).unwrap_or_default();
        parent.contains("encryptedData") || own.contains("encryptedData")
    };
    (value.len() >= 700 && starts(&["AgA", "AgB", "AgC", "AgD"]))
        || (value.len() >= 100 && starts(&["Ag", "AQ"]) && is_under_its_key())
}

/// Line `at` without each `ENC(` or `ENC[` that only pretends to begin a ciphertext.
pub fn unwrapped<'a>(source: &SourceFile<'a>, at: usize) -> Cow<'a, str> {
    let (line, mut kept, mut done) = (source.line(at), String::new(), 0);
    for (start, _) in line.match_indices("ENC") {
        let (before, value) = line.split_at(start);
        if matches!(value.as_bytes().get(3), Some(b'(' | b'[')) && !begins(source, at, value) {
            kept += before.get(done..).unwrap_or_default();
            done = start + "ENC(".len();
        }
    }
    match done {
        0 => line.into(),
        _ => (kept + line.get(done..).unwrap_or_default()).into(),
    }
}
