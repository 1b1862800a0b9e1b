use super::mutate::fuzz;

fn mutate(name: &str, samples: &[impl AsRef<str>]) {
    let target = super::target(name).unwrap();
    fuzz(samples, 1, |input| target(input.as_bytes(), input));
}

#[test]
fn reviews() {
    let lines = include_str!("../../tests/data/reviews.jsonl").lines();
    let cases = lines.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let samples = cases.map(|case| case["text"].as_str().unwrap().to_owned());
    mutate("reviews", &Vec::from_iter(samples));
}

#[test]
fn messages_and_their_masking() {
    let samples = &[
        "Fix it\n\nThe body.\n\nReview-Response: J3 disputed - it is\nwrapped\nReview-Context: ./a.md\nSigned-off-by: A\n",
        "fixup! Use https://user:password@example.com\r\n\r\nAPI_TOKEN=abcdef123456\r\n# ------------------------ >8 ------------------------\r\n#\r\n+diff",
    ];
    mutate("messages", samples);
    mutate("secrets", samples);
}

#[test]
fn commands() {
    let samples = &[
        "cd sub && git add -A && git -C .. commit -am \"$(cat <<'EOF'\nIt's \"quoted\"\nEOF\n)\" --no-veri -- a.txt",
        "FOO=1 git commit --message=$'a\\nb' -F - <<-E 2>&1 | tail -n 3\n\tbody\n\tE\n(git status; echo `date`) > log",
    ];
    mutate("shell", samples);
}

#[test]
fn questions_and_pull_requests() {
    let file = "[[question]]\nid = \"J1\"\ntext = \"Is it so?\"\nabout_message = true\n";
    mutate("settings", &[file]);
    mutate(
        "documents",
        &[include_str!("../../../tests/data/pull-request.json")],
    );
}
