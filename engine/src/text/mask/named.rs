//! Credentials that are told by the name they are given: assignments, flags and headers.

use std::ops::Range;

use super::{MASK, is_word_part, run, words};

#[derive(Clone, Debug)]
pub struct NamedSecret<'a> {
    pub name: &'a str,
    pub range: Range<usize>,
    pub is_quoted: bool,
}

const SECRET_ENDINGS: &[&str] = &[
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "pass",
    "credentials",
];
/// What makes a `key` or a `token` a secret, and not a map's or a parser's.
const QUALIFIERS: &[&str] = &[
    "api", "secret", "private", "access", "auth", "sign", "encrypt", "master", "refresh", "bearer",
    "session", "bot", "license", "account", "client",
];

pub fn find(text: &str) -> Vec<NamedSecret<'_>> {
    let mut found: Vec<NamedSecret<'_>> = Vec::new();
    for (start, name, rest) in words(text) {
        if found.last().is_some_and(|last| start < last.range.end) {
            continue;
        }
        let after = rest.get(name.len()..).unwrap_or_default();
        let value = header_value(name, after)
            .or_else(|| user_password(name, after))
            .or_else(|| assigned_value(name, after));
        if let Some((rest, value, is_quoted)) = value.filter(|(_, value, _)| is_literal(value)) {
            let start = text.len() - rest.len();
            found.push(NamedSecret {
                name,
                range: start..start + value.len(),
                is_quoted,
            });
        }
    }
    found
}

/// The text from the value on, the value, and whether it is quoted.
type Value<'a> = (&'a str, &'a str, bool);

/// Not a reference to a secret that is kept elsewhere.
fn is_literal(value: &str) -> bool {
    let is_reference = value.starts_with(['$', '<', '{', '%']) || value.starts_with(MASK);
    !value.is_empty()
        && !is_reference
        && !["true", "false", "null", "none", "nil"]
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word))
}

fn looks_random(value: &str) -> bool {
    value.len() >= 8
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains(['(', ' ', '<'])
}

/// `Bearer abc123`, `Basic dXNlcjpwYXNz`.
fn header_value<'a>(name: &str, after: &'a str) -> Option<Value<'a>> {
    let rest = if name.eq_ignore_ascii_case("authorization") {
        let scheme = after
            .trim_start_matches(['"', '\''])
            .strip_prefix([':', '='])?
            .trim_start_matches([' ', '"', '\'']);
        let word = run(scheme, char::is_alphabetic);
        ["bearer", "basic", "token"]
            .iter()
            .find(|known| word.eq_ignore_ascii_case(known))?;
        scheme.get(word.len()..)?
    } else {
        name.eq_ignore_ascii_case("bearer").then_some(after)?
    };
    let rest = rest.strip_prefix(' ')?;
    let value = run(rest, |c| is_word_part(c) || "._~+/=".contains(c)).trim_end_matches('.');
    let is_in_header = name.len() > "bearer".len()
        && (value.len() >= 8 || value.contains(|c: char| c.is_ascii_digit()));
    (is_in_header || looks_random(value) || value.len() >= 24).then_some((rest, value, true))
}

/// Curl's `--user name:password`.
fn user_password<'a>(name: &str, after: &'a str) -> Option<Value<'a>> {
    let rest = after
        .strip_prefix([' ', '='])
        .filter(|_| matches!(name, "-u" | "--user"))?
        .trim_start_matches(['"', '\'']);
    let user = run(rest, |c| is_word_part(c) || matches!(c, '.' | '@'));
    let rest = rest.get(user.len()..)?.strip_prefix(':')?;
    let value = run(rest, |c| {
        !c.is_whitespace() && !matches!(c, '"' | '\'' | '`')
    });
    (user.parse::<u32>().is_err() && !value.starts_with('/')).then_some((rest, value, false))
}

fn assigned_value<'a>(name: &str, after: &'a str) -> Option<Value<'a>> {
    let closed = after
        .strip_prefix('\\')
        .unwrap_or(after)
        .trim_start_matches(['"', '\'', ']']);
    let spaced = closed.trim_start_matches([' ', '\t']);
    let is_flag = name.starts_with("--");
    if !is_flag && !spaced.starts_with([':', '=']) {
        return None;
    }
    let ending = SECRET_ENDINGS.iter().find(|ending| {
        name.get(name.len().saturating_sub(ending.len())..)
            .is_some_and(|end| end.eq_ignore_ascii_case(ending))
    })?;
    let (stem, end) = name.split_at_checked(name.len() - ending.len())?;
    let is_qualified = QUALIFIERS
        .iter()
        .any(|word| stem.to_ascii_lowercase().contains(word));
    let is_own_word = stem.is_empty()
        || stem.ends_with(['_', '-'])
        || (end.starts_with(char::is_uppercase) && stem.ends_with(char::is_lowercase));
    let is_short = matches!(*ending, "pass" | "pwd");
    if (!is_own_word && !is_qualified && (is_short || *ending == "key"))
        || (is_short && stem.trim_matches('-').is_empty())
    {
        return None;
    }
    let is_variable = !name.contains(char::is_lowercase);
    let is_telling = is_qualified || !matches!(*ending, "key" | "token" | "pass" | "credentials");

    // A typed constant: `API_KEY: &str = "..."`.
    let typed = spaced.strip_prefix(": ").and_then(|rest| {
        ["&str", "&'static str", "str", "string", "String"]
            .iter()
            .find_map(|name| rest.strip_prefix(name)?.strip_prefix(" ="))
    });
    let operand = typed.or_else(|| {
        [":=", "=>", "=", ":"]
            .iter()
            .find_map(|sign| spaced.strip_prefix(sign))
    });
    let is_tight = after.starts_with('=') && !after.starts_with("= ");
    let rest = operand
        .or(after.strip_prefix(' ').filter(|_| is_flag))?
        .trim_start_matches([' ', '\t']);
    if rest.starts_with(['=', ':', '-']) {
        return None;
    }
    let unescaped = rest.strip_prefix('\\').unwrap_or(rest);
    let (rest, value, is_quoted) =
        match unescaped.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            Some(quote) => {
                let inner = unescaped.get(1..)?;
                (
                    inner,
                    run(inner, |c| c != quote && c != '\n').trim_end_matches(['\\', '\r']),
                    true,
                )
            }
            // Judged by its start, which keeps the scan linear, and then taken whole.
            None => (
                rest,
                bare_value(rest.get(..rest.floor_char_boundary(128))?),
                false,
            ),
        };
    let is_secret = if is_tight && (is_flag || is_variable) {
        true
    } else if is_flag {
        // `--token abc123`, but not `the --token flag`.
        is_quoted || !value.chars().all(|c| c.is_ascii_lowercase()) || value.len() >= 12
    } else if is_telling || is_variable {
        is_quoted || looks_random(value) || (is_tight && !value.contains(['(', '.', '[']))
    } else {
        looks_random(value) && value.len() >= 16 && (is_quoted || is_tight || *ending == "token")
    };
    (is_secret && is_literal(value)).then(|| {
        (
            rest,
            if is_quoted { value } else { bare_value(rest) },
            is_quoted,
        )
    })
}

fn bare_value(text: &str) -> &str {
    run(text, |c| !c.is_whitespace() && !"\"'`;&,)".contains(c)).trim_end_matches('.')
}
