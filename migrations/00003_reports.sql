-- +goose Up

-- Counters. Triggers keep them, so that no summary has to read the discrepancies.

-- A row stays when its count falls to zero: pages are merged from these groups.
CREATE TABLE crosscheck.field_counter (
    check_name text COLLATE "C" NOT NULL,
    kind       text NOT NULL,
    field      text COLLATE "C" NOT NULL,
    open       bigint NOT NULL,
    PRIMARY KEY (check_name, kind, field)
) WITH (fillfactor = 50);

CREATE TABLE crosscheck.entity_counter (
    check_name text COLLATE "C" PRIMARY KEY,
    open       bigint NOT NULL
) WITH (fillfactor = 50);

-- How often an entity went wrong again after all its discrepancies were resolved.
CREATE TABLE crosscheck.relapse (
    check_name text COLLATE "C" NOT NULL,
    entity_key text COLLATE "C" NOT NULL,
    times      bigint NOT NULL,
    last_at    timestamptz NOT NULL,
    PRIMARY KEY (check_name, entity_key)
);
CREATE INDEX ON crosscheck.relapse (check_name, times DESC, last_at DESC, entity_key);

-- Each trigger names its transition tables differently, so each needs a function of
-- its own. They are made from one text, in which %2$s lists the statement's changes:
-- +1 for a row that is open now, -1 for one that was, and 0 for a new resolved one.
-- A single statement must not both insert an entity's rows and resolve others of them.
-- +goose StatementBegin
DO $make$
DECLARE
    added constant text := 'SELECT check_name, entity_key, key_tail, kind, field, (resolved_at IS NULL)::integer AS change FROM added';
    gone constant text := 'SELECT check_name, entity_key, key_tail, kind, field, -1 AS change FROM gone WHERE resolved_at IS NULL';
    t record;
