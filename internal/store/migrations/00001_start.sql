-- +goose Up
-- Times are Unix milliseconds.

CREATE TABLE decisions (
    id           TEXT PRIMARY KEY,
    time         BIGINT NOT NULL,
    key          TEXT NOT NULL,
    conversation TEXT NOT NULL,
    workspace    TEXT NOT NULL,
    agent        TEXT NOT NULL,
    model        TEXT NOT NULL,
    policy       TEXT NOT NULL,
    verdict      TEXT NOT NULL,
    code         TEXT NOT NULL,
    outcome      TEXT NOT NULL,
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
