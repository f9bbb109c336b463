-- +goose Up

ALTER TABLE crosscheck.run
    ADD inserts      bigint NOT NULL DEFAULT 0,
    ADD updates      bigint NOT NULL DEFAULT 0,
    ADD replaces     bigint NOT NULL DEFAULT 0,
    ADD deletes      bigint NOT NULL DEFAULT 0,
    ADD planned      bigint NOT NULL DEFAULT 0,
    ADD repaired     bigint NOT NULL DEFAULT 0,
    ADD overtaken    bigint NOT NULL DEFAULT 0,
    ADD not_repaired bigint NOT NULL DEFAULT 0,
    ADD refused      bigint NOT NULL DEFAULT 0;

-- Two repairs of one check would make each write twice, and so double Cassandra's lists.
CREATE UNIQUE INDEX one_repair_writes ON crosscheck.run (check_name)
WHERE status = 'running' AND mode = 'repair' AND request LIKE '%--apply%';

-- The audit trail, a batch of writes to a row: a row for each would cost more than the writes.
-- A batch is committed before its first write, and gets its outcomes with its chunk's commit.
CREATE TABLE crosscheck.repair_batch (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id     bigint NOT NULL REFERENCES crosscheck.run ON DELETE CASCADE,
    chunk_id   bigint NOT NULL,
    check_name text NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    -- The fields that changes hides.
    masked     text[] NOT NULL,
    keys       text[] NOT NULL,
    actions    text[] NOT NULL,
    changes    text[],
    outcomes   text[],
    details    text[]
);
ALTER TABLE crosscheck.repair_batch ALTER keys SET STORAGE EXTERNAL, ALTER changes SET STORAGE EXTERNAL;
CREATE INDEX ON crosscheck.repair_batch (run_id, chunk_id);

CREATE VIEW crosscheck.repair AS
SELECT run_id, check_name, at, split_part(key, E'\x01', 1) AS entity_key, action, coalesce(outcome, 'unconfirmed') AS outcome,
       coalesce(detail, '') AS detail, nullif(change, '')::jsonb AS changes
FROM crosscheck.repair_batch, unnest(keys, actions, outcomes, details, changes) AS w (key, action, outcome, detail, change);
