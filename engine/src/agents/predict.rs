//! What a `git commit` that has not run yet would commit. The real index is only ever read.

use std::fs;
use std::path::Path;

use super::intent::Commit;
use crate::git::{Cleanup, Delta, Git, NextCommit, Repo};
use crate::review::Message;
use crate::shell::{Input, is_known};
use crate::text::MESSAGE_BYTES_MAX;
use crate::{Error, Result};

/// The options of `git add` and `git rm` that ask nothing and touch only the index.
const ADD_FLAGS: [&str; 12] = [
    "--all",
    "--no-all",
    "--update",
    "--force",
    "--verbose",
    "--intent-to-add",
    "--ignore-removal",
    "--renormalize",
    "--sparse",
    "--chmod=+x",
    "--chmod=-x",
    "--",
];
const RM_FLAGS: [&str; 5] = ["--cached", "--force", "--quiet", "--ignore-unmatch", "--"];
/// A scratch index must run no hook, and leave no shared index behind.
const QUIETLY: [&str; 4] = [
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.splitIndex=false",
];

pub enum Predicted {
    Change(Box<Delta>),
    /// Why there is no telling.
    Unknown(String),
}

/// The change, supposing that the line does nothing but what `commit` lists.
pub fn change(repo: &Repo, commit: &Commit) -> Result<Predicted> {
    let unknown = |why: &str| Ok(Predicted::Unknown(why.to_owned()));
    let args = &commit.args;
    let is_picked = ["patch", "interactive", "pathspec-from-file"]
        .iter()
        .any(|name| args.has(name));
    if is_picked
        || !args.unreadable.is_empty()
        || args
            .value("fixup")
            .is_some_and(|target| target.starts_with("reword:"))
    {
        return unknown("one of its options picks the files, or is unknown");
    }
    if !args.paths.iter().all(|path| is_known(path)) {
        return unknown("one of its arguments comes from an expansion");
    }
    let scratch =
        tempfile::tempdir().map_err(|error| Error::unwritable(&std::env::temp_dir(), error))?;
    let index = scratch.path().join("index");
    copy_index(&repo.git_dir.join("index"), &index)
        .map_err(|error| Error::unwritable(&index, error))?;
    if let Err(error) = stage(repo, commit, &index) {
        return unknown(&error.to_string());
    }
    let staged = Repo::discover(on_index(repo.git.dir(), &index))?;
    if !staged
        .git
        .run(&["ls-files", "--unmerged", ":/"])?
        .is_empty()
    {
        return unknown("there are unresolved conflicts");
    }
    let delta = staged.staged_delta(NextCommit::amending_if(args.has("amend")))?;
    // Git would refuse, unless another tool call stages something first.
    if delta.change.entries.is_empty()
        && delta.change.parents.len() < 2
        && !args.has("allow-empty")
        && !args.has("amend")
    {
        return unknown("nothing is staged yet");
    }
    Ok(Predicted::Change(delta.into()))
}

/// Git trusts an entry only if it is older than the index, so the copy keeps the original's time.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut original = match fs::File::open(from) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let mut copy = fs::File::create(to)?;
    std::io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

fn on_index(dir: &Path, index: &Path) -> Git {
    Git::at(dir).with_variable("GIT_INDEX_FILE", index)
}

fn run(dir: &Path, index: &Path, args: &[&str], paths: &[String]) -> Result<Vec<u8>> {
    let paths = paths.iter().map(String::as_str);
    on_index(dir, index).run(&Vec::from_iter(
        QUIETLY.iter().chain(args).copied().chain(paths),
    ))
}

