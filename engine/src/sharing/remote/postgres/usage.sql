-- What each review used.

ALTER TABLE docket.reviews
    ADD COLUMN input_tokens bigint,
    ADD COLUMN output_tokens bigint,
    ADD COLUMN cost_usd double precision;
