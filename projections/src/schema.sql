-- Any change to this file makes existing views rebuild themselves.
-- Times are microseconds since 1970, and `position` is an event's place in this store.

CREATE TABLE head (events INTEGER NOT NULL, hash TEXT NOT NULL);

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

-- The paths of each review_started and commit_landed event.
CREATE TABLE path_rows (path TEXT, position INTEGER, PRIMARY KEY (path, position)) WITHOUT ROWID;

-- One row per event that records a commit's change.
CREATE TABLE commit_rows (
    position INTEGER PRIMARY KEY,
    "commit" TEXT NOT NULL, parent TEXT, line_sum INTEGER NOT NULL, path_bits INTEGER NOT NULL
);

CREATE TABLE review_rows (
    position INTEGER PRIMARY KEY,
    clock INTEGER NOT NULL, origin BLOB NOT NULL, at INTEGER NOT NULL,
    id TEXT NOT NULL, purpose TEXT NOT NULL, reviewer TEXT NOT NULL, author TEXT NOT NULL,
    agent TEXT, "commit" TEXT, outcome TEXT, duration_ms INTEGER,
    -- The last arrival that changed this review or its findings.
    touched INTEGER NOT NULL
);
CREATE INDEX running_reviews ON review_rows (position) WHERE outcome IS NULL;

CREATE TABLE finding_rows (
    position INTEGER PRIMARY KEY,
    review INTEGER NOT NULL, clock INTEGER NOT NULL, at INTEGER NOT NULL,
    id TEXT NOT NULL, question TEXT, status TEXT NOT NULL, ruling TEXT,
    text TEXT NOT NULL, reason TEXT
);

-- What each review adds to the statistics, packed so that one scan serves any grouping.
CREATE TABLE tally_rows (position INTEGER PRIMARY KEY, tally BLOB NOT NULL);
