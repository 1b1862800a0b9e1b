use clap::ArgGroup;
use docket_engine::{NewEscape, Result};
use docket_events::QuestionId;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::render;
use crate::ui::Row;

/// Record that a defect got through
///
/// Name the commit that wrote the defect, or the line that it is on. With --fixed-by alone, this
/// suggests commits and records nothing. An agent may not record or withdraw an escape.
#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("subject").args(["target", "fixed_by", "withdraw"]).multiple(true).required(true)),
    after_help = "Examples:
  docket escape src/upload.rs:40 -m 'The retry never stops'
  docket escape --fixed-by HEAD        which commits wrote the lines that HEAD changes
  docket escape v1.5~3 --fixed-by HEAD --finding 3f2a91c0 -m 'The retry never stops'
  docket escape --withdraw 7c1e02ab -m 'The server was at fault'"
)]
pub struct Args {
    /// The commit that wrote the defect, or the line that it is on
    #[arg(value_name = "REV|FILE:LINE", requires = "message")]
    target: Option<String>,

    /// What went wrong or, with --withdraw, why the escape is wrong
    #[arg(short, long, value_name = "WHAT", allow_hyphen_values = true)]
    message: Option<String>,

    /// The commit that fixed the defect
    #[arg(long, value_name = "REV")]
    fixed_by: Option<String>,

    /// The finding that named the defect
    #[arg(long, value_name = "ID", requires = "target")]
    finding: Option<String>,

    /// The question that should have caught the defect, such as J4
    #[arg(long, requires = "target", conflicts_with = "finding")]
    question: Option<QuestionId>,

    /// Take back an escape that was recorded in error
    #[arg(long, value_name = "ID", requires = "message", conflicts_with_all = ["target", "fixed_by", "finding", "question"])]
    withdraw: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (docket, message) = (context.open()?, args.message.unwrap_or_default());
    let escape = match (args.withdraw, args.target) {
        (Some(id), _) => docket.withdraw_escape(&id, &message)?,
        (_, Some(target)) => {
            let mut new = NewEscape::new(target, message);
            (new.fixed_by, new.finding, new.question) =
                (args.fixed_by, args.finding, args.question);
            docket.record_escape(&new)?
        }
        _ => {
            let suspects = docket.suspects(&args.fixed_by.unwrap_or_default())?;
            return Ok(context.result(&json!({ "suggestions": suspects }), |text| {
                render::escape::suspects(text, &suspects)
            }));
        }
    };
    Ok(context.result(&escape, |text| escape.write(text)))
}
