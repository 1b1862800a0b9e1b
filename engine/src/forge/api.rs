//! Asks a forge's API about one repository.

use std::collections::HashSet;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::address::{Kind, Site};
use crate::http::{Client, Repeat, Response};
use crate::sharing::remote::default_name;
use crate::text::mask;
use crate::{Docket, Error, Result};

const SECONDS: u64 = 30;
const SECONDS_MAX: u64 = 3600;
pub const PAGES_MAX: usize = 500;
const MESSAGE_CHARS_MAX: usize = 200;
const TOKEN_HINT: &str = "check the number, and set DOCKET_FORGE_TOKEN to a token that may read the repository and its pull requests";
const LATER_HINT: &str =
    "run it again later; `git config docket.forgeTimeout SECONDS` allows each request longer";

pub struct Forge {
    pub kind: Kind,
    pub site: Site,
    /// The git remote that it was found by.
    pub remote: String,
    rest: (Client, String),
    graphql: Option<(Client, String)>,
    token: Option<String>,
}

/// The forge will not do this for this token.
pub struct Refusal {
    pub why: String,
}

/// What the forge said. An error around it means that it said nothing usable.
pub type Answer<T> = std::result::Result<T, Refusal>;

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::input(refusal.why).with_hint(TOKEN_HINT)
    }
}