BEGIN
    FOR t IN SELECT * FROM (VALUES
        ('insert', added, 'NEW TABLE AS added'),
        ('update', added || ' UNION ALL ' || gone, 'NEW TABLE AS added OLD TABLE AS gone'),
        ('delete', gone, 'OLD TABLE AS gone')
    ) AS t (event, changes, tables) LOOP
        EXECUTE format($function$
            CREATE FUNCTION crosscheck.count_%1$s() RETURNS trigger LANGUAGE plpgsql
            -- Plans are cached, and one made while the table was empty must not scan it when it is full.
            SET enable_seqscan = off SET jit = off SET work_mem = '32MB' AS $$
            BEGIN
                INSERT INTO crosscheck.field_counter AS c
                SELECT check_name, kind, field, sum(change) FROM (%2$s) changes
                GROUP BY 1, 2, 3 HAVING sum(change) <> 0 OR bool_or(change = 0) ORDER BY 1, 2, 3
                ON CONFLICT (check_name, kind, field) DO UPDATE SET open = c.open + excluded.open;

                WITH touched AS (
                    SELECT check_name, entity_key, key_tail, sum(change) AS change FROM (%2$s) changes
                    GROUP BY 1, 2, 3 HAVING sum(change) <> 0
                ), flipped AS (
                    SELECT t.*, stored.known > stored.open AS resolved_before FROM touched t, LATERAL (
                        SELECT count(*) AS known, count(*) FILTER (WHERE resolved_at IS NULL) AS open FROM crosscheck.discrepancy d
                        WHERE d.check_name = t.check_name AND d.entity_key = t.entity_key AND d.key_tail = t.key_tail
                    ) stored
                    WHERE stored.open IN (0, t.change)
                ), relapsed AS (
                    INSERT INTO crosscheck.relapse AS r
                    SELECT DISTINCT check_name, entity_key, 1, now() FROM flipped WHERE change > 0 AND resolved_before
                    ON CONFLICT (check_name, entity_key) DO UPDATE SET times = r.times + 1, last_at = now()
                )
                INSERT INTO crosscheck.entity_counter AS c
                SELECT check_name, sum(CASE WHEN change > 0 THEN 1 ELSE -1 END) FROM flipped GROUP BY 1 ORDER BY 1
                ON CONFLICT (check_name) DO UPDATE SET open = c.open + excluded.open;
                RETURN NULL;
            END
            $$ $function$, t.event, t.changes);
        EXECUTE format('CREATE TRIGGER count_%1$s AFTER %1$s ON crosscheck.discrepancy REFERENCING %2$s
                        EXECUTE FUNCTION crosscheck.count_%1$s()', t.event, t.tables);
    END LOOP;
END
$make$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION crosscheck.count_truncate() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE crosscheck.field_counter, crosscheck.entity_counter, crosscheck.relapse;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER count_truncate AFTER TRUNCATE ON crosscheck.discrepancy EXECUTE FUNCTION crosscheck.count_truncate();

-- Reports.

CREATE VIEW crosscheck.open_discrepancy AS
SELECT id, check_name, entity_key, kind, field, path, source_value, target_value, detail,
       first_seen_at, last_seen_at, first_run_id, last_run_id
FROM crosscheck.discrepancy WHERE resolved_at IS NULL;
COMMENT ON VIEW crosscheck.open_discrepancy IS 'What differs now: a row for each entity and path.';

CREATE VIEW crosscheck.discrepancy_count AS
SELECT check_name, kind, field, open, seen.*
FROM crosscheck.field_counter c, LATERAL (
    SELECT min(first_seen_at) AS oldest_open_at, max(first_seen_at) AS newest_open_at FROM crosscheck.discrepancy d
    WHERE d.check_name = c.check_name AND d.kind = c.kind AND d.field = c.field AND resolved_at IS NULL AND d.kind <> ''
) seen
WHERE open > 0;
COMMENT ON VIEW crosscheck.discrepancy_count IS 'Open discrepancies by check, kind and field, and since when.';

CREATE VIEW crosscheck.oldest_open AS
SELECT d.*, now() - d.first_seen_at AS age
FROM crosscheck.field_counter c, LATERAL (
    SELECT * FROM crosscheck.open_discrepancy d
    WHERE d.check_name = c.check_name AND d.kind = c.kind AND d.field = c.field AND d.kind <> ''
    ORDER BY first_seen_at, id LIMIT 100
) d
WHERE c.open > 0;
COMMENT ON VIEW crosscheck.oldest_open IS 'The 100 oldest open discrepancies of each check, kind and field.';

CREATE VIEW crosscheck.recurring_entity AS
SELECT check_name, entity_key, times AS returns, last_at AS last_returned_at,
       EXISTS (SELECT FROM crosscheck.discrepancy d
               WHERE d.check_name = r.check_name AND d.entity_key = r.entity_key AND resolved_at IS NULL OFFSET 0) AS open,
       ARRAY(SELECT DISTINCT coalesce(nullif(field, ''), kind) FROM crosscheck.discrepancy d
             WHERE d.check_name = r.check_name AND d.entity_key = r.entity_key ORDER BY 1) AS fields
FROM crosscheck.relapse r;
COMMENT ON VIEW crosscheck.recurring_entity IS 'Entities that differed again after all their discrepancies were resolved.';

CREATE VIEW crosscheck.run_history AS
SELECT id, check_name, mode, status, started_by, window_from, window_to, started_at, finished_at,
       took.duration, round(checked / nullif(extract(epoch FROM took.duration), 0), 1) AS entities_per_second,
       selected, checked, different + missing + extra + invalid AS drifted, in_flight, unread, opened, resolved,
       (SELECT sum(cpu_seconds) FROM crosscheck.worker WHERE run_id = id) AS cpu_seconds,
       (SELECT max(peak_memory_bytes) FROM crosscheck.worker WHERE run_id = id) AS peak_memory_bytes,
       error
FROM crosscheck.run, LATERAL (
    SELECT coalesce(finished_at, now()) - started_at AS duration, match + absent + different + missing + extra + invalid AS checked
) took;
COMMENT ON VIEW crosscheck.run_history IS 'Runs, with their duration, rate and cost.';

CREATE INDEX ON crosscheck.run (check_name, id) WHERE mode = 'sweep';

CREATE VIEW crosscheck.check_summary AS
SELECT check_name, counts.*, coalesce(e.open, 0) AS open_entities, unsettled.*, s.checked_through,
       last_run.id AS last_run_id, last_run.status AS last_run_status, last_run.started_at AS last_run_at,
       last_sweep.id AS last_sweep_id, last_sweep.started_at AS last_sweep_at
FROM (SELECT check_name COLLATE "default" FROM crosscheck.check_state
      UNION SELECT check_name COLLATE "default" FROM crosscheck.entity_counter) checks (check_name)
LEFT JOIN crosscheck.check_state s USING (check_name)
LEFT JOIN LATERAL (SELECT open FROM crosscheck.entity_counter e WHERE e.check_name = checks.check_name COLLATE "C") e ON true
CROSS JOIN LATERAL (
    SELECT coalesce(sum(open), 0)::bigint AS open,
           coalesce(sum(open) FILTER (WHERE kind = 'different'), 0)::bigint AS different,
           coalesce(sum(open) FILTER (WHERE kind = 'missing'), 0)::bigint AS missing,
           coalesce(sum(open) FILTER (WHERE kind = 'extra'), 0)::bigint AS extra,
           coalesce(sum(open) FILTER (WHERE kind = 'invalid'), 0)::bigint AS invalid,
           min(oldest_open_at) AS oldest_open_at
    FROM crosscheck.discrepancy_count c WHERE c.check_name = checks.check_name COLLATE "C"
) counts
CROSS JOIN LATERAL (
    SELECT count(*) FILTER (WHERE outcome = 'in_flight') AS in_flight, count(*) FILTER (WHERE outcome = 'unread') AS unread
    FROM crosscheck.unsettled u WHERE u.check_name = checks.check_name COLLATE "C"
) unsettled
LEFT JOIN LATERAL (
    -- Given "=", the planner walks back through all checks' runs, which is far for one that has stopped.
    SELECT id, status, started_at FROM crosscheck.run r WHERE r.check_name BETWEEN checks.check_name AND checks.check_name
    ORDER BY r.check_name DESC, id DESC LIMIT 1
) last_run ON true
LEFT JOIN LATERAL (
    SELECT id, status, started_at FROM crosscheck.run r WHERE r.check_name = checks.check_name AND mode = 'sweep' AND status = 'completed' ORDER BY id DESC LIMIT 1
) last_sweep ON true;
COMMENT ON VIEW crosscheck.check_summary IS 'A row for each check: what is open, and how far it is verified.';

-- Drift over time.

-- Finished periods in which something happened. A row is written once, and stays.
CREATE TABLE crosscheck.drift (
    resolution text COLLATE "C" NOT NULL,
    period     timestamptz NOT NULL,
    check_name text COLLATE "C" NOT NULL,
    checked    bigint NOT NULL,
    opened     bigint NOT NULL,
    resolved   bigint NOT NULL,
    PRIMARY KEY (resolution, period, check_name)
);

-- Every period that ends by this minute is in drift, and its tallies are gone.
CREATE TABLE crosscheck.drift_mark (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    through  timestamptz NOT NULL
);
INSERT INTO crosscheck.drift_mark (through) VALUES ('-infinity');

-- The time before which no tally can still appear. A tally bears its transaction's
-- start, so that is the start of the oldest transaction that may write one. Postgres
-- hides that of another role's session: while one is open, no minute is finished.
-- The margin covers the moment between a transaction's start and its being listed.
-- +goose StatementBegin
CREATE FUNCTION crosscheck.tally_horizon() RETURNS timestamptz LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT least(now(), min(coalesce(xact_start, '-infinity'))) - interval '2 seconds'
    FROM pg_stat_activity a
    WHERE datname = current_database() AND has_table_privilege(usesysid, 'crosscheck.tally', 'INSERT')
      AND (xact_start IS NOT NULL OR state IS DISTINCT FROM 'idle' AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'virtualxid'))
