//! What a command line means to do with git: the commits that it makes, and the rules it breaks.

mod git;
mod overrides;
mod programs;

use std::path::{Component, Path, PathBuf};

use docket_events::AgentRule;

use crate::git::CommitArgs;
use crate::shell::{self, Command, Input, Scope, Step, is_known};

/// Scripts within scripts, and aliases of aliases.
const NESTING_MAX: usize = 8;
const SCRIPTS_MAX: usize = 200;
/// The shortest spelling that git takes.
const NO_VERIFY: &str = "--no-veri";
const GARBLED: &str = "the shell parser cannot follow it";

#[derive(Debug, Default)]
pub struct Intent {
    /// The first rule that the line breaks, and the words that break it.
    pub breach: Option<(AgentRule, String)>,
    /// Where and how it pushes past the hook. That is a breach only if the gate is there.
    pub skips_push_hook: Option<(Option<PathBuf>, String)>,
    /// Where and how it may record a review. That is a breach only under a policy.
    pub records_reviews: Vec<(Option<PathBuf>, String)>,
    pub commits: Vec<Commit>,
}

/// One `git commit`, with what the line does before it.
#[derive(Clone, Debug)]
pub struct Commit {
    pub args: CommitArgs,
    pub input: Input,
    pub before: ShellState,
    pub may_repeat: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShellState {
    /// `None` once it cannot be known.
    pub dir: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    /// The `git add` and `git rm` commands so far, each with its directory.
    pub staging: Vec<(PathBuf, Vec<String>)>,
    /// The files written so far, each with its text if that is known.
    pub written: Vec<(PathBuf, Option<String>)>,
    /// Why all this may not be the whole story.
    pub uncertainty: Option<String>,
}

/// The little that reading needs from outside the line.
pub struct Surroundings<'a> {
    pub dir: &'a Path,
    pub home: Option<&'a str>,
    /// What a git alias stands for in a directory. It is asked only about names that are not git's own.
    pub alias: &'a dyn Fn(&Path, &str) -> Option<String>,
}

/// Most command lines cannot concern the gate, and are not even parsed.
pub fn may_concern(line: &str) -> bool {
    let plain = line.replace("\\\n", "").replace(['\'', '"', '\\'], "");
    ["git", "commit", "docket"]
        .iter()
        .any(|word| plain.contains(word))
}

pub fn read(line: &str, around: &Surroundings) -> Intent {
    let state = ShellState {
        dir: Some(around.dir.to_owned()),
        ..ShellState::default()
    };
    let mut reader = Reader {
        around,
        state,
        aliases: Vec::new(),
        unexplained_skips: line.matches(NO_VERIFY).count(),
        intent: Intent::default(),
        nesting: 0,
        scripts: 0,
    };
    reader.script(line);
    reader.intent
}

struct Reader<'a> {
    around: &'a Surroundings<'a>,
    state: ShellState,
    /// The git aliases that the line itself sets, by key.
    aliases: Vec<(String, String)>,
    /// How often `--no-verify` stands in the line, outside the messages read so far.
    unexplained_skips: usize,
    intent: Intent,
    nesting: usize,
    scripts: usize,
}

/// What is remembered when a scope opens.
struct Opened {
    scope: Scope,
    dir: Option<PathBuf>,
    variables: usize,
    effects: (usize, usize),
    commits: usize,
}

