//! How to reach a hub: what libpq would gather from a URL, the variables and the user's files.

mod parameters;
pub(crate) mod parse;
pub(crate) mod servers;
#[cfg(test)]
mod tests;
mod tls;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use socket2::TcpKeepalive;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};
use parameters::{Parameters, invalid, where_set};
pub use servers::Server;
pub use tls::Mode;

/// libpq's are fixed when it is built. These are Debian's, and then PostgreSQL's own.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const SYSTEM_FOLDER: &str = "/etc/postgresql-common";
const KEEPALIVE_IDLE: Duration = Duration::from_secs(60);

/// Each value of `target_session_attrs`, as conditions in SQL to try in turn.
const SESSIONS: &[(&str, &[Option<&str>])] = &[
    ("any", &[None]),
    (
        "read-write",
        &[Some("current_setting('transaction_read_only') = 'off'")],
    ),
    (
        "read-only",
        &[Some("current_setting('transaction_read_only') = 'on'")],
    ),
    ("primary", &[Some("NOT pg_is_in_recovery()")]),
    ("standby", &[Some("pg_is_in_recovery()")]),
    ("prefer-standby", &[Some("pg_is_in_recovery()"), None]),
];

pub struct Settings {
    /// Hosts, ports and the database, and nothing else of the URL.
    pub name: String,
    pub servers: Vec<Server>,
    pub is_shuffled: bool,
    /// What a session must be like, best first.
    pub sessions: &'static [Option<&'static str>],
    /// What to tell any of the servers.
    pub login: Config,
    pub mode: Mode,
    pub tls: MakeRustlsConnect,
    /// In seconds.
    pub connect_timeout: Option<u32>,
    pub keepalive: Option<TcpKeepalive>,
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has it")
    )]
    pub tcp_user_timeout: Option<Duration>,
}

impl Settings {
    pub fn gather(url: &str, warn: &dyn Fn(&str)) -> Result<Self> {
        let (typed, variables) = (
            parse::url(url)?,
            Parameters::from_variables(|it| env::var_os(it)),
        );
        typed.check()?;
        let service = typed.get("service").or(variables.get("service"));
        let service = service.map(|name| self::service(name.as_encoded_bytes()));
        let all = typed
            .or(service.transpose()?.unwrap_or_default())
            .or(variables);
        all.check()?;

        let [usual, other] = SOCKET_FOLDERS;
        let folder = if Path::new(usual).is_dir() {
            usual
        } else {
            other
        };
        let mut servers = servers::servers(&all, folder)?;
        let user = match all.text("user") {
            Some(user) => user.into_owned(),
            None => whoami::username().map_err(|_| invalid("user", "given"))?,
        };
        let database = all.text("dbname").map_or_else(|| user.clone(), Into::into);
        if all.get("password").is_none() {
            let file = password_file(&all, warn);
            for server in &mut servers {
                let host = if server.host == folder {
                    "localhost"
                } else {
                    &server.host
                };
                server.password =
                    parse::password(&file, [host, &server.port.to_string(), &database, &user]);
            }
        }
        let mode = Mode::of(&all)?;
        // There is no TLS on a local socket, whatever the mode.
        let is_local = servers.iter().all(|server| server.socket().is_some());
        let names: Vec<_> = servers.iter().map(Server::name).collect();
        Ok(Self {
            name: format!("postgres://{}/{database}", names.join(",")),
            servers,
            is_shuffled: all.choice(
                "load_balance_hosts",
                &[("disable", false), ("random", true)],
            )? == Some(true),
            sessions: all
                .choice("target_session_attrs", SESSIONS)?
                .unwrap_or(&[None]),
            login: login(&all, user, mode)?,
            mode,
            tls: tls::connector(&all, if is_local { Mode::Disable } else { mode })?,
            connect_timeout: positive(&all, "connect_timeout")?,
            keepalive: keepalive(&all)?,
            tcp_user_timeout: positive(&all, "tcp_user_timeout")?
                .map(|it| Duration::from_millis(it.into())),
        })
    }
}

fn login(all: &Parameters, user: String, mode: Mode) -> Result<Config> {
    let mut login = Config::new();
    let name = all
        .text("application_name")
        .or(all.text("fallback_application_name"));
    login
        .user(user)
        .application_name(name.as_deref().unwrap_or("docket"));
    if let Some(database) = all.text("dbname") {
        login.dbname(database);
    }
    if let Some(options) = all.text("options") {
        login.options(options);
    }
    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    if let Some(binding) = all.choice("channel_binding", &bindings)? {
        login.channel_binding(binding);
    }
    if all.choice("sslnegotiation", &[("postgres", false), ("direct", true)])? == Some(true) {
        if mode < Mode::Require {
            return Err(invalid(
                "sslmode",
                "require or stricter, for sslnegotiation=direct",
            ));
        }
        login.ssl_negotiation(SslNegotiation::Direct);
    }
    Ok(login)
}

fn keepalive(all: &Parameters) -> Result<Option<TcpKeepalive>> {
    let idle = positive(all, "keepalives_idle")?.map_or(KEEPALIVE_IDLE, seconds);
    let mut keepalive = TcpKeepalive::new().with_time(idle);
    if let Some(interval) = positive(all, "keepalives_interval")? {
        keepalive = keepalive.with_interval(seconds(interval));
    }
    if let Some(count) = positive(all, "keepalives_count")? {
        keepalive = keepalive.with_retries(count);
    }
    Ok((all.number("keepalives")? != Some(0)).then_some(keepalive))
}

/// Zero or less stands for the default.
fn positive(all: &Parameters, key: &str) -> Result<Option<u32>> {
    let number = all.number::<i32>(key)?;
    Ok(number.filter(|it| *it > 0).map(i32::cast_unsigned))
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

fn service(name: &[u8]) -> Result<Parameters> {
    let variable = |name| {
        env::var_os(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    let named = variable("PGSERVICEFILE");
    let own = named
        .clone()
        .or_else(|| Some(env::home_dir()?.join(".pg_service.conf")));
    let system = variable("PGSYSCONFDIR").unwrap_or_else(|| SYSTEM_FOLDER.into());
    for path in own.into_iter().chain([system.join("pg_service.conf")]) {
        let file = match fs::read(&path) {
            Err(error)
                if error.kind() == io::ErrorKind::NotFound && named.as_ref() != Some(&path) =>
            {
                continue;
            }
            file => file.map_err(|error| Error::file(&path, error))?,
        };
        if let Some(found) =
            parse::service(&file, name).map_err(|error| error.at(path.display()))?
        {
            return Ok(found);
        }
    }
    Err(
        Error::input("no service file has that service").with_hint(format!(
            "{}; PGSERVICEFILE and PGSYSCONFDIR say where the files are",
            where_set("service")
        )),
    )
}

/// Empty, unless there is one that only its owner can use.
fn password_file(all: &Parameters, warn: &dyn Fn(&str)) -> Vec<u8> {
    let named = all.get("passfile").map(PathBuf::from);
    let path = named.or_else(|| Some(env::home_dir()?.join(".pgpass")));
    let Some((Ok(metadata), path)) = path.map(|path| (fs::metadata(&path), path)) else {
        return Vec::new();
    };
    let file = if !metadata.is_file() {
        Err("it is not a plain file".to_owned())
    } else if metadata.permissions().mode() & 0o077 != 0 {
        Err("others have access to it; run `chmod 600` on it".to_owned())
    } else {
        fs::read(&path).map_err(|error| error.to_string())
    };
    file.unwrap_or_else(|why| {
        warn(&format!(
            "the password file {} is not used: {why}",
            path.display()
        ));
        Vec::new()
    })
}
