-- +goose Up

CREATE TABLE crosscheck.run (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    check_name    text NOT NULL,
    mode          text NOT NULL,
    started_by    text NOT NULL,
    window_from   timestamptz,
    window_to     timestamptz,
    status        text NOT NULL DEFAULT 'running' CHECK (status IN ('running', 'completed', 'failed', 'cancelled')),
    error         text NOT NULL DEFAULT '',
    note          text NOT NULL DEFAULT '',
    started_at    timestamptz NOT NULL DEFAULT now(),
    finished_at   timestamptz,

    selected      bigint NOT NULL DEFAULT 0,
    match         bigint NOT NULL DEFAULT 0,
    absent        bigint NOT NULL DEFAULT 0,
    different     bigint NOT NULL DEFAULT 0,
    missing       bigint NOT NULL DEFAULT 0,
    extra         bigint NOT NULL DEFAULT 0,
    invalid       bigint NOT NULL DEFAULT 0,
    in_flight     bigint NOT NULL DEFAULT 0,
    unread        bigint NOT NULL DEFAULT 0,
    unread_ranges bigint NOT NULL DEFAULT 0,
    opened        bigint NOT NULL DEFAULT 0,
    resolved      bigint NOT NULL DEFAULT 0,

    source_queries bigint NOT NULL DEFAULT 0,
    source_rows    bigint NOT NULL DEFAULT 0,
    target_queries bigint NOT NULL DEFAULT 0,
    target_rows    bigint NOT NULL DEFAULT 0,

    -- Digests of what was asked, and of the check's model, maps and databases.
    request       text NOT NULL,
    definition    text NOT NULL,
    -- Unfinished chunks. The step is over when none is left.
    pending       bigint NOT NULL DEFAULT 0,
    step          text NOT NULL DEFAULT 'select',
    -- The selection is hashed into this many buckets, of which so many are paired.
    buckets       integer NOT NULL DEFAULT 1,
    paired        integer NOT NULL DEFAULT 0,
    active_at     timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 80);
CREATE INDEX ON crosscheck.run (check_name, id);
CREATE INDEX ON crosscheck.run (check_name, request, id);
CREATE INDEX ON crosscheck.run (id) WHERE status = 'running';

-- What a run needs in order to go on anywhere. It goes with the run's selection.
CREATE TABLE crosscheck.plan (
    run_id bigint PRIMARY KEY REFERENCES crosscheck.run ON DELETE CASCADE,
    plan   bytea NOT NULL
);

CREATE TABLE crosscheck.step (
    run_id      bigint NOT NULL REFERENCES crosscheck.run ON DELETE CASCADE,
    name        text NOT NULL,
    started_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    chunks      bigint NOT NULL DEFAULT 0,
    chunks_done bigint NOT NULL DEFAULT 0,
    -- Select counts each id once for each side or table that had it.
    ids         bigint NOT NULL DEFAULT 0,
    expected    bigint NOT NULL DEFAULT 0,
    -- The rate is measured from here, so that a pause does not lower it.
    paced_at    timestamptz NOT NULL DEFAULT now(),
    paced_ids   bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, name)
) WITH (fillfactor = 80);

CREATE TABLE crosscheck.chunk (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id   bigint NOT NULL,
    kind     text NOT NULL,
    lane     smallint NOT NULL,
    priority smallint NOT NULL,
    task     bytea,
    due_at   timestamptz NOT NULL DEFAULT now(),
    -- Whether River holds a job for it.
    queued   boolean NOT NULL DEFAULT false,
    attempts integer NOT NULL DEFAULT 0,
    -- How often a worker was lost while it held the chunk.
    strikes  integer NOT NULL DEFAULT 0,
    done_at  timestamptz
);
ALTER TABLE crosscheck.chunk ALTER task SET STORAGE EXTERNAL;
CREATE INDEX ON crosscheck.chunk (run_id);
CREATE INDEX ON crosscheck.chunk (run_id, due_at) WHERE NOT queued;

-- A process's part in a run.
CREATE TABLE crosscheck.worker (
    run_id            bigint NOT NULL REFERENCES crosscheck.run ON DELETE CASCADE,
    name              text NOT NULL,
    seen_at           timestamptz NOT NULL,
    present           boolean NOT NULL,
    jobs              bigint[] NOT NULL,
    cpu_seconds       double precision NOT NULL,
    peak_memory_bytes bigint NOT NULL,
    PRIMARY KEY (run_id, name)
) WITH (fillfactor = 80);

-- The selection, many ids to a row: a row for each would cost more than reading them.
CREATE TABLE crosscheck.pack (
    id      bigint GENERATED ALWAYS AS IDENTITY,
    run_id  bigint NOT NULL,
    buckets integer NOT NULL,
    bucket  integer NOT NULL,
    role    smallint NOT NULL,
    ids     integer NOT NULL,
    keys    text NOT NULL,
    marks   bytea NOT NULL,
    PRIMARY KEY (run_id, buckets, bucket, id)
) WITH (toast_tuple_target = 8160);
ALTER TABLE crosscheck.pack ALTER keys SET STORAGE EXTERNAL, ALTER marks SET STORAGE EXTERNAL;

CREATE VIEW crosscheck.selection AS
SELECT run_id, split_part(key, E'\x01', 1) AS entity_key
FROM crosscheck.pack, unnest(string_to_array(keys, E'\x1e')) AS key
WHERE key <> ''
GROUP BY run_id, key
HAVING NOT bool_or(role = 4); -- Found to be outside the check's scope.

CREATE TABLE crosscheck.check_state (
    check_name      text PRIMARY KEY,
    definition      text NOT NULL DEFAULT '',
    -- The fields whose stored values are known to be hidden.
    masked          text[] NOT NULL DEFAULT '{}',
    -- Where the next scheduled window starts, until one completes; then, where the last ended.
    scheduled_from  timestamptz,
    checked_through timestamptz,
    window_tick     timestamptz,
    sweep_tick      timestamptz
);

-- When a database may next be read, for max_rows_per_second; and when retention next runs.
CREATE TABLE crosscheck.throttle (
    database text PRIMARY KEY,
    free_at  timestamptz NOT NULL
);

-- Keys the digests that stand for masked values.
CREATE TABLE crosscheck.secret (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    secret   bytea NOT NULL
);
INSERT INTO crosscheck.secret (secret) VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));
-- With no policy, only the owner sees the row, even after GRANT SELECT ON ALL TABLES.
ALTER TABLE crosscheck.secret ENABLE ROW LEVEL SECURITY;

-- Aborts a pipelined transaction, which has no round trip in which to decide that.
-- +goose StatementBegin
CREATE FUNCTION crosscheck.require(ok boolean, code text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF ok IS NOT TRUE THEN
        RAISE EXCEPTION 'chunk not committed' USING ERRCODE = code;
    END IF;
END
$$;
-- +goose StatementEnd
