//! Extends the hub's chains, in a number of round trips that does not depend on how many they are.

use std::collections::HashMap;

use docket_events::log::Tip;
use docket_projections::Snapshot;
use tokio_postgres::types::Type;
use uuid::Uuid;

use super::failure::{HubError, HubResult};
use super::session::{Session, Values};
use crate::Error;
use crate::sharing::remote::{CheckedChain, Unsent};

/// How much one statement carries.
const BATCH_BYTES: usize = 4 << 20;

/// Extends chains within a transaction, if each still ends where it was seen to.
pub fn extend(
    session: &Session,
    project: &str,
    snapshot: &Snapshot,
    unsent: &[Unsent],
) -> HubResult<Vec<(Uuid, CheckedChain)>> {
    let origins: Vec<_> = unsent.iter().map(|chain| chain.origin).collect();
    let lengths = lock(session, project, &origins)?;
    let (mut batch, mut sent) = (Batch::default(), Vec::new());
    for chain in unsent {
        if lengths.get(&chain.origin).copied() != chain.seqs().start().checked_sub(1) {
            return Err(HubError::Overtaken);
        }
        let mut tip = Tip::default();
        snapshot.chain(chain.origin, chain.seqs(), |event| {
            tip = Tip {
                seq: event.seq,
                hash: event.hash,
                clock: event.clock,
            };
            batch.origins.push(chain.origin);
            batch.seqs.push(event.seq.cast_signed());
            batch.lines.push(event.line().as_bytes().to_vec());
            batch.bytes += event.line().len();
            match batch.bytes > BATCH_BYTES {
                true => std::mem::take(&mut batch).insert(session),
                false => Ok(()),
            }
        })?;
        let mark = format!("{} {}", tip.seq, tip.hash);
        sent.push((chain.origin, CheckedChain { mark, tip }));
    }
    batch.insert(session)?;
    let (seqs, hashes): (Vec<_>, Vec<_>) = (sent.iter())
        .map(|(_, it)| (it.tip.seq.cast_signed(), it.tip.hash.to_string()))
        .unzip();
    let sql = "UPDATE docket.origins AS o SET seq = tip.seq, hash = tip.hash
               FROM unnest($1, $2, $3) AS tip (origin, seq, hash) WHERE o.origin = tip.origin";
    let values: &Values = &[
        (&origins, Type::UUID_ARRAY),
        (&seqs, Type::INT8_ARRAY),
        (&hashes, Type::TEXT_ARRAY),
    ];
    session.query(sql, values).map(|_| sent)
}

/// Takes chains for a project, in an order that cannot deadlock, and returns their lengths.
fn lock(session: &Session, project: &str, origins: &[Uuid]) -> HubResult<HashMap<Uuid, u64>> {
    let sql = "INSERT INTO docket.origins SELECT o, $2, 0, '' FROM unnest($1) AS o ORDER BY o
               ON CONFLICT DO NOTHING";
    session.query(sql, &[(&origins, Type::UUID_ARRAY), (&project, Type::TEXT)])?;
    let sql = "SELECT origin, project FROM docket.origins WHERE origin = ANY($1)
               ORDER BY origin FOR UPDATE";
    for row in session.query(sql, &[(&origins, Type::UUID_ARRAY)])? {
        let (origin, owner): (Uuid, &str) = (row.try_get(0)?, row.try_get(1)?);
        if owner != project {
            return Err(Error::refused(format!(
                "origin {origin} belongs to the project `{owner}`, not to `{project}`"
            ))
            .with_hint("set docket.project to the name that this repository first synced under")
            .into());
        }
    }
    let sql = "SELECT o, (SELECT coalesce(max(seq), 0) FROM docket.events WHERE origin = o)
               FROM unnest($1) AS o";
    let rows = session.query(sql, &[(&origins, Type::UUID_ARRAY)])?;
    (rows.iter())
        .map(|row| Ok((row.try_get(0)?, row.try_get::<_, i64>(1)?.cast_unsigned())))
        .collect()
}

/// Events by column. `COPY` would need a statement with a name.
#[derive(Default)]
struct Batch {
    origins: Vec<Uuid>,
    seqs: Vec<i64>,
    lines: Vec<Vec<u8>>,
    bytes: usize,
}

impl Batch {
    fn insert(self, session: &Session) -> HubResult<()> {
        let sql = "INSERT INTO docket.events (origin, seq, line) SELECT * FROM unnest($1, $2, $3)";
        let values: &Values = &[
            (&self.origins, Type::UUID_ARRAY),
            (&self.seqs, Type::INT8_ARRAY),
            (&self.lines, Type::BYTEA_ARRAY),
        ];
        session.query(sql, values).map(drop)
    }
}
