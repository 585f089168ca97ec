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

-- Each index costs every recorded turn a write, so there are few. Other filters read a window at a time.
CREATE INDEX decisions_by_owner ON decisions (lower(owner), time, owner);
CREATE INDEX decisions_by_conversation ON decisions (conversation, time);
CREATE INDEX decisions_refused ON decisions (time, verdict, owner) WHERE verdict <> 'allow';

CREATE INDEX questions_by_status ON questions (status, expires);
CREATE INDEX sightings_by_place ON sightings (source, workspace, first_seen);
