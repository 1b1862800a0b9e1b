//! Replaces a file in one step, so that nobody runs or reads half of it, even on a full disk.

use std::fs::{self, Permissions};
use std::io;
use std::path::Path;

pub fn replace_file(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    // Closed before it is renamed: a file that is open for writing cannot be run.
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?.into_temp_path();
    fs::write(&draft, bytes)?;
    fs::set_permissions(&draft, permissions)?;
    draft.persist(path).map_err(|failed| failed.error)
}
