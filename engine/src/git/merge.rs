//! Recomputes what git would merge by itself.

use super::{CommitId, Git, Repo, TreeId};

/// Git's defaults, so that every clone computes the same tree.
const SETTINGS: [&str; 12] = [
    "-c",
    "merge.conflictStyle=merge",
    "-c",
    "merge.renames=true",
    "-c",
    "merge.directoryRenames=conflict",
    "-c",
    "merge.renormalize=false",
    "-c",
    "merge.default=text",
    "-c",
    "diff.algorithm=histogram",
];

impl Repo {
    /// The tree of the automatic merge of each list of parents, conflict markers and all.
    /// `None` where there is no merge, or it cannot be recomputed.
    pub(super) fn automatic_merges(&self, parents: &[&[CommitId]]) -> Vec<Option<TreeId>> {
        let pair = |parents: &&[CommitId]| match parents {
            [ours, theirs] => Some(format!("{ours} {theirs}")),
            _ => None,
        };
        let pairs: Vec<_> = parents.iter().filter_map(pair).collect();
        // One merge that fails ends the whole batch; then each is tried alone.
        let mut batch = self.merge_trees(&pairs).unwrap_or_default().into_iter();
        let merge = |parents: &&[CommitId]| match parents.len() {
            2 => batch.next().or_else(|| self.merge_in_turn(parents)),
            _ => self.merge_in_turn(parents),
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

    /// Merges each further parent into the result so far, as an octopus merge does.
    fn merge_in_turn(&self, parents: &[CommitId]) -> Option<TreeId> {
        let (last, others) = parents.split_last()?;
        let (first, middle) = others.split_first()?;
        let mut ours = first.to_string();
        let mut git = self.git.clone();
        for role in ["AUTHOR", "COMMITTER"] {
            for (field, value) in [
                ("NAME", "Docket"),
                ("EMAIL", "docket@localhost"),
                ("DATE", "@0 +0000"),
            ] {
                git = git.with_variable(&format!("GIT_{role}_{field}"), value);
            }
        }
        for theirs in middle {
            let tree = self.merge_trees(&[format!("{ours} {theirs}")])?.pop()?;
            let commit = ["commit-tree", "--no-gpg-sign", "-m", "merge"];
            let args = [&commit[..], &["-p", &ours, "-p", theirs, &tree]].concat();
            ours = git.text(&args).ok()?;
        }
        self.merge_trees(&[format!("{ours} {last}")])?.pop()
    }

    fn merge_trees(&self, pairs: &[String]) -> Option<Vec<TreeId>> {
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
        let input = pairs.join("\n") + "\n";
        let output = self
            .git
            .feed(&[&SETTINGS[..], &flags].concat(), input.as_bytes())
            .ok()?;
        // Each result is a status, a tree and the conflicted paths, then an empty field.
        let fields: Vec<&[u8]> = output.split(|byte| *byte == 0).collect();
        let trees = fields
            .split(|field| field.is_empty())
            .filter_map(|result| result.get(1));
        let trees: Vec<_> = trees
            .map(|tree| TreeId::new(String::from_utf8_lossy(tree)))
            .collect();
        (trees.len() == pairs.len()).then_some(trees)
    }
}
