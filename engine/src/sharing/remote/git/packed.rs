//! Finished chains, kept under one ref.
//!
//! Packing rewrites no event. A chain's last commit becomes a parent of a commit on that ref, which
//! only moves forward. Only then is the chain's own ref deleted, and only if it has not moved.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::{FILE, GitRemote, Update, read};
use crate::git::Objects;
use crate::sharing::remote::CheckedChain;
use crate::{Error, ErrorKind, Result};

/// A server reads a folder's own refs before its subfolders. So whoever finds a chain's ref gone
/// finds it packed.
pub const PACKED: &str = "packed/chains";
const LIST: &str = "chains";
const CHAINS_PER_COMMIT: usize = 250;
/// A fetch tells the server of its newest commits first, and may stop there. Unless the last
/// packing is among them, every packed chain is sent again.
const POSTDATED_SECONDS: i64 = 90 * 86_400;

/// The place of a false chain, which releases that know nothing of packing refuse.
pub const NOTICE_ORIGIN: Uuid = Uuid::nil();
/// They quote a string that they find in place of a number.
const NOTICE: &[u8] =
    b"{\"seq\":\"This remote has packed chains, which this release cannot fetch. \
                        Upgrade docket, and do not set this notice aside.\"}\n";

/// The packed copies of each chain.
pub fn list(objects: &Objects, tip: &str) -> Result<BTreeMap<Uuid, Vec<String>>> {
    let (mut chains, mut next) = (BTreeMap::<_, Vec<_>>::new(), Some(tip.to_owned()));
    while let Some(id) = next {
        let commit = read::commit(objects, &id)?;
        let parents: Vec<&str> = commit.parents.iter().map(|it| &**it).collect();
        let listed = match read::file(objects, &id, LIST) {
            Err(why) if why.kind() == ErrorKind::Refused => None,
            file => parse(&String::from_utf8_lossy(&file?), &parents),
        };
        let (earlier, origins) = listed.ok_or_else(|| {
            Error::refused(format!(
                "the packed chains that commit {id} lists cannot be read; \
                 if a later release packed them, upgrade docket"
            ))
        })?;
        for (origin, copy) in origins {
            chains.entry(origin).or_default().push(copy);
        }
        next = earlier;
    }
    Ok(chains)
}

type Entry = (Uuid, String);

/// The commit before this one, if any, and the chains that its other parents end.
pub(crate) fn parse(list: &str, parents: &[&str]) -> Option<(Option<String>, Vec<Entry>)> {
    let (earlier, ends) = parents.split_at(parents.len().checked_sub(list.lines().count())?);
    let entry = |(line, end): (&str, &&str)| {
        let origin = super::origin(line.strip_suffix(end)?.strip_suffix(' ')?)?;
        Some((origin, end.to_string()))
    };
    let entries = list.lines().zip(ends).map(entry).collect::<Option<_>>()?;
    (earlier.len() <= 1).then(|| (earlier.first().map(|id| id.to_string()), entries))
}

impl GitRemote<'_> {
    /// Whether the copy that ends at `commit` is one that this sync should pack.
    pub(super) fn is_finished(&self, commit: &str) -> Result<bool> {
        let Some(before) = self.pack_before.filter(|_| self.unreadable.is_none()) else {
            return Ok(false);
        };
        match read::last_event(&self.objects, commit) {
            Err(why) if why.kind() == ErrorKind::Refused => Ok(false),
            last => Ok(last?.at <= before),
        }
    }

    /// Packs the finished chains that have a ref, if they are as they were `checked`.
    pub(super) fn pack_refs(&mut self, checked: &BTreeMap<Uuid, CheckedChain>) -> Result<()> {
        let (mut entries, mut deletions) = (Vec::new(), Vec::new());
        for (&origin, own) in &self.refs {
            let Some(chain) = checked
                .get(&origin)
                .filter(|it| it.mark == self.mark(origin))
            else {
                continue;
            };
            let longest = read::longest(&self.objects, &chain.mark)?;
            if self.is_finished(longest)? {
                let is_packed = self.packed.get(&origin).is_some_and(|it| it.contains(own));
                entries.extend((longest == own && !is_packed).then(|| (origin, own.clone())));
                deletions.push(Update::new(origin, "").replacing(Some(own)));
            }
        }
        self.add_to_pack(entries)?;
        let _task = self.docket.task("packing", None);
        self.push(&deletions)?;
        self.packed_now += deletions.len();
        Ok(())
    }

    pub(super) fn add_to_pack(&mut self, entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() && self.pack_tip.is_none() {
            return Ok(());
        }
        // Every release must be told before any chain is out of its sight.
        self.post_notice()?;
        if entries.is_empty() {
            return Ok(());
        }
        let mut ends = self.commit(|script| {
            script.begin(self.pack_tip.as_deref())?;
            // Git walks newest first, and slowly once thousands of commits wait their turn.
            // With the oldest date, each list waits until the chains of the last are done.
            let now = std::mem::take(&mut script.date);
            for entries in entries.chunks(CHAINS_PER_COMMIT) {
                let list: String = entries
                    .iter()
                    .map(|(origin, end)| format!("{origin} {end}\n"))
                    .collect();
                let ends: Vec<_> = entries.iter().map(|(_, end)| end.as_str()).collect();
                script.commit("Pack finished chains", (LIST, list.as_bytes()), &ends)?;
            }
            script.date = now + POSTDATED_SECONDS;
            script.commit("End a packing", (LIST, b""), &[])?;
            script.end()
        })?;
        let tip = ends.pop().ok_or_else(|| Error::bug("git made no commit"))?;
        self.push(&[Update::new(PACKED, &tip)])?;
        self.pack_tip = Some(tip);
        for (origin, end) in entries {
            self.packed.entry(origin).or_default().push(end);
        }
        Ok(())
    }

    pub(super) fn post_notice(&mut self) -> Result<()> {
        let is_notice =
            |id: &String| read::file(&self.objects, id, FILE).is_ok_and(|it| it == NOTICE);
        if self.notice.as_ref().is_some_and(is_notice) {
            return Ok(());
        }
        let mut ends = self.commit(|script| {
            script.commit("Tell older releases to upgrade", (FILE, NOTICE), &[])?;
            script.end()
        })?;
        let id = ends.pop().ok_or_else(|| Error::bug("git made no commit"))?;
        self.push(&[Update::new(NOTICE_ORIGIN, &id).replacing(self.notice.as_ref())])?;
        self.notice = Some(id);
        Ok(())
    }
}
