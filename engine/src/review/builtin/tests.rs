use docket_events::Answer;
use proptest::prelude::*;

use super::*;
use crate::review::classify;
use crate::review::reading::read;
use crate::text::mask::tests::{noise, private_key};

fn review(path: &str, old: &str, new: &str) -> String {
    let mut builtin = Builtin::default();
    builtin.inspect(&TextPatch::between(path, old, new), None);
    builtin.finish()
}

/// The numbers of the failed questions, as the parser reads them back.
fn failed(review: &str) -> Vec<u16> {
    let asked: Vec<_> = questions(Purpose::Gate)
        .iter()
        .map(|asked| asked.id)
        .collect();
    let reading = read(review, &asked);
    assert_eq!(
        reading.answers.keys().copied().collect::<Vec<_>>(),
        asked,
        "{review}"
    );
    assert!(
        reading
            .answers
            .values()
            .all(|given| given.answer != Answer::Unsettled),
        "{review}"
    );
    let failed = reading
        .answers
        .iter()
        .filter(|(_, given)| given.answer == Answer::Fail);
    let failed: Vec<u16> = failed.map(|(id, _)| id.number()).collect();
    assert_eq!(
        reading.declared.unwrap_or(0) as usize,
        reading.problems.len(),
        "{review}"
    );
    failed
}

fn assert_each(expected: &[u16], files: &[(&str, &str)]) {
    for (path, text) in files {
        for text in [
            text.to_string(),
            format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")),
        ] {
            assert_eq!(failed(&review(path, "", &text)), expected, "{path}: {text}");
        }
    }
}

#[test]
fn unconditional_skips_fail() {
    assert_each(
        &[3],
        &[
            ("a.rs", "#[test]\n#[ignore = \"flaky\"]\nfn t() {}"),
            (
                "a.py",
                "@pytest.mark.skip(reason='later')\ndef test_a(): pass",
            ),
            ("a.py", "def test_a(self):\n    self.skipTest('later')"),
            ("a.ts", "it.skip('adds', () => {})"),
            ("a.js", "describe.only(`adds`, () => {})"),
            (
                "a_test.go",
                "func TestA(t *testing.T) {\n\tt.Skip(\"later\")\n}",
            ),
            ("ATest.kt", "@Disabled(\"later\")\n@Test fun a() {}"),
            ("a_spec.rb", "xit 'adds' do\nend"),
            ("a_spec.rb", "it 'adds' do\n  skip 'later'\nend"),
            ("A.cs", "[Fact(Skip = \"later\")]"),
            (
                "A.php",
                "function testA()\n{\n    $this->markTestSkipped('later');\n}",
            ),
            ("a_test.exs", "@tag :skip"),
            (
                "A.swift",
                "func testA() throws {\n    throw XCTSkip(\"later\")\n}",
            ),
            ("a.cc", "TEST(Sum, DISABLED_Adds) {}"),
        ],
    );
}

