//! What differs between the model servers' APIs: the address, the request and the reply.

use std::net::Ipv6Addr;

use docket_events::QuestionId;
use serde_json::{Value, json};

use super::reply::{Reply, anthropic_usage, complaint, ending, text, tokens, usage};
use crate::review::prompt::COMMIT_HEADING;

/// Anthropic's API has no default.
const ANTHROPIC_TOKENS_MAX: u32 = 16_384;
const OLLAMA_REPLY_TOKENS: usize = 4096;
/// Some servers hold the model to a schema without showing it.
const SCHEMA_NOTE: &str = "\nWrite those answers as one JSON object. Under `answers`, give each \
    question's label a brief `analysis`, its `answer` and its `faults`. Put what no question covers \
    in the `faults` of `other`. A fault has a `line` (or 0), a `path` (or \"\"), a `reason` and a \
    `severity`. A question that passes has no faults.\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    OpenAi,
    Anthropic,
    Ollama,
}

pub struct Request<'a> {
    pub model: &'a str,
    pub prompt: &'a str,
    /// The questions, if the reply is to follow a schema.
    pub asked: Option<&'a [QuestionId]>,
    pub max_tokens: Option<u32>,
}

impl Api {
    pub fn address_variable(self) -> &'static str {
        match self {
            Self::OpenAi => "OPENAI_BASE_URL",
            Self::Anthropic => "ANTHROPIC_BASE_URL",
            Self::Ollama => "OLLAMA_HOST",
        }
    }

    /// Each variable that may hold a key, its header, and what comes before it there.
    pub fn keys(self) -> &'static [(&'static str, &'static str, &'static str)] {
        match self {
            Self::OpenAi => &[("OPENAI_API_KEY", "authorization", "Bearer ")],
            Self::Anthropic => &[
                ("ANTHROPIC_API_KEY", "x-api-key", ""),
                ("ANTHROPIC_AUTH_TOKEN", "authorization", "Bearer "),
            ],
            Self::Ollama => &[("OLLAMA_API_KEY", "authorization", "Bearer ")],
        }
    }

    /// Where to post, given the value of its address variable.
    pub fn url(self, address: Option<&str>) -> String {
        let base = |usual| address.unwrap_or(usual).trim_end_matches('/');
        match self {
            Self::OpenAi => format!("{}/chat/completions", base("https://api.openai.com/v1")),
            Self::Anthropic => format!("{}/v1/messages", base("https://api.anthropic.com")),
            Self::Ollama => format!("{}/api/generate", ollama_base(address.unwrap_or_default())),
        }
    }

    pub fn body(self, request: &Request) -> Value {
        let note = request.asked.map_or("", |_| SCHEMA_NOTE);
        let (prompt, schema) = ([request.prompt, note].concat(), request.asked.map(schema));
        let mut body = match self {
            Self::OpenAi => json!({
                "messages": [{ "role": "user", "content": prompt }],
                "max_completion_tokens": request.max_tokens,
                "response_format": schema.map(|schema| json!({
                    "type": "json_schema",
                    "json_schema": { "name": "review", "strict": true, "schema": schema },
                })),
            }),
            Self::Anthropic => json!({
                "messages": [{ "role": "user", "content": cacheable(&prompt) }],
                "max_tokens": request.max_tokens.unwrap_or(ANTHROPIC_TOKENS_MAX),
                "output_config": schema.map(|schema| json!({
                    "format": { "type": "json_schema", "schema": schema },
                })),
            }),
            Self::Ollama => {
                // Each new size of context loads the model afresh, so there are few sizes.
                let context = (prompt.len() * 2 / 5 + OLLAMA_REPLY_TOKENS).next_power_of_two();
                let mut options = json!({ "num_ctx": context });
                if let Some(most) = request.max_tokens {
                    options["num_predict"] = most.into();
                }
                json!({
                    "prompt": prompt, "format": schema, "options": options,
                    "stream": false, "truncate": false, "shift": false,
                })
            }
        };
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
            fields.insert("model".to_owned(), request.model.into());
        }
        body
    }

    pub fn reply(self, body: &Value) -> Reply {
        let counted = |counts, input, output| {
            usage(
                tokens(counts, &[input]),
                tokens(counts, &[output]),
                &Value::Null,
            )
        };
        match self {
            Self::OpenAi => {
                let choice = &body["choices"][0];
                let refusal = complaint(&choice["message"]["refusal"]).filter(|it| !it.is_empty());
                let refusal = refusal.map(|said| format!("The model refused.\n{said}"));
                Reply {
                    text: text(&choice["message"]["content"]),
                    usage: counted(&body["usage"], "prompt_tokens", "completion_tokens"),
                    fault: refusal.or(ending(&choice["finish_reason"])),
                }
            }
            Self::Anthropic => Reply {
                text: text(&body["content"]),
                usage: anthropic_usage(&body["usage"], &Value::Null),
                fault: ending(&body["stop_reason"]),
            },
            Self::Ollama => Reply {
                text: text(&body["response"]),
                usage: counted(body, "prompt_eval_count", "eval_count"),
                fault: ending(&body["done_reason"])
                    .or((body["done"] == false).then(|| "The reply is unfinished.".to_owned())),
            },
        }
    }
}