$$;
-- +goose StatementEnd

-- Stores the periods that end by horizon, each from the next finer one. It waits for
-- nobody: whoever finds another caller at it leaves the work to them.
-- +goose StatementBegin
CREATE FUNCTION crosscheck.roll_up_to(horizon timestamptz) RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    mark timestamptz;
    unit text;
    finer text;
BEGIN
    horizon := date_trunc('minute', horizon);
    SELECT through INTO mark FROM crosscheck.drift_mark WHERE through < horizon FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    -- A tally from before the mark, as after the clock was set back, counts in the first unfinished minute.
    WITH moved AS (DELETE FROM crosscheck.tally WHERE at < horizon RETURNING *)
    INSERT INTO crosscheck.drift
    SELECT 'minute', date_trunc('minute', greatest(at, mark)), check_name, sum(checked), sum(opened), sum(resolved)
    FROM moved GROUP BY 2, 3;

    FOR unit, finer IN VALUES ('hour', 'minute'), ('day', 'hour'), ('week', 'day'), ('month', 'day'), ('year', 'month') LOOP
        INSERT INTO crosscheck.drift
        SELECT unit, date_trunc(unit, period), check_name, sum(checked), sum(opened), sum(resolved) FROM crosscheck.drift
        WHERE resolution = finer AND period >= date_trunc(unit, mark) AND period < date_trunc(unit, horizon) GROUP BY 2, 3;
    END LOOP;
    UPDATE crosscheck.drift_mark SET through = horizon;
