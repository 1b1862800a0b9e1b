//! A `postgres://` URL, read as libpq reads it.

use std::collections::HashMap;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Check, Files};
use crate::{Error, Result};

const CONNECT_WAIT: Duration = Duration::from_secs(10);
const SILENCE_MAX: Duration = Duration::from_secs(60);
/// The parameters that the client crate leaves to its user.
const TLS_PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

pub struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// Hosts, ports and the database, and nothing else of the URL.
    pub name: String,
}

impl Address {
    /// No error quotes the URL: a mistyped one can have its password anywhere.
    pub fn parse(url: &str) -> Result<Self> {
        let garbled = || {
            Error::input("cannot read the PostgreSQL URL").with_hint(
                "write it as postgres://USER@HOST:PORT/DATABASE?sslmode=MODE, with the password in \
                 PGPASSWORD or percent-encoded",
            )
        };
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (_, place) = base.split_once("://").ok_or_else(garbled)?;
        if place.matches('@').count() > 1
            || (query.contains('@') && !place.contains('@') && place.contains(':'))
        {
            return Err(garbled());
        }
        let (mut ours, mut theirs) = (HashMap::new(), Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair
                .split_once('=')
                .filter(|(key, _)| TLS_PARAMETERS.contains(key))
            {
                Some((key, value)) => {
                    drop(ours.insert(key, percent_decode_str(value).decode_utf8_lossy()))
                }
                None => theirs.push(pair),
            }
        }
        let mut config: Config = format!("postgres://{place}?{}", theirs.join("&"))
            .parse()
            .map_err(|_| garbled())?;
        fill_in(&mut config);
        let setting =
            |key: &str| (ours.get(key).map(|value| value.to_string())).or_else(|| variable(key));
        let files = Files {
            roots: setting("sslrootcert"),
            certificate: setting("sslcert"),
            key: setting("sslkey"),
        };
        let is_system = files.roots.as_deref() == Some("system");
        let default = if is_system { "verify-full" } else { "prefer" };
        let (mode, check) = match setting("sslmode").as_deref().unwrap_or(default) {
            "verify-full" => (SslMode::Require, Check::IssuerAndName),
            _ if is_system => {
                return Err(Error::input("sslrootcert=system needs sslmode=verify-full"));
            }
            "verify-ca" => (SslMode::Require, Check::Issuer),
            "require" => (SslMode::Require, Check::IssuerIfKnown),
            "prefer" | "allow" => (SslMode::Prefer, Check::Nothing),
            "disable" => (SslMode::Disable, Check::Nothing),
            _ => {
                return Err(Error::input(
                    "sslmode must be disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        // There is no TLS on a local socket, whatever the mode.
        let is_local = config
            .get_hosts()
            .iter()
            .all(|host| !matches!(host, Host::Tcp(_)))
            && config.get_hostaddrs().is_empty();
        config.ssl_mode(if is_local { SslMode::Disable } else { mode });
        if is_local && config.get_hosts().is_empty() {
            return Err(Error::input("the PostgreSQL URL names no host")
                .with_hint("add one, or set PGHOST"));
        }
        Ok(Self {
            name: name(&config),
            tls: tls::connector(check, &files)?,
            config,
        })
    }
}

fn variable(key: &str) -> Option<String> {
    std::env::var(format!("PG{}", key.to_ascii_uppercase()))
        .ok()
        .filter(|value| !value.is_empty())
}

fn fill_in(config: &mut Config) {
    if let Some(host) = variable("host").filter(|_| config.get_hosts().is_empty()) {
        config.host(&host);
    }
    if let Some(port) = variable("port")
        .and_then(|port| port.parse().ok())
        .filter(|_| config.get_ports().is_empty())
    {
        config.port(port);
    }
    if let Some(user) = variable("user").filter(|_| config.get_user().is_none()) {
        config.user(&user);
    }
    if let Some(password) = variable("password").filter(|_| config.get_password().is_none()) {
        config.password(password);
    }
    if let Some(database) = variable("database").filter(|_| config.get_dbname().is_none()) {
        config.dbname(&database);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_WAIT);
    }
    config
        .application_name("docket")
        .keepalives_idle(SILENCE_MAX)
        .tcp_user_timeout(SILENCE_MAX);
}

fn name(config: &Config) -> String {
    let host = |(index, host): (usize, &Host)| {
        let ports = config.get_ports();
        let port = ports.get(index).or(ports.first()).unwrap_or(&5432);
        match host {
            Host::Tcp(host) => format!("{host}:{port}"),
            Host::Unix(path) => format!("{}:{port}", path.display()),
        }
    };
    let hosts: Vec<_> = config.get_hosts().iter().enumerate().map(host).collect();
    format!(
        "postgres://{}/{}",
        hosts.join(","),
        config.get_dbname().unwrap_or_default()
    )
}
