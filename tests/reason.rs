//! The belief graph, reason calls and suggested updates, from the command line.

use serde_json::{Value, json};

use crate::support::{Repo, column, items, text};

const CURRENT: &str = include_str!("../engine/tests/data/aelf-payload-current.json");
const OLDEST: &str = include_str!("../engine/tests/data/aelf-payload-oldest.json");
const CASES: &str = include_str!("../engine/tests/data/reason.jsonl");

/// The graph behind the recorded payloads.
const FERRY: &str = r#"{"beliefs": [
    {"id":"b1","content":"The dawn ferry leaves at five","alpha":8,"beta":2},
    {"id":"b2","content":"Dredging closes the channel until six","alpha":6,"beta":4},
    {"id":"b3","content":"Crew rest rules forbid sailing before six","alpha":7,"beta":3,"locked":true},
    {"id":"b4","content":"Commuters asked for an earlier crossing","alpha":9,"beta":1},
    {"id":"b5","content":"Turnstile counts rose last spring","alpha":1,"beta":1}],
  "edges": [{"src":"b1","dst":"b2","type":"CONTRADICTS"}, {"src":"b1","dst":"b3","type":"CONTRADICTS"},
    {"src":"b1","dst":"b4","type":"DERIVED_FROM"}, {"src":"b4","dst":"b5","type":"CITES"}]}"#;

pub fn with_ferry(repo: Repo) -> Repo {
    repo.docket_fed(&["import", "beliefs", "-"], FERRY).ok();
    repo
}

fn ask(repo: &Repo) -> String {
    text(&repo.json(&["reason", "dawn ferry"])["id"]).to_owned()
}

fn update_ids(repo: &Repo, direction: &str) -> Vec<String> {
    column(&repo.rows(&["updates", "--direction", direction]), "id")
}

fn alpha(repo: &Repo, belief: &str) -> Value {
    repo.json(&["belief", "show", belief])["alpha"].clone()
}

fn without_additions(mut payload: Value) -> Value {
    let keys = payload.as_object_mut().unwrap();
    assert!(keys.remove("id").is_some() && keys.remove("rejections").is_some());
    keys.remove("precedents");
    payload
}

#[test]
fn a_call_prints_aelfrices_payload_or_a_tree() {
    let repo = with_ferry(Repo::plain());
    let expected: Value = serde_json::from_str(CURRENT).unwrap();
    assert_eq!(
        without_additions(repo.json(&["reason", "dawn ferry"])),
        expected
    );
    let printed = repo.docket(&["reason", "dawn ferry"]).ok();
    printed
        .says("   └─ CITES b5")
        .says("VERDICT CONTRADICTORY")
        .says("→ Verifier")
        .says("SUGGESTED UPDATES");

    let nothing = repo.json(&["reason", "-unheard"]);
    assert_eq!(
        (&nothing["verdict"], &nothing["impasses"]),
        (&json!("INSUFFICIENT"), &json!([]))
    );
    assert_eq!(
        repo.docket(&["reason", "unheard"])
            .ok()
            .stdout
            .lines()
            .count(),
        1
    );
}

#[test]
fn the_views_give_the_same_payloads_as_the_rules() {
    let repo = Repo::plain();
    for (number, line) in CASES
        .lines()
        .enumerate()
        .filter(|(number, _)| *number < 31 || number % 4 == 0)
    {
        let (case, repo): (Value, _) = (
            serde_json::from_str(line).unwrap(),
            repo.with("DOCKET_DIR", repo.root().join(number.to_string())),
        );
        repo.docket_fed(&["import", "beliefs", "-"], line).ok();
        let limits =
            ["depth", "fanout", "budget"].map(|limit| format!("--{limit}={}", case[limit]));
        let mut args = vec!["reason", text(&case["query"])];
        args.extend(limits.iter().map(String::as_str));
        args.extend(
            items(&case["seed_ids"])
                .iter()
                .flat_map(|id| ["--seed-id", text(id)]),
        );
        assert_eq!(
            without_additions(repo.json(&args)),
            case["expected"],
            "{}",
            case["name"]
        );
    }
}

