//! A git remote. Each chain is a line of commits at `refs/docket/<origin>`, and each commit's one
//! file holds the events that come next.

pub(crate) mod address;
mod network;
pub(crate) mod packed;
mod read;
mod write;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, Utc};
use docket_events::Digest;
use docket_events::log::Redactions;
use docket_projections::Snapshot;
use uuid::Uuid;

pub use address::{Address, without_user};
pub use network::end_family;

use super::{CheckedChain, Mirrored, Remote, Unsent};
use crate::git::{Git, Objects, Repo};
use crate::text::mask;
use crate::{Docket, Error, ErrorKind, Result};
use address::with_settings;
use network::Outcome;
use packed::{NOTICE_ORIGIN, PACKED};

const FILE: &str = "events.jsonl";
const SETTINGS: [(&str, &str); 7] = [
    // Events share too little for deltas to repay their search.
    ("pack.window", "0"),
    ("pack.compression", "1"),
    // A large pack need not be mapped whole.
    ("core.packedGitWindowSize", "16m"),
    ("core.packedGitLimit", "64m"),
    ("fetch.unpackLimit", "16"),
    ("fetch.writeCommitGraph", "false"),
    ("fetch.pruneTags", "false"),
];
/// As many as fit on a command line, with room to spare.
const REFS_PER_PUSH: usize = 1000;
/// A sync that pushes suggests packing once a remote has more refs than this.
const REFS_MANY: usize = 5000;

pub struct GitRemote<'a> {
    docket: &'a Docket,
    repo: &'a Repo,
    git: Git,
    objects: Objects,
    place: Address,
    name: String,
    address: String,
    /// Where its refs are mirrored, so that a fetch brings only what is new.
    namespace: String,
    patience: Duration,
    /// Chains with no later event are to be packed.
    pack_before: Option<DateTime<Utc>>,
    /// The commit at each chain's own ref.
    refs: BTreeMap<Uuid, String>,
    packed: BTreeMap<Uuid, Vec<String>>,
    pack_tip: Option<String>,
    /// Why the packed chains cannot be listed.
    unreadable: Option<String>,
    notice: Option<String>,
    packed_now: usize,
    rejections: u32,
    was_rejected: bool,
}

/// A change to one of the remote's refs.
struct Update {
    name: String,
    /// Empty to delete the ref.
    commit: String,
    /// What the ref must be at, if it is not simply to move forward.
    replaced: Option<String>,
}

impl Update {
    fn new(name: impl Display, commit: &str) -> Self {
        Self {
            name: format!("refs/docket/{name}"),
            commit: commit.to_owned(),
            replaced: None,
        }
    }

    fn replacing(mut self, commit: Option<&String>) -> Self {
        self.replaced = commit.cloned();
        self
    }
}

impl<'a> GitRemote<'a> {
    pub fn new(
        docket: &'a Docket,
        place: Address,
        patience: Duration,
        pack_before: Option<DateTime<Utc>>,
    ) -> Result<Self> {
        let repo = docket.repo()?;
        let own = place.settings.iter().map(|(key, value)| (&**key, &**value));
        let git = with_settings(&repo.git, &Vec::from_iter(SETTINGS.into_iter().chain(own)));
        let address = without_user(&place.url);
        Ok(Self {
            docket,
            repo,
            objects: Objects::new(git.clone()),
            git,
            name: without_user(&place.name),
            place,
            namespace: format!("refs/docket-remotes/{:.16}", Digest::of(&address)),
            address,
            patience,
            pack_before,
            refs: BTreeMap::new(),
            packed: BTreeMap::new(),
            pack_tip: None,
            unreadable: None,
            notice: None,
            packed_now: 0,
            rejections: 0,
            was_rejected: false,
        })
    }

    /// Runs git on the remote, whose URL may hold a password that git would repeat.
    fn run_on_remote(&self, command: &str, args: &[String], hint: &str) -> Result<()> {
        let words = command.split(' ').chain([&*self.place.argument]);
        let words: Vec<_> = words.chain(args.iter().map(String::as_str)).collect();
        let verb = words.first().copied().unwrap_or_default();
        match network::run(self.git.command(&words), self.patience) {
            Ok(Outcome::Done) => Ok(()),
            Ok(Outcome::Failed(complaint)) => {
                let complaint = mask(&complaint.replace(&self.place.name, &self.name)).into_owned();
                Err(Error::input(format!("git {verb} failed: {complaint}")).with_hint(hint))
            }
            Ok(Outcome::Silent) => {
                let (name, seconds) = (&self.name, self.patience.as_secs());
                Err(Error::input(format!(
                    "{name} stopped answering: git {verb} heard nothing for {seconds} s"
                ))
                .with_hint(
                    "sync again later, or allow more seconds with `git config docket.syncTimeout`",
                ))
            }
            Err(error) => Err(Error::caused_by(error).at(format!("git {verb}"))),
        }
    }

