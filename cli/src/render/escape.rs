//! Escapes, the commits that may have one, and a reviewer's trial on them.

use docket_engine::internal::escape_trial::{EscapeTrial, Found};
use docket_engine::{Basis, Escape, Suspect, internal};
use docket_events::{FileLines, How};

use super::finding::{QUOTE, reasoned};
use super::stats::{duration, rate};
use super::{count, dollars, listed, short_commit, short_id, status, usage, when};
use crate::say;
use crate::ui::{Row, Text, bad, bold, dim, good, plain, warning};

const LISTED_PLACES_MAX: usize = 5;
const LISTED_FINDINGS_MAX: usize = 5;
const LISTED_SUSPECTS_MAX: usize = 10;

impl Row for Escape {
    const CSV_HEADER: &str = "id,at,commit,how,text,path,line,paths,finding,question,fixed_by,\
        landed_as,author,by,withdrawn";

    fn write(&self, text: &mut Text) {
        let how = if self.withdrawn {
            dim("withdrawn")
        } else {
            bad(self.how)
        };
        let (id, commit) = (short_id(self.id), short_commit(&self.commit));
        text.cells([
            id,
            when(self.at),
            how.padded(9),
            commit,
            plain(places(&self.places)),
        ]);
        let first_line = self.text.lines().next().unwrap_or_default();
        say!(text, dim(QUOTE), plain(first_line).clipped(110));
        circumstances(text, self);
    }
}

/// An escape with all of its text, as a commit's story tells it.
pub fn whole(text: &mut Text, escape: &Escape) {
    let (id, place) = (short_id(escape.id), plain(places(&escape.places)));
    say!(
        text,
        bad("Escape"),
        "  ",
        when(escape.at),
        " by ",
        &escape.by,
        "  ",
        dim("escape "),
        id,
        "  ",
        place
    );
    text.block(QUOTE, &escape.text);
    circumstances(text, escape);
}

fn circumstances(text: &mut Text, escape: &Escape) {
    let question = escape
        .question
        .map(|id| format!(" under {id}"))
        .unwrap_or_default();
    let how = match (escape.how, escape.finding.map(internal::short_id)) {
        (How::Open, Some(id)) => format!("finding {id} named it{question}, and had no answer"),
        (how, Some(id)) => format!("finding {id} named it{question}, and was {how}"),
        (How::Missed, _) => format!("the review missed it{question}"),
        (How::Waived, _) => "the commit had no review, and was waived".to_owned(),
        _ => "the commit had no review".to_owned(),
    };
    let commits = [
        ("landed as", &escape.landed_as),
        ("fixed by", &escape.fixed_by),
    ];
    let commits = commits.into_iter().filter_map(|(words, id)| {
        Some(format!(
            "; {words} {}",
            internal::short_commit(id.as_ref()?)
        ))
    });
    say!(text, "    ", how, String::from_iter(commits));
    if let Some((by, reason)) = escape
        .withdrawn_by
        .as_ref()
        .zip(escape.withdrawn_reason.as_ref())
    {
        reasoned(text, warning("withdrawn"), &format!(" by {by}: "), reason);
    }
}

/// `a.py:2-4, b.py:7`, with each file's lines in the first version that is given.
fn places(places: &[FileLines]) -> String {
    let is_first_version = |place: &&FileLines| {
        let first = places.iter().find(|it| it.path == place.path);
        first.is_some_and(|it| it.blob == place.blob)
    };
    let named = places.iter().filter(is_first_version).map(|it| {
        let end = (it.end_line > it.line).then(|| format!("-{}", it.end_line));
        format!("{}:{}{}", it.path, it.line, end.unwrap_or_default())
    });
    let more = named.clone().count().saturating_sub(LISTED_PLACES_MAX);
    listed(
        named
            .take(LISTED_PLACES_MAX)
            .chain((more > 0).then(|| format!("{more} more"))),
    )
}

impl Row for Suspect {
    const CSV_HEADER: &str = "commit,subject,landed_as,fixed_by,fix_subject,basis,lines,findings";