#[test]
fn eight_processes_applying_one_update_move_the_belief_once() {
    let repo = with_ferry(Repo::plain());
    let call = ask(&repo);
    let update = &update_ids(&repo, "+1")[0];
    let mut codes: Vec<_> = std::thread::scope(|scope| {
        let runs =
            [(); 8].map(|()| scope.spawn(|| repo.docket(&["updates", "apply", &update[..8]]).code));
        runs.map(|run| run.join().unwrap().unwrap()).into()
    });
    codes.sort_unstable();
    assert_eq!(
        (codes, alpha(&repo, "b4")),
        (vec![0, 1, 1, 1, 1, 1, 1, 1], json!(10.0))
    );

    let beliefs = repo.rows(&["belief", "list"]);
    repo.docket(&["rebuild", "--check"]).ok();
    repo.docket(&["rebuild"]).ok();
    assert_eq!(repo.rows(&["belief", "list"]), beliefs);
    repo.docket(&["updates", "--belief", "b5"])
        .ok()
        .says("1 / 1 → 1.45 / 1")
        .says("a share of `used` on b4");
    let last = repo.rows(&["replay", "b5"]).pop().unwrap();
    assert_eq!(
        [
            &last["before"]["belief"]["alpha"],
            &last["after"]["belief"]["alpha"]
        ],
        [1.0, 1.45]
    );
    assert_eq!(
        repo.rows(&["replay", update])[1]["after"]["update"]["state"],
        "applied"
    );
    assert_eq!(repo.json(&["show", update])["call"], call);
    assert_eq!(
        repo.rows(&["belief", "list", "--as-of", &call])[3]["alpha"],
        9.0
    );
    assert_eq!(
        repo.rows(&["updates", "--as-of", &call, "--state", "pending"])
            .len(),
        4
    );
    let counts = &repo.json(&["stats"])["reason"];
    assert_eq!(
        [
            &counts["verdicts"]["CONTRADICTORY"],
            &counts["impasses"]["TIE"],
            &counts["updates"]["+1"]["applied"]
        ],
        [1, 2, 1]
    );
}

#[test]
fn an_unsure_or_foreign_update_is_refused_and_takes_the_others_with_it() {
    let repo = with_ferry(Repo::plain());
    ask(&repo);
    let (up, unsure) = (update_ids(&repo, "+1"), update_ids(&repo, "?"));
    repo.docket(&["updates", "apply", &up[0], &unsure[0]])
        .exits(1)
        .says("no direction");
    repo.docket(&["updates", "--belief", "b2", "apply", &up[0]])
        .exits(2);
    repo.docket(&["updates", "dismiss", &up[0], "-m", "not so"])
        .ok();
    repo.docket(&["updates", "apply", &up[0]])
        .exits(1)
        .says("already dismissed");

    let foreign = CURRENT.replace("\"owning_scope\": null", "\"owning_scope\": \"peer\"");
    let call = repo
        .docket_fed(&["record", "reason", "-", "--json"], foreign)
        .ok()
        .json();
    repo.docket(&["updates", "apply", &update_ids(&repo, "+1")[1]])
        .exits(1)
        .says("`peer`");
    assert_eq!(
        repo.json(&["updates", "apply", "--call", text(&call["id"])])["updates"],
        json!([])
    );
    assert_eq!(alpha(&repo, "b4"), 9.0);
}

#[test]
fn bad_input_is_named_and_records_nothing() {
    let repo = with_ferry(Repo::plain());
    repo.docket(&["belief", "add", "long", "--id", "b123456"])
        .ok();
    repo.write(
        "dangling.json",
        r#"{"beliefs":[{"id":"x","content":"x"}],"edges":[{"src":"x","dst":"y","type":"CITES"}]}"#,
    );
    repo.write(
        "none.txt",
        "aelf reason: no seeds (empty store, or query didn't match any belief).\n",
    );
    let log = repo.docket(&["export"]).stdout;
    for (args, cause) in [
        (
            &["reason", "q", "--seed-id", "b9"][..],
            "no belief has the id `b9`",
        ),
        (&["feedback", "b12", "used"], "no belief has the id `b12`"),
        (
            &["belief", "link", "b1", "LIKES", "b2"],
            "unknown edge type",
        ),
        (
            &["belief", "link", "b1", "CITES", "b2", "--weight", "nan"],
            "finite",
        ),
        (&["belief", "add", "x", "--alpha", "-1"], "not negative"),
        (&["belief", "add", "x", "--beta", "inf"], "finite"),
        (&["belief", "add", "x", "--id", "b1"], "exists"),
        (&["belief", "add", " "], "empty"),
        (
            &["import", "beliefs", "dangling.json"],
            "unknown belief, `y`",
        ),
        (
            &["import", "aelfrice", "dangling.json"],
            "not an aelfrice store",
        ),
        (&["record", "reason", "none.txt"], "no seeds"),
        (
            &["record", "reason", "dangling.json"],
            "not a reason payload",
        ),
        (&["reason", "ferry", "--dispatch"], "needs a model"),
    ] {
        repo.docket(args).exits(2).says(cause);
    }
    repo.docket(&["belief", "add", "long", "--id", "b123456"])
        .ok();
    repo.docket_fed(
        &["import", "beliefs", "-"],
        format!("\u{feff}{}", FERRY.replace('\n', "\r\n")),
    )
    .ok();
    assert_eq!(repo.docket(&["export"]).stdout, log);
    assert_eq!(alpha(&repo, "b123"), 3.0);
}

