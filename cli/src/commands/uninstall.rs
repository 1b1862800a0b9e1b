use docket_engine::Result;
use docket_engine::internal::{agents, hooks};

use crate::context::{Context, Exit};
use crate::render::listed;
use crate::say;

/// Take Docket's hooks out, and put back the ones from before
///
/// The log and the docket.* settings stay. An agent may not uninstall.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket uninstall")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let mut removed = hooks::uninstall(docket.repo()?)?;
    removed.agent_files = agents::install::uninstall(docket.repo()?, &mut removed.notes)?;
    Ok(context.result(&removed, |text| {
        if removed.removed.is_empty() {
            text.say("No git hook here was Docket's own.");
        } else {
            say!(text, "Removed: ", listed(&removed.removed));
        }
        if !removed.restored.is_empty() {
            say!(text, "Put back: ", listed(&removed.restored));
        }
        removed
            .agent_files
            .iter()
            .for_each(|file| say!(text, "Taken out of ", file.display()));
        removed.notes.iter().for_each(|note| say!(text, note));
        if docket.store.dir().exists() {
            say!(text, "The log stays in ", docket.store.dir().display());
        }
    }))
}
