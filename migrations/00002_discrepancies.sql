-- +goose Up

CREATE TABLE crosscheck.discrepancy (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    check_name    text COLLATE "C" NOT NULL,
    entity_key    text COLLATE "C" NOT NULL,
    kind          text NOT NULL CHECK (kind IN ('different', 'missing', 'extra', 'invalid')),
    field         text COLLATE "C" NOT NULL,
    path          text COLLATE "C" NOT NULL,
    source_value  text,
    target_value  text,
    detail        text NOT NULL,
    first_seen_at timestamptz NOT NULL,
    last_seen_at  timestamptz NOT NULL,
    resolved_at   timestamptz,
    resolution    text CHECK (resolution IN ('equal', 'repaired', 'superseded', 'remapped')),
    first_run_id  bigint NOT NULL,
    last_run_id   bigint NOT NULL,

    -- What entity_key leaves out of a key that is escaped, cut or stray; else empty.
    key_tail      text COLLATE "C" NOT NULL,
    -- The target row's address, where the key alone does not give it.
    place         bytea,
    -- When the read began that last judged the row. An older read cannot change it.
    read_at       timestamptz NOT NULL
) WITH (fillfactor = 90);
CREATE UNIQUE INDEX discrepancy_entity ON crosscheck.discrepancy
    (check_name, entity_key, path, hashtext(key_tail), (CASE WHEN resolved_at IS NULL THEN 0 ELSE id END));
-- For pages and for the oldest. A refresh changes no column of a B-tree, so it can stay on its page.
-- kind <> '' always holds, but only the reports say so. Without it, a writer's cached plan, made
-- while few rows were open, would search all of discrepancy_open for each key.
CREATE INDEX discrepancy_open ON crosscheck.discrepancy (check_name, kind, field, first_seen_at, id) WHERE resolved_at IS NULL AND kind <> '';
CREATE INDEX discrepancy_resolved ON crosscheck.discrepancy (check_name, kind, field, first_seen_at, id) WHERE resolved_at IS NOT NULL AND kind <> '';
CREATE INDEX discrepancy_retention ON crosscheck.discrepancy (resolved_at) WHERE resolved_at IS NOT NULL;
CREATE INDEX discrepancy_run ON crosscheck.discrepancy USING brin (id, first_run_id int8_minmax_multi_ops, last_run_id int8_minmax_multi_ops)
    WITH (pages_per_range = 32, autosummarize = on) WHERE kind <> '';

-- Ids that a run could not judge, which later runs read again.
CREATE TABLE crosscheck.unsettled (
    check_name text COLLATE "C" NOT NULL,
    entity_key text COLLATE "C" NOT NULL,
    outcome    text NOT NULL CHECK (outcome IN ('in_flight', 'unread')),
    detail     text NOT NULL,
    run_id     bigint NOT NULL,
    read_at    timestamptz NOT NULL,
    key_tail   text COLLATE "C" NOT NULL
);
CREATE UNIQUE INDEX ON crosscheck.unsettled (check_name, entity_key, hashtext(key_tail));

-- What each commit added, at its transaction's start: the source of drift over time.
-- Rows leave once their minute is rolled up, so it needs no index.
CREATE TABLE crosscheck.tally (
    check_name text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    checked    bigint NOT NULL DEFAULT 0,
    opened     bigint NOT NULL DEFAULT 0,
    resolved   bigint NOT NULL DEFAULT 0
);
