//! What every page is given: the record, and how to write a link, a time or a number.

use std::borrow::Borrow;
use std::fmt::Display;

use askama::Template;
use chrono::{DateTime, Utc};
use docket_engine::browse::{Code, Reader};
use docket_engine::internal::{mask, short_commit, short_id};
use docket_engine::{Error, Result};
use docket_projections::stats::Request;

use super::address::Address;
use crate::render::count;

pub struct Site<'a> {
    pub reader: &'a Reader<'a>,
    /// Which reviews the figures count.
    pub counted: Request,
    pub code: Code,
    /// The address that was asked for; none in a saved file.
    pub served: Option<&'a Address>,
    /// The time that the record is seen at.
    pub now: DateTime<Utc>,
}

/// The part of a document that differs from one view to the next.
pub struct Page {
    pub title: String,
    pub html: String,
}

impl Page {
    pub fn new(title: impl ToString, template: &impl Template) -> Result<Self> {
        Ok(Self {
            title: title.to_string(),
            html: html(template)?,
        })
    }
}

pub fn html(template: &impl Template) -> Result<String> {
    template.render().map_err(Error::bug)
}

impl Site<'_> {
    pub fn is_live(&self) -> bool {
        self.served.is_some()
    }

    /// The event or time that a live page is set to, as it was typed.
    pub fn as_of(&self) -> Option<&str> {
        self.served?.get("at")
    }

    /// The parameters that stay set from one live page to the next.
    pub fn kept(&self) -> impl Iterator<Item = (&'static str, &str)> {
        ["at", "range"]
            .into_iter()
            .filter_map(|key| Some((key, self.served?.get(key)?)))
    }

    /// The command that audits the whole range in the same way.
    pub fn command(&self) -> String {
        let (options, range) = (self.reader.options, self.reader.range);
        let mut words = vec!["docket", "audit"];
        words.extend(
            range
                .iter()
                .map(String::as_str)
                .chain(range.is_empty().then_some("HEAD")),
        );
        let flags = [
            ("--strict", options.strict),
            ("--since-policy", options.since_policy),
            ("--signed", options.signed),
        ];
        words.extend(
            flags
                .into_iter()
                .filter_map(|(flag, is_on)| is_on.then_some(flag)),
        );
        let reviewer = options.reviewer.as_deref().map(mask);
        words.extend(reviewer.iter().flat_map(|name| ["--reviewer", name]));
        shlex::try_join(words).unwrap_or_default()
    }

    /// The `href` of a view.
    pub fn to(&self, address: impl Display) -> String {
        if !self.is_live() {
            return format!("#{address}");
        }
        let keep = |address: Address, (key, value)| match address.get(key) {
            Some(_) => address,
            None => address.with(key, value),
        };
        self.kept()
            .fold(Address::parse(&address.to_string()), keep)
            .to_string()
    }

    pub fn link(&self, page: &str, id: impl ToString) -> String {
        self.to(Address::of(page, id))
    }

    pub fn time(&self, at: &DateTime<Utc>) -> String {
        at.format("%Y-%m-%d %H:%M UTC").to_string()
    }

    pub fn number(&self, number: impl Borrow<u64>) -> String {
        indicatif::HumanCount(*number.borrow()).to_string()
    }

    pub fn count(&self, number: impl Borrow<u64>, noun: &str) -> String {
        count(*number.borrow(), noun)
    }

    pub fn short_commit<'t>(&self, id: &'t str) -> &'t str {
        short_commit(id)
    }

    pub fn short_id(&self, id: impl ToString) -> String {
        short_id(id)
    }
}
