//! The README, the docs and the examples, run as a reader would run them.

use std::fs;
use std::path::{Path, PathBuf};

use docket_engine::events::{Actor, Status};
use docket_engine::{Docket, Filter};

use crate::support::{Ran, Repo, column, text};

#[path = "../engine/examples/record_a_review.rs"]
mod rust_example;

/// Blocks that other tests run: `.ci/run` the first, and the hub, hook and recovery tests the rest.
const RUN_ELSEWHERE: [&str; 5] = [
    "cargo ",
    "postgres://",
    "#!/bin/sh",
    "docket-install",
    "$store",
];
/// Exit 1 is an answer, as from a refused commit or a failed audit. Anything else ends the block.
const PRELUDE: &str = r#"PATH=$HOME/bin:$PATH
docket() { command docket "$@" || [ $? = 1 ]; }
git() { command git "$@" || [ "$1" = commit ]; }
"#;

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([project("README.md")])
        .collect()
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    let (page, opening) = (
        fs::read_to_string(page).unwrap(),
        format!("```{language}\n"),
    );
    page.split(&opening)
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0.to_owned())
        .collect()
}

/// A repository with all that the pages take for granted, and stand-ins for the models' clients.
fn readers_repository() -> Repo {
    let repo = Repo::gated();
    let home = repo.folder("home");
    for client in ["claude", "codex", "my-model-client"] {
        home.script(
            format!("bin/{client}"),
            "printf 'J1-J7: PASS\\nJ3: FAIL - no test reaches the third try\\n'",
        );
    }
    home.script(
        "bin/aelf",
        &format!(
            "cat '{}'",
            project("engine/tests/data/aelf-payload-current.json").display()
        ),
    );
    repo.sh(
        "echo 4 > a.txt; git add .; git commit -qm 'Release 1.4'; git tag v1.4; echo 5 > a.txt; git commit -qam 'Release 1.5'; git tag v1.5
        for remote in origin upstream; do git init -q --bare ../$remote.git; git remote add $remote ../$remote.git; done; git push -q origin main
        mkdir -p ~/.ssh ~/.config/git; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
        echo \"$(git config user.email) $(cat ~/.ssh/id_ed25519.pub)\" > ~/.config/git/allowed_signers
        echo CLEAN | tee review.txt answer.txt > PLAN.md; echo 'Release 1.5' > secret.txt; docket export > docket.jsonl
        echo retry > a.txt; git add a.txt",
    )
    .ok();
    repo
}

/// The ids in the pages are made up, so each stands for a real one of its kind.
fn with_real_ids(repo: &Repo, line: &str) -> String {
    let first = |args: &[&str], field: &str| column(&repo.rows(args), field).remove(0);
    let real = |made_up: &str| match made_up {
        "3f2a91c07d1e" => repo.head(),
        "1e1ca927" => first(&["updates", "--direction=+1"], "id"),
        "eed41e5b" => first(&["updates", "--direction=-1"], "id"),
        "7c1e02ab" => text(&repo.json(&["reason", "--seed-id", "twice", "why"])["id"]).to_owned(),
        _ => first(&["log"], "origin"),
    };
    let made_up = ["3f2a91c07d1e", "1e1ca927", "eed41e5b", "7c1e02ab", "ORIGIN"];
    made_up
        .into_iter()
        .filter(|id| line.contains(id))
        .fold(line.to_owned(), |line, id| line.replace(id, &real(id)))
}

#[test]
fn every_shell_example_runs() {
    let mut ran = 0;
    for page in pages() {
        let repo = readers_repository();
        for block in blocks(&page, "sh")
            .iter()
            .filter(|block| !RUN_ELSEWHERE.iter().any(|mark| block.contains(mark)))
        {
            let block = with_real_ids(&repo, block).replace("git rev-list --reverse refs/docket/", "git fetch -q origin 'refs/docket/*:refs/docket/*'; git rev-list --reverse refs/docket/");
            repo.sh(&format!("{PRELUDE}{block}"))
                .ok()
                .never_says("error: ")
                .never_says("fatal: ");
            ran += 1;
        }
    }
    assert!(ran > 20, "only {ran} blocks were found");
}

#[test]
fn the_readme_shows_what_a_refusal_prints() {
    let repo = readers_repository();
    let shown = blocks(&project("README.md"), "text").remove(0);
    repo.sh(&format!(
        "{PRELUDE}docket init --reviewer claude; git commit -m 'Retry uploads that fail'"
    ))
    .says(&shown);
}

