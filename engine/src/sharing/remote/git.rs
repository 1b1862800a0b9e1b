//! A git remote. Each chain is a line of commits at `refs/docket/<origin>`, and each commit's one
//! file holds the events that come next.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufWriter, Write};
use std::process::Stdio;

use docket_events::Digest;
use docket_events::log::{EVENT_BYTES_MAX, Tip};
use docket_projections::Snapshot;
use uuid::Uuid;

use super::{CheckedChain, Remote, Unsent};
use crate::git::{Git, Objects, Repo};
use crate::text::mask;
use crate::{Docket, Error, Result};

const FILE: &str = "events.jsonl";
/// A long chain then makes enough objects for a server to keep them as a pack, which it can send
/// on as it is. Loose ones it searches for deltas at every fetch.
const PIECE_BYTES: usize = 256 << 10;
const FILE_BYTES_MAX: usize = EVENT_BYTES_MAX + 1;
/// Events share too little for deltas to repay their search, and a large pack need not be mapped whole.
const SETTINGS: &str = "'pack.window=0' 'pack.compression=1' 'core.packedGitWindowSize=16m' \
                        'core.packedGitLimit=64m'";

pub struct GitRemote<'a> {
    docket: &'a Docket,
    repo: &'a Repo,
    git: Git,
    objects: Objects,
    typed: String,
    name: String,
    address: String,
    /// Where its refs are mirrored, so that a fetch brings only what is new.
    namespace: String,
    rejections: u32,
    was_rejected: bool,
}

impl<'a> GitRemote<'a> {
    pub fn new(docket: &'a Docket, typed: &str, url: &str) -> Result<Self> {
        let repo = docket.repo()?;
        let inherited = std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default();
        let settings = format!("{inherited} {SETTINGS}");
        let git = (repo.git.clone()).with_variable("GIT_CONFIG_PARAMETERS", settings.trim());
        let address = without_user(url);
        Ok(Self {
            docket,
            repo,
            objects: Objects::new(git.clone()),
            git,
            typed: typed.to_owned(),
            name: without_user(typed),
            namespace: format!("refs/docket-remotes/{:.16}", Digest::of(&address)),
            address,
            rejections: 0,
            was_rejected: false,
        })
    }

    /// Runs git on the remote, whose URL may hold a password that git would repeat.
    fn run_on_remote(&self, args: &[&str], hint: &str) -> Result<Vec<u8>> {
        self.git.run(args).map_err(|error| {
            let complaint = error.to_string().replace(&self.typed, &self.name);
            Error::input(mask(&complaint)).with_hint(hint)
        })
    }

    /// Only one sync runs at a time, so a lock on one of our refs was left by a killed one.
    fn clear_stale_locks(&self) {
        let refs = fs::read_dir(self.repo.common_dir.join(&self.namespace));
        for path in refs
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            if path
                .extension()
                .is_some_and(|extension| extension == "lock")
            {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Writes the commits, without any ref, and returns where each chain ends.
    fn commit(&self, snapshot: &Snapshot, unsent: &[Unsent]) -> Result<Vec<(Uuid, CheckedChain)>> {
        let failed = |error| Error::unwritable(&self.repo.common_dir, error);
        let mut command = self
            .git
            .command(&["fast-import", "--quiet", "--done", "--depth=0"]);
        // Its answers go to a file, which cannot fill up as a pipe would.
        let answers = tempfile::NamedTempFile::new().map_err(failed)?;
        command
            .stdin(Stdio::piped())
            .stdout(answers.reopen().map_err(failed)?);
        let mut child = command.spawn().map_err(failed)?;
        let tips = child.stdin.take().map(|stdin| {
            let mut script = BufWriter::new(stdin);
            let tips = (unsent.iter())
                .map(|chain| self.script(&mut script, snapshot, chain))
                .collect::<Result<Vec<_>>>()?;
            script
                .write_all(b"done\n")
                .and_then(|()| script.flush())
                .map_err(failed)?;
            Ok::<_, Error>(tips)
        });
        let output = child.wait_with_output().map_err(failed)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            return Err(Error::unwritable(&self.repo.common_dir, complaint.trim()));
        }
        let marks = fs::read_to_string(answers.path()).map_err(failed)?;
        let ends = marks.lines().zip(tips.transpose()?.unwrap_or_default());
        let seen = ends.map(|(mark, tip)| CheckedChain {
            mark: mark.to_owned(),
            tip,
        });
        Ok(unsent.iter().map(|chain| chain.origin).zip(seen).collect())
    }

    fn script(&self, script: &mut impl Write, snapshot: &Snapshot, chain: &Unsent) -> Result<Tip> {
        let failed = |error| Error::unwritable(&self.repo.common_dir, error);
        let (origin, branch) = (chain.origin, format!("{}/draft", self.namespace));
        let email = self
            .docket
            .actor()?
            .email
            .replace(['<', '>', '\n', '\0'], "");
        let committer = format!("Docket <{email}> {} +0000", chrono::Utc::now().timestamp());
        let mut commit = |commands: &str, piece: &[u8], last: u64| {
            let subject = format!("Record {origin} to seq {last}\n");
            write!(
                script,
                "{commands}commit {branch}\nmark :1\ncommitter {committer}\n"
            )?;
            write!(script, "data {}\n{subject}deleteall\n", subject.len())?;
            write!(script, "M 100644 inline {FILE}\ndata {}\n", piece.len())?;
            script.write_all(piece)?;
            script.write_all(b"\n\n")
        };
        let mut start = (chain.after.as_ref())
            .map(|seen| format!("reset {branch}\nfrom {}\n\n", seen.mark))
            .unwrap_or_default();
        let (mut piece, mut tip) = (Vec::new(), Tip::default());
        snapshot.chain(origin, chain.seqs(), |event| {
            if !piece.is_empty() && piece.len() + event.line().len() >= PIECE_BYTES {
                commit(&std::mem::take(&mut start), &piece, tip.seq).map_err(failed)?;
                piece.clear();
            }
            piece.extend(event.line().as_bytes());
            piece.push(b'\n');
            tip = Tip {
                seq: event.seq,
                hash: event.hash,
                clock: event.clock,
            };
            Ok::<_, Error>(())
        })?;
        commit(&start, &piece, tip.seq).map_err(failed)?;
        // A branch that is reset to nothing is never written.
        write!(script, "get-mark :1\nreset {branch}\n\n").map_err(failed)?;
        Ok(tip)
    }
}

impl Remote for GitRemote<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn address(&self) -> &str {
        &self.address
    }

