//! Keeps the hub's reviews and findings equal to the views, and erases secrets from its events.

use std::collections::{BTreeMap, HashSet};

use docket_events::log::Redactions;
use docket_events::{Body, Digest};
use docket_projections::{Mention, Review, Snapshot, Stored};
use postgres::Client;
use serde_json::{Value, json};
use uuid::Uuid;

use super::HubResult;
use crate::sharing::remote::Mirrored;

/// How much of the log one transaction stands for.
const BATCH_BYTES: usize = 4 << 20;
const UPSERT_REVIEWS: &str = "
    INSERT INTO docket.reviews AS held
    SELECT * FROM jsonb_populate_recordset(NULL::docket.reviews, $1::text::jsonb) ORDER BY id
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
    SELECT * FROM jsonb_populate_recordset(NULL::docket.findings, $1::text::jsonb)
    WHERE review = ANY($2) ON CONFLICT DO NOTHING";

pub fn mirror(
    client: &mut Client,
    project: &str,
    snapshot: &Snapshot,
    accepted: &Redactions,
    from: Mirrored,
) -> HubResult<Mirrored> {
    let sql = "SELECT has_table_privilege('docket.reviews', 'INSERT')";
    if !client.query_one(sql, &[])?.try_get::<_, bool>(0)? {
        return Ok(from);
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
            if !erase(client, accepted, &stored)? {
                now.redactions = Digest::default();
            }
        }
    }
    for before in from.position..now.position {
        reviews.extend(snapshot.event_at(before + 1)?.reviews());
    }
    let names_secrets = |stored: &&Stored| matches!(&stored.body, Some(Body::TextRedacted(it)) if !it.secrets.is_empty());
    let redactions = all.iter().filter(names_secrets).count();
    let (mut rows, mut findings, mut bytes) = (Vec::new(), Vec::new(), 0);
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
            rows.push(row(&review, &extra));
            findings.extend(review.findings.iter().map(|finding| row(finding, &extra)));
        }
        if bytes > BATCH_BYTES {
            upload(
                client,
                project,
                std::mem::take(&mut rows),
                std::mem::take(&mut findings),
            )?;
            bytes = 0;
        }
    }
    upload(client, project, rows, findings)?;
    Ok(now)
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
    client: &mut Client,
    accepted: &Redactions,
    Stored { event, .. }: &Stored,
) -> HubResult<bool> {
    let seq = event.seq.cast_signed();
    let sql = "SELECT line FROM docket.events WHERE origin = $1 AND seq = $2";
    let Some(row) = client.query_opt(sql, &[&event.origin, &seq])? else {
        return Ok(true);
    };
    let old: &[u8] = row.try_get(0)?;
    match accepted.secrets.erase_line(&String::from_utf8_lossy(old)) {
        Ok(None) | Err(_) => Ok(true),
        Ok(Some((line, new))) => {
            let sql =
                "UPDATE docket.events SET line = $3 WHERE origin = $1 AND seq = $2 AND line = $4";
            Ok(accepted.authorizes(new.hash, new.text_digest)
                && client.execute(sql, &[&event.origin, &seq, &line.as_bytes(), &old])? == 1)
        }
    }
}

/// A record's plain fields, of which the table takes those that it has columns for.
fn row(record: &impl serde::Serialize, extra: &Value) -> Value {
    let mut row = json!(record);
    if let Some(fields) = row.as_object_mut() {
        if let Some(Value::Object(usage)) = fields.remove("usage") {
            fields.extend(usage);
        }
        fields.retain(|_, value| !value.is_array() && !value.is_object());
        fields.extend(extra.as_object().cloned().unwrap_or_default());
        for value in fields.values_mut() {
            // PostgreSQL's text cannot hold a NUL.
            if let Value::String(text) = value {
                *text = text.replace('\0', "\u{fffd}");
            }
        }
    }
    row
}

fn upload(
    client: &mut Client,
    project: &str,
    reviews: Vec<Value>,
    findings: Vec<Value>,
) -> HubResult<()> {
    if reviews.is_empty() {
        return Ok(());
    }
    let mut transaction = client.transaction()?;
    let taken = transaction.query(UPSERT_REVIEWS, &[&Value::Array(reviews).to_string()])?;
    let taken = taken
        .iter()
        .map(|row| row.try_get(0))
        .collect::<Result<Vec<Uuid>, _>>()?;
    let sql = "DELETE FROM docket.findings WHERE project = $1 AND review = ANY($2)";
    transaction.execute(sql, &[&project, &taken])?;
    transaction.execute(
        INSERT_FINDINGS,
        &[&Value::Array(findings).to_string(), &taken],
    )?;
    Ok(transaction.commit()?)
}
