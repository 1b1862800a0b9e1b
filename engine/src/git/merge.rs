//! Recomputes what git would merge by itself, the same in every clone and at any checkout.

use std::fs;

use tempfile::TempDir;

use super::paths::path_text;
use super::{CommitId, Git, Repo, TreeId};

/// Git's defaults, in place of whatever this clone has set.
const SETTINGS: [&str; 9] = [
    "core.attributesFile=/dev/null",
    "core.fsmonitor=false",
    "diff.algorithm=histogram",
    "merge.conflictStyle=merge",
    // For a driver that nobody has defined, git uses its own. `text` could be redefined.
    "merge.default=docket-undefined",
    "merge.directoryRenames=conflict",
    "merge.renameLimit=7000",
    "merge.renames=true",
    "merge.renormalize=false",
];

/// What git makes of some parents by itself.
#[derive(Clone, Debug)]
pub struct Automatic {
    /// Conflict markers and all.
    pub tree: TreeId,
    /// The paths that conflict. `None` if the merge is clean; some conflicts name no path.
    pub conflicts: Option<Vec<String>>,
}

/// Git in an empty repository that shares the objects of the real one.
///
/// No setting makes git overlook the attributes of a worktree or of `info/attributes`.
struct Merger {
    git: Git,
    settings: Vec<String>,
    _folder: TempDir,
}

impl Repo {
    /// The automatic merge of each list of parents.
    /// `None` where there is no merge, or it cannot be recomputed.
    pub(super) fn automatic_merges(&self, parents: &[&[CommitId]]) -> Vec<Option<Automatic>> {
        let has_merge = parents.iter().any(|parents| parents.len() > 1);
        let Some(merger) = has_merge.then(|| Merger::beside(self)).flatten() else {
            return vec![None; parents.len()];
        };
        let pair = |parents: &&[CommitId]| match parents {
            [ours, theirs] => Some(format!("{ours} {theirs}")),
            _ => None,
        };
        let pairs: Vec<_> = parents.iter().filter_map(pair).collect();
        // One merge that fails ends the whole batch; then each is tried alone.
        let mut batch = merger.merge(&pairs).unwrap_or_default().into_iter();
        let merge = |parents: &&[CommitId]| match parents.len() {
            2 => batch.next().or_else(|| merger.merge_in_turn(parents)),
            _ => merger.merge_in_turn(parents),
        };
        parents.iter().map(merge).collect()
    }

    /// Merges a base, our and their text as a rebase or a merge would. `None` if they conflict.
    pub fn merge_texts(&self, [base, ours, theirs]: [&[u8]; 3]) -> Option<Vec<u8>> {
        let folder = tempfile::tempdir().ok()?;
        for (name, text) in [("base", base), ("ours", ours), ("theirs", theirs)] {
            std::fs::write(folder.path().join(name), text).ok()?;
        }
        let git = Git::at(folder.path()).isolated();
        let merge = |options: &[&str]| {
            let args = [&["merge-file", "-p"], options, &["ours", "base", "theirs"]];
            git.run(&args.concat()).ok()
        };
        // Before 2.44, `merge-file` has only Myers' algorithm, which older merges used too.
        merge(&["--diff-algorithm=histogram"]).or_else(|| merge(&[]))
    }
}

impl Merger {
    fn beside(repo: &Repo) -> Option<Self> {
        let folder = tempfile::tempdir().ok()?;
        let (dir, hash) = (
            folder.path(),
            if repo.is_sha256() { "sha256" } else { "sha1" },
        );
        let config =
            format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {hash}\n");
        fs::create_dir(dir.join("refs")).ok()?;
        fs::write(dir.join("HEAD"), "ref: refs/heads/none\n").ok()?;
        fs::write(dir.join("config"), config).ok()?;
        let mut git = Git::at(dir)
            .with_variable("GIT_OBJECT_DIRECTORY", &repo.objects_dir)
            .with_variable("GIT_SHALLOW_FILE", repo.common_dir.join("shallow"))
            .with_variable("GIT_INDEX_FILE", dir.join("index"))
            .with_variable("GIT_ATTR_SOURCE", &*repo.empty_tree())
            .with_variable("GIT_ATTR_NOSYSTEM", "1");
        for name in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE"] {
            git = git.with_variable(name, dir);
        }
        for role in ["AUTHOR", "COMMITTER"] {
            for (field, value) in [
                ("NAME", "Docket"),
                ("EMAIL", "docket@localhost"),
                ("DATE", "@0 +0000"),
            ] {
                git = git.with_variable(&format!("GIT_{role}_{field}"), value);
            }
        }
        // The clone's own settings say where a partial clone gets blobs, and who may read new ones.
        let own = format!("include.path={}", repo.common_dir.join("config").display());
        let settings = [own.as_str()].into_iter().chain(SETTINGS);
        Some(Self {
            git,
            settings: settings.flat_map(|it| ["-c", it]).map(Into::into).collect(),
            _folder: folder,
        })
    }

    fn run(&self, args: &[&str], input: &str) -> Option<Vec<u8>> {
        let settings = self.settings.iter().map(String::as_str);
        let args = Vec::from_iter(settings.chain(args.iter().copied()));
        self.git.feed(&args, input.as_bytes()).ok()
    }

    /// Merges each further parent into the result so far, as an octopus merge does.
    fn merge_in_turn(&self, parents: &[CommitId]) -> Option<Automatic> {
        let (last, others) = parents.split_last()?;
        let (first, middle) = others.split_first()?;
        let (mut ours, mut conflicts) = (first.to_string(), Vec::new());
        for theirs in middle {
            let step = self.merge(&[format!("{ours} {theirs}")])?.pop()?;
            let commit = [
                "commit-tree",
                "--no-gpg-sign",
                "-p",
                &ours,
                "-p",
                theirs,
                &step.tree,
            ];
            ours = String::from_utf8(self.run(&commit, "merge")?)
                .ok()?
                .trim()
                .to_owned();
            conflicts.extend(step.conflicts);
        }
        let mut merged = self.merge(&[format!("{ours} {last}")])?.pop()?;
        conflicts.extend(merged.conflicts);
        merged.conflicts = (!conflicts.is_empty()).then(|| conflicts.concat());
        Some(merged)
    }

    fn merge(&self, pairs: &[String]) -> Option<Vec<Automatic>> {
        if pairs.is_empty() {
            return Some(Vec::new());
        }
        let flags = [
            "merge-tree",
            "--stdin",
            "--name-only",
            "--no-messages",
            "--allow-unrelated-histories",
        ];
        let output = self.run(&flags, &(pairs.join("\n") + "\n"))?;
        let merges = parse(&output);
        (merges.len() == pairs.len()).then_some(merges)
    }
}

/// Each result of `merge-tree` is a status, a tree and the conflicted paths, then an empty field.
pub(crate) fn parse(output: &[u8]) -> Vec<Automatic> {
    let fields: Vec<&[u8]> = output.split(|byte| *byte == 0).collect();
    let merged = |result: &[&[u8]]| {
        let [status, tree, paths @ ..] = result else {
            return None;
        };
        let paths = || paths.iter().map(|path| path_text(path)).collect();
        Some(Automatic {
            tree: TreeId::new(String::from_utf8_lossy(tree)),
            conflicts: (status != b"1").then(paths),
        })
    };
    Vec::from_iter(fields.split(|it| it.is_empty()).filter_map(merged))
}
