//! The coding agents that Docket can be set up for.

use std::fmt;
use std::str::FromStr;

/// How long each agent is told to wait for the hook. Past that, it runs the command.
pub const HOST_TIMEOUT_SECONDS: u64 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Pi,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Pi];

    /// Gemini CLI empties `core.hooksPath` for every command that it runs.
    pub fn runs_git_hooks(self) -> bool {
        self != Self::Gemini
    }

    /// The arguments that start its MCP server. They also mark that entry as Docket's own.
    pub(super) fn server_args(self) -> [String; 3] {
        ["mcp".to_owned(), "--agent".to_owned(), self.to_string()]
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Pi => "pi",
        })
    }
}

impl FromStr for Agent {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL
            .into_iter()
            .find(|agent| agent.to_string().eq_ignore_ascii_case(name.trim()));
        found.ok_or("the agents are claude, codex, gemini and pi")
    }
}
