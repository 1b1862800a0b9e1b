//! The one step that CI needs: record, review, audit, share, and say how it went.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::address::Kind;
use super::api::{Answer, Forge};
use super::branch::{Branch, listed_head};
use super::pull::{MARKER, Pull};
use super::sync::{PullSynced, read_conversation, record};
use super::{comment, wire};
use crate::audit::decide::AuditOptions;
use crate::audit::{Audit, Request, Selection, review_landed};
use crate::http::Repeat;
use crate::review::policy::InForce;
use crate::sharing::sign;
use crate::sharing::sync::{Push, SyncOptions};
use crate::{Docket, Error, Result};

#[derive(Clone, Debug, Serialize)]
pub struct PullChecked {
    /// Whether the audit passed.
    pub ok: bool,
    pub pull_request: PullSynced,
    /// How many reviews were made now.
    pub reviews: usize,
    pub audit: Audit,
    /// Whether the remote has all that this clone recorded.
    pub shared: bool,
    /// Whether the forge has the comment.
    pub commented: bool,
    /// Whether the forge has the status.
    pub status_set: bool,
}

/// A failed audit is not an error. After an error the status is `error`, or else still `pending`.
pub fn check_pull(docket: &mut Docket, remote: Option<&str>, number: u64) -> Result<PullChecked> {
    let forge = Forge::open(docket, remote)?;
    let pull = wire::pull(&forge, number);
    let head = match &pull {
        Ok(pull) => Some(pull.head.clone()),
        Err(_) => wire::commit_id(listed_head(docket.repo()?, &forge.remote, number)),
    };
    let checked = pull.and_then(|pull| check(docket, &forge, pull));
    if let (Err(_), Some(head)) = (&checked, head) {
        // The first error is the one to tell.
        let _ = set_status(
            &forge,
            &head,
            "error",
            "The check could not finish. Its job's log says why.",
        );
    }
    checked
}

fn check(docket: &Docket, forge: &Forge, mut pull: Pull) -> Result<PullChecked> {
    // An earlier success must not outlast a run that is killed.
    let pending = set_status(forge, &pull.head, "pending", "Checking")?;
    let mut checked = judge(docket, forge, &mut pull)?;
    let mut texts = HashMap::new();
    for id in comment::quoted_findings(&checked.audit) {
        let review = docket.read(|snapshot| Ok(snapshot.review_of_finding(id)?))?;
        texts.extend(
            review
                .and_then(|it| it.finding(id).cloned())
                .map(|it| (id, it)),
        );
    }
    let body = comment::body(&checked.audit, &pull.head, &texts, checked.shared);
    let creator = pending
        .ok()
        .and_then(|it| it["creator"]["login"].as_str().map(str::to_owned));
    let is_done = |what: &str, answer: Answer<Value>| {
        answer
            .map_err(|it| docket.warn(&format!("{what}: {}", it.why)))
            .is_ok()
    };
    checked.commented = is_done(
        "no comment was posted",
        keep_comment(forge, pull.number, creator, &body)?,
    );
    let state = if checked.ok { "success" } else { "failure" };
    checked.status_set = is_done(
        "no status was set",
        set_status(forge, &pull.head, state, &comment::verdict(&checked.audit))?,
    );
    Ok(checked)
}

fn judge(docket: &Docket, forge: &Forge, pull: &mut Pull) -> Result<PullChecked> {
    let repo = docket.repo()?;
    let remote = repo
        .config()?
        .get("docket.remote")
        .is_none()
        .then(|| forge.remote.clone());
    let sync = |push| {
        docket.sync(&SyncOptions {
            remote: remote.clone(),
            push,
            pack: None,
        })
    };
    let fetched = sync(Push::Nothing)?;
    if let Some(problem) = fetched.refused.iter().chain(&fetched.rolled_back).next() {
        return Err(Error::refused(format!(
            "the remote's chain {} may be hiding events: {}",
            problem.origin, problem.detail
        ))
        .with_hint("`docket sync` says how to mend it"));
    }
    read_conversation(docket, forge, pull)?;
    let mut branch = Branch::fetch(repo, &forge.remote, pull)?;
    let policy = InForce::read(repo, &branch.into)?;
    let pull_request = record(docket, pull, &mut branch, &policy)?;
    let sign_own = || match policy.signers {
        Some(_) => sign(
            docket,
            &docket.store.with_writer(|writer| Ok(writer.own_seqs()?))?,
        ),
        None => Ok(0),
    };
    let request = Request {
        reviewer: None,
        selection: Selection::Unreviewed,
        into: Some(&branch.into),
        jobs: None,
    };
    let reviewed = sign_own().and_then(|_| review_landed(docket, &branch.commits, request, |_| ()));
    // A job's clone goes with the job, so what it has recorded is shared even if reviewing failed.
    let (signed, pushed) = (sign_own(), sync(Push::Own));
    if let Err(error) = &pushed {
        docket.warn(&format!(
            "the log was not shared, so what this run recorded is only in this clone: {error}"
        ));
    }
    let (reviews, _) = (reviewed?.reviews.len(), signed?);
    policy
        .file
        .lacks_key(repo.config()?)
        .iter()
        .for_each(|it| docket.warn(it));
    let options = AuditOptions {
        into: Some(branch.into.clone()),
        ..AuditOptions::default()
    };
    let audit = docket.audit(&[&pull.head], &options)?;
    Ok(PullChecked {
        ok: audit.ok,
        pull_request,
        reviews,
        audit,
        shared: pushed.is_ok_and(|it| it.ok),
        commented: false,
        status_set: false,
    })
}

fn set_status(forge: &Forge, head: &str, state: &str, description: &str) -> Result<Answer<Value>> {
    let status = json!({ "context": "docket", "state": state, "description": description });
    // Only the latest status of a context shows, so a second copy does no harm.
    forge.call(
        "POST",
        &format!("statuses/{head}"),
        Some(&status),
        Repeat::Harmless,
    )
}

/// Edits the token's own comment, or posts the first. `login` is the token's, if that is known.
fn keep_comment(
    forge: &Forge,
    number: u64,
    login: Option<String>,
    body: &str,
) -> Result<Answer<Value>> {
    let login = login.map_or_else(|| own_login(forge), |it| Ok(Ok(it)))?;
    let (login, remarks) = match (login, wire::remarks(forge, number)?) {
        (Ok(login), Ok(remarks)) => (login, remarks),
        (Err(refusal), _) | (_, Err(refusal)) => return Ok(Err(refusal)),
    };
    let content = json!({ "body": body });
    match remarks
        .iter()
        .find(|it| it.body.starts_with(MARKER) && it.by.is_called(&login))
    {
        Some(own) if own.body.trim() == body.trim() => Ok(Ok(Value::Null)),
        Some(own) => forge.call(
            "PATCH",
            &format!("issues/comments/{}", own.id),
            Some(&content),
            Repeat::Harmless,
        ),
        None => forge.call(
            "POST",
            &format!("issues/{number}/comments"),
            Some(&content),
            Repeat::Never,
        ),
    }
}

fn own_login(forge: &Forge) -> Result<Answer<String>> {
    let user = match forge.get::<Value>("/user")? {
        // An app's token, as in GitHub Actions, is no user's.
        Err(_) if forge.kind == Kind::Github => forge
            .query(&json!({ "query": "query { viewer { login } }" }))?
            .map(|it| it["viewer"].clone()),
        user => user,
    };
    Ok(user.map(|it| it["login"].as_str().unwrap_or_default().to_owned()))
}
