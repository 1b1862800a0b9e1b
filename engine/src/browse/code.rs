//! Reads the code of a change, or of a finding, from the repository.

use std::collections::HashMap;

use docket_events::{Change, Entry, new};
use docket_projections::Finding;

use super::excerpt::{Hunk, Side, Wanted, hunks};
use super::reader::Reader;
use crate::Result;
use crate::git::{BlobId, Content, Repo};
use crate::review::patch::TextPatch;
use crate::review::shown::Decoded;

const CHANGE_LINES_MAX: usize = 3000;
pub const CHANGE_FILES_MAX: usize = 300;
const FILE_BYTES_MAX: usize = 4 << 20;
/// Of a finding's own lines, or of the change if the finding names no line.
const FINDING_LINES_MAX: usize = 30;

/// How much code a page may show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Nothing,
    AroundFindings,
    Whole,
}

/// One changed file.
pub struct CodeFile {
    pub path: String,
    /// `added`, `deleted` or `renamed from …`, and a change of mode. Empty for a plain edit.
    pub change: String,
    pub hunks: Vec<Hunk>,
    pub unshown: Option<Unshown>,
}

/// Why some or all of a file's change is not shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unshown {
    Gone,
    /// What the file is, such as `binary`.
    NotText(String),
    LeftOut,
}

/// Where a finding points. With no lines it is about its whole file, or with no path, the change.
#[derive(Clone)]
pub struct Spot {
    pub path: Option<String>,
    pub lines: Option<(u32, u32)>,
}

impl Spot {
    pub fn of(finding: &Finding) -> Self {
        let lines = finding
            .line
            .map(|line| (line, finding.end_line.unwrap_or(line)));
        Self {
            path: finding.path.clone(),
            lines,
        }
    }
}

