//! Standard output, which is for results.

use std::cell::RefCell;
use std::fmt::Write as _;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};
use docket_engine::{Error, ErrorKind, Result};
use serde::Serialize;

use super::text::is_active;
use super::{Terminal, Text};

/// Keeps the first failure for the end, so that a closed pipe changes no command's verdict.
pub struct Output {
    stdout: RefCell<BufWriter<Stdout>>,
    failure: RefCell<Option<io::Error>>,
    terminal: Arc<Terminal>,
    pub is_terminal: bool,
    has_colour: bool,
}

impl Output {
    pub fn new(terminal: Arc<Terminal>) -> Self {
        Self {
            stdout: RefCell::new(BufWriter::with_capacity(64 << 10, io::stdout())),
            failure: RefCell::new(None),
            terminal,
            is_terminal: io::stdout().is_terminal(),
            has_colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        }
    }

    pub fn text(&self, text: &Text) {
        self.bytes(
            if self.has_colour {
                text.styled()
            } else {
                text.unstyled()
            }
            .as_bytes(),
        );
    }

    /// Prints one line of JSON.
    pub fn json(&self, value: &impl Serialize) {
        match serde_json::to_string(value) {
            Ok(json) => self.json_line(&json),
            Err(error) => drop(self.failure.borrow_mut().get_or_insert(error.into())),
        }
    }

    /// JSON may hold some control characters bare. Escaped, they read the same and do nothing.
    pub fn json_line(&self, json: &str) {
        let mut line = String::with_capacity(json.len() + 1);
        for c in json.chars() {
            if is_active(c) {
                let _ = write!(line, "\\u{:04x}", u32::from(c));
            } else {
                line.push(c);
            }
        }
        line.push('\n');
        self.bytes(line.as_bytes());
    }

    /// Prints bytes that are already safe, or that are not bound for a terminal.
    pub fn bytes(&self, bytes: &[u8]) {
        self.attempt(|stdout| {
            if !self.is_terminal {
                return stdout.write_all(bytes);
            }
            self.terminal
                .suspend(|| stdout.write_all(bytes).and_then(|()| stdout.flush()))
        });
    }

    /// Sends what is buffered, before something goes to standard error or takes long.
    pub fn flush(&self) {
        self.attempt(Write::flush);
    }

    /// Whether anyone is still reading.
    pub fn flow(&self) -> ControlFlow<()> {
        if self.failure.borrow().is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    pub fn finish(&self) -> Result<()> {
        self.flush();
        match self.failure.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(
                ErrorKind::Store,
                format!("the output is incomplete: {error}"),
            )
            .with_hint("make room where it goes, and run the command again")),
            _ => Ok(()),
        }
    }

    fn attempt(&self, write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) {
        let mut failure = self.failure.borrow_mut();
        if failure.is_none() {
            *failure = write(&mut self.stdout.borrow_mut()).err();
        }
    }
}
