//! Reads a hook's script: whether it calls Docket, and whether it gets that far.

use crate::shell::{Command, Scope, Step, steps};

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

/// Whether a script always exits, or becomes another program, before it calls this hook.
pub fn ends_before(script: &str, name: &str) -> bool {
    // A commit waits for this, and most scripts need no parsing.
    let mut above = script.lines().take_while(|line| !is_call(line, name));
    if !above.any(|line| line.contains("exit") || line.contains("exec")) {
        return false;
    }
    let (steps, call) = (steps(script, None), format!(" hook {name}"));
    let is_garbled = steps.contains(&Step::Garbled);
    let (mut depth, mut ended_at) = (0_usize, None);
    for step in steps {
        match step {
            Step::Run(command) if command.words.join(" ").contains(&call) => break,
            Step::Run(command) if ends(&command) => {
                // If the blocks cannot be told apart, any end counts.
                if depth == 0 || is_garbled {
                    return true;
                }
                ended_at.get_or_insert(depth);
            }
            Step::Open(scope) => {
                // This may be the `else` of the branch that ended.
                ended_at.take_if(|at| *at == depth && scope == Scope::Unordered);
                depth += 1;
            }
            Step::Close => {
                ended_at.take_if(|at| *at == depth);
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
    }
    ended_at.is_some()
}

fn ends(command: &Command) -> bool {
    // Bash lets a variable stand for a descriptor, as in `exec {fd}>file`.
    let is_program = |word: &String| !(word.starts_with('{') && word.ends_with('}'));
    match command.words.split_first() {
        Some((first, rest)) if first == "exec" => rest.iter().any(is_program),
        first => first.is_some_and(|(first, _)| first == "exit"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `CALL` stands for Docket's line, which otherwise comes last.
    fn is_unreached(lines: &str) -> bool {
        let more = if lines.contains("CALL") { "" } else { "\nCALL" };
        let script = format!("#!/bin/sh\n{lines}{more}\nexit 0\n");
        let script = script.replace("CALL", "\"$bin\"/docket hook gate-push \"$1\"");
        ends_before(&script, "gate-push")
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
            "if lint; then\nexit 0\nCALL\nfi",
            "exit 0\nif lint; then CALL; fi",
            "if then (\nexit 0",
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
        ] {
            assert!(!is_unreached(lines), "{lines}");
        }
    }
}
