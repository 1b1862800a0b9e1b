-- Any change to this file makes existing views rebuild themselves.
-- Times are microseconds since 1970, and `position` is an event's place in this store.

CREATE TABLE head (events INTEGER NOT NULL, hash TEXT NOT NULL, checkpoint INTEGER NOT NULL);
-- `head` is in every write-ahead log, and this only in the file that the log continues. If they
-- disagree, the file was restored without its log.
CREATE TABLE checkpoint (number INTEGER NOT NULL);
INSERT INTO checkpoint VALUES (0);

-- Lines stand apart from envelopes so that filters read only narrow rows.
CREATE TABLE line_rows (position INTEGER PRIMARY KEY, line TEXT NOT NULL);
CREATE TABLE event_rows (
    position INTEGER PRIMARY KEY,
    clock INTEGER NOT NULL, origin BLOB NOT NULL, seq INTEGER NOT NULL,
    at INTEGER NOT NULL, type TEXT NOT NULL, actor TEXT NOT NULL, agent TEXT
);

CREATE TABLE mentions (
    topic INTEGER, key INTEGER, position INTEGER,
    PRIMARY KEY (topic, key, position)
) WITHOUT ROWID;

-- The paths of each event that records a change.
CREATE TABLE path_rows (
    path TEXT, at INTEGER, position INTEGER,
    PRIMARY KEY (path, at, position)
) WITHOUT ROWID;

-- One row per event that records a commit's change.
CREATE TABLE commit_rows (
    position INTEGER PRIMARY KEY,
    "commit" TEXT NOT NULL, parent TEXT, second_parent TEXT, line_sum INTEGER NOT NULL,
    -- Four bytes of the hash of each.
    paths BLOB NOT NULL
);

CREATE TABLE review_rows (
    position INTEGER PRIMARY KEY,
    clock INTEGER NOT NULL, origin BLOB NOT NULL, at INTEGER NOT NULL,
    id TEXT NOT NULL, purpose TEXT NOT NULL, reviewer TEXT NOT NULL, author TEXT NOT NULL,
    agent TEXT, "commit" TEXT, outcome TEXT, duration_ms INTEGER,
    input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL,
    -- Each between two NULs.
    paths BLOB NOT NULL,
    has_findings INTEGER NOT NULL, has_open_findings INTEGER NOT NULL
);
CREATE INDEX running_reviews ON review_rows (position) WHERE outcome IS NULL;

CREATE TABLE finding_rows (
    position INTEGER PRIMARY KEY,
    review INTEGER NOT NULL, clock INTEGER NOT NULL, at INTEGER NOT NULL,
    id TEXT NOT NULL, question TEXT, status TEXT NOT NULL, ruling TEXT,
    path TEXT, severity TEXT, rule TEXT, is_answered INTEGER NOT NULL,
    -- The whole finding as JSON, so that a page of them needs no folding.
    finding TEXT NOT NULL
);

-- The paths of each review that has a finding with no place, which belongs to them all.
CREATE TABLE unplaced_rows (review INTEGER, path TEXT, PRIMARY KEY (review, path)) WITHOUT ROWID;

-- The words of each finding, answer, ruling and escape, by `position`, and how many those are.
CREATE VIRTUAL TABLE record_words
    USING fts5(words, tokenize = 'ascii', content = '', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE record_terms USING fts5vocab(record_words, row);
CREATE TABLE record_texts (count INTEGER NOT NULL);
INSERT INTO record_texts VALUES (0);

-- What each review adds to the statistics, packed so that one scan serves any grouping.
-- It holds at any horizon past `last_position` and `last_at`.
CREATE TABLE tally_rows (
    position INTEGER PRIMARY KEY,
    at INTEGER NOT NULL, last_position INTEGER NOT NULL, last_at INTEGER NOT NULL,
    tally BLOB NOT NULL
);

-- `position` is the first event here that stated the belief; no answer depends on it.
-- `imported` is what its latest import said, and `store` is where that came from.
CREATE TABLE belief_rows (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE, alpha REAL NOT NULL, beta REAL NOT NULL,
    locked INTEGER NOT NULL, locked_until INTEGER, retired INTEGER NOT NULL,
    imported INTEGER, store INTEGER, content TEXT NOT NULL,
    -- `paths` is a JSON list, or null if it has none.
    source TEXT, paths TEXT
);

-- The beliefs in use, by `position`. Retired ones must not count in BM25's statistics.
CREATE VIRTUAL TABLE belief_words USING fts5(content, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE belief_terms USING fts5vocab(belief_words, row);

-- An edge that is gone has no weight.
CREATE TABLE edge_rows (
    src TEXT, dst TEXT, type TEXT, weight REAL, imported REAL, store INTEGER,
    PRIMARY KEY (src, dst, type)
) WITHOUT ROWID;

CREATE TABLE call_rows (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL, at INTEGER NOT NULL,
    -- The last arrival, and the latest time, of any event about the call.
    last_position INTEGER NOT NULL, last_at INTEGER NOT NULL,
    tally BLOB NOT NULL
);

-- `position` is the call's.
CREATE TABLE update_rows (
    position INTEGER, number INTEGER, clock INTEGER NOT NULL, origin BLOB NOT NULL,
    id TEXT NOT NULL, belief TEXT NOT NULL, direction TEXT NOT NULL, state TEXT NOT NULL,
    PRIMARY KEY (position, number)
) WITHOUT ROWID;
