//! The shape of the code: no circles of imports, and decisions apart from I/O.
//!
//! The source is read as text, laid out by rustfmt, so that paths in macros and attributes count.
//! A call to a method that another file adds to a type names no path, and is not seen.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    let comment_or_test = r"(?m)//.*|^#\[cfg\(test\)\]\n(?:#.*\n)*(?:.*;$|(?s:.*?)^\}$)";
    let child = r"(?m)^(?:pub\S* )?mod (\w+);";
    let import = r"(?m)^ *(?:pub\S* )?use ([^;]+);";
    let export = r"(?m)^(?:pub\S* (?:fn|const|static|type|trait)| *pub\S* (?:struct|enum)) (\w+)";
    let path = r"\b(\w+(?:::\w+)+|[A-Z]\w*)";
    [comment_or_test, child, import, export, path].map(|it| Regex::new(it).unwrap())
});

/// By their paths from the root of the crate.
type Modules = BTreeMap<Vec<String>, Module>;

struct Module {
    /// The name that each `use` binds, which for a glob is `*`, and its path.
    imports: Vec<(String, Vec<String>)>,
    exports: Vec<String>,
    paths: Vec<Vec<String>>,
}

fn segments(path: &str) -> Vec<String> {
    let named = path.split("::").filter(|it| !["self", "*"].contains(it));
    named.map(str::to_owned).collect()
}

/// Takes a `use` tree apart.
fn leaves(tree: &str) -> Vec<(String, Vec<String>)> {
    let (mut prefixes, mut leaves) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', ',', '}']) {
        let text = piece.trim_end_matches(['{', ',', '}']).trim();
        if piece.ends_with('{') {
            prefixes.push(text);
        } else if !text.is_empty() {
            let (leaf, alias) = text.split_once(" as ").unzip();
            let path = segments(&(prefixes.concat() + leaf.unwrap_or(text)));
            let name = alias.or(text.ends_with('*').then_some("*"));
            leaves.push((name.unwrap_or(path.last().unwrap()).to_owned(), path));
        }
        prefixes.pop_if(|_| piece.ends_with('}'));
    }
    leaves
}

fn load(src: &Path, at: Vec<String>, modules: &mut Modules) {
    let [comment_or_test, child, import, export, path] = &*PATTERNS;
    let stem = src.join(at.join("/"));
    let read = |name| fs::read_to_string(stem.join(name)).ok();
    let text = ["mod.rs", "lib.rs", "main.rs"].into_iter().find_map(read);
    let text = text.unwrap_or_else(|| fs::read_to_string(stem.with_extension("rs")).unwrap());
    let code = comment_or_test.replace_all(&text, "");
    let all = |pattern: &'static Regex| pattern.captures_iter(&code).map(|it| it[1].to_owned());
    for name in all(child) {
        load(src, [at.clone(), vec![name]].concat(), modules);
    }
    let imports: Vec<_> = all(import).flat_map(|tree| leaves(&tree)).collect();
    let imported = imports.iter().map(|(_, path)| path.clone());
    let module = Module {
        paths: all(path).map(|it| segments(&it)).chain(imported).collect(),
        exports: all(export).collect(),
        imports,
    };
    modules.insert(at, module);
}

/// The module that defines what `path` names in module `at`. Another crate's item stays in `at`.
fn resolve(modules: &Modules, at: &[String], path: &[String], hops_left: u8) -> Vec<String> {
    // Globs may import each other without end.
    let (Some((name, rest)), 1..) = (path.split_first(), hops_left) else {
        return at.to_vec();
    };
    let go = |at: &[String], path: &[String]| resolve(modules, at, path, hops_left - 1);
    let child = [at, &path[..1]].concat();
    let bound = |name| modules[at].imports.iter().filter(move |it| it.0 == name);
    match (name.as_str(), bound(name.as_str()).next()) {
        ("crate", _) => go(&[], rest),
        ("super", _) => go(&at[..at.len().saturating_sub(1)], rest),
        _ if modules.contains_key(&child) => go(&child, rest),
        (_, Some((_, import))) => go(at, &[import, rest].concat()),
        _ => (bound("*").map(|(_, glob)| go(&go(at, glob), path)))
            .find(|home| modules[home].exports.contains(name))
            .unwrap_or_else(|| at.to_vec()),
    }
}

/// The shortest circle from each file or folder through its later siblings.
fn circles(src: &Path) -> Vec<String> {
    let mut modules = Modules::new();
    load(src, Vec::new(), &mut modules);
    let mut edges = BTreeMap::<String, BTreeSet<String>>::new();
    for (from, module) in &modules {
        for to in (module.paths.iter()).map(|path| resolve(&modules, from, path, 10)) {
            // Where the two part, they are siblings. A module and its ancestor never part.
            if let Some(fork) = from.iter().zip(&to).position(|(from, to)| from != to) {
                let [from, to] = [from, &to].map(|path| path[..=fork].join("/"));
                edges.entry(from).or_default().insert(to);
            }
        }
    }
    let circle_from = |start: &String| {
        let (mut trails, mut seen) = (VecDeque::from([(start, start.clone())]), BTreeSet::new());
        while let Some((last, trail)) = trails.pop_front() {
            for next in edges.get(last).into_iter().flatten() {
                if next == start {
                    return Some(format!("{trail} -> {next}"));
                } else if next > start && seen.insert(next) {
                    trails.push_back((next, format!("{trail} -> {next}")));
                }
            }
        }
        None
    };
    edges.keys().filter_map(circle_from).collect()
}

#[test]
fn no_files_or_folders_import_each_other_in_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut found = BTreeMap::from(
        ["events", "projections", "engine", "cli"]
            .map(|name| (name, circles(&root.join(name).join("src")))),
    );
    found.retain(|_, circles| !circles.is_empty());
    assert!(found.is_empty(), "circles of imports: {found:#?}");
}

#[test]
fn a_circle_is_found_through_reexports_folders_and_macros() {
    let src = tempfile::tempdir().unwrap();
    fs::create_dir(src.path().join("b")).unwrap();
    for (file, text) in [
        ("lib.rs", "mod a;\nmod b;\nmod c;\npub use {b::B, c::*};"),
        ("a.rs", "use crate::{B as Renamed};\npub struct A;"),
        ("b/mod.rs", "mod inner;\nuse inner::f;\npub struct B;"),
        ("b/inner.rs", "pub fn f(_: super::B) { dbg!(crate::C); }"),
        ("c.rs", "pub struct C(super::a::A); // crate::B"),
    ] {
        fs::write(src.path().join(file), text).unwrap();
    }
    assert_eq!(circles(src.path()), ["a -> b -> c -> a"]);
}

#[test]
fn events_are_built_only_by_decisions_and_decisions_do_no_io() {
    let mut modules = Modules::new();
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("../engine/src");
    load(&src, Vec::new(), &mut modules);
    let io = Regex::new(r"::(Docket|Store|Snapshot|Repo|Git|fs|env|process|now)\b").unwrap();
    let mut deciding = 0;
    for (at, module) in &modules {
        let (at, mut paths) = (
            at.join("/"),
            module.paths.iter().map(|path| path.join("::")),
        );
        if at.contains("decide") {
            deciding += 1;
            assert_eq!(paths.find(|path| io.is_match(path)), None, "in {at}");
        } else if at != "setup/sample/story" {
            assert_eq!(paths.find(|path| path == "Draft::new"), None, "in {at}");
        }
    }
    assert!(deciding > 20, "only {deciding} modules were found");
}
