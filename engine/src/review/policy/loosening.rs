//! What one version of the file lets pass that another did not.

use super::file::{Rule, TeamFile};

/// The keys that `new` has loosened, each as `old` had it or, if it hides files, as `new` has it.
pub fn loosened(old: &TeamFile, new: &TeamFile) -> Vec<String> {
    let mut found = Vec::new();
    for rule in &old.rules {
        let is_heir = |it: &&Rule| it.paths.is_none() || it.paths == rule.paths;
        let keeps = |test: &dyn Fn(&Rule) -> bool| new.rules.iter().filter(is_heir).any(test);
        let kept = [
            (
                "reviewers",
                rule.reviewers.is_none()
                    || keeps(&|it| is_within(&it.reviewers, |name| rule.takes_reviewer(name))),
            ),
            (
                "reviewed_by",
                rule.reviewed_by.is_none()
                    || keeps(&|it| is_within(&it.reviewed_by, |name| rule.takes_actor(name))),
            ),
            (
                "approvals",
                rule.approvals == 0 || keeps(&|it| it.approvals >= rule.approvals),
            ),
            (
                "disputes",
                rule.disputes.is_none() || keeps(&|it| it.disputes.is_some()),
            ),
            (
                "read",
                rule.read != Some(true) || keeps(&|it| it.read == rule.read),
            ),
        ];
        found.extend(
            kept.iter()
                .filter(|it| !it.1)
                .map(|(key, _)| rule.quote(key)),
        );
    }
    let is_new = |rule: &&Rule| {
        old.rules
            .iter()
            .all(|it| (&it.paths, it.read) != (&rule.paths, rule.read))
    };
    let hiding = new
        .rules
        .iter()
        .filter(|it| old.has_policy() && it.read == Some(false));
    found.extend(hiding.filter(is_new).map(|rule| rule.quote("read")));
    if let Some(was) = &old.policy {
        let is = new.policy.clone().unwrap_or_default();
        let kept = [
            (
                "waivers",
                was.waivers.as_ref().is_none_or(|old| {
                    is_within(&is.waivers, |it| old.iter().any(|held| held == it))
                }),
            ),
            // Severities run from most to least.
            (
                "answer_from",
                is.answer_from
                    .is_none_or(|from| was.answer_from.is_some_and(|old| from >= old)),
            ),
            (
                "signers",
                was.signers.is_none() || is.signers == was.signers,
            ),
            (
                "context",
                was.context.iter().all(|it| is.context.contains(it)),
            ),
            ("bots", was.bots.iter().all(|it| is.bots.contains(it))),
        ];
        found.extend(
            kept.iter()
                .filter(|it| !it.1)
                .map(|(key, _)| was.quote(key)),
        );
        found.extend(new.policy.is_none().then(|| "[policy]".to_owned()));
    }
    for question in old.questions.iter().filter(|_| old.has_policy()) {
        let mut heirs = new
            .questions
            .iter()
            .filter(|it| it.paths.is_none() || it.paths == question.paths);
        let is_kept = heirs.any(|it| question.is_among(std::slice::from_ref(it)));
        found.extend((!is_kept).then(|| format!("the question {}", question.id)));
    }
    found
}

fn is_within(names: &Option<Vec<String>>, was_allowed: impl Fn(&str) -> bool) -> bool {
    names
        .as_ref()
        .is_some_and(|names| names.iter().all(|name| was_allowed(name)))
}
