//! Bars and charts. They are drawn in SVG, since the pages' policy allows no inline style.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::address::Address;

/// One failure in a thousand commits must still be seen.
const SHARE_PERCENT_MIN: f64 = 0.8;

pub struct Share {
    pub name: String,
    /// Its colour.
    pub class: String,
    pub count: u64,
    /// The list of what it counts.
    pub address: Address,
}

/// Stacked columns, from left to right.
pub struct Chart {
    pub title: &'static str,
    pub columns: Vec<Column>,
    /// The height of the tallest, in words.
    pub tallest: String,
    pub legend: Vec<Share>,
}

pub struct Column {
    pub name: String,
    pub shares: Vec<Share>,
    pub address: Address,
}

/// A share for each value of the tag `key`, within `list`.
pub fn shares<K: Display>(counts: &BTreeMap<K, u64>, key: &str, list: &Address) -> Vec<Share> {
    let share = |(value, count): (&K, &u64)| Share {
        name: value.to_string().to_lowercase(),
        class: value.to_string().to_lowercase(),
        count: *count,
        address: list.with(key, value),
    };
    counts.iter().map(share).collect()
}

pub fn total(shares: &[Share]) -> u64 {
    shares.iter().map(|share| share.count).sum()
}

/// Each share that is not empty, with its start and its length as percentages of `scale`.
pub fn stacked<'a>(shares: &'a [Share], scale: &u64) -> Vec<(&'a Share, String, String)> {
    let percent = |count: u64| count as f64 * 100.0 / (*scale).max(1) as f64;
    let shown = shares.iter().filter(|share| share.count > 0);
    let length = |share: &Share| percent(share.count).max(SHARE_PERCENT_MIN);
    let fit = percent(total(shares)) / shown.clone().map(length).sum::<f64>();
    let mut end = 0.0;
    let place = |share| {
        let start = end;
        end += length(share) * fit;
        (share, format!("{start:.1}"), format!("{:.1}", end - start))
    };
    shown.map(place).collect()
}

impl Chart {
    pub fn scale(&self) -> u64 {
        self.columns
            .iter()
            .map(|it| total(&it.shares))
            .max()
            .unwrap_or(0)
    }
}
