-- Where a finding is, how much it matters, and the commit that fixed it.

ALTER TABLE docket.findings
    ADD COLUMN label text,
    ADD COLUMN path text,
    ADD COLUMN line bigint,
    ADD COLUMN end_line bigint,
    ADD COLUMN severity text,
    ADD COLUMN rule text,
    ADD COLUMN resolved_by text;
