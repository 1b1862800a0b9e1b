//! A blocking client for one server's JSON API. Its credential goes to that server only.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use serde_json::Value;
use ureq::http::{HeaderMap, HeaderValue, Request, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};

use crate::{Error, Result};

const BODY_BYTES_MAX: u64 = 64 << 20;
/// Redirects count too.
const TRIES_MAX: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// What GitHub asks for when it names no time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);

pub struct Client {
    agent: Agent,
    pub origin: String,
    headers: Vec<(&'static str, HeaderValue)>,
    /// For one request, with all its tries and waits.
    time_limit: Duration,
}

/// Whether a request may be sent again when nobody knows what became of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Harmless,
    Never,
}

pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    pub headers: HeaderMap,
}

impl Client {
    /// For the server of `url`. Every request has these headers.
    pub fn new(url: &str, headers: &[(&'static str, &str)], time_limit: Duration) -> Result<Self> {
        let (origin, host) = origin_of(url)
            .ok_or_else(|| Error::input("the server's address is not an HTTP URL"))?;
        let header = |(name, value): &(&'static str, &str)| {
            let mut value = HeaderValue::from_str(value).map_err(|_| {
                Error::input(format!(
                    "the {name} header would hold a character that HTTP forbids"
                ))
            })?;
            value.set_sensitive(true);
            Ok((*name, value))
        };
        let is_local = host == "localhost"
            || host
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|it: IpAddr| it.is_loopback());
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("docket/", env!("CARGO_PKG_VERSION")))
            .proxy(Proxy::try_from_env().filter(|_| !is_local));
        if origin.starts_with("https:") {
            config = config.tls_config(tls()?);
        }
        Ok(Self {
            agent: config.build().new_agent(),
            origin,
            headers: headers.iter().map(header).collect::<Result<_>>()?,
            time_limit,
        })
    }

    /// The server's answer, whatever its status. Silence and a rate limit that outlasts the time are errors.
    pub fn send(
        &self,
        method: &str,
        url: &str,
        body: Option<&Value>,
        repeat: Repeat,
    ) -> Result<Response> {
        let (began, mut url, mut tries) = (Instant::now(), url.to_owned(), 0);
        let (origin, left) = (&self.origin, || {
            self.time_limit.saturating_sub(began.elapsed())
        });
        loop {
            if url.starts_with('/') {
                url.insert_str(0, origin);
            }
            if origin_of(&url).is_none_or(|(it, _)| it != *origin) {
                return Err(Error::input(format!(
                    "{origin} pointed to another server, which was not asked"
                )));
            }
            tracing::debug!(method, url, "asking");
            let (answer, pause) = (
                self.once(method, &url, body, left()),
                FIRST_PAUSE * (1 << tries),
            );
            tries += 1;
            let may_wait = |wait| tries < TRIES_MAX && wait < left();
            let may_repeat = |wait| repeat == Repeat::Harmless && may_wait(wait);
            let wait = match answer {
                Err(ureq::Error::Timeout(_)) => {
                    return Err(Error::input(format!(
                        "{origin} did not answer within {} s",
                        self.time_limit.as_secs()
                    )));
                }
                Err(ureq::Error::Io(_) | ureq::Error::ConnectionFailed) if may_repeat(pause) => {
                    pause
                }
                Err(error) => {
                    return Err(Error::caused_by(error).at(format!("no answer from {origin}")));
                }
                Ok(response) => match (
                    response.status,
                    response.rate_limit(),
                    response.header("location"),
                ) {
                    // The server did nothing, so any request can be sent again.
                    (_, Some(wait), _) if may_wait(wait.max(pause)) => wait.max(pause),
                    (_, Some(wait), _) => {
                        return Err(Error::input(format!(
                            "the rate limit of {origin} is used up for another {} s",
                            wait.as_secs()
                        )));
                    }
                    (status @ (301 | 302 | 307 | 308), _, Some(to))
                        if (status > 302 || method == "GET") && tries < TRIES_MAX =>
                    {
                        to.clone_into(&mut url);
                        continue;
                    }
                    (500 | 502..=504, ..) => match response.retry_after().unwrap_or(pause) {
                        wait if may_repeat(wait) => wait,
                        _ => return Ok(response),
                    },
                    _ => return Ok(response),
                },
            };
            std::thread::sleep(wait);
        }
    }

