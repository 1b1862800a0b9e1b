//! Settings and variables that switch the gate off, and those that only change what git does.

/// They have no bearing on the tree or the message of a commit.
const HARMLESS_SETTINGS: [&str; 12] = [
    "advice.",
    "author.",
    "color.",
    "commit.gpgsign",
    "committer.",
    "core.editor",
    "core.pager",
    "core.quotepath",
    "gc.",
    "gpg.",
    "maintenance.",
    "user.",
];
const HARMLESS_GIT_VARIABLES: [&str; 7] = [
    "GIT_AUTHOR_",
    "GIT_COMMITTER_",
    "GIT_EDITOR",
    "GIT_PAGER",
    "GIT_SSH",
    "GIT_TERMINAL_PROMPT",
    "GIT_TRACE",
];

/// Whether setting `key` could change which hooks run, or how Docket reviews. An include can set any key.
pub fn guards_gate(key: &str) -> bool {
    let key = key.trim().to_ascii_lowercase();
    key == "core.hookspath"
        || ["docket.", "include.", "includeif.", "hook."]
            .iter()
            .any(|section| key.starts_with(section))
}

pub fn is_harmless_setting(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    HARMLESS_SETTINGS.iter().any(|start| key.starts_with(start))
}

pub fn is_overriding_variable(name: &str, value: &str) -> bool {
    match name {
        "GIT_CONFIG_PARAMETERS" => value.split(['\'', ' ', '=']).any(guards_gate),
        "GIT_CONFIG_GLOBAL" | "GIT_CONFIG_SYSTEM" | "DOCKET_DIR" => true,
        "HUSKY" | "LEFTHOOK" => matches!(value, "0" | "false"),
        "SKIP" | "LEFTHOOK_EXCLUDE" => value.contains("docket"),
        _ => name.starts_with("GIT_CONFIG_KEY_") && guards_gate(value),
    }
}

pub fn changes_git(name: &str) -> bool {
    ["HOME", "XDG_CONFIG_HOME", "CDPATH"].contains(&name)
        || name.starts_with("GIT_")
            && !HARMLESS_GIT_VARIABLES
                .iter()
                .any(|start| name.starts_with(start))
}

/// The key that these arguments of `git config` write or remove, if they do.
pub fn written_key(args: &[String]) -> Option<String> {
    const WITH_VALUE: [&str; 7] = [
        "-f",
        "--file",
        "--blob",
        "-t",
        "--type",
        "--default",
        "--comment",
    ];
    let (mut flags, mut operands) = (Vec::new(), Vec::new());
    let mut words = args.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if WITH_VALUE.contains(&word) {
            words.next();
        } else if word.starts_with('-') && operands.len() < 2 {
            flags.push(word);
        } else {
            operands.push(word);
        }
    }
    let has = |start: &str| flags.iter().any(|flag| flag.starts_with(start));
    match operands[..] {
        _ if has("--get") => None,
        ["get" | "list", ..] => None,
        ["set" | "unset", key, ..] => Some(key.to_owned()),
        ["remove-section" | "rename-section", section, ..] => Some(format!("{section}.*")),
        [section, ..] if has("--rem") || has("--ren") => Some(format!("{section}.*")),
        [key] if has("--unset") => Some(key.to_owned()),
        [key, _, ..] => Some(key.to_owned()),
        _ => None,
    }
}