#[test]
fn leftovers_fail() {
    assert_each(
        &[7],
        &[
            (r#""caf\351.py""#, "breakpoint()"),
            ("a.rs", "fn f<'a>(x: &'a str) { g('\"', dbg!(x)); }"),
            ("a.py", "import pdb; pdb.set_trace()"),
            ("a.py", "if x: breakpoint()"),
            ("a.tsx", "const quote = /'/;\nif (x) { debugger; }"),
            ("a.rb", "binding.pry"),
            ("a.ex", "x |> dbg()"),
            ("A.cs", "System.Diagnostics.Debugger.Break();"),
            ("a.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic"),
            ("a.c", "int a;\n>>>>>>> topic"),
        ],
    );
}

#[test]
fn credentials_fail_and_are_not_quoted() {
    let secret = noise(36);
    for (path, text) in [
        ("a.py", format!("# ghp_{secret}")),
        ("README.md", format!("sk-{secret}")),
        ("id_rsa", private_key()),
        (".env", format!("STRIPE_SECRET={secret}")),
        ("a.go", format!("apiKey := \"{secret}\"")),
        (
            "a.yml",
            format!("url: postgres://app:{secret}@db.internal/app"),
        ),
    ] {
        let review = review(path, "", &text);
        assert_eq!(failed(&review), [6], "{text}");
        assert!(!review.contains(&noise(8)));
    }
}

#[test]
fn look_alikes_pass() {
    assert_each(
        &[],
        &[
            (
                "a.rs",
                "#[cfg_attr(miri, ignore)]\n// dbg!(x)\nlet s = r#\"\n#[ignore]\n\"dbg!(x)\"#; /*\ndbg!(y) */",
            ),
            (
                "a.py",
                "@pytest.mark.skipif(WINDOWS)\ndef test_a():\n    '''\n    breakpoint()\n    '''\n    if slow:\n        pytest.skip('slow')\n    print('TODO')",
            ),
            (
                "a_test.go",
                "func TestA(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}",
            ),
            (
                "a.js",
                "test.skip(isMobile, 'no');\nconst s = `\ndebugger;\n`; app.debugger; process.exit(1)",
            ),
            (
                "a_spec.rb",
                "it 'adds' do\n  skip 'no' unless linux?\n  run <<~RUBY\n    binding.pry\n  RUBY\nend",
            ),
            ("ATest.java", "@DisabledOnOs(WINDOWS)"),
            (
                "a.md",
                "Title\n=======\n\n```\n<<<<<<< HEAD\n```\ndebugger;",
            ),
            (
                ".env",
                "API_KEY=your-key-here-123456\nDB=postgres://app:${PASSWORD}@db.internal\nAWS=AKIAIOSFODNN7EXAMPLE",
            ),
            (
                "a.py",
                "password = read('db_password_v2')\nHEAD = '-----BEGIN PRIVATE KEY-----'",
            ),
        ],
    );
}

#[test]
fn only_new_lines_count() {
    assert!(failed(&review("a.rs", "dbg!(a);\n", "dbg!(a);\nb();\n")).is_empty());
    assert!(failed(&review("a.rs", "dbg!(a);\n", "{\n    dbg!(a);\n}\n")).is_empty());
}

#[test]
fn each_place_is_a_finding_up_to_a_limit() {
    let review = review("src/a.rs", "", &"dbg!(a);\n".repeat(112));
    assert!(review.contains(
        "\nJ7: FAIL - src/a.rs:1 (medium) leaves a debugger statement\nJ7: FAIL - src/a.rs:2 "
    ));
    assert!(review.ends_with(
        ":100 (medium) leaves a debugger statement\nJ7: FAIL - and 12 more\n\nFLAGS (101)\n"
    ));
    assert_eq!(failed(&review), [7]);
}

#[test]
fn ciphertext_is_no_credential_but_one_beside_it_or_disguised_as_it_is() {
    let sealed = |key: &str, value: &str| format!("spec:\n  {key}:\n    password: {value}");
    let (n16, n24, n44) = (noise(16), noise(24), noise(44));
    for text in [
        sealed("encryptedData", &format!("Ag{}", noise(400))),
        sealed("values", &format!("AgB{}", noise(733))),
        format!("password: ENC[AES256_GCM,data:{n16},iv:{n44},tag:{n24},type:str]"),
        format!(
            "password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  {}",
            "3a61".repeat(20)
        ),
        format!(
            "password: |\n  -----BEGIN PGP MESSAGE-----\n  hQEM{}",
            noise(60)
        ),
        format!(
            "password: |\n  -----BEGIN AGE ENCRYPTED FILE-----\n  {}",
            noise(64)
        ),
        format!("API_KEY=\"encrypted:B{}\"", noise(139)),
        format!("db.password=ENC({n44})"),
        format!("url: postgres://app:ENC({n44})@db.internal/app"),
        format!("api_key:\n  secure: {}", noise(172)),
        format!("api_key: v1:{n16}:{n44}"),
        format!("api_key: vault:v1:{n44}"),
        format!("api_key: AQICAH{}", noise(200)),
    ] {
        assert_each(&[], &[("deploy.yml", &text)]);
        assert_each(
            &[6],
            &[("deploy.yml", &format!("{text}\ndb_password: {n24}"))],
        );
    }
    for text in [
        sealed("stringData", &format!("Ag{}", noise(400))),
        sealed("encryptedData", &n24),
        format!("password: ENC({})", noise(14)),
        format!("password: ENC[{n24}]"),
        format!("API_KEY=encrypted:{n24}"),
        format!("secure: ghp_{}", noise(36)),
        format!("token: ENC(ghp_{})", noise(36)),
        format!("{{password: \"ENC({n44})\", api_key: \"{n24}\"}}"),
    ] {
        assert_each(&[6], &[("deploy.yml", &text)]);
    }
}

#[test]
fn a_move_raises_only_what_was_harmless_where_it_was() {
    let text = format!(
        "@pytest.mark.skip\ndef test_a(): pass\napi_key = '{}'\n",
        noise(30)
    );
    for (from, expected) in [("lib/a.py", vec![]), ("tests/a.py", vec![6])] {
        let mut builtin = Builtin::default();
        builtin.inspect(&TextPatch::between("src/a.py", &text, &text), Some(from));
        assert_eq!(failed(&builtin.finish()), expected, "{from}");
    }
}

proptest! {
    #[test]
    fn no_path_changes_the_reading(path in "(J[367]|PASS|FAIL|CLEAN|N/A|Other|\\(low\\)|actually|all others pass|~~|->|</think>|<s>|[-/.:;|\"`\n ]|.){0,10}") {
        let path = format!("{path}.rs");
        let review = review(&path, "", "#[ignore]\n#[ignore]\n");
        prop_assert_eq!(failed(&review), [3]);
        let found = classify(&[], &[read(&review, &[])], &[]).findings.into_iter().map(|mut it| {
            it.locate(&[&path]);
            (it.place.map(|at| (at.path, at.line)), it.severity)
        });
        let expected = [1, 2].map(|line| (Some((path.clone(), Some(line))), Some(Severity::Medium)));
        prop_assert_eq!(Vec::from_iter(found), expected, "{}", review);
    }

    #[test]
    fn no_text_panics(extension in "rs|py|js|rb|go|php|c|md", text in "(dbg!|skip|r#|<<~AB|/\\*|KEY=|://|[\"'`\\\\/\n@:]|.){0,30}") {
        let path = format!("a.{extension}");
        failed(&review(&path, "", &text));
    }
}

#[test]
#[ignore = "a measurement, of the files listed in the file that DOCKET_SOURCES names"]
fn rate_on_real_source() {
    let list = std::fs::read_to_string(std::env::var("DOCKET_SOURCES").unwrap()).unwrap();
    let (mut files, mut flagged) = (0, 0);
    for path in list.lines() {
        let Ok(text) = std::fs::read_to_string(path) else {
            continue;
        };
        let review = review(path, "", &text);
        files += 1;
        flagged += usize::from(!failed(&review).is_empty());
        review
            .lines()
            .filter(|line| line.contains(": FAIL"))
            .for_each(|line| println!("{line}"));
    }
    println!("{flagged} of {files} files flagged");
    assert!(files > 0, "no listed file is readable text");
}
