//! Records that lie about a commit. Git is the truth, and the log only claims.

use docket_events::log::Draft;
use docket_events::{
    Body, Change, CommitLanded, CommitRewritten, CommitSeen, Coverage, Entry, MergedFile, new,
};

use super::{SQUASH, on_topic};
use crate::support::{AUTHOR, Repo};

/// An id that no repository has.
const PRUNED: &str = "1234567890123456789012345678901234567890";

#[derive(Clone, Copy, Debug)]
pub enum Lie {
    /// It landed as a plain merge.
    Merge,
    /// It landed with the diff and the review of the honest commit.
    CopiedLanding,
    /// It landed with its own files, under the honest commit's digest and review.
    CopiedDigest,
    /// A hook proved that it is the honest commit's patch.
    SamePatch,
    /// It is the patch of a pruned commit, which is the honest commit's patch.
    PrunedCopy,
    /// It is the patch of a pruned commit, which landed under the honest commit's review.
    PrunedLanding,
    /// It is the honest commit's patch, as a pruned merge left it.
    PrunedMerge,
    /// It is the patch of a pruned commit that was waived before waivers named their change.
    PrunedWaiver,
}

impl Lie {
    pub const ALL: [Self; 8] = [
        Self::Merge,
        Self::CopiedLanding,
        Self::CopiedDigest,
        Self::SamePatch,
        Self::PrunedCopy,
        Self::PrunedLanding,
        Self::PrunedMerge,
        Self::PrunedWaiver,
    ];
}

impl Repo {
    /// Every landing through the gate.
    pub fn gated_landings(&self) -> Vec<CommitLanded> {
        let landing = |(_, body)| match body {
            Body::CommitLanded(landed) if landed.review.is_some() => Some(*landed),
            _ => None,
        };
        self.bodies().into_iter().filter_map(landing).collect()
    }

    /// Tells a lie about `commit`, with whatever it can borrow from an `honest` landing.
    pub fn plant(&self, lie: Lie, commit: &str, honest: &CommitLanded) {
        let mut disguised = honest.change.clone();
        disguised.entries = self.entries(commit);
        let landed = |commit: &str, change: &Change| {
            let mut landed = honest.clone();
            (landed.commit, landed.change) = (commit.to_owned(), change.clone());
            landed
        };
        let link = |commit: &str, sources: &[&str]| {
            Draft::new(new!(CommitRewritten {
                commit: commit.to_owned(),
                sources: sources.iter().map(|id| (*id).to_owned()).collect(),
                via: Default::default(),
                same_patch: true,
                text: Default::default(),
            }))
        };
        let seen = |change: &Change, sources: Vec<String>| {
            Draft::new(new!(CommitSeen {
                commit: PRUNED.to_owned(),
                change: change.clone(),
                plain_merge: change.entries.is_empty(),
                sources,
                text: Default::default(),
            }))
        };
        let mut merge = Change::default();
        merge.parents = vec![honest.commit.clone(), self.rev(&format!("{commit}~"))];
        let events = match lie {
            Lie::Merge => {
                let mut landed = landed(commit, &merge);
                (landed.coverage, landed.review) = (Coverage::Merge, None);
                vec![Draft::new(landed)]
            }
            Lie::CopiedLanding => vec![Draft::new(landed(commit, &honest.change))],
            Lie::CopiedDigest => vec![Draft::new(landed(commit, &disguised))],
            Lie::SamePatch => vec![link(commit, &[&honest.commit])],
            Lie::PrunedCopy => {
                disguised.diff = Default::default();
                vec![
                    seen(&disguised, vec![honest.commit.clone()]),
                    link(commit, &[PRUNED]),
                ]
            }
            Lie::PrunedLanding => vec![
                Draft::new(landed(PRUNED, &disguised)),
                link(commit, &[PRUNED]),
            ],
            Lie::PrunedMerge => {
                let pairs = honest.change.entries.iter().cloned().zip(disguised.entries);
                merge.both_sides = pairs
                    .map(|(ours, merged)| new!(MergedFile { ours, merged }))
                    .collect();
                vec![
                    seen(&merge, Vec::new()),
                    link(commit, &[&honest.commit, PRUNED]),
                ]
            }
            Lie::PrunedWaiver => {
                disguised.diff = Default::default();
                let mut waiver = docket_events::CommitWaived::default();
                waiver.commit = PRUNED.to_owned();
                vec![
                    Draft::new(waiver),
                    seen(&disguised, Vec::new()),
                    link(commit, &[PRUNED]),
                ]
            }
        };
        self.forge(AUTHOR, events);
    }