    /// One request, with no second try and no redirect.
    pub fn once(
        &self,
        method: &str,
        url: &str,
        body: Option<&Value>,
        time: Duration,
    ) -> Result<Response, ureq::Error> {
        let mut request = Request::builder().method(method).uri(url);
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let response = match body {
            Some(body) => self.run(
                request
                    .header("content-type", "application/json")
                    .body(body.to_string())?,
                time,
            ),
            None => self.run(request.body(())?, time),
        };
        let (head, body) = response?.into_parts();
        Ok(Response {
            status: head.status.as_u16(),
            body: body
                .into_with_config()
                .limit(BODY_BYTES_MAX)
                .read_to_vec()?,
            headers: head.headers,
        })
    }

    fn run(
        &self,
        request: Request<impl ureq::AsSendBody>,
        time: Duration,
    ) -> Result<ureq::http::Response<ureq::Body>, ureq::Error> {
        self.agent.run(
            self.agent
                .configure_request(request)
                .timeout_global(Some(time))
                .build(),
        )
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The next page, by the `Link` header.
    pub fn next_page(&self) -> Option<&str> {
        let values = self
            .headers
            .get_all("link")
            .iter()
            .flat_map(HeaderValue::to_str);
        let mut links = values
            .flat_map(|it| it.split('<'))
            .filter_map(|it| it.split_once('>'));
        links
            .find(|(_, about)| about.replace('"', "").contains("rel=next"))
            .map(|(url, _)| url)
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        let date = || Some(until(DateTime::parse_from_rfc2822(value).ok()?.timestamp()));
        let seconds = value.parse().ok().map(Duration::try_from_secs_f64);
        seconds.and_then(Result::ok).or_else(date)
    }

    /// How long to wait, if this is a rate limit. GitHub gives those the status of a refusal.
    fn rate_limit(&self) -> Option<Duration> {
        if !matches!(self.status, 403 | 429) {
            return None;
        }
        let reset = self
            .header("x-ratelimit-reset")
            .filter(|_| self.header("x-ratelimit-remaining") == Some("0"));
        let is_limit =
            self.status == 429 || memchr::memmem::find(&self.body, b"rate limit").is_some();
        (self
            .retry_after()
            .or(reset.and_then(|it| it.parse().ok()).map(until)))
        .or(is_limit.then_some(UNSTATED_WAIT))
    }
}

fn until(timestamp: i64) -> Duration {
    Duration::from_secs(
        timestamp
            .saturating_sub(Utc::now().timestamp())
            .try_into()
            .unwrap_or(0),
    )
}

/// `scheme://host:port`, in one spelling, and the host.
pub fn origin_of(url: &str) -> Option<(String, String)> {
    let uri: Uri = url.parse().ok()?;
    let (scheme, host) = (uri.scheme_str()?, uri.host()?);
    let usual = [("http", 80), ("https", 443)]
        .into_iter()
        .find(|it| it.0 == scheme)?
        .1;
    // The library passes over a port that is no number, and takes a bracket anywhere.
    let server = uri.authority()?.as_str().rsplit('@').next()?;
    let port: u16 = match server.strip_prefix(host)? {
        "" | ":" => usual,
        port => port.strip_prefix(':')?.parse().ok()?,
    };
    let name = host.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    let name = name.unwrap_or(host);
    let (host, port) = (
        host.to_ascii_lowercase(),
        (port != usual).then(|| format!(":{port}")),
    );
    let origin = format!("{scheme}://{host}{}", port.unwrap_or_default());
    (!name.is_empty() && !name.contains(['[', ']'])).then_some((origin, host))
}

fn tls() -> Result<TlsConfig> {
    let path = openssl_probe::probe().cert_file.ok_or_else(|| {
        Error::input("this system has no root certificates")
            .with_hint("install them, or name a file of them in SSL_CERT_FILE")
    })?;
    let pem = std::fs::read(&path).map_err(|error| Error::file(&path, error))?;
    let roots = parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(root)) => Some(root),
        _ => None,
    });
    #[allow(deprecated, reason = "the other provider is a large C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::from(roots))
        .build())
}
