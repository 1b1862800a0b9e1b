use crate::Digest;

records! {
    /// A change to a tree, by object ids only. The diff's text is never stored.
    pub struct Change {
        /// The parents of the commit that makes the change; none for a root commit.
        pub parents: Vec<String>,
        /// SHA-256 of the raw tree diff. Equal digests mean the same files before and after.
        pub diff: Digest,
        /// What differs from the parent or, for a merge, from the automatic merge.
        pub entries: Vec<Entry>,
        /// Hashes of the added lines minus those of the removed, modulo 2^64, in hex.
        pub line_sum: String,
        /// For a merge of two parents, the files that both sides changed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub both_sides: Vec<MergedFile>,
    }

    /// A file that both sides of a merge changed.
    #[derive(Eq)]
    pub struct MergedFile {
        /// From the merge base to the first parent.
        pub ours: Entry,
        /// From the second parent to the merge.
        pub merged: Entry,
    }

    /// One path of a raw tree diff.
    #[derive(Eq)]
    pub struct Entry {
        /// As git quotes it if it is not UTF-8 or begins with `"`; otherwise as it is.
        pub path: String,
        /// Six octal digits; all zeros if the path is new.
        pub old_mode: String,
        /// Six octal digits; all zeros if the path is deleted.
        pub new_mode: String,
        /// The object before; all zeros if the path is new.
        pub old_id: String,
        /// The object after; all zeros if the path is deleted.
        pub new_id: String,
    }
}

impl Change {
    /// The first parent, if there is one.
    pub fn parent(&self) -> Option<&str> {
        self.parents.first().map(String::as_str)
    }

    /// The changed paths, in git's order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.path.as_str())
    }
}
