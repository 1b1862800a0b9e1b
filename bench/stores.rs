//! The repositories that are measured. Each is made on first use, and kept under `target/`.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use indicatif::HumanCount;

const DOCKET: &str = env!("CARGO_BIN_EXE_docket");

pub struct Stores {
    root: PathBuf,
    /// How many events the small, the middling and the large store are asked for.
    pub sizes: [u64; 3],
}

pub struct Repo {
    pub dir: PathBuf,
    pub name: String,
    commits: Cell<u64>,
}

impl Stores {
    pub fn new() -> Self {
        let large =
            env::var("DOCKET_BENCH_EVENTS").map_or(1_000_000, |events| events.parse().unwrap());
        Self {
            root: Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench"),
            sizes: [1000, large / 10, large],
        }
    }

    /// The demo's repository, with about this many events of sample history.
    pub fn sample(&self, events: u64) -> Repo {
        // Commits add events, so the small store is made anew each time to stay small.
        let mut repo = if events <= self.sizes[0] {
            self.fresh("small")
        } else {
            self.at(&events.to_string())
        };
        repo.name = format!("{} events", HumanCount(events));
        if !repo.dir.join("upload.py").exists() {
            eprintln!("making a store of {}", repo.name);
            fs::remove_dir_all(&repo.dir).unwrap();
            fs::create_dir(&repo.dir).unwrap();
            repo.output(repo.docket(&["demo", ".", "--events", &events.to_string()]));
        }
        repo
    }

    pub fn large(&self) -> Repo {
        self.sample(self.sizes[2])
    }

    /// A repository with the demo's files and no hooks.
    pub fn bare(&self) -> Repo {
        self.demo_files("bare")
    }

    /// A store whose newest volume was filled commit by commit, and has room for 100 more.
    pub fn nearly_full_volume(&self) -> Repo {
        let mut repo = self.demo_files("full");
        repo.output(repo.docket(&["init"]));
        (0..1150).for_each(|_| drop(repo.output(repo.commit())));
        repo.name = format!("{} events in the newest volume", HumanCount(repo.events()));
        repo
    }

    /// For comparison. `None` if lefthook is not installed.
    pub fn under_lefthook(&self) -> Option<Repo> {
        let repo = self.demo_files("lefthook");
        let job = |hook| format!("{hook}:\n  jobs:\n    - run: \"true\"\n");
        let jobs = ["commit-msg", "post-commit"].map(job).concat();
        fs::write(repo.dir.join("lefthook.yml"), jobs).unwrap();
        let installed = repo.command("lefthook", &["install"]).output().ok()?;
        assert!(installed.status.success(), "{installed:?}");
        Some(repo)
    }

    fn demo_files(&self, name: &str) -> Repo {
        let (repo, source) = (self.fresh(name), self.fresh("bare-source"));
        source.output(source.docket(&["demo", ".", "--events", "1000"]));
        repo.output(repo.git(&["clone", "-q", "../bare-source", "."]));
        repo
    }

    /// An empty folder.
    pub fn fresh(&self, name: &str) -> Repo {
        let _ = fs::remove_dir_all(self.root.join(name));
        self.at(name)
    }

    fn at(&self, name: &str) -> Repo {
        let dir = self.root.join(name);
        fs::create_dir_all(&dir).unwrap();
        Repo {
            dir,
            name: name.to_owned(),
            commits: Cell::new(0),
        }
    }
}

impl Repo {
    pub fn docket(&self, args: &[&str]) -> Command {
        self.command(DOCKET, args)
    }

    pub fn git(&self, args: &[&str]) -> Command {
        self.command("git", args)
    }

    pub fn output(&self, mut command: Command) -> String {
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{command:?} in {}: {}",
            self.name,
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, args: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.output(self.docket(&[args, &["--json"]].concat()))).unwrap()
    }

    /// Stages a change to three files, and returns the command that commits it.
    pub fn commit(&self) -> Command {
        let number = self.commits.replace(self.commits.get() + 1);
        for name in ["one.py", "two.py", "three.py"] {
            let unchanged: String = (0..40)
                .map(|line| format!("value_{line} = \"{name}\"\n"))
                .collect();
            fs::write(
                self.dir.join(name),
                format!(
                    "{unchanged}run = {}\nnumber = {number}\n",
                    std::process::id()
                ),
            )
            .unwrap();
        }
        self.output(self.git(&["add", "one.py", "two.py", "three.py"]));
        self.git(&["commit", "-qm", "Change three files"])
    }

    /// How many events its store holds.
    pub fn events(&self) -> u64 {
        let head = fs::read_to_string(self.dir.join(".git/docket/HEAD")).unwrap();
        serde_json::from_str::<serde_json::Value>(&head).unwrap()["events"]
            .as_u64()
            .unwrap()
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.dir)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap());
        command.envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]);
        // The folder is inside Docket's own checkout, which git must never find.
        command.env("GIT_CEILING_DIRECTORIES", self.dir.parent().unwrap());
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Bench")
                .env(format!("GIT_{role}_EMAIL"), "bench@example.com");
        }
        command
    }
}
