-- The stable views that `docket query` offers. docs/statistics.md describes them.

CREATE TEMP VIEW events AS
SELECT line ->> 'id' AS id, line ->> 'origin' AS origin, seq, clock, line ->> 'at' AS at,
       actor, agent, type, line -> 'data' AS data, line -> 'text' AS text
FROM event_rows JOIN line_rows USING (position);

CREATE TEMP VIEW reviews AS
SELECT id, line ->> '$.data.key' AS key, purpose, reviewer, line ->> '$.data.model' AS model,
       author, agent, line ->> 'at' AS at, "commit", outcome, duration_ms,
       input_tokens, output_tokens, cost_usd
FROM review_rows LEFT JOIN line_rows USING (position)
WHERE outcome IS NOT NULL AND purpose NOT IN ('plan', 'trial');

CREATE TEMP VIEW findings AS
SELECT f.id, r.id AS review, r."commit", r.author, r.agent, r.reviewer, finding ->> 'at' AS at,
       question, finding ->> 'text' AS text, status, finding ->> 'reason' AS reason, ruling,
       finding ->> 'label' AS label, path, finding ->> 'line' AS line,
       finding ->> 'end_line' AS end_line, severity, rule, finding ->> 'resolved_by' AS resolved_by
FROM finding_rows AS f JOIN review_rows AS r ON r.position = f.review;

CREATE TEMP VIEW review_paths AS
SELECT id AS review, path FROM review_rows JOIN path_rows USING (position)
WHERE outcome IS NOT NULL AND purpose NOT IN ('plan', 'trial');

CREATE TEMP VIEW commits AS
SELECT "commit", parent, line ->> '$.data.author' AS author, agent, line ->> 'at' AS at,
       line ->> '$.text.subject' AS subject, line ->> '$.data.coverage' AS landed_as,
       line ->> '$.data.review' AS review
FROM commit_rows JOIN event_rows USING (position) JOIN line_rows USING (position)
WHERE type = 'commit_landed';

CREATE TEMP VIEW escapes AS
SELECT line ->> 'id' AS id, line ->> 'at' AS at, actor, line ->> '$.data.commit' AS "commit",
       line ->> '$.data.landed_as' AS landed_as, line ->> '$.data.author' AS author,
       line ->> '$.data.how' AS how, line ->> '$.text.defect' AS text,
       line ->> '$.data.places[0].path' AS path, line ->> '$.data.places[0].line' AS line,
       line ->> '$.data.finding' AS finding, line ->> '$.data.question' AS question,
       line ->> '$.data.fixed_by' AS fixed_by, line -> '$.data.paths' AS paths,
       line -> '$.data.reviews' AS reviews
FROM event_rows JOIN line_rows AS recorded USING (position)
WHERE type = 'escape_recorded' AND recorded.line ->> 'id' NOT IN (
    SELECT ifnull(line ->> '$.data.escape', '') FROM event_rows JOIN line_rows USING (position)
    WHERE type = 'escape_withdrawn');

CREATE TEMP VIEW beliefs AS
SELECT id, content, alpha, beta,
       locked AND ifnull(locked_until > unixepoch() * 1000000, 1) AS locked, retired
FROM belief_rows;

CREATE TEMP VIEW edges AS
SELECT src, dst, type, weight FROM edge_rows WHERE weight IS NOT NULL;

CREATE TEMP VIEW reason_calls AS
SELECT id, line ->> 'at' AS at, line ->> 'actor' AS actor, line ->> 'agent' AS agent,
       line ->> '$.text.query' AS query, line ->> '$.data.verdict' AS verdict,
       json_array_length(line, '$.data.impasses') AS impasses,
       line ->> '$.data.evidence' IS NULL AS external
FROM call_rows JOIN line_rows USING (position);

CREATE TEMP VIEW updates AS
SELECT u.id, c.id AS call, line ->> 'at' AS at, belief AS belief_id, direction, state
FROM update_rows AS u JOIN call_rows AS c USING (position) LEFT JOIN line_rows USING (position);
