use std::process::{Command, Output};

use serde_json::Value;

/// A finished process. Its checks return it, so that they chain.
#[derive(Debug)]
pub struct Ran {
    what: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let what = format!(
            "{:?} {:?}",
            command.get_program(),
            command.get_args().collect::<Vec<_>>()
        );
        Self::from_output(what, command.output().unwrap())
    }

    pub fn from_output(what: String, output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(
            !stderr.contains("panicked at"),
            "{what} panicked:\n{stderr}"
        );
        Self {
            what,
            code: output.status.code(),
            stdout,
            stderr,
        }
    }

    /// An MCP tool's reply, so that the same checks serve.
    pub fn of_reply(tool: &str, is_error: bool, words: &str) -> Self {
        Self {
            what: tool.to_owned(),
            code: Some(is_error.into()),
            stdout: words.to_owned(),
            stderr: String::new(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.transcript());
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Checks that one of its streams has `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.has(words),
            "expected `{words}` from {}",
            self.transcript()
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(
            !self.has(words),
            "did not expect `{words}` from {}",
            self.transcript()
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in {}", self.transcript()))
    }

    pub fn rows(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    fn has(&self, words: &str) -> bool {
        self.stdout.contains(words) || self.stderr.contains(words)
    }

    fn transcript(&self) -> String {
        format!(
            "{}\n--- stdout\n{}--- stderr\n{}",
            self.what, self.stdout, self.stderr
        )
    }
}
