//! `kill -9` at random moments. `DOCKET_TEST_KILLS` and `DOCKET_TEST_SEED` make a longer or another run.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{Ran, Repo};

pub struct Killer {
    rng: fastrand::Rng,
    wanted: u64,
    /// How long each writer takes, and how often it died before it had answered.
    writers: BTreeMap<String, (Duration, u64)>,
}

impl Killer {
    pub fn new() -> Self {
        let setting = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
        Self {
            rng: fastrand::Rng::with_seed(setting("DOCKET_TEST_SEED", 9)),
            wanted: setting("DOCKET_TEST_KILLS", 12),
            writers: BTreeMap::new(),
        }
    }

    pub fn wants_more(&self) -> bool {
        self.writers.values().map(|it| it.1).sum::<u64>() < self.wanted
    }

    /// Kills a command with all that it started. If it ended first, this is how.
    pub fn run(&mut self, writer: &str, command: &mut Command) -> Option<Ran> {
        let mut child = command.process_group(0).spawn().unwrap();
        let group = Pid::from_child(&child);
        let kill = |_: &mut Child| kill_process_group(group, Signal::KILL).unwrap_or(());
        self.strike(writer, &mut child, kill, has_exited)
            .then(|| Ran::from_output(format!("{command:?}"), child.wait_with_output().unwrap()))
    }

    /// Kills a command, and leaves the gits that it started running.
    pub fn run_alone(&mut self, writer: &str, command: &mut Command) {
        self.serve(writer, &mut command.spawn().unwrap(), has_exited);
    }

    /// Kills a server that has a request, and says whether it had answered.
    pub fn serve(
        &mut self,
        writer: &str,
        child: &mut Child,
        has_answered: impl FnMut(&mut Child) -> bool,
    ) -> bool {
        self.strike(writer, child, |child| child.kill().unwrap(), has_answered)
    }

    fn strike(
        &mut self,
        writer: &str,
        child: &mut Child,
        kill: impl FnOnce(&mut Child),
        mut has_answered: impl FnMut(&mut Child) -> bool,
    ) -> bool {
        let known = self.writers.entry(writer.to_owned());
        let (usual, kills) = known.or_insert((Duration::from_millis(50), 0));
        let (began, delay) = (Instant::now(), usual.mul_f64(self.rng.f64() * 1.2));
        while began.elapsed() < delay && !has_answered(child) {
            std::thread::sleep(Duration::from_micros(200));
        }
        if child.try_wait().unwrap().is_none() {
            kill(child);
        }
        child.wait().unwrap();
        let has_answered = has_answered(child);
        *usual = if has_answered {
            began.elapsed()
        } else {
            usual.mul_f64(1.3)
        };
        *kills += u64::from(!has_answered);
        has_answered
    }
}

impl Drop for Killer {
    fn drop(&mut self) {
        for (writer, (_, kills)) in &self.writers {
            println!("{kills} kills: {writer}");
        }
    }
}

fn has_exited(child: &mut Child) -> bool {
    child
        .try_wait()
        .unwrap()
        .is_some_and(|it| it.code().is_some())
}

impl Repo {
    /// A command that reads `input`.
    pub fn fed(&self, program: &str, args: &[&str], input: &str) -> Command {
        let input = self.folder("outside").write("input", input);
        let mut command = self.command(program);
        command
            .args(args)
            .stdin(std::fs::File::open(input).unwrap());
        command
    }

    /// Checks the log, and returns the events that follow those of an earlier export.
    pub fn added_since(&self, export: &str) -> Vec<serde_json::Value> {
        // A killed git leaves its own locks behind, and they are no concern of ours.
        self.sh("rm -f .git/*.lock .git/refs/heads/*.lock .git/objects/*.lock; docket verify")
            .ok();
        let now = self.export();
        let added = now.strip_prefix(export).expect("an event was lost");
        Vec::from_iter(added.lines().map(|it| serde_json::from_str(it).unwrap()))
    }

    pub fn export(&self) -> String {
        self.docket(&["export"]).ok().stdout
    }
}
