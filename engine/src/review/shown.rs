//! What of a changed file can be put before a reviewer, and what it means when nothing can.

use std::borrow::Cow;

use docket_events::{Entry, NotShownCause};
use encoding_rs::{Encoding, UTF_8};

use crate::git::{Content, Version, probe};

/// Diffing takes memory by the line, so short lines need a limit of their own.
const FILE_LINES_MAX: usize = 2_000_000;
/// An archive of text has more NULs than this in one header.
const TEXT_NULS_MAX: usize = 64;
const LFS_POINTER_BYTES_MAX: usize = 1024;
/// The ends of the names of programs, and of the settings that programs obey.
const SOURCE_ENDINGS: &str = "asm bash bat bazel bzl c cc cfg cjs clj cmake cmd conf cpp cs css cts \
    cxx dart dockerfile elm env erl ex exs fish fs gemfile go gradle graphql groovy h hcl hh hpp hs \
    htm html ini java jenkinsfile jl js json jsx kt kts less lisp lua m makefile mjs mk ml mm mts \
    nim nix php pl pm properties proto ps1 psm1 py pyw r rake rb rs s scala scss sh sol sql svelte \
    swift tcl tf toml ts tsx vb vbs vue xml yaml yml zig zsh";

/// One version of a file, as text.
#[derive(Debug, Default)]
pub struct Decoded<'a> {
    /// Empty if there is nothing to show. For Git LFS, the pointer.
    pub text: Cow<'a, str>,
    pub not_shown: Option<NotShownCause>,
    pub size: u64,
    /// What a reader must know of the text, to follow "This file is".
    pub note: Option<String>,
}

impl<'a> Decoded<'a> {
    pub fn of(content: &'a Content) -> Self {
        let named = |cause, size, note: &str| Self {
            text: Cow::default(),
            not_shown: Some(cause),
            size,
            note: Some(note.to_owned()),
        };
        let (bytes, size) = match content {
            Content::Absent => return Self::default(),
            Content::Submodule => return named(NotShownCause::Submodule, 0, "a submodule"),
            Content::Blob { start, size } => (start, *size),
        };
        if is_binary(bytes) {
            return named(NotShownCause::Binary, size, "binary");
        }
        let (text, note) = decode(bytes);
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count();
        if size > bytes.len() as u64 || lines > FILE_LINES_MAX {
            return named(NotShownCause::Size, size, "too large to show");
        }
        let is_pointer = is_lfs_pointer(&text);
        let pointer = "kept in Git LFS, and only its pointer is shown";
        Self {
            text,
            not_shown: is_pointer.then_some(NotShownCause::Lfs),
            size,
            note: is_pointer.then(|| pointer.to_owned()).or(note),
        }
    }
}

/// Why a change to a file is not shown, if it is not. A deleted file goes by what it was.
pub fn cause(entry: &Entry, old: &Decoded, new: &Decoded) -> Option<NotShownCause> {
    let [_, after] = Version::both(entry);
    new.not_shown
        .or(old.not_shown.filter(|_| after.id.is_absent()))
}

/// Whether the file may hold code that nobody was shown. An image or an archive does not.
pub fn is_unread(entry: &Entry, old: &Decoded, new: &Decoded) -> bool {
    let [before, after] = Version::both(entry);
    let was_text = !before.id.is_absent() && old.not_shown.is_none() && !old.text.is_empty();
    match new.not_shown {
        None => false,
        Some(NotShownCause::Size) => true,
        // A submodule's name, such as `three.js`, says nothing of what this commit holds.
        Some(NotShownCause::Submodule) => was_text,
        Some(_) => was_text || after.mode.is_executable() || is_source(&entry.path),
    }
}

pub fn is_source(path: &str) -> bool {
    let ending = path.trim_end_matches('"').rsplit(['/', '.']).next();
    let mut known = SOURCE_ENDINGS.split(' ');
    ending.is_some_and(|ending| known.any(|known| known.eq_ignore_ascii_case(ending)))
}

/// UTF-16 with its byte-order mark. If it then has no line break and next to no ASCII, the mark
/// is only a disguise.
fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let (encoding, _) = Encoding::for_bom(bytes).filter(|(it, _)| *it != UTF_8)?;
    let (start, _) = encoding.decode_with_bom_removal(probe(bytes));
    let ascii = start.chars().filter(char::is_ascii).count();
    (start.contains('\n') || ascii * 4 >= start.chars().count()).then_some(encoding)
}

