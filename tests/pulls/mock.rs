//! As much of GitHub's API as Docket uses, on loopback. Each page of a list holds two items.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::support::{Repo, column, text};

pub const TOKEN: &str = "open-sesame";
pub const ACTIONS: &str = "github-actions[bot]";
const PAGE: usize = 2;

pub struct Github {
    pub url: String,
    origin: Repo,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// The fields in which the pull request differs from an open one.
    pub pull: Value,
    pub reviews: Vec<Value>,
    pub inline: Vec<Value>,
    pub remarks: Vec<Value>,
    pub events: Vec<Value>,
    pub statuses: Vec<Value>,
    /// Each thread's first comment, and who resolved it.
    pub resolved: Vec<(u64, &'static str)>,
    pub is_read_only: bool,
    /// Each meets one request that has its words, in place of the answer.
    pub faults: Vec<(&'static str, Fault)>,
    /// `METHOD URL` of each request.
    pub requests: Vec<String>,
    unanswered: Vec<Request>,
    last_id: u64,
}

#[derive(Clone)]
pub enum Fault {
    Status(u16, Vec<(&'static str, String)>),
    Silence,
}

pub fn user(login: &str) -> Value {
    json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })
}

impl State {
    /// An id, and a time that is later than all before.
    pub fn next(&mut self) -> (u64, String) {
        self.last_id += 1;
        (
            self.last_id,
            format!(
                "2026-01-01T10:{:02}:{:02}Z",
                self.last_id / 60,
                self.last_id % 60
            ),
        )
    }
}

impl Github {
    pub fn start(origin: &Repo) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let github = Self {
            url: url.clone(),
            origin: origin.clone(),
            server,
            state: Arc::default(),
        };
        let (server, state, origin) = (github.server.clone(), github.state.clone(), origin.clone());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                serve(request, &mut state.lock().unwrap(), &origin, &url);
            }
        });
        github
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Submits a review of the head as it is now.
    pub fn review(&self, login: &str, verdict: &str) -> u64 {
        let (mut state, head) = (self.state(), self.origin.rev("refs/pull/1/head"));
        let (id, at) = state.next();
        state.reviews.push(json!({
            "id": id, "user": user(login), "state": verdict, "body": "", "commit_id": head, "submitted_at": at,
        }));
        id
    }

    /// Begins a thread on a line of `app.txt`, in a review of its own.
    pub fn comment(&self, login: &str, verdict: &str, line: u32, body: &str) -> u64 {
        let (review, mut state) = (self.review(login, verdict), self.state());
        let (id, at) = state.next();
        state.inline.push(json!({
            "id": id, "node_id": format!("PRRC_{id}"), "user": user(login), "body": body, "created_at": at,
            "pull_request_review_id": review, "path": "app.txt", "side": "RIGHT", "line": null,
            "original_line": line, "original_commit_id": self.origin.rev("refs/pull/1/head"),
        }));
        id
    }

    pub fn reply(&self, login: &str, to: u64, body: &str) {
        self.comment(login, "COMMENTED", 1, body);
        self.state().inline.last_mut().unwrap()["in_reply_to_id"] = json!(to);
    }

    pub fn dismiss(&self, review: u64) {
        let mut state = self.state();
        let held = state
            .reviews
            .iter_mut()
            .find(|it| it["id"] == review)
            .unwrap();
        let was = text(&std::mem::replace(&mut held["state"], json!("DISMISSED"))).to_lowercase();
        drop(state);
        self.event(
            "review_dismissed",
            "dismissed_review",
            json!({ "review_id": review, "state": was }),
        );
    }

    pub fn event(&self, kind: &str, key: &str, value: Value) {
        let mut state = self.state();
        let (id, at) = state.next();
        state
            .events
            .push(json!({ "id": id, "event": kind, "created_at": at, key: value }));
    }

    pub fn fail(&self, words: &'static str, times: usize, fault: Fault) {
        self.state().faults.extend(vec![(words, fault); times]);
    }

    pub fn statuses(&self) -> Vec<String> {
        column(&self.state().statuses, "state")
    }

    /// The one comment that the token has posted.
    pub fn own_comment(&self) -> String {
        let state = self.state();
        let own = column(
            state
                .remarks
                .iter()
                .filter(|it| it["user"]["login"] == ACTIONS),
            "body",
        );
        assert_eq!(own.len(), 1, "{own:?}");
        own[0].clone()
    }
}

