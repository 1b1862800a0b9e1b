//! Signing and checking through `ssh-keygen -Y`, with the settings that git signs commits by.

use std::cell::{Cell, OnceCell};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use chrono::{DateTime, Utc};
use tempfile::NamedTempFile;

use crate::git::{Config, Git};
use crate::{Docket, Error, Result};

/// Git's own, so that an allowed-signers line with `namespaces="git"` serves for both.
const NAMESPACE: &str = "git";
const KEY_COMMAND: &str = "gpg.ssh.defaultKeyCommand";
const PROGRAM_HINT: &str = "install OpenSSH 8.8 or later, or check gpg.ssh.program";
const SIGNATURE_BYTES_MAX: usize = 64 << 10;
const PRINCIPAL_BYTES_MAX: usize = 1024;
/// A good signature by `sample` of the line `sample`, with a key that was then thrown away.
const SAMPLE_SIGNERS: &str =
    "sample ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAqe4SY9gFMltfCax17qH9GiT8Je5CLxEG4eFBeo/rOE\n";
const SAMPLE_SIGNATURE: &str = "\
-----BEGIN SSH SIGNATURE-----
U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAgCp7hJj2AUyW18JrHXuof0aJPwl
7kIvEQbh4UF6j+s4QAAAADZ2l0AAAAAAAAAAZzaGE1MTIAAABTAAAAC3NzaC1lZDI1NTE5
AAAAQAAO2pepysf+BehD8yBwuFb9kKjMRH9NwQlTHVM/15fafUviMH5ZjwA0djruX/8qvW
eac4/7BGT50BLhHA5IhgE=
-----END SSH SIGNATURE-----
";

/// The user's `ssh-keygen` and its settings.
pub struct Ssh {
    git: Git,
    config: Config,
    /// The top of the worktree, where git runs programs and starts relative paths.
    top: OnceCell<PathBuf>,
}

impl Ssh {
    pub fn of(docket: &Docket) -> Result<Self> {
        let (git, config) = docket.git_and_config()?;
        let top = OnceCell::new();
        Ok(Self { git, config, top })
    }

    /// Whether there is a key to sign with, other than one for OpenPGP or X.509.
    pub fn has_key(&self) -> bool {
        let key = self.setting("user.signingKey");
        match self.config.get("gpg.format") {
            Some(format) => format == "ssh" && key.or(self.setting(KEY_COMMAND)).is_some(),
            None => {
                key.is_some_and(|it| literal_key(it).is_some() || it.starts_with(['/', '~', '.']))
            }
        }
    }

    pub fn sign(&self, statement: &str) -> Result<String> {
        let mut command = self.command("sign")?;
        let public_key = match self.setting("user.signingKey") {
            Some(key) => literal_key(key).map(temporary),
            None => Some(temporary(&self.default_key()?)),
        };
        let public_key = public_key.transpose()?;
        match &public_key {
            Some(file) => command.arg("-f").arg(file.path()).arg("-U"),
            None => command.arg("-f").args(self.path("user.signingKey")?),
        };
        // Without a terminal there, ssh-keygen may look for a window to ask for a passphrase in.
        if io::stdin().is_terminal() {
            command.stdin(Stdio::inherit());
        }
        // Other signing programs, such as a password manager's, take only a file.
        let dir = tempfile::tempdir().map_err(no_scratch)?;
        let file = dir.path().join("statement");
        std::fs::write(&file, statement).map_err(no_scratch)?;
        let output = run(command.arg(&file))?;
        let signature = std::fs::read_to_string(file.with_extension("sig"));
        signature
            .ok()
            .filter(|_| output.status.success())
            .ok_or_else(|| {
                Error::input(format!("cannot sign: {}", complaint(&output))).with_hint(
                    "check user.signingKey and gpg.ssh.program; `docket sync --no-push` needs no key",
                )
            })
    }

    /// The public key on the first line that the command prints. Git runs it without a shell.
    fn default_key(&self) -> Result<String> {
        let failed = |why: String| {
            Error::input(format!("cannot sign: {KEY_COMMAND} gave no key: {why}"))
                .with_hint("have it print `key::` and a public key, or set user.signingKey")
        };
        let words = self.setting(KEY_COMMAND).and_then(shlex::split);
        let (program, args) = (words.as_deref().and_then(<[_]>::split_first))
            .ok_or_else(|| failed("it is not a command".into()))?;
        let output = self.program(program).args(args).output();
        let output = output.map_err(|error| failed(error.to_string()))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        match printed.lines().next().and_then(literal_key) {
            Some(key) if output.status.success() => Ok(key.to_owned()),
            _ => Err(failed(complaint(&output))),
        }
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
        self.verifier_with(Box::new(temporary(&text.replace('\r', ""))?))
    }

    fn verifier_with(self, allowed: Box<dyn AsRef<Path>>) -> Result<Verifier> {
        Ok(Verifier {
            allowed,
            revoked: self.path("gpg.ssh.revocationFile")?,
            ssh: self,
            is_sound: Cell::new(false),
        })
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.config.get(key).filter(|value| !value.is_empty())
    }

