//! What a store remembers of one remote. Losing it costs a full reading, and forgets any rollback.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use docket_events::Digest;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::sharing::remote::{CheckedChain, Mirrored, Remote};
use crate::{Docket, Error, Result};

#[derive(Default, Serialize, Deserialize)]
pub struct RemoteState {
    /// The chains there that agree with this store's.
    pub chains: BTreeMap<Uuid, CheckedChain>,
    /// The greatest length that each chain has had there.
    pub longest: BTreeMap<Uuid, u64>,
    pub mirrored: Mirrored,
}

impl RemoteState {
    pub fn load(docket: &Docket, remote: &dyn Remote) -> Self {
        let bytes = fs::read(path(docket, remote)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn save(&self, docket: &Docket, remote: &dyn Remote) -> Result<()> {
        let path = path(docket, remote);
        let save = || -> std::io::Result<()> {
            let (draft, bytes) = (path.with_extension("new"), serde_json::to_vec(self)?);
            if fs::read(&path).is_ok_and(|held| held == bytes) {
                return Ok(());
            }
            fs::create_dir_all(docket.store.dir().join("remotes"))?;
            fs::write(&draft, bytes)?;
            fs::rename(draft, &path)
        };
        save().map_err(|error| Error::unwritable(&path, error))
    }

    pub fn note(&mut self, origin: Uuid, seen: CheckedChain) {
        let longest = self.longest.entry(origin).or_default();
        *longest = seen.tip.seq.max(*longest);
        self.chains.insert(origin, seen);
    }

    pub fn length(&self, origin: Uuid) -> u64 {
        self.chains.get(&origin).map_or(0, |seen| seen.tip.seq)
    }
}

fn path(docket: &Docket, remote: &dyn Remote) -> PathBuf {
    let name = format!("remotes/{:.16}", Digest::of(remote.address()));
    docket.store.dir().join(name)
}
