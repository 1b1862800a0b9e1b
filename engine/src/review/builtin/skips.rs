//! Tests that are switched off whatever the platform or the circumstances.

use docket_events::Severity;

use super::Hit;
use super::code::{Language, SourceFile, after_name, indent, is_name_part};

const SKIPPED: &str = "switches a test off";
const FOCUSED: &str = "switches off every test but the focused ones";
const CUES: &[&str] = &[
    "kip",
    "SKIP",
    "gnore",
    "isabled",
    "DISABLED_",
    "enabled",
    "xit",
    "xdescribe",
    "xtest",
    "xcontext",
    "xspecify",
    "xscenario",
    ".only",
    "fit(",
    "fdescribe",
    ".fixme",
];

pub fn find(source: &SourceFile<'_>) -> Vec<Hit> {
    if matches!(source.language, Language::Prose | Language::Other) {
        return Vec::new();
    }
    let hit = |(at, code)| {
        let what = if is_focus(source, code) {
            FOCUSED
        } else {
            SKIPPED
        };
        let is_off =
            what == FOCUSED || is_marked(source, at, code) || is_skipped_in_body(source, at, code);
        (is_off && !is_conditional(source.parent(at))).then_some((at, Severity::Medium, what))
    };
    source.added_code(CUES).filter_map(hit).collect()
}

fn begins(code: &str, names: &[&str]) -> bool {
    let is_whole =
        |name: &str, rest: &str| !name.ends_with(is_name_part) || !rest.starts_with(is_name_part);
    names.iter().any(|name| {
        code.strip_prefix(name)
            .is_some_and(|rest| is_whole(name, rest))
    })
}

fn is_conditional(code: &str) -> bool {
    let words = [
        "if", "else", "elif", "elsif", "unless", "case", "when", "switch", "match", "except",
        "catch", "rescue", "guard", "default", "#if", "#ifdef", "#ifndef", "#else",
    ];
    begins(code.trim_start_matches(['}', ' ']), &words)
}

fn is_focus(source: &SourceFile<'_>, code: &str) -> bool {
    source.language == Language::Script
        && begins(
            code,
            &[
                "it.only(",
                "test.only(",
                "describe.only(",
                "test.describe.only(",
                "context.only(",
                "fit(\"",
                "fdescribe(",
            ],
        )
}

