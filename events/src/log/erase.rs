//! Takes secrets out of the store's files.

use std::fs;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::error::At;
use super::{LogError, Secrets, disk};

const APPLIED: &str = "redacted";

/// The secrets that are gone from the whole store. Losing the file costs only a new search.
pub(super) fn applied(store: &Path) -> Result<Secrets, LogError> {
    let path = store.join(APPLIED);
    let bytes = disk::if_present(fs::read(&path)).at(&path)?;
    let secrets = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    Ok(secrets.unwrap_or_default())
}

pub(super) fn set_applied(store: &Path, secrets: &Secrets) -> Result<(), LogError> {
    let path = store.join(APPLIED);
    let bytes = serde_json::to_vec(secrets).map_err(io::Error::from);
    fs::write(&path, bytes.at(&path)?).at(&path)?;
    disk::sync(&path)
}

/// Overwrites the secrets in every file under `dir`, for volumes that sled may not be able to read.
pub(super) fn overwrite_secrets(dir: &Path, secrets: &Secrets) -> Result<(), LogError> {
    for name in disk::names(dir)? {
        let path = dir.join(name);
        let kind = path.symlink_metadata().at(&path)?.file_type();
        if kind.is_dir() {
            overwrite_secrets(&path, secrets)?;
        } else if kind.is_file() {
            let overwrite = || {
                let file = fs::File::options().write(true).open(&path)?;
                for span in secrets.find(&fs::read(&path)?) {
                    file.write_all_at(&vec![b'*'; span.len()], span.start as u64)?;
                }
                file.sync_data()
            };
            overwrite().at(&path)?;
        }
    }
    Ok(())
}
