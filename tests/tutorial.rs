//! The manual's transcripts, typed in as a reader would type them.
//!
//! In a `console` block, a line that begins with `$ ` is a command, and what follows is its
//! output. The tutorial starts from nothing, and every other page starts where the tutorial ends.
//! `DOCKET_UPDATE_DOCS=1` writes the real output into the pages.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use regex::{Captures, Regex};

use crate::manual::{pages, project};
use crate::support::Repo;

const BLOCK_OPENING: &str = "```console\n";
/// How the pages spell the reader's home directory.
const HOME: &str = "/home/you";

/// A hash or the id of a commit or an event, whole or shortened.
static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{7,}\b").unwrap());
static TIME_OR_DURATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\d \d\d:\d\d|\b[\d.]+ ?m?s\b").unwrap());

/// One command of the page, and the output shown under it.
#[derive(Default)]
struct Step {
    command: String,
    output: String,
}

fn steps(block: &str) -> Vec<Step> {
    let mut steps = Vec::<Step>::new();
    let mut lines = block.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let Some(command) = line.strip_prefix("$ ") else {
            steps.last_mut().unwrap().output += line;
            continue;
        };
        let mut command = command.to_owned();
        if command.contains("<<'EOF'") {
            while !command.ends_with("\nEOF\n") {
                command += lines.next().unwrap();
            }
        }
        steps.push(Step {
            command,
            ..Step::default()
        });
    }
    steps
}

/// The reader's terminal.
#[derive(Clone)]
struct Terminal {
    home: Repo,
    /// For each id in the pages, the one that was printed in its place in this run.
    real_ids: HashMap<String, String>,
}

impl Terminal {
    fn open() -> Self {
        let home = Repo::plain().folder("home");
        home.write("resume", "");
        Self {
            home,
            real_ids: HashMap::new(),
        }
    }

    /// Checks or updates every transcript of a page, and returns how many commands it ran.
    fn follow(&mut self, path: &Path) -> usize {
        let page = fs::read_to_string(path).unwrap();
        let is_updating = env::var_os("DOCKET_UPDATE_DOCS").is_some();
        let mut pieces = page.split(BLOCK_OPENING);
        let mut updated = pieces.next().unwrap().to_owned();
        let mut commands_run = 0;
        for piece in pieces {
            let (block, prose) = piece.split_once("```").unwrap();
            updated += BLOCK_OPENING;
            for shown in steps(block) {
                let real = self.run(&shown);
                let expected = self.with_real_ids(&shown.output);
                assert!(
                    is_updating || without_times(&expected) == without_times(&real.output),
                    "$ {}--- {} shows\n{expected}--- but it printed\n{}",
                    real.command,
                    path.display(),
                    real.output
                );
                updated += &format!("$ {}{}", real.command, real.output);
                commands_run += 1;
            }
            updated += &format!("```{prose}");
        }
        if is_updating && updated != page {
            fs::write(path, updated).unwrap();
        }
        commands_run
    }

    /// Runs a step in a new shell, which takes over the folder and the `$?` of the one before.
    fn run(&mut self, shown: &Step) -> Step {
        let command = self.with_real_ids(&shown.command);
        let script = format!(
            "set +e; exec 2>&1; . ~/resume\n{command}echo \"cd '$PWD'; (exit $?)\" > ~/resume"
        );
        let output = self.home.sh(&script).ok().stdout;
        let output = output.replace(self.home.dir.to_str().unwrap(), HOME);
        for (shown, real) in ID.find_iter(&shown.output).zip(ID.find_iter(&output)) {
            self.real_ids
                .entry(shown.as_str().to_owned())
                .or_insert_with(|| real.as_str().to_owned());
        }
        Step { command, output }
    }

    fn with_real_ids(&self, text: &str) -> String {
        let real = |id: &Captures| {
            self.real_ids
                .get(&id[0])
                .map_or_else(|| id[0].to_owned(), String::clone)
        };
        ID.replace_all(text, real).into_owned()
    }
}

fn without_times(text: &str) -> String {
    TIME_OR_DURATION.replace_all(text, "<time>").into_owned()
}

#[test]
fn every_transcript_shows_what_its_commands_print() {
    let (tutorial, mut terminal) = (project("docs/tutorial.md"), Terminal::open());
    let ran = terminal.follow(&tutorial);
    assert!(ran > 25, "only {ran} commands were found in the tutorial");

    let outside = terminal.home.folder("saved");
    outside.sh("cp -Rp ../home .").ok();
    let mut ran = 0;
    for page in pages().iter().filter(|page| **page != tutorial) {
        outside.sh("rm -rf ../home; cp -Rp home ..").ok();
        ran += terminal.clone().follow(page);
    }
    assert!(
        ran > 10,
        "only {ran} commands were found in the other pages"
    );
}
