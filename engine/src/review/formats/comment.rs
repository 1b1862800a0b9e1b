//! Takes a review comment's Markdown apart: the bot's badge, the reviewer's words, and boilerplate.

use docket_events::Severity;

use super::severity;

/// Tags that only lay text out. Any other, such as the `<T>` of a type, is part of the text.
const LAYOUT_TAGS: &str = "a b blockquote br code details div em h1 h2 h3 h4 hr i img p picture pre source span strong sub summary sup";
/// How the lines begin that bots put under every comment.
const FOOTERS: [&str; 5] = [
    "Useful? React with",
    "Was this helpful? React with",
    "Did we get this right?",
    "Reviewed by Cursor Bugbot",
    "Reviewed by [Cursor Bugbot]",
];
/// A badge comes no later than under a title. Further down, a severity is only talked about.
const HEAD_LINES: usize = 3;

/// The severity on the comment's badge, and its text.
pub fn read(body: &str, is_bot: bool) -> (Option<Severity>, String) {
    // A bot folds away its scripts and prompts, but some fold away everything.
    let (severity, text) = without_markup(body, is_bot);
    match text.is_empty() {
        true => without_markup(body, false),
        false => (severity, text),
    }
}

fn without_markup(body: &str, drops_folded: bool) -> (Option<Severity>, String) {
    let mut markup = Markup::default();
    let (mut badges, mut lines) = (Vec::new(), Vec::<String>::new());
    let (mut fence, mut lines_of_text) = (None, 0);
    for line in body.lines() {
        let trimmed = line.trim();
        let mark = trimmed.chars().next().filter(|c| "`~".contains(*c));
        let after_marks = mark.map_or(trimmed, |mark| trimmed.trim_start_matches(mark));
        let marks = &trimmed[..trimmed.len() - after_marks.len()];
        let opens = marks.len() >= 3 && !after_marks.contains('`') && !markup.is_in_comment;
        if fence.is_some() || opens {
            fence = match fence {
                Some(open) if marks.starts_with(open) && after_marks.is_empty() => None,
                fence => fence.or(Some(marks)),
            };
            if !(drops_folded && markup.folds > 0) {
                lines.push(line.to_owned());
            }
            continue;
        }
        let (shown, images) = markup.strip(line, drops_folded);
        if lines_of_text < HEAD_LINES {
            badges.extend(
                images
                    .iter()
                    .filter_map(|alt| badge(alt, "badge security priority severity")),
            );
        }
        for mut line in shown.split('\n').map(str::trim_end) {
            if lines_of_text < HEAD_LINES
                && let Some(labels) = labels(line.trim())
            {
                badges.extend(labels);
                continue;
            }
            let title;
            if lines_of_text == 0 {
                title = plain_title(line);
                let tagged = severity::split_priority(&title);
                badges.extend(tagged.map(|(severity, _)| severity));
                line = tagged.map_or(&title, |(_, rest)| rest);
            }
            let words = line.trim_start_matches([' ', '*', '_']);
            let is_spare = line.is_empty() && lines.last().is_none_or(String::is_empty);
            if !is_spare && !FOOTERS.iter().any(|footer| words.starts_with(footer)) {
                lines_of_text += usize::from(!line.is_empty());
                lines.push(line.to_owned());
            }
        }
    }
    let text = lines.join("\n");
    let text = text.trim().trim_end_matches("\n---").trim_end();
    (badges.into_iter().min(), text.to_owned())
}

/// The severity in a label that has no other words than `fillers`.
fn badge(label: &str, fillers: &str) -> Option<Severity> {
    let is_filler = |word: &str| fillers.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let words = label.split(|c: char| !c.is_alphanumeric());
    let mut words = words.filter(|word| !word.is_empty() && !is_filler(word));
    severity::of_rank(words.next()?).filter(|_| words.next().is_none())
}

