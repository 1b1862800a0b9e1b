//! Sharing the log through a git remote on the same disk.

use std::cell::Cell;
use std::fs;
use std::io::{BufWriter, Write};

use docket_events::Digest;
use serde_json::Value;
use uuid::Uuid;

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
    many_chains(stores);
}

/// At the default size, a year of 200 CI runs a day, which each wrote a chain of two events.
fn many_chains(stores: &Stores) {
    let (pair, runs) = (Pair::empty(stores, "chains"), stores.sizes[2] * 73 / 1000);
    let Pair { writer, reader, .. } = &pair;
    writer.output(writer.git(&["commit", "-q", "--allow-empty", "-m", "Begin"]));
    fs::write(writer.dir.join("review"), "J1: PASS\n").unwrap();
    writer.json(&["record", "review", "HEAD", "review", "--reviewer", "ci"]);
    let model = writer.output(writer.docket(&["export"]));
    let mut export = BufWriter::new(fs::File::create(writer.dir.join("runs")).unwrap());
    (0..runs).for_each(|_| write_run(&model, &mut export));
    drop(export);
    writer.json(&["import", "events", "runs"]);
    let name = format!("{} packed chains", indicatif::HumanCount(runs));
    for (clone, way, args) in [
        (writer, "pushing", &["sync", "--all", "--pack=0"][..]),
        (reader, "fetching", &["sync"]),
    ] {
        let (work, first) = (
            format!("A first `sync`, {way} {name}"),
            once(clone.docket(args)),
        );
        row(&work, first, &per_second(clone.events(), first), "");
    }
    let samples = side_by_side(ROUNDS, &[&|| pair.push(), &|| pair.fetch()]);
    for (way, sample) in ["pushing", "fetching"].into_iter().zip(samples) {
        row(
            &format!("`sync`, {way} 10 new events at {name}"),
            sample,
            "",
            "",
        );
    }
    assert_eq!(reader.events(), writer.events());
    fs::remove_dir_all(writer.dir.parent().unwrap()).unwrap();
}

/// Writes the exported chain `model` again, under a new origin and new ids.
fn write_run(model: &str, export: &mut impl Write) {
    let parse = |line| serde_json::from_str::<Value>(line).unwrap();
    let (mut run, mut prev) = (model.to_owned(), "0".repeat(64));
    for event in model.lines().map(parse) {
        for key in ["id", "origin"] {
            run = run.replace(event[key].as_str().unwrap(), &Uuid::new_v4().to_string());
        }
    }
    for mut event in run.lines().map(parse) {
        let fields = event.as_object_mut().unwrap();
        let (text, _) = (fields.remove("text").unwrap(), fields.remove("hash"));
        event["prev"] = prev.into();
        event.sort_all_objects();
        prev = Digest::of(event.to_string()).to_string();
        (event["hash"], event["text"]) = (prev.as_str().into(), text);
        writeln!(export, "{event}").unwrap();
    }
}

impl Pair {
    fn empty(stores: &Stores, folder: &str) -> Self {
        let [remote, writer, reader] = ["remote", "writer", "reader"]
            .map(|name| stores.fresh(&format!("sync-{folder}/{name}")));
        remote.output(remote.git(&["init", "-q", "--bare"]));
        // The server's side runs here too, and a pack that it maps would count as the client's memory.
        remote.output(remote.git(&["config", "core.packedGitLimit", "64m"]));
        remote.output(remote.git(&["config", "core.packedGitWindowSize", "16m"]));
        for clone in [&writer, &reader] {
            clone.output(clone.git(&["init", "-q"]));
            clone.output(clone.git(&["remote", "add", "origin", "../remote"]));
        }
        Self {
            writer,
            reader,
            batches: Cell::new(0),
        }
    }

    fn new(stores: &Stores, events: u64) -> Self {
        let (sample, mut pair) = (
            stores.sample(events),
            Self::empty(stores, &events.to_string()),
        );
        let Self { writer, reader, .. } = &mut pair;
        let mut copy = std::process::Command::new("cp");
        copy.arg("-R")
            .args([sample.dir.join(".git/docket"), writer.dir.join(".git")]);
        writer.output(copy);
        writer.json(&["stats"]);
        writer.name = sample.name;
        for (clone, way, args) in [
            (&*writer, "pushing", &["sync", "--all"][..]),
            (&*reader, "fetching", &["sync"]),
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
        pair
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
