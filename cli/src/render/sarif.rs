//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;

use docket_engine::Finding;
use docket_events::{Ruling, Severity, Status};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn sarif(findings: &[Finding]) -> Value {
    let rules = BTreeSet::from_iter(findings.iter().map(rule));
    let rules = Vec::from_iter(rules.iter().map(|id| json!({ "id": id })));
    let driver = json!({ "name": "docket", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let mut run = json!({ "tool": { "driver": driver } });
    run["results"] = findings.iter().map(result).collect();
    let mut log = json!({ "version": "2.1.0" });
    log["runs"] = Value::Array(vec![run]);
    log
}

fn rule(finding: &Finding) -> String {
    let own = finding.rule.clone().or(finding.question.map(String::from));
    own.unwrap_or_else(|| "other".to_owned())
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Some(Severity::Critical | Severity::High) => "error",
        Some(Severity::Note) => "note",
        _ => "warning",
    };
    let is_answered = matches!(finding.status, Status::Disputed | Status::Accepted);
    let is_rejected = (finding.status, finding.ruling) == (Status::Disputed, Some(Ruling::Upheld));
    let suppression = is_answered.then(|| {
        json!({
            "kind": "external",
            "status": if is_rejected { "rejected" } else { "accepted" },
            "justification": finding.reason.as_deref().unwrap_or("a later commit claims to fix it"),
            "properties": { "disposition": finding.status, "by": finding.answered_by },
        })
    });
    let is_gone = matches!(
        finding.status,
        Status::Fixed | Status::Reworded | Status::Repeated
    );
    json!({
        "guid": finding.id,
        "ruleId": rule(finding),
        "level": level,
        "message": { "text": finding.text },
        "locations": Vec::from_iter(location(finding)),
        "suppressions": Vec::from_iter(suppression),
        "baselineState": if is_gone { "absent" } else { "new" },
        "properties": {
            "label": finding.label,
            "status": finding.status,
            "severity": finding.severity,
            "reviewer": finding.reviewer,
            "commit": finding.commit,
            "resolvedBy": finding.resolved_by,
        },
    })
}

fn location(finding: &Finding) -> Option<Value> {
    let uri = utf8_percent_encode(finding.path.as_ref()?, NOT_IN_PATH).to_string();
    let mut physical = json!({ "artifactLocation": { "uri": uri } });
    if let Some(line) = finding.line {
        physical["region"] =
            json!({ "startLine": line, "endLine": finding.end_line.unwrap_or(line) });
    }
    Some(json!({ "physicalLocation": physical }))
}
