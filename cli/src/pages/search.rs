//! One search, through every list that has words.

use askama::Template;
use docket_engine::Result;

use super::address::Address;
use super::list::List;
use super::site::{Page, Site};

/// The page of each list, and its title.
pub const SEARCHED: [(&str, &str); 4] = [
    ("commits", "Commits"),
    ("findings", "Findings"),
    ("escapes", "Escapes"),
    ("calls", "Reason calls"),
];

#[derive(Template)]
#[template(path = "search.html")]
struct Search<'a> {
    site: &'a Site<'a>,
    named: &'a [(String, Address)],
    lists: &'a [List<'a>],
}

/// `named` are the things whose id was typed, and `lists` are in the order of [`SEARCHED`].
pub fn page(site: &Site, named: &[(String, Address)], lists: &[List]) -> Result<Page> {
    Page::new("Search", &Search { site, named, lists })
}
