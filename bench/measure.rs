//! Timing processes, and printing what was measured.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub ms: f64,
    pub peak_mb: f64,
}

/// Runs a process to its end. Exit 1 is an answer too, as from an audit that fails.
pub fn once(mut command: Command) -> Sample {
    let began = Instant::now();
    let used = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
        .wait4()
        .unwrap();
    let ms = began.elapsed().as_secs_f64() * 1000.0;
    let may_fail = command
        .get_args()
        .any(|arg| arg == "audit" || arg == "check");
    assert!(
        used.status.success() || (may_fail && used.status.code() == Some(1)),
        "{command:?}: {}",
        used.status
    );
    Sample {
        ms,
        peak_mb: used.rusage.maxrss as f64 / 1e6,
    }
}

/// The median time and the highest peak of each command. They take turns, so that they share any noise.
pub fn side_by_side(rounds: usize, commands: &[&dyn Fn() -> Command]) -> Vec<Sample> {
    let mut samples = vec![Vec::new(); commands.len()];
    for round in 0..=rounds {
        for (command, samples) in commands.iter().zip(&mut samples) {
            let sample = once(command());
            // The first round only warms the caches.
            samples.extend((round > 0).then_some(sample));
        }
    }
    let summary = |mut samples: Vec<Sample>| {
        samples.sort_by(|a, b| a.ms.total_cmp(&b.ms));
        let peak_mb = samples
            .iter()
            .map(|sample| sample.peak_mb)
            .fold(0.0, f64::max);
        Sample {
            ms: samples[samples.len() / 2].ms,
            peak_mb,
        }
    };
    samples.into_iter().map(summary).collect()
}

pub fn row(work: &str, sample: Sample, against: &str, target: &str) {
    let time = if sample.ms < 1000.0 {
        format!("{:.1} ms", sample.ms)
    } else {
        format!("{:.1} s", sample.ms / 1000.0)
    };
    println!(
        "| {work} | {time} | {:.0} MB | {against} | {target} |",
        sample.peak_mb
    );
}

/// `2.5× a bare commit (4.0 ms)`
pub fn times(sample: Sample, baseline: Sample, name: &str) -> String {
    format!(
        "{:.2}× {name} ({:.1} ms)",
        sample.ms / baseline.ms,
        baseline.ms
    )
}

pub fn per_second(events: u64, sample: Sample) -> String {
    format!(
        "{} events a second",
        indicatif::HumanCount((events as f64 / sample.ms * 1000.0) as u64)
    )
}
