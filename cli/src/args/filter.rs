//! The filters that `ledger` and `findings` share.

use docket_engine::{Docket, Filter, Result};
use docket_events::{Outcome, Purpose, QuestionId, Ruling, Status, make};

use super::Period;

#[derive(Clone, Debug, clap::Args)]
pub struct FilterArgs {
    /// clean, unsettled, flagged, unreviewed or interrupted
    #[arg(long, value_delimiter = ',')]
    outcome: Vec<Outcome>,

    /// Of a finding: open, disputed, accepted, fixed, reworded or repeated
    #[arg(long, value_delimiter = ',')]
    status: Vec<Status>,

    /// A question that did not pass, such as J3
    #[arg(long, value_delimiter = ',')]
    question: Vec<QuestionId>,

    /// Of a finding: upheld or overturned
    #[arg(long, value_delimiter = ',')]
    ruling: Vec<Ruling>,

    /// gate, landed or external; plan and trial reviews are listed only when named
    #[arg(long, value_delimiter = ',')]
    purpose: Vec<Purpose>,

    /// Part of the author's email address
    #[arg(long)]
    author: Option<String>,

    /// Part of the reviewer's name or command
    #[arg(long)]
    reviewer: Option<String>,

    /// The coding agent's name
    #[arg(long)]
    agent: Option<String>,

    /// A changed file, a folder above one, or a glob
    #[arg(long)]
    path: Vec<String>,

    #[command(flatten)]
    period: Period,

    #[command(flatten)]
    page: PageArgs,
}

#[derive(Clone, Debug, clap::Args)]
pub struct PageArgs {
    /// Only the latest N rows
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,

    /// List the latest first
    #[arg(long)]
    pub reverse: bool,
}

impl FilterArgs {
    pub fn resolve(self, docket: &Docket) -> Result<Filter> {
        let from_top = |typed: String| {
            docket
                .repo_if_any()
                .map_or(typed.clone(), |repo| repo.path_from_top(&typed))
        };
        let paths: Vec<String> = self.path.into_iter().map(from_top).collect();
        Ok(make!(Filter {
            outcomes: self.outcome,
            statuses: self.status,
            questions: self.question,
            rulings: self.ruling,
            purposes: self.purpose,
            author: self.author,
            reviewer: self.reviewer,
            agent: self.agent,
            // The top folder holds every path.
            paths: if paths.iter().any(String::is_empty) {
                Vec::new()
            } else {
                paths
            },
            since: self.period.since()?,
            until: self.period.until()?,
            limit: self.page.limit,
            newest_first: self.page.reverse,
        }))
    }
}
