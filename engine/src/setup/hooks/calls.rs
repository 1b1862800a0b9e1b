//! Reads a hook's script: whether it calls Docket, and whether it gets that far.

use crate::shell::{Step, steps};

/// Whether a line of `text`, other than a comment, runs `docket hook NAME`.
pub fn calls(text: &str, name: &str) -> bool {
    text.lines().any(|line| is_call(line, name))
}

fn is_call(line: &str, name: &str) -> bool {
    let Some((before, _)) = line.split_once(&format!(" hook {name}")) else {
        return false;
    };
    !before.trim_start().starts_with('#') && before.to_lowercase().contains("docket")
}

/// Whether `line` is the first thing that a shell script does.
///
/// Any other command before it might end the script or use up its input, and reading cannot tell.
pub fn begins_with(script: &str, line: &str) -> bool {
    let does_nothing = |it: &str| {
        it.is_empty()
            || it.starts_with('#')
            || it.strip_prefix("set ").is_some_and(are_harmless_options)
            || (it.starts_with(". ") && it.ends_with("/_/husky.sh\""))
    };
    // To a shell, a carriage return is part of a word.
    let mut lines = script.split('\n').map(|it| it.trim_matches([' ', '\t']));
    is_for_shell(script) && lines.find(|it| !does_nothing(it)) == Some(line)
}

/// Other words after `set` may stop the shell from running anything, as `-n` does, or replace `$1`.
fn are_harmless_options(words: &str) -> bool {
    const NAMED: [&str; 5] = ["errexit", "errtrace", "nounset", "pipefail", "xtrace"];
    let mut words = words.split_ascii_whitespace();
    while let Some(word) = words.next() {
        let Some(letters) = word.strip_prefix('-').filter(|it| !it.is_empty()) else {
            return false;
        };
        let is_harmless = |letter| match letter {
            'o' => words.next().is_some_and(|name| NAMED.contains(&name)),
            _ => "Eaefuvx".contains(letter),
        };
        if !letters.chars().all(is_harmless) {
            return false;
        }
    }
    true
}

/// Whether a shell script plainly exits, or becomes another program, before it calls this hook.
pub fn ends_before(script: &str, name: &str) -> bool {
    let (mut depth, call) = (0, format!(" hook {name}"));
    for step in steps(script, None) {
        match step {
            Step::Run(command) if command.words.join(" ").contains(&call) => break,
            Step::Run(command) if depth == 0 && ends(&command.words) => {
                return is_for_shell(script);
            }
            Step::Open(_) => depth += 1,
            Step::Close => depth -= 1,
            _ => {}
        }
    }
    false
}

fn ends(words: &[String]) -> bool {
    // Bash lets a variable stand for a descriptor, as in `exec {fd}>file`.
    let is_program = |word: &String| !(word.starts_with('{') && word.ends_with('}'));
    match words {
        [name, rest @ ..] if name == "exec" => rest.iter().any(is_program),
        [name, ..] => name == "exit",
        [] => false,
    }
}

/// Git gives a script to `sh` unless its first line names another program.
fn is_for_shell(script: &str) -> bool {
    let is_shell = |word| ["sh", "ash", "bash", "dash", "ksh", "zsh"].contains(&word);
    let named = script.lines().next().and_then(|it| it.strip_prefix("#!"));
    named.is_none_or(|it| it.split(['/', ' ', '\t']).any(is_shell))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `CALL` stands for Docket's line, which otherwise comes last.
    fn is_unreached(lines: &str) -> bool {
        let more = if lines.contains("CALL") { "" } else { "\nCALL" };
        let script = format!("#!/bin/sh\n{lines}{more}\nexit 0\n");
        let script = script.replace("CALL", "\"$bin\"/docket hook post-commit \"$1\"");
        ends_before(&script, "post-commit")
    }

    #[test]
    fn an_exit_or_an_exec_of_a_program_ends_a_hook() {
        for lines in [
            "exit",
            "  exit 0",
            "exit\t0",
            "lint; exit $?",
            "{ lint; exit; }",
            "exec true 2>&1",
            "exec 3>/dev/null true",
            "exec {fd}> 'a b' \"$@\"",
            "exec \\\n  true \"$@\"",
            "exec 2>&1 \\\n  true",
            "exec \"$(\n  which lint\n)\"",
            "exec 2>\"$(dirname \"$0\")/log\" lint",
            "exec </dev/null; exec lint",
            "PATH=bin exec lint",
            "exit 0\nif lint; then CALL; fi",
        ] {
            assert!(is_unreached(lines), "{lines}");
        }
    }

    #[test]
    fn a_redirection_or_an_end_that_depends_on_something_does_not() {
        for lines in [
            "exec",
            "exec </dev/tty # for the prompt",
            "exec 9> \"$dir/my lock\" || exit",
            "exec {fd}>lock && flock $fd",
            "exec > >(tee log) 2>&1",
            "exec 2>$(mktemp -t log)",
            "exec 2>&1 ; echo hello",
            "exec 3>&1 4>&2 ;",
            "exec >| /dev/null",
            "exec <<EOF\n$refs\nEOF",
            "cat <<EOF\nexit now\nEOF",
            "lint || exit 1",
            "(cd web; exit 0)",
            "fail() {\nexit 1\n}",
            "if ! lint; then\nexit 1\nfi",
            "if ! lint; then\nexit 1\nelse\nCALL\nfi",
            "case $1 in\nfork)\nexit 0;;\n*)\nCALL;;\nesac",
            "# exit\nexec CALL",
            "lint || exit 1\nCALL\nfor x do :; done",
        ] {
            assert!(!is_unreached(lines), "{lines}");
        }
    }

    #[test]
    fn a_script_in_another_language_is_not_read_as_shell() {
        let script = "#!/usr/bin/perl\nif ($bad) {\nwarn;\n}\nexit 1;\n`docket hook post-commit`";
        assert!(!ends_before(script, "post-commit"));
        assert!(!begins_with("#!/usr/bin/env python3\ngate\n", "gate"));
    }

    #[test]
    fn only_comments_and_options_may_come_before_a_first_line() {
        for script in [
            "gate",
            "#!/bin/sh -e\n\n  # Why\n\tgate \nlint",
            "#! /usr/bin/env bash\nset -euo pipefail\ngate\n",
            "set -o errexit -o nounset\nset -x\ngate\n",
            "#!/bin/sh\n. \"$(dirname -- \"$0\")/_/husky.sh\"\ngate\n",
        ] {
            assert!(begins_with(script, "gate"), "{script}");
        }
        for script in [
            "",
            "# gate",
            "gate\r\n",
            "set -e; exit\ngate",
            "set -- a\ngate",
            "set - a\ngate",
            "set -e a\ngate",
            "set -en\ngate",
            "set -t\ngate",
            "set -e -o noexec\ngate",
        ] {
            assert!(!begins_with(script, "gate"), "{script}");
        }
    }
}
