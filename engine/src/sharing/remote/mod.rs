//! The places that chains are shared through.

pub(crate) mod git;
pub(crate) mod postgres;

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use docket_events::Digest;
use docket_events::log::{Redactions, Tip};
use docket_projections::Snapshot;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use git::end_family;

use crate::git::Config;
use crate::{Docket, Error, Result};

/// A remote's copy of a chain, as it was last checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedChain {
    /// The remote's own name for that state of the chain.
    pub mark: String,
    pub tip: Tip,
}

/// Events that a remote lacks: those of `origin` after `after`, as far as `last`.
pub struct Unsent {
    pub origin: Uuid,
    pub after: Option<CheckedChain>,
    pub last: u64,
}

impl Unsent {
    pub fn seqs(&self) -> std::ops::RangeInclusive<u64> {
        self.after.as_ref().map_or(0, |seen| seen.tip.seq) + 1..=self.last
    }
}

/// How far a hub's tables follow this store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mirrored {
    /// The last position whose reviews were uploaded.
    pub position: u64,
    /// Stands for the redactions that were applied there.
    pub redactions: Digest,
}

pub trait Remote {
    /// What to call it. It holds no password.
    fn name(&self) -> &str;

    /// What tells it from other remotes. It holds no password.
    fn address(&self) -> &str;

    /// Each chain that it has now, with a mark that changes whenever the chain does.
    fn chains(&mut self) -> Result<BTreeMap<Uuid, String>>;

    /// Whether the chain at `mark` can be read on from where it was `seen`.
    fn continues(&mut self, mark: &str, seen: &CheckedChain) -> Result<bool>;

    /// Passes on a chain in pieces of whole lines. A refusal condemns only this chain.
    fn read(
        &mut self,
        origin: Uuid,
        mark: &str,
        after: Option<&CheckedChain>,
        each: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()>;

    /// Lets go of the state that [`Remote::chains`] described.
    fn end_reading(&mut self) -> Result<()> {
        Ok(())
    }

    /// Extends chains, and returns where each now ends.
    fn send(&mut self, snapshot: &Snapshot, unsent: &[Unsent])
    -> Result<Vec<(Uuid, CheckedChain)>>;

    /// Packs the finished chains among those `checked`, if it was opened to. Returns how many.
    fn pack(&mut self, _checked: &BTreeMap<Uuid, CheckedChain>) -> Result<usize> {
        Ok(0)
    }

    /// Brings whatever it keeps beside the chains up to date.
    fn mirror(&mut self, _: &Snapshot, _: &Redactions, from: Mirrored) -> Result<Mirrored> {
        Ok(from)
    }

    /// After a failure, waits if need be and says whether another try may succeed.
    fn may_retry(&mut self) -> bool;

    /// How to set its copy of a chain aside, so that a sound one can take its place.
    fn how_to_set_aside(&self, origin: Uuid, mark: &str) -> String;
}

/// The places that one remote stands for.
pub struct Remotes<'a> {
    /// What the user called it, without any password.
    pub name: String,
    pub fetched_from: Box<dyn Remote + 'a>,
    /// Empty if it is pushed to only where it is fetched from.
    pub pushed_to: Vec<Box<dyn Remote + 'a>>,
}

/// The remote that the user typed, or else the default one. Chains with no event after
/// `pack_before` are to be packed there.
pub fn open<'a>(
    docket: &'a Docket,
    typed: Option<&str>,
    pack_before: Option<DateTime<Utc>>,
) -> Result<Remotes<'a>> {
    let (_, config) = docket.git_and_config()?;
    let name = typed.unwrap_or_else(|| default_name(&config)).trim();
    let scheme = name
        .split_once("://")
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    if let Some("postgres" | "postgresql") = scheme.as_deref() {
        if pack_before.is_some() {
            return Err(Error::input("only a git remote needs packing"));
        }
        let hub = postgres::Hub::new(docket, name, &config)?;
        return Ok(Remotes {
            name: hub.name().to_owned(),
            fetched_from: Box::new(hub),
            pushed_to: Vec::new(),
        });
    }
    if name.is_empty() || name.starts_with('-') || name.contains("password=") {
        return Err(Error::input("that is not a remote")
            .with_hint("give a git remote's name or URL, or a postgres:// URL"));
    }
    let url = config.get(&format!("remote.{name}.url"));
    if url.is_none() && typed.is_none() && config.get("docket.remote").is_none() {
        return Err(Error::input("there is no remote named origin").with_hint(
            "name one: `docket sync REMOTE`, or once and for all, `git config docket.remote REMOTE`",
        ));
    }
    let patience = patience(&config)?;
    let open = |place| -> Result<Box<dyn Remote + 'a>> {
        Ok(Box::new(git::GitRemote::new(
            docket,
            place,
            patience,
            pack_before,
        )?))
    };
    let (fetched_from, pushed_to) = git::Address::all(&docket.repo()?.git, &config, name)?;
    Ok(Remotes {
        name: git::without_user(name),
        fetched_from: open(fetched_from)?,
        pushed_to: pushed_to.into_iter().map(open).collect::<Result<_>>()?,
    })
}

/// How long a server may stay silent.
fn patience(config: &Config) -> Result<Duration> {
    let seconds = config.get("docket.syncTimeout").unwrap_or("60").trim();
    let seconds = seconds.parse().ok().filter(|it| (1..=3600).contains(it));
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| Error::input("docket.syncTimeout must be from 1 to 3600 seconds"))
}

pub fn default_name(config: &Config) -> &str {
    config.get("docket.remote").unwrap_or("origin")
}
