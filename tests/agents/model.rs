//! A scripted model on loopback, which speaks the streaming APIs of Anthropic, OpenAI and Google.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub enum Turn {
    Say(String),
    /// Run this with whichever shell tool the client has.
    Shell(String),
    Tool(&'static str, Value),
}

/// What a client asked.
#[derive(Clone, Debug)]
pub struct Asked {
    pub tools: Vec<String>,
    /// The result of each tool call so far, as JSON text.
    pub results: Vec<String>,
    pub path: String,
    pub body: Value,
}

pub struct Model {
    pub url: String,
    server: Arc<Server>,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Model {
    pub fn start(script: impl Fn(&Asked) -> Turn + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model = Self {
            url: format!("http://{}", server.server_addr()),
            server: Arc::clone(&server),
            asked: Arc::default(),
        };
        let log = Arc::clone(&model.asked);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let path = request.url().split('?').next().unwrap().to_owned();
                let speak = match path.rsplit(['/', ':']).next().unwrap() {
                    "messages" => anthropic,
                    "responses" => openai,
                    "streamGenerateContent" => google,
                    _ => {
                        let _ = request.respond(Response::empty(404));
                        continue;
                    }
                };
                let asked = Asked {
                    tools: tools(&body),
                    results: results(&body),
                    path,
                    body,
                };
                let stream: String = speak(script(&asked), &asked).iter().map(frame).collect();
                log.lock().unwrap().push(asked);
                let kind = Header::from_bytes("content-type", "text/event-stream").unwrap();
                let _ = request.respond(Response::from_string(stream).with_header(kind));
            }
        });
        model
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn frame(event: &Value) -> String {
    let name = event["type"]
        .as_str()
        .map(|name| format!("event: {name}\n"));
    format!("{}data: {event}\n\n", name.unwrap_or_default())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn tools(body: &Value) -> Vec<String> {
    let groups =
        list(&body["tools"]).chain(list(&body["input"]).flat_map(|item| list(&item["tools"])));
    let tools = groups.flat_map(|tool| {
        list(&tool["functionDeclarations"])
            .chain(list(&tool["tools"]))
            .chain([tool])
    });
    tools
        .filter_map(|tool| {
            tool["name"]
                .as_str()
                .or(tool["type"].as_str())
                .map(str::to_owned)
        })
        .collect()
}

fn results(body: &Value) -> Vec<String> {
    let blocks = list(&body["messages"]).flat_map(|message| list(&message["content"]));
    let parts = list(&body["contents"]).flat_map(|content| list(&content["parts"]));
    let is_result = |item: &&Value| {
        item["type"] == "tool_result"
            || item["type"]
                .as_str()
                .is_some_and(|kind| kind.ends_with("call_output"))
            || item.get("functionResponse").is_some()
    };
    blocks
        .chain(parts)
        .chain(list(&body["input"]))
        .filter(is_result)
        .map(Value::to_string)
        .collect()
}

fn anthropic(turn: Turn, asked: &Asked) -> Vec<Value> {
    let tool = |name: &str, input: Value| {
        let start = json!({ "type": "tool_use", "id": format!("toolu_{}", asked.results.len()), "name": name, "input": {} });
        (
            start,
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        )
    };
    let (start, delta, stop) = match turn {
        Turn::Say(text) => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
            "end_turn",
        ),
        Turn::Shell(command) => tool(
            if asked.tools.contains(&"bash".to_owned()) {
                "bash"
            } else {
                "Bash"
            },
            json!({ "command": command }),
        ),
        Turn::Tool(name, input) => tool(name, input),
    };
    let usage = json!({ "input_tokens": 100, "cache_read_input_tokens": 23, "output_tokens": 7 });
    let message = json!({ "id": format!("msg_{}", asked.results.len()), "type": "message", "role": "assistant", "model": asked.body["model"], "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": start }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn openai(turn: Turn, asked: &Asked) -> Vec<Value> {
    let id = format!("call_{}", asked.results.len());
    let tool = |name: &str, input: Value| json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() });
    let item = match turn {
        Turn::Say(text) => {
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] })
        }
        // The models that Codex knows reach the shell through a script.
        Turn::Shell(command) if asked.tools.contains(&"exec".to_owned()) => {
            let args = json!({ "cmd": command, "login": false, "yield_time_ms": 30_000 });
            let input = format!("text(await tools.exec_command({args}))");
            json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": input })
        }
        Turn::Shell(command) => tool(
            "exec_command",
            json!({ "cmd": command, "login": false, "yield_time_ms": 30_000 }),
        ),
        Turn::Tool(name, input) => {
            let (namespace, name) = name
                .split_once('.')
                .map_or((None, name), |(a, b)| (Some(a), b));
            let mut call = tool(name, input);
            call["namespace"] = json!(namespace);
            call
        }
    };
    let usage = json!({ "input_tokens": 123, "output_tokens": 7, "total_tokens": 130 });
    vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ]
}

fn google(turn: Turn, _: &Asked) -> Vec<Value> {
    let part = match turn {
        Turn::Say(text) => json!({ "text": text }),
        Turn::Shell(command) => {
            json!({ "functionCall": { "name": "run_shell_command", "args": { "command": command } } })
        }
        Turn::Tool(name, args) => json!({ "functionCall": { "name": name, "args": args } }),
    };
    let usage =
        json!({ "promptTokenCount": 123, "candidatesTokenCount": 5, "thoughtsTokenCount": 2 });
    vec![
        json!({ "usageMetadata": usage, "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] }),
    ]
}
