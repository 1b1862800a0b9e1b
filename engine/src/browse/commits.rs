//! Commits, for a list and for a page of their own.

use std::collections::HashMap;
use std::slice;

use chrono::{DateTime, Utc};
use docket_events::{Coverage, Entry, Status};
use docket_projections::Review;
use uuid::Uuid;

use super::code::{CHANGE_FILES_MAX, Code, CodeFile, Spot};
use super::excerpt::Side;
use super::reader::Reader;
use super::window::Window;
use crate::audit::{Lines, stories, story_under};
use crate::git::{CommitId, CommitObject};
use crate::lookup::{self, Located};
use crate::review::line_map::Fate;
use crate::review::versions::{Versions, lines_of};
use crate::{Audit, AuditedCommit, Result, Source, Why};

/// How many commits' stories are held at once.
const BATCH_COMMITS: usize = 1000;

/// What git says of a commit, and what it was made from.
pub struct Described {
    pub id: String,
    pub at: DateTime<Utc>,
    pub name: String,
    pub agent: Option<String>,
    pub parents: Vec<String>,
    pub message: String,
    pub sources: Vec<Source>,
    /// All that a search looks in.
    pub words: String,
    entries: Vec<Entry>,
    is_rewritten: bool,
}

/// A commit's story, and its description if the repository has it.
pub struct Told {
    pub why: Why,
    pub described: Option<Described>,
}

/// A commit's change.
pub struct Diff {
    pub files: Vec<CodeFile>,
    pub more_files: u64,
    /// The path and the last line of each finding that is in it.
    pub places: HashMap<Uuid, (String, u32)>,
}

