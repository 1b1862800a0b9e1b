//! libpq's connection parameters: their names, their variables, and which value stands.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::str::FromStr;

use crate::{Error, Result};

/// What Docket does with a parameter.
#[derive(Clone, Copy)]
enum Use {
    Read,
    /// It changes nothing for a client that speaks UTF-8, and has no GSSAPI or compression.
    Moot,
    /// It is refused, unless it has one of these values, which ask for nothing.
    Refused(&'static [&'static str]),
}
use Use::{Moot, Read, Refused};

/// Those of PostgreSQL 18, each with its variable if it has one.
const KNOWN: &[(&str, &str, Use)] = &[
    ("application_name", "PGAPPNAME", Read),
    ("channel_binding", "PGCHANNELBINDING", Read),
    ("client_encoding", "", Moot),
    ("connect_timeout", "PGCONNECT_TIMEOUT", Read),
    ("dbname", "PGDATABASE", Read),
    ("fallback_application_name", "", Read),
    ("gssdelegation", "", Moot),
    (
        "gssencmode",
        "PGGSSENCMODE",
        Refused(&["disable", "prefer"]),
    ),
    ("gsslib", "", Moot),
    ("host", "PGHOST", Read),
    ("hostaddr", "PGHOSTADDR", Read),
    ("keepalives", "", Read),
    ("keepalives_count", "", Read),
    ("keepalives_idle", "", Read),
    ("keepalives_interval", "", Read),
    ("krbsrvname", "", Moot),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS", Read),
    ("max_protocol_version", "", Moot),
    (
        "min_protocol_version",
        "PGMINPROTOCOLVERSION",
        Refused(&["3.0"]),
    ),
    ("oauth_client_id", "", Refused(&[])),
    ("oauth_client_secret", "", Refused(&[])),
    ("oauth_issuer", "", Refused(&[])),
    ("oauth_scope", "", Refused(&[])),
    ("options", "PGOPTIONS", Read),
    ("passfile", "PGPASSFILE", Read),
    ("password", "PGPASSWORD", Read),
    ("port", "PGPORT", Read),
    ("replication", "", Refused(&["0", "false", "no", "off"])),
    ("require_auth", "PGREQUIREAUTH", Refused(&[])),
    ("requirepeer", "PGREQUIREPEER", Read),
    ("scram_client_key", "", Refused(&[])),
    ("scram_server_key", "", Refused(&[])),
    ("service", "PGSERVICE", Read),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", Read),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", Read),
    ("sslcert", "PGSSLCERT", Read),
    (
        "sslcertmode",
        "PGSSLCERTMODE",
        Refused(&["allow", "disable"]),
    ),
    ("sslcompression", "", Moot),
    ("sslcrl", "PGSSLCRL", Read),
    ("sslcrldir", "PGSSLCRLDIR", Read),
    ("sslkey", "PGSSLKEY", Read),
    ("sslkeylogfile", "", Refused(&[])),
    ("sslmode", "PGSSLMODE", Read),
    ("sslnegotiation", "PGSSLNEGOTIATION", Read),
    // It matters only to an encrypted key, which is refused.
    ("sslpassword", "", Moot),
    ("sslrootcert", "PGSSLROOTCERT", Read),
    ("sslsni", "PGSSLSNI", Read),
    ("target_session_attrs", "PGTARGETSESSIONATTRS", Read),
    ("tcp_user_timeout", "", Read),
    ("user", "PGUSER", Read),
];

/// No error quotes a value or an unknown name: a mistyped setting can have a password anywhere.
#[derive(Default)]
pub struct Parameters(BTreeMap<&'static str, OsString>);

impl Parameters {
    pub fn from_variables(variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let mut found = Self::default();
        if variable("PGREQUIRESSL").is_some_and(|it| is_one(&it)) {
            found.0.insert("sslmode", "require".into());
        }
        for (key, name, _) in KNOWN.iter().filter(|(_, name, _)| !name.is_empty()) {
            let value = variable(name).filter(|value| !value.is_empty());
            found.0.extend(value.map(|value| (*key, value)));
        }
        found
    }

    /// One parameter, or `None` if libpq has none of that name.
    pub fn one(key: &[u8], value: OsString) -> Option<Self> {
        let (key, value): (&[u8], _) = match key {
            b"ssl" if value == "true" => (b"sslmode", "require".into()),
            b"requiressl" if is_one(&value) => (b"sslmode", "require".into()),
            b"requiressl" => (b"sslmode", "prefer".into()),
            // Earlier releases knew it only by this name.
            b"keepalives_retries" => (b"keepalives_count", value),
            _ => (key, value),
        };
        let (key, ..) = KNOWN.iter().find(|(known, ..)| known.as_bytes() == key)?;
        Some(Self([(*key, value)].into()))
    }

    /// These, with `weaker` filling in what they leave out.
    pub fn or(mut self, mut weaker: Self) -> Self {
        weaker.0.append(&mut self.0);
        weaker
    }

    /// Refuses what Docket cannot honour, and a password that a slip has put in another value.
    pub fn check(&self) -> Result<()> {
        for (key, _, usage) in KNOWN {
            let Some(value) = self.text(key) else {
                continue;
            };
            if matches!(usage, Refused(harmless) if !harmless.contains(&&*value)) {
                return Err(unsupported(key));
            }
            if value.contains("password=") && !key.ends_with("password") && *key != "options" {
                return Err(invalid(key, "set apart from the password"));
            }
        }
        Ok(())
    }

    /// An empty value hides a weaker one, and stands for the default.
    pub fn get(&self, key: &str) -> Option<&OsStr> {
        (self.0.get(key).map(OsString::as_os_str)).filter(|value| !value.is_empty())
    }

    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get(key).map(OsStr::to_string_lossy)
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let items = |text: Cow<str>| text.split(',').map(str::to_owned).collect();
        self.text(key).map(items).unwrap_or_default()
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let parse = |text: Cow<str>| text.trim().parse().map_err(|_| invalid(key, "a number"));
        self.text(key).map(parse).transpose()
    }

    /// What its value means. An empty one is refused here, lest it hide a stricter one.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(value) = self.0.get(key) else {
            return Ok(None);
        };
        match (choices.iter()).find(|(name, _)| value.eq_ignore_ascii_case(name)) {
            Some((_, meaning)) => Ok(Some(*meaning)),
            None => {
                let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
                Err(invalid(key, &format!("one of {}", names.join(", "))))
            }
        }
    }
}

fn is_one(value: &OsStr) -> bool {
    value.as_encoded_bytes().starts_with(b"1")
}

pub fn invalid(key: &str, rule: &str) -> Error {
    Error::input(format!("{key} must be {rule}")).with_hint(where_set(key))
}

pub fn unsupported(key: &str) -> Error {
    Error::input(format!(
        "Docket cannot honour {key} as it is set, so it did not connect"
    ))
    .with_hint(where_set(key))
}

pub fn where_set(key: &str) -> String {
    let known = (KNOWN.iter()).find(|(known, name, _)| *known == key && !name.is_empty());
    let variable = known.map(|(_, name, _)| format!(", {name}"));
    format!(
        "look for {key} in the URL{} or the service file",
        variable.unwrap_or_default()
    )
}