/// A mark on the test's declaration.
fn is_marked(source: &SourceFile<'_>, at: usize, code: &str) -> bool {
    let next = source.code(at + 1).trim();
    let tight = code.replace(' ', "");
    match source.language {
        Language::Rust => after_name(code, "#[ignore")
            .is_some_and(|rest| rest.trim_start().starts_with([']', '='])),
        Language::Python => {
            let decorators = [
                "@unittest.skip",
                "@skip(\"",
                "@pytest.mark.skip",
                "@mark.skip",
                "pytestmark=pytest.mark.skip",
            ];
            let constant = [
                "@pytest.mark.skipif(True",
                "@unittest.skipIf(True",
                "@unittest.skipUnless(False",
            ];
            begins(&tight, &decorators) || begins(&tight, &constant)
        }
        Language::Script => {
            let call = [
                "it",
                "test",
                "describe",
                "context",
                "suite",
                "test.describe",
                "test.concurrent",
            ]
            .iter()
            .find_map(|name| {
                code.strip_prefix(name)?
                    .strip_prefix(".skip")
                    .or(code.strip_prefix(name)?.strip_prefix(".fixme"))
            });
            // Playwright's `test.skip(condition)` has no title.
            let is_titled = |rest: &str| {
                rest.starts_with("(\"")
                    || rest.starts_with(".each")
                    || (rest == "(" && next.starts_with('"'))
            };
            let has_option = begins(code, &["test(", "it(", "describe("])
                && ["{skip:true}", "{skip:\"\"}"]
                    .iter()
                    .any(|option| tight.contains(option));
            call.is_some_and(is_titled)
                || has_option
                || begins(code, &["xit(", "xtest(", "xdescribe(", "xcontext("])
        }
        Language::Jvm => {
            let is_mark = [
                "@Disabled",
                "@Ignore",
                "@org.junit.Ignore",
                "@org.junit.jupiter.api.Disabled",
            ]
            .iter()
            .any(|mark| after_name(code, mark).is_some());
            let is_test = source.patch.path.to_ascii_lowercase().contains("test")
                || source.patch.path.contains("Spec")
                || next.contains("@Test")
                || code.contains("@Test")
                || source.above(at).take(2).any(|line| line.contains("@Test"));
            (is_mark && is_test) || (tight.starts_with("@Test(") && tight.contains("enabled=false"))
        }
        Language::CSharp => {
            let is_xunit = begins(code, &["[Fact(", "[Theory("])
                && tight.contains("Skip=\"")
                && !tight.contains("SkipUnless")
                && !tight.contains("SkipWhen");
            let is_test = source.patch.path.to_ascii_lowercase().contains("test")
                || code.contains("Test")
                || next.contains("[Test");
            is_xunit
                || (code.starts_with('[')
                    && tight.contains("Ignore(\"")
                    && after_name(code, "Ignore").is_some())
                || (is_test
                    && ["[Ignore]", ",Ignore]"]
                        .iter()
                        .any(|mark| tight.contains(mark)))
        }
        Language::Ruby => {
            let is_example = begins(
                code,
                &["it", "describe", "context", "RSpec.describe", "scenario"],
            );
            begins(
                &tight,
                &[
                    "xit\"",
                    "xit(",
                    "xit{",
                    "xdescribe\"",
                    "xcontext\"",
                    "xspecify\"",
                    "xscenario\"",
                ],
            ) || begins(code, &["xdescribe"])
                || (is_example
                    && [",skip:true", ",skip:\"\"", ",:skipdo"]
                        .iter()
                        .any(|tag| tight.contains(tag)))
        }
        Language::Elixir => ["@tag", "@moduletag", "@describetag"].iter().any(|tag| {
            tight
                .strip_prefix(tag)
                .is_some_and(|rest| matches!(rest, ":skip" | "skip:true" | "skip:\"\""))
        }),
        Language::Swift => {
            begins(code, &["@Test", "@Suite"])
                && [".disabled(\"\")", ".disabled()"]
                    .iter()
                    .any(|mark| tight.contains(mark))
        }
        Language::C => {
            begins(code, &["TEST", "TEST_F", "TEST_P", "TYPED_TEST"]) && code.contains("DISABLED_")
        }
        Language::Dart => {
            source.path_has("test")
                && ["skip:true", "skip:\"\"", "@Skip("]
                    .iter()
                    .any(|mark| tight.contains(mark))
        }
        Language::Php => begins(code, &["})->skip();", "})->skip(\"\");"]),
        _ => false,
    }
}

/// A call that every run of the test reaches.
fn is_skipped_in_body(source: &SourceFile<'_>, at: usize, code: &str) -> bool {
    let (calls, tests): (&[&str], &[&str]) = match source.language {
        Language::Go => (
            &[
                "t.Skip(",
                "t.Skipf(",
                "t.SkipNow(",
                "b.Skip(",
                "s.T().Skip(",
            ],
            &["func Test", "func Benchmark", ") Test", "t.Run("],
        ),
        Language::Python => (
            &[
                "pytest.skip(",
                "self.skipTest(",
                "raise unittest.SkipTest",
                "raise SkipTest",
            ],
            &["def test"],
        ),
        Language::Ruby => (
            &["skip"],
            &["def test_", "it \"", "test \"", "specify ", "scenario \""],
        ),
        Language::Script => (
            &["this.skip()", "test.skip()", "t.skip()"],
            &["it(", "test("],
        ),
        Language::Php => (
            &[
                "$this->markTestSkipped(",
                "self::markTestSkipped(",
                "static::markTestSkipped(",
            ],
            &["function test"],
        ),
        Language::Swift => (&["throw XCTSkip("], &["func test"]),
        Language::C => (&["GTEST_SKIP("], &["TEST(", "TEST_F(", "TEST_P("]),
        Language::CSharp => (&["Assert.Ignore("], &["void ", "Task "]),
        _ => return false,
    };
    if !begins(code, calls)
        || ["if", "unless"]
            .iter()
            .any(|word| after_name(code, word).is_some())
        || code.starts_with("skip =")
    {
        return false;
    }
    let depth = indent(source.code(at));
    let is_own = |line: &&str| indent(line) >= depth || line.trim_start().starts_with('#');
    // `if supported { return }` above it makes it conditional, as does a preprocessor branch.
    let is_guarded = source
        .above(at)
        .take_while(is_own)
        .any(|line| after_name(line, "return").is_some() || line.trim_start().starts_with('#'));
    !is_guarded && tests.iter().any(|test| source.parent(at).contains(test))
}
