//! One finding, and what was done about it.

use chrono::Utc;
use docket_engine::Finding;
use docket_events::{FollowUp, Status, Via};

use super::{count, listed, short_commit, short_id, status, when, who};
use crate::say;
use crate::ui::{Row, Span, Text, bold, dim, good, plain, warning};

pub const QUOTE: &str = "    │ ";

impl Row for Finding {
    const CSV_HEADER: &str = "id,at,review,commit,author,reviewer,question,status,text,reason,\
        answered_by,preempted,ruling,ruled_by,ruling_reason,label,path,line,end_line,severity,rule,\
        resolved_by";

    fn write(&self, text: &mut Text) {
        let (id, at, name) = (
            short_id(self.id),
            when(self.at),
            bold(self.name()).padded(5),
        );
        let (standing, commit) = (
            status(self.status).padded(10),
            landed_in(self.commit.as_deref()),
        );
        let days = (Utc::now() - self.at).num_days().max(0);
        let age =
            (self.status == Status::Accepted).then(|| format!("  owed for {}", count(days, "day")));
        say!(
            text,
            id,
            "  ",
            at,
            "  ",
            name,
            " ",
            standing,
            commit,
            "  ",
            &self.author,
            warning(listed(age))
        );
        if !about(self).is_empty() {
            say!(text, "  ", about(self));
        }
        let first_line = self.text.lines().next().unwrap_or_default();
        say!(text, dim(QUOTE), plain(first_line).clipped(110));
        answer_and_ruling(text, self);
    }
}

/// Whether the claim to have fixed it, which was just made, has been turned down.
pub fn is_refuted(finding: &Finding) -> bool {
    let last_word = finding.record.followed.last().map(|word| word.follow_up);
    finding.resolved_by.is_none() || last_word == Some(FollowUp::Refuted)
}

/// What became of that claim, unless the finding is now fixed.
pub fn claim(text: &mut Text, finding: &Finding) {
    if is_refuted(finding) {
        text.say("The review says that the commit does not fix it, so it stays as it was.");
    } else if finding.status != Status::Fixed {
        text.say("No review has said that it is fixed. A person other than the fix's author can confirm it with `docket resolve`.");
    }
}

pub fn landed_in(commit: Option<&str>) -> Span {
    commit
        .map_or_else(|| dim("not landed"), short_commit)
        .padded(12)
}

/// Its place, severity and rule, each after two spaces.
pub fn about(finding: &Finding) -> String {
    let facts = [
        finding.place(),
        finding.severity.map(|it| it.to_string()),
        finding.rule.clone(),
    ];
    facts
        .iter()
        .flatten()
        .flat_map(|fact| ["  ", fact])
        .collect()
}

/// The answer to a finding, and the ruling on it.
pub fn answer_and_ruling(text: &mut Text, finding: &Finding) {
    if let (Some(by), Some(reason)) = (&finding.answered_by, &finding.reason) {
        let how = match (finding.via, finding.preempted) {
            (_, true) => ", written before the review ran",
            (Some(Via::Command), _) => ", outside the commit",
            _ => "",
        };
        let by = who(by, finding.answered_by_agent.as_deref());
        reasoned(
            text,
            // A later commit's fix has its own line.
            if finding.status == Status::Fixed {
                dim("answered")
            } else {
                status(finding.status)
            },
            &format!(" by {by}{how}: "),
            reason,
        );
    }
    if let Some(commit) = finding.resolved_by.as_deref().map(short_commit) {
        let fixed = status(Status::Fixed);
        match (&finding.confirmed_by, finding.settled_by) {
            (Some(by), _) => say!(
                text,
                "    ",
                fixed,
                " by commit ",
                commit,
                ", as confirmed by ",
                by
            ),
            (_, Some(review)) => say!(
                text,
                "    ",
                fixed,
                " by commit ",
                commit,
                ", as shown by review ",
                short_id(review)
            ),
            _ => say!(
                text,
                "    commit ",
                commit,
                " claims to fix it, which nobody has confirmed"
            ),
        }
    } else if let (Some(later), None) = (finding.settled_by, &finding.answered_by) {
        let what = match finding.status {
            Status::Fixed => " after a change, as shown by review ",
            Status::Reworded => {
                ": only the message or blank lines changed, and it passed in review "
            }
            _ => " in review ",
        };
        say!(text, "    ", status(finding.status), what, short_id(later));
    }
    if let (Some(ruling), Some(by)) = (finding.ruling, &finding.ruled_by) {
        reasoned(
            text,
            good(ruling),
            &format!(" by {by}: "),
            finding.ruling_reason.as_deref().unwrap_or_default(),
        );
    }
}

pub fn reasoned(text: &mut Text, word: Span, by: &str, reason: &str) {
    let (first, rest) = reason.split_once('\n').unwrap_or((reason, ""));
    say!(text, "    ", word, by, first);
    text.block(QUOTE, rest);
}
