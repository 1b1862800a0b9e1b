//! The rows of a search or a briefing.

use docket_engine::internal::{Precedents, on_one_line};
use docket_engine::{Finding, Recalled, RecalledKind, Review};
use docket_events::{Ruling, Status};

use super::belief::{brief, evidence};
use super::finding::{QUOTE, about, answer_and_ruling, landed_in};
use super::{listed, short_id, status, when};
use crate::say;
use crate::ui::{Row, Text, bad, bold, dim, id};

impl Row for Recalled {
    const CSV_HEADER: &str = "kind,id,text";

    fn write(&self, text: &mut Text) {
        if self.kind == RecalledKind::Lesson {
            text.say(&self.text);
        } else if let Some(found) = &self.finding {
            finding(text, found);
        } else if let Some(escape) = &self.escape {
            let (id, how) = (short_id(escape.id), bad(escape.how).padded(10));
            let place = escape.place().or_else(|| escape.paths.first().cloned());
            let commit = landed_in(Some(&escape.commit));
            say!(
                text,
                bold("escape   "),
                id,
                "  ",
                when(escape.at),
                "  ",
                how,
                commit,
                "  ",
                listed(place)
            );
            say!(text, dim(QUOTE), brief(&escape.text));
        } else if let Some(belief) = &self.belief {
            let weight = dim(evidence(belief.alpha, belief.beta));
            say!(text, bold("belief   "), id(&belief.id), "  ", weight);
            say!(text, dim(QUOTE), brief(&belief.content));
        }
    }
}

fn finding(text: &mut Text, finding: &Finding) {
    let noun = match finding.status {
        Status::Accepted if finding.ruling != Some(Ruling::Overturned) => "promise  ",
        _ => "finding  ",
    };
    let (id, commit) = (short_id(finding.id), landed_in(finding.commit.as_deref()));
    let standing = status(finding.status).padded(10);
    say!(
        text,
        bold(noun),
        id,
        "  ",
        when(finding.at),
        "  ",
        standing,
        commit,
        about(finding)
    );
    say!(text, dim(QUOTE), brief(&finding.text));
    answers(text, finding);
}

/// Its answer and its ruling, each on one line, so that a long one crowds out no other row.
fn answers(text: &mut Text, finding: &Finding) {
    let mut short = finding.clone();
    for reason in short.reason.iter_mut().chain(&mut short.ruling_reason) {
        *reason = on_one_line(reason);
    }
    answer_and_ruling(text, &short);
}

/// An earlier finding, beneath one that is like it.
pub fn precedent(text: &mut Text, earlier: &Finding) {
    let (id, at) = (short_id(earlier.id), when(earlier.at));
    say!(
        text,
        dim("    Like the earlier finding "),
        id,
        "  ",
        at,
        about(earlier)
    );
    say!(text, dim(QUOTE), brief(&earlier.text));
    answers(text, earlier);
}

/// The precedents of a review's findings, after the review itself.
pub fn of_review(text: &mut Text, review: &Review, precedents: &Precedents) {
    for finding in &review.findings {
        if let Some(earlier) = precedents.get(&finding.id).filter(|it| !it.is_empty()) {
            say!(text, "  ", bold(finding.name()), " has come up before");
            earlier.iter().for_each(|it| precedent(text, it));
        }
    }
}

/// What the record has to say beside a reason call. Nothing, if it has nothing.
pub fn precedents(text: &mut Text, rows: &[Recalled]) {
    if !rows.is_empty() {
        say!(text);
        say!(text, bold("PRECEDENTS"));
        rows.iter().for_each(|row| row.write(text));
    }
}
