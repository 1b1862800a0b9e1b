//! The document around a page: its header, style and script, and the policy that allows only those.

use askama::Template;
use docket_engine::Result;
use uuid::Uuid;

use super::address::Address;
use super::site::{Page, Site, html};
use crate::ui::escaped;

const SCRIPT: &str = include_str!("../../templates/pages.js");
const STYLE: &str = include_str!("../../templates/pages.css");
const SECTIONS: [(&str, &str); 7] = [
    ("overview", "Overview"),
    ("inbox", "Inbox"),
    ("commits", "Commits"),
    ("findings", "Findings"),
    ("escapes", "Escapes"),
    ("statistics?by=question", "Statistics"),
    ("calls", "Reason calls"),
];

#[derive(Template)]
#[template(path = "shell.html")]
struct Shell<'a> {
    site: &'a Site<'a>,
    project: String,
    page: &'a Page,
    others: &'a [(Address, Page)],
    nonce: String,
    policy: &'a str,
}

pub struct Document {
    pub html: String,
    /// Its Content-Security-Policy.
    pub policy: String,
}

/// Shows `page`. A saved file also holds the `others`, which its script shows in turn.
pub fn document(site: &Site, page: &Page, others: &[(Address, Page)]) -> Result<Document> {
    let (nonce, own) = (
        Uuid::new_v4().simple().to_string(),
        if site.is_live() { "self" } else { "none" },
    );
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; \
         connect-src '{own}'; form-action '{own}'; base-uri 'none'"
    );
    let docket = site.reader.docket;
    let top = docket
        .repo_if_any()
        .map(|repo| repo.top().unwrap_or_else(|_| repo.common_dir.clone()));
    let top = top.as_deref().unwrap_or(docket.store.dir());
    let project = top
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let html = html(&Shell {
        site,
        project,
        page,
        others,
        nonce,
        policy: &policy,
    })?;
    // A character that reorders text could disguise code, and the file may be printed in a terminal.
    let lines = html
        .lines()
        .flat_map(|line| [escaped(line), "\n".to_owned()]);
    Ok(Document {
        html: lines.collect(),
        policy,
    })
}
