//! Follows a line from the commit that git blames, back through squashes and other rewrites, to
//! the commit that wrote it.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use docket_events::{Coverage, Entry, FileLines};
use docket_projections::{Review, Snapshot};

use super::Assessor;
use super::decide::{Assessment, Lines};
use super::sources::{Source, ancestors, reviews_of, sources_of};
use crate::Result;
use crate::git::{Blamed, BlobId, CommitId, Repo};
use crate::lookup;
use crate::review::line_map::Fate;
use crate::review::reported::Place;
use crate::review::versions::{Versions, in_version};
use crate::text::Censor;

/// One commit that adds the line.
pub struct Stop {
    pub commit: Rc<Assessment>,
    pub path: String,
    /// None if this clone lacks that version of the file.
    pub line: Option<FileLines>,
}

pub struct Trail {
    /// The commit that git blames.
    pub landed: Stop,
    /// Each is a source of the one before it.
    pub earlier: Vec<Stop>,
    /// The sources of the last stop that may have written the line, if no more can be told.
    pub among: Vec<String>,
}

impl Trail {
    pub fn writer(&self) -> &Stop {
        self.earlier.last().unwrap_or(&self.landed)
    }

    pub fn stops(&self) -> impl DoubleEndedIterator<Item = &Stop> {
        std::iter::once(&self.landed).chain(&self.earlier)
    }

    pub fn commits(&self) -> Vec<Rc<Assessment>> {
        self.stops().map(|it| Rc::clone(&it.commit)).collect()
    }
}

type Sources = Rc<[(Source, Rc<Assessment>)]>;

/// It remembers what it learns of each commit, since many lines share one.
pub struct Tracker<'a> {
    pub versions: Versions<'a>,
    repo: &'a Repo,
    assessor: Assessor<'a>,
    assessed: HashMap<CommitId, Rc<Assessment>>,
    sources: HashMap<String, Sources>,
    /// By commit and new path, the entry that deletes the old path.
    renames: HashMap<String, HashMap<String, Entry>>,
}

impl<'a> Tracker<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, repo: &'a Repo, lines: &'a Lines) -> Result<Self> {
        Ok(Self {
            versions: Versions::new(repo),
            repo,
            assessor: Assessor::new(snapshot, Some(repo), lines)?,
            assessed: HashMap::new(),
            sources: HashMap::new(),
            renames: HashMap::new(),
        })
    }

    pub fn censor(&self) -> Rc<Censor> {
        Rc::clone(&self.assessor.censor)
    }

    pub fn assess(&mut self, id: &CommitId) -> Result<Rc<Assessment>> {
        if let Some(known) = self.assessed.get(id) {
            return Ok(Rc::clone(known));
        }
        let assessment = Rc::new(match lookup::recorded(self.repo, id)? {
            lookup::Located::InRepo(commit) => self.assessor.one(&commit)?,
            lookup::Located::OnRecord(id) => self.assessor.recorded(&id)?,
        });
        self.assessed.insert(id.clone(), Rc::clone(&assessment));
        Ok(assessment)
    }

    pub fn trail(&mut self, blamed: Blamed) -> Result<Trail> {
        let (commit, path) = (self.assess(&blamed.commit)?, blamed.path);
        let place = Place {
            path: path.clone(),
            line: Some(blamed.line),
            end_line: None,
        };
        let line = entry(&commit, &path).and_then(|it| in_version(place, &it.new_id));
        let mut trail = Trail {
            landed: Stop { commit, path, line },
            earlier: Vec::new(),
            among: Vec::new(),
        };
        while self.extend(&mut trail)? {}
        Ok(trail)
    }

    /// The reviews of the commits of a trail, and of all that the last was made from. Oldest first.
    pub fn reviews(&mut self, commits: &[Rc<Assessment>]) -> Result<Vec<Review>> {
        let mut all = commits.to_vec();
        if let Some(last) = commits.last() {
            let sources = ancestors(&mut self.assessor, last)?;
            all.extend(sources.into_iter().map(|(_, source)| source));
        }
        let mut reviews = BTreeMap::new();
        for commit in all {
            for review in reviews_of(self.assessor.snapshot, &commit)? {
                reviews.entry(review.record.order).or_insert(review);
            }
        }
        Ok(reviews.into_values().collect())
    }

    /// Adds the source of the last stop that adds the line, and says whether there is one.
    fn extend(&mut self, trail: &mut Trail) -> Result<bool> {
        let last = trail.writer();
        let (sources, mut path, mut line) = (
            self.sources(&last.commit)?,
            last.path.clone(),
            last.line.clone(),
        );
        let mut left = Vec::from_iter(sources.iter());
        left.retain(|(source, _)| trail.stops().all(|it| it.commit.record.id != source.commit));
        // An amend that passed the gate is the commit itself, in its final form.
        if left.len() == 1 && last.commit.coverage == Coverage::Reviewed {
            return Ok(false);
        }
        // The latest source is undone first, until the line is no longer there.
        while let Some((source, commit)) = left.pop() {
            let Some(changed) = entry(commit, &path) else {
                continue;
            };
            let old = self.before(commit, changed)?;
            let after = match self.follow(line.as_ref(), &changed.new_id)? {
                Some((_, fate)) if fate != Fate::Untouched => continue,
                after => after.map(|(after, _)| after),
            };
            let is_writer = match self.follow(after.as_ref(), &old.old_id)? {
                Some((mut before, Fate::Untouched)) => {
                    before.path.clone_from(&old.path);
                    (path, line) = (old.path, Some(before));
                    continue;
                }
                Some(_) => true,
                // Without the files, it is still certain if no other source can have written it.
                None => {
                    left.retain(|(_, other)| entry(other, &old.path).is_some());
                    left.is_empty() && source.same_patch
                }
            };
            if is_writer {
                let (commit, line) = (Rc::clone(commit), after);
                trail.earlier.push(Stop { commit, path, line });
            } else {
                let among = left.iter().map(|(other, _)| other).chain([source]);
                trail.among = among.map(|it| it.commit.clone()).collect();
            }
            return Ok(is_writer);
        }
        Ok(false)
    }

    fn follow(
        &mut self,
        line: Option<&FileLines>,
        blob: &str,
    ) -> Result<Option<(FileLines, Fate)>> {
        line.map_or(Ok(None), |line| self.versions.follow(line, blob))
    }

    fn sources(&mut self, commit: &Assessment) -> Result<Sources> {
        if let Some(known) = self.sources.get(&commit.record.id) {
            return Ok(Rc::clone(known));
        }
        let sources = Sources::from(sources_of(&mut self.assessor, commit)?);
        self.sources
            .insert(commit.record.id.clone(), Rc::clone(&sources));
        Ok(sources)
    }

    /// The entry that has a changed file's old path and version, which is another if it was renamed.
    fn before(&mut self, commit: &Assessment, changed: &Entry) -> Result<Entry> {
        let id = &commit.record.id;
        if BlobId::new(&changed.old_id).is_absent() && !self.renames.contains_key(id) {
            let renames = self.repo.renames(&commit.change.entries)?.into_iter();
            let renames = renames.map(|(from, to)| (to.path.clone(), from.clone()));
            self.renames.insert(id.clone(), renames.collect());
        }
        let renamed = self.renames.get(id).and_then(|it| it.get(&changed.path));
        Ok(renamed.unwrap_or(changed).clone())
    }
}

fn entry<'a>(commit: &'a Assessment, path: &str) -> Option<&'a Entry> {
    commit.change.entries.iter().find(|it| it.path == path)
}
