//! One git command of the line.

use docket_events::AgentRule;

use super::overrides::{
    changes_git, guards_gate, is_harmless_setting, is_overriding_variable, written_key,
};
use super::programs::with_arguments;
use super::{Commit, NESTING_MAX, NO_VERIFY, Reader};
use crate::git::{CommitArgs, GitCall};
use crate::shell::{Input, Scope, UNKNOWN, is_known};

/// They leave the index, the worktree and HEAD as they are.
const READING: [&str; 24] = [
    "blame",
    "cat-file",
    "check-ignore",
    "describe",
    "diff",
    "fetch",
    "for-each-ref",
    "grep",
    "help",
    "log",
    "ls-files",
    "ls-remote",
    "ls-tree",
    "merge-base",
    "push",
    "reflog",
    "remote",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-ref",
    "status",
    "version",
];
/// Git's other everyday commands. No alias can take their names, so none is looked up.
const CHANGING: [&str; 28] = [
    "am",
    "apply",
    "archive",
    "bisect",
    "branch",
    "checkout",
    "cherry-pick",
    "clean",
    "clone",
    "format-patch",
    "fsck",
    "gc",
    "init",
    "lfs",
    "merge",
    "mv",
    "notes",
    "pull",
    "rebase",
    "reset",
    "restore",
    "revert",
    "stash",
    "submodule",
    "switch",
    "tag",
    "update-index",
    "worktree",
];
/// With any of these, `git commit` only reports.
const REPORTING: [&str; 6] = ["dry-run", "help", "long", "null", "porcelain", "short"];
/// Far more than any real line makes. The rest are still checked for breaches.
const COMMITS_MAX: usize = 100;