    fn push(&mut self, updates: &[Update]) -> Result<()> {
        // Without --no-verify, a hook that syncs on push would be run by its own push.
        const PUSH: &str = "push --quiet --progress --no-verify --no-follow-tags --no-signed --recurse-submodules=no";
        let hint = match self.pack_before {
            Some(_) => {
                "no event is lost; packing needs the right to push and delete refs under refs/docket/"
            }
            None => {
                "what was fetched is stored; with read-only access, use `docket sync --no-push`"
            }
        };
        let says = |pushed: &Result<()>, words| {
            pushed
                .as_ref()
                .is_err_and(|it| it.to_string().contains(words))
        };
        for updates in updates.chunks(REFS_PER_PUSH) {
            let mut args = Vec::new();
            for Update {
                name,
                commit,
                replaced,
            } in updates
            {
                args.extend(
                    replaced
                        .as_ref()
                        .map(|old| format!("--force-with-lease={name}:{old}")),
                );
                args.push(format!("{commit}:{name}"));
            }
            // A server may rewrite its whole list of refs for each deletion, unless they come as one.
            let is_atomic = updates.iter().all(|update| update.commit.is_empty());
            let atomic = if is_atomic { " --atomic" } else { "" };
            let mut pushed = self.run_on_remote(&format!("{PUSH}{atomic}"), &args, hint);
            if is_atomic && says(&pushed, "atomic") {
                pushed = self.run_on_remote(PUSH, &args, hint);
            }
            // Another clone may have moved the same ref just now.
            self.was_rejected = says(&pushed, "refs/docket/");
            pushed?;
        }
        Ok(())
    }

    fn mark(&self, origin: Uuid) -> String {
        let packed = self.packed.get(&origin).into_iter().flatten();
        read::mark(packed.chain(self.refs.get(&origin)))
    }
}

