//! Settings, hooks and addresses.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use crate::forge::address::Site;
use crate::http::{Response, origin_of};
use crate::lookup::file_and_line;
use crate::review::policy::{TeamFile, loosened};
use crate::review::reviewer::apis::Api;
use crate::setup::agents::{Agent, codex::CodexConfig, settings::Settings};
use crate::setup::hooks::{calls, managers, script};
use crate::sharing::remote::git::address::without_user;
use crate::sharing::remote::postgres::settings::{parse, servers::servers};

pub fn settings(bytes: &[u8], text: &str) {
    if let Ok(file) = TeamFile::parse(bytes) {
        assert!(!file.questions.is_empty() && !file.hides(".docket.toml"));
        assert_eq!(loosened(&file, &file), [""; 0]);
        file.objection(&["src/a.py", "a"], "claude", "a@example.com");
    }
    for agent in [Agent::Claude, Agent::Gemini] {
        agent_settings(agent, text);
    }
    if let Ok(mut config) = CodexConfig::parse(text)
        && config.add_server("docket").is_ok()
    {
        let mut saved = CodexConfig::parse(&config.text()).unwrap();
        assert_eq!(saved.server(), config.server());
        saved.remove();
        assert!(!CodexConfig::parse(&saved.text()).unwrap().remove());
    }
    calls::calls(text, "commit-msg");
    calls::ends_before(text, "commit-msg");
    assert!(!calls::begins_with(text, "exit") || text.contains("exit"));
    assert!(managers::condition(text, "commit-msg").is_none_or(|it| text.contains(it)));
    if let Some(hook) = script::parse(bytes) {
        let moved = hook.pointed_at(Path::new("/new"));
        assert_eq!(script::parse(&moved).unwrap().binary, Path::new("/new"));
    }
    let binary = Path::new(OsStr::from_bytes(bytes));
    let hook = script::hook("commit-msg", binary, None);
    assert_eq!(script::parse(&hook).unwrap().binary.as_os_str(), binary);
}

/// Our entries go in and come out, and leave a file that the agent loads if it did before.
fn agent_settings(agent: Agent, text: &str) -> Option<()> {
    let (settings, command) = (
        Settings::parse(agent, text).ok()?,
        format!("x hook agent {agent}"),
    );
    settings.require_readable().ok()?;
    (settings.add(&command).and(settings.add_server("x"))).ok()?;
    let saved = Settings::parse(agent, &settings.text()).unwrap();
    assert_eq!(
        (saved.require_readable(), saved.command()),
        (Ok(()), Some(command))
    );
    saved.gates_shell();
    assert!(saved.remove());
    let left = Settings::parse(agent, &saved.text()).unwrap();
    assert_eq!(left.require_readable(), Ok(()));
    Some(())
}

pub fn addresses(bytes: &[u8], text: &str) {
    let service = parse::service(bytes, b"hub").unwrap_or_default();
    for parameters in parse::url(text).into_iter().chain(service) {
        let _ = parameters.check();
        if let Ok(servers) = servers(&parameters, "/default") {
            assert!(!servers.is_empty() && servers.iter().all(|it| !it.host.is_empty()));
        }
    }
    let login = ["localhost", "5432", "db", "me"];
    assert_ne!(parse::password(bytes, login), Some(Vec::new()));
    if let Some(site) = Site::of(text) {
        assert!(!format!("{site:?}").contains('@'));
    }
    if let Some((origin, host)) = origin_of(text) {
        assert_eq!(origin_of(&origin), Some((origin, host)));
    }
    assert!(
        !without_user(&format!("https://me:hunter2@{text}")).starts_with("https://me:hunter2@")
    );
    Api::Ollama.url(Some(text));
    assert!(file_and_line(text).is_none_or(|(file, _)| text.starts_with(file)));
    if let Ok(value) = HeaderValue::from_bytes(bytes) {
        let header = |name| (HeaderName::from_static(name), value.clone());
        let headers = HeaderMap::from_iter(["link", "retry-after"].map(header));
        let response = Response {
            status: 429,
            body: Vec::new(),
            headers,
        };
        let _ = (response.next_page(), response.retry_after());
    }
}
