//! Random pull requests, from the first commit to a fresh clone, against a model of the verdict.
//!
//! Every edit adds a line that is unlike any other. The model notes which of those lines a reviewer
//! was shown, and which have an open finding. So git's own diff of a commit tells its right verdict.

mod steps;

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};

use super::planted::Lie;
use crate::support::{CLEAN, Repo, items, text};

const FILES: [&str; 3] = ["a.c", "b.c", "c.c"];
const FUNCTIONS: usize = 40;
const WEAK: &str = "[[question]]\nid = 'J1'\ntext = 'Is it tidy?'\n";
const STRONG: &str = "[[question]]\nid = 'J2'\ntext = 'Is it safe?'\n";

struct History {
    repo: Repo,
    rng: fastrand::Rng,
    edits: usize,
    /// The lines that were reviewed under main's questions, or waived.
    vouched: HashSet<String>,
    /// Those that were reviewed only while the branch had weakened the questions.
    weakly_reviewed: HashSet<String>,
    /// Whether each commit landed on main itself, and so is judged by the questions just before it.
    is_fast_forwarded: bool,
    /// Those of the commits with an open finding.
    flagged: HashSet<String>,
    /// Those that were amended into a merge. A rebase drops them.
    in_merges: Vec<String>,
    /// What was done, to print with a wrong verdict.
    story: Vec<String>,
}

#[derive(Debug, Default)]
struct Tally {
    commits: u64,
    /// The histories in which every commit should pass, and those in which some should fail.
    green: u64,
    red: u64,
    false_passes: Vec<String>,
    false_failures: Vec<String>,
    /// The green histories in which a rebase dropped an edit, and how many of them failed.
    /// Later commits were then made on a file that no fresh clone can know.
    lossy: u64,
    lossy_failures: u64,
}

impl History {
    fn begin(template: &Repo, seed: u64) -> Self {
        let repo = template.folder(&format!("{seed}/work"));
        let prompts = repo.dir.join("../prompts");
        let repo = repo
            .with("PROMPTS", prompts)
            .with("HOOKLESS", "git -c core.hooksPath=/dev/null");
        repo.sh("cp -R ../../repo/. .; : > \"$PROMPTS\"").ok();
        let (vouched, weakly_reviewed, flagged) = Default::default();
        Self {
            repo,
            rng: fastrand::Rng::with_seed(seed),
            edits: 0,
            vouched,
            weakly_reviewed,
            flagged,
            is_fast_forwarded: false,
            in_merges: Vec::new(),
            story: vec![format!("seed {seed}")],
        }
    }

    /// Runs a script, and notes what the reviewer was shown meanwhile.
    fn run(&mut self, script: &str) -> String {
        self.story.push(script.to_owned());
        let ran = self.repo.sh(script);
        assert_eq!(ran.code, Some(0), "{}\n{ran:?}", self.story.join("\n"));
        for prompt in self.repo.read("../prompts").split("You are reviewing") {
            match prompt.contains("J2. Is it safe?") {
                true => self.vouched.extend(added(prompt)),
                false => self.weakly_reviewed.extend(added(prompt)),
            }
        }
        if self.is_fast_forwarded {
            self.vouched.extend(self.weakly_reviewed.drain());
        }
        self.repo.write("../prompts", "");
        ran.stdout
    }

