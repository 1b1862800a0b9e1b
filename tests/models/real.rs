//! A real model behind llama.cpp's server. It is too small to review, and tests only the plumbing.

use std::env;
use std::net::TcpListener;
use std::process::{Child, Stdio};

use super::review;
use crate::support::{Ran, Repo, items, text, wait_until};

struct Served(Child);

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs llama.cpp and a model; run .ci/model"]
fn a_commit_is_gated_and_its_usage_is_the_servers() {
    let [program, model] =
        ["DOCKET_TEST_LLAMA", "DOCKET_TEST_MODEL"].map(|name| env::var(name).expect(name));
    let repo = Repo::plain();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let mut server = repo.command(program);
    server.args([
        "--model",
        &model,
        "--host",
        "127.0.0.1",
        "--port",
        &port.to_string(),
    ]);
    // Its metrics leave out cached tokens, and a second thread would only spin on a busy machine.
    let options = "--ctx-size 4096 --parallel 1 --threads 1 --metrics --no-cache-prompt --seed 1";
    let server = server
        .args(options.split(' '))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let _served = Served(server.spawn().unwrap());
    let url = format!("http://127.0.0.1:{port}");
    let metrics = || {
        Ran::of(
            repo.command("curl")
                .args(["-fsS", &format!("{url}/metrics")]),
        )
    };
    wait_until("the model is loaded", || metrics().code == Some(0));
    let counted = || {
        let metrics = metrics().ok().stdout;
        ["prompt_tokens_total", "tokens_predicted_total"].map(|name| {
            let lead = format!("llamacpp:{name} ");
            let count = metrics.lines().find_map(|line| line.strip_prefix(&lead));
            count.unwrap().parse::<u64>().unwrap()
        })
    };

    let repo = (repo.with("OPENAI_BASE_URL", format!("{url}/v1"))).with("ANTHROPIC_BASE_URL", &url);
    let question =
        "[[question]]\nid = \"J1\"\ntext = \"Does the message say what the diff does?\"\n";
    repo.commit(".docket.toml", question, "Ask one question");
    repo.docket(&["init", "--reviewer", "openai:smol"]).ok();
    repo.git(&["config", "docket.maxTokens", "150"]).ok();
    repo.stage(
        "greet.py",
        "def greet(name):\n    return 'Hello, ' + name\n",
    );
    let ran = repo.try_commit(&["Add a greeting"]);
    let gated = review(&repo);
    println!("{gated:#}");
    // So small a model may ramble up to the limit. If it ends, the schema has made it answer.
    let failures = items(&gated["failures"]);
    assert!(
        failures
            .iter()
            .all(|it| text(&it["detail"]).contains("cut off"))
    );
    assert!(gated["answers"]["J1"].is_string() || failures.len() == 2);
    assert_eq!(ran.code == Some(0), text(&gated["outcome"]) == "clean");
    let used = &gated["usage"];
    assert_eq!([&used["input_tokens"], &used["output_tokens"]], counted());

    // The same server speaks Anthropic's API.
    repo.git(&["config", "docket.maxTokens", "5"]).ok();
    repo.git(&["config", "docket.reviewer", "anthropic:smol"])
        .ok();
    repo.stage("greet.py", "print('Hello')\n");
    repo.try_commit(&["Greet everyone"])
        .exits(1)
        .says("cut off");
    let total = &repo.json(&["stats"])["usage"];
    assert_eq!([&total["input_tokens"], &total["output_tokens"]], counted());

    repo.stage("long.py", "total = price * count\n".repeat(1000));
    for reviewer in ["openai:smol", "anthropic:smol"] {
        repo.git(&["config", "docket.reviewer", reviewer]).ok();
        repo.try_commit(&[reviewer])
            .exits(1)
            .says("too long for the model");
    }
}
