-- +goose Up

-- JSON: the workspaces whose scripts the pinned text may order. Earlier pins name none.
ALTER TABLE trust ADD COLUMN workspaces TEXT NOT NULL DEFAULT '[]';
