//! Events, in a line each or whole.

use docket_engine::internal::short_commit;
use docket_events::{Body, Event};
use serde::Serialize;

use super::review::{gate_step, section};
use super::{count, listed, short_id, when, who};
use crate::say;
use crate::ui::{Row, Text, bold, plain};

/// An event as a row of `log`. It serialises as its envelope.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Logged(pub Event);

impl Row for Logged {
    const CSV_HEADER: &str = "id,at,type,actor,agent,origin,seq,clock,data,text,hash";

    fn write(&self, text: &mut Text) {
        let event = &self.0;
        let summary = plain(summary(event.body().as_ref())).clipped(100);
        say!(
            text,
            short_id(event.id),
            "  ",
            when(event.at),
            "  ",
            bold(&event.kind).padded(22),
            " ",
            summary
        );
    }
}

/// What an event says, in a few words.
pub fn summary(body: Option<&Body>) -> String {
    let first = |words: &str| words.lines().next().unwrap_or_default().to_owned();
    match body {
        None => "(this release cannot read it)".to_owned(),
        Some(Body::ReviewStarted(started)) => {
            format!("{}: {}", started.purpose, first(&started.text.message))
        }
        Some(Body::AttemptFailed(failed)) => first(&failed.text.detail),
        Some(Body::ReviewConcluded(concluded)) => concluded.outcome.to_string(),
        Some(Body::FindingRaised(raised)) => first(&raised.text.finding),
        Some(Body::FindingSettled(settled)) => settled.settlement.to_string(),
        Some(Body::FindingsFollowed(followed)) => {
            let findings = count(followed.findings.len(), "finding");
            format!(
                "{findings} {} in {}",
                followed.follow_up,
                short_commit(&followed.commit)
            )
        }
        Some(Body::DispositionRecorded(recorded)) => {
            format!("{}: {}", recorded.disposition, first(&recorded.text.reason))
        }
        Some(Body::FindingRuled(ruled)) => {
            format!("{}: {}", ruled.ruling, first(&ruled.text.reason))
        }
        Some(Body::CommitRefused(refused)) => refused
            .text
            .detail
            .clone()
            .unwrap_or_else(|| gate_step(Some(refused.refusal), &listed(&refused.questions))),
        Some(Body::AgentRefused(refused)) => {
            format!("{}: {}", refused.rule, first(&refused.text.command))
        }
        Some(Body::AgentUnreviewed(passed)) => {
            format!("not reviewed: {}", first(&passed.text.command))
        }
        Some(Body::CommitAllowed(allowed)) => first(&allowed.text.message),
        Some(Body::CommitLanded(landed)) => format!(
            "{} {}: {}",
            short_commit(&landed.commit),
            landed.coverage,
            landed.text.subject
        ),
        Some(Body::CommitRewritten(link)) => {
            let patch = if link.same_patch {
                "same patch"
            } else {
                "patch changed"
            };
            format!(
                "{} by {} from {}, {patch}",
                short_commit(&link.commit),
                link.via,
                listed(link.sources.iter().map(|id| short_commit(id)))
            )
        }
        Some(Body::CommitSeen(seen)) => {
            let what = match (seen.plain_merge, &seen.sources[..]) {
                (true, _) => "a plain merge".to_owned(),
                (_, []) => "made where no hook ran".to_owned(),
                (_, ids) => format!(
                    "same patch as {}",
                    listed(ids.iter().map(|id| short_commit(id)))
                ),
            };
            format!("{}: {what}", short_commit(&seen.commit))
        }
        Some(Body::CommitApproved(approved)) => {
            let what = if approved.withdrawn {
                "withdrawn"
            } else {
                "approved"
            };
            let by = listed(
                approved
                    .account
                    .iter()
                    .map(|account| format!(" by {account}")),
            );
            format!("{}: {what}{by}", short_commit(&approved.commit))
        }
        Some(Body::CommitWaived(waived)) => {
            format!(
                "{}: {}",
                short_commit(&waived.commit),
                first(&waived.text.reason)
            )
        }
        Some(Body::EscapeRecorded(escape)) => format!(
            "{} {}: {}",
            short_commit(&escape.commit),
            escape.how,
            first(&escape.text.defect)
        ),
        Some(Body::EscapeWithdrawn(withdrawn)) => format!(
            "{}: {}",
            docket_engine::internal::short_id(withdrawn.escape),
            first(&withdrawn.text.reason)
        ),
        Some(Body::ResponsesImported(imported)) => format!(
            "{}: {}",
            short_commit(&imported.commit),
            count(imported.responses.len(), "response")
        ),
        Some(Body::PullRequestImported(request)) => {
            format!("#{} {}", request.number, request.text.title)
        }
        Some(Body::ChainSigned(signed)) => format!("{} to seq {}", signed.origin, signed.seq),
        Some(Body::TextRedacted(redaction)) => format!(
            "{}: {}",
            count(redaction.replacements.len(), "event"),
            first(&redaction.text.reason)
        ),
        Some(other) => super::call::summary(other),
    }
}

pub fn whole(text: &mut Text, event: &Event) {
    let summary = plain(summary(event.body().as_ref()));
    text.cells([bold(&event.kind), when(event.at), summary]);
    let facts = [
        ("id", event.id.to_string()),
        ("actor", who(&event.actor, event.agent.as_deref())),
        (
            "chain",
            format!("{} seq {}, clock {}", event.origin, event.seq, event.clock),
        ),
        ("hash", event.hash.to_string()),
    ];
    text.facts("", facts);
    let envelope = serde_json::to_value(event).unwrap_or_default();
    section(text, "data", &format!("{:#}", envelope["data"]));
    let texts = envelope["text"].as_object().into_iter().flatten();
    for (name, words) in texts.filter(|(name, _)| *name != "salt") {
        let parts = words.as_array().map(Vec::as_slice);
        for part in parts.unwrap_or(std::slice::from_ref(words)) {
            let json = format!("{part:#}");
            section(text, name, part.as_str().unwrap_or(&json));
        }
    }
}
