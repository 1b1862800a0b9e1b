//! Keeps a review's cached rows equal to the fold of its events.

use docket_events::{Outcome, Ruling};
use rusqlite::{Connection, params};
use uuid::Uuid;

use crate::arrivals::Arrivals;
use crate::statements::{Statements, pack};
use crate::stats::Tally;
use crate::{Mention, Result, Review, ViewError};

pub(crate) fn refold(arrivals: &Arrivals, id: Uuid) -> Result<()> {
    let history = arrivals.history(Mention::id(id))?;
    let events = || history.iter().map(|stored| &**stored);
    let earlier = events().filter(|stored| stored.position <= arrivals.last_earlier());
    if let Some(before) = Review::fold(id, earlier) {
        delete(arrivals.connection, &before)?;
    }
    if let Some(after) = Review::fold(id, events()) {
        let steps = events().filter(|stored| stored.reviews().contains(&id));
        let touched = steps
            .map(|stored| stored.position)
            .max()
            .unwrap_or_default();
        insert(arrivals.connection, &after, touched)?;
    }
    Ok(())
}

fn delete(connection: &Connection, review: &Review) -> Result<()> {
    let position = [review.record.position.cast_signed()];
    connection.execute_cached("DELETE FROM review_rows WHERE position = ?", position)?;
    connection.execute_cached("DELETE FROM tally_rows WHERE position = ?", position)?;
    let mut delete = connection.prepare_cached("DELETE FROM finding_rows WHERE position = ?")?;
    for finding in &review.findings {
        delete.execute([finding.position.cast_signed()])?;
    }
    Ok(())
}

fn insert(connection: &Connection, review: &Review, touched: u64) -> Result<()> {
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
            touched.cast_signed(),
        ])?;
    let Some(tally) = Tally::of(review) else {
        return Ok(());
    };
    let mut insert = connection.prepare_cached("INSERT INTO tally_rows VALUES (?, ?)")?;
    insert.execute(params![position, pack(&tally)?])?;
    for finding in &review.findings {
        connection
            .prepare_cached("INSERT INTO finding_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![
                finding.position.cast_signed(),
                position,
                clock,
                finding.at.timestamp_micros(),
                finding.id.to_string(),
                finding.question.map(String::from),
                finding.status.as_str(),
                finding.ruling.map(Ruling::as_str),
                serde_json::to_string(finding).map_err(ViewError::internal)?,
            ])?;
    }
    Ok(())
}