    fn chains(&mut self) -> Result<BTreeMap<Uuid, String>> {
        self.clear_stale_locks();
        let refspec = format!("+refs/docket/*:{}/*", self.namespace);
        let flags = "-c fetch.unpackLimit=16 -c fetch.writeCommitGraph=false -c fetch.pruneTags=false \
                     fetch --quiet --prune --no-tags --no-filter --no-write-fetch-head \
                     --no-auto-maintenance --no-recurse-submodules --no-show-forced-updates --refmap=";
        let args: Vec<_> = flags.split(' ').chain([&*self.typed, &refspec]).collect();
        self.run_on_remote(&args, "check that `git fetch` can reach it")?;
        let format = "--format=%(objectname) %(refname:lstrip=3)";
        let refs = self.git.text(&["for-each-ref", format, &self.namespace])?;
        let chain = |line: &str| {
            let (mark, name) = line.split_once(' ')?;
            let origin = name
                .parse()
                .ok()
                .filter(|origin: &Uuid| origin.to_string() == name)?;
            Some((origin, mark.to_owned()))
        };
        Ok(refs.lines().filter_map(chain).collect())
    }

    fn continues(&mut self, mark: &str, seen: &CheckedChain) -> Result<bool> {
        Ok(self
            .git
            .run(&["merge-base", "--is-ancestor", &seen.mark, mark])
            .is_ok())
    }

    fn read(
        &mut self,
        _: Uuid,
        mark: &str,
        after: Option<&CheckedChain>,
        each: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if self
            .objects
            .read(mark, 0)?
            .is_none_or(|tip| tip.kind != "commit")
        {
            return Err(Error::refused("its ref is not a commit"));
        }
        let range = after.map_or(mark.to_owned(), |seen| format!("{}..{mark}", seen.mark));
        for commit in self
            .git
            .text(&["rev-list", "--reverse", "--topo-order", &range, "--"])?
            .lines()
        {
            let file = self
                .objects
                .read(&format!("{commit}:{FILE}"), FILE_BYTES_MAX)?;
            match file.filter(|file| file.kind == "blob") {
                None => return Err(Error::refused(format!("commit {commit} has no {FILE}"))),
                Some(file) if file.size > FILE_BYTES_MAX as u64 => {
                    let limit = FILE_BYTES_MAX >> 20;
                    return Err(Error::refused(format!(
                        "commit {commit} is over the limit of {limit} MiB"
                    )));
                }
                Some(file) => each(&file.bytes)?,
            }
        }
        Ok(())
    }

    fn send(
        &mut self,
        snapshot: &Snapshot,
        unsent: &[Unsent],
    ) -> Result<Vec<(Uuid, CheckedChain)>> {
        let sent = self.commit(snapshot, unsent)?;
        let refspec =
            |(origin, seen): &(Uuid, CheckedChain)| format!("{}:refs/docket/{origin}", seen.mark);
        let refspecs: Vec<_> = sent.iter().map(refspec).collect();
        let no_mirror = format!("remote.{}.mirror=false", self.name.replace('=', ""));
        // Without --no-verify, a hook that syncs on push would be run by its own push.
        let flags = "push --quiet --no-verify --no-follow-tags --no-signed --recurse-submodules=no";
        let mut args: Vec<_> = ["-c", &no_mirror]
            .into_iter()
            .chain(flags.split(' '))
            .collect();
        args.push(&self.typed);
        args.extend(refspecs.iter().map(String::as_str));
        let hint = "what was fetched is stored; with read-only access, use `docket sync --no-push`";
        let pushed = self.run_on_remote(&args, hint);
        // A copy of this folder may have pushed the same chain just now.
        self.was_rejected = pushed
            .as_ref()
            .is_err_and(|error| error.to_string().contains("refs/docket/"));
        pushed.map(|_| sent)
    }

    fn may_retry(&mut self) -> bool {
        self.rejections += 1;
        std::mem::take(&mut self.was_rejected) && self.rejections < 3
    }

    fn how_to_set_aside(&self, origin: Uuid, mark: &str) -> String {
        let name = shlex::try_quote(&self.name).unwrap_or_default();
        format!(
            "git push --no-verify {name} {mark}:refs/docket-set-aside/{mark} :refs/docket/{origin}"
        )
    }
}

/// A web URL's user name can be a token by itself.
fn without_user(url: &str) -> String {
    let stripped = url.split_once("://").and_then(|(scheme, rest)| {
        let (user, place) = rest.rsplit_once('@')?;
        let is_secret = scheme.starts_with("http") || user.contains(':');
        (is_secret && !user.starts_with('/')).then(|| format!("{scheme}://{place}"))
    });
    stripped.unwrap_or_else(|| url.to_owned())
}
