use std::error::Error as _;

use docket_engine::internal::{Named, find_belief_history, find_named, recorded};
use docket_engine::{Docket, Error, ErrorKind, Result, Review};
use docket_events::Body;
use docket_projections::{Snapshot, Stored};
use serde::Serialize;
use serde_json::{Value, json};

use crate::context::{Context, Exit};
use crate::ui::Text;
use crate::{render, say};

/// Print one record whole: a review, a finding, an escape, a reason call, a belief, an event or a commit
#[derive(clap::Args)]
pub struct Args {
    /// The record's id, or the start of it
    id: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let shown = docket.read(|snapshot| {
        Ok(match find_named(snapshot, &args.id)? {
            Some(Named::Event(stored)) => Some(record(snapshot, &stored)?),
            Some(Named::Update(update)) => Some((
                json!(update),
                Text::of(|text| render::call::update(text, &update)),
            )),
            Some(Named::Belief(id)) => find_belief_history(snapshot, &id)?.map(|found| {
                (
                    json!(found),
                    Text::of(|text| render::belief::whole(text, &found)),
                )
            }),
            None => None,
        })
    })?;
    let (value, whole) = shown.map_or_else(|| commit(&docket, &args.id), Ok)?;
    Ok(context.result(&value, |text| *text = whole))
}

/// A review, a finding, an escape and a call are shown as they stand now, beside the event that began them.
fn record(snapshot: &Snapshot, stored: &Stored) -> Result<(Value, Text)> {
    let event = &stored.event;
    let review = snapshot.review_of_finding(event.id)?;
    if let Some(finding) = review.as_ref().and_then(|review| review.finding(event.id)) {
        let text = Text::of(|text| render::review::whole_finding(text, finding));
        return Ok((with_fields(finding, json!({ "event": event })), text));
    }
    if let Some(escape) = snapshot.escape(event.id)? {
        let text = Text::of(|text| {
            render::escape::whole(text, &escape);
            say!(
                text,
                "    written by commit ",
                render::short_commit(&escape.commit)
            );
        });
        return Ok((with_fields(&escape, json!({ "event": event })), text));
    }
    if let Some(call) = snapshot.call(event.id)? {
        let text = Text::of(|text| render::call::whole(text, &call));
        return Ok((with_fields(&call, json!({ "event": event })), text));
    }
    Ok(match &stored.body {
        Some(Body::ReviewStarted(_)) => {
            let review = recorded(snapshot, event.id)?;
            (
                with_fields(&review, words_of(&review, stored)),
                Text::of(|text| render::review::whole(text, &review)),
            )
        }
        _ => (
            json!(event),
            Text::of(|text| render::event::whole(text, event)),
        ),
    })
}

fn words_of(review: &Review, started: &Stored) -> Value {
    let (asked, parts) = (
        &review.record.started.text,
        review
            .record
            .concluded
            .as_ref()
            .map(|concluded| &concluded.text.parts),
    );
    json!({
        "message": asked.message,
        "questions": asked.questions,
        "text": parts.map(|parts| parts.join("\n")),
        "event": started.event,
    })
}

fn commit(docket: &Docket, id: &str) -> Result<(Value, Text)> {
    // A failure to read is not the same as there being nothing to read.
    let why = docket.why(id).map_err(|error| match error.source() {
        None if error.kind() == ErrorKind::BadInput => {
            Error::input(format!("no record has the id `{id}`"))
                .with_hint("`docket log`, `ledger` and `findings` list the ids")
        }
        _ => error,
    })?;
    Ok((json!(why), Text::of(|text| render::why::why(text, &why))))
}

fn with_fields(record: &impl Serialize, more: Value) -> Value {
    let mut value = json!(record);
    if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
        fields.extend(more);
    }
    value
}
