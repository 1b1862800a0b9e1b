use docket_events::Answer;
use proptest::prelude::*;

use super::*;
use crate::review::reading::read;
use crate::text::mask::tests::{noise, private_key};

fn review(path: &str, old: &str, new: &str) -> String {
    let mut builtin = Builtin::default();
    builtin.inspect(&TextPatch::between(path, old, new));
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
        failed.len(),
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
fn the_review_names_places_up_to_a_limit() {
    let review = review("src/a.rs", "", &"dbg!(a);\n".repeat(12));
    assert!(review.contains("\nJ7: FAIL - src/a.rs:1 leaves a debugger statement; src/a.rs:2 "));
    assert!(review.ends_with("src/a.rs:10 leaves a debugger statement; and 2 more\n\nFLAGS (1)\n"));
}

proptest! {
    #[test]
    fn no_path_changes_the_reading(path in "(J[367]|PASS|FAIL|CLEAN|N/A|actually|all others pass|~~|->|</think>|<s>|[-/.:;|\"`\n ]|.){0,10}") {
        prop_assert_eq!(failed(&review(&format!("{path}.rs"), "", "#[ignore]\n#[ignore]\n")), [3]);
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
