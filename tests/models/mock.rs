//! A model server on loopback, which answers in the shape of whichever API it is asked by.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::support::{CLEAN, Repo};

pub const KEY: &str = "open sesame seed";
pub const APIS: [&str; 3] = ["openai", "anthropic", "ollama"];

#[derive(Clone)]
pub enum Turn {
    Say(String),
    /// A clean review that ends for this reason.
    End(&'static str),
    /// A clean review, of a prompt with this many tokens.
    Count(Option<u64>),
    /// A status, `Retry-After` and a body.
    Raw(u16, Option<&'static str>, String),
    Silence,
}

#[derive(Clone)]
pub struct Asked {
    pub path: String,
    pub headers: Value,
    pub body: Value,
}

pub struct Mock {
    pub address: String,
    server: Arc<Server>,
    asked: Arc<Mutex<Vec<Asked>>>,
}

pub fn clean() -> Turn {
    Turn::Say(CLEAN.to_owned())
}

pub fn error(status: u16, wait: Option<&'static str>, message: &str) -> Turn {
    Turn::Raw(
        status,
        wait,
        json!({ "error": { "message": message } }).to_string(),
    )
}

impl Mock {
    /// The last turn repeats.
    pub fn start(turns: &[Turn]) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let mock = Self {
            address: server.server_addr().to_string(),
            server: Arc::clone(&server),
            asked: Arc::default(),
        };
        let (log, turns) = (Arc::clone(&mock.asked), turns.to_vec());
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for (number, mut request) in server.incoming_requests().enumerate() {
                let header =
                    |it: &Header| (it.field.to_string().to_lowercase(), it.value.to_string());
                let asked = Asked {
                    path: request.url().replace("http://model.invalid", ""),
                    headers: request.headers().iter().map(header).collect(),
                    body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
                };
                log.lock().unwrap().push(asked.clone());
                let (status, wait, body) = match turns[number.min(turns.len() - 1)].clone() {
                    Turn::Say(text) => {
                        (200, None, asked.reply(&text, "stop", Some(asked.tokens())))
                    }
                    Turn::End(why) => (200, None, asked.reply(CLEAN, why, Some(asked.tokens()))),
                    Turn::Count(count) => (200, None, asked.reply(CLEAN, "stop", count)),
                    Turn::Raw(status, wait, body) => (status, wait, body),
                    Turn::Silence => {
                        unanswered.push(request);
                        continue;
                    }
                };
                let mut response = Response::from_string(body).with_status_code(status);
                if let Some(wait) = wait {
                    response.add_header(Header::from_bytes("retry-after", wait).unwrap());
                }
                let _ = request.respond(response);
            }
        });
        mock
    }

    /// A repository that is gated by `API:tiny` on this server, with a change staged.
    pub fn repo(&self, api: &str) -> Repo {
        let repo = Repo::plain()
            .with("OPENAI_BASE_URL", format!("http://{}/v1/", self.address))
            .with("ANTHROPIC_BASE_URL", format!("http://{}", self.address))
            .with("OLLAMA_HOST", &self.address)
            .with(&format!("{}_API_KEY", api.to_uppercase()), KEY);
        repo.docket(&["init", "--reviewer", &format!("{api}:tiny")])
            .ok();
        repo.stage("a.py", "one\ntwo\nthree\n");
        repo
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Asked {
    pub fn tokens(&self) -> u64 {
        self.body.to_string().len() as u64 / 3
    }

    pub fn schema(&self) -> Option<&Value> {
        [
            "/response_format/json_schema/schema",
            "/output_config/format/schema",
            "/format",
        ]
        .into_iter()
        .find_map(|place| self.body.pointer(place))
    }

    fn reply(&self, text: &str, end: &str, input: Option<u64>) -> String {
        let output = input.map(|_| 50);
        let body = match self.path.as_str() {
            "/v1/chat/completions" => json!({
                "choices": [{ "message": { "content": text, "refusal": null }, "finish_reason": end }],
                "usage": { "prompt_tokens": input, "completion_tokens": output },
            }),
            "/v1/messages" => json!({
                "content": [{ "type": "thinking", "thinking": "J2: FAIL" }, { "type": "text", "text": text }],
                "stop_reason": end.replace("stop", "end_turn"),
                "usage": {
                    "input_tokens": input.map(|_| 1), "cache_creation_input_tokens": 2,
                    "cache_read_input_tokens": input.map(|it| it - 3), "output_tokens": output,
                },
            }),
            "/api/generate" => json!({
                "response": text, "done": true, "done_reason": end,
                "prompt_eval_count": input, "eval_count": output,
            }),
            path => json!({ "error": format!("there is no {path}") }),
        };
        body.to_string()
    }
}
