//! Paths, as they are stored and as people type them.

use std::borrow::Cow;
use std::fmt::Write;

/// The letters by which git quotes the bytes 7 to 13.
const CONTROLS: &[u8] = b"abtnvfr";

/// A path as text, losslessly: as it is, or quoted in git's way if it is not UTF-8.
pub fn path_text(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(path) if !path.starts_with('"') => path.to_owned(),
        _ => {
            let mut quoted = String::from('"');
            for &byte in bytes {
                let _ = match byte {
                    b'"' | b'\\' => write!(quoted, "\\{}", char::from(byte)),
                    b' '..=b'~' => write!(quoted, "{}", char::from(byte)),
                    _ => write!(quoted, "\\{byte:03o}"),
                };
            }
            quoted + "\""
        }
    }
}

/// The bytes that [`path_text`] made a text of, or that git quoted.
pub fn path_bytes(text: &str) -> Cow<'_, [u8]> {
    let Some(mut rest) = text
        .strip_prefix('"')
        .and_then(|it| it.strip_suffix('"'))
        .map(str::as_bytes)
    else {
        return text.as_bytes().into();
    };
    let mut bytes = Vec::new();
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', a @ b'0'..=b'3', b, c, rest @ ..] => {
                ((a & 3) << 6 | (b & 7) << 3 | (c & 7), rest)
            }
            [b'\\', letter, rest @ ..] if CONTROLS.contains(letter) => {
                let before = CONTROLS.iter().take_while(|it| *it != letter);
                (7 + before.count() as u8, rest)
            }
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return bytes.into(),
        };
        bytes.push(byte);
    }
}

/// Resolves `.`, `..` and doubled slashes. A `..` that leaves the top stays.
pub fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_path_cannot_be_mistaken_for_another() {
        assert_eq!(path_text("café.txt".as_bytes()), "café.txt");
        assert_eq!(path_text(b"caf\xe9.txt"), r#""caf\351.txt""#);
        assert_eq!(path_text(br#""caf\351.txt""#), r#""\"caf\\351.txt\"""#);
    }

    #[test]
    fn dots_are_resolved() {
        assert_eq!(normalise("./src//a/../b.rs"), "src/b.rs");
        assert_eq!(normalise("../../x"), "../../x");
    }
}
