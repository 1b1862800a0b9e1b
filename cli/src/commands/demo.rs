use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use docket_engine::internal::sample::{EVENTS_MAX, SECRET, add_sample_history};
use docket_engine::internal::{Git, Repo, Store, short_id};
use docket_engine::{Docket, Error, Filter, Result};
use serde_json::json;

use crate::context::{Context, Exit};
use crate::render::count;
use crate::say;
use crate::ui::{Text, bold, dim, id};

const UPLOAD: &str = "def upload(send, data):\n    return any(send(data) for _ in range(3))\n";
const SLOW_TEST: &str = "def test_waits_between_tries():\n    assert upload(slow_server, b\"x\")\n";
/// A redaction reads the whole log twice and builds the views again, so a longer history has none.
const REDACTED_EVENTS_MAX: u64 = 10_000;
const UNPREDICTABLE: &str = "./sample-codemod && git commit -am 'Sample: move the jobs'";
/// What the sample's agent asks to run. With no hooks yet, the last is paused once and then let through.
const AGENT_LINES: [&str; 3] = [
    "git commit --no-verify -am 'Sample: move the jobs'",
    UNPREDICTABLE,
    UNPREDICTABLE,
];

/// Try Docket in a scratch repository, with real commits through the real hooks
#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder for it; a temporary one if none is given
    #[arg(id = "folder", value_name = "DIR")]
    folder: Option<PathBuf>,

    /// Also invent about N events of history, all labelled as samples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=EVENTS_MAX))]
    events: Option<u64>,
}

/// The scratch repository, cut off from the user's own git settings.
struct Demo<'a> {
    git: Git,
    binary: PathBuf,
    context: &'a Context,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let demo = Demo {
        git: Git::at(scratch_folder(args.folder)?).isolated(),
        binary: env::current_exe().map_err(Error::caused_by)?,
        context,
    };
    demo.quietly("git", &["init", "-q", "-b", "main", "--object-format=sha1"])?;
    // These outrank the user's global settings when they go on to play here.
    let settings = [
        ("user.name", "Demo"),
        ("user.email", "demo@example.com"),
        ("commit.gpgsign", "false"),
        ("docket.reviewer", "builtin"),
    ];
    for (key, value) in settings {
        demo.quietly("git", &["config", key, value])?;
    }
    let sampled = args
        .events
        .filter(|events| *events > 0)
        .map(|events| demo.add_samples(events))
        .transpose()?;
    demo.play()?;
    if sampled.is_some() {
        // Git's own gc would have written one by now, and a long history is slow without it.
        demo.quietly("git", &["commit-graph", "write", "--reachable"])?;
    }
    let dir = demo.git.dir().to_string_lossy();
    Ok(context.result(
        &json!({ "dir": dir, "sample_events": sampled.unwrap_or(0) }),
        |text| {
            say!(text);
            if let Some(events) = sampled {
                text.say(format!(
                    "The statistics include {} of invented sample history.",
                    count(events, "event")
                ));
            }
            say!(text, "The repository is yours to play in: ", id(&dir));
            text.say("To see its record in a browser, run `docket serve` there.");
            text.say("To gate one of your own, run `docket init` in it.");
        },
    ))
}

fn scratch_folder(wanted: Option<PathBuf>) -> Result<PathBuf> {
    let Some(dir) = wanted else {
        let made = tempfile::Builder::new().prefix("docket-demo-").tempdir();
        return made
            .map(tempfile::TempDir::keep)
            .map_err(|error| Error::file(&env::temp_dir(), error));
    };
    let entries = fs::create_dir_all(&dir).and_then(|()| fs::read_dir(&dir));
    if entries
        .map_err(|error| Error::file(&dir, error))?
        .next()
        .is_some()
    {
        return Err(Error::file(&dir, "it is not empty")
            .with_hint("name a new folder, or none for a temporary one"));
    }
    dir.canonicalize().map_err(|error| Error::file(&dir, error))
}

