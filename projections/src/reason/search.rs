//! Finds the beliefs that best match a question, by BM25.

use std::collections::BTreeMap;

use rusqlite::{Connection, params_from_iter};

use crate::statements::Statements;
use crate::{Result, Snapshot};

/// A longer question is cut down to this many of its rarest words.
const WORDS_MAX: usize = 3;
/// Fewer matches than this are quicker to score than to rule out.
const PRUNED_MATCHES_MIN: usize = 1000;

/// A belief's BM25 score, which is negative and lowest for the best, and its position.
type Match = (f64, i64);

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
        // Reading an id costs as much as scoring, so only those that make the cut are read.
        let matches = match self.best_by_rare_phrases(&phrases, k)? {
            Some(matches) => matches,
            None => self.best(&phrases, None, k)?,
        };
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

    /// The `k` best matches of any phrase, and all that tie with the last of them.
    ///
    /// `among` is a query that limits which beliefs are scored. It changes no score.
    fn best(&self, phrases: &[String], among: Option<&str>, k: usize) -> Result<Vec<Match>> {
        let limit = among.map_or("", |_| "AND +rowid IN (SELECT rowid FROM belief_words(?))");
        let sql =
            format!("SELECT bm25(belief_words), rowid FROM belief_words(?) WHERE true {limit}");
        let mut select = self.connection.prepare_cached(&sql)?;
        let query = phrases.join(" OR ");
        let values = params_from_iter([query.as_str()].into_iter().chain(among));
        let found = select.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut matches: Vec<Match> = found.collect::<Result<_, _>>()?;
        if k < matches.len() {
            let (_, &mut (worst, _), _) =
                matches.select_nth_unstable_by(k - 1, |a, b| a.0.total_cmp(&b.0));
            matches.retain(|(score, _)| *score <= worst);
        }
        Ok(matches)
    }

    /// The best matches, if scoring only the beliefs that hold the rarer phrases is sure to find them.
    ///
    /// A word such as "the" is in most beliefs, and scoring them all would be most of a call's time.
    fn best_by_rare_phrases(&self, phrases: &[String], k: usize) -> Result<Option<Vec<Match>>> {
        if phrases.len() < 2 {
            return Ok(None);
        }
        let mut count = self
            .connection
            .prepare("SELECT count(*) FROM belief_words(?)")?;
        let mut counted: Vec<(u32, &str)> = Vec::new();
        for phrase in phrases {
            counted.push((count.query_row([phrase], |row| row.get(0))?, phrase));
        }
        counted.sort_unstable();
        let holders = |phrases: &[(u32, &str)]| {
            phrases
                .iter()
                .map(|(count, _)| *count as usize)
                .sum::<usize>()
        };
        if holders(&counted) < PRUNED_MATCHES_MIN {
            return Ok(None);
        }
        // Counting the retired too only raises the ceiling.
        let beliefs: u32 =
            self.connection
                .query_row("SELECT count(*) FROM belief_rows", [], |row| row.get(0))?;
        for (rare, common) in (1..counted.len()).map(|split| counted.split_at(split)) {
            if !(k..holders(common)).contains(&holders(rare)) {
                continue;
            }
            let ceiling: f64 = common
                .iter()
                .map(|(count, _)| score_ceiling(beliefs, *count))
                .sum();
            let among: Vec<_> = rare.iter().map(|(_, phrase)| *phrase).collect();
            let matches = self.best(phrases, Some(&among.join(" OR ")), k)?;
            if matches.len() >= k && matches.iter().all(|(score, _)| -score > ceiling) {
                return Ok(Some(matches));
            }
        }
        Ok(None)
    }

    /// The words whose rarest term is in the fewest beliefs. One with no indexed term is dropped.
    fn rarest<'a>(&self, words: &[&'a str]) -> Result<Vec<&'a str>> {
        let sql = "SELECT doc FROM belief_terms WHERE term = ?";
        let mut counted = Vec::new();
        for (term, holders) in terms(words)? {
            if let Some(beliefs) = self.connection.value::<i64>(sql, [term])? {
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

/// More than a phrase can add to any belief's score: FTS5's IDF, times its k1 + 1.
fn score_ceiling(beliefs: u32, holders: u32) -> f64 {
    let (beliefs, holders) = (f64::from(beliefs), f64::from(holders));
    2.2 * ((beliefs - holders + 0.5) / (holders + 0.5)).ln().max(0.0) + 1e-5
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