/// Brings the scratch index to what git would commit. Any error means that there is no telling.
fn stage(repo: &Repo, commit: &Commit, index: &Path) -> Result<()> {
    let (args, dir, top) = (&commit.args, repo.git.dir(), repo.top()?);
    let is_in_worktree = |path: &Path| {
        let real = path
            .canonicalize()
            .ok()
            .or_else(|| path.parent()?.canonicalize().ok());
        real.is_none_or(|real| real.starts_with(&top) && !real.starts_with(&repo.common_dir))
    };
    let mut is_worktree_stale = commit
        .before
        .written
        .iter()
        .any(|(path, _)| is_in_worktree(path));
    let stale = || Error::input("the command changes files before it stages them");
    for (place, words) in &commit.before.staging {
        let (subcommand, rest) = words.split_first().ok_or_else(stale)?;
        let (flags, letters): (&[&str], _) = if subcommand == "rm" {
            (&RM_FLAGS, "-rfq")
        } else {
            (&ADD_FLAGS, "-AufvN")
        };
        let mut options = rest
            .iter()
            .take_while(|word| *word != "--")
            .filter(|word| word.starts_with('-'));
        let is_plain = options.all(|word| {
            flags.contains(&word.as_str())
                || word.chars().all(|c| letters.contains(c)) && !word.starts_with("--")
        });
        if !is_plain || !rest.iter().all(|word| is_known(word)) {
            return Err(Error::input(format!(
                "the arguments of `git {subcommand}` cannot be followed"
            )));
        }
        if place != dir && Repo::discover(Git::at(place))?.git_dir != repo.git_dir {
            return Err(Error::input("files are staged in another repository"));
        }
        if subcommand == "rm" {
            run(place, index, &["rm", "--cached"], rest)?;
            is_worktree_stale |= !rest
                .iter()
                .take_while(|word| *word != "--")
                .any(|word| word == "--cached");
        } else if is_worktree_stale {
            return Err(stale());
        } else {
            run(place, index, &["add"], rest)?;
        }
    }
    let has_paths = !args.paths.is_empty();
    if is_worktree_stale && (has_paths || args.has("all")) {
        return Err(stale());
    }
    if args.has("all") || has_paths && args.has("include") {
        run(dir, index, &["add", "--update", "--"], &args.paths)?;
    } else if has_paths || args.has("only") {
        stage_only(repo, &top, index, &args.paths)?;
    }
    Ok(())
}

/// A path commit starts again from HEAD, and takes the tracked files that its paths match.
fn stage_only(repo: &Repo, top: &Path, index: &Path, paths: &[String]) -> Result<()> {
    let head = repo.objects.commit("HEAD")?.map(|head| head.tree);
    let tree = &head.unwrap_or_else(|| repo.empty_tree());
    let list = [
        "ls-files",
        "-z",
        "-t",
        "--full-name",
        "--error-unmatch",
        &format!("--with-tree={tree}"),
        "--",
    ];
    let listed = if paths.is_empty() {
        Vec::new()
    } else {
        run(repo.git.dir(), index, &list, paths)?
    };
    let entries = listed.split_inclusive(|byte| *byte == 0);
    // `S` marks a file that a sparse checkout leaves out.
    let files: Vec<u8> = entries
        .filter(|entry| !entry.starts_with(b"S"))
        .flat_map(|entry| entry.iter().skip(2))
        .copied()
        .collect();
    run(top, index, &["read-tree", tree], &[])?;
    let update = [
        &QUIETLY[..],
        &[
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ],
    ]
    .concat();
    on_index(top, index).feed(&update, &files).map(drop)
}

/// The message as the `commit-msg` hook will read it. `None` if it cannot be seen.
pub fn message(repo: &Repo, commit: &Commit) -> Result<Option<Message>> {
    let Some(raw) = raw_message(repo, commit) else {
        return Ok(None);
    };
    let cleaned = Cleanup::of(repo.config()?, Some(&commit.args)).apply(&raw);
    Ok(Some(Message::parse(&String::from_utf8_lossy(&cleaned))))
}

