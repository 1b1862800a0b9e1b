//! Keeps a store usable by each user who may use its repository.

use std::fs::{self, DirEntry, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::Path;

use rustix::fs::Mode;
use rustix::process::{geteuid, umask};

use super::Store;
use crate::git::{Config, Repo};

/// The names at the top of a store. A process id follows those that end in a dot.
const NAMES: &str = "log HEAD HEAD.new origin origin.new lock tips tips.new written remotes redacted \
    erasing erasing.lock sync.lock rebuild.lock background.lock queue queue. news news. reviewing set-aside \
    views.sqlite views.sqlite-wal views.sqlite-shm views.draft views.rebuild";

impl Store {
    /// Follows `core.sharedRepository`. Sled and SQLite make files of their own, so this sets the
    /// process's umask, and is only for the binary.
    pub fn share_as(&self, repo: &Repo) {
        let own = umask(Mode::from_raw_mode(0o077));
        umask(own);
        #[allow(clippy::useless_conversion, reason = "a mode is narrower on macOS")]
        let mut own = u32::from(own.as_raw_mode());
        if self.other_owner().is_some() {
            // Even a read leaves files, which the owner must be able to read before they are handed back.
            own &= 0o022;
            umask(Mode::from_raw_mode(own as _));
        }
        // Git has given its own folders the modes to share by, which spares nearly everyone the question.
        let may_be_shared = fs::metadata(repo.common_dir.join("objects"))
            .is_ok_and(|it| it.mode() & 0o077 != !own & 0o077);
        let Some(mask) = may_be_shared
            .then(|| shared_umask(repo.config().ok()?, own))
            .flatten()
        else {
            return;
        };
        umask(Mode::from_raw_mode(mask as _));
        // The store may be older than the setting.
        let wanted =
            |file: &Metadata| file.mode() | (if file.is_dir() { 0o2777 } else { 0o666 } & !mask);
        let is_lacking =
            |file: &Metadata| file.uid() == geteuid().as_raw() && wanted(file) != file.mode();
        if fs::metadata(self.dir().join("HEAD")).is_ok_and(|it| is_lacking(&it)) {
            self.each_file(&|path, file| {
                let _ = is_lacking(file)
                    .then(|| fs::set_permissions(path, Permissions::from_mode(wanted(file))));
            });
        }
    }

    /// After work as root in someone else's repository, gives that user the files that root made.
    pub fn hand_back(&self) {
        if let Some(owner) = self.other_owner() {
            self.each_file(&|path, file| {
                // A second link could be to a file that is none of the store's.
                if file.uid() == 0 && (file.is_dir() || file.nlink() == 1) {
                    let _ = lchown(path, Some(owner.uid()), Some(owner.gid()));
                }
            });
        }
    }

    /// If this is root, and the store or the folder that has it is another user's.
    fn other_owner(&self) -> Option<Metadata> {
        let folders = [self.dir().to_owned(), self.dir().with_file_name(".")];
        let folders = folders.into_iter().filter(|_| geteuid().is_root());
        folders.flat_map(fs::metadata).find(|it| it.uid() != 0)
    }

    /// Only the store's own, since `DOCKET_DIR` may name any folder. That folder may be a link.
    fn each_file(&self, visit: &dyn Fn(&Path, &Metadata)) {
        let entries = fs::read_dir(self.dir()).into_iter().flatten().flatten();
        let is_own = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
            NAMES
                .split(' ')
                .any(|it| it == name || (it == stem && it.ends_with('.')))
        };
        let own = Vec::from_iter(entries.filter(is_own).map(|it| it.path()));
        if let (Ok(dir), Ok(file), [_, ..]) =
            (self.dir().canonicalize(), self.dir().metadata(), &own[..])
        {
            visit(&dir, &file);
        }
        own.iter().for_each(|path| each_file(path, visit));
    }
}

/// The umask under which files get the modes that git gives its own; none if nothing is shared.
fn shared_umask(config: &Config, own: u32) -> Option<u32> {
    match config
        .get("core.sharedRepository")?
        .to_ascii_lowercase()
        .as_str()
    {
        "group" | "true" | "yes" | "on" | "1" => Some(own & !0o070),
        "all" | "world" | "everybody" | "2" => Some(own & !0o075),
        mode => {
            let mode = u32::from_str_radix(mode, 8)
                .ok()
                .filter(|mode| mode & 0o600 == 0o600)?;
            Some(!(mode | (mode & 0o444) >> 2) & 0o077)
        }
    }
}

/// Symbolic links are passed over.
fn each_file(path: &Path, visit: &dyn Fn(&Path, &Metadata)) {
    let Some(file) = path.symlink_metadata().ok().filter(|it| !it.is_symlink()) else {
        return;
    };
    visit(path, &file);
    for entry in file
        .is_dir()
        .then(|| fs::read_dir(path))
        .into_iter()
        .flatten()
        .flatten()
        .flatten()
    {
        each_file(&entry.path(), visit);
    }
}
