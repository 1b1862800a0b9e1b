//! Git's object ids and file modes, each a type of its own so that none can stand for another.
//!
//! Events and the public records hold them as plain strings.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use docket_events::{Digest, Entry};
use sha1::{Digest as _, Sha1};

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                self
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self)
            }
        }

        impl PartialEq<$name> for String {
            fn eq(&self, id: &$name) -> bool {
                *self == id.0
            }
        }
    )*};
}

ids! {
    CommitId,
    TreeId,
    /// What a tree entry points to. For a submodule, that is a commit of another repository.
    BlobId,
    /// Six octal digits.
    Mode,
}

/// The id that git gives an object, in a repository whose ids have `digits` digits.
pub(super) fn object_id(kind: &str, bytes: &[u8], digits: usize) -> String {
    let header = format!("{kind} {}\0", bytes.len());
    match digits {
        40 => hex::encode(Sha1::new_with_prefix(header).chain_update(bytes).finalize()),
        _ => Digest::of_parts([header.as_bytes(), bytes]).to_string(),
    }
}

impl BlobId {
    pub fn of(bytes: &[u8], digits: usize) -> Self {
        Self(object_id("blob", bytes, digits))
    }

    pub fn is_of(&self, bytes: &[u8]) -> bool {
        *self == Self::of(bytes, self.len())
    }

    /// Whether it is git's all-zero mark for "no such file".
    pub fn is_absent(&self) -> bool {
        self.bytes().all(|digit| digit == b'0')
    }
}

impl Mode {
    pub fn is_absent(&self) -> bool {
        self.0 == "000000"
    }

    pub fn is_executable(&self) -> bool {
        self.0 == "100755"
    }

    pub fn is_submodule(&self) -> bool {
        self.0 == "160000"
    }
}

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub mode: Mode,
    pub id: BlobId,
}

impl Version {
    /// A changed path before and after.
    pub fn both(entry: &Entry) -> [Self; 2] {
        let sides = [
            (&entry.old_mode, &entry.old_id),
            (&entry.new_mode, &entry.new_id),
        ];
        sides.map(|(mode, id)| Self {
            mode: Mode::new(mode),
            id: BlobId::new(id),
        })
    }
}
