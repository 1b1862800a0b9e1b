//! Keeps the hub's reviews and findings equal to the views, and erases secrets from its events.

use std::collections::{BTreeMap, HashSet};

use docket_events::log::Redactions;
use docket_events::{Body, Digest};
use docket_projections::{Mention, Review, Snapshot, Stored};
use serde_json::{Value, json};
use tokio_postgres::types::Type;
use uuid::Uuid;

use super::failure::{HubError, HubResult};
use super::rows::Rows;
use super::session::{Session, Values};
use crate::sharing::remote::Mirrored;

/// How much of the log one transaction stands for.
const BATCH_BYTES: usize = 4 << 20;
const UPSERT_REVIEWS: &str = "
    INSERT INTO docket.reviews AS held
    SELECT * FROM jsonb_populate_recordset(NULL::docket.reviews, $1::jsonb) ORDER BY id
    ON CONFLICT (project, id) DO UPDATE SET
        (purpose, reviewer, model, author, agent, at, commit, subject, outcome, duration_ms,
         input_tokens, output_tokens, cost_usd, steps, redactions)
      = (excluded.purpose, excluded.reviewer, excluded.model, excluded.author, excluded.agent,
         excluded.at, excluded.commit, excluded.subject, excluded.outcome, excluded.duration_ms,
         excluded.input_tokens, excluded.output_tokens, excluded.cost_usd, excluded.steps,
         excluded.redactions)
    WHERE (excluded.redactions, excluded.steps) >= (held.redactions, held.steps)
    RETURNING id";
const INSERT_FINDINGS: &str = "
    INSERT INTO docket.findings
    SELECT * FROM jsonb_populate_recordset(NULL::docket.findings, $1::jsonb)
    WHERE review = ANY($2) ON CONFLICT DO NOTHING";
/// The SQLSTATE classes that blame a row: a value, a constraint, a size, or a trigger's objection.
const ROW_FAULTS: [&str; 4] = ["22", "23", "54", "P0"];

/// The reviews that the tables did not take, and why.
type LeftOut = Vec<(Uuid, HubError)>;

pub fn mirror(
    session: &Session,
    project: &str,
    snapshot: &Snapshot,
    accepted: &Redactions,
    from: Mirrored,
) -> HubResult<(Mirrored, LeftOut)> {
    let sql = "SELECT has_table_privilege('docket.reviews', 'INSERT')";
    if !session.value(sql, &[])? {
        return Ok((from, Vec::new()));
    }
    let all = snapshot.redactions()?;
    // Which of them are accepted can change while the redactions themselves do not.
    let secrets = accepted.secrets.0.iter().map(|secret| &secret.digest);
    let parts = all.iter().map(|stored| &stored.event.hash).chain(secrets);
    let mut now = Mirrored {
        position: snapshot.head()?.events,
        redactions: Digest::of_parts(parts.map(Digest::as_bytes)),
    };
    let mut reviews = HashSet::new();
    if now.redactions != from.redactions {
        for stored in erased_events(snapshot, &all)? {
            reviews.extend(stored.reviews());
            if !erase(session, accepted, &stored)? {
                now.redactions = Digest::default();
            }
        }
    }
    for before in from.position..now.position {
        reviews.extend(snapshot.event_at(before + 1)?.reviews());
    }
    let names_secrets = |stored: &&Stored| matches!(&stored.body, Some(Body::TextRedacted(it)) if !it.secrets.is_empty());
    let redactions = all.iter().filter(names_secrets).count();
    let (mut batch, mut left_out, mut bytes) = (Vec::new(), Vec::new(), 0);
    for id in reviews {
        let steps = snapshot.mentioning(Mention::id(id))?;
        let review = Review::fold(id, &steps);
        if let Some(review) = review.filter(|it| it.outcome.is_some() && it.purpose.is_on_ledger())
        {
            bytes += steps
                .iter()
                .map(|step| step.event.line().len())
                .sum::<usize>();
            let extra =
                json!({ "project": project, "steps": steps.len(), "redactions": redactions });
            batch.push(Rows::of(&review, &extra));
        }
        if bytes > BATCH_BYTES {
            upload(session, project, &std::mem::take(&mut batch), &mut left_out)?;
            bytes = 0;
        }
    }
    upload(session, project, &batch, &mut left_out)?;
    Ok((now, left_out))
}

