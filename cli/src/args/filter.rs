//! The filters that `ledger` and `findings` share.

use docket_engine::{Docket, Filter, Result};
use docket_events::{Outcome, Purpose, QuestionId, Ruling, Severity, Status};

use super::Period;

#[derive(Clone, Debug, clap::Args)]
pub struct FilterArgs {
    /// clean, unsettled, flagged, unreviewed or interrupted
    #[arg(long, value_delimiter = ',')]
    outcome: Vec<Outcome>,

    /// Of a finding: open, disputed, accepted, fixed, reworded, repeated or noted
    #[arg(long, value_delimiter = ',')]
    status: Vec<Status>,

    /// A question that did not pass, such as J3
    #[arg(long, value_delimiter = ',')]
    question: Vec<QuestionId>,

    /// Of a finding: upheld or overturned
    #[arg(long, value_delimiter = ',')]
    ruling: Vec<Ruling>,

    /// Only disputes that await a ruling
    #[arg(long, conflicts_with = "ruling")]
    unruled: bool,

    /// Of a finding: critical, high, medium, low or note
    #[arg(long, value_delimiter = ',')]
    severity: Vec<Severity>,

    /// Of a finding: a tool's own id for the check, such as F401
    #[arg(long, value_delimiter = ',')]
    rule: Vec<String>,

    /// gate, landed, external or check; plan and trial reviews are listed only when named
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
        let mut filter = Filter::default();
        filter.outcomes = self.outcome;
        filter.statuses = self.status;
        filter.questions = self.question;
        filter.rulings = self.ruling;
        filter.unruled = self.unruled;
        filter.severities = self.severity;
        filter.rules = self.rule;
        filter.purposes = self.purpose;
        filter.author = self.author;
        filter.reviewer = self.reviewer;
        filter.agent = self.agent;
        filter.paths = paths_from_top(docket, self.path);
        filter.since = self.period.since()?;
        filter.until = self.period.until()?;
        filter.limit = self.page.limit;
        filter.newest_first = self.page.reverse;
        Ok(filter)
    }
}

/// Paths as they were typed, from the top of the repository. None at all stands for every path.
pub fn paths_from_top(docket: &Docket, mut paths: Vec<String>) -> Vec<String> {
    if let Some(repo) = docket.repo_if_any() {
        paths = paths.iter().map(|it| repo.path_from_top(it)).collect();
    }
    // The top folder holds every path.
    if paths.iter().any(String::is_empty) {
        paths.clear();
    }
    paths
}
