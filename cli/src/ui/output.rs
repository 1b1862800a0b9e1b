//! Standard output, which is for results.

use std::cell::RefCell;
use std::fmt::Write as _;
use std::io::{self, BufWriter, IsTerminal, Seek, Stdout, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};
use docket_engine::{Error, ErrorKind, Result};
use serde::Serialize;
use tempfile::SpooledTempFile;

use super::text::is_active;
use super::{Terminal, Text};

const LIST_BYTES_IN_MEMORY_MAX: usize = 4 << 20;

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

    /// Prints a line that is JSON already.
    pub fn json_line(&self, json: &str) {
        self.bytes((inert(json) + "\n").as_bytes());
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

/// JSON may hold some control characters bare. Escaped, they read the same and do nothing.
fn inert(json: &str) -> String {
    let mut line = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if is_active(c) {
            let _ = write!(line, "\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
    }
    line
}

/// The items of a list that may be too long for memory.
pub struct JsonList(SpooledTempFile, &'static str);

impl Default for JsonList {
    fn default() -> Self {
        Self(SpooledTempFile::new(LIST_BYTES_IN_MEMORY_MAX), "")
    }
}

impl JsonList {
    pub fn extend(&mut self, items: &[impl Serialize]) -> Result<()> {
        for item in items {
            let json = [
                self.1,
                &inert(&serde_json::to_string(item).map_err(Error::bug)?),
            ]
            .concat();
            self.0
                .write_all(json.as_bytes())
                .map_err(|error| Error::unwritable(&std::env::temp_dir(), error))?;
            self.1 = ",";
        }
        Ok(())
    }

    /// Prints `object`, with these items in the first of its lists, which must be empty.
    pub fn print_in(mut self, out: &Output, object: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(object).map_err(Error::bug)?;
        let (before, after) = json.split_at(json.find('[').map_or(0, |at| at + 1));
        self.0.rewind().map_err(Error::caused_by)?;
        out.bytes(before.as_bytes());
        out.attempt(|stdout| io::copy(&mut self.0, stdout).map(drop));
        out.json_line(after);
        Ok(())
    }
}
