//! The pages: each one served from the large store, and a saved file opened in Chromium.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::measure::{once, row, side_by_side};
use crate::stores::{Repo, Stores};

const ROUNDS: usize = 7;

pub fn pages(stores: &Stores) {
    let large = stores.large();
    let mut server = large
        .docket(&["serve"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let url = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    for (work, addresses) in addresses(&large) {
        for (when, at) in [("", ""), (", as of 80 days ago", "&at=80+days+ago")] {
            let slowest = addresses
                .iter()
                .map(|it| median_ms(&url, &format!("{it}{at}")))
                .fold(0.0, f64::max);
            println!(
                "| Serving {work}{when}, {} | {slowest:.1} ms | | | 300 ms |",
                large.name
            );
        }
    }
    server.kill().unwrap();
    let peak_mb = server.wait4().unwrap().rusage.maxrss as f64 / 1e6;
    println!("| The server, through all of those | | {peak_mb:.0} MB | | 150 MB |");

    let file = stores.fresh("report").dir.join("report.html");
    let written = once(large.docket(&["report", "HEAD~5000..HEAD", "-o", file.to_str().unwrap()]));
    let size = format!(
        "The file has {:.0} MB",
        file.metadata().unwrap().len() as f64 / 1e6
    );
    row(
        &format!("`report` of 5,000 commits, {}", large.name),
        written,
        &size,
        "",
    );
    if Command::new("chromium").arg("--version").output().is_err() {
        return;
    }
    let open = |url: String| {
        let mut chromium = Command::new("chromium");
        chromium.args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--user-data-dir=profile",
            "--screenshot",
            &url,
        ]);
        chromium.current_dir(file.parent().unwrap());
        chromium
    };
    let samples = side_by_side(
        5,
        &[&|| open("about:blank".to_owned()), &|| {
            open(format!("file://{}#inbox", file.display()))
        }],
    );
    let blank = format!("{:.1} s for a blank page", samples[0].ms / 1000.0);
    row(
        "Starting Chromium, opening that file and drawing its inbox",
        samples[1],
        &blank,
        "2 s",
    );
}

/// Each kind of page. Where there are several addresses, the slowest is given.
fn addresses(repo: &Repo) -> Vec<(&'static str, Vec<String>)> {
    let old = ["--until", "90 days ago", "-n", "1"];
    let finding = repo.json(&[&["findings", "--status", "disputed"], &old[..]].concat());
    let update = repo.json(&[&["updates"], &old[..]].concat());
    let [commit, finding, call, belief] = [
        &finding["commit"],
        &finding["id"],
        &update["call"],
        &update["belief_id"],
    ]
    .map(|it| it.as_str().unwrap());
    let dimensions = "question reviewer author agent path day week month severity rule".split(' ');
    [
        ("the overview", "overview?".to_owned()),
        ("the inbox", "inbox? inbox?needs=ruling&severity=high".to_owned()),
        ("a commit, a finding or a replay", format!("commit?id={commit} finding?id={finding} replay?id={commit} replay?id={finding}")),
        ("the statistics", Vec::from_iter(dimensions.map(|by| format!("statistics?by={by}"))).join(" ")),
        ("a list", "commits? findings? findings?counts=rated&status=disputed&question=J3 reviews?counts=review&question=J3 escapes?".to_owned()),
        ("a search", format!("search?q=failed+write search?q=nowhere search?q={}", &commit[..8])),
        ("reason calls and beliefs", format!("calls? call?id={call} belief?id={belief}")),
    ]
    .map(|(work, addresses)| (work, addresses.split(' ').map(str::to_owned).collect()))
    .into()
}

/// The server keeps nothing between requests, so each round does all the work.
fn median_ms(url: &str, address: &str) -> f64 {
    let (host, secret) = url.trim_start_matches("http://").split_once('/').unwrap();
    let time = |_| {
        let (began, mut reply) = (Instant::now(), String::new());
        let mut stream = TcpStream::connect(host).unwrap();
        let request =
            format!("GET /{secret}{address} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 200"), "{address}");
        began.elapsed().as_secs_f64() * 1000.0
    };
    let mut times = Vec::from_iter((0..ROUNDS).map(time));
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}
