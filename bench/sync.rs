//! Sharing the log through a git remote on the same disk.

use std::cell::Cell;
use std::fs;

use crate::measure::{once, per_second, row, side_by_side, times};
use crate::stores::{Repo, Stores};

const ROUNDS: usize = 15;

/// A clone that has pushed a whole sample log, and another that has fetched it.
struct Pair {
    writer: Repo,
    reader: Repo,
    batches: Cell<u64>,
}

pub fn sync(stores: &Stores) {
    let [small, large] = [stores.sizes[0], stores.sizes[2]].map(|events| Pair::new(stores, events));
    let samples = side_by_side(
        ROUNDS,
        &[
            &|| small.push(),
            &|| small.fetch(),
            &|| large.push(),
            &|| large.fetch(),
        ],
    );
    for (index, way) in ["pushing", "fetching"].into_iter().enumerate() {
        let (baseline, sample) = (samples[index], samples[index + 2]);
        let work = format!("`sync`, {way} 10 new events at {}", large.writer.name);
        row(
            &work,
            sample,
            &times(sample, baseline, &format!("at {}", small.writer.name)),
            "1.5×",
        );
    }
    for pair in [small, large] {
        assert_eq!(pair.reader.events(), pair.writer.events());
        fs::remove_dir_all(pair.writer.dir.parent().unwrap()).unwrap();
    }
}

impl Pair {
    fn new(stores: &Stores, events: u64) -> Self {
        let sample = stores.sample(events);
        let [remote, mut writer, reader] = ["remote", "writer", "reader"]
            .map(|name| stores.fresh(&format!("sync-{events}/{name}")));
        remote.output(remote.git(&["init", "-q", "--bare"]));
        // The server's side runs here too, and a pack that it maps would count as the client's memory.
        remote.output(remote.git(&["config", "core.packedGitLimit", "64m"]));
        remote.output(remote.git(&["config", "core.packedGitWindowSize", "16m"]));
        for clone in [&writer, &reader] {
            clone.output(clone.git(&["init", "-q"]));
            clone.output(clone.git(&["remote", "add", "origin", "../remote"]));
        }
        let mut copy = std::process::Command::new("cp");
        copy.arg("-R")
            .args([sample.dir.join(".git/docket"), writer.dir.join(".git")]);
        writer.output(copy);
        writer.json(&["stats"]);
        writer.name = sample.name;
        for (clone, way, args) in [
            (&writer, "pushing", &["sync", "--all"][..]),
            (&reader, "fetching", &["sync"]),
        ] {
            let first = once(clone.docket(args));
            if events > stores.sizes[0] {
                let work = format!("A first `sync`, {way} {}", writer.name);
                row(
                    &work,
                    first,
                    &per_second(clone.events(), first),
                    "10,000 a second, 300 MB",
                );
            }
        }
        Self {
            writer,
            reader,
            batches: Cell::new(0),
        }
    }

    /// Adds ten events, and returns the command that pushes them.
    fn push(&self) -> std::process::Command {
        let batch = self.batches.replace(self.batches.get() + 1);
        for number in 0..10 {
            self.writer.json(&[
                "belief",
                "add",
                &format!("Belief {number} of batch {batch}"),
            ]);
        }
        self.writer.docket(&["sync"])
    }

    fn fetch(&self) -> std::process::Command {
        self.reader.docket(&["sync"])
    }
}
