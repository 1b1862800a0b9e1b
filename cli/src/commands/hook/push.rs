//! Syncs before a push. Whatever happens here, the push goes on.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use docket_engine::internal::{default_name, end_family};
use docket_engine::{Error, Result};

use crate::context::{Context, Exit};

const GUARD: &str = "DOCKET_SYNCING";
const WAIT: Duration = Duration::from_secs(30);

pub fn run(pushed_to: &str, context: &Context) -> Exit {
    if std::env::var_os(GUARD).is_none()
        && let Err(error) = sync(pushed_to, context)
    {
        context
            .progress
            .warn(&format!("the log was not synced: {error}"));
    }
    Exit::Done
}

fn sync(pushed_to: &str, context: &Context) -> Result<()> {
    let (_, config) = context.open()?.git_and_config()?;
    // A push to a fork must not publish the log there.
    if config.get("docket.remote").is_none() && pushed_to != default_name(&config) {
        return Ok(());
    }
    let mut command = Command::new(std::env::current_exe().map_err(Error::caused_by)?);
    command.arg("sync").env(GUARD, "1").stdin(Stdio::null());
    // Standard output belongs to `git push --porcelain`.
    let mut child = command
        .stdout(std::io::stderr())
        .spawn()
        .map_err(Error::caused_by)?;
    let began = Instant::now();
    while child.try_wait().map_err(Error::caused_by)?.is_none() {
        if began.elapsed() > WAIT {
            // Its git would otherwise wait for the server for ever.
            end_family(child.id());
            child
                .kill()
                .and_then(|()| child.wait())
                .map_err(Error::caused_by)?;
            return Err(Error::input(format!(
                "it took over {} seconds; run `docket sync`",
                WAIT.as_secs()
            )));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
