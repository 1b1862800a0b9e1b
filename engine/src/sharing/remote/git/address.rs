//! Where git fetches a remote from, and where it pushes to.

use crate::Result;
use crate::git::{Config, Git};

/// The name of a remote that exists only in the settings of one git process.
const ALIAS: &str = "docket-sync";
/// What a remote's settings say about reaching it.
const INHERITED: [&str; 5] = [
    "proxy",
    "proxyAuthMethod",
    "uploadpack",
    "receivepack",
    "vcs",
];

/// One repository that holds chains.
pub struct Address {
    /// What git is given.
    pub argument: String,
    /// The name or URL that the user knows it by. It may hold a password.
    pub name: String,
    pub url: String,
    pub settings: Vec<(String, String)>,
}

impl Address {
    /// Where `name` is fetched from, and each place that it pushes to, unless that is only the same.
    pub fn all(git: &Git, config: &Config, name: &str) -> Result<(Self, Vec<Self>)> {
        let url = config.get(&format!("remote.{name}.url"));
        let (git, listed) = match url {
            Some(_) => (git.clone(), name),
            None => (with_settings(git, &[setting("url", name)]), ALIAS),
        };
        let listing = git.text(&["remote", "-v"])?;
        let (fetched, pushed) = (
            urls(&listing, listed, "fetch"),
            urls(&listing, listed, "push"),
        );
        let exactly = |url: &&str| Self::exactly(config, name, url);
        Ok(match fetched.first().filter(|_| fetched != pushed) {
            Some(url) => (exactly(url), pushed.iter().map(exactly).collect()),
            None => {
                let mirror = format!("remote.{name}.mirror");
                let both_ways = Self {
                    argument: name.to_owned(),
                    name: name.to_owned(),
                    url: url.unwrap_or(name).to_owned(),
                    settings: Vec::from_iter(url.map(|_| (mirror, "false".to_owned()))),
                };
                (both_ways, Vec::new())
            }
        })
    }

    /// Git rewrites a URL once, so one that comes out of a rewriting is used as it is, both ways.
    fn exactly(config: &Config, remote: &str, url: &str) -> Self {
        let stand_in = format!("{ALIAS}:");
        let mut settings = vec![
            setting("url", &stand_in),
            setting("pushurl", &stand_in),
            (format!("url.{url}.insteadOf"), stand_in),
        ];
        let inherit =
            |key: &&str| Some(setting(key, config.get(&format!("remote.{remote}.{key}"))?));
        settings.extend(INHERITED.iter().filter_map(inherit));
        Self {
            argument: ALIAS.to_owned(),
            name: url.to_owned(),
            url: url.to_owned(),
            settings,
        }
    }
}

fn setting(key: &str, value: &str) -> (String, String) {
    (format!("remote.{ALIAS}.{key}"), value.to_owned())
}

/// The URLs that `git remote -v` lists for one remote and one way.
pub(crate) fn urls<'a>(listing: &'a str, remote: &str, way: &str) -> Vec<&'a str> {
    let ending = format!(" ({way})");
    let url = |line: &'a str| {
        let rest = line.strip_prefix(remote)?.strip_prefix('\t')?;
        // A partial clone's filter comes last.
        let (url, filter) = rest.rsplit_once(&ending)?;
        (filter.is_empty() || filter.ends_with(']')).then_some(url)
    };
    listing.lines().filter_map(url).collect()
}

/// Unlike arguments, settings in the environment do not show a password to other users.
pub fn with_settings(git: &Git, settings: &[(impl AsRef<str>, impl AsRef<str>)]) -> Git {
    const VARIABLE: &str = "GIT_CONFIG_PARAMETERS";
    let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let mut all = std::env::var(VARIABLE).unwrap_or_default();
    for (key, value) in settings {
        all += &format!(" {}={}", quoted(key.as_ref()), quoted(value.as_ref()));
    }
    git.clone().with_variable(VARIABLE, all.trim())
}

/// A web URL's user name can be a token by itself.
pub fn without_user(url: &str) -> String {
    let stripped = url.split_once("://").and_then(|(scheme, rest)| {
        let (user, place) = rest.rsplit_once('@')?;
        let is_secret = scheme.starts_with("http") || user.contains(':');
        (is_secret && !user.starts_with('/')).then(|| format!("{scheme}://{place}"))
    });
    stripped.unwrap_or_else(|| url.to_owned())
}
