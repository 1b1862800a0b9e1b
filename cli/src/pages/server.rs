//! HTTP for the live pages: what each request gets, and what every reply carries.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::handler::HandlerWithoutStateExt;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use docket_engine::internal::MESSAGE_BYTES_MAX;
use docket_engine::{Error, ErrorKind, Result};
use uuid::Uuid;

use super::address::Address;
use super::guard::Guard;
use super::live::{Live, Shown};

/// More would only add to the memory. The rest wait their turn.
const PAGES_AT_ONCE: usize = 2;
/// A form spells a byte of the longest reason in three.
const FORM_BYTES_MAX: usize = 4 * MESSAGE_BYTES_MAX;
const HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a browser would send our own forms with the origin `null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    pub fn bind(port: u16) -> Result<Self> {
        let bind = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            let (port, secret) = (
                listener.local_addr()?.port(),
                Uuid::new_v4().simple().to_string(),
            );
            std::io::Result::Ok(Self {
                listener,
                guard: Guard { port, secret },
            })
        };
        bind().map_err(|error| {
            Error::caused_by(error)
                .at(format!("cannot listen on port {port}"))
                .with_hint("give another --port, or 0 for any that is free")
        })
    }

    pub fn url(&self) -> String {
        format!(
            "http://127.0.0.1:{}/{}/",
            self.guard.port, self.guard.secret
        )
    }

    /// Serves until the process is ended.
    pub fn run(self, live: Live) -> Result<()> {
        let shared = Arc::new((self.guard, live));
        let handler =
            move |request: Request| async move { protected(reply(shared, request).await) };
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime
            .enable_all()
            .max_blocking_threads(PAGES_AT_ONCE)
            .build();
        let serve = async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            axum::serve(listener, handler.into_make_service()).await
        };
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(Error::caused_by)
    }
}

async fn reply(shared: Arc<(Guard, Live)>, request: Request) -> Response {
    let (request, body) = request.into_parts();
    let address = match shared.0.admit(&request) {
        // Links are relative, so they need the slash.
        Ok("") => return Redirect::to(&format!("/{}/", shared.0.secret)).into_response(),
        Ok(rest) => Address::parse(rest),
        Err(why) => return (StatusCode::FORBIDDEN, why).into_response(),
    };
    let form = match (&request.method, address.page.as_str()) {
        (&Method::POST, "record") => match form(body).await {
            Some(form) => Some(form),
            None => {
                return (StatusCode::PAYLOAD_TOO_LARGE, "The reason is too long.").into_response();
            }
        },
        (&Method::GET | &Method::HEAD, _) => None,
        _ => {
            return (
                StatusCode::METHOD_NOT_ALLOWED,
                [(header::ALLOW, "GET, HEAD")],
            )
                .into_response();
        }
    };
    let work = move || match form {
        Some(form) => Ok(shared.1.record(&form)?.map_or_else(
            |refused| shown(refused, StatusCode::UNPROCESSABLE_ENTITY),
            |next| Redirect::to(&next.to_string()).into_response(),
        )),
        None => Ok(shown(shared.1.show(&address)?, StatusCode::NOT_FOUND)),
    };
    let done = tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|fault| Err(Error::bug(fault)));
    done.unwrap_or_else(|error| {
        let words = format!("error: {error}\n{}", error.hint().unwrap_or_default());
        (StatusCode::INTERNAL_SERVER_ERROR, words).into_response()
    })
}

async fn form(body: Body) -> Option<Address> {
    let bytes = to_bytes(body, FORM_BYTES_MAX).await.ok()?;
    Some(Address::parse(&format!(
        "?{}",
        String::from_utf8_lossy(&bytes)
    )))
}

/// `for_bad_input` is the status if the page tells of that.
fn shown(Shown { document, error }: Shown, for_bad_input: StatusCode) -> Response {
    let status = match error.map(|error| error.kind()) {
        None => StatusCode::OK,
        Some(ErrorKind::Refused) => StatusCode::FORBIDDEN,
        Some(ErrorKind::BadInput) => for_bad_input,
        Some(_) => StatusCode::INTERNAL_SERVER_ERROR,
    };
    let policy = [(
        header::CONTENT_SECURITY_POLICY,
        document.policy + "; frame-ancestors 'none'",
    )];
    (status, policy, axum::response::Html(document.html)).into_response()
}

fn protected(mut response: Response) -> Response {
    let headers = response.headers_mut();
    let nothing = (
        "content-security-policy",
        "default-src 'none'; frame-ancestors 'none'",
    );
    for (name, value) in HEADERS.into_iter().chain([nothing]) {
        headers
            .entry(name)
            .or_insert(header::HeaderValue::from_static(value));
    }
    response
}
