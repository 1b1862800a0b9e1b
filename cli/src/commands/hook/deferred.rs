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

/// Queues new commits, and starts a worker if none is running. The push makes up for a failure.
pub fn review_later(docket: &Docket, commits: &[&str], ends_rebase: bool, context: &Context) {
    let start = || {
        let mut worker = Command::new(std::env::current_exe()?);
        worker
            .args(["hook", "background"])
            .env_remove("GIT_INDEX_FILE");
        worker
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    let started = background::enqueue(docket, commits, ends_rebase)
        .and_then(|is_wanted| is_wanted.then(start).transpose().map_err(Error::caused_by));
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
    if let Some(standing) = &refused {
        ui::tell(&Text::of(|text| {
            let commits = count(standing.unpushed, "commit");
            say!(
                text,
                bad("docket: the push is refused"),
                format!(
                    ", since {} of its {commits} would fail the audit.",
                    standing.failing.len()
                )
            );
            status::write(text, standing);
            if !standing.findings.is_empty() {
                text.say("Fix each finding by amending its commit, or answer it as above (`disputed` if it is wrong). Then push again.");
            }
        }));
    }
    context.result(&json!({ "ok": refused.is_none() }), |_| {});
    Ok(Exit::done_if(refused.is_none()))
}
