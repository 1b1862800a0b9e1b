//! What a coding agent reads when it starts, and when its tool call is stopped.

use docket_engine::internal::ToolVerdict;
use docket_engine::{Error, Review};
use docket_events::{AgentRefused, AgentRule};

use super::page::Page;
use super::refusal::{GUARD, refusal};
use super::{listed, review};
use crate::say;
use crate::ui::Text;

pub const PLAN_PAUSED: &str =
    "Paused once. No response is needed, and the same plan will now pass.";
const NOTHING_RAN: &str = "No part of the command was run.";

/// `None` for a pass.
pub fn reason(verdict: &ToolVerdict) -> Option<Text> {
    Some(match verdict {
        ToolVerdict::Pass => return None,
        ToolVerdict::Briefing(rows) => {
            let page = Page::of_rows(None, rows).text()?;
            Text::of(|text| {
                text.say("Docket's briefing on this repository. For more, use its `recall` tool, or run `docket recall --path FILE`.");
                text.block("", &page);
            })
        }
        ToolVerdict::Gate(refused) => {
            let mut text = refusal(refused, None);
            say!(
                text,
                NOTHING_RAN,
                " When you retry, keep the rest of the message as it is, or it is reviewed afresh."
            );
            text
        }
        ToolVerdict::Rule(refused) => Text::of(|text| {
            say!(text, GUARD, " ", rule(refused));
            say!(text, NOTHING_RAN);
        }),
        ToolVerdict::Plan(review) => Text::of(|text| {
            plan(text, review);
            text.say(PLAN_PAUSED);
            text.say("Show this review to the user, who decides. Then revise the plan, or present it again as it is.");
        }),
    })
}

pub fn rule(refused: &AgentRefused) -> String {
    let detail = &refused.text.detail;
    match refused.rule {
        AgentRule::SkipsHooks => format!(
            "`{detail}` would skip the git hooks or override the gate's settings. Commit without it; \
             if the gate is in the way, tell the user."
        ),
        AgentRule::ResponseInTrailer => {
            "a Review-Response given with --trailer is refused: write the response in the \
                                         message body, with -m or -F."
                .to_owned()
        }
        AgentRule::MessageNotVisible => format!(
            "the review flagged {}, and this retry's message is not visible to the guard. Write the message and its \
             Review-Response lines out in full, and commit with -m or -F.",
            if refused.questions.is_empty() {
                "this change".to_owned()
            } else {
                listed(&refused.questions)
            }
        ),
        AgentRule::ForPeople
            if detail.starts_with("docket record") || detail.starts_with("docket review") =>
        {
            format!(
                "this repository has a policy, so `{detail}` is for a person or CI to run, not an agent. \
             `docket review` has the reviewer make a review."
            )
        }
        AgentRule::ForPeople => {
            format!("`{detail}` is for a person to run, not an agent. Ask the user.")
        }
        _ => format!(
            "paused once, as Docket cannot tell what this would commit ({detail}), and no git hook will review it. \
             To have it reviewed, stage the files, then run `git commit -m` as a command of its own. The identical \
             command will now go through, and be recorded as not reviewed."
        ),
    }
}

pub fn failure(error: &Error) -> Text {
    Text::of(|text| {
        say!(
            text,
            GUARD,
            " Docket could not check this command, so it is refused."
        );
        text.block("", &format!("error: {error}"));
        text.block(
            "",
            &format!(
                "hint: {}",
                error
                    .hint()
                    .unwrap_or("ask the user to run `docket doctor`")
            ),
        );
        say!(text, NOTHING_RAN);
    })
}

pub fn plan(text: &mut Text, review: &Review) {
    review::story(text, "Plan", review);
    if review.outcome == Some(docket_events::Outcome::Unreviewed) {
        text.say("Review it yourself against these questions:");
        for (id, asked) in &review.record.started.text.questions {
            say!(text, "  ", id, " ", asked);
        }
    }
}