/// The severities in a line of labels: `**High Severity**`, or `_Potential issue_ | _🟠 Major_`.
fn labels(line: &str) -> Option<Vec<Severity>> {
    if line.to_ascii_lowercase().contains("severity")
        && let Some(severity) = badge(line, "severity")
    {
        return Some(vec![severity]);
    }
    let is_label = |label: &str| {
        let inner = label.strip_prefix('_').and_then(|it| it.strip_suffix('_'));
        inner.is_some_and(|it| it.starts_with(|c: char| !c.is_ascii() && !c.is_alphabetic()))
    };
    let labels = line.split(" | ");
    let severities = labels.clone().filter_map(|label| badge(label, "assertive"));
    labels.clone().all(is_label).then(|| severities.collect())
}

/// A first line without the marks of a heading or of bold type.
fn plain_title(line: &str) -> String {
    let line = line.trim();
    let line = line
        .trim_start_matches('#')
        .strip_prefix(' ')
        .unwrap_or(line);
    let bold = line.strip_prefix("**").and_then(|it| it.split_once("**"));
    bold.map_or(line.to_owned(), |(title, rest)| {
        format!("{}{rest}", title.trim_start())
    })
}

/// The HTML that is open at the end of a line.
#[derive(Default)]
struct Markup {
    is_in_comment: bool,
    /// How many `<details>` are open.
    folds: usize,
}

impl Markup {
    /// The line's text, and the names of its images.
    fn strip<'a>(&mut self, mut rest: &'a str, drops_folded: bool) -> (String, Vec<&'a str>) {
        let (mut shown, mut images) = (String::new(), Vec::new());
        while let Some(first) = rest.chars().next() {
            let is_shown = !(drops_folded && self.folds > 0);
            if self.is_in_comment {
                let after = rest.split_once("-->").map(|(_, after)| after);
                (self.is_in_comment, rest) = (after.is_none(), after.unwrap_or_default());
            } else if let Some(after) = rest.strip_prefix("<!--") {
                (self.is_in_comment, rest) = (true, after);
            } else if let Some((alt, after)) = image(rest) {
                images.extend(is_shown.then_some(alt));
                rest = after;
            } else if let Some((tag, attributes, after)) = layout_tag(rest) {
                match tag {
                    "details" => self.folds += 1,
                    "/details" => self.folds = self.folds.saturating_sub(1),
                    "br" if is_shown => shown.push('\n'),
                    "img" if is_shown => images.extend(
                        attributes
                            .split_once("alt=\"")
                            .and_then(|(_, alt)| alt.split('"').next()),
                    ),
                    _ => {}
                }
                rest = after;
            } else if let Some(after) = rest.strip_prefix("&nbsp;") {
                shown.push(' ');
                rest = after;
            } else {
                let (text, after) = rest.split_at(code_len(rest).unwrap_or(first.len_utf8()));
                shown.extend(is_shown.then_some(text));
                rest = after;
            }
        }
        (shown, images)
    }
}

/// The length of the inline code that `text` begins with, or of its backticks if it never ends.
fn code_len(text: &str) -> Option<usize> {
    let code = text.strip_prefix('`')?.trim_start_matches('`');
    let ticks = &text[..text.len() - code.len()];
    Some(ticks.len() + code.find(ticks).map_or(0, |end| end + ticks.len()))
}

/// The name of the `![name](url)` that `text` begins with, and what follows it.
fn image(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix("![")?;
    let (alt, link) = text.split_at(text.find(['[', ']'])?);
    let url = link.strip_prefix("](")?;
    Some((alt, url[url.find([')', '['])?..].strip_prefix(')')?))
}

/// The name and attributes of the tag that `text` begins with, and what follows it.
fn layout_tag(text: &str) -> Option<(&str, &str, &str)> {
    let text = text.strip_prefix('<')?;
    let (tag, after) = text.split_at(text.find(['<', '>'])?);
    let tag = tag.trim_end_matches(['/', ' ']);
    let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
    // In `a<b and c>d`, nothing is a tag.
    let is_tag = LAYOUT_TAGS
        .split(' ')
        .any(|it| it == name.trim_start_matches('/'))
        && (["", "open"].contains(&attributes) || attributes.contains(['"', '\'']));
    is_tag.then_some((name, attributes, after.strip_prefix('>')?))
}
