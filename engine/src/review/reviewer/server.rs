//! Asks a model server, and waits out its busy spells. Its key is in nothing that this returns.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use docket_events::{FailureCause, QuestionId, Usage};
use serde_json::Value;

use super::apis::{Api, Request};
use super::command::{FailedRun, RunError, STDOUT_BYTES_MAX};
use super::reply::{Reply, complaint};
use super::trouble::{self, Trouble};
use crate::http::{Client, Response};
use crate::text::mask;

const TRIES_MAX: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// How soon a request to stop is noticed.
const POLL: Duration = Duration::from_millis(20);
const SAID_CHARS_MAX: usize = 600;
/// A shorter key is a placeholder, such as `x`, and masking it would garble the review.
const KEY_BYTES_MIN: usize = 6;
const SMALLER_PARTS: &str = "lower docket.partSize, or give the model a larger context";

#[derive(Clone, Debug)]
pub struct Server {
    api: Api,
    model: String,
    max_tokens: Option<u32>,
}

/// One attempt.
struct Call<'a> {
    server: &'a Server,
    prompt: &'a str,
    timeout: Duration,
    began: Instant,
    stop: &'a AtomicBool,
    used: &'a mut Vec<Usage>,
}

fn variable(name: &str) -> Option<String> {
    Some(env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Whether the environment has an address or a key for it.
pub fn is_set_up(api: Api) -> bool {
    let mut names = api
        .keys()
        .iter()
        .map(|key| key.0)
        .chain([api.address_variable()]);
    names.any(|name| variable(name).is_some())
}

impl Server {
    pub fn new(api: Api, model: &str, max_tokens: Option<u32>) -> Self {
        Self {
            api,
            model: model.to_owned(),
            max_tokens,
        }
    }

    /// The model's text. With `asked`, it is to follow a schema if the server takes one.
    pub fn ask(
        &self,
        prompt: &str,
        asked: Option<&[QuestionId]>,
        timeout: Duration,
        stop: &AtomicBool,
        used: &mut Vec<Usage>,
    ) -> Result<String, RunError> {
        let began = Instant::now();
        Call {
            server: self,
            prompt,
            timeout,
            began,
            stop,
            used,
        }
        .run(asked)
    }

    fn without_key(&self, text: &str) -> String {
        let keys = self.api.keys().iter().filter_map(|key| variable(key.0));
        keys.filter(|key| key.len() >= KEY_BYTES_MIN)
            .fold(text.to_owned(), |text, key| text.replace(&key, "[masked]"))
    }
}

impl Call<'_> {
    fn run(&mut self, mut asked: Option<&[QuestionId]>) -> Result<String, RunError> {
        let (server, (client, url)) = (self.server, self.client()?);
        let mut tries = 0;
        loop {
            let request = server.api.body(&Request {
                model: &server.model,
                prompt: self.prompt,
                asked,
                max_tokens: server.max_tokens,
            });
            let context = request["options"]["num_ctx"].as_u64();
            let response = self.post(&client, &url, request)?;
            let (status, raw) = (response.status, String::from_utf8_lossy(&response.body));
            let body: Value = serde_json::from_str(&raw).unwrap_or_default();
            let error = complaint(&body["error"]);
            if status == 200 && error.is_none() {
                let reply = server.api.reply(&body);
                self.used.push(reply.usage);
                // Some models that think first say nothing once a schema binds them.
                if reply.text.is_empty() && reply.fault.is_none() && asked.take().is_some() {
                    continue;
                }
                return self.judge(reply, &raw, context);
            }
            let said = self.excerpt(error.as_deref().unwrap_or(&raw));
            let mut what = format!("{} answered with status {status}", client.origin);
            let wait = response.retry_after().unwrap_or(FIRST_PAUSE * (1 << tries));
            match trouble::of(status, &raw) {
                Trouble::TooLong => {
                    let detail =
                        format!("The prompt is too long for the model; {SMALLER_PARTS}.\n{said}");
                    return Err(self.give_up(FailureCause::TooLong, &detail));
                }
                Trouble::BadRequest if asked.take().is_some() => continue,
                Trouble::Busy if wait >= self.left() => {
                    what += &format!(
                        ", and docket.timeout leaves no time to wait {} s",
                        wait.as_secs().max(1)
                    );
                }
                Trouble::Busy if tries + 1 < TRIES_MAX => {
                    tries += 1;
                    self.pause(wait)?;
                    continue;
                }
                Trouble::Busy => {
                    let detail = format!("{what}, {TRIES_MAX} times.\n{said}");
                    return Err(self.fail(FailureCause::Exit, &detail, "").into());
                }
                Trouble::BadRequest | Trouble::Lasting => {}
            }
            return Err(self.give_up(FailureCause::Exit, &format!("{what}.\n{said}")));
        }
    }

    fn client(&self) -> Result<(Arc<Client>, String), RunError> {
        let api = self.server.api;
        let unfit = |detail: String| self.give_up(FailureCause::NotStarted, &detail);
        if let ([(key, ..), ..], false) = (api.keys(), is_set_up(api) || api == Api::Ollama) {
            return Err(unfit(format!(
                "There is no API key, since {key} is not set.\nA git client that was not started from a shell lacks that shell's variables."
            )));
        }
        let keys = Vec::from_iter(api.keys().iter().filter_map(|(name, header, lead)| {
            Some((*header, format!("{lead}{}", variable(name)?)))
        }));
        let mut headers = Vec::from_iter(keys.iter().map(|(name, value)| (*name, value.as_str())));
        headers.extend((api == Api::Anthropic).then_some(("anthropic-version", "2023-06-01")));
        let url = api.url(variable(api.address_variable()).as_deref());
        let client = Client::new(&url, &headers, self.timeout).map_err(|error| {
            unfit(format!(
                "Check {} and the key: {error}.",
                api.address_variable()
            ))
        })?;
        Ok((Arc::new(client), url))
    }

    /// A blocking request cannot be interrupted, so it has a thread that can be left behind.
    fn post(&mut self, client: &Arc<Client>, url: &str, body: Value) -> Result<Response, RunError> {
        self.pause(Duration::ZERO)?;
        let (sender, answers) = mpsc::channel();
        let (sending, url, left) = (Arc::clone(client), url.to_owned(), self.left());
        // If no thread starts, the channel closes.
        let _ = thread::Builder::new().spawn(move || {
            sender
                .send(sending.once("POST", &url, Some(&body), left))
                .is_ok()
        });
        let error = loop {
            match answers.recv_timeout(POLL) {
                Ok(Ok(response)) => return Ok(response),
                Ok(Err(error)) => break error,
                Err(RecvTimeoutError::Disconnected) => break ureq::Error::ConnectionFailed,
                Err(RecvTimeoutError::Timeout) => {
                    self.pause(Duration::ZERO)
                        .inspect_err(|_| self.used.push(Usage::default()))?;
                }
            }
        };
        let origin = &client.origin;
        let is_unsent =
            matches!(&error, ureq::Error::Io(it) if it.kind() == ErrorKind::ConnectionRefused);
        // The model may have worked on it all the same, at a cost that nobody reported.
        self.used.extend((!is_unsent).then(Usage::default));
        let (cause, detail) = match error {
            ureq::Error::Timeout(_) => (
                FailureCause::Timeout,
                format!("{origin} did not answer in {} s.", self.timeout.as_secs()),
            ),
            error => (
                FailureCause::NotStarted,
                format!("No answer from {origin}: {error}."),
            ),
        };
        Err(self.fail(cause, &detail, "").into())
    }

    fn judge(&self, reply: Reply, raw: &str, context: Option<u64>) -> Result<String, RunError> {
        let is_cut = |tokens: &u64| trouble::is_cut(self.prompt, *tokens, context);
        if let Some(tokens) = reply.usage.input_tokens.filter(is_cut) {
            let detail = format!(
                "The server cut the prompt, reading only {tokens} tokens of its {} KiB; {SMALLER_PARTS}.",
                self.prompt.len() >> 10
            );
            return Err(self.give_up(FailureCause::TooLong, &detail));
        }
        let run = match reply.fault {
            _ if reply.text.len() > STDOUT_BYTES_MAX => {
                let detail = format!("The reply is over {} MiB.", STDOUT_BYTES_MAX >> 20);
                self.fail(FailureCause::TooLong, &detail, "")
            }
            Some(fault) => self.fail(FailureCause::NoAnswer, &self.excerpt(&fault), &reply.text),
            None if reply.text.trim().is_empty() => {
                let detail = format!("The server's reply holds no text.\n{}", self.excerpt(raw));
                self.fail(FailureCause::NoAnswer, &detail, "")
            }
            None => return Ok(self.server.without_key(&reply.text)),
        };
        Err(run.into())
    }

    fn left(&self) -> Duration {
        self.timeout.saturating_sub(self.began.elapsed())
    }

    fn pause(&self, wait: Duration) -> Result<(), RunError> {
        let began = Instant::now();
        while !self.stop.load(Ordering::Relaxed) {
            if began.elapsed() >= wait {
                return Ok(());
            }
            thread::sleep(POLL);
        }
        Err(RunError::Stopped)
    }

    /// It is masked first, since a cut could hide what a secret is.
    fn excerpt(&self, said: &str) -> String {
        let said = self.server.without_key(said);
        mask(said.trim()).chars().take(SAID_CHARS_MAX).collect()
    }

    fn fail(&self, cause: FailureCause, detail: &str, output: &str) -> FailedRun {
        FailedRun {
            cause,
            detail: self.server.without_key(detail.trim_end()),
            output: self.server.without_key(output),
            is_lasting: false,
        }
    }

    fn give_up(&self, cause: FailureCause, detail: &str) -> RunError {
        let mut run = self.fail(cause, detail, "");
        run.is_lasting = true;
        run.into()
    }
}
