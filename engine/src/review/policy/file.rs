//! What the file says, and what that means for a path.

use docket_events::Severity;
use serde::{Deserialize, Serialize};

use crate::git::Config;
use crate::git::paths::normalise;
use crate::review::patterns::Patterns;
use crate::review::questions::{self, QUESTIONS_FILE, Question};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TeamFile {
    pub questions: Vec<Question>,
    pub policy: Option<Policy>,
    /// The policy's own demands, if it has a table, and then each `[[rule]]`.
    pub rules: Vec<Rule>,
    /// The keys at the top that this release passes over.
    pub unknown_keys: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub reviewers: Option<Vec<String>>,
    pub reviewed_by: Option<Vec<String>>,
    pub approvals: u32,
    pub waivers: Option<Vec<String>>,
    pub disputes: Option<Disputes>,
    pub answer_from: Option<Severity>,
    pub signers: Option<String>,
    pub context: Vec<String>,
    pub bots: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disputes {
    Ruled,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Only the rule that stands for `[policy]` has none.
    pub paths: Option<Patterns>,
    pub reviewers: Option<Vec<String>>,
    pub reviewed_by: Option<Vec<String>>,
    pub approvals: u32,
    pub disputes: Option<Disputes>,
    pub read: Option<bool>,
}

#[derive(Deserialize)]
struct Tables {
    policy: Option<Policy>,
    #[serde(default)]
    rule: Vec<Rule>,
}

impl Default for TeamFile {
    fn default() -> Self {
        let (questions, (policy, rules, unknown_keys)) =
            (questions::defaults(), Default::default());
        Self {
            questions,
            policy,
            rules,
            unknown_keys,
        }
    }
}

impl TeamFile {
    /// The file, or what is wrong with it.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (questions, text) = (questions::parse(bytes)?, String::from_utf8_lossy(bytes));
        let located = |error| questions::located(&text, &error);
        let Tables {
            mut policy,
            rule: mut rules,
        } = toml::from_str(&text).map_err(located)?;
        if rules.iter().any(|rule| rule.paths.is_none()) {
            return Err("a [[rule]] has no `paths`".to_owned());
        }
        if let Some(policy) = &mut policy {
            for path in policy.signers.iter_mut().chain(&mut policy.context) {
                let normal = normalise(path);
                if normal.is_empty() || normal.starts_with("../") || path.contains(char::is_control)
                {
                    return Err(format!(
                        "`{path}` is no path from the top of the repository"
                    ));
                }
                *path = normal;
            }
            let Policy {
                reviewers,
                reviewed_by,
                approvals,
                disputes,
                ..
            } = policy.clone();
            rules.insert(
                0,
                Rule {
                    reviewers,
                    reviewed_by,
                    approvals,
                    disputes,
                    ..Rule::default()
                },
            );
        }
        for rule in &rules {
            for (key, names) in [
                ("reviewers", &rule.reviewers),
                ("reviewed_by", &rule.reviewed_by),
            ] {
                if names.as_ref().is_some_and(Vec::is_empty) {
                    return Err(format!(
                        "`{key}` is empty, so no review could count; leave it out to allow any"
                    ));
                }
            }
        }
        let top: toml::Table = toml::from_str(&text).map_err(located)?;
        let is_unknown = |key: &String| !["question", "policy", "rule"].contains(&key.as_str());
        let unknown_keys = top
            .into_iter()
            .map(|(key, _)| key)
            .filter(is_unknown)
            .collect();
        Ok(Self {
            questions,
            policy,
            rules,
            unknown_keys,
        })
    }

    /// Whether it has a `[policy]` or a `[[rule]]`.
    pub fn has_policy(&self) -> bool {
        !self.rules.is_empty()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let is_bare = self.has_policy() && self.policy.is_none();
        self.unknown_keys.iter().map(|key| {
            format!("{QUESTIONS_FILE} has the unknown key `{key}`, which is ignored; a team's rules go under [policy]")
        }).chain(is_bare.then(|| format!("{QUESTIONS_FILE} has a [[rule]] but no [policy], so authors may still waive their own commits")))
    }

    pub fn signers(&self) -> Option<&str> {
        self.policy.as_ref()?.signers.as_deref()
    }

    pub fn context(&self) -> &[String] {
        self.policy.as_ref().map_or(&[], |policy| &policy.context)
    }

    pub fn bots(&self) -> &[String] {
        self.policy.as_ref().map_or(&[], |policy| &policy.bots)
    }

    pub fn answer_from(&self) -> Option<Severity> {
        self.policy.as_ref()?.answer_from
    }

    /// The rules for a change to these paths. Every one of them must be met.
    pub fn rules_for(&self, paths: &[&str]) -> Vec<&Rule> {
        let is_touched = |patterns: &Patterns| paths.iter().any(|path| patterns.matches(path));
        self.rules
            .iter()
            .filter(|it| it.paths.as_ref().is_none_or(is_touched))
            .collect()
    }

    /// Whether a reviewer is only told of this file.
    pub fn hides(&self, path: &str) -> bool {
        let last_word = self
            .rules_for(&[path])
            .into_iter()
            .rev()
            .find_map(|it| it.read);
        last_word == Some(false)
            && path != QUESTIONS_FILE
            && self.signers() != Some(path)
            && self.context().iter().all(|it| it != path)
    }

    /// Says so, if only signed events count and this clone signs none.
    pub fn lacks_key(&self, config: &Config) -> Option<String> {
        let policy = self
            .policy
            .as_ref()
            .filter(|it| it.signers.is_some() && config.get("user.signingKey").is_none())?;
        Some(format!(
            "this clone has no user.signingKey, so what it records will not count in an audit, under {}",
            policy.quote("signers")
        ))
    }

    /// Why a review of these paths would not count, if this reviewer made it for this actor.
    pub fn objection(&self, paths: &[&str], reviewer: &str, actor: &str) -> Option<String> {
        let rules = self.rules_for(paths);
        let of_reviewer = rules.iter().find(|rule| !rule.takes_reviewer(reviewer));
        let of_actor = rules.iter().find(|rule| !rule.takes_actor(actor));
        Some(match (of_reviewer, of_actor) {
            (_, Some(rule)) => format!(
                "a review that {actor} runs will not count in an audit, under {}",
                rule.quote("reviewed_by")
            ),
            (Some(rule), _) => format!(
                "a review by {reviewer} will not count in an audit, under {}",
                rule.quote("reviewers")
            ),
            _ => return None,
        })
    }
}