impl Demo<'_> {
    fn play(&self) -> Result<()> {
        self.narrate(
            "Docket puts its hooks in a scratch repository. The reviewer is the built-in one.",
        );
        self.show("docket", &["init"], Exit::Done)?;
        self.narrate("A commit with nothing to flag just lands.");
        self.stage("upload.py", UPLOAD)?;
        self.show("git", &["commit", "-m", "Add the uploader"], Exit::Done)?;

        self.reason()?;

        self.narrate("This one leaves a debugger statement behind.");
        let message = "Test that failed uploads are retried";
        self.stage("test_upload.py", &format!("{SLOW_TEST}    breakpoint()\n"))?;
        self.show("git", &["commit", "-m", message], Exit::Failed)?;
        self.narrate("The author fixes that, but switches the test off.");
        self.stage(
            "test_upload.py",
            &format!("import pytest\n\n\n@pytest.mark.skip\n{SLOW_TEST}"),
        )?;
        self.show("git", &["commit", "-m", message], Exit::Failed)?;
        self.narrate(
            "This time the author answers the finding, and the answer lands with the commit.",
        );
        let response = "Review-Response: J3 accepted - it needs a fake clock, which comes next";
        self.show(
            "git",
            &["commit", "-m", message, "-m", response],
            Exit::Done,
        )?;

        self.narrate("Anyone can now ask why it landed, and what became of the findings.");
        self.show("docket", &["why"], Exit::Done)?;
        self.escape()?;
        self.narrate("The statistics count what review caught, and what got through.");
        self.show("docket", &["stats"], Exit::Done)
    }

    fn escape(&self) -> Result<()> {
        let (dir, mut latest) = (self.git.dir(), Filter::default());
        latest.limit = Some(1);
        let promise = Docket::open_store(dir.join(".git/docket"), dir)
            .findings(&latest)?
            .pop();
        let promise = promise.ok_or_else(|| Error::bug("the demo raised no finding"))?;
        self.narrate(
            "The clock never came, and the defect reaches production. Someone records it.",
        );
        let (id, what) = (
            short_id(promise.id),
            "Retries do not wait, so one outage fails them all",
        );
        let args = ["escape", "test_upload.py:4", "--finding", &id, "-m", what];
        self.show("docket", &args, Exit::Done)
    }

    fn reason(&self) -> Result<()> {
        for line in [
            "add 'A failed upload is safe to retry' --id retry --alpha 9 --beta 1",
            "add 'The server ignores a chunk that it already has' --id dedup --alpha 8 --beta 1",
            "add 'A second try stores the file twice' --id twice --alpha 1 --beta 5",
            "link retry DERIVED_FROM dedup",
            "link retry CONTRADICTS twice",
        ] {
            let words = shlex::split(&format!("belief {line}")).unwrap_or_default();
            self.quietly("docket", &Vec::from_iter(words.iter().map(String::as_str)))?;
        }
        self.narrate("Before the next change, the author asks what the project has learned.");
        self.show("docket", &["reason", "may we retry an upload"], Exit::Done)
    }

    fn add_samples(&self, events: u64) -> Result<u64> {
        let repo = Repo::discover(self.git.clone())?;
        let mut store = Store::at(repo.common_dir.join("docket"));
        store.progress = self.context.progress.clone();
        add_sample_history(&repo, &store, events)?;
        for line in AGENT_LINES {
            let call = json!({
                "session_id": "sample-run", "cwd": self.git.dir(), "hook_event_name": "PreToolUse",
                "tool_name": "Bash", "tool_input": { "command": line },
            });
            let mut hook = self.fed(&["hook", "agent", "claude"], &call.to_string())?;
            hook.env("DOCKET_AGENT", "sample-agent-a");
            run_quietly("docket", hook)?;
        }
        if events <= REDACTED_EVENTS_MAX {
            let reason = "sample reason: a commit quoted the staging login";
            run_quietly("docket", self.fed(&["redact", "-m", reason], SECRET)?)?;
        }
        Ok(store.log.head()?.events)
    }

    /// A `docket` command with `input` on its standard input.
    fn fed(&self, args: &[&str], input: &str) -> Result<Command> {
        let file = tempfile::tempfile().and_then(|mut file| {
            file.write_all(input.as_bytes())?;
            file.rewind().map(|()| file)
        });
        let mut command = self.command("docket", args);
        command.stdin(file.map_err(|error| Error::file(&env::temp_dir(), error))?);
        Ok(command)
    }

    fn stage(&self, name: &str, content: &str) -> Result<()> {
        fs::write(self.git.dir().join(name), content)
            .map_err(|error| Error::file(Path::new(name), error))?;
        self.quietly("git", &["add", name])
    }

    fn narrate(&self, words: &str) {
        self.print(|text| {
            say!(text);
            say!(text, dim(format!("# {words}")));
        });
    }

    /// Prints a command and runs it in the open. It must end as `expected`.
    fn show(&self, program: &str, args: &[&str], expected: Exit) -> Result<()> {
        self.print(|text| {
            say!(
                text,
                bold(format!(
                    "$ {program} {}",
                    shlex::try_join(args.iter().copied()).unwrap_or_default()
                ))
            )
        });
        let mut command = self.command(program, args);
        if self.context.json {
            command.stdout(Stdio::null()).stderr(Stdio::null());
        } else {
            // A refusal is part of the show, so it goes where the rest does.
            command.stderr(std::io::stdout());
        }
        let status = command
            .status()
            .map_err(|error| Error::caused_by(error).at(format!("cannot run {program}")))?;
        if Exit::done_if(status.success()) == expected || self.context.out.flow().is_break() {
            return Ok(());
        }
        Err(Error::input(format!(
            "the demo went astray at `{program} {}`",
            args.join(" ")
        ))
        .with_hint("run `docket doctor` in its folder"))
    }

    fn quietly(&self, program: &str, args: &[&str]) -> Result<()> {
        run_quietly(program, self.command(program, args))
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = self.git.program(if program == "docket" {
            &self.binary
        } else {
            Path::new(program)
        });
        command.args(args);
        command
    }

    fn print(&self, write: impl FnOnce(&mut Text)) {
        if !self.context.json {
            self.context.out.text(&Text::of(write));
            self.context.out.flush();
        }
    }
}

fn run_quietly(program: &str, mut command: Command) -> Result<()> {
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(Error::input(String::from_utf8_lossy(&output.stderr))),
        Err(error) => Err(Error::caused_by(error)
            .at(format!("cannot run {program}"))
            .with_hint("install git 2.39 or later")),
    }
}
