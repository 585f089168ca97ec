-- +goose Up

ALTER TABLE decisions ADD COLUMN run TEXT NOT NULL DEFAULT '';
