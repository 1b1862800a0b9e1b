//! The lines of a batch, as they are written.

use std::io::{BufRead, Read, Seek};
use std::iter;

use chrono::{DateTime, Utc};
use docket_events::Label;
use serde::Deserialize;
use serde_json::Value;

use crate::reason::batch::{AnswerLine, ReasonLine, UpdateLine};
use crate::{Error, Result};

const LINE_BYTES_MAX: usize = 8 << 20;
/// Lines are taken this many at a time, so that their commits share a few git processes.
const CHUNK_LINES: usize = 2000;
const CHUNK_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    Review(ReviewLine),
    Disposition(DispositionLine),
    Reason(ReasonLine),
    Answer(AnswerLine),
    Update(UpdateLine),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReviewLine {
    pub commit: String,
    pub reviewer: String,
    pub text: Option<String>,
    pub answers: Option<Value>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DispositionLine {
    pub finding: Option<String>,
    /// A review's `ref` or id, where `question` picks the findings.
    pub review: Option<String>,
    #[serde(alias = "label")]
    pub question: Option<Label>,
    pub disposition: String,
    pub reason: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub at: Option<DateTime<Utc>>,
}

/// Some lines, each with its number.
pub type Chunk = Vec<(u64, Line)>;

/// All of `input`, from its start.
pub fn chunks(input: &mut (impl BufRead + Seek)) -> Result<impl Iterator<Item = Result<Chunk>>> {
    input.rewind().map_err(Error::caused_by)?;
    let mut number = 0;
    let all = iter::repeat_with(move || read_chunk(input, &mut number));
    Ok(all.take_while(|chunk| !chunk.as_ref().is_ok_and(Vec::is_empty)))
}

fn read_chunk(input: &mut impl BufRead, number: &mut u64) -> Result<Chunk> {
    let (mut chunk, mut bytes, mut line) = (Vec::new(), 0, Vec::new());
    while chunk.is_empty() || (chunk.len() < CHUNK_LINES && bytes < CHUNK_BYTES) {
        line.clear();
        if input
            .take(LINE_BYTES_MAX as u64 + 1)
            .read_until(b'\n', &mut line)
            .map_err(Error::caused_by)?
            == 0
        {
            break;
        }
        (*number, bytes) = (*number + 1, bytes + line.len());
        chunk.extend(
            parse(&line)
                .map_err(|error| on_line(error, *number))?
                .map(|line| (*number, line)),
        );
    }
    Ok(chunk)
}

pub fn parse(line: &[u8]) -> Result<Option<Line>> {
    if line.len() > LINE_BYTES_MAX {
        return Err(Error::input(format!(
            "it is over the limit of {} MiB",
            LINE_BYTES_MAX >> 20
        )));
    }
    let text = str::from_utf8(line).map_err(|_| Error::input("it is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').trim();
    // Serde counts lines within the one that it was given.
    let cause = |error: serde_json::Error| {
        Error::input(error.to_string().replace(" at line 1 column", " at column"))
    };
    (!text.is_empty())
        .then(|| serde_json::from_str(text).map_err(cause))
        .transpose()
}

pub fn on_line(error: Error, number: u64) -> Error {
    match error.kind() {
        crate::ErrorKind::Store => error,
        _ => error.at(format!("line {number}")).with_hint(
            "nothing was recorded; `docket record batch --help` shows the shape of a line",
        ),
    }
}
