use super::run::{Git, Running};
use crate::Result;

/// Git's configuration, read in one call.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// In git's order, so that the last value of a key stands. A bare key has no value.
    entries: Vec<(String, Option<String>)>,
}

impl Config {
    pub fn read(git: &Git) -> Result<Self> {
        Self::finish(Self::start(git)?)
    }

    pub(super) fn start(git: &Git) -> Result<Running> {
        git.start(&["config", "--list", "-z"])
    }

    pub(super) fn finish(running: Running) -> Result<Self> {
        Ok(Self::parse(&running.finish()?))
    }

    pub(crate) fn parse(listing: &[u8]) -> Self {
        let entry = |entry: &str| match entry.split_once('\n') {
            Some((key, value)) => (key.to_owned(), Some(value.to_owned())),
            None => (entry.to_owned(), None),
        };
        Self {
            entries: String::from_utf8_lossy(listing)
                .split_terminator('\0')
                .map(entry)
                .collect(),
        }
    }

    /// The value of a key, in any letter case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.last_of(&[key])
    }

    /// The value of whichever of these keys was set last.
    pub fn last_of(&self, keys: &[&str]) -> Option<&str> {
        let mut entries = self.entries.iter().rev();
        let (_, value) =
            entries.find(|(held, _)| keys.iter().any(|key| held.eq_ignore_ascii_case(key)))?;
        Some(value.as_deref().unwrap_or("true"))
    }

    /// Whether a key is set to anything that git takes for true.
    pub fn is_on(&self, key: &str) -> bool {
        const OFF: [&str; 5] = ["", "0", "false", "no", "off"];
        self.get(key)
            .is_some_and(|value| !OFF.iter().any(|off| off.eq_ignore_ascii_case(value)))
    }
}
