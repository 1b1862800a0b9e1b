//! Signing and checking through `ssh-keygen -Y`, with the settings that git signs commits by.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use chrono::{DateTime, Utc};
use tempfile::NamedTempFile;

use crate::git::{Config, Git};
use crate::{Docket, Error, Result};

/// Git's own, so that an allowed-signers line with `namespaces="git"` serves for both.
const NAMESPACE: &str = "git";
const SIGNATURE_BYTES_MAX: usize = 64 << 10;
const PRINCIPAL_BYTES_MAX: usize = 1024;

/// The user's `ssh-keygen` and its settings.
pub struct Ssh {
    git: Git,
    config: Config,
}

impl Ssh {
    pub fn of(docket: &Docket) -> Result<Self> {
        let (git, config) = docket.git_and_config()?;
        Ok(Self { git, config })
    }

    /// `user.signingKey`, unless it is for OpenPGP or X.509.
    pub fn key(&self) -> Option<&str> {
        let key = self.setting("user.signingKey")?;
        let is_ssh = match self.config.get("gpg.format") {
            Some(format) => format == "ssh",
            None => literal_key(key).is_some() || key.starts_with(['/', '~', '.']),
        };
        is_ssh.then_some(key)
    }

    pub fn sign(&self, statement: &str) -> Result<String> {
        let mut command = self.command("sign");
        let public_key = (self.key().and_then(literal_key))
            .map(temporary)
            .transpose()
            .map_err(cannot_run)?;
        match &public_key {
            Some(file) => command.arg("-U").arg("-f").arg(file.path()),
            None => command.arg("-f").args(self.path("user.signingKey")?),
        };
        // Other signing programs, such as a password manager's, take only a file.
        let dir = tempfile::tempdir().map_err(cannot_run)?;
        let file = dir.path().join("statement");
        std::fs::write(&file, statement).map_err(cannot_run)?;
        let output = command.arg(&file).output().map_err(cannot_run)?;
        let signature = std::fs::read_to_string(file.with_extension("sig"));
        signature
            .ok()
            .filter(|_| output.status.success())
            .ok_or_else(|| {
                let complaint = String::from_utf8_lossy(&output.stderr);
                Error::input(format!("cannot sign: {}", complaint.trim()))
                    .with_hint("check user.signingKey; `docket sync --no-push` needs no key")
            })
    }

    /// What checks signatures, if allowed signers are set.
    pub fn verifier(self) -> Result<Option<Verifier>> {
        let Some(allowed) = self.path("gpg.ssh.allowedSignersFile")? else {
            return Ok(None);
        };
        std::fs::read(&allowed).map_err(|error| {
            Error::file(&allowed, error).with_hint("check gpg.ssh.allowedSignersFile")
        })?;
        self.verifier_with(Box::new(allowed)).map(Some)
    }

    /// What checks signatures against these lines of allowed signers.
    pub fn verifier_for(self, allowed: &[u8]) -> Result<Verifier> {
        // An editor may have added a byte-order mark or carriage returns, which ssh-keygen would misread.
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(allowed);
        self.verifier_with(Box::new(
            temporary(&text.replace('\r', "")).map_err(cannot_run)?,
        ))
    }

    fn verifier_with(self, allowed: Box<dyn AsRef<Path>>) -> Result<Verifier> {
        Ok(Verifier {
            allowed,
            revoked: self.path("gpg.ssh.revocationFile")?,
            ssh: self,
        })
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.config.get(key).filter(|value| !value.is_empty())
    }

    /// A relative path starts at the top of the worktree, as it does for git.
    fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        let path = match self.setting(key) {
            None => return Ok(None),
            Some(path) if path.starts_with('/') => return Ok(Some(path.into())),
            Some(_) => self.git.text(&["config", "--type=path", "--get", key])?,
        };
        let top = self.git.text(&["rev-parse", "--show-toplevel"]);
        Ok(Some(PathBuf::from(top.unwrap_or_default()).join(path)))
    }

    fn command(&self, operation: &str) -> Command {
        let program = self.setting("gpg.ssh.program").unwrap_or("ssh-keygen");
        let mut command = self.git.program(program);
        command.args(["-Y", operation, "-n", NAMESPACE]);
        command
    }
}

/// Checks signatures against the allowed signers.
pub struct Verifier {
    ssh: Ssh,
    allowed: Box<dyn AsRef<Path>>,
    revoked: Option<PathBuf>,
}

impl Verifier {
    /// Whether a key that `signer` was allowed at the time `at` made this signature.
    pub fn is_good(
        &self,
        signer: &str,
        at: DateTime<Utc>,
        statement: &str,
        signature: &str,
    ) -> Result<bool> {
        if signature.len() > SIGNATURE_BYTES_MAX
            || signer.len() > PRINCIPAL_BYTES_MAX
            || signer.contains('\0')
        {
            return Ok(false);
        }
        let run = || -> io::Result<Output> {
            let (signature, statement) = (temporary(signature)?, temporary(statement)?);
            let mut command = self.ssh.command("verify");
            command
                .arg("-f")
                .arg((*self.allowed).as_ref())
                .args(["-I", signer]);
            command.arg("-s").arg(signature.path());
            // Before OpenSSH 9.1, only local time is understood.
            let at = at.with_timezone(&chrono::Local).format("%Y%m%d%H%M%S");
            command.arg(format!("-Overify-time={at}"));
            if let Some(revoked) = &self.revoked {
                command.arg("-r").arg(revoked);
            }
            command.stdin(Stdio::from(statement.reopen()?)).output()
        };
        let output = run().map_err(cannot_run)?;
        Ok(output.status.success() && output.stdout.starts_with(b"Good "))
    }
}

/// The public key itself, whose private half is in an agent.
fn literal_key(setting: &str) -> Option<&str> {
    (setting.strip_prefix("key::")).or(setting.starts_with("ssh-").then_some(setting))
}

fn temporary(text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}

fn cannot_run(error: io::Error) -> Error {
    Error::caused_by(error)
        .at("cannot run ssh-keygen")
        .with_hint("install OpenSSH 8.8 or later, or check gpg.ssh.program")
}
