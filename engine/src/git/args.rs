//! Git's command line, read as git reads it: clusters, abbreviations and negations.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Nothing,
    Value,
    /// A value only if it is attached, as in `-Skey` or `--gpg-sign=key`.
    AttachedValue,
}

use Takes::{AttachedValue, Nothing, Value};

/// Every option of `git commit`: its long name, its letter and what it takes.
const COMMIT_OPTIONS: &[(&str, Option<char>, Takes)] = &[
    ("ahead-behind", None, Nothing),
    ("all", Some('a'), Nothing),
    ("allow-empty", None, Nothing),
    ("allow-empty-message", None, Nothing),
    ("amend", None, Nothing),
    ("author", None, Value),
    ("branch", None, Nothing),
    ("cleanup", None, Value),
    ("date", None, Value),
    ("dry-run", None, Nothing),
    ("edit", Some('e'), Nothing),
    ("file", Some('F'), Value),
    ("fixup", None, Value),
    ("gpg-sign", Some('S'), AttachedValue),
    ("help", Some('h'), Nothing),
    ("include", Some('i'), Nothing),
    ("inter-hunk-context", None, Value),
    ("interactive", None, Nothing),
    ("long", None, Nothing),
    ("message", Some('m'), Value),
    ("no-post-rewrite", None, Nothing),
    ("no-verify", Some('n'), Nothing),
    ("null", Some('z'), Nothing),
    ("only", Some('o'), Nothing),
    ("patch", Some('p'), Nothing),
    ("pathspec-file-nul", None, Nothing),
    ("pathspec-from-file", None, Value),
    ("porcelain", None, Nothing),
    ("quiet", Some('q'), Nothing),
    ("reedit-message", Some('c'), Value),
    ("reset-author", None, Nothing),
    ("reuse-message", Some('C'), Value),
    ("short", None, Nothing),
    ("signoff", Some('s'), Nothing),
    ("squash", None, Value),
    ("status", None, Nothing),
    ("template", Some('t'), Value),
    ("trailer", None, Value),
    ("unified", Some('U'), Value),
    ("untracked-files", Some('u'), AttachedValue),
    ("verbose", Some('v'), Nothing),
];

/// Options before the subcommand whose value is the next word.
const GLOBALS_WITH_VALUE: [&str; 8] = [
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
    "--super-prefix",
];

/// A git command line, split at its subcommand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitCall<'a> {
    pub globals: &'a [String],
    pub subcommand: &'a str,
    pub args: &'a [String],
}

impl<'a> GitCall<'a> {
    /// `words` begin with the program. `None` if there is no subcommand.
    pub fn split(words: &'a [String]) -> Option<Self> {
        let (program, words) = words.split_first()?;
        if program.ends_with("git-commit") {
            return Some(Self {
                globals: &[],
                subcommand: "commit",
                args: words,
            });
        }
        let mut at = 0;
        while words.get(at)?.starts_with('-') {
            at += if GLOBALS_WITH_VALUE.contains(&words.get(at)?.as_str()) {
                2
            } else {
                1
            };
        }
        let (globals, rest) = words.split_at_checked(at)?;
        let (subcommand, args) = rest.split_first()?;
        Some(Self {
            globals,
            subcommand,
            args,
        })
    }
}

/// One option of `git commit`, under its full name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitOption {
    pub name: &'static str,
    /// False for a negation, such as `--no-edit`, or `--verify` of `no-verify`.
    pub is_on: bool,
    pub value: Option<String>,
}

impl CommitOption {
    /// Whether git would take the next word for its value, if none were attached.
    pub fn needs_value(&self) -> bool {
        (COMMIT_OPTIONS.iter()).any(|&(name, _, takes)| name == self.name && takes == Value)
    }
}

/// The arguments of `git commit`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommitArgs {
    pub options: Vec<CommitOption>,
    pub paths: Vec<String>,
    /// Options that are unknown here, ambiguous, or lack their value.
    pub unreadable: Vec<String>,
}

impl CommitArgs {
    pub fn parse(args: &[String]) -> Self {
        let mut parsed = Self::default();
        let mut words = args.iter();
        while let Some(word) = words.next() {
            let read = if word == "--" || word == "--end-of-options" {
                parsed.paths.extend(words.by_ref().cloned());
                Some(())
            } else if let Some(long) = word.strip_prefix("--") {
                parsed.read_long(long, &mut words)
            } else if let Some(cluster) =
                word.strip_prefix('-').filter(|letters| !letters.is_empty())
            {
                parsed.read_cluster(cluster, &mut words)
            } else {
                parsed.paths.push(word.clone());
                Some(())
            };
            if read.is_none() {
                parsed.unreadable.push(word.clone());
            }
        }
        parsed
    }

