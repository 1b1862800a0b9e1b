//! Creates the hub's schema, and brings it up to date.

use tokio_postgres::types::Type;

use super::failure::HubResult;
use super::session::Session;
use crate::Error;

/// Each brings the schema to the next version. None may change once it is released.
const MIGRATIONS: &[&str] = &[
    include_str!("schema.sql"),
    include_str!("places.sql"),
    include_str!("usage.sql"),
];
/// "docket" in ASCII.
const MIGRATION_LOCK: i64 = 0x646f_636b_6574;

/// Brings the schema up to date. If it is already, a role that can only read gets through.
pub fn migrate(session: &Session) -> HubResult<()> {
    if version(session)? == MIGRATIONS.len() {
        return Ok(());
    }
    session.transaction(|| {
        session.run(&format!("SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))?;
        let found = version(session)?;
        if found == 0 {
            // Even with IF NOT EXISTS, making a schema needs a right that its owner may lack.
            if !exists(session, "pg_namespace WHERE nspname = 'docket'")? {
                session.run("CREATE SCHEMA docket")?;
            }
            session.run("CREATE TABLE docket.migrations (version integer PRIMARY KEY)")?;
        }
        for (number, sql) in (1i32..).zip(MIGRATIONS).skip(found) {
            session.run(sql)?;
            session.query(
                "INSERT INTO docket.migrations VALUES ($1)",
                &[(&number, Type::INT4)],
            )?;
        }
        Ok(())
    })
}

/// Asks the catalog itself: within a transaction, `to_regclass` can miss what another has just made.
fn exists(session: &Session, rows: &str) -> HubResult<bool> {
    session.value(
        &format!("SELECT EXISTS (SELECT FROM pg_catalog.{rows})"),
        &[],
    )
}

fn version(session: &Session) -> HubResult<usize> {
    if !exists(
        session,
        "pg_tables WHERE schemaname = 'docket' AND tablename = 'migrations'",
    )? {
        return Ok(0);
    }
    let sql = "SELECT coalesce(max(version), 0) FROM docket.migrations";
    match usize::try_from(session.value::<i32>(sql, &[])?) {
        Ok(version) if version <= MIGRATIONS.len() => Ok(version),
        _ => Err(Error::input("a later release has migrated this hub")
            .with_hint("upgrade docket")
            .into()),
    }
}
