//! Puts recorded commits to another reviewer, and compares the two.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use docket_events::{Answer, Purpose, QuestionId, Ruling};
use docket_projections::stats::Rate;
use docket_projections::{Review, Usage};
use serde::Serialize;
use uuid::Uuid;

use crate::audit::{Assessor, Each, Lines};
use crate::git::{CommitId, CommitObject};
use crate::review::Reviewer;
use crate::{Docket, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub reviewer: String,
    /// The reviewers on record that it is compared with.
    pub against: Vec<String>,
    pub commits: Vec<CommitTrial>,
    /// Commits with no completed review of their own diff to compare with.
    pub skipped: u64,
    /// Commits for which the reviewer on trial gave no completed review.
    pub failed: u64,
    #[serde(flatten)]
    pub total: Comparison,
    pub questions: Vec<Comparison>,
    /// What each reviewer used for the commits that are compared.
    pub recorded_usage: Usage,
    pub trial_usage: Usage,
}

#[derive(Clone, Debug, Serialize)]
pub struct CommitTrial {
    pub commit: String,
    pub subject: String,
    pub recorded: Uuid,
    pub trial: Uuid,
    pub gained: Vec<QuestionId>,
    pub lost: Vec<QuestionId>,
}

/// Two reviewers' answers to the questions that both were asked.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<QuestionId>,
    pub agreement: Rate,
    /// Failed on trial, and not on record.
    pub gained: u64,
    /// Failed on record, and not on trial.
    pub lost: u64,
    /// Of the findings on record that were upheld, the share that the trial raised too.
    pub upheld_raised: Rate,
    /// Of those that were overturned, the share that the trial raised too.
    pub overturned_raised: Rate,
    /// Of the ruled findings that each reviewer raised, the share that was upheld.
    pub recorded_precision: Rate,
    pub trial_precision: Rate,
}

/// One question of one commit.
#[derive(Clone, Copy)]
struct Pair {
    recorded: Answer,
    trial: Answer,
    ruling: Option<Ruling>,
}

impl Pair {
    fn is_gained(&self) -> bool {
        self.trial == Answer::Fail && self.recorded != Answer::Fail
    }

    fn is_lost(&self) -> bool {
        self.recorded == Answer::Fail && self.trial != Answer::Fail
    }
}

/// The trial's reviews are recorded, but are on no ledger.
pub fn trial(
    docket: &Docket,
    commits: &[CommitObject],
    reviewer: &str,
    jobs: Option<u32>,
) -> Result<Trial> {
    let repo = docket.repo()?;
    let mut reviewer = Reviewer::configured(repo.config()?, Some(reviewer))?;
    reviewer.jobs = jobs.unwrap_or(reviewer.jobs);
    let baselines = docket.read(|snapshot| {
        Assessor::new(snapshot, Some(repo), &Lines::of(commits))?.each(
            commits,
            |commit, assessment| {
                // The review with rulings says most about who was right.
                let rank = |review: &Review| {
                    let is_ruled = review.findings.iter().any(|it| it.ruling.is_some());
                    (is_ruled, review.commit.as_deref() == Some(&commit.id))
                };
                let completed = assessment.reviews.into_iter().filter(Review::is_completed);
                let baseline = completed.max_by_key(rank);
                Ok(baseline.map(|review| (commit.id.clone(), review)))
            },
        )
    })?;
    let baselines: HashMap<CommitId, Review> = baselines.into_iter().flatten().collect();
    let wanted = Vec::from_iter(commits.iter().filter(|it| baselines.contains_key(&it.id)));
    let (mut tried, mut pairs) = (Vec::new(), BTreeMap::<QuestionId, Vec<Pair>>::new());
    let mut used = [Vec::new(), Vec::new()];
    Each::new(&reviewer, Purpose::Trial, &|_| Ok(true)).review(docket, &wanted, |review| {
        let commit = review.commit.clone().unwrap_or_default();
        let Some(recorded) = baselines.get(&*commit).filter(|_| review.is_completed()) else {
            return;
        };
        for (used, review) in used.iter_mut().zip([recorded, &review]) {
            let concluded = review.record.concluded.as_ref();
            used.push(concluded.and_then(|it| it.usage).unwrap_or_default());
        }
        let answers = pair_up(recorded, &review);
        let questions = |is_so: fn(&Pair) -> bool| {
            let chosen = answers.iter().filter(|(_, pair)| is_so(pair));
            chosen.map(|(id, _)| *id).collect()
        };
        let (gained, lost) = (questions(Pair::is_gained), questions(Pair::is_lost));
        tried.push(CommitTrial {
            commit,
            subject: review.subject,
            recorded: recorded.id,
            trial: review.id,
            gained,
            lost,
        });
        answers
            .into_iter()
            .for_each(|(id, pair)| pairs.entry(id).or_default().push(pair));
    })?;
    let against = BTreeSet::from_iter(baselines.into_values().map(|review| review.reviewer));
    let [recorded_usage, trial_usage] = used.map(|it| docket_events::Usage::total(it).into());
    Ok(Trial {
        recorded_usage,
        trial_usage,
        reviewer: crate::text::mask(&reviewer.name).into_owned(),
        against: against.into_iter().collect(),
        skipped: (commits.len() - wanted.len()) as u64,
        failed: (wanted.len() - tried.len()) as u64,
        commits: tried,
        total: compare(None, &pairs.values().flatten().copied().collect::<Vec<_>>()),
        questions: pairs
            .iter()
            .map(|(id, pairs)| compare(Some(*id), pairs))
            .collect(),
    })
}

fn pair_up(recorded: &Review, trial: &Review) -> Vec<(QuestionId, Pair)> {
    let [asked, asked_again] = [recorded, trial].map(|review| &review.record.started.asked);
    let pair = |&id: &QuestionId| {
        let answer = |review: &Review| *review.answers.get(&id).unwrap_or(&Answer::Unsettled);
        let findings = recorded
            .findings
            .iter()
            .filter(|it| it.question == Some(id));
        let pair = Pair {
            recorded: answer(recorded),
            trial: answer(trial),
            ruling: findings
                .filter_map(|it| it.ruling)
                .max_by_key(|it| *it == Ruling::Upheld),
        };
        (id, pair)
    };
    let both_asked = asked
        .iter()
        .filter(|id| asked_again.contains(id) && !recorded.record.started.claims.contains_key(id));
    both_asked.map(pair).collect()
}

fn compare(question: Option<QuestionId>, pairs: &[Pair]) -> Comparison {
    let count =
        |is_so: &dyn Fn(&Pair) -> bool| pairs.iter().filter(|pair| is_so(pair)).count() as u64;
    let raised = |ruling| {
        Rate::of(
            count(&|pair| pair.ruling == Some(ruling) && !pair.is_lost()),
            count(&|pair| pair.ruling == Some(ruling)),
        )
    };
    let (upheld, overturned) = (raised(Ruling::Upheld), raised(Ruling::Overturned));
    Comparison {
        question,
        agreement: Rate::of(
            count(&|pair| pair.recorded == pair.trial),
            pairs.len() as u64,
        ),
        gained: count(&Pair::is_gained),
        lost: count(&Pair::is_lost),
        upheld_raised: upheld,
        overturned_raised: overturned,
        recorded_precision: Rate::of(upheld.n, upheld.n + overturned.n),
        trial_precision: Rate::of(upheld.count, upheld.count + overturned.count),
    }
}
