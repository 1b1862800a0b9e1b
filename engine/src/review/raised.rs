//! A review's findings, and the labels that responses call them by.

use std::collections::{HashMap, HashSet};

use docket_events::{Label, QuestionId, Severity, Status};
use docket_projections::Finding;
use uuid::Uuid;

use super::reported::{Place, Reported};

/// A finding, whether or not it is in the log yet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Raised {
    pub id: Uuid,
    /// A finding from format 1 may have none.
    pub label: Option<Label>,
    /// The finding that has already shown its author this problem.
    pub repeats: Option<Uuid>,
    /// Where it stands if no later commit is counted.
    pub status: Status,
    pub reported: Reported,
}

impl Raised {
    /// It has no label yet.
    pub fn new(reported: Reported) -> Self {
        Self {
            id: Uuid::new_v4(),
            label: None,
            repeats: None,
            status: Status::Open,
            reported,
        }
        .noted_below(None)
    }

    /// Needs no answer if a policy's `answer_from` spares it one.
    pub fn noted_below(mut self, answer_from: Option<Severity>) -> Self {
        let is_noted = is_spared(self.reported.question, self.reported.severity, answer_from);
        self.status = if is_noted {
            Status::Noted
        } else {
            Status::Open
        };
        self
    }

    pub fn of(finding: &Finding) -> Self {
        let (line, end_line) = (finding.line, finding.end_line);
        Self {
            id: finding.id,
            label: finding.label,
            repeats: finding.record.repeats,
            status: finding.record.own_status,
            reported: Reported {
                question: finding.question,
                place: finding.path.clone().map(|path| Place {
                    path,
                    line,
                    end_line,
                }),
                severity: finding.severity,
                rule: finding.rule.clone(),
                text: finding.text.clone(),
            },
        }
    }

    pub fn needs_answer(&self) -> bool {
        self.status != Status::Noted
    }
}

/// Whether a report's result needs no answer. Severities run from most to least.
pub fn is_spared(
    question: Option<QuestionId>,
    severity: Option<Severity>,
    answer_from: Option<Severity>,
) -> bool {
    question.is_none() && severity.is_some_and(|it| it > answer_from.unwrap_or(Severity::Low))
}

/// The questions that these findings are under, each once.
pub fn questions_of<'a>(findings: impl IntoIterator<Item = &'a Raised>) -> Vec<QuestionId> {
    let mut seen = HashSet::new();
    let questions = findings.into_iter().filter_map(|it| it.reported.question);
    questions.filter(|id| seen.insert(*id)).collect()
}

/// Labels each finding that has none, or has the same one as a finding before it.
///
/// No number among the `earlier` labels is given again, so an old response cannot fit a new problem.
pub fn label(findings: &mut [Raised], earlier: impl IntoIterator<Item = Label>) {
    let (mut counts, mut taken) = (HashMap::<_, u32>::new(), HashSet::new());
    for finding in findings.iter_mut() {
        *counts.entry(finding.reported.question).or_default() += 1;
        finding.label = finding.label.filter(|label| taken.insert(*label));
    }
    let mut last = HashMap::<_, u32>::new();
    for label in earlier.into_iter().chain(taken) {
        let held = last.entry(label.question()).or_default();
        *held = match label {
            Label::Numbered(_, number) | Label::Free(number) => number,
            _ => 1,
        }
        .max(*held);
    }
    for finding in findings.iter_mut().filter(|it| it.label.is_none()) {
        let question = finding.reported.question;
        let number = last.entry(question).or_default();
        *number = number.saturating_add(1);
        finding.label = Some(match question {
            Some(id) if counts.get(&question) == Some(&1) => Label::Question(id),
            Some(id) => Label::Numbered(id, *number),
            None => Label::Free(*number),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each finding is `QUESTION` or `QUESTION=KEPT_LABEL`.
    fn labels(findings: &str, earlier: &str) -> String {
        let finding = |text: &str| {
            let (question, kept) = text.split_once('=').unwrap_or((text, ""));
            let mut raised = Raised::default();
            (raised.reported.question, raised.label) = (question.parse().ok(), kept.parse().ok());
            raised
        };
        let mut findings = Vec::from_iter(findings.split(' ').map(finding));
        label(&mut findings, earlier.split(' ').flat_map(str::parse));
        Vec::from_iter(findings.iter().map(|it| it.label.unwrap().to_string())).join(" ")
    }

    #[test]
    fn a_finding_is_numbered_unless_it_is_alone_under_its_question() {
        assert_eq!(labels("J3 J4 J4 - -", ""), "J3 J4.1 J4.2 F1 F2");
    }

    #[test]
    fn a_returning_problem_keeps_its_label_and_a_new_one_takes_no_old_number() {
        assert_eq!(labels("J4=J4.2", "J4.1 J4.2"), "J4.2");
        assert_eq!(labels("J4 J4=J4.2 -", "J4.1 J4.2 F1"), "J4.3 J4.2 F2");
        assert_eq!(labels("J4=J4 J4 J4=J4", "J4"), "J4 J4.2 J4.3");
    }
}
