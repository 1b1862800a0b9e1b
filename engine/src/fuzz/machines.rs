//! What other programs send: git, coding agents, servers and other stores.

use std::path::Path;

use docket_events::log::{LogError, Secrets, read_export, verify_export};
use docket_events::{Body, Event};
use docket_projections::{Commit, Escape, Review, Stored};
use serde_json::Value;

use crate::agents::intent::{self, Surroundings};
use crate::agents::protocol::ToolCall;
use crate::forge::wire;
use crate::gate::push;
use crate::git::paths::{normalise, path_bytes, path_text};
use crate::git::{
    CommitArgs, CommitObject, Config, GitCall, blame, merge, objects, raw_diff, rebase, tree,
};
use crate::history::{batch, decide::pull_request};
use crate::reason::decide::{calls, statement};
use crate::review::Reviewer;
use crate::review::reviewer::{apis::Api, clients, trouble};
use crate::setup::agents::{Agent, claude};
use crate::sharing::remote::git::{address, packed};
use crate::sharing::remote::postgres::rows::Rows;
use crate::shell::{Step, steps};

pub fn shell(_: &[u8], text: &str) {
    let deeper = |depth: u32, step: &Step| match step {
        Step::Open(_) => Some(depth + 1),
        Step::Close => depth.checked_sub(1),
        _ => Some(depth),
    };
    let home = Some("/home");
    assert_eq!(steps(text, home).iter().try_fold(0, deeper), Some(0));
    let alias = &|_: &Path, name: &str| (name == "ci").then(|| "commit -v".to_owned());
    let dir = Path::new("/top");
    intent::read(text, &Surroundings { dir, home, alias });
    let words = Vec::from_iter(text.split(' ').map(str::to_owned));
    let args = GitCall::split(&words).map_or(&words[..], |call| call.args);
    assert!(
        CommitArgs::parse(args)
            .paths
            .iter()
            .all(|it| args.contains(it))
    );
}

pub fn git(bytes: &[u8], text: &str) {
    assert_eq!(path_bytes(&path_text(bytes)), bytes);
    assert_eq!(normalise(&normalise(text)), normalise(text));
    if let Ok(diff) = raw_diff::take(&mut { bytes }) {
        assert!(2 * diff.entries.len() <= text.matches('\0').count());
    }
    let head = raw_diff::commit_and_diff(&[b"commit ", bytes].concat());
    assert!(head.is_none_or(|(_, diff)| diff.entries.is_empty() || bytes.ends_with(b"\0")));
    if let Ok(Some(object)) = objects::read_object(&mut { bytes }, 64) {
        assert_eq!(object.bytes.len() as u64, object.size.min(64));
    }
    let commit = CommitObject::parse_listed(text);
    assert!(
        commit
            .parents
            .iter()
            .all(|it| text.contains(&format!("\nparent {it}")))
    );
    assert!(tree::parse(bytes, 40).is_none_or(|items| 22 * items.len() <= bytes.len()));
    blame::parse(text);
    assert!(merge::parse(bytes).iter().all(|it| !it.tree.is_empty()));
    assert!(rebase::last_source(text).is_none_or(|name| !name.starts_with('-')));
    assert!(push::updates(text).count() <= text.lines().count());
    let fault = claude::fatal_fault(text, &["a".into()]);
    assert!(fault.is_none_or(|it| it.starts_with('a')));
    address::urls(text, "origin", "push");
    let _ = Reviewer::configured(&Config::parse(bytes), None);
    let parents = ["a", "b"];
    if let Some((earlier, chains)) = packed::parse(text, &parents) {
        assert_eq!(earlier.iter().count() + chains.len(), parents.len());
    }
}

/// A fuzzer cannot forge a hash, so each line is also read and folded without that check.
pub fn events(bytes: &[u8], text: &str) {
    let mut canonical = String::new();
    let read = read_export(bytes, |line| {
        canonical.extend([&line, "\n"]);
        Ok::<_, LogError>(())
    });
    if let Ok(head) = verify_export(bytes, |_| {}) {
        read.unwrap();
        assert_eq!(verify_export(canonical.as_bytes(), |_| {}).unwrap(), head);
    }
    let parse = |(at, line): (u64, &str)| Stored::parse(at, line.to_owned()).ok();
    let all = Vec::from_iter((1..).zip(text.lines()).filter_map(parse));
    for Stored { event, body, .. } in &all {
        if let Some((data, text)) = body.as_ref().map(|body| body.encode().unwrap()) {
            let [data, text] = [data, text].map(|part| part.to_string());
            assert_eq!(
                &Body::decode(&event.kind, event.version, &data, &text),
                body
            );
        }
        if let Ok(Some((line, _))) = Secrets::of(["J3: FAIL"]).erase_line(event.line()) {
            assert_eq!(Event::parse(line).unwrap().hash, event.hash);
        }
        Escape::fold(event.id, &all);
        if let Some(review) = Review::fold(event.id, &all) {
            let rows = Rows::of(&review, &Value::Null);
            let values = rows.findings.iter().flatten().chain(&rows.review);
            assert!(
                values
                    .filter_map(|it| it.1.as_str())
                    .all(|it| !it.contains('\0'))
            );
        }
    }
    for commit in all.iter().flat_map(Stored::commits) {
        Commit::fold(commit, &all);
    }
}

pub fn documents(bytes: &[u8], text: &str) {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let served = [Api::OpenAi, Api::Anthropic, Api::Ollama].map(|api| api.reply(&body));
    let printed = [
        clients::claude,
        clients::codex,
        clients::gemini,
        clients::pi,
    ];
    for reply in printed.iter().filter_map(|read| read(text)).chain(served) {
        // The log must be able to hold it.
        serde_json::to_string(&reply.usage).unwrap();
        assert!(reply.usage.input_tokens < Some(1 << 53));
    }
    trouble::of(400, text);
    wire::time(body.as_str());
    // That one would read whichever file the input names.
    if body.pointer("/tool_input/planFilePath").is_none() {
        let _ = ToolCall::parse(Agent::Claude, text);
    }
    for request in pull_request::parse(text).unwrap_or_default() {
        assert_eq!(request.thread.len(), request.text.thread.len());
    }
    let _ = (batch::lines::parse(bytes), statement::read_graph(text));
    if let Ok(payload) = calls::read_payload(text) {
        calls::read_payload(&serde_json::to_string(&payload).unwrap()).unwrap();
    }
}
