//! A reviewer on trial, beside the record.

use docket_engine::internal::trial::{Comparison, Trial};

use super::stats::rate;
use super::{count, listed, short_commit, short_id, usage};
use crate::say;
use crate::ui::{Text, bold, dim, plain};

pub fn trial(text: &mut Text, trial: &Trial) {
    say!(
        text,
        bold(&trial.reviewer),
        format!(
            " on {}, against {}",
            count(trial.commits.len(), "commit"),
            listed(&trial.against)
        )
    );
    if trial.skipped + trial.failed > 0 {
        say!(
            text,
            dim(format!(
                "Left out: {} with no completed review on record, {} that it failed to review.",
                trial.skipped, trial.failed
            ))
        );
    }
    say!(text);
    let row = |comparison: &Comparison| {
        let ruled =
            |rate: &docket_projections::stats::Rate| format!("{} of {}", rate.count, rate.n);
        let cells = [
            rate(&comparison.agreement),
            comparison.gained.to_string(),
            comparison.lost.to_string(),
            ruled(&comparison.upheld_raised),
            ruled(&comparison.overturned_raised),
        ];
        std::iter::once(bold(
            comparison.question.map_or("all".to_owned(), String::from),
        ))
        .chain(cells.map(plain))
        .collect()
    };
    let headings = [
        "question",
        "agreement",
        "gained",
        "lost",
        "upheld, raised again",
        "overturned, raised again",
    ];
    text.table(
        "",
        std::iter::once(headings.map(bold).to_vec())
            .chain(trial.questions.iter().chain([&trial.total]).map(row))
            .collect(),
    );
    say!(text);
    let (recorded, on_trial) = (
        rate(&trial.total.recorded_precision),
        rate(&trial.total.trial_precision),
    );
    text.say(format!(
        "Precision on the findings with rulings: on record {recorded}, on trial {on_trial}."
    ));
    let used = [&trial.recorded_usage, &trial.trial_usage].map(usage);
    if used.iter().any(Option::is_some) {
        let [recorded, on_trial] = used.map(|it| it.unwrap_or("not known".to_owned()));
        text.say(format!("Used on record: {recorded}. On trial: {on_trial}."));
    }
    for tried in trial
        .commits
        .iter()
        .filter(|tried| !(tried.gained.is_empty() && tried.lost.is_empty()))
    {
        let moves = tried
            .gained
            .iter()
            .map(|id| format!("gained {id}"))
            .chain(tried.lost.iter().map(|id| format!("lost {id}")));
        say!(
            text,
            short_commit(&tried.commit),
            "  ",
            plain(&tried.subject).clipped(50),
            "  ",
            bold(listed(moves)),
            dim("  review "),
            short_id(tried.trial)
        );
    }
}
