-- Only queries need these, so a rebuild makes them last.
CREATE INDEX events_in_order ON event_rows (clock);
CREATE INDEX reviews_in_order ON review_rows (clock);
CREATE INDEX reviews_by_outcome ON review_rows (outcome, clock);
CREATE INDEX findings_in_order ON finding_rows (clock, status, question, at, review, path);
CREATE INDEX flagged_commits ON review_rows (position)
    WHERE has_open_findings AND "commit" IS NOT NULL;
CREATE INDEX promises ON finding_rows (path) WHERE status = 'accepted' AND path IS NOT NULL;
CREATE INDEX findings_by_place ON finding_rows (path, review);
CREATE INDEX ruled_findings ON finding_rows (clock, ruling, at, review, path)
    WHERE ruling IS NOT NULL;
CREATE INDEX placed_beliefs ON belief_rows (position) WHERE paths IS NOT NULL;
CREATE INDEX escapes_in_order ON event_rows (clock) WHERE type = 'escape_recorded';
CREATE INDEX withdrawals ON event_rows (position) WHERE type = 'escape_withdrawn';
CREATE INDEX edges_by_destination ON edge_rows (dst, type);
CREATE INDEX calls_by_id ON call_rows (id);
CREATE INDEX updates_in_order ON update_rows (clock);
CREATE INDEX updates_by_id ON update_rows (id);
CREATE INDEX updates_by_belief ON update_rows (belief);
