-- +goose Up

-- What lets a person into the console: sign-in links, sessions and personal tokens.
CREATE TABLE passes (
    hash    TEXT PRIMARY KEY,
    id      TEXT NOT NULL,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    claims  TEXT NOT NULL, -- JSON: what the identity provider said of them
    note    TEXT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
