//! The one benchmark: whole processes, each timed beside its baseline.
//!
//! `cargo bench` runs it all. `cargo bench -- gate queries` runs some sections, and
//! `DOCKET_BENCH_EVENTS=100000` makes the largest store smaller.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod bulk;
mod interactive;
mod measure;
mod pages;
mod reviews;
mod stores;
mod sync;

use stores::Stores;

type Section = fn(&Stores);

const SECTIONS: &[(&str, Section)] = &[
    ("gate", interactive::gate),
    ("queries", interactive::queries),
    ("stats", interactive::stats),
    ("audit", interactive::audit),
    ("recall", interactive::recall),
    ("pages", pages::pages),
    ("reason", interactive::reason),
    ("agent", interactive::agent),
    ("waiting", reviews::waiting),
    ("prompts", reviews::prompts),
    ("log", bulk::log),
    ("batch", bulk::batch),
    ("check", bulk::check),
    ("sync", sync::sync),
    ("scaling", bulk::scaling),
];

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let stores = Stores::new();
    println!(
        "| Work | Time | Peak memory | Against its baseline | Target |\n|---|---|---|---|---|"
    );
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            section(&stores);
        }
    }
}