fn raw_message(repo: &Repo, commit: &Commit) -> Option<Vec<u8>> {
    let args = &commit.args;
    let values = |name: &str| {
        let given = args.options.iter().filter(|option| option.name == name);
        // `--no-message` and `--no-trailer` drop the ones before them.
        given.fold(Vec::new(), |mut values, option| {
            option.value.as_deref().map_or_else(Vec::new, |value| {
                values.push(value);
                values
            })
        })
    };
    let shaping = [
        "message",
        "trailer",
        "cleanup",
        "fixup",
        "squash",
        "reuse-message",
        "file",
    ];
    if args.uses_editor() || !shaping.iter().flat_map(|name| values(name)).all(is_known) {
        return None;
    }
    let of_commit = |name: &str| {
        repo.objects
            .commit(name)
            .ok()
            .flatten()
            .map(|commit| commit.message)
    };
    let mut raw = Vec::new();
    for kind in ["fixup", "squash"] {
        if let Some(target) = args.value(kind) {
            let message = of_commit(target)?;
            let subject = message
                .lines()
                .map(str::trim_end)
                .skip_while(|line| line.is_empty())
                .take_while(|line| !line.is_empty());
            raw.extend(format!("{kind}! {}\n\n", subject.collect::<Vec<_>>().join(" ")).bytes());
        }
    }
    match (
        args.value("file"),
        args.value("reuse-message"),
        &commit.input,
    ) {
        _ if args.has("message") => raw.extend(values("message").join("\n\n").bytes()),
        (Some("-" | "/dev/stdin"), _, Input::Text(text)) if is_known(text) => {
            raw.extend(text.bytes())
        }
        (Some("-" | "/dev/stdin"), _, Input::File(path)) => raw.extend(file(commit, path)?),
        (Some("-"), ..) => return None,
        (Some(path), ..) => raw.extend(file(commit, path)?),
        (_, Some(source), _) if raw.is_empty() => raw.extend(of_commit(source)?.bytes()),
        _ if args.has("fixup") => {}
        _ if args.has("amend") && raw.is_empty() && !args.has("reedit-message") => {
            raw.extend(of_commit("HEAD")?.bytes())
        }
        _ => return None,
    }
    let trailers = values("trailer");
    if trailers.is_empty() {
        return Some(raw);
    }
    raw.push(b'\n');
    let mut words = ["interpret-trailers", "--no-divider"]
        .map(str::to_owned)
        .to_vec();
    words.extend(
        trailers
            .iter()
            .map(|trailer| format!("--trailer={trailer}")),
    );
    let tidied = repo.git.feed(&["stripspace"], &raw).ok()?;
    repo.git.feed(&words, &tidied).ok()
}

/// What a file will hold when git reads it. A pipe or a device is never opened.
fn file(commit: &Commit, name: &str) -> Option<Vec<u8>> {
    let path = commit.before.resolve(name)?;
    if let Some((_, text)) = commit
        .before
        .written
        .iter()
        .rfind(|(written, _)| *written == path)
    {
        return text.clone().map(String::into_bytes);
    }
    let path = commit.before.dir.as_ref()?.join(name);
    let is_special = ["/dev", "/proc"]
        .iter()
        .any(|folder| path.starts_with(folder));
    let is_plain = fs::metadata(&path)
        .is_ok_and(|file| file.is_file() && file.len() <= MESSAGE_BYTES_MAX as u64);
    (is_plain && !is_special)
        .then(|| fs::read(path).ok())
        .flatten()
}

/// The author's email address.
pub fn author(repo: &Repo, commit: &Commit) -> String {
    let args = &commit.args;
    let named = args
        .value("author")
        .and_then(|author| author.split_once('<')?.1.strip_suffix('>'));
    let source = args
        .value("reuse-message")
        .or(args.has("amend").then_some("HEAD"))
        .filter(|_| !args.has("reset-author"));
    let kept = source
        .and_then(|name| repo.objects.commit(name).ok().flatten())
        .map(|commit| commit.author);
    let given = named.map(str::to_owned).or(kept).or(commit
        .before
        .variable("GIT_AUTHOR_EMAIL")
        .map(str::to_owned));
    given
        .filter(|email| is_known(email))
        .unwrap_or_else(|| repo.git.email_of("GIT_AUTHOR_IDENT"))
}