fn erased_events(snapshot: &Snapshot, redactions: &[Stored]) -> HubResult<Vec<Stored>> {
    let mut events = BTreeMap::new();
    for stored in redactions {
        if let Some(Body::TextRedacted(redaction)) = &stored.body {
            for new in &redaction.replacements {
                let held = snapshot.event_with_hash(new.event, new.hash)?;
                events.extend(held.map(|held| (held.position, held)));
            }
        }
    }
    Ok(events.into_values().collect())
}

/// Erases from the hub's own copy, which may lack secrets that this store has not heard of.
/// Returns whether that copy is now free of the accepted ones.
fn erase(
    session: &Session,
    accepted: &Redactions,
    Stored { event, .. }: &Stored,
) -> HubResult<bool> {
    let seq = event.seq.cast_signed();
    let sql = "SELECT line FROM docket.events WHERE origin = $1 AND seq = $2";
    let found = session.query(sql, &[(&event.origin, Type::UUID), (&seq, Type::INT8)])?;
    let Some(row) = found.first() else {
        return Ok(true);
    };
    let old: &[u8] = row.try_get(0)?;
    match accepted.secrets.erase_line(&String::from_utf8_lossy(old)) {
        Ok(None) | Err(_) => Ok(true),
        Ok(Some((line, new))) => {
            let sql = "UPDATE docket.events SET line = $3
                       WHERE origin = $1 AND seq = $2 AND line = $4 RETURNING seq";
            let values: &Values = &[
                (&event.origin, Type::UUID),
                (&seq, Type::INT8),
                (&line.as_bytes(), Type::BYTEA),
                (&old, Type::BYTEA),
            ];
            Ok(accepted.authorizes(new.hash, new.text_digest)
                && !session.query(sql, values)?.is_empty())
        }
    }
}

/// Halves a batch that is refused, until it has the reviews that are to blame.
fn upload(
    session: &Session,
    project: &str,
    batch: &[Rows],
    left_out: &mut LeftOut,
) -> HubResult<()> {
    if batch.is_empty() || refusal(session, project, batch)?.is_none() {
        return Ok(());
    }
    let [rows] = batch else {
        let mut halves = batch.chunks(batch.len().div_ceil(2));
        return halves.try_for_each(|half| upload(session, project, half, left_out));
    };
    if let Some(why) = refusal(session, project, &[rows.plain()])? {
        // An older row would mislead, and may hold a secret that has been erased since.
        let sql = "DELETE FROM docket.reviews WHERE project = $1 AND id = $2
                   AND (redactions, steps) < ($3, $4)";
        let [redactions, steps] =
            ["redactions", "steps"].map(|key| rows.review.get(key).and_then(Value::as_i64));
        let values: &Values = &[
            (&project, Type::TEXT),
            (&rows.id, Type::UUID),
            (&redactions, Type::INT8),
            (&steps, Type::INT8),
        ];
        match session.query(sql, values) {
            // Another table may refer to it. The warning has that cause already.
            Err(error) if !error.is_of(&ROW_FAULTS) => return Err(error),
            _ => left_out.push((rows.id, why)),
        }
    }
    Ok(())
}

/// Writes all of these rows or none, and returns what was wrong with them.
fn refusal(session: &Session, project: &str, batch: &[Rows]) -> HubResult<Option<HubError>> {
    let reviews = json!(Vec::from_iter(batch.iter().map(|rows| &rows.review))).to_string();
    let findings = json!(Vec::from_iter(batch.iter().flat_map(|rows| &rows.findings))).to_string();
    let written = session.transaction(|| {
        let taken = session.query(UPSERT_REVIEWS, &[(&reviews, Type::TEXT)])?;
        let taken = (taken.iter().map(|row| row.try_get(0))).collect::<Result<Vec<Uuid>, _>>()?;
        let sql = "DELETE FROM docket.findings WHERE project = $1 AND review = ANY($2)";
        session.query(sql, &[(&project, Type::TEXT), (&taken, Type::UUID_ARRAY)])?;
        session.query(
            INSERT_FINDINGS,
            &[(&findings, Type::TEXT), (&taken, Type::UUID_ARRAY)],
        )
    });
    match written {
        Err(why) if why.is_of(&ROW_FAULTS) => session.run("ROLLBACK").map(|()| Some(why)),
        written => written.map(|_| None),
    }
}
