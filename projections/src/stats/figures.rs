use std::collections::{BTreeMap, BTreeSet};

use docket_events::{Answer, How, Outcome, Ruling, Status};
use serde::Serialize;
use uuid::Uuid;

use super::tally::{TalliedFinding, Tally};
use crate::Usage;

/// A share, with its 95% Wilson interval. All three are null when `n` is 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rate {
    pub count: u64,
    pub n: u64,
    pub rate: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Rate {
    pub fn of(count: u64, n: u64) -> Self {
        const Z: f64 = 1.959_963_984_540_054;
        let (hits, trials) = (count as f64, n as f64);
        let centre = (hits + Z * Z / 2.0) / (trials + Z * Z);
        let reach = Z / (trials + Z * Z) * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt();
        let known = |value: f64| (n > 0).then_some(value);
        Self {
            count,
            n,
            rate: known(hits / trials),
            // Rounding must not lift the bounds of 0 and 1 off their exact values.
            low: known(if count == 0 { 0.0 } else { centre - reach }),
            high: known(if count == n { 1.0 } else { centre + reach }),
        }
    }
}

/// The figures of one set of reviews.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    pub reviews: u64,
    /// Checks are no reviews, but their findings count.
    pub checks: u64,
    pub outcomes: BTreeMap<Outcome, u64>,
    pub findings: BTreeMap<Status, u64>,
    /// How the group's question was answered; only when grouping by question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<BTreeMap<Answer, u64>>,
    pub open_never_landed: u64,
    /// The disputes that await a ruling.
    #[serde(skip)]
    pub unruled: u64,
    pub dispute_rate: Rate,
    pub acted_on_rate: Rate,
    pub precision: Rate,
    pub promises_kept: Rate,
    pub median_review_ms: Option<f64>,
    pub landed_commits: u64,
    pub attempts_per_landed_commit: Option<f64>,
    /// Summed over the reviews for which each figure is known, which the next two count.
    pub usage: Usage,
    pub reviews_with_tokens: u64,
    pub reviews_with_cost: u64,
    /// That cost, over the findings of those same reviews that were acted on.
    pub cost_per_acted_on_usd: Option<f64>,
    /// Only the defects that someone has recorded.
    pub escapes: BTreeMap<How, u64>,
    /// Of the reviews that let a commit through, the share that let one of those through.
    pub escape_rate: Rate,
}

/// Running counts, indexed by the order of each enum's `ALL`.
#[derive(Default)]
pub(super) struct Counts {
    outcomes: [u64; Outcome::ALL.len()],
    statuses: [u64; Status::ALL.len()],
    answers: [u64; Answer::ALL.len()],
    rulings: [u64; Ruling::ALL.len()],
    checks: u64,
    rated: u64,
    unruled: u64,
    promises: u64,
    promises_kept: u64,
    open_never_landed: u64,
    durations_ms: Vec<u32>,
    landed_commits: u64,
    attempts: u64,
    with_tokens: u64,
    input_tokens: u64,
    output_tokens: u64,
    with_cost: u64,
    cost_nano_usd: u64,
    acted_on_with_cost: u64,
    let_through: u64,
    /// An escape may have got past several reviews, and counts once.
    pub escapes: BTreeMap<Uuid, How>,
    /// The positions of the reviews in `let_through` that have an escape.
    pub escaped: BTreeSet<u64>,
}

