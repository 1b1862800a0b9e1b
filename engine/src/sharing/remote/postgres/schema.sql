-- The hub's first schema. docs/hub.md describes it. Later changes are added as migrations.

CREATE TABLE docket.origins (
    origin uuid PRIMARY KEY,
    project text NOT NULL,
    seq bigint NOT NULL,
    hash text NOT NULL
);
CREATE INDEX ON docket.origins (project);

CREATE TABLE docket.events (
    origin uuid NOT NULL REFERENCES docket.origins,
    seq bigint NOT NULL,
    line bytea NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (origin, seq)
);

CREATE TABLE docket.reviews (
    project text NOT NULL,
    id uuid NOT NULL,
    purpose text NOT NULL,
    reviewer text NOT NULL,
    model text,
    author text NOT NULL,
    agent text,
    at timestamptz NOT NULL,
    commit text,
    subject text NOT NULL,
    outcome text NOT NULL,
    duration_ms bigint,
    -- How much the uploader knew, so that a client that is behind overwrites nothing.
    steps bigint NOT NULL,
    redactions bigint NOT NULL,
    PRIMARY KEY (project, id)
);

CREATE TABLE docket.findings (
    project text NOT NULL,
    review uuid NOT NULL,
    id uuid NOT NULL,
    commit text,
    author text NOT NULL,
    reviewer text NOT NULL,
    at timestamptz NOT NULL,
    question text,
    text text NOT NULL,
    status text NOT NULL,
    reason text,
    ruling text,
    PRIMARY KEY (project, review, id),
    FOREIGN KEY (project, review) REFERENCES docket.reviews ON DELETE CASCADE
);
