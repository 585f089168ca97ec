-- +goose Up
-- For SQLite and PostgreSQL alike. Times are Unix microseconds, and 0 is never.

CREATE TABLE decisions (
    id           TEXT PRIMARY KEY,
    time         BIGINT NOT NULL,
    key          TEXT NOT NULL,
    owner        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    workspace    TEXT NOT NULL,
    agent        TEXT NOT NULL,
    model        TEXT NOT NULL,
    policy       TEXT NOT NULL,
    verdict      TEXT NOT NULL,
    code         TEXT NOT NULL,
    outcome      TEXT NOT NULL,
    question     TEXT NOT NULL,
    arm          TEXT NOT NULL,
    trace        TEXT NOT NULL,
    summary      TEXT NOT NULL,
    task         TEXT NOT NULL,
    calls        TEXT NOT NULL, -- JSON: each call with its actions and their verdicts
    instructions TEXT NOT NULL  -- JSON: the digest and source of each file loaded
);
CREATE INDEX decisions_by_time ON decisions (time);

CREATE TABLE instructions (
    digest     TEXT PRIMARY KEY,
    source     TEXT NOT NULL,
    text       TEXT NOT NULL,
    first_seen BIGINT NOT NULL
);

-- Who loaded which file, and where.
CREATE TABLE sightings (
    digest     TEXT NOT NULL,
    owner      TEXT NOT NULL,
    workspace  TEXT NOT NULL,
    source     TEXT NOT NULL,
    first_seen BIGINT NOT NULL,
    last_seen  BIGINT NOT NULL,
    PRIMARY KEY (digest, owner, workspace, source)
);

CREATE TABLE trust (
    digest TEXT PRIMARY KEY,
    status TEXT NOT NULL,
    source TEXT NOT NULL,
    text   TEXT NOT NULL, -- empty where only the digest is known
    time   BIGINT NOT NULL
);

-- What later decisions need from earlier requests.
CREATE TABLE memory (
    id      TEXT PRIMARY KEY, -- a digest that covers the key it belongs to
    value   TEXT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX memory_by_expiry ON memory (expires);

CREATE TABLE keys (
    id            TEXT PRIMARY KEY,
    hash          TEXT NOT NULL UNIQUE,
    owner         TEXT NOT NULL,
    note          TEXT NOT NULL,
    policy        TEXT NOT NULL,
    rate          BIGINT NOT NULL,
    budget        BIGINT NOT NULL,
    budget_period TEXT NOT NULL,
    created       BIGINT NOT NULL,
    expires       BIGINT NOT NULL,
    revoked       BIGINT NOT NULL
);

CREATE TABLE usage (
    key           TEXT NOT NULL,
    day           BIGINT NOT NULL, -- its start, in UTC
    requests      BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    last_seen     BIGINT NOT NULL,
    PRIMARY KEY (key, day)
);

-- A question that was allowed is an approval until it expires.
CREATE TABLE questions (
    id           TEXT PRIMARY KEY, -- that of the decision which first asked it
    key          TEXT NOT NULL,
    owner        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    workspace    TEXT NOT NULL,
    fingerprint  TEXT NOT NULL,
    needs        TEXT NOT NULL, -- JSON: what an approval covers
    summary      TEXT NOT NULL,
    reserved     BOOLEAN NOT NULL,
    asked        BIGINT NOT NULL,
    held_until   BIGINT NOT NULL,
    expires      BIGINT NOT NULL,
    status       TEXT NOT NULL,
    scope        TEXT NOT NULL,
    answered_by  TEXT NOT NULL,
    answered     BIGINT NOT NULL,
    reason       TEXT NOT NULL
);
CREATE UNIQUE INDEX questions_pending ON questions (key, fingerprint) WHERE status = 'pending';
CREATE INDEX questions_by_key ON questions (key, status, expires);
CREATE INDEX questions_by_time ON questions (asked);

-- Who is looking at the questions now.
CREATE TABLE watchers (
    name        TEXT NOT NULL,
    is_approver BOOLEAN NOT NULL,
    expires     BIGINT NOT NULL,
    PRIMARY KEY (name, is_approver)
);

CREATE TABLE audit (
    time    BIGINT NOT NULL,
    actor   TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL
);
CREATE INDEX audit_by_time ON audit (time);

-- One row for each request that an experiment routed.
CREATE TABLE trials (
    time          BIGINT NOT NULL,
    experiment    TEXT NOT NULL,
    arm           TEXT NOT NULL,
    model         TEXT NOT NULL,
    policy        TEXT NOT NULL,
    conversation  TEXT NOT NULL,
    pinned        BOOLEAN NOT NULL,
    failed        BOOLEAN NOT NULL,
    calls         BIGINT NOT NULL,
    codes         TEXT NOT NULL, -- JSON: how many calls were refused with each code
    exposed       BOOLEAN NOT NULL,
    followed      BOOLEAN NOT NULL,
    steered       BOOLEAN NOT NULL,
    recovered     BOOLEAN NOT NULL,
    latency       BIGINT NOT NULL, -- nanoseconds
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL
);
CREATE INDEX trials_by_time ON trials (time);
