//! What only the `docket` binary and its tests need. It may change in any release.

pub use crate::agents::{BRIEFING_ROWS, ToolVerdict, judge, protocol};
pub use crate::audit::rewrites::post_rewrite;
pub use crate::audit::{
    PART_COMMITS, Request as ReviewRequest, Selection, audit_in_parts, review_landed, rule,
    statement as audit_statement, waive,
};
pub use crate::escapes::trial as escape_trial;
pub use crate::forge::{PullChecked, PullSynced, check_pull, sync_pull};
pub use crate::gate::decide::response_to;
pub use crate::gate::{Gated, Refused, Requester, Retry, commit_msg, post_commit, review_plan};
pub use crate::gate::{background, push};
pub use crate::git::{Cleanup, CommitArgs, Git, Repo};
pub use crate::history::decide::pull_request;
pub use crate::history::{
    PULL_REQUESTS_BYTES_MAX, import_history, import_pull_requests, record_batch, replay, trial,
};
pub use crate::lookup::{commit as find_commit, find_event, finding as find_finding, horizon};
pub use crate::progress::{Progress, Task};
pub use crate::reason::decide::statement;
pub use crate::reason::lookup::{Named, each_belief, find_belief_history, find_named};
pub use crate::reason::{UNNAMED_WORKER, dispatch};
pub use crate::recall::{Precedents, precedents, reason_with_precedents};
pub use crate::review::decide::parse;
pub use crate::review::formats::MAX_REPORT_BYTES;
pub use crate::review::plan::PLAN_BYTES_MAX;
pub use crate::review::policy::{InForce, TeamFile};
pub use crate::review::raised::questions_of;
pub use crate::review::reviewer::JOBS_MAX;
pub use crate::review::reviewer::{Preset, STDOUT_BYTES_MAX, Stop, catch_signals};
pub use crate::review::run::recorded;
pub use crate::review::when::When;
pub use crate::review::{
    Claim, Message, REASON_PLACEHOLDER, Raised, Reviewer, classify, questions, reading,
};
pub use crate::setup::{agents, doctor, hooks, sample, team};
pub use crate::sharing::remote::{default_name, end_family};
pub use crate::sharing::sync::differences;
pub use crate::sharing::{Uncovered, import, redact, uncovered};
pub use crate::store::Store;
pub use crate::text::{MESSAGE_BYTES_MAX, mask, on_one_line, short_commit, short_id};
