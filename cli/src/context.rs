//! What every command is given.

use std::sync::{Arc, OnceLock};

use docket_engine::internal::{Progress, Store, redact};
use docket_engine::{Docket, Result};
use serde::Serialize;

use crate::ui::{Output, Terminal, Text};

/// The store that this process has opened, if any.
pub static STORE: OnceLock<Store> = OnceLock::new();

/// How a command ended, when it did not end in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done,
    /// Refused, a check failed, or there is something to read.
    Failed,
}

impl Exit {
    pub fn done_if(is_ok: bool) -> Self {
        if is_ok { Self::Done } else { Self::Failed }
    }
}

pub struct Context {
    pub json: bool,
    pub out: Output,
    pub progress: Arc<dyn Progress>,
}

impl Context {
    pub fn new(json: bool) -> Self {
        let terminal = Arc::new(Terminal::default());
        Self {
            json,
            out: Output::new(Arc::clone(&terminal)),
            progress: terminal,
        }
    }

    /// The store here, reporting its progress to the terminal.
    pub fn open(&self) -> Result<Docket> {
        Ok(adopt(Docket::open(".")?, Arc::clone(&self.progress)))
    }

    /// Prints a command's one result, as JSON or as `text` lays it out.
    pub fn result(&self, value: &impl Serialize, text: impl FnOnce(&mut Text)) -> Exit {
        if self.json {
            self.out.json(value);
        } else {
            self.out.text(&Text::of(text));
        }
        Exit::Done
    }
}

/// Readies a store that was just opened for use by this process.
pub fn adopt(mut docket: Docket, progress: Arc<dyn Progress>) -> Docket {
    docket.store.progress = progress;
    STORE.get_or_init(|| {
        docket
            .repo_if_any()
            .inspect(|repo| docket.store.share_as(repo));
        docket.store.clone()
    });
    redact::resume(&docket);
    docket
}
