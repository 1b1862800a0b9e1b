//! What git will do to a message after the `commit-msg` hook has seen it.

use super::{CommitArgs, Config};

const SCISSORS: &[u8] = b" ------------------------ >8 ------------------------";
/// The characters that `core.commentChar=auto` chooses from, in git's order.
const AUTO_COMMENT_CHARS: &[u8] = b"#;@!$%^&|:";

/// The settings that decide git's clean-up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cleanup<'a> {
    /// From `--cleanup` or `commit.cleanup`.
    pub mode: Option<&'a str>,
    pub uses_editor: bool,
    pub is_verbose: bool,
    /// From `core.commentChar` or `core.commentString`.
    pub comment: Option<&'a str>,
}

impl<'a> Cleanup<'a> {
    /// `args` are those of `git commit`, if they can be seen.
    pub fn of(config: &'a Config, args: Option<&'a CommitArgs>) -> Self {
        Self {
            mode: args
                .and_then(|args| args.value("cleanup"))
                .or(config.get("commit.cleanup")),
            // Git sets this to `:` when it opens no editor, but so do some users.
            uses_editor: args.map_or_else(
                || std::env::var_os("GIT_EDITOR").is_none_or(|editor| editor != ":"),
                CommitArgs::uses_editor,
            ),
            is_verbose: args
                .and_then(|args| args.switch("verbose"))
                .unwrap_or_else(|| config.is_on("commit.verbose")),
            comment: config.last_of(&["core.commentChar", "core.commentString"]),
        }
    }

    /// The message without the comments and the verbose diff that git will drop.
    /// It stays bytes, since a message need not be UTF-8.
    pub fn apply(&self, raw: &[u8]) -> Vec<u8> {
        let strips = match self.mode {
            None | Some("default") => self.uses_editor,
            Some(mode) => mode == "strip",
        };
        let cuts = self.is_verbose || (self.uses_editor && self.mode == Some("scissors"));
        let lines: Vec<&[u8]> = raw.split_inclusive(|byte| *byte == b'\n').collect();
        let comment = match self.comment {
            Some(auto) if auto.eq_ignore_ascii_case("auto") => self.chosen_comment(&lines),
            Some(comment) if !comment.is_empty() => Some(comment.as_bytes()),
            _ => Some(b"#".as_slice()),
        };
        let Some(comment) = comment else {
            return raw.to_vec();
        };
        let is_scissors =
            |line: &[u8]| line.trim_ascii_end().strip_prefix(comment) == Some(SCISSORS);
        let kept = lines
            .into_iter()
            .take_while(|line| !(cuts && is_scissors(line)));
        kept.filter(|line| !(strips && line.starts_with(comment)))
            .flatten()
            .copied()
            .collect()
    }

    /// Git chose a character that began no line of the first draft; its template shows which.
    fn chosen_comment<'t>(&self, lines: &[&'t [u8]]) -> Option<&'t [u8]> {
        let marked = lines
            .iter()
            .filter_map(|line| line.trim_ascii_end().split_at_checked(1));
        let mut marked =
            marked.filter(|(mark, _)| mark.iter().all(|byte| AUTO_COMMENT_CHARS.contains(byte)));
        let scissors = marked.clone().find(|(_, rest)| *rest == SCISSORS);
        // The template has lines that hold nothing but the character.
        let template = scissors.or_else(|| marked.rfind(|(_, rest)| rest.is_empty()));
        template.filter(|_| self.uses_editor).map(|(mark, _)| mark)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDITED: &[u8] = b"Fix it\r\n\r\n# Please enter\r\n#\r\n# ------------------------ >8 ------------------------\r\n+diff\r\n";

    #[test]
    fn comments_stay_without_an_editor() {
        assert_eq!(Cleanup::default().apply(b"#123 fix\n"), b"#123 fix\n");
    }

    #[test]
    fn a_verbose_editor_session_keeps_only_the_message() {
        let cleanup = Cleanup {
            uses_editor: true,
            is_verbose: true,
            ..Cleanup::default()
        };
        assert_eq!(cleanup.apply(EDITED), b"Fix it\r\n\r\n");
    }

    #[test]
    fn text_below_scissors_lands_unless_git_cuts_there() {
        let cleanup = Cleanup {
            uses_editor: true,
            ..Cleanup::default()
        };
        assert_eq!(cleanup.apply(EDITED), b"Fix it\r\n\r\n+diff\r\n");
    }

    #[test]
    fn an_automatic_comment_character_is_read_from_the_template() {
        let cleanup = Cleanup {
            uses_editor: true,
            comment: Some("auto"),
            ..Cleanup::default()
        };
        assert_eq!(
            cleanup.apply(b"#123 fix\n; Please enter\n;\n"),
            b"#123 fix\n"
        );
    }
}
