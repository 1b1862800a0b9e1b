use proptest::prelude::*;

use super::*;

/// Random-looking text, made here so that this source holds no token.
pub fn noise(length: usize) -> String {
    let alphabet: Vec<char> = ('a'..='z').chain('0'..='9').chain('A'..='Z').collect();
    (0..length)
        .map(|at| alphabet[(at * at * 7 + at * 23 + 5) % 61])
        .collect()
}

pub fn private_key() -> String {
    let edge = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
    [edge("BEGIN"), noise(64), noise(64), noise(10), edge("END")].join("\n")
}

#[test]
fn the_secret_goes_and_the_text_around_it_stays() {
    let secret = noise(20);
    for text in [
        "clone https://ci:§@example.com/repo.git failed",
        "redis://:§@example.com:6379",
        "OPENAI_API_KEY=§ llm -m small",
        "env KEY='§' PGPASSWORD=§ review",
        "review --api-key § --token=§ --password \"§\" -v",
        "curl -H 'Authorization: Bearer §' -H \"x-api-key: §\" -u ci:§ example.com",
        "https://example.com/v1?key=§&alt=json",
        r#"{"clientSecret": "§", "name": "é"}"#,
        "const API_KEY: &str = \"§\";",
        "password: §\r\nuser: ci",
    ] {
        assert_eq!(mask(&text.replace('§', &secret)), text.replace('§', MASK));
    }
}

#[test]
fn a_long_value_goes_whole() {
    assert_eq!(
        mask(&format!("TOKEN={} review", noise(3_000))),
        "TOKEN=[masked] review"
    );
}

#[test]
fn tokens_are_known_by_shape() {
    let web = format!("eyJ{0}.eyJ{0}.{0}", noise(20));
    let aws = format!("AKIA{}", noise(16).to_uppercase());
    let prefixed = [
        "ghp_",
        "glpat-",
        "xoxb-",
        "sk-ant-api03-",
        "AIza",
        "hf_",
        "npm_",
    ]
    .map(|prefix| format!("{prefix}{}", noise(36)));
    for token in prefixed.iter().chain([&web, &aws]) {
        for text in [
            "It adds §.",
            "-§",
            "a\\n§",
            "\u{1b}[31m§",
            "https://§@example.com",
        ] {
            assert_eq!(mask(&text.replace('§', token)), text.replace('§', MASK));
        }
    }
}

#[test]
fn a_private_key_goes_even_if_cut_off() {
    let key = private_key();
    for part in [&key, &key[..120], &key[60..], &key.replace('\n', "\\n")] {
        assert_eq!(
            mask(&format!("It adds this:\n{part}\nThat is bad.")),
            "It adds this:\n[masked]\nThat is bad."
        );
    }
}

#[test]
fn prose_is_left_alone() {
    for text in [
        "J6: PASS - the token: a word that the parser reads. The key = the path.",
        "Document the --token flag and the password: it was unclear",
        "Bearer tokens are checked; sk-learn-compatible-estimators are not",
        "API_KEY=$API_KEY review --token \"$(pass show review)\" --max-tokens 4096",
        "ssh://git@example.com:22/repo https://example.com:8080/a@b",
        "sorted(rows, key=len); monkey=1; if token == other",
        "It looks for -----BEGIN PRIVATE KEY----- in each file.",
    ] {
        assert!(matches!(mask(text), Cow::Borrowed(_)), "{}", mask(text));
    }
}

proptest! {
    #[test]
    fn masking_is_idempotent(picks in prop::collection::vec(0..20_usize, 0..12), other in ".{0,4}") {
        let (key, secret) = (private_key(), noise(24));
        let pieces = ["API_KEY=", "--token ", "password: ", "Bearer ", "https://a:", "@host", "ghp_", &secret, &key, &key[..90], "\"", "'", " ", "\n", MASK, "é", "=", ".", "x", &other];
        let text: String = picks.iter().map(|&at| pieces[at]).collect();
        let once = mask(&text);
        prop_assert_eq!(mask(&once), once.as_ref());
    }
}
