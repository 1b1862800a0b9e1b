//! Who reviews, and within what bounds. It comes from git's configuration, never a tracked file.

use std::time::Duration;

use docket_events::ReviewerKind;

use super::Preset;
use super::command::GUARD_VARIABLE;
use crate::git::Config;
use crate::{Error, Result};

const BUILTIN: &str = "builtin";
const ATTEMPTS_MAX: u32 = 10;
const TIMEOUT_SECONDS_MAX: u32 = 86_400;

#[derive(Clone, Debug)]
pub struct Reviewer {
    pub kind: ReviewerKind,
    /// What the record calls it.
    pub name: String,
    /// The shell command that reads a prompt; none for the built-in rules.
    pub command: Option<String>,
    pub model: Option<String>,
    pub attempts: u32,
    pub timeout: Duration,
}

impl Reviewer {
    /// The reviewer called `name`, or else the one in `docket.reviewer`.
    pub fn configured(config: &Config, name: Option<&str>) -> Result<Self> {
        let name = name
            .or(config.get("docket.reviewer"))
            .unwrap_or(BUILTIN)
            .trim();
        if name.is_empty() {
            return Err(Error::input("the reviewer's name is empty").with_hint(
                "run `git config docket.reviewer builtin`, or give a command in its place",
            ));
        }
        if name != BUILTIN && std::env::var_os(GUARD_VARIABLE).is_some() {
            return Err(Error::refused("a reviewer may not ask for another review")
                .with_hint(format!("{GUARD_VARIABLE} is set, so this runs inside a reviewer; a reviewer should only print its answer")));
        }
        let (kind, name, command, model) = match Preset::named(name) {
            Some((preset, model)) => {
                let model = model.or_else(|| configured_model(config, preset));
                // The model is part of the name, so that one model's review never stands for another's.
                let name = model.map_or_else(
                    || name.to_owned(),
                    |model| format!("{}:{model}", preset.name),
                );
                (
                    ReviewerKind::Preset,
                    name,
                    Some(preset.command(model)?),
                    model,
                )
            }
            None if name == BUILTIN => (ReviewerKind::Builtin, name.to_owned(), None, None),
            None => (
                ReviewerKind::Command,
                name.to_owned(),
                Some(name.to_owned()),
                None,
            ),
        };
        Ok(Self {
            kind,
            name,
            command,
            model: model.map(str::to_owned),
            attempts: number(config, "docket.attempts", 2, ATTEMPTS_MAX)?,
            timeout: Duration::from_secs(
                number(config, "docket.timeout", 300, TIMEOUT_SECONDS_MAX)?.into(),
            ),
        })
    }
}

/// `docket.model` goes with the configured reviewer, not with another that is named in its place.
fn configured_model<'a>(config: &'a Config, preset: &Preset) -> Option<&'a str> {
    let configured = config
        .get("docket.reviewer")
        .and_then(|name| Preset::named(name.trim()));
    let is_another = configured.is_some_and(|(configured, _)| configured.name != preset.name);
    config
        .get("docket.model")
        .map(str::trim)
        .filter(|model| !model.is_empty() && !is_another)
}

fn number(config: &Config, key: &str, default: u32, max: u32) -> Result<u32> {
    let Some(value) = config.get(key) else {
        return Ok(default);
    };
    value
        .trim()
        .parse()
        .ok()
        .filter(|number| (1..=max).contains(number))
        .ok_or_else(|| {
            Error::input(format!(
                "{key} is `{value}`, not a whole number from 1 to {max}"
            ))
            .with_hint(format!("run `git config {key} {default}`"))
        })
}
