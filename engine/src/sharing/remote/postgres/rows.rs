//! A review and its findings as rows for the dashboards, with values that PostgreSQL can hold.

use docket_projections::Review;
use serde_json::{Map, Value, json};
use uuid::Uuid;

const TEXT_BYTES_MAX: usize = 64 << 10;
/// Short enough for an index that a dashboard has added.
const PLAIN_CHARS_MAX: usize = 1000;

type Row = Map<String, Value>;

pub struct Rows {
    pub id: Uuid,
    pub review: Row,
    pub findings: Vec<Row>,
}

impl Rows {
    /// `extra` has fields for every row.
    pub fn of(review: &Review, extra: &Value) -> Self {
        Self {
            id: review.id,
            review: row(json!(review), extra),
            findings: (review.findings.iter().map(|it| row(json!(it), extra))).collect(),
        }
    }

    /// The same with short texts in ASCII, which every encoding has.
    pub fn plain(&self) -> Self {
        let plain = |row: &Row| {
            let mut row = row.clone();
            for (_, value) in row.iter_mut().filter(|(key, _)| *key != "project") {
                if let Value::String(text) = value {
                    let ascii = text.chars().map(|it| if it.is_ascii() { it } else { '?' });
                    *text = ascii.take(PLAIN_CHARS_MAX).collect();
                }
            }
            row
        };
        Self {
            id: self.id,
            review: plain(&self.review),
            findings: self.findings.iter().map(plain).collect(),
        }
    }
}

/// A record's plain fields, of which the table takes those that it has columns for.
fn row(mut record: Value, extra: &Value) -> Row {
    let mut row = record
        .as_object_mut()
        .map(std::mem::take)
        .unwrap_or_default();
    if let Some(Value::Object(usage)) = row.remove("usage") {
        row.extend(usage);
    }
    row.retain(|_, value| !value.is_array() && !value.is_object());
    for (column, value) in &mut row {
        fit(column, value);
    }
    row.extend(extra.as_object().cloned().unwrap_or_default());
    row
}

fn fit(column: &str, value: &mut Value) {
    match value {
        // A year that has not four digits has a sign.
        Value::String(at) if column == "at" && (at.starts_with('-') || at.starts_with("0000")) => {
            *value = "0001-01-01T00:00:00Z".into();
        }
        Value::String(at) if column == "at" && at.starts_with('+') => {
            *value = "9999-12-31T23:59:59Z".into();
        }
        Value::String(text) => {
            text.truncate(text.floor_char_boundary(TEXT_BYTES_MAX));
            *text = text.replace('\0', "\u{fffd}");
        }
        Value::Number(number) if number.is_u64() && !number.is_i64() => *value = Value::Null,
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_postgresql_cannot_hold_becomes_one_that_it_can() {
        let long = "é".repeat(TEXT_BYTES_MAX);
        for (column, given, wanted) in [
            (
                "at",
                json!("0000-12-31T23:00:00Z"),
                json!("0001-01-01T00:00:00Z"),
            ),
            (
                "at",
                json!("-0001-12-31T23:00:00Z"),
                json!("0001-01-01T00:00:00Z"),
            ),
            (
                "at",
                json!("+10000-01-01T00:30:00Z"),
                json!("9999-12-31T23:59:59Z"),
            ),
            (
                "at",
                json!("2026-01-01T00:00:00Z"),
                json!("2026-01-01T00:00:00Z"),
            ),
            ("text", json!("-a\0"), json!("-a\u{fffd}")),
            ("text", json!(long), json!(long[..TEXT_BYTES_MAX])),
            ("duration_ms", json!(u64::MAX), Value::Null),
            ("duration_ms", json!(i64::MAX), json!(i64::MAX)),
        ] {
            assert_eq!(row(json!({ column: given }), &Value::Null)[column], wanted);
        }
    }
}
