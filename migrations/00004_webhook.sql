-- +goose Up

-- What the webhook is to be told. A notice commits with the end of its run, so no crash loses it.
CREATE TABLE crosscheck.notice (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id     bigint NOT NULL REFERENCES crosscheck.run ON DELETE CASCADE,
    check_name text NOT NULL,
    event      text NOT NULL CHECK (event IN ('run_failed', 'discrepancies_opened')),
    opened     bigint NOT NULL,
    -- The run's row as it ended: the run may be resumed before the notice is sent.
    run        jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    attempts   integer NOT NULL DEFAULT 0,
    due_at     timestamptz NOT NULL DEFAULT now(),
    sent_at    timestamptz
);
CREATE INDEX ON crosscheck.notice (run_id);
CREATE INDEX ON crosscheck.notice (created_at) WHERE sent_at IS NULL;

-- Since when a check has had a webhook. Earlier notices are never sent.
CREATE TABLE crosscheck.subscription (
    check_name text PRIMARY KEY,
    since      timestamptz NOT NULL
);

-- +goose StatementBegin
CREATE FUNCTION crosscheck.write_notice() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    failed boolean := NEW.status = 'failed' AND NEW.error <> 'interrupted';
BEGIN
    -- A resumed run ends again, and is news only if it has opened more.
    IF failed OR NEW.opened > (SELECT coalesce(max(opened), 0) FROM crosscheck.notice WHERE run_id = NEW.id) THEN
        INSERT INTO crosscheck.notice (run_id, check_name, event, opened, run)
        VALUES (NEW.id, NEW.check_name, CASE WHEN failed THEN 'run_failed' ELSE 'discrepancies_opened' END, NEW.opened, to_jsonb(NEW));
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER write_notice AFTER INSERT OR UPDATE OF status ON crosscheck.run
FOR EACH ROW WHEN (NEW.status = 'failed' OR NEW.status <> 'running' AND NEW.opened > 0)
EXECUTE FUNCTION crosscheck.write_notice();