/// The prompt as blocks, of which the first is the same for most commits.
fn cacheable(prompt: &str) -> Value {
    match prompt.find(COMMIT_HEADING).map(|at| prompt.split_at(at)) {
        Some((start, rest)) if !start.trim().is_empty() => json!([
            { "type": "text", "text": start, "cache_control": { "type": "ephemeral" } },
            { "type": "text", "text": rest },
        ]),
        _ => prompt.into(),
    }
}

/// It keeps to what every vendor takes: no optional field, union or bound.
/// Keys go out sorted, and are named so that a model gives its analysis before its answer.
fn schema(asked: &[QuestionId]) -> Value {
    let object = |fields: Value| {
        let names = Vec::from_iter(fields.as_object().into_iter().flat_map(|it| it.keys()));
        json!({ "type": "object", "properties": fields, "required": names, "additionalProperties": false })
    };
    let one_of = |words: &[&str]| json!({ "type": "string", "enum": words });
    let string = json!({ "type": "string" });
    let faults = json!({ "type": "array", "items": { "$ref": "#/$defs/fault" } });
    let answers = asked
        .iter()
        .map(|id| (id.to_string(), json!({ "$ref": "#/$defs/answer" })));
    let mut schema = object(json!({
        "answers": object(answers.collect()),
        "other": object(json!({ "faults": faults })),
    }));
    schema["$defs"] = json!({
        "answer": object(json!({
            "analysis": string, "answer": one_of(&["PASS", "FAIL", "N/A"]), "faults": faults,
        })),
        "fault": object(json!({
            "line": { "type": "integer" }, "path": string, "reason": string,
            "severity": one_of(&["critical", "high", "medium", "low"]),
        })),
    });
    schema
}

/// Reads `OLLAMA_HOST` as Ollama does: any of the scheme, the host and the port may be left out.
fn ollama_base(address: &str) -> String {
    let address = address.trim_matches(['"', '\'', ' ']);
    let (scheme, rest, usual_port) = match address.split_once("://") {
        Some((scheme, rest)) => (scheme, rest, ""),
        None => ("http", address, ":11434"),
    };
    let (server, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let server = match server.parse::<Ipv6Addr>() {
        Ok(_) => format!("[{server}]"),
        Err(_) => server.to_owned(),
    };
    let (host, port) = match server.rfind(':').filter(|_| !server.ends_with(']')) {
        Some(at) => server.split_at(at),
        None => (server.as_str(), usual_port),
    };
    // The server reads the same variable, where these mean every address of this machine.
    let host = match host {
        "" | "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    };
    format!("{scheme}://{host}{port}{}", path.trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollamas_address_may_leave_out_any_part() {
        for (address, base) in [
            ("", "http://127.0.0.1:11434"),
            (":80", "http://127.0.0.1:80"),
            ("'0.0.0.0'", "http://127.0.0.1:11434"),
            ("box:1/", "http://box:1"),
            ("::1", "http://[::1]:11434"),
            ("[::]:2", "http://[::1]:2"),
            ("https://box/llm/", "https://box/llm"),
        ] {
            assert_eq!(ollama_base(address), base);
        }
    }
}