impl Reader<'_> {
    /// The code that a finding is about, as it was reviewed. If there is none, the files say why.
    pub fn code_of(
        &self,
        finding: &Finding,
        reviewed: &Change,
        code: Code,
    ) -> Result<Vec<CodeFile>> {
        let code = if code == Code::Whole {
            Code::AroundFindings
        } else {
            code
        };
        let Some(path) = &finding.path else {
            return self.diff(&reviewed.entries, (&[Spot::of(finding)], Side::New), code);
        };
        let own = reviewed.entries.iter().find(|entry| entry.path == *path);
        let is_gone = own.is_some_and(|it| BlobId::new(&it.new_id).is_absent());
        let may_move = is_gone || own.is_some_and(|it| BlobId::new(&it.old_id).is_absent());
        let renames = self.renames(if may_move { &reviewed.entries } else { &[] })?;
        let entries = match renames
            .into_iter()
            .find(|(from, to)| [&from.path, &to.path].contains(&path))
        {
            Some((from, to)) => vec![from.clone(), to.clone()],
            None if own.is_some() => Vec::from_iter(own.cloned()),
            // A linter may flag a file that the commit did not change.
            None => Vec::from_iter(self.unchanged(finding.commit.as_deref(), path)?),
        };
        let (path, side) = (
            entries.last().map(|it| it.path.clone()),
            if is_gone { Side::Old } else { Side::New },
        );
        let at = |lines| {
            self.diff(
                &entries,
                (
                    &[Spot {
                        path: path.clone(),
                        lines,
                    }],
                    side,
                ),
                code,
            )
        };
        let files = at(Spot::of(finding).lines)?;
        match files.iter().all(|file| file.hunks.is_empty()) {
            true => at(None),
            false => Ok(files),
        }
    }

    fn renames<'e>(&self, entries: &'e [Entry]) -> Result<Vec<(&'e Entry, &'e Entry)>> {
        self.docket
            .repo_if_any()
            .map_or(Ok(Vec::new()), |repo| repo.renames(entries))
    }

    /// The first files of a change, with as much of their code as is allowed.
    pub(super) fn diff(
        &self,
        entries: &[Entry],
        (spots, side): (&[Spot], Side),
        code: Code,
    ) -> Result<Vec<CodeFile>> {
        let (entries, mut files) = (
            entries.get(..CHANGE_FILES_MAX).unwrap_or(entries),
            Vec::new(),
        );
        let renames = self.renames(entries)?;
        let moved_from =
            HashMap::<_, _>::from_iter(renames.iter().map(|(from, to)| (&to.path, *from)));
        let mut room = match code {
            Code::Whole => CHANGE_LINES_MAX,
            _ if spots.iter().any(|it| it.path.is_none()) => FINDING_LINES_MAX,
            _ => 0,
        };
        for entry in entries
            .iter()
            .filter(|it| renames.iter().all(|(from, _)| from.path != it.path))
        {
            let before = moved_from.get(&entry.path).copied().unwrap_or(entry);
            let own = Vec::from_iter(
                spots
                    .iter()
                    .filter(|it| it.path.as_ref() == Some(&entry.path)),
            );
            let limited = |(first, last): (u32, u32)| {
                first..=last.clamp(first, first.saturating_add(FINDING_LINES_MAX as u32 - 1))
            };
            let flagged = Vec::from_iter(own.iter().filter_map(|it| it.lines).map(limited));
            let mut own_room = FINDING_LINES_MAX;
            let room = if flagged.len() < own.len() && room < own_room {
                &mut own_room
            } else {
                &mut room
            };
            let (hunks, unshown) = if code == Code::Nothing || (*room == 0 && flagged.is_empty()) {
                (Vec::new(), Some(Unshown::LeftOut))
            } else {
                self.lines(
                    [&before.old_id, &entry.new_id],
                    entry,
                    Wanted {
                        flagged: &flagged,
                        side,
                        room,
                    },
                )?
            };
            let [path, change] =
                [&entry.path, &change(before, entry)].map(|it| self.censor.text(it));
            files.push(CodeFile {
                path,
                change,
                hunks,
                unshown,
            });
        }
        Ok(files)
    }

    fn lines(
        &self,
        ids: [&str; 2],
        entry: &Entry,
        wanted: Wanted,
    ) -> Result<(Vec<Hunk>, Option<Unshown>)> {
        let repo = self.docket.repo_if_any();
        let contents = match [&entry.old_mode, &entry.new_mode].contains(&&"160000".to_owned()) {
            true => Some((Content::Submodule, Content::Submodule)),
            false => content(repo, ids[0])?.zip(content(repo, ids[1])?),
        };
        let Some((old, new)) = &contents else {
            return Ok((Vec::new(), Some(Unshown::Gone)));
        };
        let [old, new] = [old, new].map(Decoded::of);
        if let Some(version) = [&new, &old]
            .into_iter()
            .find(|it| it.not_shown.is_some() && it.text.is_empty())
        {
            return Ok((Vec::new(), version.note.clone().map(Unshown::NotText)));
        }
        let shown = [&old, &new].map(|it| self.censor.file(&it.text));
        let patch = TextPatch::between("", &old.text, &new.text);
        let (hunks, is_cut) = hunks(&patch, [&shown[0], &shown[1]], wanted);
        Ok((hunks, is_cut.then_some(Unshown::LeftOut)))
    }

    /// A file of a commit, as a change that does nothing.
    fn unchanged(&self, commit: Option<&str>, path: &str) -> Result<Option<Entry>> {
        let Some((repo, commit)) = self.docket.repo_if_any().zip(commit) else {
            return Ok(None);
        };
        let Some(commit) = repo.objects.recorded_commit(commit)? else {
            return Ok(None);
        };
        let file = repo.objects.read(&format!("{}:{path}", commit.id), 0)?;
        Ok(file.map(|file| {
            new!(Entry {
                path: path.to_owned(),
                old_mode: String::new(),
                new_mode: String::new(),
                old_id: file.id.clone(),
                new_id: file.id,
            })
        }))
    }
}

/// `None` if the repository lacks it.
fn content(repo: Option<&Repo>, id: &str) -> Result<Option<Content>> {
    if BlobId::new(id).is_absent() {
        return Ok(Some(Content::Absent));
    }
    // A recorded id is only a claim, and git would take anything else for an expression.
    let repo = repo.filter(|_| id.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let object = repo
        .map(|repo| repo.objects.read(id, FILE_BYTES_MAX))
        .transpose()?;
    let blob = object.flatten().filter(|it| it.kind == "blob");
    Ok(blob.map(|it| Content::Blob {
        start: it.bytes,
        size: it.size,
    }))
}

fn change(before: &Entry, after: &Entry) -> String {
    let (old, new) = (&before.old_mode, &after.new_mode);
    if BlobId::new(&before.old_id).is_absent() {
        let link = if new == "120000" {
            ", a symbolic link"
        } else {
            ""
        };
        return format!("added{link}");
    } else if BlobId::new(&after.new_id).is_absent() {
        return "deleted".to_owned();
    }
    let moved = (before.path != after.path).then(|| format!("renamed from {}", before.path));
    let mode = (old != new).then(|| format!("mode {old} → {new}"));
    Vec::from_iter(moved.into_iter().chain(mode)).join(", ")
}
