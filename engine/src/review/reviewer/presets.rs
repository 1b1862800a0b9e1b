//! The reviewers that Docket knows by name: model servers' APIs, and clients with their tools off.
//! None may add to the prompt because of something that the author wrote.

use std::env;
use std::path::PathBuf;

use super::apis::Api;
use super::escape::Escape;
use super::reply::Reply;
use super::{clients, server};
use crate::git::{Config, is_executable};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Preset {
    /// Also the name of a client's program.
    pub name: &'static str,
    pub(super) means: Means,
    /// How a user gets it ready.
    pub login: &'static str,
}

#[derive(Debug)]
pub(super) enum Means {
    Client(Client),
    /// It has no default model.
    Api(Api),
}

#[derive(Debug)]
pub(super) struct Client {
    /// A shell command, to which the model is added.
    command: &'static str,
    /// What comes before the model.
    model_flag: &'static str,
    pub escape: Option<Escape>,
    pub read: fn(&str) -> Option<Reply>,
}

pub const PRESETS: [Preset; 8] = [
    Preset {
        name: "claude",
        means: Means::Client(Client {
            // Claude Code may decline to start where this variable says that it is already running.
            // An attachment is the file that `@path` names.
            command: "unset CLAUDECODE; export CLAUDE_CODE_DISABLE_ATTACHMENTS=1; \
                      exec claude -p --tools '' --strict-mcp-config --safe-mode --no-session-persistence \
                      --output-format json",
            model_flag: "--model=",
            escape: None,
            read: clients::claude,
        }),
        login: "run `claude` and log in",
    },
    Preset {
        name: "codex",
        means: Means::Client(Client {
            // `-c features.X` is used because `--disable X` fails in a release that has no X.
            // `$name` sends the skill of that name, and skills can only be turned off one by one.
            command: "cat > ../prompt && skills=$(export LC_ALL=C; grep -aoE '[$][[:alnum:]_:-]+' ../prompt | \
                      sort -u | sed 's/.\\(.*\\)/{name=\"\\1\",enabled=false},/' | tr -d '\\n') && \
                      exec < ../prompt codex exec --json --sandbox read-only --skip-git-repo-check --ephemeral --color never \
                      -c \"skills.config=[$skills]\" \
                      -c web_search=disabled -c features.shell_tool=false -c features.view_image=false \
                      -c features.multi_agent=false -c features.goals=false -c features.apps=false \
                      -c features.plugins=false -c features.hooks=false -c features.image_generation=false \
                      -c features.sleep_tool=false -c features.code_mode_host=false -c agents.enabled=false",
            model_flag: "--model=",
            escape: Some(Escape::SkillLinks),
            read: clients::codex,
        }),
        login: "run `codex login`",
    },
    Preset {
        name: "gemini",
        means: Means::Client(Client {
            // The folder that is trusted is the reviewer's own empty one.
            command: "printf '[[rule]]\\ntoolName = \"*\"\\ndecision = \"deny\"\\npriority = 999\\n' > ../no-tools.toml && \
                      exec gemini --output-format json --skip-trust --extensions=none --policy=\"${PWD%/*}/no-tools.toml\"",
            model_flag: "--model=",
            escape: Some(Escape::Mentions),
            read: clients::gemini,
        }),
        login: "run `gemini` and sign in, or set GEMINI_API_KEY",
    },
    Preset {
        name: "pi",
        means: Means::Client(Client {
            // Its other events repeat the prompt and each token, which would pass for a flood.
            command: "ask() { pi -p --mode json --no-tools --no-extensions --no-skills --no-prompt-templates \
                      --no-context-files --no-session \"$@\" > ../events; status=$?; \
                      grep -avE '^[{]\"type\":\"(message_|agent_end)' ../events; exit $status; }; ask",
            model_flag: "--model ",
            escape: None,
            read: clients::pi,
        }),
        login: "run `pi`, then /login",
    },
    Preset {
        name: "llm",
        means: Means::Client(Client {
            command: "exec llm prompt --no-log",
            model_flag: "--model=",
            escape: None,
            read: |_| None,
        }),
        login: "run `llm keys set PROVIDER`",
    },
    Preset {
        name: "ollama",
        means: Means::Api(Api::Ollama),
        login: "start `ollama serve`, and pull the model",
    },
    Preset {
        name: "openai",
        means: Means::Api(Api::OpenAi),
        login: "set OPENAI_API_KEY, or OPENAI_BASE_URL for another server",
    },
    Preset {
        name: "anthropic",
        means: Means::Api(Api::Anthropic),
        login: "set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL for another server",
    },
];

