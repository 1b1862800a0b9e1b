//! The sample lead's signature, made with a key that is then thrown away.

use std::{fs, io};

use docket_events::Actor;
use docket_projections::Horizon;

use super::plot::LEAD;
use crate::git::Repo;
use crate::sharing::decide::signature;
use crate::store::Store;
use crate::{Error, Result};

/// In git's folder. `gpg.ssh.allowedSignersFile` can name it, to check the signature.
const SIGNERS_FILE: &str = "sample_allowed_signers";

/// Signs the log as it stands, unless `ssh-keygen` is missing or cannot.
pub fn sign(repo: &Repo, store: &Store) -> Result<()> {
    let tips = store.read(Horizon::Now, |snapshot| Ok(snapshot.chain_tips()?))?;
    let sign = |statement: &str| with_new_key(repo, statement).map_err(Error::caused_by);
    let Some(Ok(signed)) = tips.first().map(|tip| signature(&tip.event, sign)) else {
        return Ok(());
    };
    store.append(&Actor::new(LEAD), [signed])
}

fn with_new_key(repo: &Repo, statement: &str) -> io::Result<String> {
    let dir = tempfile::tempdir()?;
    fs::write(dir.path().join("statement"), statement)?;
    for args in [
        &["-q", "-t", "ed25519", "-N", "", "-C", "sample", "-f", "key"][..],
        &["-Y", "sign", "-n", "git", "-f", "key", "statement"],
    ] {
        let mut keygen = repo.git.program("ssh-keygen");
        keygen
            .args(args)
            .current_dir(&dir)
            .env_remove("SSH_AUTH_SOCK")
            .output()?;
    }
    let read = |name| fs::read_to_string(dir.path().join(name));
    let (signature, key) = (read("statement.sig")?, read("key.pub")?);
    fs::write(repo.git_dir.join(SIGNERS_FILE), format!("{LEAD} {key}"))?;
    Ok(signature)
}