impl Reader<'_> {
    pub(super) fn git(&mut self, words: &[String], input: &Input) {
        let Some(call) = GitCall::split(words) else {
            return;
        };
        let opened = self.open(Scope::Subshell);
        let (settings, uncertainty) = self.globals(call.globals);
        let is_branching = |flag: &str| matches!(call.args, [given, _] if given == flag);
        match call.subcommand {
            "commit" => self.commit(call.args, &settings, uncertainty, input),
            "add" | "stage" | "rm" => {
                let words = [call.subcommand.to_owned()]
                    .into_iter()
                    .chain(call.args.iter().cloned());
                match (
                    self.state.dir.clone(),
                    uncertainty.or_else(|| self.changed_variable()),
                ) {
                    (Some(dir), None) => self.state.staging.push((dir, words.collect())),
                    (_, uncertainty) => self.cannot_predict(
                        uncertainty
                            .unwrap_or_else(|| "files are staged in an unknown folder".to_owned()),
                    ),
                }
            }
            "config" => match written_key(call.args) {
                Some(key) if guards_gate(&key) => {
                    self.breach(AgentRule::SkipsHooks, &format!("git config {key}"))
                }
                Some(key) if !is_harmless_setting(&key) => {
                    let value = call.args.last().filter(|_| key.starts_with("alias."));
                    self.aliases.extend(value.map(|value| (key, value.clone())));
                    self.cannot_predict("git's settings are changed first")
                }
                _ => {}
            },
            "docket" => self.docket(call.args),
            "branch" if call.args.iter().all(|arg| arg.starts_with('-')) => {}
            "checkout" if is_branching("-b") => {}
            "switch" if is_branching("-c") => {}
            "push" => {
                let earlier = self.intent.breach.take();
                self.check_merge(call.args, &settings);
                let skips = std::mem::replace(&mut self.intent.breach, earlier);
                if let Some((_, words)) = skips {
                    self.intent.skips_push_hook = Some((self.state.dir.clone(), words));
                }
            }
            name if READING.contains(&name) => {}
            name if !is_known(name) => {
                self.cannot_predict("the git command comes from an expansion");
                // In `git $OPTIONS commit -n`, the rest can still be read.
                let rest = call
                    .args
                    .iter()
                    .position(|arg| arg == "commit")
                    .and_then(|at| call.args.get(at + 1..));
                self.commit(rest.unwrap_or_default(), &settings, None, input);
            }
            name => {
                match name {
                    "merge" | "pull" => self.check_merge(call.args, &settings),
                    "cherry-pick" | "rebase" | "revert" => self.check_overrides(&settings),
                    _ => {}
                }
                if CHANGING.contains(&name) || !self.alias(&call, &settings, input) {
                    self.cannot_predict(format!(
                        "`git {name}` runs first, and may change what is committed"
                    ));
                }
                let runs_commands = |arg: &String| {
                    ["foreach", "-x"].contains(&arg.as_str()) || arg.starts_with("--exec")
                };
                if matches!(name, "rebase" | "submodule") && call.args.iter().any(runs_commands) {
                    self.search_scripts(call.args);
                }
            }
        }
        self.close(opened);
    }

    /// Follows `-C`. Returns each `-c` setting, and any reason that git will not act as usual.
    fn globals(&mut self, globals: &[String]) -> (Vec<(String, String)>, Option<String>) {
        let (mut settings, mut uncertainty) = (Vec::new(), None);
        let mut words = globals.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let (flag, attached) = word
                .split_once('=')
                .map_or((word, None), |(flag, value)| (flag, Some(value)));
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default();
            match flag {
                "-C" => {
                    let path = value();
                    let dir = self
                        .state
                        .dir
                        .take()
                        .or_else(|| path.starts_with('/').then(Default::default));
                    self.state.dir = dir.filter(|_| is_known(path)).map(|dir| dir.join(path));
                }
                "-c" | "--config-env" => {
                    let setting = value();
                    let (key, given) = setting.split_once('=').unwrap_or((setting, "true"));
                    if !is_harmless_setting(key) && !key.starts_with("alias.") {
                        uncertainty = Some("it changes git's settings".to_owned());
                    }
                    settings.push((
                        key.to_owned(),
                        if flag == "-c" { given } else { UNKNOWN }.to_owned(),
                    ));
                }
                "--git-dir" | "--work-tree" => {
                    value();
                    self.state.dir = None;
                }
                "--no-pager" | "-P" | "--no-optional-locks" | "--no-advice" => {}
                _ => uncertainty = Some("it changes how git runs".to_owned()),
            }
        }
        (settings, uncertainty)
    }

    fn commit(
        &mut self,
        args: &[String],
        settings: &[(String, String)],
        uncertainty: Option<String>,
        input: &Input,
    ) {
        let args = CommitArgs::parse(args);
        if REPORTING.iter().any(|name| args.has(name)) {
            return;
        }
        // An argument that is an expansion may be anything else that the line spells out.
        let is_skipping = |(_, value): &(String, String)| {
            value.starts_with('-')
                && CommitArgs::parse(&shlex::split(value).unwrap_or_default()).has("no-verify")
        };
        let has_expansion = args.paths.iter().any(|path| !is_known(path));
        let piped = match input {
            Input::Text(text) => Some(text),
            _ => None,
        };
        let words = args
            .options
            .iter()
            .flat_map(|option| &option.value)
            .chain(piped);
        let in_message: usize = words.map(|words| words.matches(NO_VERIFY).count()).sum();
        self.unexplained_skips = self.unexplained_skips.saturating_sub(in_message);
        let may_skip = self.unexplained_skips > 0 || self.state.variables.iter().any(is_skipping);
        if args.has("no-verify") || has_expansion && may_skip {
            self.breach(AgentRule::SkipsHooks, "--no-verify");
        }
        self.check_overrides(settings);
        let mut trailers = args
            .options
            .iter()
            .filter(|option| option.name == "trailer")
            .flat_map(|option| &option.value);
        if trailers.any(|trailer| {
            trailer
                .trim_start()
                .to_ascii_lowercase()
                .starts_with("review-response")
        }) {
            self.breach(AgentRule::ResponseInTrailer, "--trailer");
        }
        if self.intent.commits.len() < COMMITS_MAX {
            let mut before = self.state.clone();
            before.uncertainty = before
                .uncertainty
                .or(uncertainty)
                .or_else(|| self.changed_variable());
            if ["GIT_DIR", "GIT_WORK_TREE"]
                .iter()
                .any(|name| before.variable(name).is_some())
            {
                before.dir = None;
            }
            let email = settings
                .iter()
                .rfind(|(key, _)| key.eq_ignore_ascii_case("user.email"));
            before.variables.splice(
                ..0,
                email.map(|(_, email)| ("GIT_AUTHOR_EMAIL".to_owned(), email.clone())),
            );
            self.intent.commits.push(Commit {
                args,
                input: input.clone(),
                before,
                may_repeat: false,
            });
        }
        self.cannot_predict("it follows another commit in the same command");
    }

    pub(super) fn unknown_commit(&mut self) {
        self.commit(&[], &[], None, &Input::Unknown);
    }

    /// A merge runs the `commit-msg` hook too. There, `-n` means something else.
    fn check_merge(&mut self, args: &[String], settings: &[(String, String)]) {
        let mut words = args.iter().take_while(|arg| *arg != "--");
        while let Some(word) = words.next() {
            if ["-m", "--message", "-F", "--file"].contains(&word.as_str()) {
                words.next();
            } else if word.starts_with("--no-veri") && "--no-verify".starts_with(word) {
                self.breach(AgentRule::SkipsHooks, word);
            }
        }
        self.check_overrides(settings);
    }

    fn check_overrides(&mut self, settings: &[(String, String)]) {
        let setting = settings
            .iter()
            .find(|(key, _)| guards_gate(key))
            .map(|(key, _)| format!("-c {key}"));
        let has_expansion = settings.iter().any(|(key, _)| !is_known(key));
        let variable = self.state.variables.iter().find(|(name, value)| {
            is_overriding_variable(name, value)
                || has_expansion && value.split('=').next().is_some_and(guards_gate)
        });
        if let Some(words) = setting.or(variable.map(|(name, value)| format!("{name}={value}"))) {
            self.breach(AgentRule::SkipsHooks, &words);
        }
    }

    fn changed_variable(&self) -> Option<String> {
        let (name, _) = self
            .state
            .variables
            .iter()
            .find(|(name, _)| changes_git(name))?;
        Some(format!("it sets {name}"))
    }

    /// Reads the command that an alias stands for. False if the name is no alias.
    fn alias(&mut self, call: &GitCall, settings: &[(String, String)], input: &Input) -> bool {
        let key = format!("alias.{}", call.subcommand);
        let given = (self.aliases.iter().chain(settings))
            .rfind(|(held, _)| held.eq_ignore_ascii_case(&key))
            .map(|(_, value)| value.clone());
        let dir = self.state.dir.as_deref().unwrap_or(self.around.dir);
        let Some(alias) = given
            .or_else(|| (self.around.alias)(dir, call.subcommand))
            .filter(|_| self.nesting < NESTING_MAX)
        else {
            return false;
        };
        self.nesting += 1;
        if let Some(script) = alias.strip_prefix('!') {
            self.cannot_predict(format!(
                "`git {}` is an alias for a script",
                call.subcommand
            ));
            let commits = self.intent.commits.len();
            self.nested(&with_arguments(script, call.args));
            if self.intent.commits.len() > commits {
                self.check_overrides(settings);
            }
        } else {
            // `-C` has been followed already.
            let mut words = vec!["git".to_owned()];
            words.extend(
                settings
                    .iter()
                    .flat_map(|(key, value)| ["-c".to_owned(), format!("{key}={value}")]),
            );
            words.extend(
                call.globals
                    .iter()
                    .filter(|word| word.ends_with("-pathspecs"))
                    .cloned(),
            );
            words.extend(
                shlex::split(&alias)
                    .unwrap_or_default()
                    .into_iter()
                    .chain(call.args.iter().cloned()),
            );
            self.git(&words, input);
        }
        self.nesting -= 1;
        true
    }
}
