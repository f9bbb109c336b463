-- +goose Up

-- The copies of files and HTTP listings. Each is the table of this name, which is
-- created, filled and listed here in one transaction.
CREATE TABLE crosscheck.staged (
    name    text PRIMARY KEY,
    records bigint NOT NULL,
    used_at timestamptz NOT NULL DEFAULT now()
);
