//! Records what landed, for an agent whose shell runs no git hooks.

use docket_events::{Digest, Rewrite};

use crate::gate::landing::record_landing;
use crate::gate::ticket::Ticket;
use crate::{Docket, Result};

const REFLOG_ENTRIES_MAX: &str = "-200";

/// Records each commit that `line` has made since the door let it through.
pub fn record(docket: &Docket, line: &str) -> Result<()> {
    let (repo, line) = (docket.repo()?, Digest::of(line));
    let tickets: Vec<_> = Ticket::all(repo)
        .into_iter()
        .filter(|ticket| ticket.line == line)
        .collect();
    tickets.iter().for_each(Ticket::discard);
    let (Some(latest), Some(head)) = (tickets.first(), repo.objects.commit("HEAD")?) else {
        return Ok(());
    };
    let reflog = repo.git.text(&[
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        REFLOG_ENTRIES_MAX,
        "--format=%H %gs",
        "HEAD",
        "--",
    ])?;
    let mut entries: Vec<_> = reflog
        .lines()
        .filter_map(|entry| entry.split_once(' '))
        .collect();
    if entries.is_empty() {
        entries.push((&head.id, "commit"));
    }
    let new = entries
        .iter()
        .take_while(|(id, _)| latest.head.as_deref() != Some(id))
        .count();
    for (place, (id, action)) in entries.iter().enumerate().take(new).rev() {
        // One that is on record was made beside this command, by someone whose hooks ran.
        if !action.starts_with("commit")
            || !docket
                .read(|snapshot| Ok(snapshot.commit(id)?))?
                .landings
                .is_empty()
        {
            continue;
        }
        let commit = repo.objects.require_commit(id)?;
        let diff = repo.delta(&commit)?.change.diff;
        let passed = tickets
            .iter()
            .find(|ticket| ticket.diff == Some(diff))
            .and_then(|ticket| ticket.review);
        let amended = entries
            .get(place + 1)
            .filter(|_| action.starts_with("commit (amend)"));
        let claim = amended.map(|(old, _)| (Rewrite::Amend, vec![(*old).to_owned()]));
        record_landing(docket, &commit, passed.map(|review| (review, diff)), claim)?;
    }
    Ok(())
}
