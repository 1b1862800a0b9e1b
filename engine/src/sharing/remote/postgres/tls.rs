//! Checks a server's certificate as each of libpq's `sslmode`s does.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Nothing,
    /// The issuer, if there is a file of root certificates.
    IssuerIfKnown,
    Issuer,
    IssuerAndName,
}

/// `sslrootcert`, `sslcert` and `sslkey`.
pub struct Files {
    pub roots: Option<String>,
    pub certificate: Option<String>,
    pub key: Option<String>,
}

pub fn connector(check: Check, files: &Files) -> Result<MakeRustlsConnect> {
    let roots = match files.roots.as_deref() {
        Some("system") => openssl_probe::probe().cert_file,
        given => given_or_default(given, "root.crt"),
    };
    let roots = match (check, roots) {
        (Check::Nothing, _) | (Check::IssuerIfKnown, None) => None,
        (_, Some(path)) => {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(certificates(&path)?);
            Some(store)
        }
        (_, None) => {
            return Err(
                Error::input("there is no root certificate to check the server's against")
                    .with_hint("add sslrootcert=FILE or sslrootcert=system to the URL"),
            );
        }
    };
    #[allow(deprecated, reason = "the other provider is a large C build")]
    let provider = Arc::new(ring::default_provider());
    let verifier = Verifier {
        roots,
        checks_name: check == Check::IssuerAndName,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(Error::caused_by)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let certificate = given_or_default(files.certificate.as_deref(), "postgresql.crt");
    let config = match certificate.zip(given_or_default(files.key.as_deref(), "postgresql.key")) {
        Some((certificate, path)) => {
            let key = PrivateKeyDer::from_pem_file(&path)
                .map_err(|_| Error::file(&path, "cannot read a private key from it"))?;
            (builder.with_client_auth_cert(certificates(&certificate)?, key))
                .map_err(|error| Error::file(&path, error))?
        }
        None => builder.with_no_client_auth(),
    };
    Ok(MakeRustlsConnect::new(config))
}

fn given_or_default(given: Option<&str>, name: &str) -> Option<PathBuf> {
    let default = || Some(std::env::home_dir()?.join(".postgresql").join(name));
    given
        .map(PathBuf::from)
        .or_else(|| default().filter(|path| path.exists()))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| Error::file(path, error))
}

#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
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
        _: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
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
