//! The sample's source files, and what edits make of them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::rc::Rc;

use docket_events::{Change, Digest, Entry, QuestionId, Severity, new};
use fastrand::Rng;
use serde::Deserialize;

use crate::git::{BlobId, Content, LineSum};
use crate::review::patch::TextPatch;
use crate::review::reported::Place;
use crate::{Error, Result};

/// What one sample commit leaks. It looks like no credential, so only a redaction hides it.
pub const SECRET: &str = "sample-not-a-real-login-0451";
/// Both lists are in git's order, so the files are too.
pub const AREAS: [&str; 8] = [
    "api", "auth", "billing", "cache", "export", "search", "sync", "upload",
];
const NAMES: [&str; 8] = [
    "client", "config", "handler", "jobs", "model", "service", "store", "views",
];
const FUNCTIONS_PER_FILE: usize = 4;

/// One table of `snippets.toml`.
#[derive(Deserialize)]
pub struct Snippet {
    code: String,
    pub question: QuestionId,
    pub severity: Option<Severity>,
    pub rule: Option<String>,
    pub fault: String,
    pub excuse: String,
    pub subjects: Vec<String>,
}

/// One function of one file.
#[derive(Clone)]
pub struct Spot {
    pub file: usize,
    function: usize,
    pub snippet: Rc<Snippet>,
}

#[derive(Clone)]
struct Function {
    snippet: Rc<Snippet>,
    number: u32,
    is_faulty: bool,
}

#[derive(Clone, Default)]
pub struct File {
    pub path: String,
    pub text: String,
    pub blob: String,
    functions: Vec<Function>,
    /// It keeps any two commits from having the same diff.
    revision: u32,
    /// For each function, the first and last line of its fault.
    faults: Vec<Option<(u32, u32)>>,
}

/// Some files, by their index, each before and after a change.
#[derive(Clone, Default)]
pub struct Patch(BTreeMap<usize, (Option<Rc<File>>, Rc<File>)>);

/// Every file, as the latest commit to it left it.
pub struct Code {
    files: Vec<Rc<File>>,
    pub leaky: Rc<Snippet>,
}

impl Spot {
    pub fn area(&self) -> usize {
        self.file / NAMES.len()
    }
}

impl Code {
    pub fn new(rng: &mut Rng) -> Result<Self> {
        let text = include_str!("snippets.toml").replace("{secret}", SECRET);
        let tables: BTreeMap<String, Vec<Snippet>> = toml::from_str(&text).map_err(Error::bug)?;
        let mut snippets = Vec::from_iter(tables.into_values().flatten().map(Rc::new));
        let leaky = snippets.pop().ok_or_else(|| Error::bug("no snippets"))?;
        let mut files = Vec::new();
        for (area, name) in AREAS.iter().flat_map(|area| NAMES.map(|name| (area, name))) {
            rng.shuffle(&mut snippets);
            let function = |snippet: &Rc<Snippet>| Function {
                snippet: Rc::clone(snippet),
                number: rng.u32(10..60),
                is_faulty: false,
            };
            let functions = snippets.iter().take(FUNCTIONS_PER_FILE).map(function);
            let file = File {
                path: format!("sample/{area}/{name}.py"),
                functions: functions.collect(),
                ..File::default()
            };
            files.push(file.next_revision());
        }
        Ok(Self { files, leaky })
    }

    /// Adds every file.
    pub fn whole(&self) -> Patch {
        let added = self.files.iter().map(|file| (None, Rc::clone(file)));
        Patch(added.enumerate().collect())
    }

    /// Every function of an area, by its index.
    pub fn spots(&self, area: usize) -> impl Iterator<Item = Spot> {
        let files = self.files.iter().enumerate().skip(area * NAMES.len());
        files.take(NAMES.len()).flat_map(|(file, held)| {
            let functions = held.functions.iter().enumerate();
            functions.map(move |(function, it)| Spot {
                file,
                function,
                snippet: Rc::clone(&it.snippet),
            })
        })
    }

    pub fn is_faulty(&self, spot: &Spot) -> bool {
        self.files[spot.file].functions[spot.function].is_faulty
    }

