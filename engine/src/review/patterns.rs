//! Paths of the repository, picked as in a `.gitignore` file.

use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch::Mode};
use serde::{Deserialize, Serialize};

use crate::git::paths::path_bytes;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns {
    written: Vec<String>,
    parsed: Vec<Pattern>,
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(written: Vec<String>) -> Result<Self, String> {
        // Git would let these match nothing, and a rule that never applies is worse than an error.
        let parse = |text: &String| {
            let bare = text.trim_start_matches('!');
            let is_stray = |at: usize| {
                bare[at + 1..].starts_with(char::is_alphanumeric) || bare.ends_with("\\**")
            };
            let is_dead = bare.starts_with(' ')
                || bare.split('/').any(|part| [".", ".."].contains(&part))
                || bare.match_indices('\\').any(|(at, _)| is_stray(at))
                || bare
                    .split_once('{')
                    .is_some_and(|(_, rest)| rest.contains(','));
            Pattern::from_bytes(text.as_bytes()).filter(|_| !is_dead).ok_or_else(|| {
                format!("`{text}` would match nothing; write a path as in .gitignore, such as auth/**")
            })
        };
        let parsed: Vec<_> = written.iter().map(parse).collect::<Result<_, _>>()?;
        if parsed.iter().all(Pattern::is_negative) {
            return Err("`paths` picks no path".to_owned());
        }
        Ok(Self { written, parsed })
    }
}

impl From<Patterns> for Vec<String> {
    fn from(patterns: Patterns) -> Self {
        patterns.written
    }
}

impl Patterns {
    pub fn written(&self) -> &[String] {
        &self.written
    }

    /// Whether the file, or a folder above it, is picked by the last pattern that fits it.
    pub fn matches(&self, path: &str) -> bool {
        let path = path_bytes(path);
        let picks = |path: &[u8], is_folder| {
            let name = memchr::memrchr(b'/', path).map(|slash| slash + 1);
            let fits = |it: &&Pattern| {
                let mode = Mode::NO_MATCH_SLASH_LITERAL;
                it.matches_repo_relative_path(
                    path.into(),
                    name,
                    Some(is_folder),
                    Case::Sensitive,
                    mode,
                )
            };
            self.parsed
                .iter()
                .rfind(fits)
                .is_some_and(|it| !it.is_negative())
        };
        let ends = memchr::memchr_iter(b'/', &path);
        picks(&path, false)
            || ends
                .filter_map(|end| path.get(..end))
                .any(|it| picks(it, true))
    }
}
