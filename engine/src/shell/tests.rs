//! Whatever is read as known must be what real bash makes of it.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const BARE: &[&str] = &[
    "a", "é", "-", "--", "1", "0", "=", "#", "%", "@", "!", ",", "+", ":", "_", "{", "}", "]", "$",
    "~", " ", " ", "\t", "\r", "\\ ", "\\\n", "\\\\", "\\'", "\\\"", "\\a", "''", "\"\"", "$'\\n'",
    "$X", "==", " 2>&1 ",
];
const QUOTED: &[&str] = &[
    "a",
    "é",
    " ",
    " ",
    "\n",
    "\n\n",
    "\t",
    "\r",
    "-",
    "#",
    "$",
    "$ ",
    "$X",
    "\\",
    "\\\\",
    "\\$",
    "\\\n",
    "\\n",
    "!",
    "*",
    "{a,b}",
    "EOF",
    ";",
    "&",
    "<",
    " 2>&1 ",
    "$(echo b)",
];

fn text(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 0..5).prop_map(|pieces| pieces.concat())
}

fn arguments() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        3 => text(BARE),
        1 => text(QUOTED).prop_map(|text| format!("'{text}\"'")),
        2 => text(QUOTED).prop_map(|text| format!("\"{text}'\"")),
        1 => (text(QUOTED), select(&["EOF", "'EOF'", "-EOF"][..]))
            .prop_map(|(text, delimiter)| format!("\"$(cat <<{delimiter}\n{text}\nEOF\n)\"")),
    ];
    prop::collection::vec(piece, 1..4).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn known_words_are_the_words_that_bash_passes(arguments in arguments()) {
        let line = format!("show first {arguments}");
        let steps = steps(&line, Some("/home"));
        let shown = steps.iter().find_map(|step| match step {
            Step::Run(command) if command.words.first().is_some_and(|word| word == "show") => Some(&command.words[1..]),
            _ => None,
        });
        let known = shown.filter(|words| !steps.contains(&Step::Garbled) && words.iter().all(|word| is_known(word)));
        if let Some(words) = known {
            let script = format!("((BASH_VERSINFO > 3)) || exit; exec 3>&1 >/dev/null; show() {{ printf '%s\\0' \"$@\" >&3; }}\n{line}");
            let scratch = tempfile::tempdir().unwrap();
            let mut bash = std::process::Command::new("bash");
            let output = bash.args(["-c", &script]).env("HOME", "/home").current_dir(scratch.path()).output().unwrap();
            // Bash runs nothing of a line that it cannot parse.
            if !output.stdout.is_empty() {
                prop_assert_eq!(String::from_utf8_lossy(&output.stdout), words.join("\0") + "\0", "{:?}", line);
            }
        }
    }

    #[test]
    fn any_line_gives_balanced_steps(line in "(git|commit|if|then|fi|for|do|done|<<E|\nE\n|[ ;&|()<>{}\\[\\]$`'\"\\\\\n#=~é-]){0,30}") {
        let steps = steps(&line, None);
        let count = |wanted: fn(&Step) -> bool| steps.iter().filter(|step| wanted(step)).count();
        prop_assert_eq!(count(|step| matches!(step, Step::Open(_))), count(|step| *step == Step::Close));
    }
}

#[test]
fn a_chain_that_lacks_an_operator_closes_only_the_scopes_that_it_opened() {
    let steps = steps(&format!("a||\u{fffd}{}\u{fffd}", "|".repeat(24)), None);
    let opened = steps.iter().filter(|it| matches!(it, Step::Open(_)));
    let closed = steps.iter().filter(|it| **it == Step::Close);
    assert_eq!(opened.count(), closed.count());
}
