//! One module per command. Each has its `Args`, whose doc comment is its help, and a `run`.

mod approve;
mod audit;
mod belief;
mod completions;
mod demo;
mod doctor;
mod escape;
mod escapes;
mod export;
mod feedback;
mod findings;
mod hook;
mod import;
mod init;
mod ledger;
mod log;
mod man;
mod mcp;
mod parse;
mod policy;
mod pr;
mod query;
mod reason;
mod rebuild;
mod recall;
mod record;
mod redact;
mod replay;
mod report;
mod resolve;
mod respond;
mod review;
mod rule;
mod serve;
mod show;
mod stats;
mod status;
mod sync;
mod uninstall;
mod updates;
mod verify;
mod waive;
mod why;

use std::fmt::Write;

use docket_engine::Result;

use crate::context::{Context, Exit};

macro_rules! commands {
    ($($job:literal { $($variant:ident => $module:ident,)* })*) => {
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        pub enum Command {
            $($($variant(Box<$module::Args>),)*)*
        }

        impl Command {
            pub fn run(self, context: &Context) -> Result<Exit> {
                match self {
                    $($(Self::$variant(args) => $module::run(*args, context),)*)*
                }
            }
        }

        const JOBS: &[(&str, &[&str])] = &[$(($job, &[$(stringify!($module)),*])),*];
    };
}

commands! {
    "Set up" {
        Init => init,
        Doctor => doctor,
        Policy => policy,
        Uninstall => uninstall,
        Demo => demo,
        Hook => hook,
        Mcp => mcp,
        Completions => completions,
        Man => man,
    }
    "Review and answer" {
        Status => status,
        Review => review,
        Respond => respond,
        Resolve => resolve,
        Rule => rule,
        Approve => approve,
        Waive => waive,
        Escape => escape,
        Pr => pr,
        Record => record,
        Parse => parse,
    }
    "Reason over beliefs" {
        Reason => reason,
        Updates => updates,
        Belief => belief,
        Feedback => feedback,
    }
    "Ask the record" {
        Why => why,
        Recall => recall,
        Audit => audit,
        Replay => replay,
        Ledger => ledger,
        Findings => findings,
        Escapes => escapes,
        Stats => stats,
        Serve => serve,
        Report => report,
        Query => query,
        Log => log,
        Show => show,
    }
    "Keep and share the log" {
        Sync => sync,
        Verify => verify,
        Rebuild => rebuild,
        Export => export,
        Import => import,
        Redact => redact,
    }
}

/// The commands under their jobs, for `--help`.
pub fn grouped_listing(docket: &clap::Command) -> String {
    let (heading, name_style) = (
        docket.get_styles().get_header(),
        docket.get_styles().get_literal(),
    );
    let mut listing = String::new();
    for (job, names) in JOBS {
        let _ = writeln!(listing, "\n{heading}{job}:{heading:#}");
        for name in *names {
            let about = docket
                .find_subcommand(name)
                .and_then(clap::Command::get_about);
            let _ = writeln!(
                listing,
                "  {name_style}{name:<12}{name_style:#} {}",
                about.map(ToString::to_string).unwrap_or_default()
            );
        }
    }
    listing
}