/// Git takes one NUL for proof. Here there must be many, or much else that no text has.
fn is_binary(bytes: &[u8]) -> bool {
    let encoding = utf16(bytes);
    let (start, _) = (encoding.unwrap_or(UTF_8)).decode_without_bom_handling(probe(bytes));
    let is_odd = |c: &char| *c == '\u{fffd}' || (c.is_control() && !c.is_whitespace());
    let has_many_nuls = || match encoding {
        Some(_) => start.matches('\0').nth(TEXT_NULS_MAX).is_some(),
        None => memchr::memchr_iter(0, bytes).nth(TEXT_NULS_MAX).is_some(),
    };
    start.contains('\0')
        && (has_many_nuls() || start.chars().filter(is_odd).count() * 10 > start.chars().count())
}

/// The text, and a note unless it is plain UTF-8.
///
/// Each byte that cannot be decoded is spelt out, or a change from one to another would not show.
fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<String>) {
    if let Some(encoding) = utf16(bytes) {
        let (text, has_errors) = encoding.decode_with_bom_removal(bytes);
        let loss = has_errors.then_some(", some of which could not be decoded");
        let note = format!("{} text{}", encoding.name(), loss.unwrap_or_default());
        return (text.replace('\0', "<00>").into(), Some(note));
    }
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains('\0')
    {
        return (text.into(), None);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += &chunk.valid().replace('\0', "<00>");
        text.extend(chunk.invalid().iter().map(|byte| format!("<{byte:02X}>")));
    }
    let note =
        "text with NULs or bytes that could not be decoded as UTF-8, each shown in hex as <XX>";
    (text.into(), Some(note.to_owned()))
}

fn is_lfs_pointer(text: &str) -> bool {
    text.len() < LFS_POINTER_BYTES_MAX
        && text.starts_with("version https://git-lfs.github.com/spec/")
        && text.contains("\noid sha256:")
}

#[cfg(test)]
mod tests {
    use NotShownCause::{Binary, Lfs, Size, Submodule};

    use super::*;

    const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15";
    const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";

    #[test]
    fn text_is_shown_however_it_is_saved() {
        let units = || "\u{feff}größe = 1\n".encode_utf16();
        for (bytes, text) in [
            (b"separator = '\0'\n".to_vec(), "separator = '<00>'\n"),
            (b"gr\xf6\xdfe = 1\n".to_vec(), "gr<F6><DF>e = 1\n"),
            (units().flat_map(u16::to_le_bytes).collect(), "größe = 1\n"),
            (units().flat_map(u16::to_be_bytes).collect(), "größe = 1\n"),
            (b"\xff\xfe\nrm -r /\n".to_vec(), "<FF><FE>\nrm -r /\n"),
            (
                b"\xff\xfe\n#\0\nrm -r /srv/uploads/and/everything\n".to_vec(),
                "<FF><FE>\n#<00>\nrm -r /srv/uploads/and/everything\n",
            ),
        ] {
            let content = Content::of(bytes);
            let decoded = Decoded::of(&content);
            assert_eq!((&*decoded.text, decoded.not_shown), (text, None));
            assert!(decoded.note.is_some(), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_shown_is_unread_only_if_it_may_be_code() {
        let (none, text, png) = (Content::Absent, Content::of("x\n"), Content::of(PNG));
        let tar = Content::of([&b"a.txt"[..], &[0; 400], &b"words\n".repeat(2000)].concat());
        let cut = |start: &[u8]| Content::Blob {
            start: start.to_vec(),
            size: 1 << 30,
        };
        let pointer = Content::of(POINTER);
        for (path, mode, old, new, then) in [
            ("a.png", "100644", &none, &png, (Binary, false)),
            ("a.png", "100644", &png, &cut(PNG), (Binary, false)),
            ("a.tar", "100644", &none, &tar, (Binary, false)),
            ("a.psd", "100644", &pointer, &pointer, (Lfs, false)),
            (
                "three.js",
                "160000",
                &none,
                &Content::Submodule,
                (Submodule, false),
            ),
            ("a.js", "000000", &png, &none, (Binary, false)),
            ("tool", "100755", &none, &png, (Binary, true)),
            ("src/a.PY", "100644", &none, &tar, (Binary, true)),
            ("ops/Dockerfile", "100644", &none, &tar, (Binary, true)),
            ("notes", "100644", &text, &png, (Binary, true)),
            ("a.js", "100644", &none, &pointer, (Lfs, true)),
            ("a.log", "100644", &none, &cut(b"x\n"), (Size, true)),
        ] {
            let id = |content| if content == &none { "0" } else { "1" }.to_owned();
            let mut entry = Entry::default();
            (entry.path, entry.new_mode) = (path.to_owned(), mode.to_owned());
            (entry.old_id, entry.new_id) = (id(old), id(new));
            let (old, new) = (Decoded::of(old), Decoded::of(new));
            let found = cause(&entry, &old, &new).unwrap();
            assert_eq!((found, is_unread(&entry, &old, &new)), then, "{path}");
        }
    }
}
