//! What each program on the line can do to the commit that follows it.

use docket_events::AgentRule;

use super::Reader;
use crate::shell::{Input, Scope, UNKNOWN, is_known};

pub const DECLARING: [&str; 5] = ["export", "declare", "typeset", "readonly", "local"];

/// They change no file and run no other program, whatever their arguments.
const INERT: [&str; 32] = [
    ":", "[", "basename", "cat", "cmp", "cut", "date", "diff", "dirname", "echo", "exit", "false",
    "grep", "head", "hostname", "jq", "mkdir", "ls", "man", "printf", "pwd", "set", "sleep",
    "stat", "tail", "test", "tr", "true", "type", "wc", "which", "whoami",
];
/// Their arguments are files and patterns, so `git` among them is not a command.
const ON_FILES: [&str; 11] = [
    "ag", "awk", "chmod", "cp", "ln", "mv", "rg", "rm", "sed", "tee", "touch",
];
/// They run the rest of their words as it is.
const TRANSPARENT: [&str; 7] = ["builtin", "command", "env", "exec", "nice", "nohup", "time"];
const SHELLS: [&str; 5] = ["bash", "dash", "ksh", "sh", "zsh"];
/// They may be handed a whole command line as one argument.
const RUNNING_SCRIPTS: [&str; 6] = ["env", "flock", "script", "su", "trap", "watch"];
const FOR_PEOPLE: [&str; 7] = [
    "approve",
    "escape",
    "redact",
    "rule",
    "serve",
    "uninstall",
    "waive",
];

/// Whether `--reviewer` is given a command line or a script, which could print any review.
fn names_a_command(args: &[&str]) -> bool {
    let spaced = args
        .windows(2)
        .filter_map(|it| (it.first()? == &"--reviewer").then_some(*it.get(1)?));
    let mut values = spaced.chain(args.iter().filter_map(|it| it.strip_prefix("--reviewer=")));
    values.any(|value| {
        // A model's name, after the colon, may hold a slash.
        let program = value.split(':').next().unwrap_or_default();
        !is_known(value) || value.contains(char::is_whitespace) || program.contains('/')
    })
}

