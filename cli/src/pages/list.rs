//! Lists. A live page narrows one here; a saved file holds every row, and its script does the same.

use askama::Template;
use docket_engine::Result;

use super::address::Address;
use super::site::{Page, Site};

pub const PAGE_ROWS: usize = 50;
/// A saved list holds this many rows at most.
pub const SAVED_ROWS_MAX: usize = 20_000;
/// One request searches this many rows. The page's script then asks for more.
const SEARCHED_ROWS_MAX: usize = 3000;

#[derive(Template)]
#[template(path = "list.html")]
pub struct List<'a> {
    pub site: &'a Site<'a>,
    /// Its own page, with the filters.
    pub address: Address,
    pub page_rows: usize,
    pub rows: Vec<Row>,
    /// How many rows there are, before any search.
    pub total: usize,
    pub next: Option<Address>,
    /// Whether rows are found bit by bit, so that their number is not known.
    pub is_search: bool,
}

#[derive(Default)]
pub struct Row {
    /// In the form of a query, which needs no escaping.
    pub tags: String,
    pub words: String,
    pub html: String,
}

/// A menu that narrows a list by one tag.
pub struct Menu {
    key: &'static str,
    label: &'static str,
    /// Each value, and what it is called.
    choices: Vec<(String, String)>,
}

#[derive(Template)]
#[template(path = "listing.html")]
struct Listing<'a> {
    title: &'a str,
    note: &'a str,
    menus: &'a [Menu],
    list: &'a List<'a>,
}

impl Menu {
    pub fn of(key: &'static str, label: &'static str, values: &[impl ToString]) -> Self {
        let choices = values
            .iter()
            .map(|it| (it.to_string(), it.to_string()))
            .collect();
        Self {
            key,
            label,
            choices,
        }
    }

    pub fn named(
        key: &'static str,
        label: &'static str,
        choices: &[(&str, impl ToString)],
    ) -> Self {
        let choices = choices
            .iter()
            .map(|(value, name)| ((*value).to_owned(), name.to_string()));
        Self {
            key,
            label,
            choices: choices.collect(),
        }
    }
}

/// Whether `words` hold every word of the address's search, in any letter case.
pub fn is_found(address: &Address, words: &str) -> bool {
    address.get("q").is_none_or(|asked| {
        let words = words.to_lowercase();
        asked
            .to_lowercase()
            .split_whitespace()
            .all(|term| words.contains(term))
    })
}

impl<'a> List<'a> {
    pub fn empty(site: &'a Site<'a>, address: &Address) -> Self {
        Self {
            site,
            address: address.clone(),
            page_rows: PAGE_ROWS,
            rows: Vec::new(),
            total: 0,
            next: None,
            is_search: address.get("q").is_some(),
        }
    }

    /// Takes the rows that the address asks for. `load` gives a row's words and the item to `show`.
    pub fn fill<'k, Key, Item>(
        mut self,
        keys: &'k [Key],
        load: impl Fn(&'k Key) -> Result<Option<(String, Item)>>,
        show: impl Fn(&Key, Item) -> Result<Row>,
    ) -> Result<Self> {
        let (rows_max, searched_max) = match self.site.is_live() {
            true => (self.page_rows, SEARCHED_ROWS_MAX),
            false => (SAVED_ROWS_MAX, SAVED_ROWS_MAX),
        };
        let (from, mut rest) = (
            self.from(),
            keys.iter().enumerate().skip(self.from()).peekable(),
        );
        while let Some((_, key)) =
            rest.next_if(|(at, _)| self.rows.len() < rows_max && at - from < searched_max)
        {
            if let Some((words, item)) =
                load(key)?.filter(|(words, _)| is_found(&self.address, words))
            {
                self.rows.push(Row {
                    words,
                    ..show(key, item)?
                });
            }
        }
        self.next = rest.next().map(|(at, _)| self.address.with("from", at));
        self.total = keys.len();
        Ok(self)
    }

    pub fn page(&self, title: &str, note: &str, menus: &[Menu]) -> Result<Page> {
        Page::new(
            title,
            &Listing {
                title,
                note,
                menus,
                list: self,
            },
        )
    }

    fn from(&self) -> usize {
        self.address.number("from").unwrap_or(0)
    }

    fn previous(&self) -> Option<Address> {
        let from = Some(self.from()).filter(|from| *from > 0 && !self.is_search)?;
        Some(
            self.address
                .with("from", from.saturating_sub(self.page_rows)),
        )
    }

    fn summary(&self) -> String {
        let number = |number: usize| self.site.number(number as u64);
        match self.rows.len() {
            0 if self.next.is_none() => "None".to_owned(),
            found if self.is_search => format!("{} found", number(found)),
            rows => format!(
                "{}–{} of {}",
                number(self.from() + 1),
                number(self.from() + rows),
                number(self.total)
            ),
        }
    }
}
