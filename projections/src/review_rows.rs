//! Keeps a review's cached rows equal to the fold of its events.

use docket_events::{Body, Outcome, Ruling, Severity, Status};
use rusqlite::{Connection, params};
use uuid::Uuid;

use crate::arrivals::Arrivals;
use crate::snapshot::fold_review;
use crate::statements::{Statements, pack};
use crate::stats::Tally;
use crate::{Mention, Result, Review, Stored, ViewError};

pub(crate) fn refold(arrivals: &Arrivals, id: Uuid) -> Result<()> {
    if is_only_raising(arrivals, id)? {
        return Ok(());
    }
    let (connection, mention) = (arrivals.connection, Mention::id(id));
    let sql = "SELECT 1 FROM mentions WHERE topic = ? AND key = ? AND position <= ?";
    let values = [
        mention.topic as i64,
        mention.key,
        arrivals.last_earlier().cast_signed(),
    ];
    let review = if connection.value::<bool>(sql, values)?.is_some() {
        delete(connection, id)?;
        fold_review(connection, id, "")?
    } else {
        let mut events = Vec::from_iter(arrivals.mentioning(mention));
        events.sort_by_key(|stored| stored.order());
        Review::fold(id, events)
    };
    review.map_or(Ok(()), |review| insert(connection, &review))
}

/// Findings have no rows until their review ends, so a large check is folded once, at its end.
fn is_only_raising(arrivals: &Arrivals, id: Uuid) -> Result<bool> {
    let raises = |stored: &Stored| matches!(stored.body, Some(Body::FindingRaised(_)));
    let sql =
        "SELECT 1 FROM review_rows INDEXED BY running_reviews WHERE outcome IS NULL AND id = ?";
    Ok(arrivals.mentioning(Mention::id(id)).all(raises)
        && (arrivals.connection.value::<bool>(sql, [id.to_string()])?).is_some())
}

fn delete(connection: &Connection, id: Uuid) -> Result<()> {
    const STEPS: &str = "position IN (SELECT position FROM mentions WHERE topic = ? AND key = ?)";
    let (mention, id) = (Mention::id(id), id.to_string());
    let (topic, key) = (mention.topic as i64, mention.key);
    let sql = format!("DELETE FROM review_rows WHERE {STEPS} AND id = ? RETURNING position");
    for review in connection.column::<i64>(&sql, params![topic, key, id])? {
        connection.execute_cached("DELETE FROM tally_rows WHERE position = ?", [review])?;
        connection.execute_cached("DELETE FROM unplaced_rows WHERE review = ?", [review])?;
        let sql = format!("DELETE FROM finding_rows WHERE {STEPS} AND review = ?");
        connection.execute_cached(&sql, [topic, key, review])?;
    }
    Ok(())
}

fn insert(connection: &Connection, review: &Review) -> Result<()> {
    let position = review.record.position.cast_signed();
    let clock = review.record.order.0.cast_signed();
    let tally = Tally::of(review);
    connection
        .prepare_cached(
            "INSERT INTO review_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?
        .execute(params![
            position,
            clock,
            review.origin().as_bytes(),
            review.at.timestamp_micros(),
            review.id.to_string(),
            review.purpose.as_str(),
            review.reviewer,
            review.author,
            review.agent,
            review.commit,
            review.outcome.map(Outcome::as_str),
            review.duration_ms.map(u64::cast_signed),
            review.usage.input_tokens.map(u64::cast_signed),
            review.usage.output_tokens.map(u64::cast_signed),
            review.usage.cost_usd,
            format!("\0{}\0", review.paths.join("\0")).as_bytes(),
            !review.findings.is_empty(),
            tally.is_some() && review.findings.iter().any(|it| it.status == Status::Open),
        ])?;
    let Some(tally) = tally else {
        return Ok(());
    };
    let (last, last_at) = review.record.last;
    let (last, last_at) = (last.cast_signed(), last_at.timestamp_micros());
    let values = params![position, tally.at_us, last, last_at, pack(&tally)?];
    connection.execute_cached("INSERT INTO tally_rows VALUES (?, ?, ?, ?, ?)", values)?;
    if review.findings.iter().any(|it| it.path.is_none()) {
        for path in &review.paths {
            let sql = "INSERT OR IGNORE INTO unplaced_rows VALUES (?, ?)";
            connection.execute_cached(sql, (position, path))?;
        }
    }
    for finding in &review.findings {
        connection
            .prepare_cached(
                "INSERT INTO finding_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?
            .execute(params![
                finding.position.cast_signed(),
                position,
                clock,
                finding.at.timestamp_micros(),
                finding.id.to_string(),
                finding.question.map(String::from),
                finding.status.as_str(),
                finding.ruling.map(Ruling::as_str),
                finding.path,
                finding.severity.map(Severity::as_str),
                finding.rule,
                finding.reason.is_some() || finding.ruling.is_some(),
                serde_json::to_string(finding).map_err(ViewError::internal)?,
            ])?;
    }
    Ok(())
}
