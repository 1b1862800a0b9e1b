//! Matches the paths in a report to the files of a commit.
//!
//! One path seldom shows where the tool ran. So each path votes for the folders that would explain
//! it, and the report as a whole decides.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use percent_encoding::percent_decode_str;

/// Folders of other people's code, whose files often have the names of a project's own.
const LIBRARIES: &str = "/site-packages/ /dist-packages/ /lib/python /node_modules/ /vendor/ \
    /gems/ /pkg/mod/ /.cargo/ /.rustup/ /rustc/ /.m2/ /.gradle/ /.nuget/ /nix/store/ /usr/include/ \
    /usr/lib/ /usr/lib64/ /usr/local/include/ /usr/local/lib/ /usr/local/go/ /usr/share/";
/// GitHub's runners check a repository out to `NAME/NAME` in one of these.
const RUNNERS: [&str; 4] = ["/runner/work", "/_work", "/__w", ":/a"];
/// No system has longer paths, and the work on a path grows with the square of its length.
const MAX_PATH_BYTES: usize = 4096;

/// For each given path, the file of `tree` that it means. It is left out if none does, or several.
///
/// `checkout` is the absolute path of the working tree, and `cwd_in_repo` is relative to that.
pub fn match_paths<'a>(
    given: &[&'a str],
    tree: &BTreeSet<String>,
    checkout: &str,
    cwd_in_repo: &str,
) -> HashMap<&'a str, String> {
    let names = tree.iter().flat_map(|file| file.split('/'));
    let odd_names = names.filter(|name| name.contains(['%', '\\'])).collect();
    let given: HashSet<&str> = given.iter().copied().collect();
    let plain = |given| Some((given, plain(given, &odd_names)?));
    let plain: Vec<_> = given.into_iter().filter_map(plain).collect();
    let paths = plain.iter().map(|(_, path)| path.as_str());
    let (absolute, relative): (HashSet<_>, _) = paths.partition(|path| path.starts_with('/'));
    let repository = Repository {
        tree,
        checkout: &tidy(&format!("/{checkout}")),
        cwd: &tidy(cwd_in_repo),
    };
    let mut files = repository.match_absolute(&absolute);
    files.extend(repository.match_relative(&relative));
    let matched = plain
        .iter()
        .filter_map(|(given, path)| Some((*given, *files.get(&**path)?)));
    matched
        .map(|(given, file)| (given, file.to_owned()))
        .collect()
}

/// Whether a path or URI begins at a root, a drive or a scheme.
pub(super) fn is_absolute(path: &str) -> bool {
    let is_scheme = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric());
    let start = path.split_once(':');
    path.starts_with(['/', '\\'])
        || start.is_some_and(|(name, rest)| is_scheme(name) && rest.starts_with(['/', '\\']))
}

/// The path with forward slashes and no escapes, but for `odd_names`, which files really have.
fn plain(given: &str, odd_names: &HashSet<&str>) -> Option<String> {
    let is_file_uri = given
        .get(..5)
        .is_some_and(|it| it.eq_ignore_ascii_case("file:"));
    let path = match is_file_uri {
        _ if given.len() > MAX_PATH_BYTES => return None,
        true => given[5..]
            .strip_prefix("//localhost")
            .unwrap_or(&given[5..]),
        false if given.contains("://") => return None,
        false => given,
    };
    let names = path
        .split('/')
        .map(|name| match !is_file_uri && odd_names.contains(name) {
            true => Cow::from(name),
            false => percent_decode_str(name)
                .decode_utf8_lossy()
                .replace('\\', "/")
                .into(),
        });
    let mut path = names.collect::<Vec<_>>().join("/");
    if is_absolute(&path) {
        path.insert(0, '/');
    }
    Some(tidy(&path))
}

/// The path without `.`, doubled slashes, a last slash, or a `..` that has a folder before it.
fn tidy(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !["", "."].contains(name)) {
        match names.last() {
            Some(&last) if name == ".." && last != ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    let root = if path.starts_with('/') && !names.is_empty() {
        "/"
    } else {
        ""
    };
    root.to_owned() + &names.join("/")
}

/// Each way to cut a path at a slash.
fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.match_indices('/')
        .map(|(at, _)| (&path[..at], &path[at + 1..]))
}

fn under<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

fn parent_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The item with the highest rank, unless one that is not `the_same` shares that rank.
fn clear_best<T: Copy, R: Ord>(
    mut items: impl Iterator<Item = T> + Clone,
    rank: impl Fn(T) -> R,
    the_same: impl Fn(T, T) -> bool,
) -> Option<T> {
    let best = items.clone().max_by_key(|it| rank(*it))?;
    let top = rank(best);
    items
        .all(|it| the_same(it, best) || rank(it) < top)
        .then_some(best)
}

/// For each path, the folders that the tool may have run in, each with the file that it would mean.
type Readings<'p, 'f, 't> = HashMap<&'p str, Vec<(&'f str, &'t str)>>;

