//! Who reviews, and within what bounds. It comes from git's configuration, never a tracked file.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use docket_events::{Double, FailureCause, QuestionId, ReviewerKind, Usage};

use super::command::{self, FailedRun, GUARD_VARIABLE, RunError};
use super::presets::Means;
use super::reply::DOLLARS_MAX;
use super::server::Server;
use super::{Preset, clients};
use crate::git::Config;
use crate::review::{formats, reading};
use crate::text::mask;
use crate::{Error, Result};

const BUILTIN: &str = "builtin";
const ATTEMPTS_MAX: u32 = 10;
pub const JOBS_MAX: u32 = 64;
const PART_KIB_MAX: u32 = 4096;
const REPLY_TOKENS_MAX: u32 = 1_000_000;
const TIMEOUT_SECONDS_MAX: u32 = 86_400;

#[derive(Clone, Debug)]
pub struct Reviewer {
    pub kind: ReviewerKind,
    /// What the record calls it.
    pub name: String,
    /// The shell command that reads a prompt, unless it is a server or the built-in rules.
    command: Option<String>,
    pub(super) server: Option<Server>,
    preset: Option<&'static Preset>,
    /// In US dollars for a million tokens: of input, and of output.
    prices: Option<(f64, f64)>,
    pub model: Option<String>,
    pub attempts: u32,
    /// How many runs of it may be under way at once.
    pub jobs: u32,
    /// How much of a diff one prompt may hold.
    pub part_bytes: usize,
    pub timeout: Duration,
    /// When it must have answered, whatever its time-out.
    pub deadline: Option<Instant>,
}

