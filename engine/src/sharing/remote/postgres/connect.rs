//! Tries the servers in turn, with and without TLS, as libpq does.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};

use socket2::SockRef;
use tokio::net::{TcpStream, UnixStream};
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::MakeTlsConnect;

use super::failure::{HubError, HubResult};
use super::session::{Driver, Session, Socket, Watched};
use super::settings::{Mode, Server, Settings};

/// The SQLSTATEs of a server that is starting or stopping, and of a refusal by `pg_hba.conf`.
const NOT_NOW: &str = "57P03";
const NOT_THIS_WAY: &str = "28000";
/// A host that is down should not keep the next one waiting long.
const OPENING_SECONDS_MAX: u64 = 10;

enum Place {
    Tcp(SocketAddr),
    Unix(String),
}

pub fn connect(settings: &Settings, silence_max: u64, warn: &dyn Fn(&str)) -> HubResult<Session> {
    let (mut tries, mut servers) = (Vec::new(), Vec::from_iter(&settings.servers));
    if settings.is_shuffled {
        fastrand::shuffle(&mut servers);
    }
    let rounds = settings.sessions.iter();
    for (wanted, server) in rounds.flat_map(|it| servers.iter().map(move |server| (it, *server))) {
        let mut note = |error| tries.push((server.name(), error));
        let places = places(server, settings.is_shuffled).map_err(|error| note(error.into()));
        for place in places.unwrap_or_default() {
            let log_in = |tls| log_in(settings, server, &place, tls, silence_max);
            let session = match ways(settings.mode, &place) {
                (first, None) => log_in(first),
                (first, Some(second)) => log_in(first).or_else(|error| {
                    if !is_about_tls(&error) {
                        return Err(error);
                    }
                    let is_downgrade = second == SslMode::Disable && error.code().is_none();
                    let warning =
                        format!("connected without TLS, as sslmode=prefer allows: {error}");
                    note(error);
                    let session = log_in(second)?;
                    is_downgrade.then(|| warn(&warning));
                    Ok(session)
                }),
            };
            match session.and_then(|session| suited(session, *wanted)) {
                Ok(session) => return Ok(session),
                Err(error) if error.code().is_some_and(|code| code != NOT_NOW) => {
                    note(error);
                    return Err(HubError::Unreached(tries));
                }
                Err(error) => note(error),
            }
        }
    }
    Err(HubError::Unreached(tries))
}

fn places(server: &Server, is_shuffled: bool) -> io::Result<Vec<Place>> {
    let mut places = match (server.socket(), server.address) {
        (Some(path), _) => vec![Place::Unix(path)],
        (_, Some(address)) => vec![Place::Tcp((address, server.port).into())],
        _ => ((&*server.host, server.port)
            .to_socket_addrs()?
            .map(Place::Tcp))
        .collect(),
    };
    if is_shuffled {
        fastrand::shuffle(&mut places);
    }
    Ok(places)
}

/// How to try first, and how to try if TLS or the lack of it was the trouble.
fn ways(mode: Mode, place: &Place) -> (SslMode, Option<SslMode>) {
    match (place, mode) {
        (Place::Unix(_), _) | (_, Mode::Disable) => (SslMode::Disable, None),
        (_, Mode::Allow) => (SslMode::Disable, Some(SslMode::Require)),
        (_, Mode::Prefer) => (SslMode::Prefer, Some(SslMode::Disable)),
        _ => (SslMode::Require, None),
    }
}

fn is_about_tls(error: &HubError) -> bool {
    let cause = error.io().and_then(io::Error::get_ref);
    // PgBouncer has one code for every refusal.
    error.is_of(&[NOT_THIS_WAY])
        || (error.is_of(&["08"]) && error.to_string().contains("SSL required"))
        || cause.is_some_and(|cause| cause.is::<rustls::Error>())
}

fn log_in(
    settings: &Settings,
    server: &Server,
    place: &Place,
    tls: SslMode,
    silence_max: u64,
) -> HubResult<Session> {
    let mut login = settings.login.clone();
    login.ssl_mode(tls);
    if let Some(password) = &server.password {
        login.password(password);
    }
    let asked = settings.connect_timeout.map(u64::from);
    let mut driver = Driver::new(asked.unwrap_or(silence_max.min(OPENING_SECONDS_MAX)))?;
    let socket = driver.wait(open(settings, place))?;
    driver.silence_max = asked.unwrap_or(silence_max);
    let Ok(tls) =
        MakeTlsConnect::<Watched>::make_tls_connect(&mut settings.tls.clone(), &server.host);
    driver.log_in(socket, &login, tls, silence_max)
}

async fn open(settings: &Settings, place: &Place) -> io::Result<Box<dyn Socket>> {
    let stream = match place {
        Place::Unix(path) => return Ok(Box::new(UnixStream::connect(path).await?)),
        Place::Tcp(address) => TcpStream::connect(address).await?,
    };
    stream.set_nodelay(true)?;
    if let Some(keepalive) = &settings.keepalive {
        SockRef::from(&stream).set_tcp_keepalive(keepalive)?;
    }
    #[cfg(target_os = "linux")]
    SockRef::from(&stream).set_tcp_user_timeout(settings.tcp_user_timeout)?;
    Ok(Box::new(stream))
}

fn suited(session: Session, condition: Option<&str>) -> HubResult<Session> {
    match condition {
        Some(condition) if !session.value(&format!("SELECT {condition}"), &[])? => {
            Err(io::Error::other("the server is not as target_session_attrs asks").into())
        }
        _ => Ok(session),
    }
}
