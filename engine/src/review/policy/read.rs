//! Reads the file as it is in force at a commit.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use docket_events::Change;

use super::file::TeamFile;
use crate::Result;
use crate::git::{BlobId, CommitId, Repo};
use crate::review::questions::{QUESTIONS_BYTES_MAX, QUESTIONS_FILE};

/// What judges the children of a commit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InForce {
    /// If it is broken, the last version that was not.
    pub file: Arc<TeamFile>,
    /// Why the policy cannot be read.
    pub broken: Option<String>,
    /// The content of its allowed signers file.
    pub signers: Option<BlobId>,
}

/// Reads each commit's once.
pub struct Policies<'a> {
    repo: &'a Repo,
    by_commit: HashMap<CommitId, Rc<InForce>>,
}

/// A team's file, or what is wrong with it.
type Parsed = Result<Arc<TeamFile>, String>;

/// The file that git knows by `name`. `None` if there is none.
pub fn file_in(repo: &Repo, name: &str) -> Result<Option<Parsed>> {
    let file = repo.objects.read(name, QUESTIONS_BYTES_MAX + 1)?;
    Ok(file.map(|file| parsed(file.bytes)))
}

/// One commit after another has the same file, which costs more to parse than all the rest to read.
fn parsed(bytes: Vec<u8>) -> Parsed {
    thread_local!(static LAST: Cell<Option<(Vec<u8>, Parsed)>> = const { Cell::new(None) });
    let file = match LAST.take() {
        Some((last, file)) if last == bytes => file,
        _ => TeamFile::parse(&bytes).map(Arc::new),
    };
    LAST.set(Some((bytes, file.clone())));
    file
}

pub fn file_name(commit: &str) -> String {
    format!("{commit}:{QUESTIONS_FILE}")
}

impl InForce {
    pub fn read(repo: &Repo, commit: &str) -> Result<Self> {
        let cause = match Self::sound(repo, commit)? {
            Ok(sound) => return Ok(sound),
            Err(cause) => cause,
        };
        // Breaking the file must not be a way to switch the policy off.
        let mut last = Self::default();
        for earlier in repo.versions_on_line(commit, QUESTIONS_FILE)? {
            if let Ok(sound) = Self::sound(repo, &earlier)? {
                last = sound;
                break;
            }
        }
        let file = repo.objects.read(&file_name(commit), QUESTIONS_BYTES_MAX)?;
        let mut letters = file
            .map(|it| it.bytes.to_ascii_lowercase())
            .unwrap_or_default();
        letters.retain(u8::is_ascii_graphic);
        let names = |table: &str| memchr::memmem::find(&letters, table.as_bytes()).is_some();
        Ok(
            match last.file.has_policy() || names("[policy") || names("[rule") {
                true => Self {
                    broken: Some(cause),
                    ..last
                },
                false => Self::default(),
            },
        )
    }

    /// Whether the commit that is checked out has a policy, even a broken one.
    pub fn binds_head(repo: &Repo) -> Result<bool> {
        let read = repo.head()?.map(|head| Self::read(repo, &head));
        Ok((read.transpose()?).is_some_and(|it| it.file.has_policy() || it.broken.is_some()))
    }

    /// Whether a change touches the file, or its signers.
    pub fn is_touched_by(&self, change: &Change) -> bool {
        change
            .paths()
            .any(|path| path == QUESTIONS_FILE || Some(path) == self.file.signers())
    }

    fn sound(repo: &Repo, commit: &str) -> Result<Result<Self, String>> {
        let file = match file_in(repo, &file_name(commit))? {
            Some(Err(cause)) => return Ok(Err(cause)),
            file => file.and_then(Result::ok).unwrap_or_default(),
        };
        let mut signers = None;
        if let Some(path) = file.signers() {
            match repo.objects.read(&format!("{commit}:{path}"), 0)? {
                Some(found) if found.kind == "blob" => signers = Some(BlobId::new(found.id)),
                _ => {
                    return Ok(Err(format!(
                        "`signers` names {path}, which is not a tracked file"
                    )));
                }
            }
        }
        Ok(Ok(Self {
            file,
            broken: None,
            signers,
        }))
    }
}

impl<'a> Policies<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self {
            repo,
            by_commit: HashMap::new(),
        }
    }

    /// A commit with no parent is judged by no file.
    pub fn at(&mut self, commit: Option<&CommitId>) -> Result<Rc<InForce>> {
        let Some(commit) = commit else {
            return Ok(Rc::default());
        };
        if let Some(known) = self.by_commit.get(commit) {
            return Ok(Rc::clone(known));
        }
        let read = Rc::new(InForce::read(self.repo, commit)?);
        self.by_commit.insert(commit.clone(), Rc::clone(&read));
        Ok(read)
    }

    /// Spares a reading: most commits have their parent's file. `change` must come from git.
    pub fn learn(&mut self, commit: &CommitId, change: &Change) {
        if let [parent] = &change.parents[..]
            && let Some(before) = self.by_commit.get(parent.as_str())
            && before.broken.is_none()
            && !before.is_touched_by(change)
        {
            self.by_commit.insert(commit.clone(), Rc::clone(before));
        }
    }
}
