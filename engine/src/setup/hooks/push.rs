//! The optional pre-push hook, which syncs and can never stop a push.

use std::fs;
use std::path::Path;

use super::folder::{Folder, is_there, own_text};
use super::write_executable;
use crate::git::Repo;
use crate::{Error, Result};

const NAME: &str = "pre-push";
/// It names no path of one machine and leaves git's list of refs unread, so any hook can hold it.
const CALL: &str = "\"$(git rev-parse --git-common-dir)/docket-install/docket\" hook pre-push \"$1\" </dev/null || true";

fn script() -> String {
    format!(
        "#!/bin/sh\n# Written by `docket init --sync-on-push`; `docket uninstall` takes it out.\n{CALL}\n"
    )
}

/// Writes the hook, or fails with the line to add to one that is not Docket's to change.
pub fn install(repo: &Repo) -> Result<()> {
    let folder = Folder::active(repo)?;
    let hook = folder.path.join(NAME);
    if fs::read_to_string(&hook).is_ok_and(|text| text.contains("hook pre-push")) {
        return Ok(());
    }
    if is_there(&hook) || !folder.is_private {
        return Err(Error::refused(format!(
            "the gate is running, but {} is not Docket's to write",
            hook.display()
        ))
        .with_hint(format!(
            "to sync on push, add this line to your pre-push hook:\n  {CALL}"
        )));
    }
    write_executable(&hook, script().as_bytes())
}

/// Removes the hook if it is just as Docket wrote it, and says whether it did.
pub(super) fn uninstall(folder: &Path) -> bool {
    let hook = folder.join(NAME);
    own_text(&hook) == script().as_bytes() && fs::remove_file(hook).is_ok()
}
