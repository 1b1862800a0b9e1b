//! Works out which tree a change makes of another, without writing it.

use std::collections::BTreeMap;

use docket_events::Entry;

use super::ids::{Mode, object_id};
use super::paths::path_bytes;
use super::{BlobId, TreeId, Version};

/// Each folder is one more question to git, and this many cost about what a new git process does.
const FOLDERS_MAX: usize = 24;
const FOLDER_MODE: &str = "40000";

/// What one folder holds. A subfolder's name ends in `/`, which gives git's order.
type Items = BTreeMap<Vec<u8>, Version>;

/// `None` unless `base` holds just what each entry replaces, in a few folders that `read` gives.
pub(super) fn after(
    base: &TreeId,
    entries: &[Entry],
    read: impl Fn(&str) -> Option<Vec<u8>>,
) -> Option<TreeId> {
    let paths = Vec::from_iter(entries.iter().map(|entry| path_bytes(&entry.path)));
    let edits = Vec::from_iter(paths.iter().map(|path| &**path).zip(entries));
    let mut editor = Editor {
        read: &read,
        digits: base.len(),
        folders_left: FOLDERS_MAX,
    };
    let items = editor.edit(Some(base), &edits)?;
    Some(TreeId::new(id_of(&items, base.len())?))
}

struct Editor<'a> {
    read: &'a dyn Fn(&str) -> Option<Vec<u8>>,
    digits: usize,
    folders_left: usize,
}

impl Editor<'_> {
    /// Each of `edits` has its path from `folder`, which is `None` if it is new.
    fn edit(&mut self, folder: Option<&str>, edits: &[(&[u8], &Entry)]) -> Option<Items> {
        self.folders_left = self.folders_left.checked_sub(1)?;
        let bytes = folder.map_or(Some(Vec::new()), self.read)?;
        let mut items = parse(&bytes, self.digits)?;
        for edits in edits.chunk_by(|a, b| first_name(a.0) == first_name(b.0)) {
            let (path, entry) = edits.first()?;
            let name = first_name(path)?;
            let held = items.remove(name);
            let new = if name.ends_with(b"/") {
                let inside = edits
                    .iter()
                    .map(|(path, entry)| Some((path.strip_prefix(name)?, *entry)));
                let inside = inside.collect::<Option<Vec<_>>>()?;
                let items = self.edit(held.as_ref().map(|it| &*it.id), &inside)?;
                let id = BlobId::new(id_of(&items, self.digits)?);
                let mode = Mode::new(FOLDER_MODE);
                (!items.is_empty()).then_some(Version { mode, id })
            } else {
                let [old, new] = Version::both(entry).map(|it| (!it.id.is_absent()).then_some(it));
                (held == old && edits.len() == 1).then_some(new)?
            };
            items.extend(new.map(|new| (name.to_vec(), new)));
        }
        Some(items)
    }
}

fn first_name(path: &[u8]) -> Option<&[u8]> {
    path.split_inclusive(|byte| *byte == b'/').next()
}

/// Each item of a tree is `<mode> <name>\0` and the bytes of an id.
pub(crate) fn parse(mut bytes: &[u8], digits: usize) -> Option<Items> {
    let mut items = Items::new();
    while !bytes.is_empty() {
        let (words, rest) = bytes.split_at_checked(memchr::memchr(0, bytes)?)?;
        let (mode, name) = words.split_at_checked(memchr::memchr(b' ', words)?)?;
        let (mode, id) = (str::from_utf8(mode).ok()?, rest.get(1..=digits / 2)?);
        let mut name = name.get(1..)?.to_vec();
        name.extend((mode == FOLDER_MODE).then_some(b'/'));
        bytes = rest.get(1 + id.len()..)?;
        let (mode, id) = (Mode::new(mode), BlobId::new(hex::encode(id)));
        // A name that stands twice must not be lost in silence.
        if items.insert(name, Version { mode, id }).is_some() {
            return None;
        }
    }
    Some(items)
}

fn id_of(items: &Items, digits: usize) -> Option<String> {
    let mut bytes = Vec::new();
    for (name, Version { mode, id }) in items {
        let (name, id) = (name.strip_suffix(b"/").unwrap_or(name), hex::decode(&**id));
        bytes.extend([mode.as_bytes(), b" ", name, b"\0", &id.ok()?].concat());
    }
    Some(object_id("tree", &bytes, digits))
}
