//! When a clone waits for its reviews.

use serde::Serialize;

use crate::git::Config;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    Commit,
    /// A commit lands at once, and is reviewed in the background.
    Push,
}

impl When {
    pub fn of(config: &Config) -> Result<Self> {
        match config.get("docket.when").map(str::trim) {
            None | Some("commit") => Ok(Self::Commit),
            Some("push") => Ok(Self::Push),
            Some(other) => Err(Error::input(format!(
                "docket.when is `{other}`, not commit or push"
            ))
            .with_hint("run `docket init --when commit`, or `docket init --when push`")),
        }
    }
}