impl Remote for GitRemote<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn address(&self) -> &str {
        &self.address
    }

    fn chains(&mut self) -> Result<BTreeMap<Uuid, String>> {
        clear_stale_locks(&self.repo.common_dir.join(&self.namespace));
        let fetch = "fetch --quiet --prune --no-tags --no-filter --no-write-fetch-head \
                     --no-auto-maintenance --no-recurse-submodules --no-show-forced-updates --refmap=";
        let refspec = format!("+refs/docket/*:{}/*", self.namespace);
        self.run_on_remote(fetch, &[refspec], "check that `git fetch` can reach it")?;
        let format = "--format=%(refname:lstrip=3) %(objectname)";
        let listing = self.git.text(&["for-each-ref", format, &self.namespace])?;
        let refs = || listing.lines().filter_map(|line| line.split_once(' '));
        self.refs =
            (refs().filter_map(|(name, id)| Some((origin(name)?, id.to_owned())))).collect();
        self.notice = self.refs.remove(&NOTICE_ORIGIN);
        self.pack_tip = refs().find_map(|(name, id)| (name == PACKED).then(|| id.to_owned()));
        let packed = (self.pack_tip.as_ref()).map(|tip| packed::list(&self.objects, tip));
        (self.packed, self.unreadable) = match packed.transpose() {
            Err(why) if why.kind() == ErrorKind::Refused => {
                (BTreeMap::new(), Some(why.to_string()))
            }
            packed => (packed?.unwrap_or_default(), None),
        };
        let origins = self.packed.keys().chain(self.refs.keys());
        let mut marks: BTreeMap<_, _> = origins.map(|&it| (it, self.mark(it))).collect();
        // It is refused as one chain would be, so that those with a ref still sync.
        marks.extend(
            self.unreadable
                .as_ref()
                .map(|_| (NOTICE_ORIGIN, PACKED.to_owned())),
        );
        Ok(marks)
    }

    fn continues(&mut self, mark: &str, seen: &CheckedChain) -> Result<bool> {
        match read::continues(&self.objects, mark, seen) {
            Err(why) if why.kind() == ErrorKind::Refused => Ok(false),
            continues => continues,
        }
    }

    fn read(
        &mut self,
        origin: Uuid,
        mark: &str,
        after: Option<&CheckedChain>,
        each: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        match self.unreadable.as_ref().filter(|_| origin == NOTICE_ORIGIN) {
            Some(why) => Err(Error::refused(why)),
            None => read::read(&self.objects, mark, after.map_or("", |it| &it.mark), each),
        }
    }

    fn send(
        &mut self,
        snapshot: &Snapshot,
        unsent: &[Unsent],
    ) -> Result<Vec<(Uuid, CheckedChain)>> {
        let positions = snapshot.chain_positions(unsent.iter().map(|it| (it.origin, it.seqs())))?;
        let mut lines = Vec::new();
        let ends = self.commit(|script| {
            for (chain, positions) in unsent.iter().zip(&positions) {
                let parent =
                    (chain.after.as_ref()).map(|it| read::longest(&self.objects, &it.mark));
                let parent = parent.transpose()?;
                script.begin(parent)?;
                lines.push((
                    chain.origin,
                    parent,
                    script.events(snapshot, chain.origin, positions)?,
                ));
                script.end()?;
            }
            Ok(())
        })?;
        let (mut updates, mut finished) = (Vec::new(), Vec::new());
        for (&(origin, parent, _), end) in lines.iter().zip(ends) {
            let own = self.refs.get(&origin);
            if own.is_none() && self.is_finished(&end)? {
                finished.push((origin, end));
                continue;
            }
            // The ref may hold a shorter copy of a packed chain.
            updates.push(
                Update::new(origin, &end).replacing(own.filter(|it| Some(it.as_str()) != parent)),
            );
            self.refs.insert(origin, end);
        }
        self.push(&updates)?;
        if let count @ 1.. = finished.len() {
            self.add_to_pack(finished)?;
            self.packed_now += count;
        }
        let sent = |(origin, _, tip)| {
            (
                origin,
                CheckedChain {
                    mark: self.mark(origin),
                    tip,
                },
            )
        };
        Ok(lines.into_iter().map(sent).collect())
    }

    fn pack(&mut self, checked: &BTreeMap<Uuid, CheckedChain>) -> Result<usize> {
        if self.pack_before.is_some() {
            self.pack_refs(checked)?;
        } else if self.refs.len() > REFS_MANY {
            let (name, count) = (&self.name, self.refs.len());
            (self.docket).warn(&format!("{name} has a ref for each of {count} chains; `docket sync --pack` makes syncs quicker"));
        }
        Ok(self.packed_now)
    }

    fn mirror(&mut self, _: &Snapshot, _: &Redactions, from: Mirrored) -> Result<Mirrored> {
        // An older release tells its user how to remove the notice.
        if self.pack_tip.is_some()
            && let Err(error) = self.post_notice()
        {
            (self.docket).warn(&format!(
                "older releases are not told that they miss the packed chains: {error}"
            ));
        }
        Ok(from)
    }

    fn may_retry(&mut self) -> bool {
        self.rejections += 1;
        std::mem::take(&mut self.was_rejected) && self.rejections < 3
    }

    fn how_to_set_aside(&self, origin: Uuid, _: &str) -> String {
        let (id, place) = match self.refs.get(&origin) {
            Some(id) => (id.as_str(), origin.to_string()),
            None => (
                self.pack_tip.as_deref().unwrap_or_default(),
                PACKED.to_owned(),
            ),
        };
        let name = shlex::try_quote(&self.name).unwrap_or_default();
        format!("git push --no-verify {name} {id}:refs/docket-set-aside/{id} :refs/docket/{place}")
    }
}

/// An origin has one spelling.
fn origin(name: &str) -> Option<Uuid> {
    (name.parse().ok()).filter(|origin: &Uuid| {
        origin.hyphenated().encode_lower(&mut Uuid::encode_buffer()) == name
    })
}

/// Only one sync runs at a time, so a lock on one of our refs was left by a killed one.
fn clear_stale_locks(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            clear_stale_locks(&path);
        } else if path.extension().is_some_and(|it| it == "lock") {
            let _ = fs::remove_file(path);
        }
    }
}
