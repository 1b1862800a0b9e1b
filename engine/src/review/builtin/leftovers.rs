//! Conflict markers and debugger statements.

use docket_events::Severity;

use super::Hit;
use super::code::{Language, SourceFile, after_name};

const CUES: &[&str] = &["dbg", "ebug", "reak", "set_trace", "pry", "irb", "embed"];

pub fn find(source: &SourceFile<'_>) -> Vec<Hit> {
    let mut hits = conflict_markers(source);
    if !matches!(source.language, Language::Prose | Language::Other) {
        let stops = source
            .added_code(CUES)
            .filter(|&(at, code)| is_debugger(source, at, code));
        hits.extend(stops.map(|(at, _)| (at, Severity::Medium, "leaves a debugger statement")));
    }
    hits
}

/// `=======` alone underlines a heading, so only the outer markers count.
fn conflict_markers(source: &SourceFile<'_>) -> Vec<Hit> {
    let is_marker = |at: usize, marker: &str| {
        let rest = source
            .line(at)
            .trim_start_matches('\u{feff}')
            .trim_end()
            .strip_prefix(marker);
        rest.is_some_and(|rest| rest.starts_with(' ') && !rest.contains(marker))
    };
    let mut markers: Vec<usize> = source
        .added
        .iter()
        .copied()
        .filter(|&at| is_marker(at, "<<<<<<<"))
        .collect();
    if markers.is_empty() {
        markers.extend(source.added.iter().filter(|&&at| is_marker(at, ">>>>>>>")));
    }
    if markers.is_empty() || source.path_has("fixtures testdata snap") {
        return Vec::new();
    }
    if source.language == Language::Prose {
        // A page about conflicts shows one in a fence.
        let mut is_fenced = false;
        let fenced: Vec<bool> = source
            .patch
            .new
            .iter()
            .map(|line| {
                is_fenced ^= line.trim_start().starts_with("```");
                is_fenced
            })
            .collect();
        markers.retain(|&at| fenced.get(at) != Some(&true));
    } else if source.language != Language::Other {
        markers.retain(|&at| !source.code(at).trim().is_empty());
    }
    markers
        .into_iter()
        .map(|at| (at, Severity::High, "leaves a conflict marker"))
        .collect()
}

fn is_debugger(source: &SourceFile<'_>, at: usize, code: &str) -> bool {
    let calls = |names: &[&str]| names.iter().any(|name| after_name(code, name).is_some());
    let is_statement = |names: &[&str]| {
        let mut statements = code.split([';', '{', '}']).map(str::trim);
        statements.any(|statement| {
            names.iter().any(|name| {
                let is_guarded = statement.strip_suffix(name).is_some_and(|before| {
                    before.trim_end().ends_with([')', ':']) && before.starts_with("if")
                });
                statement == *name
                    || is_guarded
                    || statement
                        .strip_prefix(name)
                        .is_some_and(|rest| rest.starts_with(" if "))
            })
        })
    };
    match source.language {
        Language::Rust => calls(&["dbg!(", "dbg![", "dbg!{"]) && !source.path_has("examples"),
        Language::Python => {
            let is_call = ["pdb", "ipdb", "pudb"]
                .iter()
                .any(|module| calls(&[&format!("{module}.set_trace(")]))
                || code.contains("__import__(\"\").set_trace(");
            is_call || is_statement(&["breakpoint()", "IPython.embed()"])
        }
        // In a list of names, a lone `debugger` follows a comma.
        Language::Script => {
            is_statement(&["debugger"])
                && !source
                    .above(at)
                    .next()
                    .is_some_and(|line| line.trim_end().ends_with(','))
                && !source.line(at.saturating_sub(1)).contains("no-debugger")
                && !source.line(at).contains("no-debugger")
        }
        Language::Ruby => {
            calls(&[
                "binding.pry",
                "binding.irb",
                "binding.break",
                "binding.remote_pry",
            ]) || is_statement(&["byebug", "debugger"])
        }
        Language::Elixir => {
            calls(&["IEx.pry", "dbg("]) && !code.starts_with("def") || code.ends_with("|> dbg")
        }
        Language::Php => calls(&["xdebug_break("]) && !code.contains("function"),
        Language::CSharp => code.contains("Debugger.Break()") || code.contains("Debugger.Launch()"),
        Language::Go => calls(&["runtime.Breakpoint()"]),
        Language::Dart => is_statement(&["debugger()"]),
        // Under a condition or in a macro, these are how assertions are written.
        Language::C => {
            is_statement(&["__debugbreak()", "DebugBreak()", "__builtin_debugtrap()"])
                && !code.contains(['#', '\\'])
                && !code.starts_with("if")
                && !source
                    .above(at)
                    .take(3)
                    .any(|line| line.contains("if") || line.starts_with('#'))
        }
        _ => false,
    }
}
