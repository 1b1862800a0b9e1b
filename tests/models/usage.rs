//! Tokens and cost, from a review to the statistics.

use serde_json::json;

use super::mock::{APIS, Asked, Mock, Turn, clean};
use super::review;
use crate::support::{Repo, flagged};

/// Makes each of the mock's replies cost 50 cents.
fn set_prices(repo: &Repo, reviewer: &str) {
    repo.git(&["config", &format!("docket.{reviewer}.inputPrice"), "0"])
        .ok();
    repo.git(&["config", &format!("docket.{reviewer}.outputPrice"), "10000"])
        .ok();
}

#[test]
fn usage_is_summed_over_parts_and_failed_attempts() {
    for api in APIS {
        let mock = Mock::start(&[Turn::End("length"), clean()]);
        let repo = mock.repo(api);
        set_prices(&repo, &format!("{api}:tiny"));
        repo.git(&["config", "docket.partSize", "16"]).ok();
        repo.stage("b.py", "a line of some length\n".repeat(500));
        repo.commit("c.py", "a line of another length\n".repeat(500), "Add some");
        let asked = mock.asked();
        assert!(asked.len() > 2);
        let (input, runs) = (asked.iter().map(Asked::tokens).sum::<u64>(), asked.len());
        let used = json!({ "input_tokens": input, "output_tokens": 50 * runs, "cost_usd": 0.5 * runs as f64 });
        assert_eq!(review(&repo)["usage"], used);
        let sql = "SELECT input_tokens, output_tokens, cost_usd FROM reviews";
        assert_eq!(repo.rows(&["query", sql]), [used]);
        repo.docket(&["why"])
            .ok()
            .says(&format!("tokens in and {} out, $", 50 * runs));
    }
}

#[test]
fn statistics_and_trials_count_only_what_is_known() {
    let mock = Mock::start(&[Turn::Say(flagged(&["J3", "J4"])), clean()]);
    let repo = mock.repo("openai");
    set_prices(&repo, "openai:tiny");
    repo.try_commit(&["Add a"]).exits(1);
    let responses =
        "Review-Response: J3 accepted - later\nReview-Response: J4 disputed - it is fine";
    repo.try_commit(&["Add a", responses]).ok();
    repo.commit("b", "1", "Add b");

    let trial = ["replay", "HEAD~1..", "--reviewer", "anthropic:dear"];
    let tried = repo.json(&trial);
    assert_eq!(tried["recorded_usage"]["cost_usd"], 0.5);
    assert!(
        tried["trial_usage"]["cost_usd"].is_null() && tried["trial_usage"]["output_tokens"] == 50
    );
    repo.docket(&trial).ok().says("$0.5000. On trial: ");

    repo.commit_flagged("c", "1", "Add c", "J3", "accepted - at no known cost");
    let stats = repo.json(&["stats", "--by", "reviewer"]);
    for figures in [&stats, &stats["groups"][0]] {
        assert_eq!(
            [
                &figures["usage"]["cost_usd"],
                &figures["cost_per_acted_on_usd"]
            ],
            [1.0, 1.0]
        );
        assert_eq!(
            [
                &figures["usage"]["output_tokens"],
                &figures["reviews_with_cost"]
            ],
            [100, 2]
        );
    }
    assert!(stats["groups"][1]["usage"]["cost_usd"].is_null());
    repo.docket(&["stats", "--by", "reviewer"])
        .ok()
        .says("$1.00, over 2 reviews")
        .says("per acted on");
}

#[test]
fn a_price_must_be_a_number() {
    let mock = Mock::start(&[clean()]);
    let repo = mock.repo("openai");
    for price in ["$2", "NaN", "-1", "1e308"] {
        repo.git(&["config", "--", "docket.openai:tiny.inputPrice", price])
            .ok();
        repo.docket(&["doctor"]).exits(1).says("not a price");
    }
}

#[test]
fn a_trial_on_escapes_says_what_each_catch_cost() {
    let caught = "J1-J3: PASS\nJ4: FAIL - b:1 it is wrong\nJ5-J7: PASS".to_owned();
    let mock = Mock::start(&[clean(), clean(), Turn::Say(caught)]);
    let repo = mock.repo("openai");
    set_prices(&repo, "openai:tiny");
    for file in ["b", "c"] {
        repo.commit(file, "1\n", "Add a file");
        repo.docket(&["escape", &format!("{file}:1"), "-m", "It is wrong"])
            .ok();
    }
    let tried = repo.json(&[
        "replay",
        "--escapes",
        "--reviewer",
        "openai:tiny",
        "-j",
        "1",
    ]);
    assert_eq!(
        [
            &tried["caught"]["rate"],
            &tried["usage"]["cost_usd"],
            &tried["cost_per_caught_usd"]
        ],
        [0.5, 1.0, 1.0]
    );
}
