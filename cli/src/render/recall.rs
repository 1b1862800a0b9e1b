//! The rows of a search or a briefing.

use docket_engine::{Finding, Recalled, RecalledKind};
use docket_events::Status;

use super::belief::{brief, evidence};
use super::finding::{QUOTE, about, answer_and_ruling, landed_in};
use super::{short_id, status, when};
use crate::say;
use crate::ui::{Row, Text, bold, dim, id};

impl Row for Recalled {
    const CSV_HEADER: &str = "kind,id,text";

    fn write(&self, text: &mut Text) {
        match (self.kind, &self.finding, &self.belief) {
            (RecalledKind::Lesson, ..) => text.say(&self.text),
            (_, Some(found), _) => finding(text, found),
            (.., Some(belief)) => {
                say!(
                    text,
                    bold("belief   "),
                    id(&belief.id),
                    "  ",
                    dim(evidence(belief.alpha, belief.beta))
                );
                say!(text, dim(QUOTE), brief(&belief.content));
            }
            _ => {}
        }
    }
}

fn finding(text: &mut Text, finding: &Finding) {
    let noun = match finding.status {
        Status::Accepted => "promise  ",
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
    answer_and_ruling(text, finding);
}

/// What the record has to say beside a reason call. Nothing, if it has nothing.
pub fn precedents(text: &mut Text, rows: &[Recalled]) {
    if !rows.is_empty() {
        say!(text);
        say!(text, bold("PRECEDENTS"));
        rows.iter().for_each(|row| row.write(text));
    }
}
