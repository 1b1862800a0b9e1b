//! Where a repository's API is, from its remote's URL.

use crate::http::origin_of;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Github,
    /// Forgejo has the same API.
    Gitea,
}

/// A repository on the web. It holds no credentials.
#[derive(Debug)]
pub struct Site {
    /// With the folder that the forge is installed under, if any.
    root: String,
    host: String,
    pub owner: String,
    pub name: String,
}

impl Site {
    /// From an HTTP, SSH or scp-like URL. A local path has none.
    pub fn of(url: &str) -> Option<Self> {
        let (scheme, server, path) = match url.split_once("://") {
            Some((scheme, rest)) => rest
                .split_once('/')
                .map(|(server, path)| (scheme, server, path))?,
            None => url
                .split_once(':')
                .filter(|it| !it.0.contains('/'))
                .map(|(server, path)| ("ssh", server, path))?,
        };
        let server = server.rsplit('@').next()?;
        let (origin, host) = match &*scheme.to_ascii_lowercase() {
            scheme @ ("http" | "https") => origin_of(&format!("{scheme}://{server}"))?,
            // Their ports say nothing of the web server's.
            "ssh" | "git" | "git+ssh" | "ssh+git" => origin_of(&format!(
                "https://{}",
                origin_of(&format!("https://{server}"))?.1
            ))?,
            _ => return None,
        };
        let path = path.trim_matches('/');
        let mut parts = Vec::from_iter(path.strip_suffix(".git").unwrap_or(path).split('/'));
        let is_plain = |part: &&str| {
            !["", ".", ".."].contains(part)
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.~%".contains(c))
        };
        if !parts.iter().all(is_plain) {
            return None;
        }
        let (name, owner) = (parts.pop()?.to_owned(), parts.pop()?.to_owned());
        let (root, host) = match &*host {
            "github.com" | "www.github.com" | "ssh.github.com" => {
                ("https://github.com".to_owned(), "github.com".to_owned())
            }
            _ => (
                parts.iter().fold(origin, |root, part| root + "/" + part),
                host,
            ),
        };
        Some(Self {
            root,
            host,
            owner,
            name,
        })
    }

    /// From a URL as it is configured, and as `url.*.insteadOf` rewrites it.
    ///
    /// A rewrite may lead to a mirror, which must not get the token. So it only expands a short name.
    pub fn of_remote(configured: &str, rewritten: &str) -> Option<Self> {
        let is_whole = |site: &Self| configured.starts_with("http") || site.host.contains('.');
        Self::of(configured)
            .filter(is_whole)
            .or_else(|| Self::of(rewritten))
    }

    /// `setting` is `docket.forge`.
    pub fn kind(&self, setting: Option<&str>) -> Result<Kind> {
        let cause = match (setting.map(str::to_ascii_lowercase).as_deref(), &*self.host) {
            (Some("github"), _) => return Ok(Kind::Github),
            (Some("gitea" | "forgejo"), _) | (None, "codeberg.org" | "gitea.com") => {
                return Ok(Kind::Gitea);
            }
            (None, _) if self.is_hosted_github() => return Ok(Kind::Github),
            (None, host) => format!("cannot tell what kind of forge {host} is"),
            (Some(other), _) => {
                format!("docket.forge is `{other}`, which is no forge that Docket knows")
            }
        };
        Err(Error::input(cause).with_hint("run `git config docket.forge github`, or `git config docket.forge gitea` for Gitea and Forgejo"))
    }

    /// The root of the REST API, and GitHub's GraphQL endpoint.
    pub fn apis(&self, kind: Kind, variable: impl Fn(&str) -> Option<String>) -> (String, String) {
        let (root, host) = (&self.root, &self.host);
        let (rest, graphql) = match kind {
            Kind::Gitea => return (format!("{root}/api/v1"), String::new()),
            Kind::Github if self.is_hosted_github() => (
                format!("https://api.{host}"),
                format!("https://api.{host}/graphql"),
            ),
            Kind::Github => (format!("{root}/api/v3"), format!("{root}/api/graphql")),
        };
        // A job on one server may work on another's repository.
        let fits = |url: &String| {
            let is_safe = url.starts_with("https:") || root.starts_with("http:");
            is_safe
                && !url.contains('@')
                && origin_of(url).is_some_and(|(_, it)| it == *host || it == format!("api.{host}"))
        };
        let given = |name| {
            variable(name)
                .filter(fits)
                .map(|url| url.trim_end_matches('/').to_owned())
        };
        (
            given("GITHUB_API_URL").unwrap_or(rest),
            given("GITHUB_GRAPHQL_URL").unwrap_or(graphql),
        )
    }

    fn is_hosted_github(&self) -> bool {
        self.host == "github.com" || self.host.ends_with(".ghe.com")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn api(site: Option<Site>, setting: Option<&str>, variable: Option<&str>) -> String {
        let site = site.unwrap();
        let (rest, _) = site.apis(site.kind(setting).unwrap(), |_| variable.map(str::to_owned));
        format!("{rest} {}/{}", site.owner, site.name)
    }

    #[test]
    fn every_form_of_url_leads_to_its_api() {
        for (url, setting, root) in [
            ("https://github.com/o/r.git", None, "https://api.github.com"),
            (
                "https://me:p@ss@GitHub.com/o/r/",
                None,
                "https://api.github.com",
            ),
            ("git@github.com:o/r.git", None, "https://api.github.com"),
            (
                "ssh://git@ssh.github.com:443/o/r",
                None,
                "https://api.github.com",
            ),
            (
                "acme@acme.ghe.com:o/r.git",
                None,
                "https://api.acme.ghe.com",
            ),
            ("git@codeberg.org:o/r", None, "https://codeberg.org/api/v1"),
            (
                "ssh://git@a.test:2222/o/r",
                Some("github"),
                "https://a.test/api/v3",
            ),
            (
                "http://[::1]:3000/git/o/r.git",
                Some("gitea"),
                "http://[::1]:3000/git/api/v1",
            ),
        ] {
            assert_eq!(api(Site::of(url), setting, None), format!("{root} o/r"));
        }
        for url in [
            "",
            "/srv/o/r",
            "./a:o/r",
            "file:///o/r",
            "https://:80/o/r",
            "https://a[::1]:3000/o/r",
            "https://a.test:99999/o/r",
            "https://a.test/r",
            "https://a.test/../r",
            "https://a.test/o/r?x",
        ] {
            assert!(Site::of(url).is_none(), "{url}");
        }
    }

    #[test]
    fn neither_a_variable_nor_a_mirror_leads_to_another_host() {
        let with = |variable| api(Site::of("git@a.test:o/r"), Some("github"), Some(variable));
        assert_eq!(with("https://api.a.test/"), "https://api.a.test o/r");
        for other in [
            "https://api.github.com",
            "http://a.test/v3",
            "https://a.test.b.test",
            "https://a.test@b.test",
        ] {
            assert_eq!(with(other), "https://a.test/api/v3 o/r");
        }
        for (configured, rewritten) in [
            ("gh:o/r", "git@github.com:o/r"),
            ("https://github.com/o/r", "https://mirror.test/o/r"),
        ] {
            assert_eq!(
                api(Site::of_remote(configured, rewritten), None, None),
                "https://api.github.com o/r"
            );
        }
    }
}
