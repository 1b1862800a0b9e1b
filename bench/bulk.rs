//! Work over the whole log.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use crate::measure::{once, per_second, row, side_by_side};
use crate::stores::{Repo, Stores};

pub fn log(stores: &Stores) {
    let large = stores.large();
    let verify = side_by_side(3, &[&|| large.docket(&["verify"])])[0];
    row(
        &format!("`verify`, {}", large.name),
        verify,
        &per_second(large.events(), verify),
        "250,000 a second, 100 MB",
    );
    let rebuild = once(large.docket(&["rebuild"]));
    row(
        &format!("`rebuild`, {}", large.name),
        rebuild,
        &per_second(large.events(), rebuild),
        "40,000 a second, 300 MB",
    );

    let mut export = large
        .docket(&["export"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let exported =
        std::io::copy(export.stdout.as_mut().unwrap(), &mut std::io::sink()).unwrap() as f64;
    assert!(export.wait().unwrap().success());
    let stored = bytes_under(&large.dir.join(".git/docket")) as f64;
    println!(
        "| Disk, {} | | | {:.2}× the export ({:.0} MB) | 5× |",
        large.name,
        stored / exported,
        exported / 1e6
    );
}

/// The same reviews, of a history so short that its commits recur, and of one in which none does.
pub fn batch(stores: &Stores) {
    batch_of(stores, &stores.sample(stores.sizes[1]));
    batch_of(stores, &stores.large());
}

fn batch_of(stores: &Stores, source: &Repo) {
    let (scratch, reviews) = (stores.fresh("batch"), stores.sizes[1] as usize / 2);
    let (path, commits) = (
        scratch.dir.join("batch.jsonl"),
        source.output(source.git(&["rev-list", "HEAD"])),
    );
    let mut file = BufWriter::new(File::create(&path).unwrap());
    for (number, commit) in commits.lines().cycle().take(reviews).enumerate() {
        let is_flagged = number % 4 == 0;
        let answer = |id| {
            format!(
                "J{id}: {} - a line of reasons\n",
                if is_flagged && id == 3 {
                    "FAIL"
                } else {
                    "PASS"
                }
            )
        };
        let text: String = (1..=7).map(answer).collect();
        writeln!(file, "{}", json!({"type": "review", "commit": commit, "reviewer": "bench", "text": text, "ref": number.to_string()})).unwrap();
        if is_flagged {
            writeln!(file, "{}", json!({"type": "disposition", "question": "J3", "disposition": "accepted", "reason": "so be it"})).unwrap();
        }
    }
    drop(file);
    let mut record = source.docket(&["record", "batch", path.to_str().unwrap()]);
    record.env("DOCKET_DIR", scratch.dir.join(".git/docket"));
    let sample = once(record);
    let work = format!(
        "`record batch` of {} events, on {} commits",
        indicatif::HumanCount(scratch.events()),
        indicatif::HumanCount(commits.lines().take(reviews).count() as u64)
    );
    row(
        &work,
        sample,
        &per_second(scratch.events(), sample),
        "10,000 a second, 300 MB",
    );
}

pub fn check(stores: &Stores) {
    let repo = stores.fresh("check");
    for file in 0..1000 {
        let lines = (0..100).map(|line| format!("call_{file}({line})\n"));
        fs::write(
            repo.dir.join(format!("{file}.py")),
            String::from_iter(lines),
        )
        .unwrap();
    }
    repo.output(repo.git(&["init", "-q"]));
    repo.output(repo.git(&["add", "."]));
    repo.output(repo.git(&["commit", "-qm", "Add the code", "--no-verify"]));
    let path = repo.dir.join("report.sarif");
    let record = || repo.docket(&["record", "check", "HEAD", "report.sarif"]);
    write_sarif(&path, 100_000);
    let megabytes = bytes_under(&path) / 1_000_000;
    let first = once(record());
    assert!(repo.events() > 100_000);
    let work = format!("`record check` of 100,000 SARIF results ({megabytes} MB)");
    row(&work, first, "", "10 s, 500 MB");
    row("The same run again", once(record()), "", "10 s, 500 MB");
    write_sarif(&path, 200_001);
    let began = Instant::now();
    assert_eq!(record().output().unwrap().status.code(), Some(2));
    let seconds = began.elapsed().as_secs_f64();
    println!("| Refusing 200,001 results | {seconds:.1} s | | | At once |");
}

fn write_sarif(path: &Path, results: usize) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let run = r#"{"tool":{"driver":{"name":"lint"}},"results":["#;
    write!(file, r#"{{"version":"2.1.0","runs":[{run}"#).unwrap();
    for number in 0..results {
        let uri = format!("file:///home/runner/work/project/{}.py", number % 1000);
        let line = number / 1000 % 100 + 1;
        let region = json!({"startLine": line, "endLine": line, "startColumn": 1, "endColumn": 9});
        let result = json!({
            "ruleId": format!("R{}", number % 37),
            "level": "warning",
            "message": {"text": format!("The value of call {number} is never used, so an error in it goes unseen")},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        });
        write!(file, "{}{result:#}", if number > 0 { "," } else { "" }).unwrap();
    }
    write!(file, "]}}]}}").unwrap();
}

pub fn scaling(stores: &Stores) {
    let (middling, large) = (stores.sample(stores.sizes[1]), stores.large());
    let commands = [
        "verify",
        "rebuild",
        "export",
        "log --json",
        "ledger --json",
        "findings --json",
        "stats --by path,month",
        "replay --check",
        "audit HEAD",
    ];
    for command in commands {
        let args: Vec<_> = command.split(' ').collect();
        let (smaller, larger) = (
            side_by_side(1, &[&|| middling.docket(&args)])[0],
            once(large.docket(&args)),
        );
        let against = format!(
            "{:.1}× the time at {} ({:.0} MB)",
            larger.ms / smaller.ms,
            middling.name,
            smaller.peak_mb
        );
        row(
            &format!("`{command}`, {}", large.name),
            larger,
            &against,
            "12×",
        );
    }
}

fn bytes_under(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| bytes_under(&entry.unwrap().path()))
            .sum(),
        Err(_) => fs::metadata(path).unwrap().len(),
    }
}
