//! Rewrites a line of XML or HTML as the plain lines that it stands for.

use std::borrow::Cow;
use std::ops::Range;

use docket_events::QuestionId;

/// The plain lines of `line`, each with the piece of `line` that it stands for.
pub fn as_lines(line: &str) -> Vec<(String, &str)> {
    // Only a line that begins with a tag is markup. Any other may hold emphasis or a break.
    let is_markup = line.trim_start().starts_with('<');
    let mut pieces = line.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    let (mut lines, mut start, mut at) = (Vec::new(), 0, plain.len());
    for piece in pieces {
        let tag = piece.split_once('>').and_then(|(tag, after)| {
            let block = is_markup.then(|| block(tag)).flatten();
            Some((
                emphasis(tag)
                    .map(Cow::from)
                    .or(block)
                    .or(is_break(tag).then_some(". ".into()))?,
                after,
            ))
        });
        let (tag, after) = tag.unwrap_or(("<".into(), piece));
        let end = at + 1 + piece.len();
        if tag.starts_with('\n') && !plain.trim().is_empty() {
            // A closing tag stays with what it closes.
            let cut = if piece.starts_with('/') {
                end - after.len()
            } else {
                at
            };
            lines.push((plain.trim().to_owned(), start..cut));
            (plain, start) = (String::new(), cut);
        }
        plain.extend([tag.as_ref(), after]);
        at = end;
    }
    let plain = if is_markup {
        plain.trim()
    } else {
        plain.trim_end_matches('\n')
    };
    match lines.last_mut() {
        Some((_, last)) if plain.is_empty() => last.end = at,
        _ => lines.push((plain.to_owned(), start..at)),
    }
    let source = |(plain, range)| (plain, line.get::<Range<usize>>(range).unwrap_or_default());
    lines.into_iter().map(source).collect()
}

/// A tag's name in lower case, and its attributes.
fn parts(tag: &str) -> (String, &str) {
    let tag = tag.trim_matches('/');
    let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
    (name.to_ascii_lowercase(), attributes)
}

fn is_break(tag: &str) -> bool {
    parts(tag).0 == "br"
}

fn emphasis(tag: &str) -> Option<&'static str> {
    match parts(tag).0.as_str() {
        "b" | "strong" | "i" | "em" | "span" | "font" | "u" | "mark" => Some("**"),
        "code" | "tt" => Some("`"),
        "s" | "del" | "strike" => Some("~~"),
        _ => None,
    }
}

fn block(tag: &str) -> Option<Cow<'static, str>> {
    let (is_closing, (name, attributes)) = (tag.starts_with('/'), parts(tag));
    Some(match name.as_str() {
        _ if !name.starts_with(char::is_alphabetic) => return None,
        "td" | "th" if is_closing => "".into(),
        "td" | "th" => " | ".into(),
        _ if is_closing => "\n".into(),
        "br" | "p" | "li" | "tr" | "div" | "dt" | "dd" | "summary" | "h1" | "h2" | "h3" | "h4"
        | "h5" => "\n".into(),
        _ => element(&name, attributes).into(),
    })
}

/// `<check status="FAIL" id="J3">` becomes `J3 | FAIL |`, and `<result>` becomes `result:`.
fn element(name: &str, attributes: &str) -> String {
    let quote = if attributes.contains('"') { '"' } else { '\'' };
    let mut values: Vec<&str> = attributes.split(quote).skip(1).step_by(2).collect();
    values.insert(0, name);
    match values
        .iter()
        .position(|value| value.parse::<QuestionId>().is_ok())
    {
        Some(at) => {
            values.swap(0, at);
            if at > 0 {
                values.remove(at);
            }
            format!("\n{} | ", values.join(" | "))
        }
        None => format!("\n{}: ", values.join(": ")),
    }
}
