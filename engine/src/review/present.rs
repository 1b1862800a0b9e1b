//! Puts a change before a reviewer: as prompts for a command, or file by file to the built-in rules.

use docket_events::{NotShown, NotShownCause, ReviewStarted, new};

use super::builtin::Builtin;
use super::decide::Replies;
use super::parts::Parts;
use super::patch::TextPatch;
use super::policy::TeamFile;
use super::prompt::{self, CommitPrompt};
use super::shown::{self, Decoded};
use super::{Reviewer, moves, questions};
use crate::git::{BlobId, Content, Delta, Repo};
use crate::{Error, Result};

/// A prompt, and the paths that go unread if it gets no review.
pub type Prompt = (String, Vec<String>);

/// What the built-in rules find, in every file or in those that `team` hides, is among the replies.
pub fn present(
    repo: &Repo,
    started: &ReviewStarted,
    delta: &Delta,
    reviewer: &Reviewer,
    team: &TeamFile,
) -> Result<(Vec<Prompt>, Replies)> {
    let (mut replies, mut rules) = (Replies::default(), Builtin::default());
    replies.answer_from = team.answer_from();
    let claimed = started.text.claimed.iter().map(|(id, text)| (*id, &**text));
    let claims = prompt::claims(&Vec::from_iter(claimed), reviewer.part_bytes);
    let mut parts = Parts::leaving(claims.len(), reviewer.part_bytes);
    let (mut left_out, mut moved) = (Vec::new(), Vec::new());
    let files = moves::changed(repo, &delta.change.entries, team)?;
    for file in &files {
        let entry = &file.entry;
        if let Some(from) = file
            .from
            .filter(|_| file.is_only_moved() && !reviewer.is_builtin())
        {
            moved.push((from, entry.path.as_str()));
            continue;
        }
        let (old, new) = repo.objects.contents(entry)?;
        let (old, new) = (Decoded::of(&old), Decoded::of(&new));
        let mut is_shown = new.not_shown != Some(NotShownCause::Size);
        let is_hidden = team.hides(&entry.path);
        if is_shown {
            let patch = TextPatch::between(&entry.path, &old.text, &new.text);
            replies.lines_changed += patch.lines_changed();
            match reviewer.is_builtin() || is_hidden {
                false => is_shown = parts.add(file, [&old, &new], &patch).is_ok(),
                true => rules.inspect(&patch, file.from),
            }
        }
        if file.is_only_moved() {
            continue;
        } else if is_hidden && (!reviewer.is_builtin() || new.not_shown.is_some()) {
            let (path, cause) = (entry.path.clone(), NotShownCause::Policy);
            replies.not_shown.push(new!(NotShown { path, cause }));
            continue;
        }
        let (path, too_large) = (
            entry.path.clone(),
            (!is_shown).then_some(NotShownCause::Size),
        );
        left_out.extend(too_large.map(|_| path.clone()));
        if !is_shown || shown::is_unread(entry, &old, &new) {
            replies.unread.push(path.clone());
        }
        let cause = too_large.or(shown::cause(entry, &old, &new));
        (replies.not_shown).extend(cause.map(|cause| new!(NotShown { path, cause })));
    }
    for group in moves::grouped(&moved) {
        if parts.add_move(&group).is_err() {
            for (_, path) in group.files {
                let (path, cause) = (path.to_owned(), NotShownCause::Size);
                left_out.push(path.clone());
                replies.unread.push(path.clone());
                replies.not_shown.push(new!(NotShown { path, cause }));
            }
        }
    }
    if reviewer.is_builtin() {
        replies.texts.push(rules.finish());
        return Ok((Vec::new(), replies));
    }
    let mut asked = questions::of(started);
    asked.retain(|it| !started.claims.contains_key(&it.id));
    replies.texts.extend(rules.failures(&asked));
    let hidden = replies
        .not_shown
        .iter()
        .filter(|it| it.cause == NotShownCause::Policy);
    let hidden = Vec::from_iter(hidden.map(|it| it.path.clone()));
    // If the reviewer fails, what the rules found must not pass for a whole review.
    parts
        .parts
        .iter_mut()
        .take(1)
        .for_each(|part| part.paths.extend(hidden.clone()));
    Ok((
        prompts(
            repo,
            started,
            delta,
            parts,
            &claims,
            [&left_out, &hidden, team.context()],
        )?,
        replies,
    ))
}

/// The reviewer is shown what the start of its review records, and the diff.
fn prompts(
    repo: &Repo,
    started: &ReviewStarted,
    delta: &Delta,
    mut parts: Parts,
    claims: &str,
    [too_large, hidden, standing]: [&[String]; 3],
) -> Result<Vec<Prompt>> {
    let mut context = Vec::new();
    for file in &started.context {
        let gone = || Error::input(format!("object {} of {} is missing", file.id, file.path));
        let bytes = repo.objects.blob(&BlobId::new(&file.id))?;
        let content = Content::of(bytes.ok_or_else(gone)?);
        context.push((file.path.clone(), Decoded::of(&content).text.into()));
    }
    let prompt = CommitPrompt {
        questions: &questions::of(started),
        message: &started.text.message,
        context: &context,
        standing,
        claims,
        hidden,
        paths: &Vec::from_iter(started.change.paths().map(str::to_owned)),
        unread: too_large,
        is_merge: delta.base.is_merge,
    };
    parts.widen();
    let (count, numbered) = (parts.parts.len(), (1..).zip(parts.parts));
    Ok(numbered
        .map(|(number, part)| (prompt.render(&part, number, count), part.paths))
        .collect())
}
