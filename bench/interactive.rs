//! Work that someone waits for, against a bare `git commit` or the nearest git command.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use serde_json::json;

use crate::measure::{once, row, side_by_side, times};
use crate::stores::{Repo, Stores};

const BARE: &str = "a bare commit";

fn against_bare_commit(
    bare: &Repo,
    repo: &Repo,
    rounds: usize,
    work: &str,
    args: &[&str],
    target: &str,
) {
    let samples = side_by_side(rounds, &[&|| bare.commit(), &|| repo.docket(args)]);
    row(
        &format!("{work}, {}", repo.name),
        samples[1],
        &times(samples[1], samples[0], BARE),
        target,
    );
}

pub fn gate(stores: &Stores) {
    let (bare, [small, middling, large]) = (
        stores.bare(),
        stores.sizes.map(|events| stores.sample(events)),
    );
    let (full, lefthook) = (stores.nearly_full_volume(), stores.under_lefthook());
    let gated = [&small, &middling, &large, &full];
    let repos = [&bare].into_iter().chain(gated).chain(&lefthook);
    let commits = Vec::from_iter(repos.map(|repo| move || repo.commit()));
    let samples = side_by_side(60, &Vec::from_iter(commits.iter().map(|it| it as _)));
    for (repo, &sample) in gated.into_iter().zip(&samples[1..]) {
        row(
            &format!("Gated commit, {}", repo.name),
            sample,
            &times(sample, samples[0], BARE),
            "6×",
        );
    }
    row(
        &format!("Gated commit, {}, against the smallest store", large.name),
        samples[3],
        &times(samples[3], samples[1], &small.name),
        "1.2×",
    );
    if let Some(&sample) = samples.get(5) {
        let work = "A commit without Docket, where lefthook runs `true` in the same two hooks";
        row(work, sample, &times(sample, samples[0], BARE), "");
    }
}

pub fn queries(stores: &Stores) {
    let (bare, large) = (stores.bare(), stores.large());
    let finding = large.json(&[
        "findings",
        "--status",
        "disputed",
        "--until",
        "90 days ago",
        "-n",
        "1",
    ]);
    let [commit, event] = ["commit", "id"].map(|field| finding[field].as_str().unwrap());
    let landed = finding["at"].as_str().and_then(|at| at.get(..10)).unwrap();
    for (work, args, target) in [
        ("`why`", &["why", commit][..], "2×, 20 MB"),
        (
            "50 `findings` by status and question",
            &[
                "findings",
                "--status",
                "disputed",
                "--question",
                "J3",
                "-n",
                "50",
            ],
            "2×, 20 MB",
        ),
        (
            "50 `findings` by author",
            &["findings", "--author", "frontend", "-n", "50"],
            "2×, 20 MB",
        ),
        (
            "50 `findings` by path",
            &["findings", "--path", "sample/billing", "-n", "50"],
            "2×, 20 MB",
        ),
        ("`replay` of one commit", &["replay", commit], "20×"),
        ("`why --as-of`", &["why", commit, "--as-of", landed], "20×"),
        (
            "`why --as-of` before it landed, which searches for sources",
            &["why", commit, "--as-of", event],
            "20×",
        ),
    ] {
        against_bare_commit(&bare, &large, 30, work, args, target);
    }
}

pub fn stats(stores: &Stores) {
    let (bare, large) = (stores.bare(), stores.large());
    for by in [
        "question", "reviewer", "author", "agent", "path", "day", "week", "month",
    ] {
        against_bare_commit(
            &bare,
            &large,
            9,
            &format!("`stats --by {by}`"),
            &["stats", "--by", by],
            "30×, 50 MB",
        );
    }
    let sql = "SELECT actor, data ->> 'outcome', count(*) FROM events WHERE type = 'review_concluded' GROUP BY 1, 2";
    against_bare_commit(
        &bare,
        &large,
        1,
        "Outcomes by author, as a GROUP BY over raw events in SQLite",
        &["query", sql],
        "",
    );
}

