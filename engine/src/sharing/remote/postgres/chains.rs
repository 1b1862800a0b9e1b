//! The hub's schema, and the chains in it.

use std::collections::BTreeMap;

use docket_events::log::{EVENT_BYTES_MAX, Tip};
use docket_projections::Snapshot;
use postgres::binary_copy::BinaryCopyInWriter;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{ToSql, Type};
use postgres::{Client, GenericClient, Transaction};
use uuid::Uuid;

use super::{HubError, HubResult};
use crate::sharing::remote::{CheckedChain, Unsent};
use crate::{Error, Result};

/// Each brings the schema to the next version. None may change once it is released.
const MIGRATIONS: &[&str] = &[
    include_str!("schema.sql"),
    include_str!("places.sql"),
    include_str!("usage.sql"),
];
/// "docket" in ASCII.
const MIGRATION_LOCK: i64 = 0x646f_636b_6574;

/// Brings the schema up to date. If it is already, a role that can only read gets through.
pub fn migrate(client: &mut Client) -> HubResult<()> {
    if version(client)? == MIGRATIONS.len() {
        return Ok(());
    }
    client.execute("SELECT pg_advisory_lock($1)", &[&MIGRATION_LOCK])?;
    let mut transaction = client.transaction()?;
    let found = version(&mut transaction)?;
    if found == 0 {
        // Even with IF NOT EXISTS, making a schema needs a right that its owner may lack.
        if transaction
            .query_one("SELECT to_regnamespace('docket') IS NULL", &[])?
            .try_get(0)?
        {
            transaction.batch_execute("CREATE SCHEMA docket")?;
        }
        transaction
            .batch_execute("CREATE TABLE docket.migrations (version integer PRIMARY KEY)")?;
    }
    for (number, sql) in (1i32..).zip(MIGRATIONS).skip(found) {
        transaction.batch_execute(sql)?;
        transaction.execute("INSERT INTO docket.migrations VALUES ($1)", &[&number])?;
    }
    transaction.commit()?;
    client.execute("SELECT pg_advisory_unlock($1)", &[&MIGRATION_LOCK])?;
    Ok(())
}

fn version(client: &mut impl GenericClient) -> HubResult<usize> {
    if client
        .query_one("SELECT to_regclass('docket.migrations') IS NULL", &[])?
        .try_get(0)?
    {
        return Ok(0);
    }
    let row = client.query_one(
        "SELECT coalesce(max(version), 0) FROM docket.migrations",
        &[],
    )?;
    match usize::try_from(row.try_get::<_, i32>(0)?) {
        Ok(version) if version <= MIGRATIONS.len() => Ok(version),
        _ => Err(Error::input("a later release has migrated this hub")
            .with_hint("upgrade docket")
            .into()),
    }
}

pub fn list(client: &mut Client, project: &str) -> HubResult<BTreeMap<Uuid, String>> {
    // The events are counted too, so that rows deleted from a chain's end show as a rollback.
    let sql = "SELECT origin, (SELECT max(seq) FROM docket.events WHERE origin = o.origin), hash
               FROM docket.origins AS o WHERE project = $1";
    let mut marks = BTreeMap::new();
    for row in client.query(sql, &[&project])? {
        if let Some(seq) = row.try_get::<_, Option<i64>>(1)? {
            marks.insert(
                row.try_get(0)?,
                format!("{seq} {}", row.try_get::<_, &str>(2)?),
            );
        }
    }
    Ok(marks)
}

/// The length of the chain that a mark stands for.
pub fn length(mark: &str) -> u64 {
    mark.split(' ')
        .next()
        .and_then(|seq| seq.parse().ok())
        .unwrap_or(0)
}

pub fn read(
    client: &mut Client,
    origin: Uuid,
    (after, last): (u64, u64),
    each: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> HubResult<()> {
    let sql = "SELECT CASE WHEN length(line) <= $4::bigint THEN line END FROM docket.events
               WHERE origin = $1 AND seq > $2 AND seq <= $3 ORDER BY seq";
    let values: [&dyn ToSql; 4] = [
        &origin,
        &after.cast_signed(),
        &last.cast_signed(),
        &(EVENT_BYTES_MAX as i64),
    ];
    let mut rows = client.query_raw(sql, values)?;
    while let Some(row) = rows.next()? {
        let too_large = || {
            Error::refused(format!(
                "an event is over the limit of {} MiB",
                EVENT_BYTES_MAX >> 20
            ))
        };
        each(row.try_get::<_, Option<&[u8]>>(0)?.ok_or_else(too_large)?)?;
    }
    Ok(())
}

/// Extends a chain, if it still ends where it was seen to.
pub fn extend(
    transaction: &mut Transaction,
    project: &str,
    snapshot: &Snapshot,
    chain: &Unsent,
) -> HubResult<CheckedChain> {
    let origin = chain.origin;
    transaction.execute(
        "INSERT INTO docket.origins VALUES ($1, $2, 0, '') ON CONFLICT DO NOTHING",
        &[&origin, &project],
    )?;
    let row = transaction.query_one(
        "SELECT project FROM docket.origins WHERE origin = $1 FOR UPDATE",
        &[&origin],
    )?;
    let owner: &str = row.try_get(0)?;
    if owner != project {
        return Err(Error::refused(format!(
            "origin {origin} belongs to the project `{owner}`, not to `{project}`"
        ))
        .with_hint("set docket.project to the name that this repository first synced under")
        .into());
    }
    let row = transaction.query_one(
        "SELECT coalesce(max(seq), 0) FROM docket.events WHERE origin = $1",
        &[&origin],
    )?;
    if row.try_get::<_, i64>(0)?.cast_unsigned() + 1 != *chain.seqs().start() {
        return Err(HubError::Overtaken);
    }
    let copy = transaction.copy_in("COPY docket.events (origin, seq, line) FROM STDIN BINARY")?;
    let mut rows = BinaryCopyInWriter::new(copy, &[Type::UUID, Type::INT8, Type::BYTEA]);
    let mut tip = Tip::default();
    snapshot.chain(origin, chain.seqs(), |event| {
        tip = Tip {
            seq: event.seq,
            hash: event.hash,
            clock: event.clock,
        };
        Ok::<_, HubError>(rows.write(&[
            &origin,
            &event.seq.cast_signed(),
            &event.line().as_bytes(),
        ])?)
    })?;
    rows.finish()?;
    let sql = "UPDATE docket.origins SET seq = $2, hash = $3 WHERE origin = $1";
    transaction.execute(
        sql,
        &[&origin, &tip.seq.cast_signed(), &tip.hash.to_string()],
    )?;
    Ok(CheckedChain {
        mark: format!("{} {}", tip.seq, tip.hash),
        tip,
    })
}
