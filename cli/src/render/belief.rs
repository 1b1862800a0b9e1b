//! Beliefs, their edges, and how their evidence moved.

use docket_engine::{
    Belief, BeliefHistory, Evidence, EvidenceChange, GraphImport, Link, UpdateMove,
};
use serde_json::Value;

use super::{count, listed, short_id, when};
use crate::say;
use crate::ui::{Row, Span, Text, bold, dim, id, plain, warning};

/// To three decimals at most, which is enough to read. JSON has the exact value.
pub fn number(value: f64) -> String {
    if value.abs() >= 1e9 {
        return format!("{value:.3e}");
    }
    format!("{value:.3}")
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

/// Words of any length, on one line.
pub fn brief(words: &str) -> Span {
    plain(words.split_whitespace().collect::<Vec<_>>().join(" ")).clipped(160)
}

pub fn evidence(alpha: f64, beta: f64) -> String {
    format!("{} for, {} against", number(alpha), number(beta))
}

fn marks(belief: &Belief) -> Span {
    warning(match (belief.retired, belief.locked) {
        (true, _) => "retired  ",
        (_, true) => "locked  ",
        _ => "",
    })
}

impl Row for Belief {
    const CSV_HEADER: &str = "id,content,alpha,beta,locked,retired";

    fn write(&self, text: &mut Text) {
        let weight = dim(evidence(self.alpha, self.beta)).padded(22);
        say!(
            text,
            id(&self.id).padded(16),
            "  ",
            weight,
            "  ",
            marks(self),
            brief(&self.content)
        );
    }
}

pub fn link(link: &Link) -> Vec<Span> {
    vec![
        id(&link.src),
        bold(&link.kind),
        id(&link.dst),
        dim(format!("weight {}", number(link.weight))),
    ]
}

pub fn whole(text: &mut Text, found: &BeliefHistory) {
    let belief = &found.belief;
    say!(
        text,
        id(&belief.id),
        "  ",
        marks(belief),
        evidence(belief.alpha, belief.beta)
    );
    text.block("  ", &belief.content);
    if let Some(finding) = belief.source {
        say!(text, dim("  learned from finding "), short_id(finding));
    }
    if !belief.paths.is_empty() {
        say!(text, dim("  about "), brief(&listed(&belief.paths)));
    }
    if !found.edges.is_empty() {
        say!(text);
        say!(text, bold("EDGES"));
        text.table("  ", found.edges.iter().map(link).collect());
    }
    history(text, found);
}

pub fn history(text: &mut Text, found: &BeliefHistory) {
    say!(text);
    say!(text, bold("EVIDENCE"), dim("  for / against"));
    text.table("  ", found.history.iter().map(change).collect());
}

fn change(change: &EvidenceChange) -> Vec<Span> {
    let pair =
        |evidence: Evidence| format!("{} / {}", number(evidence.alpha), number(evidence.beta));
    let moved = match change.before {
        None => pair(change.after),
        Some(before) if before == change.after => format!("{}, held by its lock", pair(before)),
        Some(before) => format!("{} → {}", pair(before), pair(change.after)),
    };
    let cause = match &change.propagated_from {
        Some(target) => format!("a share of `{}` on {target}", change.cause),
        None => change.cause.to_owned(),
    };
    let mut row = vec![when(change.at), plain(moved), plain(cause)];
    row.extend(
        change
            .call
            .into_iter()
            .flat_map(|call| [dim("call"), short_id(call)]),
    );
    row
}

pub fn moves(text: &mut Text, moves: &[UpdateMove]) {
    let row = |moved: &UpdateMove| {
        let side = if moved.amount > 0.0 { "for" } else { "against" };
        let share = match moved.held {
            true => warning("locked, so it did not move"),
            false => plain(format!("+{} {side}", number(moved.amount.abs()))),
        };
        vec![id(&moved.belief_id), share]
    };
    text.table("    ", moves.iter().map(row).collect());
}

pub fn imported(text: &mut Text, counts: &GraphImport) {
    let removed = match counts.removed {
        0 => String::new(),
        gone => format!(", {gone} gone from the store"),
    };
    let (beliefs, edges) = (count(counts.beliefs, "belief"), count(counts.edges, "edge"));
    text.say(format!(
        "Imported {beliefs} and {edges}; {} unchanged{removed}.",
        counts.unchanged
    ));
}

/// What one step of a replay did to a belief or to an update.
pub fn transition(text: &mut Text, margin: &str, before: &Value, after: &Value) {
    let belief = |state: &Value| {
        let belief = &state["belief"];
        let marks = ["locked", "retired"]
            .into_iter()
            .filter(|mark| belief[mark] == true);
        let numbers = evidence(belief["alpha"].as_f64()?, belief["beta"].as_f64()?);
        Some(listed(
            [numbers.as_str()]
                .into_iter()
                .chain(marks.map(|mark| -> &str { mark })),
        ))
    };
    let update = |state: &Value| state["update"]["state"].as_str().map(str::to_owned);
    for (subject, old, new) in [
        ("belief", belief(before), belief(after)),
        ("update", update(before), update(after)),
    ] {
        if let (Some(name), Some(new)) = (after[subject]["id"].as_str(), new) {
            say!(
                text,
                margin,
                subject,
                " ",
                id(name),
                ": ",
                old.as_deref().unwrap_or("none"),
                " → ",
                new
            );
        }
    }
}
