//! Keeps a review's cached rows equal to the fold of its events.

use docket_events::{Body, Outcome, Ruling, Severity};
use rusqlite::{Connection, params};
use uuid::Uuid;

use crate::arrivals::Arrivals;
use crate::statements::{Statements, pack};
use crate::stats::Tally;
use crate::{Mention, Result, Review, Stored, ViewError};

pub(crate) fn refold(arrivals: &Arrivals, id: Uuid) -> Result<()> {
    if is_only_raising(arrivals, id)? {
        return Ok(());
    }
    let history = arrivals.history(Mention::id(id))?;
    let events = || history.iter().map(|stored| &**stored);
    let earlier = events().filter(|stored| stored.position <= arrivals.last_earlier());
    if let Some(before) = Review::fold(id, earlier) {
        delete(arrivals.connection, &before)?;
    }
    let after = Review::fold(id, events());
    drop(history);
    after.map_or(Ok(()), |after| insert(arrivals.connection, &after))
}

/// Findings have no rows until their review ends, so a large check is folded once, at its end.
fn is_only_raising(arrivals: &Arrivals, id: Uuid) -> Result<bool> {
    let raises = |stored: &Stored| matches!(stored.body, Some(Body::FindingRaised(_)));
    let sql =
        "SELECT 1 FROM review_rows INDEXED BY running_reviews WHERE outcome IS NULL AND id = ?";
    Ok(arrivals.mentioning(Mention::id(id)).all(raises)
        && (arrivals.connection.value::<bool>(sql, [id.to_string()])?).is_some())
}

fn delete(connection: &Connection, review: &Review) -> Result<()> {
    let position = [review.record.position.cast_signed()];
    connection.execute_cached("DELETE FROM review_rows WHERE position = ?", position)?;
    connection.execute_cached("DELETE FROM tally_rows WHERE position = ?", position)?;
    let mut delete = connection.prepare_cached("DELETE FROM finding_rows WHERE position = ?")?;
    for finding in review.findings.iter().filter(|_| review.outcome.is_some()) {
        delete.execute([finding.position.cast_signed()])?;
    }
    Ok(())
}

fn insert(connection: &Connection, review: &Review) -> Result<()> {
    let position = review.record.position.cast_signed();
    let clock = review.record.order.0.cast_signed();
    connection
        .prepare_cached(
            "INSERT INTO review_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
            format!("\0{}\0", review.paths.join("\0")).as_bytes(),
            !review.findings.is_empty(),
        ])?;
    let Some(tally) = Tally::of(review) else {
        return Ok(());
    };
    let mut insert = connection.prepare_cached("INSERT INTO tally_rows VALUES (?, ?)")?;
    insert.execute(params![position, pack(&tally)?])?;
    for finding in &review.findings {
        connection
            .prepare_cached("INSERT INTO finding_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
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
                serde_json::to_string(finding).map_err(ViewError::internal)?,
            ])?;
    }
    Ok(())
}