pub fn audit(stores: &Stores) {
    let (large, range) = (stores.large(), "HEAD~3000..HEAD");
    let samples = side_by_side(
        7,
        &[&|| large.git(&["log", "-p", range]), &|| {
            large.docket(&["audit", range])
        }],
    );
    row(
        &format!("`audit` of 3,000 commits, {}", large.name),
        samples[1],
        &times(samples[1], samples[0], "`git log -p`"),
        "2×",
    );
}

pub fn recall(stores: &Stores) {
    let (bare, large) = (stores.bare(), stores.large());
    let (words, folder) = ("why is a failed write ignored in billing", "sample/billing");
    for (work, args) in [
        ("`recall` of some words", &["recall", words][..]),
        (
            "The same in one folder",
            &["recall", words, "--path", folder],
        ),
        ("A briefing on the repository", &["recall"]),
        ("A briefing on one folder", &["recall", "--path", folder]),
        (
            "A briefing on a quiet file",
            &["recall", "--path", "upload.py"],
        ),
        (
            "A briefing on a busy file",
            &["recall", "--path", "sample/cache/store.py"],
        ),
        ("A briefing on a glob", &["recall", "--path", "*upload.py"]),
        ("`recall --lessons`", &["recall", "--lessons"]),
    ] {
        against_bare_commit(&bare, &large, 30, work, args, "10×, 50 MB");
    }
    let work = "`reason` with precedents";
    against_bare_commit(&bare, &large, 30, work, &["reason", words], "4×, 32 MB");
}

pub fn reason(stores: &Stores) {
    const BELIEFS: usize = 50_000;
    let (bare, mut repo) = (stores.bare(), stores.fresh("beliefs"));
    repo.output(repo.git(&["init", "-q"]));
    let mut rng = fastrand::Rng::with_seed(4);
    let mut file = BufWriter::new(File::create(repo.dir.join("beliefs.json")).unwrap());
    for number in 0..BELIEFS {
        // Squaring makes a few words common and most rare, as in real text.
        let words: Vec<_> = (0..12)
            .map(|_| format!("word{}", (rng.f64().powi(2) * 5000.0) as u32))
            .collect();
        let belief = json!({"id": format!("b{number}"), "content": words.join(" "), "alpha": rng.u8(1..10), "beta": rng.u8(1..5), "locked": false});
        write!(
            file,
            "{}{belief}",
            if number == 0 { r#"{"beliefs":["# } else { "," }
        )
        .unwrap();
    }
    for number in 0..BELIEFS * 3 {
        let kind = rng.choice([
            "SUPPORTS",
            "CONTRADICTS",
            "DERIVED_FROM",
            "CITES",
            "RELATES_TO",
        ]);
        let (src, dst) = (
            number / 3,
            (number / 3 + 1 + number % 3 * 10_000 + rng.usize(..9000)) % BELIEFS,
        );
        let edge = json!({"src": format!("b{src}"), "dst": format!("b{dst}"), "type": kind, "weight": 1.0});
        write!(
            file,
            "{}{edge}",
            if number == 0 { r#"],"edges":["# } else { "," }
        )
        .unwrap();
    }
    write!(file, "]}}").unwrap();
    drop(file);
    once(repo.docket(&["import", "beliefs", "beliefs.json"]));
    repo.name = "50,000 beliefs and 150,000 edges".to_owned();
    against_bare_commit(
        &bare,
        &repo,
        30,
        "`reason`, recorded",
        &["reason", "word120 word900 word3100"],
        "4×, 32 MB",
    );
}

pub fn agent(stores: &Stores) {
    let repo = stores.sample(stores.sizes[0]);
    let call = json!({"session_id": "bench", "cwd": repo.dir, "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git status && cargo test"}});
    let path = repo.dir.join("call.json");
    fs::write(&path, call.to_string()).unwrap();
    let hook = || {
        let mut command = repo.docket(&["hook", "agent", "claude"]);
        command.stdin(File::open(&path).unwrap());
        command
    };
    let samples = side_by_side(200, &[&|| repo.git(&["--version"]), &hook]);
    row(
        "An agent's command that is no commit",
        samples[1],
        &times(samples[1], samples[0], "`git --version`"),
        "2×",
    );
}
