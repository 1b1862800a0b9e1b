//! Agents run the command after exit status 1 or a time-out, so every failure here is a denial.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use docket_engine::internal::agents::{Agent, HOST_TIMEOUT_SECONDS};
use docket_engine::internal::judge;
use docket_engine::internal::protocol::{self, Action, ToolCall, denial};
use docket_engine::{Error, Result};

use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render::agent::{failure, reason};

const CALL_BYTES_MAX: usize = 64 << 20;
const STACK_BYTES: usize = 16 << 20;
/// Kept back from the reviewer, for recording what became of it.
const RECORDING_TIME: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Args {
    /// claude, codex, gemini or pi
    agent: Agent,

    /// Answer within this time. It must be less than the agent's time-out for the hook
    #[arg(long, value_name = "SECONDS", default_value_t = HOST_TIMEOUT_SECONDS - 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    deadline: u64,
}

pub fn run(args: &Args, context: &Context) -> Exit {
    let call = read_input(Path::new("-"), CALL_BYTES_MAX)
        .and_then(|json| ToolCall::parse(args.agent, &json));
    let is_start = matches!(&call, Ok(call) if matches!(call.action, Action::Start));
    // A plan goes before a person in any case, and a command that has run cannot be stopped.
    let only_warns = call
        .as_ref()
        .is_ok_and(|call| matches!(call.action, Action::Plan(_) | Action::Ran(_)));
    let words = match call.and_then(|call| within(Duration::from_secs(args.deadline), call)) {
        Ok(reason) => reason,
        Err(error) if is_start => {
            context
                .progress
                .warn(&format!("there is no briefing: {error}"));
            None
        }
        Err(error) if only_warns => {
            context
                .progress
                .warn(&format!("nothing was recorded: {error}"));
            None
        }
        Err(error) => Some(failure(&error).unstyled()),
    };
    if let Some(words) = words {
        context.out.json(&match is_start {
            true => protocol::context(&words),
            false => denial(args.agent, &words),
        });
    }
    Exit::Done
}

/// The briefing or the reason to deny the call, if there is one.
fn within(limit: Duration, call: ToolCall) -> Result<Option<String>> {
    if let Action::Other = call.action {
        return Ok(None);
    }
    let deadline = Instant::now() + limit - RECORDING_TIME.min(limit / 2);
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        sender.send(
            judge(&call, deadline).map(|verdict| reason(&verdict).map(|text| text.unstyled())),
        )
    };
    let started = thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    started.map_err(|error| Error::caused_by(error).at("cannot start a thread"))?;
    receiver.recv_timeout(limit).unwrap_or_else(|error| {
        Err(match error {
            RecvTimeoutError::Timeout => Error::refused(format!(
                "there was no decision within {} s",
                limit.as_secs()
            ))
            .with_hint("run the same command again"),
            RecvTimeoutError::Disconnected => Error::refused("Docket failed unexpectedly"),
        })
    })
}
