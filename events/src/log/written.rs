//! `written/`: which events this store wrote itself, under its present origin or an earlier one.
//!
//! Each origin has a file. It is empty until an import extends that chain, and then holds the
//! last `seq` that was written here, so that the store never signs what someone else added.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use uuid::Uuid;

use super::error::At;
use super::{LogError, Tip, disk};

/// The last `seq` that was written here, of each chain in `tips` that has one.
pub(super) fn read(
    store: &Path,
    tips: &BTreeMap<Uuid, Tip>,
) -> Result<BTreeMap<Uuid, u64>, LogError> {
    let (dir, mut written) = (store.join("written"), BTreeMap::new());
    for name in disk::names(&dir)? {
        if let Some((origin, tip)) = name.parse().ok().and_then(|id| tips.get_key_value(&id)) {
            let path = dir.join(name);
            let last = match fs::read_to_string(&path).at(&path)?.trim() {
                "" => tip.seq,
                last => last.parse().unwrap_or(0).min(tip.seq),
            };
            written.extend((last > 0).then_some((*origin, last)));
        }
    }
    Ok(written)
}

/// Notes, durably, that the store is about to write as `origin`.
pub(super) fn begin(store: &Path, origin: Uuid) -> Result<(), LogError> {
    let dir = store.join("written");
    let path = dir.join(origin.to_string());
    if path.try_exists().at(&path)? {
        return Ok(());
    }
    fs::create_dir_all(&dir).at(&dir)?;
    fs::write(&path, "").at(&path)?;
    disk::sync(&dir)?;
    disk::sync(store)
}

/// Notes, durably, where the store's own part ends in each chain that an import is extending.
pub(super) fn end(
    store: &Path,
    before: &BTreeMap<Uuid, Tip>,
    after: &BTreeMap<Uuid, Tip>,
) -> Result<(), LogError> {
    let dir = store.join("written");
    for name in disk::names(&dir)? {
        let (path, origin) = (dir.join(&name), name.parse().unwrap_or_default());
        let last = before.get(&origin);
        if last != after.get(&origin) && path.metadata().at(&path)?.len() == 0 {
            fs::write(&path, last.map_or(0, |tip| tip.seq).to_string()).at(&path)?;
            disk::sync(&path)?;
        }
    }
    Ok(())
}