#[test]
fn workers_run_at_once_and_one_failure_loses_no_other_answer() {
    let repo = with_ferry(Repo::plain());
    let (started, ran) = (repo.folder("started").dir, repo.root().join("ran"));
    // No worker goes on until all four have started.
    let script = format!(
        "prompt=$(cat); touch '{0}'/$$; until [ $(ls '{0}' | wc -l) -ge 4 ]; do sleep 0.05; done
         case $prompt in *'You are the Verifier'*) echo broke >&2; exit 7;; esac
         printf '%s\\n' \"$prompt\" 'touch {1}'",
        started.display(),
        ran.display(),
    );
    repo.git(&[
        "config",
        "docket.reviewer",
        repo.script("worker", &script).to_str().unwrap(),
    ])
    .ok();
    repo.git(&["config", "docket.timeout", "60"]).ok();
    let printed = repo
        .docket(&["reason", "dawn ferry", "--dispatch", "--json"])
        .exits(1)
        .json();
    let mut answers = items(&repo.json(&["show", text(&printed["id"])])["answers"]).to_vec();
    answers.sort_by_key(|answer| answer["row"].as_u64());
    assert_eq!(
        column(&answers, "ok"),
        ["false", "false", "true", "true", "true"]
    );
    assert!(text(&answers[0]["detail"]).contains("status 7"));
    for words in [
        "Fork-resolver",
        "Dredging closes",
        "similar posterior means",
        "compound confidence: 0.480",
        "weakest link: b2",
    ] {
        assert!(text(&answers[2]["answer"]).contains(words), "{words}");
    }
    assert!(!ran.exists());
}

#[test]
fn calls_made_elsewhere_are_recorded_singly_or_in_a_batch() {
    let repo = with_ferry(Repo::plain());
    let record = || {
        repo.docket_fed(&["record", "reason", "-", "--ref", "c0", "--json"], OLDEST)
            .ok()
            .json()
    };
    let call = record();
    assert_eq!(
        column(items(&call["dispatch"]), "role"),
        ["Verifier", "Fork-resolver", "Gap-filler"]
    );
    assert_eq!(record(), call);
    let answer = |row| {
        repo.docket_fed(
            &["record", "answer", text(&call["id"]), row, "-"],
            "It holds",
        )
    };
    answer("3").ok().says("Gap-filler");
    answer("4").exits(2).says("no dispatch row 4");

    let payload: Value = serde_json::from_str(CURRENT).unwrap();
    let lines = [
        json!({"type": "reason", "payload": payload, "ref": "c1"}),
        json!({"type": "answer", "row": 4, "text": "b3 wins", "ref": "a1"}),
        json!({"type": "update", "call": "c1", "belief_id": "b4", "state": "applied"}),
        json!({"type": "update", "belief_id": "b5", "state": "dismissed"}),
    ];
    let batch: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let bad = format!(
        "{batch}{}",
        json!({"type": "update", "belief_id": "b2", "state": "applied"})
    );
    repo.docket_fed(&["record", "batch", "-"], bad)
        .exits(2)
        .says("line 5");
    let events = || {
        repo.docket_fed(&["record", "batch", "-", "--json"], &batch)
            .ok()
            .json()["events"]
            .clone()
    };
    assert_eq!([events(), events()], [4, 0]);
    assert_eq!(alpha(&repo, "b4"), 10.0);
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn why_lists_the_calls_of_its_own_worktree_since_the_commit_before() {
    let repo = with_ferry(Repo::gated());
    let calls = |repo: &Repo, commit: &str| column(items(&repo.why(commit)["reason_calls"]), "id");
    let first_call = ask(&repo);
    let first = repo.commit("a", "a", "Add a");
    let side = repo.folder("side");
    repo.git(&["worktree", "add", "-q", side.dir.to_str().unwrap()])
        .ok();
    let (side_call, second_call) = (ask(&side), ask(&repo));
    let (second, third) = (
        repo.commit("b", "b", "Add b"),
        repo.commit("c", "c", "Add c"),
    );
    assert_eq!(
        [
            calls(&repo, &first),
            calls(&repo, &second),
            calls(&repo, &third)
        ],
        [vec![first_call], vec![second_call], vec![]]
    );
    assert_eq!(calls(&repo, &side.commit("d", "d", "Add d")), [side_call]);
    repo.docket(&["why", &second]).ok().says("CONTRADICTORY");
}

#[test]
fn without_hooks_why_goes_by_the_commit_that_was_checked_out() {
    let repo = with_ferry(Repo::plain());
    ask(&repo);
    repo.commit("a", "a", "Add a");
    let call = ask(&repo);
    ask(&repo.as_user("other@example.com"));
    repo.commit("b", "b", "Add b");
    ask(&repo);
    assert_eq!(
        column(items(&repo.why("HEAD")["reason_calls"]), "id"),
        [call]
    );
}