impl Reader<'_> {
    fn script(&mut self, source: &str) {
        self.scripts += 1;
        if self.nesting >= NESTING_MAX || self.scripts > SCRIPTS_MAX {
            return self.scan_unparsed(source);
        }
        self.nesting += 1;
        let (steps, commits) = (
            shell::steps(source, self.around.home),
            self.intent.commits.len(),
        );
        let is_garbled = steps.first() == Some(&Step::Garbled);
        let mut scopes = Vec::new();
        for step in steps {
            match step {
                Step::Run(command) => self.command(&command),
                Step::Open(scope) => scopes.push(self.open(scope)),
                Step::Close => scopes
                    .pop()
                    .into_iter()
                    .for_each(|opened| self.close(opened)),
                Step::Garbled => self.cannot_predict(GARBLED),
            }
        }
        if is_garbled && self.intent.commits.len() == commits {
            self.scan_unparsed(source);
        }
        self.nesting -= 1;
    }

    /// Looks for a commit, line by line, in what could not be parsed.
    fn scan_unparsed(&mut self, source: &str) {
        self.cannot_predict(GARBLED);
        for line in source.replace("\\\n", "").lines() {
            let words = shlex::split(line).unwrap_or_else(|| {
                // The rest of the line is inside a quotation that goes on below.
                let bare = line.split(['\'', '"']).next().unwrap_or_default();
                bare.split_whitespace().map(str::to_owned).collect()
            });
            let words: Vec<_> = words
                .iter()
                .map(|word| word.trim_matches(['$', '`', '(', ')', ';']).to_owned())
                .collect();
            for words in words.split(|word| ["&&", "||", "|"].contains(&word.as_str())) {
                self.search(words);
            }
        }
    }

    fn open(&self, scope: Scope) -> Opened {
        Opened {
            scope,
            dir: self.state.dir.clone(),
            variables: self.state.variables.len(),
            effects: (self.state.staging.len(), self.state.written.len()),
            commits: self.intent.commits.len(),
        }
    }

    fn close(&mut self, opened: Opened) {
        if opened.scope == Scope::Subshell {
            self.state.dir = opened.dir;
            return self.state.variables.truncate(opened.variables);
        }
        let has_moved = self.state.dir != opened.dir;
        if has_moved || opened.effects != (self.state.staging.len(), self.state.written.len()) {
            self.cannot_predict("it depends on a command that may not run");
        }
        if has_moved {
            self.state.dir = None;
        }
        if opened.scope == Scope::Unordered {
            for commit in self.intent.commits.iter_mut().skip(opened.commits) {
                commit.may_repeat = true;
                commit.before.uncertainty.get_or_insert_with(|| {
                    "it is in a loop, a branch, a function or the background".to_owned()
                });
            }
        }
    }

    fn command(&mut self, command: &Command) {
        for write in &command.writes {
            let text = shell::printed(command)
                .filter(|_| write.is_just_stdout && command.writes.len() == 1);
            match self.state.resolve(&write.path) {
                Some(path) => self.state.written.push((path, text)),
                None => self.cannot_predict("it writes to a file that cannot be named"),
            }
        }
        let outer = self.state.variables.len();
        self.state
            .variables
            .extend(command.assignments.iter().cloned());
        // Without a program, the assignments are the shell's own from here on.
        if command
            .words
            .first()
            .is_some_and(|word| !programs::DECLARING.contains(&word.as_str()))
        {
            // The shell opens an input file from its own directory, whatever `git -C` says.
            let input = match &command.input {
                Input::File(path) => self.state.resolve(path).map_or(Input::Unknown, |path| {
                    Input::File(path.to_string_lossy().into_owned())
                }),
                input => input.clone(),
            };
            self.run(&command.words, &input);
            let inner = outer + command.assignments.len();
            if inner <= self.state.variables.len() {
                self.state.variables.drain(outer..inner);
            }
        } else {
            let quoted = command.words.iter().filter_map(|word| word.split_once('='));
            self.state
                .variables
                .extend(quoted.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
    }

    fn cannot_predict(&mut self, why: impl Into<String>) {
        self.state.uncertainty.get_or_insert_with(|| why.into());
    }

    fn breach(&mut self, rule: AgentRule, words: &str) {
        self.intent
            .breach
            .get_or_insert_with(|| (rule, words.replace(shell::UNKNOWN, "…")));
    }
}

impl ShellState {
    /// A path as the shell's `cd` would take it: `..` undoes the name before it.
    pub fn resolve(&self, path: &str) -> Option<PathBuf> {
        let mut resolved = if path.starts_with('/') {
            PathBuf::new()
        } else {
            self.dir.clone()?
        };
        for part in Path::new(path).components() {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                Component::CurDir => {}
                _ => resolved.push(part),
            }
        }
        is_known(path).then_some(resolved)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        let (_, value) = self.variables.iter().rfind(|(held, _)| held == name)?;
        Some(value)
    }
}
