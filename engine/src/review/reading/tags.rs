//! Rewrites a line of XML or HTML as the plain lines that it stands for.

use std::borrow::Cow;

use docket_events::QuestionId;

/// Only a line that begins with a tag, or holds emphasis or a break, is markup.
pub fn as_lines(line: &str) -> Cow<'_, str> {
    let is_markup = line.trim_start().starts_with('<');
    if !line.contains('<') {
        return line.into();
    }
    let mut pieces = line.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let tag = piece
            .split_once('>')
            .and_then(|(tag, after)| Some((rewrite(tag, is_markup)?, after)));
        match tag {
            Some((tag, after)) => plain.extend([tag.as_ref(), after]),
            None => plain.extend(["<", piece]),
        }
    }
    let lines = plain
        .split('\n')
        .map(str::trim)
        .filter(|line| !line.is_empty());
    if is_markup {
        lines.collect::<Vec<_>>().join("\n").into()
    } else {
        plain.into()
    }
}

fn rewrite(tag: &str, is_markup: bool) -> Option<Cow<'static, str>> {
    let is_closing = tag.starts_with('/');
    let tag = tag.trim_matches('/');
    let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
    let name = name.to_ascii_lowercase();
    Some(match name.as_str() {
        "b" | "strong" | "i" | "em" | "span" | "font" | "u" | "mark" => "**".into(),
        "code" | "tt" => "`".into(),
        "s" | "del" | "strike" => "~~".into(),
        "br" if is_markup => "\n".into(),
        "br" => ". ".into(),
        _ if !is_markup || !name.starts_with(char::is_alphabetic) => return None,
        "td" | "th" if is_closing => "".into(),
        "td" | "th" => " | ".into(),
        _ if is_closing => "\n".into(),
        "p" | "li" | "tr" | "div" | "dt" | "dd" | "summary" | "h1" | "h2" | "h3" | "h4" | "h5" => {
            "\n".into()
        }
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
