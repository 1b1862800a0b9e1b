//! One problem at one place, followed until it is fixed.

mod checks;
mod places;
mod promises;
mod ruff;
mod settling;

use crate::support::Repo;

/// Forty different lines, with these replaced.
fn code(edits: &[(usize, &str)]) -> String {
    let line = |number| match edits.iter().find(|(at, _)| *at == number) {
        Some((_, text)) => format!("{text}\n"),
        None => format!("step_{number}()\n"),
    };
    (1..=40).map(line).collect()
}

/// A review in which J4 has these problems, and the rest passes.
fn failing(problems: &[&str]) -> String {
    let lines = problems
        .iter()
        .map(|problem| format!("J4: FAIL - {problem}\n"));
    format!("J1-J3: PASS\n{}J5-J7: PASS\n", String::from_iter(lines))
}

/// A repository whose first attempt at a change to `up.py` was refused for these problems.
fn refused_for(problems: &[&str]) -> Repo {
    let repo = Repo::gated();
    repo.commit("up.py", code(&[]), "Base");
    repo.reviewer_says(&failing(problems));
    repo.stage("up.py", code(&[(10, "retry()"), (30, "fail()")]));
    repo.try_commit(&["Retry"]).exits(1);
    repo
}

const TWO: [&str; 2] = [
    "up.py:10 (high) the retry never stops",
    "up.py:30 (low) the error names no file",
];
