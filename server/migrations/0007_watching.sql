-- As it was given, such as '4h'.
ALTER TABLE history_flows ADD COLUMN expect_every TEXT;
-- The flow's schedule, connections and suspension, as they were last read.
ALTER TABLE history_flows ADD COLUMN setup_json TEXT;
-- When its state was last seen to change.
ALTER TABLE history_flows ADD COLUMN switched_at BIGINT;
-- The runs with lower numbers have yet to get the subject_key that the flow's subject_field gives them.
ALTER TABLE history_flows ADD COLUMN unkeyed_below BIGINT NOT NULL DEFAULT 0;
UPDATE history_flows SET unkeyed_below = 9223372036854775807;

-- A hash of the run's subject.
ALTER TABLE history_runs ADD COLUMN subject_key BIGINT;
-- When a failure became known. For one that a first reading of its period found, that is taken to be its end.
ALTER TABLE history_runs ADD COLUMN noticed_at BIGINT;
ALTER TABLE history_runs ADD COLUMN incident TEXT;
CREATE INDEX history_runs_by_subject ON history_runs (flow, subject_key, phase, number) WHERE subject_key IS NOT NULL;
CREATE INDEX history_runs_by_notice ON history_runs (noticed_at) WHERE noticed_at IS NOT NULL AND incident IS NULL;
CREATE INDEX history_runs_by_incident ON history_runs (incident, number) WHERE incident IS NOT NULL;
DROP INDEX history_failures;
CREATE INDEX history_failures
    ON history_runs (flow, failed_at, number, cause_id, child_flow, own_cause_id, is_forgotten, subject_key)
    WHERE failed_at IS NOT NULL;
CREATE INDEX resubmissions_by_new_run ON resubmissions (new_run_id);

-- What people have decided and not undone. Flows have the ledger's keys.
CREATE TABLE decisions (
    source TEXT NOT NULL,
    environment TEXT NOT NULL,
    flow_id TEXT NOT NULL,
    -- 'run', 'cause' or 'finding'. The target is a run's id, a cause's id, or a kind of finding.
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    -- Shared by the rows of one call.
    id TEXT NOT NULL,
    -- NULL for 'handled'.
    muted_until BIGINT,
    -- Of a run that was marked through its cause.
    cause TEXT,
    note TEXT,
    by_name TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (source, environment, flow_id, kind, target)
);
CREATE INDEX decisions_by_target ON decisions (target);

-- Who did what, apart from resubmissions and plans, which have their own tables.
CREATE TABLE activity (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    environment TEXT NOT NULL,
    flow_id TEXT NOT NULL,
    run_id TEXT,
    what TEXT NOT NULL,
    finding TEXT,
    note TEXT,
    muted_until BIGINT,
    by_name TEXT NOT NULL,
    at BIGINT NOT NULL
);
CREATE INDEX activity_by_time ON activity (at);
INSERT INTO activity (id, source, environment, flow_id, run_id, what, by_name, at)
SELECT source || environment || flow_id || run_id, source, environment, flow_id, run_id, 'cancelled', by_name, at
FROM cancellations;

CREATE TABLE incidents (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    -- NULL for failures.
    finding TEXT,
    -- A cause's id, or what tells findings apart.
    trouble TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    -- The alert that has told of it, and perhaps of others.
    alert TEXT,
    opened_at BIGINT,
    summary_json TEXT,
    clear_since BIGINT,
    resolved_at BIGINT
);
CREATE UNIQUE INDEX unresolved_incidents ON incidents (source, trouble) WHERE resolved_at IS NULL;

-- The latest request to each destination.
CREATE TABLE outbox_deliveries (
    destination TEXT PRIMARY KEY,
    url_hash TEXT NOT NULL,
    delivered_at BIGINT,
    -- NULL if the latest was taken.
    failure TEXT,
    tried_at BIGINT NOT NULL
);
