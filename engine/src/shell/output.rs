//! What `cat`, `echo` and `printf` print, when their own words settle it.

use super::{Command, Input, is_known};

pub fn printed(command: &Command) -> Option<String> {
    let (program, args) = command.words.split_first()?;
    let text = match (program.as_str(), args, &command.input) {
        ("cat", [], Input::Text(text)) => text.clone(),
        // Shells disagree about echo's options and backslashes.
        ("echo", ..)
            if args.iter().all(|arg| !arg.contains('\\'))
                && args.first().is_none_or(|arg| !arg.starts_with('-')) =>
        {
            args.join(" ") + "\n"
        }
        ("printf", [format, values @ ..], _) if !format.starts_with('-') => printf(format, values)?,
        _ => return None,
    };
    is_known(&text).then_some(text)
}

/// Only `%s`, `%%`, `\n`, `\t` and `\\`.
fn printf(format: &str, values: &[String]) -> Option<String> {
    let (mut text, mut values) = (String::new(), values.iter());
    loop {
        let (left, mut chars) = (values.len(), format.chars());
        while let Some(c) = chars.next() {
            match (c, matches!(c, '%' | '\\').then(|| chars.next()).flatten()) {
                ('%', Some('s')) => text.extend(values.next().map(String::as_str)),
                ('%', Some('%')) | ('\\', Some('\\')) => text.push(c),
                ('\\', Some('n')) => text.push('\n'),
                ('\\', Some('t')) => text.push('\t'),
                ('%' | '\\', _) => return None,
                _ => text.push(c),
            }
        }
        // The format is used again for as long as it takes values and some are left.
        if values.len() == 0 || values.len() == left {
            return Some(text);
        }
        if text.len() > crate::text::MESSAGE_BYTES_MAX {
            return None;
        }
    }
}