    /// Audits what landed, in the author's clone and in one that has nothing of the branch.
    fn check(&mut self, tally: &mut Tally) {
        let range = "landed-on..main";
        let log = ["log", "-p", "--remerge-diff", "--format=%x00%H", range];
        let patches = self.repo.git(&log).ok().stdout;
        let commits = Vec::from_iter(patches.split('\0').skip(1).map(|it| (&it[..40], added(it))));
        self.run("git clone -q --no-local --single-branch --no-checkout -b main . ../fresh");
        let fresh = self
            .repo
            .folder(&format!("{}/../fresh", self.repo.dir.display()));
        let fresh = fresh.with("DOCKET_DIR", self.repo.store());
        let is_vouched =
            |model: &Self, lines: &[String]| lines.iter().all(|it| model.vouched.contains(it));

        let honest = self.repo.gated_landings();
        if let Some((commit, _)) = commits.iter().find(|(_, lines)| !is_vouched(self, lines))
            && !honest.is_empty()
            && self.rng.bool()
        {
            let (lie, honest) = (
                self.rng.choice(Lie::ALL).unwrap(),
                self.rng.choice(&honest).unwrap(),
            );
            self.story.push(format!(
                "plant {lie:?} about {commit} from {}",
                honest.commit
            ));
            self.repo.plant(lie, commit, honest);
        }
        // Reviewing what failed mends everything but an open finding.
        if self.rng.u8(..4) == 0 {
            self.run(&format!("docket review {range} || true"));
        }

        let is_right = |lines: &[String]| {
            is_vouched(self, lines) && !lines.iter().any(|it| self.flagged.contains(it))
        };
        let is_green = commits.iter().all(|(_, lines)| is_right(lines));
        let (mut passed, mut failed) = (None, None);
        for clone in [&self.repo, &fresh] {
            let audit = clone.docket(&["audit", range, "--json"]).json();
            assert_eq!(items(&audit["commits"]).len(), commits.len());
            for audited in items(&audit["commits"]) {
                let (_, lines) = commits
                    .iter()
                    .find(|it| it.0 == text(&audited["commit"]))
                    .unwrap();
                let told = || {
                    format!(
                        "{}\nin {}: {audited}\n",
                        self.story.join("\n"),
                        clone.dir.display()
                    )
                };
                match (audited["ok"] == true, is_right(lines)) {
                    (true, false) => passed = Some(told()),
                    (false, true) if is_green => failed = Some(told()),
                    _ => {}
                }
            }
        }
        tally.commits += commits.len() as u64;
        tally.false_passes.extend(passed);
        let is_lost = |line| commits.iter().all(|(_, lines)| !lines.contains(line));
        if !is_green {
            tally.red += 1;
        } else if self.in_merges.iter().any(is_lost) {
            tally.lossy += 1;
            tally.lossy_failures += u64::from(failed.is_some());
        } else {
            tally.green += 1;
            tally.false_failures.extend(failed);
        }
    }
}

/// The edits' own lines that a patch adds.
fn added(patch: &str) -> Vec<String> {
    let lines = patch.lines().filter_map(|line| line.strip_prefix('+'));
    lines
        .filter(|line| line.contains("edit_"))
        .map(str::to_owned)
        .collect()
}

/// `main` with some source files and two questions, and `topic` checked out there.
fn template() -> Repo {
    let repo = Repo::plain();
    for file in FILES {
        let function = |number| {
            format!(
                "int {}{number}() {{\n    start();\n    return 0;\n}}\n\n",
                &file[..1]
            )
        };
        repo.write(file, (0..FUNCTIONS).map(function).collect::<String>());
    }
    repo.write(".docket.toml", [WEAK, STRONG].concat());
    let reviewer = format!("cat >> \"$PROMPTS\"; echo '{}'", CLEAN.replace('\n', " "));
    repo.with("REVIEWER", reviewer)
        .sh(
            "git add .; git commit -qm Base; git checkout -qb topic; rm .git/hooks/*
             docket init; git config docket.reviewer \"$REVIEWER\"",
        )
        .ok();
    repo
}

#[test]
fn random_histories_get_the_right_verdict() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let first = number("DOCKET_TEST_SEED", 0);
    let (template, next, end) = (
        template(),
        AtomicU64::new(first),
        first + number("DOCKET_TEST_CASES", 24),
    );
    let work = || {
        let mut tally = Tally::default();
        while let seed = next.fetch_add(1, Ordering::Relaxed)
            && seed < end
        {
            let mut history = History::begin(&template, seed);
            history.live();
            history.check(&mut tally);
            std::fs::remove_dir_all(history.repo.dir.parent().unwrap()).unwrap();
        }
        tally
    };
    let tallies = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(work))
            .map(|it| it.join().unwrap())
    });
    let sum = |of: fn(&Tally) -> u64| tallies.iter().map(of).sum::<u64>();
    let passes = Vec::from_iter(tallies.iter().flat_map(|it| it.false_passes.clone()));
    let failures = Vec::from_iter(tallies.iter().flat_map(|it| it.false_failures.clone()));
    let (green, red, commits) = (sum(|it| it.green), sum(|it| it.red), sum(|it| it.commits));
    println!(
        "False failures:\n{}\nFalse passes:\n{}",
        failures.join("\n"),
        passes.join("\n")
    );
    println!(
        "{commits} commits; {} false passes in {red} histories; {} false failures in {green}",
        passes.len(),
        failures.len()
    );
    println!(
        "a rebase dropped an edit in {} more, and {} of those failed",
        sum(|it| it.lossy),
        sum(|it| it.lossy_failures)
    );
    assert!(passes.is_empty() && failures.len() as u64 * 200 <= green);
}
