use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::{batch, reviews_by_reviewer, setting, with_a_commit};

#[test]
fn thirty_two_writers_and_four_readers() {
    let (repo, rounds) = (with_a_commit(), setting("DOCKET_TEST_ROUNDS", 3));
    let is_done = AtomicBool::new(false);
    let read = |chore: &str| {
        let mut seen = 0;
        while !is_done.load(Ordering::SeqCst) {
            repo.docket(&[chore]).ok();
            let reviews = repo.json(&["stats"])["reviews"].as_u64().unwrap();
            // The gate made one review, and each batch makes three.
            assert!(
                reviews >= seen && reviews % 3 == 1,
                "{reviews} after {seen}"
            );
            seen = reviews;
        }
    };
    let write = |writer: u32| {
        for _ in 0..rounds {
            repo.docket_fed(
                &["record", "batch", "-"],
                batch(&format!("writer {writer}"), 3),
            )
            .ok();
        }
    };
    thread::scope(|scope| {
        for chore in ["why", "ledger", "export", "rebuild"] {
            scope.spawn(move || read(chore));
        }
        let writers: Vec<_> = (0..32)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        let results: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        is_done.store(true, Ordering::SeqCst);
        assert!(results.iter().all(Result::is_ok));
    });
    let mut reviews = reviews_by_reviewer(&repo);
    reviews.remove("builtin");
    assert_eq!(Vec::from_iter(reviews.into_values()), [3 * rounds; 32]);
    assert_eq!(repo.json(&["verify"])["events"], 4 + 32 * rounds * 6);
    repo.docket(&["rebuild", "--check"]).ok();
}
