//! Reads an export: JSON Lines of events, as a person or a JSON tool may have saved them.

use std::io::{BufRead, Read};

use super::chains::{ChainLink, Chains};
use super::redactions::ErasureCheck;
use super::{EVENT_BYTES_MAX, Fault, Head, LogError};
use crate::{Malformed, canonical};

/// A line that matches its own hashes.
pub(super) struct ExportedEvent {
    /// Its line number, from 1, blank lines included.
    pub number: u64,
    /// Its canonical form.
    pub line: String,
    pub link: ChainLink,
}

pub(super) struct Export<R> {
    input: R,
    lines: u64,
    buffer: Vec<u8>,
}

impl<R: BufRead> Export<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            lines: 0,
            buffer: Vec::new(),
        }
    }

    pub fn next_event(&mut self) -> Result<Option<ExportedEvent>, LogError> {
        while self.next_line()? {
            let json = self.content();
            if json.is_empty() {
                continue;
            }
            let number = self.lines;
            let not_an_event = |cause| LogError::NotAnExport {
                line: number,
                cause,
            };
            if str::from_utf8(json).is_err() {
                return Err(not_an_event(Malformed::new("it is not UTF-8")));
            }
            let line = canonical::from_text(json).map_err(|error| not_an_event(error.into()))?;
            if line.len() > EVENT_BYTES_MAX {
                return Err(LogError::LineTooLong { line: number });
            }
            return match ChainLink::checked(&line) {
                Ok(link) => Ok(Some(ExportedEvent { number, line, link })),
                Err(Fault::Malformed(cause)) => Err(not_an_event(cause)),
                Err(fault) => Err(LogError::DamagedExport {
                    line: number,
                    fault,
                }),
            };
        }
        Ok(None)
    }

    fn next_line(&mut self) -> Result<bool, LogError> {
        // Room for a byte-order mark and a line ending.
        const LINE_BYTES_MAX: usize = EVENT_BYTES_MAX + 5;
        self.buffer.clear();
        self.lines += 1;
        let line = self.lines;
        let bytes = (self.input.by_ref().take(LINE_BYTES_MAX as u64 + 1))
            .read_until(b'\n', &mut self.buffer)
            .map_err(|source| LogError::Unreadable { line, source })?;
        if bytes > LINE_BYTES_MAX {
            return Err(LogError::LineTooLong { line });
        }
        Ok(bytes > 0)
    }

    /// Files that were joined end to end have a byte-order mark each.
    fn content(&self) -> &[u8] {
        let unmarked = self.buffer.strip_prefix("\u{feff}".as_bytes());
        unmarked.unwrap_or(&self.buffer).trim_ascii()
    }
}

/// Checks a whole export, and gives the head of a store that holds just that.
///
/// Lines cut from the end of a chain show only against a head that is known from elsewhere.
pub fn verify_export(input: impl BufRead, mut progress: impl FnMut(u64)) -> Result<Head, LogError> {
    let mut export = Export::new(input);
    let (mut chains, mut erasures) = (Chains::default(), ErasureCheck::default());
    loop {
        let event = match export.next_event() {
            Ok(Some(event)) => event,
            Ok(None) => {
                return match erasures.first_unauthorized() {
                    Some((line, fault)) => Err(LogError::DamagedExport { line, fault }),
                    None => Ok(chains.head),
                };
            }
            // Once the file has shown itself to be an export, a broken line is damage.
            Err(LogError::NotAnExport { line, cause })
                if chains.head.events > 0 || export.content().starts_with(br#"{"actor":"#) =>
            {
                let fault = cause.into();
                return Err(LogError::DamagedExport { line, fault });
            }
            Err(error) => return Err(error),
        };
        let line = event.number;
        let extended = chains.extend(&event.link);
        extended.map_err(|fault| LogError::DamagedExport { line, fault })?;
        erasures.observe(line, &event.link, &event.line);
        progress(line);
    }
}