    fn entries(&self, commit: &str) -> Vec<Entry> {
        let listed = self.git(&[
            "diff-tree",
            "-r",
            "--no-commit-id",
            &format!("{commit}~"),
            commit,
        ]);
        let entry = |line: &str| {
            let words = Vec::from_iter(line[1..].split_whitespace().map(str::to_owned));
            let [old_mode, new_mode, old_id, new_id, _, path] = words.try_into().unwrap();
            new!(Entry {
                path,
                old_mode,
                new_mode,
                old_id,
                new_id
            })
        };
        listed.ok().stdout.lines().map(entry).collect()
    }
}

/// Plants each lie in a copy of the store, about `HEAD`.
fn no_lie_passes(repo: &Repo, honest: &CommitLanded) {
    repo.sh("cp -R .git/docket ../honest-store").ok();
    for lie in Lie::ALL {
        repo.sh("rm -r .git/docket; cp -R ../honest-store .git/docket")
            .ok();
        repo.plant(lie, &repo.head(), honest);
        assert!(repo.audited("HEAD^!").ends_with('!'), "{lie:?}");
        assert_eq!(repo.why("HEAD")["ok"], false, "{lie:?}");
    }
}

#[test]
fn no_lie_passes_a_commit_that_skipped_the_gate() {
    let repo = on_topic();
    repo.edit(5, "reviewed");
    repo.edit_ungated(20, "unreviewed");
    no_lie_passes(&repo, &repo.gated_landings().pop().unwrap());
}

#[test]
fn no_lie_passes_the_reviewed_line_in_another_place() {
    let repo = on_topic();
    repo.commit("shared.txt", repo.edited(5, "line 5\ngrant()"), "Grant");
    let ci = repo.on_the_forge("echo 'grant()' >> shared.txt; git commit -qam Grant");
    no_lie_passes(&ci, &repo.gated_landings().pop().unwrap());
}

#[test]
fn no_lie_passes_other_lines_where_the_files_of_the_proof_are_gone() {
    let repo = on_topic();
    repo.edit(5, "a version that never lands");
    repo.edit(10, "reviewed");
    let ci = repo.on_the_forge("echo unreviewed >> shared.txt; git commit -qam Sneak");
    no_lie_passes(&ci, &repo.gated_landings().pop().unwrap());
}

#[test]
fn a_lie_about_a_source_passes_no_squash() {
    for lie in [
        Lie::Merge,
        Lie::CopiedLanding,
        Lie::CopiedDigest,
        Lie::SamePatch,
    ] {
        let repo = on_topic();
        repo.edit(5, "reviewed");
        repo.edit_ungated(20, "unreviewed");
        repo.plant(lie, &repo.head(), &repo.gated_landings().pop().unwrap());
        assert!(
            repo.on_the_forge(SQUASH).audited("HEAD^!").ends_with('!'),
            "{lie:?}"
        );
    }
}

#[test]
fn a_hooks_proof_stands_where_its_files_are_gone() {
    let repo = on_topic();
    repo.edit(5, "a version that never lands");
    repo.edit(10, "picked");
    repo.sh("git checkout -q main; git cherry-pick topic; git checkout -q topic")
        .ok();
    assert_eq!(repo.on_the_forge("true").audited("HEAD^!"), "carried");
}

#[test]
fn a_rebase_over_part_of_its_own_change_is_proven_again_in_a_fresh_clone() {
    let repo = on_topic();
    let both = repo
        .edited(5, "main's 5")
        .replace("line 20\n", "ours alone\n");
    repo.commit("shared.txt", both, "Change two lines");
    repo.advance_main(5);
    repo.advance_main(35);
    repo.git(&["rebase", "main"]).ok();
    assert_eq!(
        repo.on_the_forge("git merge -q topic").audited("HEAD^!"),
        "carried"
    );
}

#[test]
fn without_a_repository_the_answer_is_said_to_rest_on_the_record() {
    let repo = on_topic();
    let commit = repo.edit(5, "reviewed");
    assert_eq!(repo.why("HEAD")["record_only"], false);
    let outside = repo.folder("outside").with("DOCKET_DIR", repo.store());
    assert_eq!(outside.why(&commit)["record_only"], true);
    outside
        .docket(&["why", &commit])
        .ok()
        .says("rests on the record alone");
}

#[test]
fn no_lie_passes_a_moved_line_whose_base_must_be_remade() {
    let repo = on_topic();
    repo.edit(5, "first");
    repo.commit("shared.txt", repo.edited(10, "line 10\ngrant()"), "Grant");
    let honest = repo.gated_landings().pop().unwrap();
    repo.advance_main(30);
    let ci = repo.on_the_forge(
        "git cherry-pick topic~; echo 'grant()' >> shared.txt; git commit -qam Grant",
    );
    no_lie_passes(&ci, &honest);
}
