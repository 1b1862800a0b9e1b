//! Recognises a commit that git has just made, without starting git.
//!
//! Whatever is not recognised here is asked of git, so a miss costs only time.

use std::fs;

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use serde::{Deserialize, Serialize};

use super::ids::object_id;
use super::{CommitId, CommitObject, Delta, Repo, TreeId, tree};

/// Past these, asking git is as quick.
const ENTRIES_MAX: usize = 256;
const OBJECT_BYTES_MAX: usize = 64 << 10;

/// A commit that is about to be made. One with this tree and this parent makes just this change.
#[derive(Debug, Serialize, Deserialize)]
pub struct Expected {
    tree: TreeId,
    delta: Delta,
}

impl Repo {
    /// `None` unless the change is small, and has one parent.
    pub fn expected_commit(&self, delta: &Delta) -> Option<Expected> {
        if delta.change.parents.len() != 1 || delta.change.entries.len() > ENTRIES_MAX {
            return None;
        }
        let read = |id: &str| {
            let tree = self.objects.read(id, OBJECT_BYTES_MAX).ok()??;
            (tree.size == tree.bytes.len() as u64).then_some(tree.bytes)
        };
        Some(Expected {
            tree: tree::after(&delta.base.tree, &delta.change.entries, read)?,
            delta: delta.clone(),
        })
    }

    /// `HEAD` and what it changes, if it is seen to be as expected.
    pub fn head_as(&self, Expected { tree, delta }: Expected) -> Option<(CommitObject, Delta)> {
        let head = self.unpacked_head()?;
        (head.tree == tree && delta.change.parents == head.parents).then_some((head, delta))
    }

    /// Git writes a new commit to a file of its own, and by default the branch too. Such files
    /// come before anything packed: see `git help repository-layout`.
    fn unpacked_head(&self) -> Option<CommitObject> {
        let mut head = self.state_file("HEAD")?;
        if let Some(branch) = head.strip_prefix("ref: refs/heads/") {
            let branches = self.common_dir.join("refs/heads");
            head = fs::read_to_string(branches.join(branch.strip_suffix('\n')?)).ok()?;
        }
        let id = head.strip_suffix('\n')?;
        let (folder, file) = id.split_at_checked(2)?;
        let deflated = fs::read(self.objects_dir.join(folder).join(file)).ok()?;
        let object = decompress_to_vec_zlib_with_limit(&deflated, OBJECT_BYTES_MAX).ok()?;
        let body = object.get(memchr::memchr(0, &object)? + 1..)?;
        (object_id("commit", body, id.len()) == id)
            .then(|| CommitObject::parse(CommitId::new(id), &String::from_utf8_lossy(body)))
    }
}
