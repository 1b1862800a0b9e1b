//! The steps of a replay.

use docket_engine::internal::replay::{Attempt, Difference, Replayed};
use docket_events::{Body, Purpose, ReviewStarted};
use serde_json::Value;

use super::event::summary;
use super::review::gate_step;
use super::{listed, outcome, short_commit, short_id, status, when, who};
use crate::say;
use crate::ui::{Row, Span, Text, bad, bold, dim, id, plain};

/// As wide as the time and id that begin each step.
const MARGIN: &str = "                            ";
const LISTED_PATHS_MAX: usize = 12;

impl Row for Replayed {
    const CSV_HEADER: &str = "event,before,after";

    fn write(&self, text: &mut Text) {
        let (event, body) = (&self.step.event, self.step.event.body());
        let start = [when(event.at), plain("  "), short_id(event.id), plain("  ")];
        text.line(start.into_iter().chain(headline(self, body.as_ref())));
        text.block(&format!("{MARGIN}│ "), quoted(body.as_ref()));
        match &body {
            Some(Body::ReviewStarted(started)) => asked(text, started, self.attempt.as_ref()),
            _ => super::belief::transition(text, MARGIN, &self.step.before, &self.step.after),
        }
    }
}

/// The words that the event's actor gave with it.
pub fn quoted(body: Option<&Body>) -> &str {
    match body {
        Some(Body::FindingRaised(raised)) => &raised.text.finding,
        Some(Body::DispositionRecorded(recorded)) => &recorded.text.reason,
        Some(Body::FindingRuled(ruled)) => &ruled.text.reason,
        Some(Body::EscapeRecorded(escape)) => &escape.text.defect,
        Some(Body::EscapeWithdrawn(withdrawn)) => &withdrawn.text.reason,
        _ => "",
    }
}

pub fn headline(step: &Replayed, body: Option<&Body>) -> Vec<Span> {
    let event = &step.step.event;
    let by = dim(format!(
        "  by {}",
        who(&event.actor, event.agent.as_deref())
    ));
    match body {
        Some(Body::ReviewStarted(started)) => {
            let title = step
                .attempt
                .as_ref()
                .map_or(format!("{} review", started.purpose), |attempt| {
                    format!("attempt {}", attempt.number)
                });
            vec![
                bold(title),
                plain(format!(
                    ": {}",
                    started.text.message.lines().next().unwrap_or_default()
                )),
                by,
            ]
        }
        Some(Body::AttemptFailed(_)) => vec![plain("the reviewer failed: "), plain(summary(body))],
        Some(Body::ReviewConcluded(concluded)) => {
            let unsettled = if concluded.unsettled.is_empty() {
                String::new()
            } else {
                format!(", with {} unsettled", listed(&concluded.unsettled))
            };
            vec![
                plain("outcome: running → "),
                outcome(Some(concluded.outcome)),
                plain(unsettled),
            ]
        }
        Some(Body::FindingRaised(raised)) => {
            let line = listed(raised.line.map(|line| format!(":{line}")));
            let facts = [
                raised.path.clone().map(|path| path + &line),
                raised.severity.map(|it| it.to_string()),
                raised.rule.clone(),
            ];
            let facts = facts
                .into_iter()
                .flatten()
                .map(|fact| plain(format!("  {fact}")));
            finding_moved(step, event.id)
                .into_iter()
                .chain(facts)
                .collect()
        }
        Some(Body::FindingsFollowed(followed)) if followed.findings.len() == 1 => {
            let moved = followed
                .findings
                .iter()
                .flat_map(|id| finding_moved(step, *id));
            let how = [
                plain(format!(", {} in ", followed.follow_up)),
                short_commit(&followed.commit),
                by,
            ];
            moved.chain(how).collect()
        }
        Some(Body::FindingSettled(settled)) => finding_moved(step, settled.finding),
        Some(Body::DispositionRecorded(recorded)) => {
            [finding_moved(step, recorded.finding), vec![by]].concat()
        }
        Some(Body::FindingRuled(ruled)) => vec![
            plain("finding "),
            short_id(ruled.finding),
            plain(" "),
            bold(ruled.ruling),
            by,
        ],
        Some(Body::EscapeRecorded(escape)) => vec![
            bad("a defect got through"),
            plain(" in "),
            short_commit(&escape.commit),
            plain(format!(": {}", escape.how)),
            by,
        ],
        Some(Body::EscapeWithdrawn(it)) => {
            vec![
                plain("escape "),
                short_id(it.escape),
                bold(" withdrawn"),
                by,
            ]
        }
        Some(Body::CommitRefused(refused)) => vec![
            plain("the gate "),
            bad(gate_step(
                Some(refused.refusal),
                &listed(&refused.questions),
            )),
        ],
        Some(Body::CommitAllowed(_)) => vec![plain(format!("the gate {}", gate_step(None, "")))],
        Some(Body::CommitLanded(landed)) => vec![
            bold("landed"),
            plain(" as "),
            short_commit(&landed.commit),
            plain(", "),
            super::coverage(landed.coverage),
        ],
        _ => vec![
            bold(event.kind.replace('_', " ")),
            plain(format!(": {}", summary(body))),
            by,
        ],
    }
}

