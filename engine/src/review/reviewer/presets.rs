//! Model clients that Docket knows how to run as a reviewer, with their tools off.
//! None may add to the prompt because of something that the author wrote.

use std::env;

use super::escape::Escape;
use crate::git::is_executable;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Preset {
    /// Also the name of its program.
    pub name: &'static str,
    /// A shell command, to which the model is added.
    command: &'static str,
    /// What comes before the model. A client with no such flag has no default model either.
    model_flag: Option<&'static str>,
    pub(super) escape: Option<Escape>,
    /// How a user gets the client ready.
    pub login: &'static str,
}

pub const PRESETS: [Preset; 6] = [
    Preset {
        name: "claude",
        // Claude Code may decline to start where this variable says that it is already running.
        // An attachment is the file that `@path` names.
        command: "unset CLAUDECODE; export CLAUDE_CODE_DISABLE_ATTACHMENTS=1; \
                  exec claude -p --tools '' --strict-mcp-config --safe-mode --no-session-persistence",
        model_flag: Some("--model="),
        escape: None,
        login: "run `claude` and log in",
    },
    Preset {
        name: "codex",
        // `-c features.X` is used because `--disable X` fails in a release that has no X.
        // `$name` sends the skill of that name, and skills can only be turned off one by one.
        command: "cat > ../prompt && skills=$(export LC_ALL=C; grep -aoE '[$][[:alnum:]_:-]+' ../prompt | \
                  sort -u | sed 's/.\\(.*\\)/{name=\"\\1\",enabled=false},/' | tr -d '\\n') && \
                  exec < ../prompt codex exec --sandbox read-only --skip-git-repo-check --ephemeral --color never \
                  -c \"skills.config=[$skills]\" \
                  -c web_search=disabled -c features.shell_tool=false -c features.view_image=false \
                  -c features.multi_agent=false -c features.goals=false -c features.apps=false \
                  -c features.plugins=false -c features.hooks=false -c features.image_generation=false \
                  -c features.sleep_tool=false -c features.code_mode_host=false -c agents.enabled=false",
        model_flag: Some("--model="),
        escape: Some(Escape::SkillLinks),
        login: "run `codex login`",
    },
    Preset {
        name: "gemini",
        // The folder that is trusted is the reviewer's own empty one.
        command: "printf '[[rule]]\\ntoolName = \"*\"\\ndecision = \"deny\"\\npriority = 999\\n' > ../no-tools.toml && \
                  exec gemini --skip-trust --extensions=none --policy=\"${PWD%/*}/no-tools.toml\"",
        model_flag: Some("--model="),
        escape: Some(Escape::Mentions),
        login: "run `gemini` and sign in, or set GEMINI_API_KEY",
    },
    Preset {
        name: "pi",
        command: "exec pi -p --no-tools --no-extensions --no-skills --no-prompt-templates --no-context-files --no-session",
        model_flag: Some("--model "),
        escape: None,
        login: "run `pi`, then /login",
    },
    Preset {
        name: "llm",
        command: "exec llm prompt --no-log",
        model_flag: Some("--model="),
        escape: None,
        login: "run `llm keys set PROVIDER`",
    },
    Preset {
        name: "ollama",
        command: "exec ollama run --hidethinking --nowordwrap",
        model_flag: None,
        escape: Some(Escape::MediaFiles),
        login: "start `ollama serve`, and pull the model",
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

    /// The presets whose program is on `PATH`.
    pub fn on_path() -> impl Iterator<Item = &'static Self> {
        PRESETS.iter().filter(|preset| preset.is_on_path())
    }

    pub fn is_on_path(&self) -> bool {
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path).any(|dir| is_executable(&dir.join(self.name)))
    }

    /// What to put in `docket.reviewer`.
    pub fn usage(&self) -> String {
        let model = self.model_flag.map_or(":MODEL", |_| "");
        format!("{}{model}", self.name)
    }

    pub fn command(&self, model: Option<&str>) -> Result<String> {
        let name = self.name;
        let fault = |what: String| {
            Error::input(what).with_hint(format!("name the reviewer as {name}:MODEL"))
        };
        let Some(model) = model else {
            return match self.model_flag {
                Some(_) => Ok(self.command.to_owned()),
                None => Err(fault(format!("the reviewer {name} needs a model"))),
            };
        };
        let quoted = shlex::try_quote(model).ok();
        let quoted = quoted.filter(|_| {
            !model.is_empty() && !model.starts_with('-') && !model.contains(char::is_control)
        });
        let quoted =
            quoted.ok_or_else(|| fault(format!("`{model}` is not the name of a model")))?;
        Ok(format!(
            "{} {}{quoted}",
            self.command,
            self.model_flag.unwrap_or_default()
        ))
    }
}