    /// The arguments of a git that is running, which has cut `--fixup=amend:REV` in two at the colon.
    pub fn of_process(args: &[String]) -> Self {
        let is_cut = |at: &usize| {
            let so_far = Self::parse(args.get(..=*at).unwrap_or_default());
            matches!(so_far.value("fixup"), Some("amend" | "reword"))
        };
        let mut parsed = Self::parse(args);
        if matches!(parsed.value("fixup"), Some("amend" | "reword"))
            && let Some(at) = (0..args.len()).find(is_cut)
            && let Some((before, [kind, target, after @ ..])) = args.split_at_checked(at)
        {
            parsed = Self::parse(&[before, &[format!("{kind}:{target}")], after].concat());
        }
        parsed
    }

    /// The last word on an option: on, off, or never named.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.last(name).map(|option| option.is_on)
    }

    pub fn has(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.last(name)?.value.as_deref()
    }

    /// Whether git opens an editor for the message.
    pub fn uses_editor(&self) -> bool {
        let is_plain_fixup = self
            .value("fixup")
            .is_some_and(|target| !target.starts_with("amend:") && !target.starts_with("reword:"));
        let is_given = is_plain_fixup
            || ["message", "file", "reuse-message"]
                .iter()
                .any(|name| self.has(name));
        self.switch("edit").unwrap_or(!is_given)
    }

    fn last(&self, name: &str) -> Option<&CommitOption> {
        self.options.iter().rfind(|option| option.name == name)
    }

    fn read_long<'a>(
        &mut self,
        long: &str,
        words: &mut impl Iterator<Item = &'a String>,
    ) -> Option<()> {
        let (typed, attached) = long
            .split_once('=')
            .map_or((long, None), |(name, value)| (name, Some(value)));
        let spellings = COMMIT_OPTIONS.iter().flat_map(|&(name, _, takes)| {
            let negation = name
                .strip_prefix("no-")
                .map_or_else(|| format!("no-{name}"), str::to_owned);
            [
                (name.to_owned(), name, true, takes),
                (negation, name, false, Nothing),
            ]
        });
        let candidates: Vec<_> = spellings
            .filter(|(spelling, ..)| spelling.starts_with(typed))
            .collect();
        let exact = candidates.iter().find(|(spelling, ..)| spelling == typed);
        let &(_, name, is_on, takes) =
            exact.or(candidates.first().filter(|_| candidates.len() == 1))?;
        let value = match (takes, attached) {
            (Nothing, Some(_)) => return None,
            (Value, None) => Some(words.next()?.clone()),
            (_, attached) => attached.map(str::to_owned),
        };
        self.options.push(CommitOption { name, is_on, value });
        Some(())
    }

    fn read_cluster<'a>(
        &mut self,
        cluster: &str,
        words: &mut impl Iterator<Item = &'a String>,
    ) -> Option<()> {
        let mut letters = cluster.chars();
        while let Some(letter) = letters.next() {
            let &(name, _, takes) = COMMIT_OPTIONS
                .iter()
                .find(|option| option.1 == Some(letter))?;
            let value = match takes {
                Nothing => None,
                Value if letters.as_str().is_empty() => Some(words.next()?.clone()),
                Value | AttachedValue => Some(letters.by_ref().collect()),
            };
            self.options.push(CommitOption {
                name,
                is_on: true,
                value,
            });
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CommitArgs {
        CommitArgs::parse(&shlex::split(line).unwrap())
    }

    #[test]
    fn amend_is_seen_abbreviated_and_never_inside_a_value() {
        for line in [
            "--amend",
            "--am",
            "-m x --amen",
            "a.txt --amend",
            "-S --amend",
        ] {
            assert!(parse(line).has("amend"), "{line}");
        }
        for line in [
            "-m --amend",
            "-am --amend",
            "--mess --amend",
            "-- --amend",
            "--amend --no-amend",
        ] {
            assert!(!parse(line).has("amend"), "{line}");
        }
    }

    #[test]
    fn no_verify_is_read_as_git_reads_it() {
        for line in ["--no-veri", "-anm x", "a.txt -n"] {
            assert!(parse(line).has("no-verify"), "{line}");
        }
        for line in ["-mn", "-m -n", "-n --verify", "--no-ver"] {
            assert!(!parse(line).has("no-verify"), "{line}");
        }
        assert_eq!(parse("--no-ver").unreadable, ["--no-ver"]);
    }

    #[test]
    fn the_editor_opens_unless_a_message_is_given() {
        for line in [
            "",
            "--amend",
            "-c HEAD",
            "-m x -e",
            "--fixup=amend:HEAD",
            "--squash HEAD",
        ] {
            assert!(parse(line).uses_editor(), "{line}");
        }
        for line in [
            "-m x",
            "--fil f",
            "-C HEAD",
            "--amend --no-edit",
            "--fixup HEAD",
        ] {
            assert!(!parse(line).uses_editor(), "{line}");
        }
    }

    #[test]
    fn global_options_are_passed_over() {
        let words = shlex::split("git -C commit -c a=b --no-pager commit -q").unwrap();
        let call = GitCall::split(&words).unwrap();
        assert_eq!(
            (call.globals.len(), call.subcommand, call.args.len()),
            (5, "commit", 1)
        );
    }
}
