//! Lines of styled text in which no user's words can act on the terminal or forge a line.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Adds one line to a [`Text`], from spans and plain strings.
#[macro_export]
macro_rules! say {
    ($text:expr $(, $span:expr)* $(,)?) => {
        $text.line([$($crate::ui::Span::from($span)),*])
    };
}

#[derive(Clone, Debug, Default)]
pub struct Span {
    style: Style,
    /// The style's name, for HTML.
    pub class: &'static str,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    pub lines: Vec<Vec<Span>>,
}

macro_rules! styles {
    ($($name:ident = $style:expr;)*) => {$(
        pub fn $name(text: impl Display) -> Span {
            Span { style: $style, class: stringify!($name), text: escaped(&text.to_string()) }
        }
    )*};
}

styles! {
    plain = Style::new();
    bold = Style::new().bold();
    dim = Style::new().dimmed();
    id = AnsiColor::Cyan.on_default();
    good = AnsiColor::Green.on_default();
    warning = AnsiColor::Yellow.on_default();
    bad = AnsiColor::Red.on_default().bold();
}

impl<T: Display> From<T> for Span {
    fn from(text: T) -> Self {
        plain(text)
    }
}

impl Span {
    /// In a terminal's columns.
    pub fn width(&self) -> usize {
        self.text.width()
    }

    /// Padded on the right to at least `width`.
    pub fn padded(mut self, width: usize) -> Self {
        self.text
            .extend(std::iter::repeat_n(' ', width.saturating_sub(self.width())));
        self
    }

    /// Cut to at most `width`.
    pub fn clipped(mut self, width: usize) -> Self {
        if self.width() > width {
            let mut used = 0;
            let kept = self.text.graphemes(true).take_while(|letter| {
                used += letter.width();
                used < width
            });
            self.text = kept.chain(["…"]).collect();
        }
        self
    }
}

impl Text {
    pub fn of(write: impl FnOnce(&mut Self)) -> Self {
        let mut text = Self::default();
        write(&mut text);
        text
    }

    pub fn line(&mut self, spans: impl IntoIterator<Item = Span>) {
        self.lines.push(spans.into_iter().collect());
    }

    /// Adds a line of cells, two spaces apart.
    pub fn cells(&mut self, cells: impl IntoIterator<Item = Span>) {
        let spaced = cells.into_iter().flat_map(|cell| [plain("  "), cell]);
        self.line(spaced.skip(1));
    }

    /// Adds a line of plain words.
    pub fn say(&mut self, words: impl Display) {
        self.line([plain(words)]);
    }

    /// Adds text of several lines, each behind `margin`.
    pub fn block(&mut self, margin: &str, words: &str) {
        for line in words.trim_end().lines() {
            self.line([dim(margin), plain(line)]);
        }
    }

    /// Adds rows whose cells line up.
    pub fn table(&mut self, margin: &str, rows: Vec<Vec<Span>>) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or_default();
        let width = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(Span::width)
                .max()
        };
        let widths: Vec<usize> = (0..columns).filter_map(width).collect();
        for row in rows {
            let cells = row
                .into_iter()
                .zip(&widths)
                .map(|(cell, width)| cell.padded(width + 2));
            self.line(std::iter::once(plain(margin)).chain(cells));
        }
    }

    /// Adds named values, lined up.
    pub fn facts<'a>(&mut self, margin: &str, facts: impl IntoIterator<Item = (&'a str, String)>) {
        let row = |(name, value)| vec![dim(name), plain(value)];
        self.table(margin, facts.into_iter().map(row).collect());
    }

    /// Without colour.
    pub fn unstyled(&self) -> String {
        anstream::adapter::strip_str(&self.styled()).to_string()
    }

    pub(super) fn styled(&self) -> String {
        let mut styled = String::new();
        for spans in &self.lines {
            let last = spans
                .iter()
                .rposition(|span| !span.text.trim_end().is_empty());
            for (index, Span { style, text, .. }) in spans
                .iter()
                .enumerate()
                .take(last.map_or(0, |last| last + 1))
            {
                let text = if Some(index) == last {
                    text.trim_end()
                } else {
                    text
                };
                let _ = write!(styled, "{style}{text}{style:#}");
            }
            styled.push('\n');
        }
        styled
    }
}

/// Whether a character could move the cursor, start an escape sequence or reorder the line.
pub(super) fn is_active(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_and_combining_characters_take_the_columns_that_a_terminal_gives_them() {
        let row = |name: &str| vec![plain(name), plain("|")];
        let text = Text::of(|text| text.table("", vec![row("日本"), row("e\u{301}"), row("abc")]));
        assert_eq!(text.styled(), "日本  |\ne\u{301}     |\nabc   |\n");
        assert_eq!(plain("日本語です").clipped(6).text, "日本…");
        // These two letters are narrower together than apart.
        assert_eq!(plain("لآ and more").clipped(5).text, "لآ a…");
    }

    #[test]
    fn escapes_and_line_breaks_are_shown_and_not_obeyed() {
        let text = Text::of(|text| text.say("a\u{1b}[2J\u{9b}\r\nok\u{202e}é"));
        assert_eq!(text.styled(), "a\\u{1b}[2J\\u{9b}\\r\\nok\\u{202e}é\n");
    }
}
