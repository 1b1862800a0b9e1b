//! A URL, a service file and a password file, each read as libpq reads it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use percent_encoding::percent_decode_str;

use super::parameters::Parameters;
use crate::{Error, Result};

pub fn url(url: &str) -> Result<Parameters> {
    let garbled = |why: &str| {
        Error::input(format!("cannot read the PostgreSQL URL{why}")).with_hint(
            "write it as postgres://USER@HOST:PORT/DATABASE?sslmode=MODE, with the password in \
             ~/.pgpass, in PGPASSWORD or percent-encoded",
        )
    };
    let (place, query) = split_url(url).ok_or_else(|| garbled(""))?;
    let mut found = Parameters::default();
    for (key, value) in place.iter().filter(|(_, value)| !value.is_empty()) {
        let one = decode(value).and_then(|value| Parameters::one(key.as_bytes(), value));
        found = one
            .ok_or_else(|| garbled(&format!(": its {key} has a stray %")))?
            .or(found);
    }
    for (number, pair) in (1..).zip(query.split('&').filter(|pair| !pair.is_empty())) {
        let one = (pair.split_once('='))
            .and_then(|(key, value)| Parameters::one(&decode(key)?.into_vec(), decode(value)?));
        let unknown = || garbled(&format!(": its parameter {number} is not one of libpq's"));
        found = one.ok_or_else(unknown)?.or(found);
    }
    Ok(found)
}

/// What comes before the query, as parameters that are still encoded, and the query.
fn split_url(url: &str) -> Option<([(&str, String); 5], &str)> {
    let (_, rest) = url.split_once("://")?;
    let login = rest.split_once('@').filter(|(it, _)| !it.contains('/'));
    let (login, rest) = login.unwrap_or(("", rest));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    // libpq would take a piece of such a password for a host or a database, and print it.
    if place.contains('@') || (login.contains('?') && login.contains('=')) {
        return None;
    }
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (servers, database) = place.split_once('/').unwrap_or((place, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = servers
        .split(',')
        .map(split_server)
        .collect::<Option<_>>()?;
    let place = [
        ("user", user.to_owned()),
        ("password", password.to_owned()),
        ("host", hosts.join(",")),
        ("port", ports.join(",")),
        ("dbname", database.to_owned()),
    ];
    Some((place, query))
}

fn split_server(server: &str) -> Option<(&str, &str)> {
    let Some(bracketed) = server.strip_prefix('[') else {
        return Some(server.split_once(':').unwrap_or((server, "")));
    };
    match bracketed.split_once(']')? {
        ("", _) => None,
        (host, "") => Some((host, "")),
        (host, port) => Some((host, port.strip_prefix(':')?)),
    }
}

fn decode(text: &str) -> Option<OsString> {
    let bytes: Vec<_> = percent_decode_str(text).collect();
    // Each escape that was decoded has lost two bytes.
    let is_sound = bytes.len() + 2 * text.matches('%').count() == text.len();
    (is_sound && !bytes.contains(&0)).then(|| OsString::from_vec(bytes))
}

/// The parameters of a service, if the file has it.
pub fn service(file: &[u8], name: &[u8]) -> Result<Option<Parameters>> {
    let lines = (1..).zip(file.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii));
    let heading = [b"[", name, b"]"].concat();
    let mut lines = lines.skip_while(|(_, line)| !line.starts_with(&heading));
    if lines.next().is_none() {
        return Ok(None);
    }
    let mut found = Parameters::default();
    for (number, line) in lines.take_while(|(_, line)| !line.starts_with(b"[")) {
        if line.is_empty() || line.starts_with(b"#") {
            continue;
        }
        let mut halves = line.splitn(2, |byte| *byte == b'=');
        let one = (halves.next().zip(halves.next()))
            .filter(|(key, _)| *key != b"service")
            .and_then(|(key, value)| Parameters::one(key, OsString::from_vec(value.to_vec())));
        found = found.or(one.ok_or_else(|| {
            Error::input(format!(
                "line {number} does not set one of libpq's parameters"
            ))
            .with_hint("write NAME=VALUE; a service cannot name another, or an LDAP server")
        })?);
    }
    Ok(Some(found))
}

/// The password on the first line that matches a host, a port, a database and a user.
pub fn password(file: &[u8], wanted: [&str; 4]) -> Option<Vec<u8>> {
    let mut lines = file.split(|byte| *byte == b'\n');
    let found = lines.find_map(|line| {
        let mut rest = line.strip_suffix(b"\r").unwrap_or(line);
        for wanted in wanted {
            let (text, after) = field(rest);
            if !rest.starts_with(b"*:") && (text != wanted.as_bytes() || line.starts_with(b"#")) {
                return None;
            }
            rest = after?;
        }
        Some(field(rest).0)
    });
    found.filter(|password| !password.is_empty())
}

/// A field without its escapes, and what follows its colon.
fn field(mut line: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let mut text = Vec::new();
    loop {
        match line {
            [] => return (text, None),
            [b':', rest @ ..] => return (text, Some(rest)),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                text.push(*byte);
                line = rest;
            }
        }
    }
}
