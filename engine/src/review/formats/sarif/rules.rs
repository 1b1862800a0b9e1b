//! Finds the rule that a result names, and the level and the message that it takes from the rule.

use std::collections::HashMap;

use docket_events::Severity;

use super::super::json::Number;
use super::super::{filled, severity};
use super::schema::{Component, Entry, Message, Properties, Rule, RuleReference, Run};

/// The least `security-severity` that is critical, as in CVSS.
const CRITICAL_SCORE: f64 = 9.0;
/// Arguments can make a message far longer than the file that holds it.
const MAX_FILLED_BYTES: usize = 1 << 20;

/// A rule, and the position of its component: 0 for the driver, and then the extensions.
pub type Found<'a> = (usize, &'a Rule);

#[derive(Default)]
pub struct Rules<'a> {
    components: Vec<&'a Component>,
    components_by_guid: HashMap<&'a str, usize>,
    /// By id and by guid, both within their component and within none.
    by_name: HashMap<(Option<usize>, &'a str), Found<'a>>,
    /// Levels by invocation, component and rule id.
    overrides: HashMap<(usize, usize, &'a str), &'a str>,
    has_one_invocation: bool,
}

impl<'a> Rules<'a> {
    pub fn of(run: &'a Run) -> Self {
        let mut rules = Self {
            has_one_invocation: run.invocations.len() == 1,
            ..Self::default()
        };
        let components = [&run.tool.driver].into_iter().chain(&run.tool.extensions);
        for (at, component) in components.enumerate() {
            rules.components.push(component);
            let guid = component.guid.0.as_deref();
            rules.components_by_guid.extend(guid.map(|guid| (guid, at)));
            for rule in &component.rules {
                for name in [&rule.id.0, &rule.guid.0].into_iter().flatten() {
                    rules.by_name.entry((Some(at), name)).or_insert((at, rule));
                    rules.by_name.entry((None, name)).or_insert((at, rule));
                }
            }
        }
        for (at, invocation) in run.invocations.iter().enumerate() {
            for it in &invocation.rule_configuration_overrides {
                let (component, id) = key(rules.find(&it.descriptor), &it.descriptor);
                if let Some(level) = &it.configuration.level {
                    rules.overrides.insert((at, component, id), level);
                }
            }
        }
        rules
    }

    pub fn find(&self, wanted: &RuleReference) -> Option<Found<'a>> {
        let component = match wanted.tool_component.index.index() {
            Some(extension) => Some(extension.saturating_add(1)),
            None => (self
                .components_by_guid
                .get(wanted.tool_component.guid.as_str()))
            .copied(),
        };
        let id = wanted.id.as_str();
        // `A1/md5` is a case of the rule `A1`.
        let parent = id.rsplit_once('/').map_or(id, |(parent, _)| parent);
        let by_index = || {
            let at = component.unwrap_or(0);
            let rule = self.components.get(at)?.rules.get(wanted.index.index()?)?;
            // A stale index must not lend a result the level of another rule.
            let is_same = id.is_empty() || [id, parent, ""].contains(&rule.id.as_str());
            is_same.then_some((at, rule))
        };
        let by_name = |name| self.by_name.get(&(component, name)).copied();
        by_index().or_else(|| {
            [wanted.guid.as_str(), id, parent]
                .into_iter()
                .find_map(by_name)
        })
    }

    pub fn severity(&self, entry: &Entry, found: Option<Found>) -> Option<Severity> {
        let score = |it: &Properties| Number::in_text(it.security_severity.as_str()).0;
        let score = score(&entry.properties).or_else(|| score(&found?.1.properties));
        if score.is_some_and(|score| score >= CRITICAL_SCORE) {
            return Some(Severity::Critical);
        }
        let overridden = || {
            let invocation = entry.provenance.invocation_index.index();
            let invocation = invocation.or(self.has_one_invocation.then_some(0))?;
            let (component, id) = key(found, &entry.rule);
            self.overrides.get(&(invocation, component, id)).copied()
        };
        let by_default = || found?.1.default_configuration.level.as_deref();
        let level = entry
            .level
            .as_deref()
            .or_else(overridden)
            .or_else(by_default);
        severity::of_level(level.unwrap_or("warning"))
    }

    pub fn text(&self, message: &Message, found: Option<Found>) -> Option<String> {
        let own = filled(message.text.0.as_ref()).or_else(|| filled(message.markdown.0.as_ref()));
        if let Some(text) = own {
            // Most tools that give no arguments do not double their braces.
            return Some(match message.arguments.is_empty() {
                true => text,
                false => with_arguments(&text, message),
            });
        }
        let id = message.id.as_str();
        let component = self.components.get(found.map_or(0, |(at, _)| at))?;
        let of_rule = found.and_then(|(_, rule)| rule.message_strings.get(id));
        match of_rule.or(component.global_message_strings.get(id)) {
            Some(template) => Some(with_arguments(template.text.as_str(), message)),
            None => found?.1.short_description.text.0.clone(),
        }
    }
}

/// The component and id of a rule, which the run need not describe.
fn key<'a>(found: Option<Found<'a>>, named: &'a RuleReference) -> (usize, &'a str) {
    found.map_or((0, named.id.as_str()), |(at, rule)| (at, rule.id.as_str()))
}

/// Puts an argument for each `{0}`, and one brace for two.
fn with_arguments(mut rest: &str, message: &Message) -> String {
    let mut text = String::new();
    while let Some(at) = rest
        .find(['{', '}'])
        .filter(|_| text.len() < MAX_FILLED_BYTES)
    {
        let (brace, after) = rest[at..].split_at(1);
        let argument = || {
            let (index, after) = after.split_at(after.find(|c: char| !c.is_ascii_digit())?);
            let argument = message.arguments.get(index.parse::<usize>().ok()?)?;
            Some((argument.as_str(), after.strip_prefix('}')?)).filter(|_| brace == "{")
        };
        let (part, after) =
            argument().unwrap_or((brace, after.strip_prefix(brace).unwrap_or(after)));
        text.extend([&rest[..at], part]);
        rest = after;
    }
    text + rest
}
