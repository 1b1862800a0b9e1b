//! The hooks' part in reviews that wait for the push.

use std::path::Path;
use std::process::{Command, Stdio};

use docket_engine::internal::background;
use docket_engine::internal::push::gate_push;
use docket_engine::{Docket, Error, Result, Review};
use serde_json::json;

use crate::args::read_input;
use crate::commands::{review, status};
use crate::context::{Context, Exit};
use crate::render::count;
use crate::say;
use crate::ui::{self, Text, bad, bold};

const REFS_BYTES_MAX: usize = 64 << 20;
/// The variables that are not for a worker, which goes on to review other commits.
const OF_ONE_COMMIT: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_CONFIG_PARAMETERS",
    "DOCKET_AGENT",
    "DOCKET_AGENT_RUN",
];

/// Queues new commits, and starts a worker if none is running. The push makes up for a failure.
pub fn review_later(docket: &Docket, commits: &[&str], ends_rebase: bool, context: &Context) {
    let start = |common_dir: &Path| {
        // Whoever waits for the commit may be waiting for one of these to close.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        let mut worker = Command::new(std::env::current_exe()?);
        // The commit's worktree may be removed before the queue is empty.
        worker.args(["hook", "background"]).current_dir(common_dir);
        worker.env("DOCKET_DIR", std::path::absolute(docket.store.dir())?);
        for name in OF_ONE_COMMIT {
            worker.env_remove(name);
        }
        worker
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    let started =
        background::enqueue(docket, commits, ends_rebase).and_then(|is_wanted| match is_wanted {
            true => start(&docket.repo()?.common_dir)
                .map(drop)
                .map_err(Error::caused_by),
            false => Ok(()),
        });
    if let Err(error) = started {
        context
            .progress
            .warn(&format!("its review is left to the push: {error}"));
    }
}

/// Tells of the reviews that ended in the background with something to read.
pub fn tell_news(docket: &Docket) -> Result<()> {
    let news = background::news(docket)?;
    if !news.is_empty() {
        ui::tell(&Text::of(|text| {
            say!(
                text,
                bold("docket: these reviews have ended since your last commit."),
                " `docket status` says what they need."
            );
            news.iter().for_each(|it| review::in_brief(text, it));
        }));
    }
    Ok(())
}

pub fn push(remote: &str, context: &Context) -> Result<Exit> {
    let (docket, refs) = (context.open()?, read_input(Path::new("-"), REFS_BYTES_MAX)?);
    // Findings are told below, with those from the background.
    let report = |review: &Review| {
        if review.findings.is_empty() {
            ui::tell(&Text::of(|text| review::in_brief(text, review)));
        }
    };
    let refused = gate_push(&docket, remote, &refs, report)?.filter(|it| !it.ok);
    review_later(&docket, &[], false, context);
    background::news(&docket)?.iter().for_each(report);
    if let Some(standing) = &refused {
        ui::tell(&Text::of(|text| {
            let failing = count(standing.failing.len(), "commit");
            say!(
                text,
                bad("docket: the push is refused"),
                format!(", since {failing} would fail the audit.")
            );
            status::write(text, standing);
            if !standing.findings.is_empty() {
                text.say("Fix each finding by amending its commit, or answer it as above (`disputed` if it is wrong). Then push again.");
            }
            if standing.failing.iter().any(status::lacks_review) {
                text.say("If the reviewer keeps failing, `docket doctor` says why. `docket waive` lets a commit go without a review.");
            }
        }));
    }
    context.result(&json!({ "ok": refused.is_none() }), |_| {});
    Ok(Exit::done_if(refused.is_none()))
}
