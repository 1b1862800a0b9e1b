//! The only way to the terminal. Whatever passes through here is made safe to print.

mod output;
mod terminal;
mod text;

use std::io::Write;

use docket_engine::Error;

pub use output::{JsonList, Output};
pub use terminal::Terminal;
pub use text::{Span, Text, bad, bold, dim, escaped, good, id, plain, warning};

use crate::say;

/// Prints to standard error, which is for everything but results.
pub fn tell(text: &Text) {
    // There is nowhere left to report that standard error is closed.
    let _ = anstream::stderr().write_all(text.styled().as_bytes());
}

pub fn hint(message: &str) {
    tell(&Text::of(|text| labelled(text, warning("hint: "), message)));
}

pub fn report(error: &Error) {
    tell(&Text::of(|text| {
        labelled(text, bad("error: "), &error.to_string())
    }));
    error.hint().inspect(|message| hint(message));
}

fn labelled(text: &mut Text, label: Span, message: &str) {
    let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
    say!(text, label, first);
    text.block("", rest);
}

/// Something that is listed.
pub trait Row: serde::Serialize {
    /// The JSON fields that are the columns of its CSV, with commas between them.
    const CSV_HEADER: &'static str;

    fn write(&self, text: &mut Text);
}