    fn write(&self, text: &mut Text) {
        let [commit, fix] = [&self.commit, &self.fixed_by].map(|id| internal::short_commit(id));
        let landed = self.landed_as.as_deref().map(internal::short_commit);
        text.cells([
            short_commit(&self.commit),
            plain(self.subject.as_deref().unwrap_or_default()).clipped(60),
            dim(listed(landed.map(|id| format!("(landed as {id})")))),
        ]);
        let fix_subject = plain(&self.fix_subject).clipped(60);
        match self.basis {
            Basis::Fixes => say!(
                text,
                "    ",
                fix,
                " says that it fixes this commit: ",
                fix_subject
            ),
            Basis::Revert => say!(text, "    ", fix, " reverts this commit"),
            _ => {}
        }
        if self.lines > 0 {
            let (lines, places) = (count(self.lines, "line"), places(&self.places));
            text.say(format!("    it wrote {lines} where the fix is  {places}"));
        }
        for finding in self.findings.iter().take(LISTED_FINDINGS_MAX) {
            let (id, first) = (
                short_id(finding.id),
                finding.text.lines().next().unwrap_or_default(),
            );
            say!(
                text,
                "    finding ",
                id,
                " is near, and is ",
                status(finding.status)
            );
            say!(text, dim(QUOTE), plain(first).clipped(110));
        }
        let command = format!("docket escape {commit} --fixed-by {fix} -m WHAT");
        say!(text, dim("      → "), bold(command));
        if !self.findings.is_empty() {
            text.say("        If one of those findings named the defect, add --finding ID.");
        }
    }
}

pub fn suspects(text: &mut Text, suspects: &[Suspect]) {
    suspects
        .iter()
        .take(LISTED_SUSPECTS_MAX)
        .for_each(|it| it.write(text));
    if let more @ 1.. = suspects.len().saturating_sub(LISTED_SUSPECTS_MAX) {
        say!(
            text,
            dim(format!(
                "and {}; --json gives them all",
                count(more, "more commit")
            ))
        );
    }
    text.say(match suspects {
        [] => {
            "Nothing was recorded. The fix names no commit, and changes no line of an earlier one."
        }
        _ => "Nothing was recorded. These are guesses: name the commit that wrote the defect.",
    });
}

pub fn trial(text: &mut Text, trial: &EscapeTrial) {
    let (escapes, commits) = (
        count(trial.escapes.len(), "escape"),
        count(trial.reviews, "commit"),
    );
    say!(
        text,
        bold(&trial.reviewer),
        format!(" on {escapes}, in {commits}")
    );
    if trial.skipped + trial.failed > 0 {
        let (skipped, failed) = (trial.skipped, trial.failed);
        say!(
            text,
            dim(format!(
                "Left out: {skipped} whose commit is not here, {failed} that it failed to review."
            ))
        );
    }
    if trial.escapes.is_empty() {
        return;
    }
    let rows = trial.escapes.iter().map(|tried| {
        let result = match tried.result {
            Found::Caught => good("caught"),
            Found::Elsewhere => warning("flagged elsewhere"),
            Found::Nothing => bad("flagged nothing"),
            Found::NoPlace => dim("place not known"),
        };
        let words = plain(tried.escape.text.lines().next().unwrap_or_default()).clipped(50);
        vec![
            short_id(tried.escape.id),
            result,
            words,
            dim(format!("review {}", internal::short_id(tried.trial))),
        ]
    });
    say!(text);
    text.table("", rows.collect());
    say!(text);
    let caught = &trial.caught;
    let facts = [
        (
            "caught at the right place",
            Some(format!(
                "{} of {}, {}",
                caught.count,
                caught.n,
                rate(caught)
            )),
        ),
        ("other findings", Some(trial.other_findings.to_string())),
        (
            "review time",
            Some(duration(trial.duration_ms.map(|ms| ms as f64))),
        ),
        (
            "used",
            Some(usage(&trial.usage).unwrap_or("not known".to_owned())),
        ),
        (
            "cost per defect caught",
            trial.cost_per_caught_usd.map(dollars),
        ),
    ];
    text.facts(
        "",
        facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?))),
    );
}