impl Rule {
    /// `claude` also stands for `claude:sonnet`.
    pub fn takes_reviewer(&self, name: &str) -> bool {
        let fits = |listed: &String| {
            name.strip_prefix(listed)
                .is_some_and(|it| it.is_empty() || it.starts_with(':'))
        };
        self.reviewers
            .as_ref()
            .is_none_or(|names| names.iter().any(fits))
    }

    pub fn takes_actor(&self, email: &str) -> bool {
        let actors = self.reviewed_by.as_ref();
        actors.is_none_or(|actors| actors.iter().any(|it| it.eq_ignore_ascii_case(email)))
    }

    /// `[policy]`, or `[[rule]] for auth/**`.
    pub fn name(&self) -> String {
        match &self.paths {
            Some(paths) => format!("[[rule]] for {}", paths.written().join(", ")),
            None => "[policy]".to_owned(),
        }
    }

    /// One of its keys, as in `[policy]: approvals = 1`.
    pub fn quote(&self, key: &str) -> String {
        let keys = serde_json::to_value(self).unwrap_or_default();
        format!("{}: {key} = {}", self.name(), keys[key])
    }
}

impl Policy {
    /// One of its keys, as in `[policy]: answer_from = "high"`.
    pub fn quote(&self, key: &str) -> String {
        format!(
            "[policy]: {key} = {}",
            serde_json::to_value(self).unwrap_or_default()[key]
        )
    }
}
