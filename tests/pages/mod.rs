//! The pages of `docket serve` and `docket report`.

mod browser;
mod content;
mod figures;
mod server;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use crate::support::{DOCKET, Ran, Repo, column};

const HOSTILE: &str = "</noscript><script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\"> \u{1b}[2J\u{202e}";

/// A running `docket serve`.
struct Served {
    child: Child,
    url: String,
    host: String,
    /// The secret, between slashes.
    root: String,
}

impl Served {
    fn start(repo: &Repo, args: &[&str]) -> Self {
        let mut child = repo
            .command(DOCKET)
            .arg("serve")
            .args(args)
            .spawn()
            .unwrap();
        let url = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let (host, secret) = url
            .strip_prefix("http://")
            .unwrap()
            .split_once('/')
            .unwrap();
        Self {
            child,
            host: host.to_owned(),
            root: format!("/{secret}"),
            url,
        }
    }

    /// The status is the exit code, the body standard output, and the headers standard error.
    fn send(&self, line: &str, headers: &str, body: &str) -> Ran {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let length = body.len();
        write!(stream, "{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let mut ran = Ran::of_reply(line, false, body);
        (ran.code, ran.stderr) = (head[9..12].parse().ok(), head.to_owned());
        ran
    }

    fn ask(&self, method: &str, address: &str, body: &str) -> Ran {
        self.send(
            &format!("{method} {}{address}", self.root),
            &format!("Host: {}\r\n", self.host),
            body,
        )
    }

    #[track_caller]
    fn page(&self, address: &str) -> Ran {
        self.ask("GET", address, "").exits(200)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

fn sample(events: &str) -> Repo {
    let repo = Repo::plain().folder("demo");
    repo.docket(&["demo", ".", "--events", events]).ok();
    repo
}

fn report(repo: &Repo, args: &[&str]) -> Ran {
    repo.docket(&[&["report", "-o", "-"], args].concat()).ok()
}

/// Forty lines, each of which says which it is.
fn numbered(word: &str) -> String {
    (1..=40)
        .map(|number| format!("{word}_{number}_\n"))
        .collect()
}

/// Commits `a.py` with a dispute at its line 20, and returns the finding's id.
fn dispute(repo: &Repo, content: &str, finding: &str, reason: &str) -> String {
    repo.reviewer_says(&format!("J3: FAIL - a.py:20 {finding}\nFLAGS (1)"));
    repo.stage("a.py", content);
    repo.try_commit(&[finding]).exits(1);
    repo.try_commit(&[finding, &format!("Review-Response: J3 disputed - {reason}")])
        .ok();
    column(&repo.rows(&["findings", "-n", "1"]), "id").remove(0)
}