    /// A setting with any `~` expanded.
    fn expanded(&self, key: &str) -> Result<Option<String>> {
        let expand = |value: &str| match value.starts_with(['~', '%', ':']) {
            true => self
                .git
                .text(&["config", "--type=path", "--get", key])
                .map_err(|error| error.at(key)),
            false => Ok(value.to_owned()),
        };
        self.setting(key).map(expand).transpose()
    }

    fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        Ok(self.expanded(key)?.map(|path| self.top().join(path)))
    }

    fn top(&self) -> &Path {
        self.top.get_or_init(|| {
            let top = self.git.text(&["rev-parse", "--show-toplevel"]);
            self.git.dir().join(top.unwrap_or_default())
        })
    }

    fn program(&self, name: &str) -> Command {
        let mut command = match name.contains('/') {
            true => self.git.program(self.top().join(name)),
            false => self.git.program(name),
        };
        command.current_dir(self.top());
        command
    }

    fn command(&self, operation: &str) -> Result<Command> {
        let program = self.expanded("gpg.ssh.program")?;
        let mut command = self.program(program.as_deref().unwrap_or("ssh-keygen"));
        command.args(["-Y", operation, "-n", NAMESPACE]);
        Ok(command)
    }

    /// Returns the program's complaint, unless the signature is good.
    fn verify(
        &self,
        signed: &Signed,
        allowed: &Path,
        revoked: Option<&Path>,
    ) -> Result<Option<String>> {
        let (signature, statement) = (temporary(signed.signature)?, temporary(signed.statement)?);
        let mut command = self.command("verify")?;
        command.arg("-f").arg(allowed).args(["-I", signed.signer]);
        command.arg("-s").arg(signature.path());
        // Before OpenSSH 9.1, only local time is understood.
        let at = signed
            .at
            .with_timezone(&chrono::Local)
            .format("%Y%m%d%H%M%S");
        command.arg(format!("-Overify-time={at}"));
        if let Some(revoked) = revoked {
            command.arg("-r").arg(revoked);
        }
        let output = run(command.stdin(statement.reopen().map_err(no_scratch)?))?;
        let is_good = output.status.success() && output.stdout.starts_with(b"Good ");
        Ok((!is_good).then(|| complaint(&output)))
    }
}

struct Signed<'a> {
    signer: &'a str,
    at: DateTime<Utc>,
    statement: &'a str,
    signature: &'a str,
}

/// Checks signatures against the allowed signers.
pub struct Verifier {
    ssh: Ssh,
    allowed: Box<dyn AsRef<Path>>,
    revoked: Option<PathBuf>,
    /// Whether the program and the revocation file are known to let a good signature through.
    is_sound: Cell<bool>,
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
        let signed = Signed {
            signer,
            at,
            statement,
            signature,
        };
        let complaint =
            self.ssh
                .verify(&signed, (*self.allowed).as_ref(), self.revoked.as_deref())?;
        if complaint.is_some() && !self.is_sound.get() {
            self.try_sample()?;
            self.is_sound.set(true);
        }
        Ok(complaint.is_none())
    }

    /// ssh-keygen says the same of a bad signature and of a bad setting. A good sample tells them apart.
    fn try_sample(&self) -> Result<()> {
        let allowed = temporary(SAMPLE_SIGNERS)?;
        let sample = Signed {
            signer: "sample",
            at: Utc::now(),
            statement: "sample\n",
            signature: SAMPLE_SIGNATURE,
        };
        let verify = |revoked| self.ssh.verify(&sample, allowed.path(), revoked);
        if let Some(complaint) = verify(None)? {
            let program = self.ssh.setting("gpg.ssh.program").unwrap_or("ssh-keygen");
            return Err(
                Error::input(format!("{program} cannot check signatures: {complaint}"))
                    .with_hint(PROGRAM_HINT),
            );
        }
        match &self.revoked {
            // Git goes on without a missing file, but a slip in its name would then revive a stolen key.
            Some(path) if verify(Some(path))?.is_some() => {
                let why = std::fs::read(path).err();
                let why =
                    why.unwrap_or_else(|| io::Error::other("it is not a list of revoked keys"));
                Err(Error::file(path, why)
                    .with_hint("check gpg.ssh.revocationFile; an empty file revokes no key"))
            }
            _ => Ok(()),
        }
    }
}

/// The public key itself, whose private half is in an agent.
fn literal_key(setting: &str) -> Option<&str> {
    (setting.strip_prefix("key::")).or(setting.starts_with("ssh-").then_some(setting))
}

fn temporary(text: &str) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new().map_err(no_scratch)?;
    file.write_all(text.as_bytes()).map_err(no_scratch)?;
    Ok(file)
}

fn no_scratch(error: io::Error) -> Error {
    Error::file(&std::env::temp_dir(), error)
}

fn run(command: &mut Command) -> Result<Output> {
    command.output().map_err(|error| {
        let program = command.get_program().display();
        Error::caused_by(error)
            .at(format_args!("cannot run {program}"))
            .with_hint(PROGRAM_HINT)
    })
}

fn complaint(output: &Output) -> String {
    match String::from_utf8_lossy(&output.stderr).trim() {
        "" => format!("it ended with {}", output.status),
        words => words.to_owned(),
    }
}