impl Reviewer {
    /// One that is only a name in the record, as for a review made elsewhere.
    pub fn named(kind: ReviewerKind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            command: None,
            server: None,
            preset: None,
            prices: None,
            model: None,
            attempts: 0,
            jobs: 1,
            part_bytes: 0,
            timeout: Duration::ZERO,
            deadline: None,
        }
    }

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
        let mut reviewer = Self::named(ReviewerKind::Builtin, name);
        if let Some(command) = named_command(config, name) {
            (reviewer.kind, reviewer.command) = (ReviewerKind::Command, Some(command.to_owned()));
        } else if let Some((preset, model)) = Preset::named(name) {
            let model = model.or_else(|| configured_model(config, preset));
            // The model is part of the name, so that one model's review never stands for another's.
            if let Some(model) = model {
                reviewer.name = format!("{}:{model}", preset.name);
            }
            (reviewer.kind, reviewer.model) = (ReviewerKind::Preset, model.map(str::to_owned));
            preset.check(model)?;
            reviewer.preset = Some(preset);
            match &preset.means {
                Means::Client(client) => {
                    reviewer.command = Some(preset.command(client, model, config))
                }
                Means::Api(api) => {
                    let key = "docket.maxTokens";
                    let most = config
                        .get(key)
                        .map(|_| number(config, key, 16_384, REPLY_TOKENS_MAX));
                    reviewer.server = Some(Server::new(
                        *api,
                        model.unwrap_or_default(),
                        most.transpose()?,
                    ));
                }
            }
            let price = |side| price(config, &format!("docket.{}.{side}Price", reviewer.name));
            reviewer.prices = price("input")?.zip(price("output")?);
        } else if name != BUILTIN {
            (reviewer.kind, reviewer.command) = (ReviewerKind::Command, Some(name.to_owned()));
        }
        reviewer.attempts = number(config, "docket.attempts", 2, ATTEMPTS_MAX)?;
        reviewer.jobs = number(config, "docket.jobs", 4, JOBS_MAX)?;
        reviewer.part_bytes =
            (number(config, "docket.partSize", 120, PART_KIB_MAX)? as usize) << 10;
        let seconds = number(config, "docket.timeout", 300, TIMEOUT_SECONDS_MAX)?;
        reviewer.timeout = Duration::from_secs(seconds.into());
        Ok(reviewer)
    }

    /// Whether it is Docket's own rules, which need no prompt.
    pub fn is_builtin(&self) -> bool {
        self.kind == ReviewerKind::Builtin
    }

    /// Gives a command a name, which a policy can list. Returns the command.
    pub fn call(&mut self, name: &str) -> Result<String> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
        if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(is_plain)
            || name == BUILTIN
        {
            return Err(
                Error::input(format!("`{name}` cannot be a reviewer's name"))
                    .with_hint("use letters, digits and hyphens, as in team-review"),
            );
        }
        let command = self
            .command
            .clone()
            .filter(|_| self.kind == ReviewerKind::Command);
        let command = command.ok_or_else(|| {
            Error::input(format!(
                "--name is for a command, and {} has a name already",
                self.name
            ))
        })?;
        name.clone_into(&mut self.name);
        Ok(command)
    }

    /// Whether this clone can run a reviewer that a policy names. A tracked name is never a command.
    pub fn is_at_hand(config: &Config, name: &str) -> bool {
        let is_installed = |(preset, model): (&Preset, _)| {
            preset.lack(config).is_none() && preset.check(model).is_ok()
        };
        name == BUILTIN
            || named_command(config, name).is_some()
            || Preset::named(name).is_some_and(is_installed)
    }

    /// Asks it once, and returns its text, which may have any form.
    pub fn run(&self, prompt: &str, stop: &AtomicBool) -> Result<String, RunError> {
        self.ask(prompt, None, stop, &mut Vec::new())
    }

    fn ask(
        &self,
        prompt: &str,
        asked: Option<&[QuestionId]>,
        stop: &AtomicBool,
        used: &mut Vec<Usage>,
    ) -> Result<String, RunError> {
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        let timeout = self.timeout.min(self.deadline.map_or(Duration::MAX, left));
        let shell = self.command.as_deref().unwrap_or_default();
        match (&self.server, self.preset.map(|it| (it.name, &it.means))) {
            (Some(server), _) => server.ask(prompt, asked, timeout, stop, used),
            (_, Some((name, Means::Client(client)))) => {
                let escaped = client.escape.map(|escape| escape.apply(prompt));
                let ran = command::run(shell, escaped.as_deref().unwrap_or(prompt), timeout, stop);
                let (result, usage) = clients::unwrapped(name, ran, client.read);
                used.push(usage);
                result
            }
            _ => command::run(shell, prompt, timeout, stop),
        }
    }

    /// A cost that the client reported stands, since it knows what was cached.
    fn priced(&self, mut usage: Usage) -> Usage {
        let cost = || {
            let (input, output) = self.prices?;
            let millionths =
                usage.input_tokens? as f64 * input + usage.output_tokens? as f64 * output;
            Some(Double(millionths / 1e6))
        };
        usage.cost_usd = usage.cost_usd.or_else(cost);
        usage
    }

    /// Like [`Reviewer::run`], but a text that is no review of the `asked` questions is a failure.
    pub fn review(
        &self,
        prompt: &str,
        asked: &[QuestionId],
        stop: &AtomicBool,
        used: &mut Vec<Usage>,
    ) -> Result<String, RunError> {
        let mut requests = Vec::new();
        let output = self.ask(prompt, Some(asked), stop, &mut requests);
        used.extend(requests.into_iter().map(|usage| self.priced(usage)));
        let output = output?;
        let detail = match formats::read(&output, None) {
            Some(Ok(report))
                if report
                    .runs
                    .iter()
                    .all(|run| !run.is_complete && run.results.is_empty()) =>
            {
                format!(
                    "the reviewer's {} report is of a run that did not end well",
                    report.format
                )
            }
            Some(Ok(_)) => return Ok(output),
            Some(Err(cause)) => cause,
            None => match reading::read(&output, asked) {
                reading if reading.is_review() => return Ok(output),
                reading if reading.is_cut_off => {
                    "the reviewer's text breaks off, or cannot be read to its end".to_owned()
                }
                _ => no_answer(&output),
            },
        };
        Err(RunError::Failed(FailedRun {
            cause: FailureCause::NoAnswer,
            detail,
            output,
            is_lasting: false,
        }))
    }
}

/// The command that `docket init --name` gave this name.
fn named_command<'a>(config: &'a Config, name: &str) -> Option<&'a str> {
    config
        .get(&format!("docket.{name}.command"))
        .filter(|_| name != BUILTIN)
}

fn no_answer(text: &str) -> String {
    match mask(text)
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty())
    {
        Some(line) => format!(
            "the reviewer gave no answer; it said: {}",
            line.chars().take(200).collect::<String>()
        ),
        None => "the reviewer printed nothing".to_owned(),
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

fn price(config: &Config, key: &str) -> Result<Option<f64>> {
    let read = |value: &str| {
        let price = value
            .trim()
            .parse()
            .ok()
            .filter(|it| (0.0..=DOLLARS_MAX).contains(it));
        price.ok_or_else(|| {
            Error::input(format!("{key} is `{value}`, not a price"))
                .with_hint("give the US dollars for a million tokens, as in 2.50")
        })
    };
    config.get(key).map(read).transpose()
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
