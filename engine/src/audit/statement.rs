//! An audit as an in-toto Statement, which tools such as cosign can sign.

use serde_json::{Value, json};

use super::decide::AuditOptions;
use super::range::Audit;
use super::scope::Scope;
use crate::review::policy::file_name;
use crate::review::questions::{QUESTIONS_BYTES_MAX, QUESTIONS_FILE};
use crate::{Docket, Error, Result};

/// The audit and its statement, from one reading of the log.
pub fn statement(
    docket: &Docket,
    specs: &[String],
    options: &AuditOptions,
) -> Result<(Audit, Value)> {
    let repo = docket.repo()?;
    let scope = Scope::of(repo, specs, options)?;
    let Some(tip) = scope
        .range
        .tips
        .first()
        .filter(|_| !scope.commits.is_empty())
    else {
        return Err(Error::input(
            "no commit is in that range, so a statement would be about nothing",
        ));
    };
    let at = scope.range.into.as_ref().unwrap_or(tip);
    let policy = repo.objects.read(&file_name(at), QUESTIONS_BYTES_MAX)?.map(|file| {
        let text = String::from_utf8_lossy(&file.bytes);
        json!({ "name": QUESTIONS_FILE, "commit": at, "digest": { "gitBlob": file.id }, "text": text })
    });
    let subjects = Vec::from_iter(
        scope
            .range
            .tips
            .iter()
            .map(|id| json!({ "name": id, "digest": { "gitCommit": id } })),
    );
    docket.read(|snapshot| {
        let (audit, head) = (Audit::of(docket, snapshot, &scope, options)?, snapshot.head()?);
        let tips = snapshot.chain_tips()?.into_iter().map(|it| it.event);
        let chains = Vec::from_iter(tips.map(|it| json!({ "origin": it.origin, "seq": it.seq, "hash": it.hash })));
        let predicate = json!({
            "ok": audit.ok,
            "verdict": if audit.ok { "passed" } else { "failed" },
            "docket": env!("CARGO_PKG_VERSION"),
            "options": { "strict": options.strict, "signed": options.signed, "reviewer": options.reviewer,
                         "since": options.since, "until": options.until, "since_policy": options.since_policy },
            "policy": policy,
            "log": { "events": head.events, "hash": head.hash, "heads": chains },
            "audit": audit,
        });
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": subjects,
            "predicateType": "urn:docket:audit:v1",
            "predicate": predicate,
        });
        Ok((audit, statement))
    })
}