END
$$;
-- +goose StatementEnd
REVOKE EXECUTE ON FUNCTION crosscheck.roll_up_to FROM PUBLIC;

-- Runs as the owner, so that a report user's call stores finished periods too. It does
-- nothing where it cannot write, or where its snapshot is older than the horizon.
-- +goose StatementBegin
CREATE FUNCTION crosscheck.roll_up() RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_read_only') = 'off' AND current_setting('transaction_isolation') = 'read committed' THEN
        PERFORM crosscheck.roll_up_to(crosscheck.tally_horizon());
    END IF;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION crosscheck.drift_over_time("check" text, resolution text, "from" timestamptz, "to" timestamptz DEFAULT NULL)
RETURNS TABLE (period timestamptz, checked bigint, opened bigint, resolved bigint) LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    max_periods constant integer := 100000;
    unit constant text := lower(resolution);
    rank constant integer := array_position(ARRAY['minute', 'hour', 'day', 'week', 'month', 'year'], unit);
    until constant timestamptz := coalesce("to", clock_timestamp());
    step interval;
    earliest timestamptz;
    latest timestamptz;
BEGIN
    IF rank IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('the resolution %L is not minute, hour, day, week, month or year', resolution);
    ELSIF (isfinite("from") AND isfinite(until)) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = 'from must be given, and from and to must be finite';
    ELSIF "from" > until THEN
        RAISE invalid_parameter_value USING MESSAGE = format('from (%s) is after to (%s)', "from", until);
    ELSIF "from" = until THEN
        RETURN;
    END IF;
    step := ('1 ' || unit)::interval;
    earliest := date_trunc(unit, "from");
    latest := date_trunc(unit, until - interval '1 microsecond');
    IF extract(epoch FROM latest - earliest) / extract(epoch FROM step) >= max_periods THEN
        RAISE invalid_parameter_value USING MESSAGE = format('that is more than %s %ss: choose a coarser resolution or a shorter time', max_periods, unit);
    END IF;
    PERFORM crosscheck.roll_up();

    -- One statement, so one snapshot: whoever rolls up meanwhile, each tally counts once.
    -- The unfinished period is made of its finished days, hours and minutes, and the tallies.
    RETURN QUERY
    WITH part AS (
        SELECT d.* FROM crosscheck.drift_mark m, LATERAL (VALUES
            (unit, earliest, true),
            ('day', date_trunc(unit, m.through), rank > 3),
            ('hour', date_trunc('day', m.through), rank > 2),
            ('minute', date_trunc('hour', m.through), rank > 1)
        ) AS piece (unit, since, wanted), LATERAL (
            SELECT d.check_name, d.period AS at, d.checked, d.opened, d.resolved FROM crosscheck.drift d
            WHERE d.resolution = piece.unit AND d.period >= piece.since AND d.period < latest + step
              AND ("check" IS NULL OR d.check_name = "check") OFFSET 0
        ) d WHERE piece.wanted
        UNION ALL
        SELECT t.check_name, greatest(t.at, m.through), t.checked, t.opened, t.resolved FROM crosscheck.tally t, crosscheck.drift_mark m
        WHERE "check" IS NULL OR t.check_name = "check"
    ), total AS (
        SELECT date_trunc(unit, p.at) AS start, sum(p.checked) AS checked, sum(p.opened) AS opened, sum(p.resolved) AS resolved
        FROM part p GROUP BY 1
    )
    SELECT start, coalesce(t.checked, 0)::bigint, coalesce(t.opened, 0)::bigint, coalesce(t.resolved, 0)::bigint
    FROM generate_series(earliest, latest, step) AS start LEFT JOIN total t USING (start) ORDER BY start;
END
$$;
-- +goose StatementEnd
COMMENT ON FUNCTION crosscheck.drift_over_time IS 'Entities checked, and discrepancies opened and resolved, in each UTC period that overlaps [from, to).';

-- The reports' share of retention.
-- +goose StatementBegin
CREATE FUNCTION crosscheck.prune_reports(retention interval) RETURNS void LANGUAGE sql AS $$
    SELECT crosscheck.roll_up();
    DELETE FROM crosscheck.relapse WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM crosscheck.relapse WHERE last_at < now() - retention LIMIT 100000 FOR UPDATE SKIP LOCKED));
$$;
-- +goose StatementEnd