impl Counts {
    /// Adds a review, with those of its findings that belong here, and its answer to one question.
    pub fn add<'a>(
        &mut self,
        tally: &Tally,
        answer: Option<Answer>,
        findings: impl IntoIterator<Item = &'a TalliedFinding<'a>>,
    ) {
        for finding in findings {
            self.statuses[finding.status as usize] += 1;
            self.open_never_landed +=
                u64::from(tally.never_landed && finding.status == Status::Open);
            let is_acted_on = matches!(finding.status, Status::Fixed | Status::Accepted);
            self.acted_on_with_cost += u64::from(is_acted_on && tally.cost_nano_usd.is_some());
            self.promises += u64::from(finding.is_promise);
            self.promises_kept += u64::from(finding.is_promise && finding.status == Status::Fixed);
            self.rated += u64::from(finding.is_rated(tally));
            self.unruled += u64::from(finding.awaits_ruling());
            if let Some(ruling) = finding.counted_ruling() {
                self.rulings[ruling as usize] += 1;
            }
        }
        if tally.is_check {
            self.checks += 1;
            return;
        }
        self.outcomes[tally.outcome as usize] += 1;
        self.let_through += u64::from(tally.lets_through());
        if let Some(duration_ms) = tally.duration_ms {
            self.durations_ms
                .push(duration_ms.try_into().unwrap_or(u32::MAX));
        }
        if let Some((input, output)) = tally.tokens {
            self.with_tokens += 1;
            self.input_tokens = self.input_tokens.saturating_add(input);
            self.output_tokens = self.output_tokens.saturating_add(output);
        }
        if let Some(cost) = tally.cost_nano_usd {
            self.with_cost += 1;
            self.cost_nano_usd = self.cost_nano_usd.saturating_add(cost);
        }
        if let Some(attempts) = tally.attempts_to_land {
            self.landed_commits += 1;
            self.attempts += u64::from(attempts);
        }
        if let Some(answer) = answer {
            self.answers[answer as usize] += 1;
        }
    }

    /// Leaves these counts with no escape rate.
    pub fn leave_unrated(&mut self) {
        (self.let_through, self.escaped) = (0, BTreeSet::new());
    }

    pub fn figures(mut self) -> Figures {
        let status = |status: Status| self.statuses[status as usize];
        let (rated, landed) = (self.rated, self.landed_commits);
        // Only counts that are for one question take in answers, one with each review.
        let has_answers = self.answers.iter().any(|count| *count > 0);
        let (cost, acted_on) = (self.cost_nano_usd as f64 / 1e9, self.acted_on_with_cost);
        let escapes = |how: &How| self.escapes.values().filter(|it| *it == how).count() as u64;
        Figures {
            escapes: How::ALL.iter().map(|how| (*how, escapes(how))).collect(),
            escape_rate: Rate::of(self.escaped.len() as u64, self.let_through),
            usage: Usage {
                input_tokens: (self.with_tokens > 0).then_some(self.input_tokens),
                output_tokens: (self.with_tokens > 0).then_some(self.output_tokens),
                cost_usd: (self.with_cost > 0).then_some(cost),
            },
            reviews_with_tokens: self.with_tokens,
            reviews_with_cost: self.with_cost,
            cost_per_acted_on_usd: (acted_on > 0).then(|| cost / acted_on as f64),
            reviews: self.outcomes.iter().sum(),
            checks: self.checks,
            promises_kept: Rate::of(self.promises_kept, self.promises),
            outcomes: Outcome::ALL.iter().copied().zip(self.outcomes).collect(),
            findings: Status::ALL.iter().copied().zip(self.statuses).collect(),
            answers: has_answers.then(|| Answer::ALL.iter().copied().zip(self.answers).collect()),
            open_never_landed: self.open_never_landed,
            unruled: self.unruled,
            dispute_rate: Rate::of(status(Status::Disputed), rated),
            acted_on_rate: Rate::of(status(Status::Fixed) + status(Status::Accepted), rated),
            precision: Rate::of(
                self.rulings[Ruling::Upheld as usize],
                self.rulings.iter().sum(),
            ),
            landed_commits: landed,
            attempts_per_landed_commit: (landed > 0).then(|| self.attempts as f64 / landed as f64),
            median_review_ms: median(&mut self.durations_ms),
        }
    }
}

fn median(values: &mut [u32]) -> Option<f64> {
    let count = values.len();
    if count == 0 {
        return None;
    }
    let (lower, &mut middle, _) = values.select_nth_unstable(count / 2);
    let other = if count % 2 == 1 {
        middle
    } else {
        *lower.iter().max()?
    };
    Some(f64::midpoint(f64::from(middle), f64::from(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_interval_matches_known_values() {
        for (count, n, low, high) in [
            (81, 263, 0.2553, 0.3662),
            (0, 20, 0.0, 0.1611),
            (1, 29, 0.0061, 0.1718),
        ] {
            let rate = Rate::of(count, n);
            assert!((rate.low.unwrap() - low).abs() < 5e-5, "{rate:?}");
            assert!((rate.high.unwrap() - high).abs() < 5e-5, "{rate:?}");
        }
        assert_eq!(
            (Rate::of(0, 0).rate, Rate::of(7, 7).high),
            (None, Some(1.0))
        );
    }

    #[test]
    fn median_of_an_even_count_is_the_midpoint() {
        assert_eq!(median(&mut [9, 1, 4, 2]), Some(3.0));
        assert_eq!(median(&mut [9, 1, 4]), Some(4.0));
        assert_eq!(median(&mut []), None);
    }
}