impl Reader<'_> {
    /// The commit that `typed` names, in the repository or on record.
    pub fn commit(&self, typed: &str) -> Result<Told> {
        let commit = lookup::commit(self.docket, self.snapshot, typed)?;
        let tips = if self.range.is_empty() {
            Vec::new()
        } else {
            self.range_then()?.tips
        };
        let audit = (tips.iter().map(CommitId::new).collect(), self.options);
        let why = story_under(self.docket, self.snapshot, &commit, audit)?;
        let mut described = match &commit {
            Located::InRepo(commit) => self.describe(slice::from_ref(commit))?.pop(),
            Located::OnRecord(_) => None,
        };
        described.iter_mut().for_each(|it| it.learn(&why));
        Ok(Told { why, described })
    }

    /// Gives every commit of an audited window, parents first.
    pub fn each_commit(
        &self,
        (window, audit): (&Window, &Audit),
        mut each: impl FnMut(&AuditedCommit, Told) -> Result<()>,
    ) -> Result<()> {
        let batches = window.scope.commits.chunks(BATCH_COMMITS);
        for (commits, audited) in batches.zip(audit.commits.chunks(BATCH_COMMITS)) {
            let told = self
                .stories(commits, &window.scope.passes)?
                .into_iter()
                .zip(self.describe(commits)?);
            for (audited, (mut why, mut described)) in audited.iter().zip(told) {
                // The story must end on this audit's verdict, which may be stricter than a plain one.
                (why.ok, why.problems) = (audited.ok, audited.problems.clone());
                described.learn(&why);
                each(
                    audited,
                    Told {
                        why,
                        described: Some(described),
                    },
                )?;
            }
        }
        Ok(())
    }

    /// The commits of a window, latest first, without their sources.
    pub fn described(&self, window: &Window) -> Result<Vec<Described>> {
        let mut described = self.describe(&window.scope.commits)?;
        for commit in &mut described {
            let record = self.snapshot.commit(&commit.id)?;
            commit.agent = record.landing().and_then(|it| it.agent.clone());
            commit
                .words
                .extend(commit.agent.iter().flat_map(|agent| [" ", agent]));
            commit.is_rewritten = !record.rewritten.is_empty();
        }
        described.reverse();
        Ok(described)
    }

    /// The verdicts on some commits of a window, by id. Each of those learns its sources.
    pub fn judge(
        &self,
        window: Window,
        some: &mut [Described],
    ) -> Result<HashMap<String, AuditedCommit>> {
        let (mut scope, mut by_id) = (
            window.scope,
            HashMap::<_, _>::from_iter(some.iter_mut().map(|it| (it.id.clone(), it))),
        );
        scope.commits.retain(|it| by_id.contains_key(&*it.id));
        let audit = Audit::of(self.docket, self.snapshot, &scope, self.options)?;
        let mut verdicts = audit.commits.iter();
        scope.commits.retain(|commit| {
            let has_sources = |it: &AuditedCommit| {
                matches!(
                    it.coverage,
                    Coverage::Carried | Coverage::Changed | Coverage::Waived
                )
            };
            verdicts.next().is_some_and(has_sources)
                || by_id.get(&*commit.id).is_some_and(|it| it.is_rewritten)
        });
        for why in self.stories(&scope.commits, &scope.passes)? {
            by_id
                .get_mut(&why.commit)
                .into_iter()
                .for_each(|it| it.learn(&why));
        }
        Ok(audit
            .commits
            .into_iter()
            .map(|it| (it.commit.clone(), it))
            .collect())
    }

    pub fn change(&self, told: &Told, code: Code) -> Result<Diff> {
        let recorded = match &told.described {
            Some(_) => None,
            None => self.snapshot.commit(&told.why.commit)?.changes.pop(),
        };
        let entries = told.described.as_ref().map(|it| &it.entries);
        let entries = entries.or(recorded.as_ref().map(|it| &it.entries));
        let entries = entries.map_or(&[][..], Vec::as_slice);
        let (mut spots, mut places) = (Vec::new(), HashMap::new());
        for (id, spot) in self.spots(&told.why.reviews, entries)? {
            places.extend(
                spot.path
                    .clone()
                    .zip(spot.lines)
                    .map(|(path, (_, last))| (id, (path, last))),
            );
            spots.push(spot);
        }
        let files = self.diff(entries, (&spots, Side::New), code)?;
        let more_files = entries.len().saturating_sub(CHANGE_FILES_MAX) as u64;
        Ok(Diff {
            files,
            more_files,
            places,
        })
    }

    /// Where the findings that landed are in a change, as far as their lines can be followed there.
    fn spots(&self, reviews: &[Review], entries: &[Entry]) -> Result<Vec<(Uuid, Spot)>> {
        let Some(mut versions) = self.docket.repo_if_any().map(Versions::new) else {
            return Ok(Vec::new());
        };
        let mut spots = Vec::new();
        for review in reviews.iter().filter(|it| it.commit.is_some()) {
            for finding in review
                .findings
                .iter()
                .filter(|it| it.record.own_status != Status::Repeated)
            {
                let Some(lines) = lines_of(review, finding) else {
                    continue;
                };
                let Some(entry) = entries.iter().find(|it| it.path == lines.path) else {
                    continue;
                };
                if let Some((there, Fate::Untouched | Fate::Close)) =
                    versions.follow(&lines, &entry.new_id)?
                {
                    let lines = Some((there.line, there.end_line));
                    spots.push((
                        finding.id,
                        Spot {
                            path: Some(there.path),
                            lines,
                        },
                    ));
                }
            }
        }
        Ok(spots)
    }

    fn stories(&self, commits: &[CommitObject], passes: &[Lines]) -> Result<Vec<Why>> {
        let told = |lines| stories(self.docket, self.snapshot, commits, lines);
        passes
            .first()
            .filter(|_| !commits.is_empty())
            .map_or(Ok(Vec::new()), told)
    }

    fn describe(&self, commits: &[CommitObject]) -> Result<Vec<Described>> {
        let deltas = self.docket.repo()?.deltas(&Vec::from_iter(commits))?;
        let described = commits.iter().zip(deltas).map(|(commit, delta)| {
            let [name, email, message] = [&commit.author_name, &commit.author, &commit.message]
                .map(|it| self.censor.text(it));
            let paths = self
                .censor
                .text(&Vec::from_iter(delta.change.paths()).join(" "));
            Described {
                id: commit.id.to_string(),
                at: commit.committed_at,
                words: format!("{} {name} {email} {message} {paths}", commit.id),
                name,
                agent: None,
                parents: delta.change.parents,
                message,
                sources: Vec::new(),
                entries: delta.change.entries,
                is_rewritten: false,
            }
        });
        Ok(described.collect())
    }
}

impl Described {
    fn learn(&mut self, why: &Why) {
        self.agent = why.landing.as_ref().and_then(|it| it.agent.clone());
        let words = why
            .sources
            .iter()
            .flat_map(|it| [&it.commit].into_iter().chain(&it.subject))
            .chain(&self.agent);
        self.words.extend(words.flat_map(|word| [" ", word]));
        self.sources.clone_from(&why.sources);
    }
}
