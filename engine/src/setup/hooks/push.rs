//! The optional pre-push hook, which may gate the push, sync the log, or both.

use std::fs;
use std::path::Path;

use super::calls::{begins_with, calls, ends_before};
use super::folder::{Folder, is_there, own_text, text};
use super::{managers, write_executable};
use crate::git::{Repo, is_executable};
use crate::{Error, Result};

const NAME: &str = "pre-push";

/// One thing that the hook does. Its lines name no path of one machine, so any hook can hold them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    Gate,
    Sync,
}

impl Duty {
    fn subcommand(self) -> &'static str {
        match self {
            Self::Gate => "gate-push",
            Self::Sync => "pre-push",
        }
    }

    /// Each leaves git's list of refs for the lines after it.
    fn lines(self) -> String {
        let call = format!(
            "\"$(git rev-parse --git-common-dir)/docket-install/docket\" hook {} \"$1\"",
            self.subcommand()
        );
        match self {
            Self::Gate => format!(
                "refs=$(cat); printf '%s\\n' \"$refs\" | {call} || exit\nexec <<EOF\n$refs\nEOF"
            ),
            Self::Sync => format!("{call} </dev/null || true"),
        }
    }
}

/// The gate comes first, so that the sync shares its reviews.
const FORMS: [&[Duty]; 3] = [&[Duty::Sync], &[Duty::Gate], &[Duty::Gate, Duty::Sync]];

fn script(duties: &[Duty]) -> Vec<u8> {
    let flag = if duties == [Duty::Sync] {
        "--sync-on-push"
    } else {
        "--when push"
    };
    let lines = String::from_iter(duties.iter().map(|it| it.lines() + "\n"));
    format!(
        "#!/bin/sh\n# Written by `docket init {flag}`; `docket uninstall` takes it out.\n{lines}"
    )
    .into()
}

fn own_form(hook: &Path) -> Option<&'static [Duty]> {
    FORMS
        .into_iter()
        .find(|form| own_text(hook) == script(form))
}

/// Whether the hook that git runs does this, itself or through husky's file of its name.
pub fn does(repo: &Repo, duty: Duty) -> Result<bool> {
    let folder = Folder::active(repo)?;
    let hook = folder.path.join(NAME);
    let reaches = |file: &Path| {
        let (script, name) = (text(file), duty.subcommand());
        match duty {
            // No commit is gated while this holds, so it must be certain.
            Duty::Gate => (duty.lines().lines().next()).is_some_and(|it| begins_with(&script, it)),
            Duty::Sync => calls(&script, name) && !ends_before(&script, name),
        }
    };
    Ok(is_executable(&hook) && (reaches(&hook) || reaches(&managers::script_of(&folder, NAME))))
}

/// Writes the hook, or fails with the lines to add to one that is not Docket's to change.
pub fn install(repo: &Repo, duty: Duty) -> Result<()> {
    let folder = Folder::active(repo)?;
    let (hook, own) = (folder.path.join(NAME), own_form(&folder.path.join(NAME)));
    if does(repo, duty)? {
        return Ok(());
    } else if !folder.is_private || (is_there(&hook) && own.is_none()) {
        let what = match duty {
            Duty::Gate => {
                "to review at the push, put these lines first in your pre-push shell script, just as they are, and run this again"
            }
            Duty::Sync => "to sync on push, add this line to your pre-push hook",
        };
        let gap = if duty == Duty::Sync { "  " } else { "" };
        return Err(Error::refused(format!(
            "the gate is running, but {} is not Docket's to write",
            managers::script_of(&folder, NAME).display()
        ))
        .with_hint(format!("{what}:\n{gap}{}", duty.lines())));
    }
    let is_wanted = |it: &Duty| *it == duty || own.is_some_and(|own| own.contains(it));
    write_executable(
        &hook,
        &script(&Vec::from_iter(
            [Duty::Gate, Duty::Sync].into_iter().filter(is_wanted),
        )),
    )
}

/// Removes the hook if it is just as Docket wrote it, and says whether it did.
pub(super) fn uninstall(folder: &Path) -> bool {
    let hook = folder.join(NAME);
    own_form(&hook).is_some() && fs::remove_file(hook).is_ok()
}