impl Preset {
    /// The preset that `NAME` or `NAME:MODEL` names, and the model.
    pub fn named(reviewer: &str) -> Option<(&'static Self, Option<&str>)> {
        let (name, model) = reviewer
            .split_once(':')
            .map_or((reviewer, None), |(name, model)| (name, Some(model.trim())));
        Some((PRESETS.iter().find(|preset| preset.name == name)?, model))
    }

    /// The presets whose program or key is here.
    pub fn found(config: &Config) -> impl Iterator<Item = &'static Self> {
        PRESETS
            .iter()
            .filter(|preset| preset.lack(config).is_none())
    }

    /// Why it could not run here.
    pub fn lack(&self, config: &Config) -> Option<String> {
        let name = self.name;
        let remembered = env::split_paths(config.get(&self.path_key()).unwrap_or_default());
        let is_installed = folder_of(name, path().into_iter().chain(remembered)).is_some();
        match self.means {
            Means::Api(api) if server::is_set_up(api) => None,
            Means::Client(_) | Means::Api(Api::Ollama) => {
                (!is_installed).then(|| format!("{name} is not on PATH"))
            }
            Means::Api(api) => api
                .keys()
                .first()
                .map(|(key, ..)| format!("{key} is not set")),
        }
    }

    /// The setting that lets a git client with a short `PATH` find the program, and its value.
    pub fn whereabouts(&self) -> Option<(String, String)> {
        let own =
            folder_of(self.name, path()).filter(|_| matches!(self.means, Means::Client(_)))?;
        // Most clients are scripts that look for Node.js on PATH.
        let node = folder_of("node", path()).filter(|node| *node != own);
        let folders = env::join_paths([own].into_iter().chain(node)).ok()?;
        Some((self.path_key(), folders.into_string().ok()?))
    }

    fn path_key(&self) -> String {
        format!("docket.{}.path", self.name)
    }

    /// What to put in `docket.reviewer`.
    pub fn usage(&self) -> String {
        match self.means {
            Means::Client(_) => self.name.to_owned(),
            Means::Api(_) => format!("{}:MODEL", self.name),
        }
    }

    /// Fails unless it can be run with this model.
    pub fn check(&self, model: Option<&str>) -> Result<()> {
        let name = self.name;
        let fault = match (model, &self.means) {
            (None, Means::Api(_)) => format!("the reviewer {name} needs a model"),
            (Some(model), _)
                if model.is_empty()
                    || model.starts_with('-')
                    || model.contains(char::is_control) =>
            {
                format!("`{model}` is not the name of a model")
            }
            _ => return Ok(()),
        };
        Err(Error::input(fault).with_hint(format!("name the reviewer as {name}:MODEL")))
    }

    pub(super) fn command(&self, client: &Client, model: Option<&str>, config: &Config) -> String {
        let quoted = |word| shlex::try_quote(word).ok();
        let folders = config.get(&self.path_key()).filter(|it| !it.is_empty());
        let search = match (folders.and_then(quoted), folder_of(self.name, path())) {
            (None, _) => String::new(),
            (Some(folders), Some(_)) => format!("export PATH=\"$PATH\":{folders}; "),
            // A short PATH may hold a Node.js that is too old for the client.
            (Some(folders), None) => format!("export PATH={folders}:\"$PATH\"; "),
        };
        let model = model
            .and_then(quoted)
            .map(|model| format!(" {}{model}", client.model_flag));
        format!("{search}{}{}", client.command, model.unwrap_or_default())
    }
}

fn path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// A relative folder is of no use, since a reviewer runs elsewhere.
fn folder_of(program: &str, folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let mut folders = folders.into_iter();
    folders.find(|folder| folder.is_absolute() && is_executable(&folder.join(program)))
}
