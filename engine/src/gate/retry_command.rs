//! Spells the command that does all that a refused one would have done, with the saved message.

use std::collections::BTreeMap;

use crate::git::{CommitArgs, GitCall};

/// Options that made the message. The saved message has their effect already.
const MESSAGE_OPTIONS: [&str; 10] = [
    "message",
    "file",
    "reuse-message",
    "reedit-message",
    "fixup",
    "squash",
    "edit",
    "template",
    "trailer",
    "signoff",
];
/// Options of `git merge` that the commit which concludes it must be given again.
const MERGE_OPTIONS: [&str; 2] = ["gpg-sign", "cleanup"];
/// Variables that shape a commit, and that people set for one command.
const VARIABLES: [&str; 15] = [
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_DATE",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_COMMITTER_DATE",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "SKIP",
    "LEFTHOOK_EXCLUDE",
];
/// The inherited settings that are repeated. Others may hold a credential that nobody typed.
const SECTIONS: [&str; 6] = ["user", "author", "committer", "commit", "gpg", "i18n"];

/// What is known of the refused command.
#[derive(Default)]
pub struct Refused<'a> {
    /// The git that ran the hook, then each git directly above it, as for an alias.
    pub calls: Vec<GitCall<'a>>,
    /// The environment that the first of those started with.
    pub variables: BTreeMap<String, String>,
    /// The author and the date that git had settled on.
    pub author: Option<(String, String)>,
    pub is_picking: bool,
    /// Where it ran, if a shell alias had moved it there from the user's folder.
    pub moved_to: Option<String>,
}

impl Refused<'_> {
    pub fn retry(&self, message_file: &str) -> Option<String> {
        let mut line = Vec::new();
        for name in VARIABLES {
            if let Some(value) = self.variables.get(name) {
                line.push(format!("{name}={}", shlex::try_quote(value).ok()?));
            }
        }
        let args = self.args();
        let mut words = vec!["git".to_owned()];
        words.extend(self.globals());
        words.push("commit".to_owned());
        words.extend(self.options(&args));
        words.extend(["-F", message_file].map(str::to_owned));
        if !args.paths.is_empty() {
            words.push("--".to_owned());
            words.extend(args.paths);
        }
        line.push(shlex::try_join(words.iter().map(String::as_str)).ok()?);
        Some(line.join(" "))
    }

    fn args(&self) -> CommitArgs {
        let Some(call) = self.calls.first() else {
            return CommitArgs::default();
        };
        let mut args = CommitArgs::of_process(call.args);
        if call.subcommand != "commit" {
            args.options.retain(|it| MERGE_OPTIONS.contains(&it.name));
            args.paths.clear();
            args.unreadable.clear();
        }
        args
    }

    fn globals(&self) -> Vec<String> {
        let globals = |call: &GitCall| call.globals.to_vec();
        let outer = Vec::from_iter(self.calls.iter().skip(1).rev().flat_map(globals));
        let variable = |name: &str| self.variables.get(name);
        let count = variable("GIT_CONFIG_COUNT").and_then(|it| it.parse().ok());
        let numbered = (0..count.unwrap_or(0usize)).map_while(|at| {
            let part = |part| variable(&format!("GIT_CONFIG_{part}_{at}"));
            Some(format!("{}={}", part("KEY")?, part("VALUE")?))
        });
        // A setting without a value is spelled `'key'=`, and means true.
        let listed = variable("GIT_CONFIG_PARAMETERS")
            .and_then(|list| shlex::split(&format!("{list} ").replace("'= ", "' ")));
        let inherited = numbered.chain(listed.into_iter().flatten()).filter(|it| {
            let section = it.split('.').next().unwrap_or_default().to_lowercase();
            SECTIONS.contains(&section.as_str()) && !outer.contains(it)
        });
        let inherited = Vec::from_iter(inherited.flat_map(|it| ["-c".to_owned(), it]));
        let own = self.calls.first().map(globals).unwrap_or_default();
        let moved = self
            .moved_to
            .iter()
            .flat_map(|it| ["-C".to_owned(), it.clone()]);
        [inherited, outer, own, moved.collect()].concat()
    }

    fn options(&self, args: &CommitArgs) -> Vec<String> {
        // `-C` and `-c` lend their author too, and git takes neither beside `-F`.
        let is_reused = args.has("reuse-message") || args.has("reedit-message");
        let lent = (self.author.as_ref()).filter(|_| is_reused && !args.has("reset-author"));
        let mut words = Vec::new();
        for option in &args.options {
            let (name, value) = (option.name, option.value.as_deref().unwrap_or_default());
            let is_needless = match name {
                "author" | "date" => lent.is_some(),
                "reset-author" => !args.has("amend") && !self.is_picking,
                "verbose" => option.is_on,
                _ => MESSAGE_OPTIONS.contains(&name),
            };
            words.push(match (option.is_on, name.strip_prefix("no-")) {
                _ if is_needless => continue,
                (true, _) if value.is_empty() && !option.needs_value() => format!("--{name}"),
                (true, _) => format!("--{name}={value}"),
                (false, Some(opposite)) => format!("--{opposite}"),
                (false, None) => format!("--no-{name}"),
            });
        }
        if let Some((author, date)) = lent {
            words.extend([format!("--author={author}"), format!("--date={date}")]);
        }
        let implied: &[&str] = match args.value("fixup").and_then(|it| it.split_once(':')) {
            Some(("amend", _)) => &["--allow-empty"],
            Some(("reword", _)) => &["--allow-empty", "--only"],
            _ => &[],
        };
        words.extend(implied.iter().map(|it| (*it).to_owned()));
        // Git took these, so they are options of a later git.
        words.extend(args.unreadable.iter().cloned());
        words
    }
}
