//! Backslashes that keep a client from reading a file that the author's text names.
//! They are for what no switch turns off, since the model then sees an altered text.

/// Where a client needs a backslash.
#[derive(Clone, Copy, Debug)]
pub enum Escape {
    /// `@name`, anywhere in a word.
    Mentions,
    /// `[$name](path)`.
    SkillLinks,
}

impl Escape {
    /// `prompt` with its backslashes, and a note so that the model does not blame the author.
    pub fn apply(self, prompt: &str) -> String {
        let mut escaped = String::new();
        for (at, character) in prompt.char_indices() {
            let (before, after) = prompt.split_at(at);
            if self.belongs_between(before, after) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        if escaped.len() == prompt.len() {
            return escaped;
        }
        let place = match self {
            Self::Mentions => "each at sign that a name follows",
            Self::SkillLinks => "each dollar sign that begins a link",
        };
        format!(
            "{escaped}\nAbove, one backslash was added before {place}. \
             The author did not write it, so read the text without it.\n"
        )
    }

    fn belongs_between(self, before: &str, after: &str) -> bool {
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        match self {
            // The `@@` of a hunk's header names nothing, and stays as it is.
            Self::Mentions => after.strip_prefix('@').is_some_and(|name| {
                let name = name.strip_prefix('@').unwrap_or(name);
                name.starts_with(|c| !matches!(c, ' ' | '\t' | '\r' | '\n'))
            }),
            Self::SkillLinks if before.ends_with('[') => after
                .strip_prefix('$')
                .map(|name| name.trim_start_matches(|c| is_in_word(c) || c == '-' || c == ':'))
                .and_then(|rest| rest.strip_prefix(']'))
                .is_some_and(|rest| rest.trim_start().starts_with('(')),
            Self::SkillLinks => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Escape::{Mentions, SkillLinks};

    #[test]
    fn a_name_that_a_client_would_open_gets_one_backslash_and_a_note() {
        for (escape, text, expected) in [
            (Mentions, r#"+@a é@"b c" @./"#, r#"+\@a é\@"b c" \@./"#),
            (Mentions, r"-\@a @@b @@@ c", r"-\\@a \@\@b \@@@ c"),
            (SkillLinks, "+[$a-b:c](d)", r"+[\$a-b:c](d)"),
            (SkillLinks, "+[$a]\n (d)", "+[\\$a]\n (d)"),
        ] {
            let escaped = escape.apply(text);
            let (shown, note) = escaped.split_once("\nAbove, ").unwrap();
            assert_eq!(shown, expected);
            assert_eq!(escape.apply(note), note);
        }
    }

    #[test]
    fn other_text_stays_as_it_is() {
        let diff = "@@ -1 +1 @@\n-a @ b\n+list[$at] = $(png)\n@@ -9 +9 @@ f()\n";
        for escape in [Mentions, SkillLinks] {
            assert_eq!(escape.apply(diff), diff);
        }
    }
}