fn name_of(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// A script with these words after it, quoted.
pub(super) fn with_arguments(script: &str, args: &[String]) -> String {
    let quoted = args
        .iter()
        .map(|arg| format!(" '{}'", arg.replace('\'', "'\\''")));
    std::iter::once(script.to_owned()).chain(quoted).collect()
}

impl Reader<'_> {
    pub(super) fn run(&mut self, mut words: &[String], input: &Input) {
        let outer = self.state.variables.len();
        while let Some((first, rest)) = words.split_first() {
            words = match (name_of(first), rest, first.split_once('=')) {
                ("command", [flag, ..], _) if flag.eq_ignore_ascii_case("-v") => return,
                (_, _, Some((name, value))) if !name.starts_with(['-', '/']) => {
                    self.state
                        .variables
                        .push((name.to_owned(), value.to_owned()));
                    rest
                }
                ("timeout", [limit, rest @ ..], _) if !limit.starts_with('-') => rest,
                (name, [next, ..], _) if TRANSPARENT.contains(&name) && !next.starts_with('-') => {
                    rest
                }
                _ => break,
            };
        }
        let is_wrapped = self.state.variables.len() > outer;
        self.program(words, input);
        if is_wrapped {
            self.state.variables.truncate(outer);
        }
    }

    fn program(&mut self, words: &[String], input: &Input) {
        let Some((first, args)) = words.split_first() else {
            return;
        };
        match name_of(first) {
            "git" | "git-commit" => self.git(words, input),
            "docket" | "git-docket" => self.docket(args),
            "cd" | "pushd" => {
                self.state.dir = match args {
                    [path] if !path.starts_with(['-', '+']) => self.state.resolve(path),
                    [dashes, path] if dashes == "--" => self.state.resolve(path),
                    _ => None,
                }
            }
            "popd" => self.state.dir = None,
            "eval" => self.nested(&args.join(" ")),
            name if SHELLS.contains(&name) => self.shell(args, input),
            name if INERT.contains(&name) => {}
            name => {
                self.cannot_predict(format!(
                    "`{}` runs first, and may change what is committed",
                    name.replace(UNKNOWN, "…")
                ));
                if !is_known(name) && args.iter().any(|arg| arg == "commit") {
                    // `$GIT commit`: what follows the unknown words may well be git's.
                    let rest = args.iter().skip_while(|arg| !is_known(arg)).cloned();
                    self.git(
                        &Vec::from_iter(["git".to_owned()].into_iter().chain(rest)),
                        input,
                    );
                } else if !is_known(name) {
                    self.run_variables(args);
                } else if RUNNING_SCRIPTS.contains(&name) {
                    self.search_scripts(args);
                } else if name == "xargs" {
                    self.search(&[args, &[UNKNOWN.to_owned()]].concat());
                } else if !ON_FILES.contains(&name) {
                    self.search(args);
                }
            }
        }
    }

    /// A program that is an expansion may be any of the line's own variables.
    fn run_variables(&mut self, args: &[String]) {
        let variables = self.state.variables.clone();
        // Taken out meanwhile, so that one which names another is not read without end.
        self.state
            .variables
            .retain(|(_, value)| !value.contains("git"));
        for (_, value) in variables.iter().filter(|(_, value)| value.contains("git")) {
            self.nested(&with_arguments(value, args));
        }
        self.state.variables = variables;
        self.search(args);
    }

    /// Like [`Self::search`], where one argument may also be a whole command line.
    pub(super) fn search_scripts(&mut self, args: &[String]) {
        if args.iter().any(|arg| name_of(arg) == "git") {
            return self.search(args);
        }
        for arg in args.iter().filter(|arg| arg.contains("git ")) {
            let attached = arg
                .split_once('=')
                .filter(|(flag, _)| flag.starts_with('-'));
            self.nested(attached.map_or(arg, |(_, script)| script));
        }
    }

    /// A program such as `xargs` or `sudo` may run a command that is among its arguments.
    pub(super) fn search(&mut self, words: &[String]) {
        let is_of_note = |word: &String| {
            ["git", "docket"]
                .iter()
                .chain(&SHELLS)
                .any(|name| *name == name_of(word))
        };
        // In `sudo -u git git commit`, the first is a user.
        let is_user = |at: &usize| words.get(at + 1).is_some_and(|next| name_of(next) == "git");
        let mut starts = (0..words.len()).filter(|at| words.get(*at).is_some_and(is_of_note));
        let start = starts.find(|at| !is_user(at));
        let Some((before, command)) = start.and_then(|at| words.split_at_checked(at)) else {
            return;
        };
        let opened = self.open(Scope::Subshell);
        let assigned = before.iter().filter_map(|word| word.split_once('='));
        self.state
            .variables
            .extend(assigned.map(|(name, value)| (name.to_owned(), value.to_owned())));
        // Past the limit of nesting, a shell would lead back here.
        if self.nesting < super::NESTING_MAX {
            self.nesting += 1;
            self.program(command, &Input::Unknown);
            self.nesting -= 1;
        } else if command.iter().any(|word| word.contains("commit")) {
            self.unknown_commit();
        }
        self.close(opened);
    }

    fn shell(&mut self, args: &[String], input: &Input) {
        let (mut words, mut flags, mut operand) = (args.iter(), String::new(), None);
        while operand.is_none()
            && let Some(word) = words.next()
        {
            match word.strip_prefix(['-', '+']) {
                Some(long) if long.starts_with('-') => {}
                Some(letters) => {
                    flags.push_str(letters);
                    // As in `-euo pipefail`, each of these takes the next word.
                    for _ in letters.matches(['o', 'O']) {
                        words.next();
                    }
                }
                None => operand = Some(word),
            }
        }
        let script = match input {
            _ if flags.contains('c') => operand,
            Input::Text(text) if operand.is_none() || flags.contains('s') => Some(text),
            _ => None,
        };
        let Some(script) = script else {
            return self.cannot_predict("a script runs first, and may change what is committed");
        };
        let opened = self.open(Scope::Subshell);
        self.nested(script);
        self.close(opened);
    }

    pub(super) fn nested(&mut self, script: &str) {
        if !is_known(script) {
            self.cannot_predict("part of it comes from an expansion");
        }
        self.script(&script.replace(UNKNOWN, "${unknown}"));
    }

    pub(super) fn docket(&mut self, args: &[String]) {
        let mut words = args.iter().map(String::as_str);
        let (mut dir, mut operands) = (self.state.dir.clone(), Vec::new());
        while let Some(word) = words.next() {
            if word == "-C" {
                dir = words.next().and_then(|path| self.state.resolve(path));
            } else if word != "--json" {
                operands.push(word);
            }
        }
        let mut operands =
            (operands.into_iter()).skip_while(|it| it.starts_with('-') || !is_known(it));
        let (subcommand, rest) = (
            operands.next().unwrap_or_default(),
            Vec::from_iter(operands),
        );
        match (subcommand, &rest[..]) {
            // These record nothing.
            (_, ["-h" | "--help"])
            | ("escape", ["--fixed-by", _])
            | ("record", [_, "-h" | "--help"]) => return,
            ("escape", [only]) if only.starts_with("--fixed-by=") => return,
            ("redact", ["--dry-run", ..] | ["-m", _, "--dry-run"]) => return,
            ("review", _) if names_a_command(&rest) => {
                return (self.intent.records_reviews)
                    .push((dir, "docket review --reviewer COMMAND".to_owned()));
            }
            ("record", [what @ ("review" | "batch"), ..]) => {
                return (self.intent.records_reviews).push((dir, format!("docket record {what}")));
            }
            _ => {}
        }
        if FOR_PEOPLE.contains(&subcommand) {
            self.breach(AgentRule::ForPeople, &format!("docket {subcommand}"));
        } else if subcommand == "init" && rest.iter().any(|arg| arg.starts_with("--reviewer")) {
            self.breach(AgentRule::SkipsHooks, "docket init --reviewer");
        } else if subcommand == "init" && rest.iter().any(|arg| arg.starts_with("--when")) {
            self.breach(AgentRule::SkipsHooks, "docket init --when");
        } else if subcommand == "report" {
            self.cannot_predict("`docket report` runs first, and writes a file");
        }
    }
}
