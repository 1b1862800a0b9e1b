//! What a tool sends back: a page of the record, and then Docket's own advice.

use std::sync::{Mutex, MutexGuard, PoisonError};

use docket_engine::Result;
use docket_engine::internal::Progress;
use rmcp::model::{CallToolResult, ContentBlock};

use crate::render::page::Page;
use crate::say;
use crate::ui::{Text, plain};

/// An error may quote a whole argument.
const ERROR_WIDTH: usize = 1_000;

pub struct Reply {
    page: Page,
    /// How to get what does not fit.
    more: String,
    /// Never holds recorded text.
    advice: Text,
}

impl Reply {
    pub fn new(page: Page) -> Self {
        let next = page.number.saturating_add(1);
        Self {
            page,
            more: format!("call this tool again, with `page` set to {next}"),
            advice: Text::default(),
        }
    }

    /// For a tool that would record something again if it were called for the next page.
    pub fn continued_by(self, more: String) -> Self {
        Self { more, ..self }
    }

    pub fn advising(mut self, write: impl FnOnce(&mut Text)) -> Self {
        write(&mut self.advice);
        self
    }
}

/// What a command would have put on standard error, which no model reads.
#[derive(Default)]
pub struct Warnings(Mutex<Text>);

impl Warnings {
    fn text(&self) -> MutexGuard<'_, Text> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress for Warnings {
    fn warn(&self, message: &str) {
        say!(self.text(), "warning: ", message);
    }
}

pub fn result(reply: Result<Reply>, warnings: &Warnings) -> CallToolResult {
    let Reply {
        mut page,
        more,
        advice,
    } = match reply {
        Ok(reply) => reply,
        Err(error) => {
            let text = Text::of(|text| {
                say!(text, "error: ", plain(&error).clipped(ERROR_WIDTH));
                if let Some(hint) = error.hint() {
                    say!(text, "hint: ", plain(hint).clipped(ERROR_WIDTH));
                }
            });
            return CallToolResult::error(vec![ContentBlock::text(text.unstyled())]);
        }
    };
    page.attach(&warnings.text());
    let mut words = page.text().unwrap_or_else(|| match page.number {
        1 => String::new(),
        number => format!("There is no page {number}.\n"),
    });
    if page.has_more() {
        words += &format!("There is more. To read on, {more}.\n");
    }
    words += &advice.unstyled();
    if words.is_empty() {
        words += "Nothing on record matches.";
    }
    CallToolResult::success(vec![ContentBlock::text(words)])
}
