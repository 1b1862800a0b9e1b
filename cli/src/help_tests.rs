//! The help's examples, and the command reference that is generated from the same definitions.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use clap::{Arg, Command};

use crate::definition;

const INTRODUCTION: &str = "\
# Command reference

This page lists every command with its arguments and examples. It says the same as
`docket COMMAND --help`. To learn how the commands fit together, start with the
[tutorial](tutorial.md). The [glossary](glossary.md) defines the words that they use.

<!-- Generated from the command definitions. After changing one, run:
     DOCKET_UPDATE_DOCS=1 cargo test -p git-docket --bin docket -->
";

fn subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command
        .get_subcommands()
        .filter(|subcommand| subcommand.get_name() != "help")
}

/// `command` and every command nested in it, each before its own subcommands.
fn with_descendants(command: &Command) -> Vec<&Command> {
    let descendants = subcommands(command).flat_map(with_descendants);
    [command].into_iter().chain(descendants).collect()
}

/// The command as it is typed, such as `docket belief add`.
fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

/// What `--help` prints below the options.
fn after_help(command: &Command) -> String {
    let text = command.get_after_long_help().or(command.get_after_help());
    text.map(ToString::to_string).unwrap_or_default()
}

/// The indented lines under each `Example:` or `Examples:` heading, with continued lines joined.
fn examples(help: &str) -> Vec<String> {
    let help = help.replace("\\\n", "");
    let mut lines = help.lines();
    let mut examples = Vec::new();
    while lines.any(|line| matches!(line, "Example:" | "Examples:")) {
        let section = lines.by_ref().take_while(|line| !line.is_empty());
        examples.extend(section.map(|line| line.trim().to_owned()));
    }
    examples
}

