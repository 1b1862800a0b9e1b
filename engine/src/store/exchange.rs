//! Exports and imports. Neither holds the log's lock while it waits for another program.

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow;

use super::Store;
use crate::{Error, Result};

impl Store {
    /// Passes on each stored line. On damage, that is every sound line before it.
    pub fn export(&self, mut each: impl FnMut(&str) -> ControlFlow<()>) -> Result<()> {
        let mut is_enough = false;
        let exported = self.with_reader(|reader| {
            reader.scan(0, |_, line| {
                is_enough = each(&line).is_break();
                if is_enough {
                    Err(Error::input("nobody reads on"))
                } else {
                    Ok(())
                }
            })
        });
        if is_enough {
            Ok(())
        } else {
            exported.map(drop)
        }
    }

    /// Takes in all of an input and counts its lines, so that a slow pipe cannot hold up commits.
    pub fn spool(&self, input: impl Read) -> Result<(impl BufRead + Seek, u64)> {
        let (mut file, unwritable) = (self.scratch_file()?, |error| self.unwritable(error));
        let mut input = BufReader::with_capacity(1 << 20, input);
        let (mut lines, mut line_bytes, mut taken_bytes, mut is_not_json) = (0, 0, 0, false);
        // The reader of the copy refuses an overlong line by its number; no need to copy the rest.
        while line_bytes <= docket_events::log::EVENT_BYTES_MAX + 8 && !(is_not_json && lines > 0) {
            let chunk = input
                .fill_buf()
                .map_err(|error| Error::caused_by(error).at("cannot read the input"))?;
            if chunk.is_empty() {
                break;
            }
            // What does not begin as JSON will be refused at once, however much of it follows.
            is_not_json |= taken_bytes == 0 && !may_be_json(chunk);
            io::Write::write_all(&mut file, chunk).map_err(unwritable)?;
            lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
            line_bytes = memchr::memrchr(b'\n', chunk)
                .map_or(line_bytes + chunk.len(), |last| chunk.len() - last - 1);
            let taken = chunk.len();
            input.consume(taken);
            taken_bytes += taken;
        }
        file.rewind().map_err(unwritable)?;
        Ok((BufReader::with_capacity(256 << 10, file), lines))
    }
}

fn may_be_json(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let first = start
        .chars()
        .find(|c| !c.is_whitespace() && *c != '\u{feff}');
    // A pipe may cut a byte-order mark in two, which reads as U+FFFD.
    first.is_none_or(|first| first == '{' || start.len() < 4)
}
