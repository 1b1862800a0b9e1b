//! The parts of SARIF 2.1.0 that Docket reads, under the specification's names.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::super::json::{Number, Results, Text, nullable};

/// Declares objects in which every property may be missing or null.
macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub struct $name {
            $($(#[$meta])* #[serde(deserialize_with = "nullable")] pub $field: $type),*
        }
    )*};
}

#[derive(Deserialize)]
pub struct Log<'a> {
    pub version: Option<String>,
    #[serde(borrow)]
    pub runs: Option<Results<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run<'a> {
    #[serde(deserialize_with = "nullable")]
    pub tool: Tool,
    #[serde(borrow)]
    pub results: Option<Results<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub invocations: Vec<Invocation>,
    #[serde(deserialize_with = "nullable")]
    pub artifacts: Vec<Artifact>,
    #[serde(deserialize_with = "nullable")]
    pub original_uri_base_ids: HashMap<String, ArtifactLocation>,
    #[serde(deserialize_with = "nullable")]
    pub automation_details: AutomationDetails,
    #[serde(deserialize_with = "nullable")]
    pub external_property_file_references: ExternalFiles,
}

objects! {
    Tool { driver: Component, extensions: Vec<Component> }
    Component {
        name: Text,
        guid: Text,
        rules: Vec<Rule>,
        global_message_strings: HashMap<String, Message>,
    }
    Rule {
        id: Text,
        guid: Text,
        short_description: Message,
        message_strings: HashMap<String, Message>,
        default_configuration: Configuration,
        properties: Properties,
    }
    Configuration { level: Option<String> }
    Properties { #[serde(rename = "security-severity")] security_severity: Text }
    RuleReference { id: Text, index: Number, guid: Text, tool_component: ComponentReference }
    ComponentReference { index: Number, guid: Text }

    Invocation {
        execution_successful: Option<bool>,
        rule_configuration_overrides: Vec<Override>,
        tool_execution_notifications: Vec<Notification>,
        tool_configuration_notifications: Vec<Notification>,
    }
    Override { descriptor: RuleReference, configuration: Configuration }
    Notification { level: Text, message: Message }
    AutomationDetails { id: Text }
    ExternalFiles { results: Vec<IgnoredAny> }

    // The specification calls it a result.
    Entry {
        rule_id: Text,
        rule_index: Number,
        rule: RuleReference,
        kind: String,
        level: Option<String>,
        message: Message,
        locations: Vec<Location>,
        analysis_target: ArtifactLocation,
        suppressions: Vec<Suppression>,
        baseline_state: String,
        provenance: Provenance,
        properties: Properties,
    }
    Message { text: Text, markdown: Text, id: Text, arguments: Vec<Text> }
    // Microsoft's SDK has written `state` for `status`.
    Suppression { status: Option<String>, state: Option<String> }
    Provenance { invocation_index: Number }

    Location { physical_location: PhysicalLocation }
    PhysicalLocation { artifact_location: ArtifactLocation, region: Region }
    Region { start_line: Number, end_line: Number }
    Artifact { location: ArtifactLocation }
    ArtifactLocation { uri: Option<String>, uri_base_id: Option<String>, index: Number }
}
