//! The text of the hooks that Docket writes.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::probe::PROBE_VARIABLE;
use super::{GATE, NAMES};

const HEADER: &str = "#!/bin/sh\n# Written by `docket init`; `docket uninstall` takes it out.\n";
const BINARY_IS: &[u8] = b"docket=";

/// The hook that was there first, now in a folder beside the hooks.
pub struct Earlier<'a> {
    pub folder: &'a str,
    /// pre-commit, installed again, renames our script and calls it; it must not be called back.
    pub is_pre_commit: bool,
}

/// A script of ours, taken apart.
pub struct Parsed<'a> {
    pub binary: PathBuf,
    before: &'a [u8],
    after: &'a [u8],
}

/// A hook. With no earlier one to run, the shell starts nothing and becomes Docket.
pub fn hook(name: &str, binary: &Path, earlier: Option<&Earlier>) -> Vec<u8> {
    let body = match earlier {
        Some(earlier) => chained(name, earlier),
        None => format!(
            "[ -x \"$docket\" ] && exec \"$docket\" hook {name} \"$@\"\n{}\nexit {}\n",
            missing(name, "rm '$0'"),
            u8::from(name == GATE)
        ),
    };
    [HEADER.as_bytes(), &binary_line(binary), body.as_bytes()].concat()
}

/// What a hook manager's lines call, so that a shared file names no path of one machine.
pub fn launcher(binary: &Path) -> Vec<u8> {
    let body = format!(
        "[ -x \"$docket\" ] && exec \"$docket\" \"$@\"\n{}\n[ \"$2\" != {GATE} ]\n",
        missing(GATE, "rm '$0'")
    );
    [HEADER.as_bytes(), &binary_line(binary), body.as_bytes()].concat()
}

/// `None` unless Docket wrote this script. The user may have edited it since.
pub fn parse(script: &[u8]) -> Option<Parsed<'_>> {
    let (_, mark) = HEADER.split_once('\n')?;
    let start = memchr::memmem::find(script, &[mark.as_bytes(), BINARY_IS].concat())? + mark.len();
    let (before, rest) = script.split_at_checked(start)?;
    // A line break inside the quotes is part of the path.
    let (mut words, after) = memchr::memchr_iter(b'\n', rest).find_map(|end| {
        let (line, after) = rest.split_at_checked(end + 1)?;
        Some((shlex::bytes::split(line.strip_prefix(BINARY_IS)?)?, after))
    })?;
    Some(Parsed {
        binary: OsString::from_vec(words.pop()?).into(),
        before,
        after,
    })
}

impl Parsed<'_> {
    /// The same script, edits and all, running another binary.
    pub fn pointed_at(&self, binary: &Path) -> Vec<u8> {
        [self.before, &binary_line(binary), self.after].concat()
    }

    /// Whether it leaves out the earlier hook when pre-commit or prek calls it.
    pub fn expects_pre_commit(&self) -> bool {
        memchr::memmem::find(self.after, b".legacy) earlier=").is_some()
    }

    pub fn is_edited(&self, name: &str, folder: &str) -> bool {
        let script = self.pointed_at(&self.binary);
        let chained = [false, true].map(|is_pre_commit| {
            Some(Earlier {
                folder,
                is_pre_commit,
            })
        });
        let mut forms = chained.iter().chain([&None]);
        !forms.any(|earlier| hook(name, &self.binary, earlier.as_ref()) == script)
    }
}

fn binary_line(binary: &Path) -> Vec<u8> {
    let pieces: Vec<_> = binary
        .as_os_str()
        .as_bytes()
        .split(|byte| *byte == b'\'')
        .collect();
    [BINARY_IS, b"'", &pieces.join(&br"'\''"[..]), b"'\n"].concat()
}

fn missing(name: &str, removal: &str) -> String {
    let effect = if name == GATE { "reviewed" } else { "recorded" };
    format!(
        "printf '%s\\n' >&2 \"docket: $docket is missing, so this commit cannot be {effect}\" \\\n  \
         \"hint: install Docket again and run 'docket init', or remove this hook: {removal}\""
    )
}

fn chained(name: &str, earlier: &Earlier) -> String {
    let folder = shlex::try_quote(earlier.folder).unwrap_or_default();
    let hooks = earlier
        .folder
        .rsplit_once('.')
        .map_or("", |(hooks, _)| hooks);
    let hooks = shlex::try_quote(hooks).unwrap_or_default();
    let ours = NAMES.join("|");
    let called_back = if earlier.is_pre_commit {
        format!("  {name}.legacy) earlier= ;;\n")
    } else {
        String::new()
    };
    let missing = missing(name, &format!("mv -f '$kept/{name}' '$0'"));
    let run = match name {
        GATE => format!(
            r#"if [ -x "$earlier" ] && [ -z "${{{PROBE_VARIABLE}-}}" ]; then "$earlier" "$@" || exit; fi
[ -x "$docket" ] && exec "$docket" hook {name} "$@"
{missing}
exit 1"#
        ),
        "post-rewrite" => format!(
            r#"rewritten=$(cat)
if [ -x "$docket" ]; then printf '%s\n' "$rewritten" | "$docket" hook {name} "$@"; else
{missing}
fi
[ ! -x "$earlier" ] || printf '%s\n' "$rewritten" | "$earlier" "$@""#
        ),
        // Docket goes first, since the earlier hook may move HEAD.
        _ => format!(
            r#"if [ -x "$docket" ]; then "$docket" hook {name} "$@"; else
{missing}
fi
[ ! -x "$earlier" ] || exec "$earlier" "$@""#
        ),
    };
    format!(
        r#"# The hook that was here first keeps its name, its depth and, through links, its neighbours.
kept=${{0%/*}}/../{folder}
earlier=$kept/{name}
for path in "${{0%/*}}"/* "${{0%/*}}"/.[!.]*; do
  file=${{path##*/}}
  case $file in {ours}) continue ;; esac
  if [ -e "$path" ] && [ -d "$kept" ] && [ ! -e "$kept/$file" ] && [ ! -L "$kept/$file" ]; then
    ln -s ../{hooks}/"$file" "$kept/$file" 2>/dev/null
  fi
done
case ${{0##*/}} in
{called_back}  {name}|{name}.*) ;;
  *) # Another hook is a link to this one.
    [ "$kept/${{0##*/}}" -ef "$0" ] || earlier=$kept/${{0##*/}}
    [ -x "$earlier" ] && exec "$earlier" "$@"
    exit 0 ;;
esac
{run}
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_known_as_ours_wherever_the_binary_is() {
        let binary = Path::new("/it's on\ntwo lines/docket");
        let script = hook(GATE, binary, None);
        let parsed = parse(&script).unwrap();
        assert_eq!(parsed.binary, binary);
        assert!(!parsed.is_edited(GATE, "hooks.kept"));
    }
}
