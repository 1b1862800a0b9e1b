//! Fetches what is new into a scratch file, and stores the chains that prove sound.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use docket_events::log::{Fault, Redactions, Tip};
use uuid::Uuid;

use super::compare::{Compared, Tips, altered, compare};
use super::remote_state::RemoteState;
use super::{ChainProblem, Synced};
use crate::sharing::import::{self, reader};
use crate::sharing::remote::Remote;
use crate::{Docket, ErrorKind, Result};

struct Staged {
    origin: Uuid,
    compared: Compared,
    /// Where its new events are in the scratch file.
    bytes: Range<u64>,
}

pub fn pull(
    docket: &Docket,
    remote: &mut dyn Remote,
    tips: &BTreeMap<Uuid, Tip>,
    state: &mut RemoteState,
    synced: &mut Synced,
) -> Result<()> {
    let task = docket.task("fetching", None);
    let marks = remote.chains()?;
    state.chains.retain(|origin, seen| {
        let is_held = |ours: &Tip| seen.tip.seq < ours.seq || seen.tip == *ours;
        marks.contains_key(origin) && tips.get(origin).is_some_and(is_held)
    });
    let failed = |error| docket.store.unwritable(error);
    let file = docket.store.scratch_file()?;
    let mut spool = BufWriter::with_capacity(256 << 10, &file);
    let (tips, mut staged, mut lines) = (Tips::new(tips), Vec::new(), 0);
    for (origin, mark) in marks {
        let mark = mark.as_str();
        let after = match state.chains.get(&origin) {
            Some(seen) if seen.mark == mark => continue,
            Some(seen) if remote.continues(mark, seen)? => Some(seen),
            _ => None,
        };
        let start = spool.stream_position().map_err(failed)?;
        let compared = compare(docket, remote, &tips, (origin, mark), after, &mut |event| {
            lines += 1;
            task.reach(lines);
            writeln!(spool, "{}", event.line).map_err(failed)
        });
        let bytes = start..spool.stream_position().map_err(failed)?;
        match compared {
            Ok(compared) => staged.push(Staged {
                origin,
                compared,
                bytes,
            }),
            Err(why) if why.kind() == ErrorKind::Refused => {
                spool
                    .seek(SeekFrom::Start(start))
                    .and_then(|_| file.set_len(start))
                    .map_err(failed)?;
                synced
                    .refused
                    .push(ChainProblem::refused(remote, origin, mark, &why));
            }
            Err(error) => return Err(error),
        }
    }
    drop((spool, task));
    remote.end_reading()?;
    if lines > 0 || staged.iter().any(|chain| !chain.compared.erased.is_empty()) {
        let redactions = drop_unvouched(docket, remote, &file, &mut staged, synced)?;
        synced.fetched += import::store(docket, reader(&file), lines, redactions)?.added;
    }
    for chain in staged {
        state.note(chain.origin, chain.compared.seen);
    }
    Ok(())
}

/// Refuses the chains with an erased text that no accepted redaction vouches for.
fn drop_unvouched(
    docket: &Docket,
    remote: &dyn Remote,
    mut file: &File,
    staged: &mut Vec<Staged>,
    synced: &mut Synced,
) -> Result<Redactions> {
    // A refused chain takes its own redactions with it, which may condemn another.
    loop {
        let redactions = import::redactions_with(docket, &mut reader(file))?;
        let unvouched = |chain: &Staged| {
            let mut erased = chain.compared.erased.iter();
            let (id, ..) = erased.find(|(_, hash, text)| !redactions.authorizes(*hash, *text))?;
            Some(*id)
        };
        let before = staged.len();
        for chain in staged.extract_if(.., |chain| unvouched(chain).is_some()) {
            // An import passes over blank lines.
            let mut blanks = io::repeat(b'\n').take(chain.bytes.end - chain.bytes.start);
            file.seek(SeekFrom::Start(chain.bytes.start))
                .and_then(|_| io::copy(&mut blanks, &mut file))
                .map_err(|error| docket.store.unwritable(error))?;
            let id = unvouched(&chain).unwrap_or_default();
            let why = format!(
                "{}, and no accepted redaction vouches for it",
                altered(Fault::Text { id })
            );
            let (origin, mark) = (chain.origin, &chain.compared.seen.mark);
            (synced.refused).push(ChainProblem::refused(remote, origin, mark, &why));
        }
        if staged.len() == before {
            return Ok(redactions);
        }
    }
}