    /// Edits each of `spots`, and puts its fault in the first `faults` of them.
    pub fn edit(&self, spots: &[Spot], faults: usize) -> Patch {
        let mut edited = BTreeMap::new();
        for (index, spot) in spots.iter().enumerate() {
            let file =
                (edited.entry(spot.file)).or_insert_with(|| (*self.files[spot.file]).clone());
            let function = &mut file.functions[spot.function];
            *function = Function {
                snippet: Rc::clone(&spot.snippet),
                number: 10 + (function.number + 7) % 50,
                is_faulty: index < faults,
            };
        }
        let old = |index: usize| self.files.get(index).cloned();
        let versions = edited.into_iter();
        Patch(BTreeMap::from_iter(versions.map(|(index, new)| {
            (index, (old(index), new.next_revision()))
        })))
    }

    pub fn apply(&mut self, patch: &Patch) {
        for (index, (_, new)) in &patch.0 {
            self.files[*index] = Rc::clone(new);
        }
    }
}

impl File {
    fn next_revision(mut self) -> Rc<Self> {
        self.revision += 1;
        let (area, revision) = (
            self.path.split('/').nth(1).unwrap_or_default(),
            self.revision,
        );
        let mut text = format!(
            "\"\"\"Sample code, invented by `docket demo`.\"\"\"\n\nfrom sample.common import *\n\n\
             AREA = \"{area}\"\nREVISION = {revision}\n"
        );
        let mut line = text.lines().count() as u32;
        self.faults.clear();
        for function in &self.functions {
            let (mut fault, left_out) = (None, if function.is_faulty { "+" } else { "-" });
            let code = (function.snippet.code).replace("{n}", &function.number.to_string());
            let marked = code.lines().filter_map(|it| it.split_at_checked(1));
            for (mark, code) in [(" ", ""); 2].into_iter().chain(marked) {
                if mark != left_out {
                    line += 1;
                    text.extend([code, "\n"]);
                    if mark == "-" {
                        fault.get_or_insert((line, line)).1 = line;
                    }
                }
            }
            self.faults.push(fault);
        }
        (self.blob, self.text) = (BlobId::of(text.as_bytes(), 40).to_string(), text);
        Rc::new(self)
    }
}

impl Patch {
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.0.values().map(|(_, new)| &**new)
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files().find(|file| file.path == path)
    }

    /// The lines of the fault that it puts in `spot`.
    pub fn place(&self, spot: &Spot) -> Option<Place> {
        let (_, file) = self.0.get(&spot.file)?;
        let (line, end_line) = (*file.faults.get(spot.function)?)?;
        Some(Place {
            path: file.path.clone(),
            line: Some(line),
            end_line: (end_line > line).then_some(end_line),
        })
    }

    /// Squashes a later patch into this one.
    pub fn add(&mut self, later: &Self) {
        for (index, versions) in &later.0 {
            self.0.entry(*index).or_insert_with(|| versions.clone()).1 = Rc::clone(&versions.1);
        }
    }

    pub fn lines_changed(&self) -> u64 {
        let lines = |(old, new): &(Option<Rc<File>>, Rc<File>)| {
            TextPatch::between("", old.as_ref().map_or("", |it| &it.text), &new.text)
                .lines_changed()
        };
        self.0.values().map(lines).sum()
    }

    /// What git would report for it.
    pub fn change(&self, parents: Vec<String>) -> Change {
        let (mut raw, mut sum, mut entries) = (String::new(), LineSum::default(), Vec::new());
        for (old, new) in self.0.values() {
            let (status, old_mode, old_id) = match old {
                Some(old) => ('M', "100644", old.blob.clone()),
                None => ('A', "000000", "0".repeat(40)),
            };
            let (path, new_id) = (&new.path, &new.blob);
            let _ = write!(
                raw,
                ":{old_mode} 100644 {old_id} {new_id} {status}\0{path}\0"
            );
            let entry = new!(Entry {
                path: path.clone(),
                old_mode: old_mode.to_owned(),
                new_mode: "100644".to_owned(),
                old_id,
                new_id: new_id.clone(),
            });
            let content = |file: &Rc<File>| Content::of(file.text.clone());
            let old = old.as_ref().map_or(Content::Absent, content);
            sum = sum + LineSum::of(&entry, &old, &content(new));
            entries.push(entry);
        }
        new!(Change {
            parents,
            diff: Digest::of(raw),
            entries,
            line_sum: sum.to_string(),
            both_sides: Vec::new(),
        })
    }
}
