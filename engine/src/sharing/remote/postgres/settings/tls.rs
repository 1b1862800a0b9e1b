//! TLS as libpq's `ssl…` parameters and default files ask for it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use rustls::CertificateError::{NotValidForName, NotValidForNameContext};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, PrivateKeyDer, ServerName, UnixTime,
};
use rustls::version::{TLS12, TLS13};
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme, SupportedProtocolVersion,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::{Parameters, invalid, unsupported, where_set};
use crate::{Error, Result};

/// `sslmode`, from the weakest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub(super) fn of(all: &Parameters) -> Result<Self> {
        let modes = [
            ("disable", Self::Disable),
            ("allow", Self::Allow),
            ("prefer", Self::Prefer),
            ("require", Self::Require),
            ("verify-ca", Self::VerifyCa),
            ("verify-full", Self::VerifyFull),
        ];
        match (all.choice("sslmode", &modes)?, has_system_roots(all)) {
            (None | Some(Self::VerifyFull), true) => Ok(Self::VerifyFull),
            (_, true) => Err(Error::input("sslrootcert=system needs sslmode=verify-full")),
            (mode, false) => Ok(mode.unwrap_or(Self::Prefer)),
        }
    }
}

fn has_system_roots(all: &Parameters) -> bool {
    all.get("sslrootcert").is_some_and(|it| it == "system")
}

pub fn connector(all: &Parameters, mode: Mode) -> Result<MakeRustlsConnect> {
    #[allow(deprecated, reason = "the other provider is a large C build")]
    let provider = Arc::new(ring::default_provider());
    let is_used = mode > Mode::Disable;
    let verifier = Verifier {
        checks: if is_used {
            checks(all, mode, &provider)?
        } else {
            Vec::new()
        },
        checks_name: mode == Mode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&versions(all)?)
        .map_err(Error::caused_by)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let may_present = is_used && all.text("sslcertmode").as_deref() != Some("disable");
    let mut config = match file(all, "sslcert", "postgresql.crt").filter(|_| may_present) {
        Some(certificate) => {
            let path = file(all, "sslkey", "postgresql.key")
                .ok_or_else(|| invalid("sslkey", "given, for the client certificate"))?;
            (builder.with_client_auth_cert(pem("sslcert", &certificate)?, private_key(&path)?))
                .map_err(|error| unusable("sslkey", &path, error))?
        }
        None => builder.with_no_client_auth(),
    };
    config.enable_sni = all.choice("sslsni", &[("0", false), ("1", true)])? != Some(false);
    // A server that is spoken to in TLS from the start insists on this.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

fn versions(all: &Parameters) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let names = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
    let least = all.choice("ssl_min_protocol_version", &names)?.unwrap_or(2);
    match (least, all.choice("ssl_max_protocol_version", &names)?) {
        (3, None | Some(3)) => Ok(vec![&TLS13]),
        (_, None | Some(3)) => Ok(vec![&TLS13, &TLS12]),
        (..3, Some(2)) => Ok(vec![&TLS12]),
        _ => Err(unsupported("ssl_max_protocol_version")),
    }
}

/// What a server's certificate must pass. Without a root certificate, that is nothing.
fn checks(
    all: &Parameters,
    mode: Mode,
    provider: &Arc<CryptoProvider>,
) -> Result<Vec<Arc<WebPkiServerVerifier>>> {
    let roots = match has_system_roots(all) {
        true => openssl_probe::probe().cert_file,
        false => file(all, "sslrootcert", "root.crt"),
    };
    let lists = revocation_files(all)?;
    let Some(path) = roots else {
        let missing = "there is no root certificate to check the server's against";
        let error = match lists.first() {
            Some((key, path)) => unusable(key, path, missing),
            None if mode >= Mode::VerifyCa => Error::input(missing),
            None => return Ok(Vec::new()),
        };
        return Err(error.with_hint("add sslrootcert=FILE or sslrootcert=system to the URL"));
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(pem("sslrootcert", &path)?);
    let builder = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone());
    let (mut checks, mut strict) = (Vec::new(), builder.clone().enforce_revocation_expiration());
    for (key, path) in &lists {
        for list in pem::<CertificateRevocationListDer>(key, path)? {
            // A check reads only an issuer's first list, so each list also gets a check of its own.
            let alone = builder.clone().with_crls([list.clone()]);
            checks.push(
                alone
                    .allow_unknown_revocation_status()
                    .build()
                    .map_err(|error| {
                        unusable(key, path, error)
                            .with_hint("a revocation list must be of version 2")
                    })?,
            );
            strict = strict.with_crls([list]);
        }
    }
    checks.push(
        strict
            .build()
            .map_err(|error| unusable("sslrootcert", &path, error))?,
    );
    Ok(checks)
}

