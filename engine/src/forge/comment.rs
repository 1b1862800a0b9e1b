//! The comment that `pr check` keeps. Whatever someone else wrote is inside one block of code.

use std::collections::HashMap;

use docket_projections::Finding;
use uuid::Uuid;

use super::pull::MARKER;
use crate::audit::Audit;
use crate::text::{mask, short_commit};

const PROBLEMS_MAX: usize = 50;
const LINE_CHARS_MAX: usize = 300;
const QUOTED_LINES_MAX: usize = 4;
/// GitHub takes 65,536 characters.
const LISTING_BYTES_MAX: usize = 40_000;

/// The findings whose words the comment may have room for.
pub fn quoted_findings(audit: &Audit) -> impl Iterator<Item = Uuid> {
    let problems = audit.commits.iter().flat_map(|it| &it.problems);
    problems.take(PROBLEMS_MAX).filter_map(|it| it.finding)
}

pub fn verdict(audit: &Audit) -> String {
    match (
        audit.ok,
        audit.commits.iter().filter(|it| !it.ok).count(),
        audit.commits.len(),
    ) {
        (true, _, 1) => "The commit passes".to_owned(),
        (true, _, total) => format!("Each of {total} commits passes"),
        (false, 0, _) => "The log cannot be read whole; upgrade Docket".to_owned(),
        (false, _, 1) => "The commit fails".to_owned(),
        (false, failed, total) => format!(
            "{failed} of {total} commits {}",
            if failed == 1 { "fails" } else { "fail" }
        ),
    }
}

pub fn body(
    audit: &Audit,
    head: &str,
    findings: &HashMap<Uuid, Finding>,
    is_shared: bool,
) -> String {
    let outcome = if audit.ok { "passed" } else { "failed" };
    let mut body = format!(
        "{MARKER}\n### Docket {outcome}\n\n{}, as of {head}.\n",
        verdict(audit)
    );
    let (mut listing, mut shown, mut left_out) = (String::new(), 0, 0);
    for change in audit.policy_changes.iter().take(QUOTED_LINES_MAX) {
        listing += &format!("{} changes the policy\n", short_commit(&change.commit));
        let loosened = change.loosened.iter().take(QUOTED_LINES_MAX);
        listing.extend(loosened.map(|rule| format!("    It loosens {}\n", inert(rule))));
    }
    for commit in &audit.commits {
        for (index, problem) in commit.problems.iter().enumerate() {
            if shown == PROBLEMS_MAX || listing.len() > LISTING_BYTES_MAX {
                left_out += 1;
                continue;
            } else if index == 0 {
                listing += &format!(
                    "{} {}\n",
                    short_commit(&commit.commit),
                    inert(&commit.subject)
                );
            }
            shown += 1;
            listing += &format!("    {}\n", inert(&problem.detail));
            if let Some(finding) = problem.finding.and_then(|id| findings.get(&id)) {
                let lines = finding.text.lines().filter(|it| !it.trim().is_empty());
                listing.extend(
                    lines
                        .take(QUOTED_LINES_MAX)
                        .map(|line| format!("      │ {}\n", inert(line))),
                );
            }
            listing += &format!("      → {}\n", inert(&problem.resolve));
        }
    }
    // No line of the listing begins with a backtick, so none can end the block.
    if !listing.is_empty() {
        body += &format!("\n```text\n{listing}```\n");
    }
    if left_out > 0 {
        body += &format!("\nThe job's log has {left_out} more.\n");
    }
    if !audit.ok {
        body += "\nTo answer a comment on a line, reply to it with `disputed - REASON` or `accepted - REASON`. \
                 To run a command above, run `docket sync` before and after it. Then run this check again.\n";
    }
    if !is_shared {
        body += "\n**This run could not share the log**, so no other clone has what it recorded.\n";
    }
    body
}

/// One short line that mentions nobody, even to a bot that reads the comment's source.
fn inert(text: &str) -> String {
    let (mut line, mut before) = (String::new(), ' ');
    for c in mask(text).chars().take(LINE_CHARS_MAX) {
        let is_layout =
            c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        line.push(if is_layout { ' ' } else { c });
        // An email address is no mention, and may be part of a command to copy.
        line.extend((c == '@' && !before.is_ascii_alphanumeric()).then_some('\u{2060}'));
        before = c;
    }
    line
}
