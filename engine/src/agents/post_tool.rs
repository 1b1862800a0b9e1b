//! Records what landed, for an agent whose shell runs no git hooks.

use docket_events::{Digest, Rewrite};

use crate::audit::rewrites::MadeFrom;
use crate::gate::decide::Allowed;
use crate::gate::{Ticket, record_landing};
use crate::{Docket, Result};

const REFLOG_ENTRIES_MAX: u32 = 200;

/// Records each commit that `line` has made since the pre-tool hook let it through.
pub fn record(docket: &Docket, line: &str) -> Result<()> {
    let (repo, line) = (docket.repo()?, Digest::of(line));
    let mut tickets = Ticket::all(repo);
    tickets.retain(|ticket| ticket.line == line);
    tickets.iter().for_each(Ticket::discard);
    let (Some(latest), Some(head)) = (tickets.first(), repo.head()?) else {
        return Ok(());
    };
    let mut entries = repo.reflog(REFLOG_ENTRIES_MAX)?;
    if entries.is_empty() {
        entries.push((head, "commit".to_owned()));
    }
    let is_new = |(id, _): &&(_, _)| latest.head.as_ref() != Some(id);
    let new = entries.iter().take_while(is_new).count();
    for (index, (id, action)) in entries.iter().enumerate().take(new).rev() {
        // One that is on record was made beside this command, by someone whose hooks ran.
        let has_landed = || docket.read(|snapshot| Ok(snapshot.commit(id)?.landing().is_some()));
        if !action.starts_with("commit") || has_landed()? {
            continue;
        }
        let commit = repo.objects.require_commit(id)?;
        let delta = repo.delta(&commit)?;
        let diff = delta.change.diff;
        let ticket = tickets.iter().find(|ticket| ticket.diff == Some(diff));
        let allowed = (ticket.and_then(|it| it.review)).map(|review| Allowed { review, diff });
        let amended = (entries.get(index + 1)).filter(|_| action.starts_with("commit (amend)"));
        let claim = amended.map(|(old, _)| MadeFrom(Rewrite::Amend, vec![old.clone()]));
        record_landing(docket, (&commit, delta), allowed, claim)?;
    }
    Ok(())
}