#[test]
fn the_documented_files_are_accepted() {
    let repo = readers_repository();
    repo.docket_fed(
        &["record", "batch", "-"],
        &blocks(&project("docs/record.md"), "json")[0],
    )
    .ok()
    .says("1 review and 1 disposition");
    repo.commit(
        ".docket.toml",
        &blocks(&project("docs/gate.md"), "toml")[0],
        "Ask our own questions",
    );
    repo.reviewer_says("J1, J2: PASS");
    repo.commit("b.txt", "b\n", "Add b");
    assert!(repo.prompts()[0].contains("J2. Can the migration be undone?"));
}

#[test]
fn the_documented_pre_push_hook_stops_an_ungated_commit() {
    let repo = readers_repository();
    repo.script(
        ".git/hooks/pre-push",
        &blocks(&project("docs/audit.md"), "sh")[0],
    );
    repo.sh("git commit -qm Gated; git push -q origin main:topic; git push -q origin :topic")
        .ok();
    repo.sh("git commit -qn --allow-empty -m Ungated; git push -q origin main")
        .exits(1)
        .says("ungated")
        .never_says("Release");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = rest.split_once(')').unwrap().0;
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.parent().unwrap().join(file)
            };
            assert!(
                link.starts_with("https:") || target.exists(),
                "{link} in {}",
                page.display()
            );
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace([',', '`'], "")
                    .replace(' ', "-")
            };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                anchor.is_empty() || has_heading(),
                "{link} in {}",
                page.display()
            );
        }
    }
}

#[test]
fn help_completions_and_man_pages_cover_every_command() {
    let repo = Repo::plain();
    let (help, completions) = (
        repo.docket(&["--help"]).ok().says("Ask the record:").stdout,
        repo.docket(&["completions", "bash"]).ok().stdout,
    );
    repo.docket(&["man", "pages"]).ok();
    let listed = help
        .split_once("Options:")
        .unwrap()
        .0
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split_once(' '));
    for (command, about) in listed {
        assert!(
            !about.trim().is_empty() && completions.contains(&format!("docket,{command})")),
            "{command}"
        );
        assert!(
            repo.read(format!("pages/docket-{command}.1"))
                .contains("json"),
            "{command}"
        );
    }
    assert!(
        completions.contains("--as-of") && repo.docket(&["man"]).ok().stdout.contains(".TH docket")
    );
}

#[test]
#[ignore = "the next test runs it, in a repository"]
fn run_the_rust_example() {
    rust_example::main().unwrap();
}

#[test]
fn both_examples_record_answer_and_ask_why() {
    let examples = [
        "examples/record-a-review.sh",
        "engine/examples/record_a_review.rs",
    ];
    for example in examples {
        assert!(
            fs::read_to_string(project(example))
                .unwrap()
                .lines()
                .count()
                < 30
        );
        let repo = Repo::plain();
        repo.commit("a.txt", "a\n", "Add a");
        let ran = match example.ends_with(".sh") {
            true => repo.sh(&format!("sh '{}'", project(example).display())),
            false => Ran::of(repo.command(std::env::current_exe().unwrap()).args([
                "--ignored",
                "--nocapture",
                "run_the_rust_example",
            ])),
        };
        ran.ok()
            .says("reviewed")
            .says("accepted")
            .says("no test covers the retry");
        repo.docket(&["audit", "HEAD"]).ok();
    }
}

#[test]
fn the_facade_lists_and_follows_the_log() {
    let repo = crate::record::eventful();
    let docket =
        Docket::open_store(repo.store(), &repo.dir).acting_as(Actor::new("library@example.com"));
    let mut filter = Filter::default();
    filter.statuses = vec![Status::Fixed];
    let fixed = docket.findings(&filter).unwrap();
    assert_eq!(
        serde_json::json!(fixed),
        serde_json::json!(repo.rows(&["findings", "--status", "fixed"]))
    );
    assert_eq!(docket.ledger(&Filter::default()).unwrap().len(), 3);
    let mut followed = Vec::new();
    while let page @ [_, ..] = &docket.events_after(followed.len() as u64, 4).unwrap()[..] {
        followed.extend(page.iter().map(|event| format!("{}\n", event.line())));
    }
    assert_eq!(followed.concat(), repo.docket(&["export"]).ok().stdout);
    assert!(docket.events_after(u64::MAX, 4).unwrap().is_empty());
}