/// Each with the parameter that stands for it.
fn revocation_files(all: &Parameters) -> Result<Vec<(&'static str, PathBuf)>> {
    let Some(folder) = all.get("sslcrldir").map(Path::new) else {
        return Ok(Vec::from_iter(
            file(all, "sslcrl", "root.crl").map(|it| ("sslcrl", it)),
        ));
    };
    let failed = |error| unusable("sslcrldir", folder, error);
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let path = entry.map_err(failed)?.path();
        let ending = path.extension().unwrap_or_default().as_encoded_bytes();
        if matches!(ending, [b'r', b'0'..=b'9', ..]) {
            files.push(("sslcrldir", path));
        }
    }
    if files.is_empty() {
        return Err(unusable(
            "sslcrldir",
            folder,
            "it has no list that `openssl rehash` has named",
        ));
    }
    files.extend(all.get("sslcrl").map(|it| ("sslcrl", it.into())));
    Ok(files)
}

/// The file that a parameter names, or else the default one if that is there.
fn file(all: &Parameters, key: &str, default: &str) -> Option<PathBuf> {
    let default = || Some(env::home_dir()?.join(".postgresql").join(default));
    let named = all.get(key).map(PathBuf::from);
    named.or_else(|| default().filter(|path| path.symlink_metadata().is_ok()))
}

fn pem<T: PemObject>(key: &str, path: &Path) -> Result<Vec<T>> {
    let bytes = fs::read(path).map_err(|error| unusable(key, path, error))?;
    let items = T::pem_slice_iter(&bytes).collect::<std::result::Result<Vec<_>, _>>();
    (items.ok().filter(|items| !items.is_empty()))
        .ok_or_else(|| unusable(key, path, "it is not a PEM file of the right kind"))
}

fn private_key(path: &Path) -> Result<PrivateKeyDer<'static>> {
    let failed = |error| unusable("sslkey", path, error);
    let metadata = fs::metadata(path).map_err(failed)?;
    // Root may let a group read a key.
    if metadata.mode() & if metadata.uid() == 0 { 0o037 } else { 0o077 } != 0 {
        return Err(
            unusable("sslkey", path, "others have access to it").with_hint("run `chmod 600` on it")
        );
    }
    let bytes = fs::read(path).map_err(failed)?;
    (PrivateKeyDer::from_pem_slice(&bytes).or_else(|_| bytes.try_into())).map_err(|_| {
        unusable("sslkey", path, "cannot read a private key from it")
            .with_hint("Docket cannot honour sslpassword, so the key must not be encrypted")
    })
}

fn unusable(key: &str, path: &Path, why: impl std::fmt::Display) -> Error {
    Error::input(format!("{key} {}: {why}", path.display())).with_hint(where_set(key))
}

#[derive(Debug)]
struct Verifier {
    checks: Vec<Arc<WebPkiServerVerifier>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verified<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        for check in &self.checks {
            match check.verify_server_cert(certificate, intermediates, name, ocsp, now) {
                // The name is checked last, so all else is sound.
                Err(rustls::Error::InvalidCertificate(
                    NotValidForName | NotValidForNameContext { .. },
                )) if !self.checks_name => {}
                Err(error) => return Err(error),
                Ok(_) => {}
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