impl Drop for Github {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut request: Request, state: &mut State, origin: &Repo, root: &str) {
    let (method, url) = (request.method().to_string(), request.url().to_owned());
    let line = format!("{method} {url}");
    state.requests.push(line.clone());
    let credential = request
        .headers()
        .iter()
        .find(|it| it.field.equiv("authorization"));
    let credential = credential
        .map(|it| it.value.to_string())
        .unwrap_or_default();
    let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let fault = state.faults.iter().position(|it| line.contains(it.0));
    let (mut headers, refusal) = (Vec::new(), |words: &str| json!({ "message": words }));
    let (status, mut body) = match fault.map(|at| state.faults.remove(at).1) {
        Some(Fault::Silence) => return state.unanswered.push(request),
        Some(Fault::Status(status, given)) => {
            headers = given;
            (status, refusal("Trouble"))
        }
        None if credential != format!("Bearer {TOKEN}") => {
            (401, refusal(&format!("Bad credentials: {credential}")))
        }
        None if path == "/api/graphql" => (200, graphql(state, &sent)),
        None if path == "/api/v3/user" || (state.is_read_only && method != "GET") => {
            (403, refusal("Resource not accessible by integration"))
        }
        None => match path
            .strip_prefix("/api/v3/repos/acme/app/")
            .and_then(|it| rest(state, origin, &method, it, sent))
        {
            Some(body) => (if method == "POST" { 201 } else { 200 }, body),
            None => (404, refusal("Not Found")),
        },
    };
    if let Some(all) = body.as_array() {
        let page = query
            .split('&')
            .find_map(|it| it.strip_prefix("page="))
            .map_or(1, |it| it.parse().unwrap());
        if all.len() > page * PAGE {
            let link = format!(
                "<{root}{path}?page=1>; rel=\"first\", <{root}{path}?page={}>; rel=\"next\"",
                page + 1
            );
            headers.push(("Link", link));
        }
        body = all
            .iter()
            .skip((page - 1) * PAGE)
            .take(PAGE)
            .cloned()
            .collect();
    }
    let mut response = Response::from_string(body.to_string()).with_status_code(status);
    for (name, value) in headers {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    let _ = request.respond(response);
}

fn rest(
    state: &mut State,
    origin: &Repo,
    method: &str,
    path: &str,
    mut sent: Value,
) -> Option<Value> {
    Some(match (method, &Vec::from_iter(path.split('/'))[..]) {
        ("GET", ["pulls", "1"]) => {
            let end = |name: &str, at: &str| json!({ "ref": name, "sha": origin.rev(at), "repo": { "id": 1 } });
            let mut pull = json!({
                "id": 77, "title": "Shout twice", "html_url": "https://forge.test/acme/app/pull/1", "body": null,
                "state": "open", "user": user("author"), "merged": false, "merge_commit_sha": "f".repeat(40),
                "head": end("topic", "refs/pull/1/head"), "base": end("main", "main"),
            });
            for (key, value) in state.pull.as_object().into_iter().flatten() {
                pull[key] = value.clone();
            }
            pull
        }
        ("GET", ["pulls", "1", "commits"]) => {
            let listed = origin
                .git(&[
                    "log",
                    "--reverse",
                    "--format=%H %ae",
                    "main..refs/pull/1/head",
                ])
                .ok();
            let commit = |(sha, email): (&str, &str)| {
                let (account, named) = (
                    user(email.split('@').next().unwrap()),
                    json!({ "email": email }),
                );
                json!({ "sha": sha, "author": account, "committer": account, "commit": { "author": named, "committer": named } })
            };
            listed
                .stdout
                .lines()
                .map(|it| commit(it.split_once(' ').unwrap()))
                .collect()
        }
        ("GET", ["pulls", "1", "reviews"]) => json!(state.reviews),
        ("GET", ["pulls", "1", "comments"]) => json!(state.inline),
        ("GET", ["issues", "1", "comments"]) => json!(state.remarks),
        ("GET", ["issues", "1", "events"]) => json!(state.events),
        ("GET", ["collaborators", login, "permission"]) => {
            json!({ "permission": if *login == "visitor" { "read" } else { "write" }, "user": user(login) })
        }
        ("POST", ["issues", "1", "comments"]) => {
            (sent["id"], sent["user"]) = (json!(state.next().0), user(ACTIONS));
            state.remarks.push(sent.clone());
            sent
        }
        ("PATCH", ["issues", "comments", id]) => {
            let held = state
                .remarks
                .iter_mut()
                .find(|it| it["id"].as_u64() == id.parse().ok())?;
            held["body"] = sent["body"].take();
            held.clone()
        }
        ("POST", ["statuses", sha]) => {
            assert!(sent["context"] == "docket" && text(&sent["description"]).len() <= 140);
            (sent["sha"], sent["creator"]) = (json!(sha), user(ACTIONS));
            state.statuses.push(sent.clone());
            sent
        }
        _ => return None,
    })
}

fn graphql(state: &State, sent: &Value) -> Value {
    if text(&sent["query"]).contains("viewer") {
        return json!({ "data": { "viewer": { "login": ACTIONS } } });
    }
    let thread = |first: &Value| {
        let by = state
            .resolved
            .iter()
            .find(|it| first["id"] == it.0)
            .map(|it| json!({ "login": it.1 }));
        json!({ "isResolved": by.is_some(), "resolvedBy": by, "comments": { "nodes": [{ "id": first["node_id"] }] } })
    };
    let all = Vec::from_iter(
        state
            .inline
            .iter()
            .filter(|it| it["in_reply_to_id"].is_null())
            .map(thread),
    );
    let start = sent["variables"]["after"]
        .as_str()
        .map_or(0, |it| it.parse().unwrap());
    let threads = json!({
        "nodes": Vec::from_iter(all.iter().skip(start).take(PAGE)),
        "pageInfo": { "hasNextPage": all.len() > start + PAGE, "endCursor": (start + PAGE).to_string() },
    });
    json!({ "data": { "repository": { "pullRequest": { "reviewThreads": threads } } } })
}