impl Forge {
    /// The forge of a git remote: by default the log's, if that is one, or else `origin`.
    pub fn open(docket: &mut Docket, remote: Option<&str>) -> Result<Self> {
        let repo = docket.repo()?;
        let config = repo.config()?;
        let url_of = |name: &str| config.get(&format!("remote.{name}.url"));
        let remote = remote
            .or(Some(default_name(config)).filter(|it| url_of(it).is_some()))
            .unwrap_or("origin");
        let url = url_of(remote).ok_or_else(|| {
            Error::input(format!("there is no remote named {}", mask(remote)))
                .with_hint("name the pull request's repository with --remote NAME")
        })?;
        let site = match config.get("docket.forgeUrl") {
            Some(url) => Site::of(url),
            None => Site::of_remote(url, &repo.git.text(&["remote", "get-url", "--", remote])?),
        };
        let site = site.ok_or_else(|| {
            Error::input(format!(
                "the URL of {remote} names no repository on a forge"
            ))
            .with_hint("give its web address: git config docket.forgeUrl https://HOST/OWNER/NAME")
        })?;
        let kind = site.kind(config.get("docket.forge"))?;
        let seconds = config
            .get("docket.forgeTimeout")
            .map_or(Some(SECONDS), |it| it.trim().parse().ok());
        let seconds = seconds
            .filter(|it| (1..=SECONDS_MAX).contains(it))
            .ok_or_else(|| {
                Error::input(format!(
                    "docket.forgeTimeout must be a number of seconds from 1 to {SECONDS_MAX}"
                ))
            })?;
        let variable = |name: &str| {
            Some(std::env::var(name).ok()?.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let (names, scheme, accept) = match kind {
            Kind::Github => (
                ["GITHUB_TOKEN", "GH_TOKEN"],
                "Bearer",
                "application/vnd.github+json",
            ),
            Kind::Gitea => (
                ["GITEA_TOKEN", "FORGEJO_TOKEN"],
                "token",
                "application/json",
            ),
        };
        let token = ["DOCKET_FORGE_TOKEN"]
            .into_iter()
            .chain(names)
            .find_map(variable);
        let credential = token.as_ref().map(|token| format!("{scheme} {token}"));
        let mut headers = vec![("accept", accept)];
        headers.extend(credential.as_deref().map(|it| ("authorization", it)));
        let client = |url: String| {
            Client::new(&url, &headers, Duration::from_secs(seconds)).map(|it| (it, url))
        };
        let (rest, graphql) = site.apis(kind, variable);
        let forge = Self {
            remote: remote.to_owned(),
            rest: client(rest)?,
            graphql: (kind == Kind::Github)
                .then(|| client(graphql))
                .transpose()?,
            kind,
            site,
            token,
        };
        docket.limit_stalls(seconds);
        Ok(forge)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Answer<T>> {
        self.call("GET", path, None, Repeat::Harmless)
    }

    /// `path` is below the repository, unless it begins with `/`.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
        repeat: Repeat,
    ) -> Result<Answer<T>> {
        let response = self.rest.0.send(method, &self.url(path), body, repeat);
        Ok(self.read(path, response)?.map(|(value, _)| value))
    }

    /// The `data` of a query, which must change nothing.
    pub fn query(&self, body: &Value) -> Result<Answer<Value>> {
        let (client, url) = self
            .graphql
            .as_ref()
            .ok_or_else(|| Error::bug("only GitHub has GraphQL"))?;
        let answer = self.read::<Value>(
            "graphql",
            client.send("POST", url, Some(body), Repeat::Harmless),
        )?;
        Ok(
            answer.and_then(|(value, response)| match value.pointer("/errors/0") {
                Some(error) => Err(self.refusal("graphql", response.status, error)),
                None => Ok(value["data"].clone()),
            }),
        )
    }

    /// Every page of a list, each item once.
    ///
    /// Gitea drops what the token may not see after it has cut the pages, so an empty one is not the
    /// last while the list's total, or the caller's `hidden` pages, leave room for more.
    pub fn list<T: DeserializeOwned>(&self, path: &str, hidden: usize) -> Result<Answer<Vec<T>>> {
        let (mut items, mut seen, mut empty_pages) = (Vec::new(), HashSet::new(), 0);
        let numbered = |page| self.url(&format!("{path}?limit=50&page={page}"));
        let mut url = match self.kind {
            Kind::Github => self.url(&format!("{path}?per_page=100")),
            Kind::Gitea => numbered(1),
        };
        for page in 1..=PAGES_MAX {
            let (values, response) = match self.read::<Option<Vec<Value>>>(
                path,
                self.rest.0.send("GET", &url, None, Repeat::Harmless),
            )? {
                Ok(page) => page,
                Err(refusal) if page == 1 => return Ok(Err(refusal)),
                Err(refusal) => return Err(refusal.into()),
            };
            let before = items.len();
            for value in values.into_iter().flatten() {
                if seen.insert(
                    value
                        .get("id")
                        .or(value.get("sha"))
                        .unwrap_or(&value)
                        .to_string(),
                ) {
                    items.push(
                        serde_json::from_value(value)
                            .map_err(|error| self.unreadable(path, &error))?,
                    );
                }
            }
            empty_pages += usize::from(items.len() == before);
            let total = response
                .header("x-total-count")
                .and_then(|it| it.parse().ok());
            let unseen = total.map_or(0, |total: usize| total.saturating_sub(items.len()));
            url = match (self.kind, response.next_page()) {
                (Kind::Github, Some(next)) => next.to_owned(),
                (Kind::Gitea, _) if empty_pages <= hidden.max(unseen) => numbered(page + 1),
                _ => return Ok(Ok(items)),
            };
        }
        Err(Error::input(format!(
            "the forge's list of {path} has more than {PAGES_MAX} pages"
        )))
    }

    fn url(&self, path: &str) -> String {
        match path.starts_with('/') {
            true => format!("{}{path}", self.rest.1),
            false => format!(
                "{}/repos/{}/{}/{path}",
                self.rest.1, self.site.owner, self.site.name
            ),
        }
    }

    fn read<T: DeserializeOwned>(
        &self,
        path: &str,
        response: Result<Response>,
    ) -> Result<Answer<(T, Response)>> {
        let response = response.map_err(|error| match error.to_string().contains("certificate") {
 true => error.with_hint("if the forge has its own authority, name that one's certificate in SSL_CERT_FILE"),
 false => error.with_hint(LATER_HINT),
 })?;
        if (200..300).contains(&response.status) {
            let value = serde_json::from_slice(&response.body)
                .map_err(|error| self.unreadable(path, &error))?;
            return Ok(Ok((value, response)));
        }
        let refusal = self.refusal(
            path,
            response.status,
            &serde_json::from_slice(&response.body).unwrap_or_default(),
        );
        match response.status {
            401 | 403 | 404 => Ok(Err(refusal)),
            _ => Err(Error::input(refusal.why).with_hint("run it again later")),
        }
    }

    fn refusal(&self, path: &str, status: u16, body: &Value) -> Refusal {
        let what = match (status, &self.token) {
            (401 | 403, Some(_)) => "refused the token",
            (401 | 403, None) => "wants a token",
            (404, _) => "shows nothing",
            _ => "gave an error",
        };
        let message = self.quoted(body["message"].as_str().unwrap_or("no reason given"));
        Refusal {
            why: format!("the forge {what} for {path} (HTTP {status}: {message})"),
        }
    }

    fn unreadable(&self, path: &str, error: &serde_json::Error) -> Error {
        Error::input(format!(
            "the forge's answer for {path} cannot be read: {}",
            self.quoted(&error.to_string())
        ))
        .with_hint("check that docket.forge names the right kind of forge")
    }

    /// A server may repeat the token that it refuses.
    fn quoted(&self, words: &str) -> String {
        let words = self
            .token
            .as_ref()
            .map_or(words.to_owned(), |token| words.replace(token, "[token]"));
        mask(&words).chars().take(MESSAGE_CHARS_MAX).collect()
    }
}