fn votes<'f>(readings: &Readings<'_, 'f, '_>) -> HashMap<&'f str, usize> {
    let mut votes = HashMap::new();
    for (folder, _) in readings.values().flatten() {
        *votes.entry(*folder).or_default() += 1;
    }
    votes
}

struct Repository<'t> {
    tree: &'t BTreeSet<String>,
    checkout: &'t str,
    cwd: &'t str,
}

impl<'t> Repository<'t> {
    fn file(&self, path: &str) -> Option<&'t str> {
        self.tree.get(path).map(String::as_str)
    }

    fn file_from(&self, folder: &str, path: &str) -> Option<&'t str> {
        let absolute = tidy(&format!("{}/{folder}/{path}", self.checkout));
        self.file(under(self.checkout, &absolute)?)
    }

    fn match_relative<'p>(&self, paths: &HashSet<&'p str>) -> HashMap<&'p str, &'t str> {
        let is_known = |folder: &str| folder.is_empty() || folder == self.cwd;
        let mut readings = Readings::new();
        for path in paths {
            for folder in BTreeSet::from(["", self.cwd]) {
                let reading = self.file_from(folder, path).map(|file| (folder, file));
                readings.entry(path).or_default().extend(reading);
            }
        }
        for file in self.tree {
            for (folder, rest) in splits(file).filter(|(folder, _)| !is_known(folder)) {
                if let Some(readings) = readings.get_mut(rest) {
                    readings.push((folder, file));
                }
            }
        }
        let votes = votes(&readings);
        let votes = |folder: &str| votes.get(folder).copied().unwrap_or(0);
        let choose = |path: &str, readings: &[(&'t str, &'t str)]| {
            if readings.is_empty() {
                return self.file_from("..", path);
            }
            let rank = |(folder, _)| (votes(folder), is_known(folder));
            let (folder, file) = clear_best(readings.iter().copied(), rank, |a, b| a.1 == b.1)?;
            // Where the other paths start at the top, a bare name is more likely an untracked file.
            let leads = votes(folder) > votes("").max(votes(self.cwd));
            (is_known(folder) || leads || path.contains('/')).then_some(file)
        };
        let chosen = readings
            .iter()
            .filter_map(|(path, all)| Some((*path, choose(path, all)?)));
        chosen.collect()
    }

    fn match_absolute<'p>(&self, paths: &HashSet<&'p str>) -> HashMap<&'p str, &'t str> {
        let roots = |path: &'p str| {
            let all = splits(path).filter_map(|(root, rest)| Some((root, self.file(rest)?)));
            all.filter(|(root, _)| match under(self.checkout, path) {
                Some(_) => *root == self.checkout,
                None => !LIBRARIES
                    .split(' ')
                    .any(|it| path[..=root.len()].contains(it)),
            })
            .collect()
        };
        let readings: Readings = paths.iter().map(|path| (*path, roots(path))).collect();
        let votes = votes(&readings);
        let rank = |(root, file): (&str, &str)| {
            let likeness = self.likeness(root);
            // Folders that agree are no chance, unless they have the name of the checkout.
            let depth = if likeness == 0 {
                file.matches('/').count()
            } else {
                0
            };
            (root == self.checkout, votes.get(root), likeness, depth)
        };
        let best = |(path, all): (&&'p str, &Vec<(&'p str, &'t str)>)| {
            Some((*path, clear_best(all.iter().copied(), rank, |a, b| a == b)?))
        };
        let mut best: Vec<_> = readings.iter().filter_map(best).collect();
        // Of equal roots, the same one must lead every time.
        best.sort_unstable();
        let name = |root| parent_and_name(root).1;
        let main = clear_best(best.iter().map(|(_, it)| *it), rank, |a, b| {
            name(a.0) == name(b.0)
        });
        let is_in = |folder: &str, path| !folder.is_empty() && under(folder, path).is_some();
        let is_inside = |path, (root, file): (&'p str, &str)| match main {
            Some((main, _)) if name(root) == name(main) && !is_in(main, root) => true,
            // Beside the checkout or untracked in it, and so not from a second machine.
            Some((main, _)) if is_in(main, path) || is_in(parent_and_name(main).0, path) => false,
            _ => file.contains('/') || self.likeness(root) > 0,
        };
        let inside = best
            .into_iter()
            .filter(|(path, reading)| is_inside(path, *reading));
        inside.map(|(path, (_, file))| (path, file)).collect()
    }

    /// How much the name of a folder on another machine suggests a checkout.
    fn likeness(&self, root: &str) -> u8 {
        let (parent, name) = parent_and_name(root);
        let (above, parents_name) = parent_and_name(parent);
        match name == parents_name && RUNNERS.iter().any(|it| above.ends_with(it)) {
            true => 2,
            false => u8::from(name == parent_and_name(self.checkout).1),
        }
    }
}
