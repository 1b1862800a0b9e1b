//! Invented history, for the demo and the benchmark. Every name in it says that it is a sample.

mod plot;
mod story;

use std::io::{BufWriter, Write};
use std::process::Stdio;

use chrono::{DateTime, TimeDelta, Utc};
use docket_events::Actor;

use crate::git::Repo;
use crate::progress::Task;
use crate::store::Store;
use crate::{Error, Result};
use plot::{Plot, Plots};

/// The most events that one call invents.
pub const EVENTS_MAX: u64 = 10_000_000;
/// What an invented commit comes to on average, to spread them over the period.
const EVENTS_PER_COMMIT: f64 = 5.3;
const PERIOD: TimeDelta = TimeDelta::days(180);

/// Gives a repository with no commit a branch `main` of sample commits, and about `events` events
/// about them. Returns how many events that came to.
pub fn add_sample_history(repo: &Repo, store: &Store, events: u64) -> Result<u64> {
    let commits = (events as f64 / EVENTS_PER_COMMIT).ceil() as usize;
    let end = Utc::now() - TimeDelta::hours(2);
    let plots = || Plots::new(commits, end - PERIOD, end);
    let ids = {
        let _task = Task::begin(&*store.progress, "making sample commits", None);
        make_commits(repo, plots())?
    };
    store.write_stream(&Actor::new(story::LEAD), |_, sink| {
        let task = Task::begin(
            &*store.progress,
            "inventing sample history",
            Some(commits as u64),
        );
        let mut parent = None;
        for (done, (plot, commit)) in (1..).zip(plots().zip(&ids)) {
            sink.push(story::tell(&plot, commit, parent.replace(commit.as_str())))?;
            task.reach(done);
        }
        Ok(sink.events)
    })
}

/// Makes the commits for real, so that `why`, `audit` and `report` have something to read.
fn make_commits(repo: &Repo, plots: Plots) -> Result<Vec<String>> {
    let failed = |error: std::io::Error| Error::unwritable(&repo.git_dir, error);
    let mut import = repo
        .git
        .command(&["fast-import", "--quiet"])
        .stdin(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    if let Some(stdin) = import.stdin.take() {
        let mut stream = BufWriter::new(stdin);
        plots
            .into_iter()
            .try_for_each(|plot| write_commit(&mut stream, &plot))
            .and_then(|()| stream.flush())
            .map_err(failed)?;
    }
    let imported = import.wait_with_output().map_err(failed)?;
    if !imported.status.success() {
        return Err(Error::unwritable(
            &repo.git_dir,
            &*String::from_utf8_lossy(&imported.stderr),
        ));
    }
    repo.git.run(&["reset", "-q", "--hard", "main"])?;
    Ok(repo
        .git
        .text(&["rev-list", "--reverse", "main"])?
        .lines()
        .map(str::to_owned)
        .collect())
}

fn write_commit(stream: &mut impl Write, plot: &Plot) -> std::io::Result<()> {
    let signature =
        |at: DateTime<Utc>| format!("Sample <{}> {} +0000", plot.author.email, at.timestamp());
    let message = story::landed_message(plot);
    write!(
        stream,
        "commit refs/heads/main\ncommitter {}\ndata {}\n{message}\n",
        signature(plot.at),
        message.len()
    )?;
    for file in &plot.files {
        write!(
            stream,
            "M 100644 inline {}\ndata {}\n{}\n",
            file.path,
            file.new.len(),
            file.new
        )?;
    }
    Ok(())
}
