//! How records read as text.

pub mod agent;
pub mod belief;
pub mod call;
pub mod escape;
pub mod event;
pub mod finding;
pub mod page;
pub mod recall;
pub mod refusal;
pub mod replay;
pub mod review;
pub mod sarif;
pub mod stats;
pub mod trial;
pub mod why;

use std::fmt::Display;

use chrono::{DateTime, Local, Utc};
use docket_engine::{Usage, internal};
use docket_events::{Coverage, Outcome, Status};
use uuid::Uuid;

use crate::ui::{self, Span};

pub fn short_id(id: Uuid) -> Span {
    ui::id(internal::short_id(id))
}

pub fn short_commit(commit: &str) -> Span {
    ui::id(internal::short_commit(commit))
}

pub fn when(at: DateTime<Utc>) -> Span {
    ui::dim(at.with_timezone(&Local).format("%Y-%m-%d %H:%M"))
}

/// `1 commit`, `2 commits`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!(
        "{} {noun}{}",
        indicatif::HumanCount(number),
        if number == 1 { "" } else { "s" }
    )
}

/// `1,200 tokens in and 80 out`.
pub fn tokens(usage: &Usage) -> Option<String> {
    let (input, output) = usage.input_tokens.zip(usage.output_tokens)?;
    Some(format!(
        "{} in and {} out",
        count(input, "token"),
        indicatif::HumanCount(output)
    ))
}

/// One review may cost well under a cent.
pub fn dollars(cost: f64) -> String {
    format!("${cost:.*}", if cost < 1.0 { 4 } else { 2 })
}

/// The tokens and the cost, as far as they are known.
pub fn usage(usage: &Usage) -> Option<String> {
    let known = tokens(usage).into_iter().chain(usage.cost_usd.map(dollars));
    Some(listed(known)).filter(|it| !it.is_empty())
}

/// `J3, J5`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// A person, or the agent that acted for them.
pub fn who(email: &str, agent: Option<&str>) -> String {
    agent.map_or_else(|| email.to_owned(), |agent| format!("{agent} for {email}"))
}

pub fn outcome(outcome: Option<Outcome>) -> Span {
    match outcome {
        Some(Outcome::Clean) => ui::good(Outcome::Clean),
        Some(Outcome::Flagged) => ui::bad(Outcome::Flagged),
        Some(other) => ui::warning(other),
        None => ui::dim("running"),
    }
}

pub fn status(status: Status) -> Span {
    match status {
        Status::Open => ui::bad(status),
        Status::Fixed | Status::Accepted => ui::good(status),
        Status::Repeated | Status::Noted => ui::dim(status),
        _ => ui::warning(status),
    }
}

pub fn coverage(coverage: Coverage) -> Span {
    match coverage {
        Coverage::Reviewed | Coverage::Carried | Coverage::Merge => ui::good(coverage),
        Coverage::Waived => ui::warning(coverage),
        _ => ui::bad(coverage),
    }
}