/// Checks that an example runs `docket` exactly once, with arguments that it accepts.
///
/// An example may be part of a pipeline, and two spaces set off a remark that follows it.
fn check_example(example: &str) -> Result<(), String> {
    // Parsing alone would accept `docket audit a docket audit b`, as a list of four revisions.
    let runs = example.split_whitespace().filter(|word| *word == "docket");
    if runs.count() != 1 {
        return Err("it must run `docket` exactly once".to_owned());
    }
    let line = example.split_once("  ").map_or(example, |(line, _)| line);
    let words = shlex::split(line).ok_or("a quote is left open")?;
    let stage = words
        .split(|word| word == "|")
        .find(|stage| stage.first().is_some_and(|program| program == "docket"))
        .ok_or("no command in it begins with `docket`")?;
    let arguments = stage
        .iter()
        .take_while(|word| !matches!(word.as_str(), "<" | ">"));
    match definition().try_get_matches_from(arguments) {
        Ok(_) => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}

#[test]
fn every_example_in_the_help_parses() {
    let mut checked = 0;
    for command in with_descendants(&definition()) {
        let (name, help) = (full_name(command), command.clone().render_long_help());
        let help = help.to_string();
        assert_eq!(
            help.contains("Example"),
            !examples(&help).is_empty(),
            "the examples of `{name}` are not laid out as this test expects"
        );
        // The rendered help is wrapped to the terminal, so the lines come from the definition.
        for example in examples(&after_help(command)) {
            if let Err(fault) = check_example(&example) {
                panic!("in the help of `{name}`:\n  {example}\n{fault}");
            }
            checked += 1;
        }
    }
    assert!(checked >= 55, "only {checked} examples were found");
}

/// The first two were once in the help: a `\n` between two examples had lost its backslash.
#[test]
fn a_faulty_example_is_caught() {
    for example in [
        "docket findings --status openn  docket findings --question J6",
        "docket ledger --since '2 weeks ago'n  docket ledger --path src/billing",
        "docket audit v1.4..v1.5 docket audit HEAD",
        "docket findings --status openn",
        "docket belief link cache",
        "docket why --no-such-flag",
        "docket reason 'an open quote",
        "echo docket",
    ] {
        assert!(check_example(example).is_err(), "{example}");
    }
}

/// Help text as Markdown, in which `|` would end a table's cell and `<` begin a tag.
fn escaped(text: &str) -> String {
    let spans: Vec<String> = text
        .split('`')
        .enumerate()
        .map(|(index, span)| match index % 2 {
            0 => span.replace('<', "\\<").replace('*', "\\*"),
            _ => span.to_owned(),
        })
        .collect();
    spans.join("`").replace('|', "\\|")
}

fn argument_row(argument: &Arg) -> String {
    let short = argument
        .get_short()
        .filter(|_| argument.get_long().is_some());
    let short = short.map(|short| format!("-{short}, ")).unwrap_or_default();
    let help = argument.get_long_help().or(argument.get_help());
    let mut meaning = vec![help.map(ToString::to_string).unwrap_or_default()];
    let mut note = |label: &str, values: Vec<String>| {
        if !values.is_empty() {
            meaning.push(format!("[{label}: {}]", values.join(", ")));
        }
    };
    if argument.get_action().takes_values() {
        let choices = argument.get_possible_values();
        let choices = choices.iter().map(|choice| match choice.get_help() {
            Some(help) => format!("`{}` ({help})", choice.get_name()),
            None => format!("`{}`", choice.get_name()),
        });
        note("values", choices.collect());
        let defaults = argument.get_default_values().iter();
        let defaults = defaults.map(|value| format!("`{}`", value.display()));
        note("default", defaults.collect());
    }
    let aliases = argument.get_visible_aliases().unwrap_or_default();
    let aliases = aliases.iter().map(|alias| format!("`--{alias}`"));
    note("alias", aliases.collect());
    format!(
        "| {} | {} |\n",
        escaped(&format!("`{short}{argument}`")),
        escaped(meaning.join(" ").trim()).replace('\n', " ")
    )
}

fn subcommand_row(command: &Command) -> String {
    let name = full_name(command);
    let about = command.get_about().map(ToString::to_string);
    format!(
        "| [`{name}`](#{}) | {} |\n",
        name.replace(' ', "-"),
        escaped(&about.unwrap_or_default())
    )
}

fn write_table(page: &mut String, headings: &str, rows: impl Iterator<Item = String>) {
    let rows: String = rows.collect();
    if !rows.is_empty() {
        write!(page, "\n| {headings} |\n|---|---|\n{rows}").unwrap();
    }
}

fn write_section(page: &mut String, command: &Command) {
    let name = full_name(command);
    let depth = name.split(' ').count();
    let about = command.get_long_about().or(command.get_about());
    write!(
        page,
        "\n{} `{name}`\n\n{}\n\n```text\n{}\n```\n",
        "#".repeat(depth.max(2)),
        escaped(&about.map(ToString::to_string).unwrap_or_default()),
        command.clone().render_usage()
    )
    .unwrap();

    // What every command takes is listed once, under `docket` itself.
    let is_own = |argument: &&Arg| !argument.is_global_set() && argument.get_id() != "help";
    let mut arguments: Vec<&Arg> = command
        .get_arguments()
        .filter(|argument| !argument.is_hide_set() && (depth == 1 || is_own(argument)))
        .collect();
    arguments.sort_by_key(|argument| !argument.is_positional());
    let arguments = arguments.into_iter().map(argument_row);
    write_table(page, "Argument | Meaning", arguments);
    if depth == 1 {
        page.push_str("\nEvery command takes `-C`, `--json` and `--help`.\n");
    }
    let subcommands = subcommands(command).map(subcommand_row);
    write_table(page, "Command | Purpose", subcommands);

    let after_help = after_help(command);
    if !after_help.is_empty() {
        write!(page, "\n```text\n{after_help}\n```\n").unwrap();
    }
}

#[test]
fn the_command_reference_is_up_to_date() {
    let mut page = INTRODUCTION.to_owned();
    for command in with_descendants(&definition()) {
        write_section(&mut page, command);
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/commands.md");
    if env::var_os("DOCKET_UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == page,
        "docs/commands.md is stale; run this test with DOCKET_UPDATE_DOCS=1 to rewrite it"
    );
}
