//! Finds the beliefs that best match a question, by BM25.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension};

use crate::{Result, Snapshot};

/// A longer question is cut down to this many of its rarest words.
const WORDS_MAX: usize = 3;

impl Snapshot<'_> {
    /// The ids of the `k` best matches among the beliefs now in use. Equal scores go by id.
    pub fn search_beliefs(&self, query: &str, k: usize) -> Result<Vec<String>> {
        // Python splits at the four ASCII separators too, and a NUL would end FTS5's reading.
        let is_space = |c: char| c.is_whitespace() || matches!(c, '\0' | '\x1c'..='\x1f');
        let mut words: Vec<&str> = query
            .split(is_space)
            .filter(|word| !word.is_empty())
            .collect();
        if words.len() > WORDS_MAX {
            words = self.rarest(&words)?;
        }
        if words.is_empty() || k == 0 {
            return Ok(Vec::new());
        }
        let phrases: Vec<_> = words
            .iter()
            .map(|word| format!("\"{}\"", word.replace('"', "\"\"")))
            .collect();
        let sql = "SELECT bm25(belief_words), rowid FROM belief_words WHERE belief_words MATCH ?";
        let mut select = self.connection.prepare(sql)?;
        let found =
            select.query_map([phrases.join(" OR ")], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut matches: Vec<(f64, i64)> = found.collect::<Result<_, _>>()?;

        // Reading an id costs as much as scoring, so only those that can make the cut are read.
        if k < matches.len() {
            let (_, &mut (worst, _), _) =
                matches.select_nth_unstable_by(k - 1, |a, b| a.0.total_cmp(&b.0));
            matches.retain(|(score, _)| *score <= worst);
        }
        let mut id_at = self
            .connection
            .prepare("SELECT id FROM belief_rows WHERE position = ?")?;
        let mut best: Vec<(f64, String)> = Vec::new();
        for (score, position) in matches {
            best.push((score, id_at.query_row([position], |row| row.get(0))?));
        }
        best.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        Ok(best.into_iter().take(k).map(|(_, id)| id).collect())
    }

    /// The words whose rarest term is in the fewest beliefs. One with no indexed term is dropped.
    fn rarest<'a>(&self, words: &[&'a str]) -> Result<Vec<&'a str>> {
        let mut count = self
            .connection
            .prepare("SELECT doc FROM belief_terms WHERE term = ?")?;
        let mut counted = Vec::new();
        for (term, holders) in terms(words)? {
            let beliefs: Option<i64> = count.query_row([term], |row| row.get(0)).optional()?;
            if let Some(beliefs) = beliefs {
                counted.extend(holders.into_iter().map(|word| (beliefs, word)));
            }
        }
        counted.sort_unstable();
        let mut kept = Vec::new();
        for (_, word) in counted {
            if kept.len() < WORDS_MAX && !kept.contains(&word) {
                kept.push(word);
            }
        }
        Ok(kept
            .into_iter()
            .filter_map(|word| words.get(word).copied())
            .collect())
    }
}

/// Each term that the index's tokeniser makes of the words, with the words that hold it.
fn terms(words: &[&str]) -> Result<BTreeMap<String, Vec<usize>>> {
    // SQL reaches the tokeniser only through a table.
    let scratch = Connection::open_in_memory()?;
    scratch.execute_batch(
        "BEGIN;
         CREATE VIRTUAL TABLE words USING fts5(word, tokenize = 'porter unicode61', content = '', columnsize = 0);
         CREATE VIRTUAL TABLE terms USING fts5vocab(words, instance)",
    )?;
    let mut insert = scratch.prepare("INSERT INTO words (rowid, word) VALUES (?, ?)")?;
    for row in (0_i64..).zip(words) {
        insert.execute(row)?;
    }
    let mut select = scratch.prepare("SELECT term, doc FROM terms")?;
    let mut rows = select.query([])?;
    let mut terms = BTreeMap::<_, Vec<_>>::new();
    while let Some(row) = rows.next()? {
        // The tokeniser cuts a very long term at a byte, which may be inside a character.
        let term = String::from_utf8_lossy(row.get_ref(0)?.as_bytes().unwrap_or_default());
        terms
            .entry(term.into_owned())
            .or_default()
            .push(row.get::<_, u32>(1)? as usize);
    }
    Ok(terms)
}