/// `J3 finding 3f2a91c0: open → fixed`
fn finding_moved(step: &Replayed, finding: uuid::Uuid) -> Vec<Span> {
    let field = |state: &Value, name: &str| {
        let mut findings = state["review"]["findings"].as_array()?.iter();
        Some(
            findings.find(|held| held["id"] == finding.to_string())?[name]
                .as_str()?
                .to_owned(),
        )
    };
    let state = |state: &Value| {
        field(state, "status")
            .and_then(|word| word.parse().ok())
            .map_or(dim("none"), status)
    };
    let after = |name| field(&step.step.after, name);
    let label = after("label")
        .or_else(|| after("question"))
        .unwrap_or_else(|| "FLAGS".to_owned());
    vec![
        bold(label),
        plain(" finding "),
        short_id(finding),
        plain(": "),
        state(&step.step.before),
        plain(" → "),
        state(&step.step.after),
    ]
}

fn asked(text: &mut Text, started: &ReviewStarted, attempt: Option<&Attempt>) {
    let files = |paths: Vec<&str>| {
        let more = paths
            .len()
            .checked_sub(LISTED_PATHS_MAX + 1)
            .map(|more| format!("{} more", more + 1));
        listed(
            paths
                .into_iter()
                .take(LISTED_PATHS_MAX)
                .map(str::to_owned)
                .chain(more),
        )
    };
    say!(
        text,
        MARGIN,
        match started.purpose {
            Purpose::Check => format!("checked by {}", started.text.reviewer),
            _ => format!(
                "asked {} of {}",
                listed(&started.asked),
                started.text.reviewer
            ),
        }
    );
    if started.purpose != Purpose::Plan {
        say!(
            text,
            MARGIN,
            dim("about "),
            files(started.change.paths().collect())
        );
    }
    if let Some(attempt) = attempt.filter(|attempt| attempt.number > 1) {
        let changed = attempt.files_changed_since.iter().map(String::as_str);
        let changed = files(
            changed
                .chain(attempt.message_changed_since.then_some("the message"))
                .collect(),
        );
        say!(
            text,
            MARGIN,
            dim(format!("changed since attempt {}: ", attempt.number - 1)),
            if changed.is_empty() {
                "nothing"
            } else {
                &changed
            }
        );
    }
}

impl Row for Difference {
    const CSV_HEADER: &str = "review,event,decision,recorded,today,call";

    fn write(&self, text: &mut Text) {
        let (subject, named) = match (self.review, self.call) {
            (Some(review), _) => ("review ", review),
            (_, Some(call)) => ("call ", call),
            _ => ("event ", self.event),
        };
        say!(
            text,
            subject,
            id(named),
            ": ",
            bold(self.disagreement.decision),
            dim(format!("  (event {})", self.event))
        );
        say!(text, "  recorded: ", &self.disagreement.recorded);
        say!(text, "  today:    ", &self.disagreement.today);
    }
}
