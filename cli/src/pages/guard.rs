//! Who is let in to the live pages.

use axum::http::header;
use axum::http::request::Parts;
use docket_events::Digest;

/// The secret is in the path, since a browser would send a cookie to every port of this machine.
pub struct Guard {
    pub port: u16,
    pub secret: String,
}

impl Guard {
    /// What follows the secret in the address, or else why the request is refused.
    pub fn admit<'a>(&self, request: &'a Parts) -> Result<&'a str, &'static str> {
        // A browser leaves out the default port.
        let port = if self.port == 80 {
            String::new()
        } else {
            format!(":{}", self.port)
        };
        let are_own = |name, scheme: &str| {
            let own = ["127.0.0.1", "localhost"].map(|host| format!("{scheme}{host}{port}"));
            request
                .headers
                .get_all(name)
                .iter()
                .all(|given| own.iter().any(|own| given == own))
        };
        let has_host = request.headers.contains_key(header::HOST) && request.uri.host().is_none();
        if !(has_host && are_own(header::HOST, "") && are_own(header::ORIGIN, "http://")) {
            return Err("This server answers only to its own address, and only to its own pages.");
        }
        let target = request.uri.path_and_query().map_or("", |it| it.as_str());
        let (secret, rest) = target
            .get(1..)
            .and_then(|it| it.split_at_checked(self.secret.len()))
            .unwrap_or_default();
        // Comparing digests takes no longer for a guess that is nearly right.
        match Digest::of(secret) == Digest::of(&self.secret)
            && (rest.is_empty() || rest.starts_with('/'))
        {
            true => Ok(rest),
            false => Err(
                "Open the whole address that `docket serve` printed. It changes each time that it starts.",
            ),
        }
    }
}
